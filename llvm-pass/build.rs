//! Compiles the C++ shim, and the runtime to the bitcode that the engine embeds.

use std::path::PathBuf;
use std::process::Command;

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn main() {
    let config = std::env::var("DEP_LLVM_22_CONFIG_PATH").expect("llvm-sys names llvm-config");
    let ask = |question: &str| output_of(Command::new(&config).arg(question));

    let mut shim = cc::Build::new();
    shim.cpp(true).opt_level(1).debug(false).warnings(false);
    for flag in ask("--cxxflags").split_whitespace() {
        shim.flag(flag);
    }
    shim.files(["shim/device.cpp", "shim/edit.cpp", "shim/query.cpp"]).compile("adcc_shim");

    let clang = PathBuf::from(ask("--bindir")).join("clang");
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let units = [
        "context",
        "shadows",
        "replay",
        "journal",
        "pool",
        "rehearsal",
        "polygamma",
        "checker",
        "team",
        "windows",
        "lock",
    ]
    .map(|name| (name, true));
    let models =
        ["openmp", "libc", "complex", "libstdcxx", "arguments", "implicit", "fortran_memory", "fortran_intrinsics"];
    let compile = |source: &str, name: &str, flags: &[&str]| {
        let mut command = Command::new(&clang);
        command.args(["-std=gnu17", "-O2", "-fPIC", "-fexceptions", "-Wall", "-Wextra", "-Werror", "-emit-llvm", "-c"]);
        command.args(["-fno-vectorize", "-fno-slp-vectorize", "-fno-unroll-loops", "-fno-strict-aliasing"]);
        output_of(
            command.args(flags).arg(format!("../runtime/{source}.c")).arg("-o").arg(out.join(format!("{name}.bc"))),
        );
    };
    for (name, optimise) in units.into_iter().chain(models.map(|name| (name, false))) {
        match optimise {
            true => compile(name, name, &[]),
            // Models are prepared like user code, with their slopes intact.
            false => compile(&format!("models/{name}"), name, &["-Xclang", "-disable-llvm-passes"]),
        }
    }
    compile("jacobians/index_sets", "index_sets", &[]);
    for (unit, real) in ["dense", "sparse"].into_iter().flat_map(|unit| [(unit, "float"), (unit, "double")]) {
        compile(&format!("jacobians/{unit}"), &format!("{unit}_{real}"), &[&format!("-DREAL={real}")]);
    }
    println!("cargo:rerun-if-changed=../c-headers/adcc/sparse.h");
    for name in ["offload", "device_library"] {
        let mut command = Command::new(&clang);
        command.args(["-std=gnu17", "-O1", "-fPIC", "-Wall", "-Wextra", "-Werror", "-emit-llvm", "-c", "-fno-inline"]);
        output_of(command.arg(format!("../runtime/offload/{name}.c")).arg("-o").arg(out.join(format!("{name}.bc"))));
    }
    // Each library has two switches, whose settings end the names of its four units.
    for (name, first, second) in [("blas", "SINGLE", "CBLAS"), ("mpi", "OPEN_MPI", "FORTRAN")] {
        for (one, other) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let (unit, switches) =
                (format!("{name}_{one}{other}"), [format!("-D{first}={one}"), format!("-D{second}={other}")]);
            compile(
                &format!("libraries/{name}"),
                &unit,
                &[&switches[0], &switches[1], "-Xclang", "-disable-llvm-passes"],
            );
        }
    }
    println!("cargo:rerun-if-changed=shim");
    println!("cargo:rerun-if-changed=../runtime");
}
