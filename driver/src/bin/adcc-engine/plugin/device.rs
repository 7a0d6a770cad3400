//! Finds the devices' math libraries, and has clang's back ends compile the engine's kernels.

use crate::refusal::Refusal;
use adcc::options::OwnOptions;
use adcc::toolchain::{self, Language};
use adcc_pass::Stage;
use adcc_pass::device::{Gpu, Kernels, Sums};
use anyhow::{Context, Result, ensure};
use inkwell::attributes::AttributeLoc;
use inkwell::module::Module;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Where `ci/install-devices` puts the parts of the CUDA toolkit that it installs.
const OWN_CUDA: &str = "/opt/adcc/cuda";

/// The first folder that holds a file. A variable that is set rules the others out.
fn find_folder(variable: &str, below: &str, usual: impl IntoIterator<Item = PathBuf>, file: &str) -> Option<PathBuf> {
    let roots =
        std::env::var_os(variable).map_or_else(|| usual.into_iter().collect(), |root| vec![PathBuf::from(root)]);
    roots.into_iter().map(|root| root.join(below)).find(|folder| folder.join(file).is_file())
}

fn libdevice() -> Result<Vec<PathBuf>, String> {
    const FILE: &str = "libdevice.10.bc";
    let on_path =
        which::which("ptxas").ok().and_then(|ptxas| Some(ptxas.canonicalize().ok()?.parent()?.parent()?.to_owned()));
    let usual = on_path.into_iter().chain(["/usr/local/cuda", "/usr/lib/cuda", OWN_CUDA].map(PathBuf::from));
    let missing =
        "NVIDIA's libdevice: install conda-forge's package cuda-nvvm-tools or a CUDA toolkit, and set CUDA_PATH to it";
    Ok(vec![find_folder("CUDA_PATH", "nvvm/libdevice", usual, FILE).ok_or(missing)?.join(FILE)])
}

fn ocml(processor: &str) -> Result<Vec<PathBuf>, String> {
    let usual = ["/opt/rocm", &format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH)].map(PathBuf::from);
    let missing = "AMD's OCML: install Debian's package rocm-device-libs, or set ROCM_PATH to an installation of ROCm";
    let folder = find_folder("ROCM_PATH", "amdgcn/bitcode", usual, "ocml.bc").ok_or(missing)?;
    let version = processor.trim_start_matches("gfx");
    let isa = folder.join(format!("oclc_isa_version_{version}.bc"));
    if !isa.is_file() {
        return Err(format!("an OCML that knows {processor}, which the one in {} does not", folder.display()));
    }
    // Newer releases do without some of these switches.
    let waves = if version.len() == 3 { "wavefrontsize64_on" } else { "wavefrontsize64_off" };
    let switches = ["correctly_rounded_sqrt_on", "daz_opt_off", "finite_only_off", "unsafe_math_off", waves];
    let switches =
        switches.map(|switch| folder.join(format!("oclc_{switch}.bc"))).into_iter().filter(|path| path.is_file());
    Ok([folder.join("ocml.bc"), isa].into_iter().chain(switches).collect())
}

fn math_library(target: Gpu, amdgpu: &str) -> Result<Vec<Vec<u8>>, String> {
    let read = |path: &PathBuf| std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()));
    if target == Gpu::Ptx { libdevice() } else { ocml(amdgpu) }?.iter().map(read).collect()
}

fn back_end_flags(target: Gpu, amdgpu: &str) -> Vec<String> {
    let flags = match target {
        // Drivers compile this for any later GPU. It is the first that adds doubles atomically.
        Gpu::Ptx => "-S -march=sm_60 --cuda-feature=+ptx60".to_owned(),
        Gpu::Amdgpu => format!("-mcpu={amdgpu} -nogpulib -mcode-object-version=5 -Wl,--no-undefined"),
        // The device's own compiler optimises SPIR-V. LLVM's last touches would add sums with a carry, which PoCL lacks.
        Gpu::Spirv => {
            "-c -Xclang -disable-llvm-passes -mllvm -disable-cgp -mllvm --spirv-ext=+SPV_EXT_shader_atomic_float_add"
                .to_owned()
        }
    };
    flags.split(' ').map(str::to_owned).collect()
}

