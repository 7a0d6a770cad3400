//! Compiles each unit of the runtime for this processor, and for any other whose C library is installed.

use super::output_of;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

const PROCESSORS: [&str; 2] = ["x86_64", "aarch64"];
const COMMON_FLAGS: &str = "-std=gnu17 -fPIC -Wall -Wextra -Werror -fno-strict-aliasing -emit-llvm -c";
/// Loops are left for the user's own flags and processor.
const OPTIMISED: &str = "-O2 -fexceptions -fno-vectorize -fno-slp-vectorize -fno-unroll-loops";
/// Models are prepared like user code, with their slopes intact.
const AS_WRITTEN: &str = "-O2 -fexceptions -fno-unroll-loops -Xclang -disable-llvm-passes";

struct Unit {
    name: String,
    source: String,
    flags: String,
}

fn units() -> Vec<Unit> {
    let mut units = Vec::new();
    let mut add = |source: &str, name: &str, flags: &str| {
        units.push(Unit { name: name.to_owned(), source: format!("../runtime/{source}.c"), flags: flags.to_owned() })
    };
    let folders = [
        (
            "",
            OPTIMISED,
            "answers budget context dispatch journal lock marks mirrors polygamma pool quiet rehearsal replay shadows \
             stack team try undone windows",
        ),
        ("inspection/", OPTIMISED, "blame samples tallies"),
        ("jacobians/", OPTIMISED, "index_sets late_shadows watch"),
        ("ties/", OPTIMISED, "arrivals trial"),
        ("models/", AS_WRITTEN, "arguments complex fortran_intrinsics fortran_memory implicit libc libstdcxx openmp"),
        ("offload/", "-O1 -fno-inline", "device_library device_tape offload"),
        ("offload/", &format!("{AS_WRITTEN} -fno-math-errno -fno-exceptions"), "cuda_rules"),
    ];
    for (folder, flags, names) in folders {
        names.split(' ').for_each(|name| add(&format!("{folder}{name}"), name, flags));
    }
    for (name, real) in ["checker", "dense", "sparse"].into_iter().flat_map(|name| [(name, "float"), (name, "double")])
    {
        add(&format!("jacobians/{name}"), &format!("{name}_{real}"), &format!("{OPTIMISED} -DREAL={real}"));
    }
    for real in ["float", "double", "extended"] {
        add("formulas/formulas", &format!("formulas_{real}"), &format!("{AS_WRITTEN} -fno-math-errno -DREAL={real}"));
    }
    add("polygamma", "polygamma_quad", &format!("{OPTIMISED} -DQUAD"));
    add("polygamma", "polygamma_device", &format!("{OPTIMISED} -DDEVICE -fno-math-errno"));

    let library =
        |switches: &str| format!("{AS_WRITTEN} -fcx-limited-range -Wno-missing-field-initializers {switches}");
    for (one, other) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        add(
            "libraries/mpi/mpi",
            &format!("mpi_{one}{other}"),
            &library(&format!("-DOPEN_MPI={one} -DFORTRAN={other}")),
        );
        let letter = [["d", "z"], ["s", "c"]][one][other];
        for (spelling, is_cblas) in [("lapack", 0), ("cblas", 1)] {
            let switches = format!("-DLETTER={letter} -DSINGLE={one} -DCOMPLEX={other} -DCBLAS={is_cblas}");
            add("libraries/algebra/algebra", &format!("{spelling}_{letter}"), &library(&switches));
        }
    }
    for switch in 0..2 {
        let flags = format!("{OPTIMISED} -Wno-missing-field-initializers -DOPEN_MPI={switch} -DFORTRAN=0");
        add("libraries/mpi/hooks", &format!("mpi_hooks_{switch}"), &flags);
        add("libraries/fftw/fftw", &format!("fftw_{switch}"), &library(&format!("-DSINGLE={switch}")));
    }
    units
}

/// This one comes first.
fn processors() -> Vec<String> {
    let own = std::env::var("CARGO_CFG_TARGET_ARCH").expect("cargo names the processor");
    let headers = |processor: &str| format!("/usr/{processor}-linux-gnu/include/stdlib.h");
    let others = PROCESSORS.into_iter().filter(|&it| it != own && Path::new(&headers(it)).exists()).map(str::to_owned);
    [own.clone()].into_iter().chain(others).collect()
}

/// Writes `units.rs`, the table of all the bitcode, and for each library a list of the symbols that it serves.
pub fn build(tools: &Path) {
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let (units, processors) = (units(), processors());
    let path = |processor: &str, unit: &Unit| out.join(format!("{}.{processor}.bc", unit.name));
    let jobs = Mutex::new(processors.iter().flat_map(|processor| units.iter().map(move |unit| (processor, unit))));
    let next_job = || jobs.lock().expect("no job fails while it is taken").next();
    let work = || {
        while let Some((processor, unit)) = next_job() {
            let mut clang = Command::new(tools.join("clang"));
            clang.arg(format!("--target={processor}-linux-gnu")).args(COMMON_FLAGS.split(' '));
            output_of(clang.args(unit.flags.split(' ')).args([&unit.source, "-o"]).arg(path(processor, unit)));
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| (0..cores).for_each(|_| _ = scope.spawn(work)));

    let write = |name: &str, text: String| std::fs::write(out.join(name), text).expect("cargo's folder can be written");
    for unit in units.iter().filter(|unit| unit.source.contains("/libraries/")) {
        let mut list = Command::new(tools.join("llvm-nm"));
        list.args(["--extern-only", "--just-symbol-name"]).arg(path(&processors[0], unit));
        write(&format!("{}.names", unit.name), output_of(&mut list));
    }
    let set = |processor: &String| {
        let row = |unit: &Unit| format!("({:?}, include_bytes!({:?})),", unit.name, path(processor, unit));
        format!("({processor:?}, &[{}]),", String::from_iter(units.iter().map(row)))
    };
    write("units.rs", format!("&[{}]", String::from_iter(processors.iter().map(set))));
}
