//! Compiles the C++ shim, and the runtime to the bitcode that the engine embeds.

use std::path::PathBuf;
use std::process::Command;

const COMMON_FLAGS: &str = "-std=gnu17 -fPIC -Wall -Wextra -Werror -fno-strict-aliasing -emit-llvm -c";
/// Loops are left for the user's own flags and processor.
const OPTIMISED: &str = "-O2 -fexceptions -fno-vectorize -fno-slp-vectorize -fno-unroll-loops";
/// Models are prepared like user code, with their slopes intact.
const AS_WRITTEN: &str = "-O2 -fexceptions -fno-unroll-loops -Xclang -disable-llvm-passes";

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
    let compile = |source: &str, unit: &str, flags: &str| {
        let mut command = Command::new(&clang);
        command.args(COMMON_FLAGS.split(' ')).args(flags.split(' ')).arg(format!("../runtime/{source}.c"));
        output_of(command.arg("-o").arg(out.join(unit).with_extension("bc")));
    };
    let folders = [
        (
            "",
            OPTIMISED,
            "answers budget context dispatch journal lock marks mirrors polygamma pool quiet rehearsal replay shadows team \
             try undone windows",
        ),
        ("jacobians/", OPTIMISED, "index_sets late_shadows watch"),
        ("ties/", OPTIMISED, "arrivals trial"),
        ("models/", AS_WRITTEN, "arguments complex fortran_intrinsics fortran_memory implicit libc libstdcxx openmp"),
        ("offload/", "-O1 -fno-inline", "device_library device_tape offload"),
        ("offload/", &format!("{AS_WRITTEN} -fno-math-errno -fno-exceptions"), "cuda_rules"),
    ];
    for (folder, flags, units) in folders {
        units.split(' ').for_each(|unit| compile(&format!("{folder}{unit}"), unit, flags));
    }
    for (unit, real) in ["checker", "dense", "sparse"].into_iter().flat_map(|unit| [(unit, "float"), (unit, "double")])
    {
        compile(&format!("jacobians/{unit}"), &format!("{unit}_{real}"), &format!("{OPTIMISED} -DREAL={real}"));
    }
    for real in ["float", "double", "extended"] {
        compile(
            "formulas/formulas",
            &format!("formulas_{real}"),
            &format!("{AS_WRITTEN} -fno-math-errno -DREAL={real}"),
        );
    }
    compile("polygamma", "polygamma_quad", &format!("{OPTIMISED} -DQUAD"));
    compile("polygamma", "polygamma_device", &format!("{OPTIMISED} -DDEVICE -fno-math-errno"));
    // The engine looks a routine up among the symbols of these units.
    let symbols = PathBuf::from(ask("--bindir")).join("llvm-nm");
    let library = |source: &str, unit: String, switches: String| {
        let flags = format!("{AS_WRITTEN} -fcx-limited-range -Wno-missing-field-initializers {switches}");
        compile(&format!("libraries/{source}"), &unit, &flags);
        let mut list = Command::new(&symbols);
        let names =
            output_of(list.args(["--extern-only", "--just-symbol-name"]).arg(out.join(&unit).with_extension("bc")));
        std::fs::write(out.join(unit).with_extension("names"), names).expect("cargo's folder can be written");
    };
    for (one, other) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        library("mpi/mpi", format!("mpi_{one}{other}"), format!("-DOPEN_MPI={one} -DFORTRAN={other}"));
        let letter = [["d", "z"], ["s", "c"]][one][other];
        for (spelling, is_cblas) in [("lapack", 0), ("cblas", 1)] {
            let switches = format!("-DLETTER={letter} -DSINGLE={one} -DCOMPLEX={other} -DCBLAS={is_cblas}");
            library("algebra/algebra", format!("{spelling}_{letter}"), switches);
        }
    }
    for is_open_mpi in 0..2 {
        let flags = format!("{OPTIMISED} -Wno-missing-field-initializers -DOPEN_MPI={is_open_mpi} -DFORTRAN=0");
        compile("libraries/mpi/hooks", &format!("mpi_hooks_{is_open_mpi}"), &flags);
    }
    (0..2).for_each(|single| library("fftw/fftw", format!("fftw_{single}"), format!("-DSINGLE={single}")));
    for input in ["shim", "../runtime", "../c-headers"] {
        println!("cargo:rerun-if-changed={input}");
    }
}