fn run_back_end(target: Gpu, amdgpu: &str, input: &Path) -> Result<Vec<u8>> {
    let (compiler, output) = (toolchain::find_compiler(Language::C)?, input.with_extension("out"));
    let has_linker = || compiler.canonicalize().is_ok_and(|path| path.with_file_name("ld.lld").is_file());
    ensure!(
        target != Gpu::Amdgpu || has_linker(),
        "AMDGPU code needs a linker: install the package lld-{}",
        toolchain::LLVM_MAJOR
    );
    let mut clang = Command::new(&compiler);
    clang.arg(format!("--target={}", target.triple())).args(back_end_flags(target, amdgpu));
    clang
        .args(["-O2", "-w", "-fno-crash-diagnostics", "-Qunused-arguments", "-x", "ir"])
        .arg(input)
        .arg("-o")
        .arg(&output);
    let finished = clang.output().context("cannot run clang")?;
    let complaint = String::from_utf8_lossy(&finished.stderr);
    let cause = complaint.lines().next().unwrap_or("it crashed");
    ensure!(finished.status.success(), "LLVM's back end for {} cannot compile these kernels: {cause}", target.name());
    Ok(std::fs::read(output)?)
}

fn compile(kernels: &Kernels, target: Gpu, sums: Sums, options: &OwnOptions) -> Result<Vec<u8>> {
    let bitcode =
        kernels.bitcode(target, sums, &|target| math_library(target, &options.amdgpu)).map_err(Refusal::from)?;
    let scratch = tempfile::tempdir()?;
    let input = scratch.path().join("kernels.bc");
    std::fs::write(&input, bitcode)?;
    run_back_end(target, &options.amdgpu, &input)
}

/// A target that cannot be compiled is only an error for the program that wants to run on it.
pub fn embed(module: &Module<'_>, kernels: &Kernels, options: &OwnOptions) -> Result<()> {
    let first_line =
        |failure: anyhow::Error| failure.to_string().lines().next().unwrap_or_default().replacen("error: ", "", 1);
    let image = |target, sums| compile(kernels, target, sums, options).map_err(first_line);
    Ok(kernels.embed(module, &image).map_err(Refusal::from)?)
}

/// What `--ad-emit` writes.
pub fn emit(module: &Module<'_>, target: Gpu, options: &OwnOptions) -> Result<Vec<u8>> {
    let kernels = Kernels::of(module, &options.for_engine(Stage::Compile)).map_err(Refusal::from)?;
    let name = module.get_source_file_name().to_string_lossy();
    let none =
        || format!("{name} offloads nothing, so it has no kernels to emit; for CUDA source use --cuda-device-only -S");
    compile(&kernels.with_context(none)?, target, Sums::AsWritten, options)
}

/// For the device's side of a CUDA or HIP file.
pub fn meet_requests(module: &Module<'_>, target: Gpu, options: &OwnOptions) -> Result<()> {
    let processor = module.get_functions().find_map(|f| f.get_string_attribute(AttributeLoc::Function, "target-cpu"));
    let processor =
        processor.map_or(options.amdgpu.clone(), |name| name.get_string_value().to_string_lossy().into_owned());
    let libraries = |target| math_library(target, &processor);
    let outcome = adcc_pass::device::meet_requests(module, target, &options.for_engine(Stage::Compile), &libraries);
    outcome.map_err(Refusal::from)?.report.iter().for_each(|line| eprintln!("{line}"));
    Ok(())
}

/// Whether all that keeps the requests of a CUDA file from being met is what it does not define.
pub fn needs_other_files(module: &Module<'_>, options: &OwnOptions) -> bool {
    let libraries = |target| math_library(target, &options.amdgpu);
    let trial =
        adcc_pass::device::meet_requests(&module.clone(), Gpu::Ptx, &options.for_engine(Stage::Compile), &libraries);
    trial.is_err_and(|errors| errors.iter().all(|error| error.awaits_link))
}
