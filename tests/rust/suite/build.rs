//! Compiles C and Fortran with adcc's commands, so that requests can reach them.

use std::process::Command;

fn run(command: &mut Command) {
    assert!(command.status().expect("the tool starts").success(), "{command:?} failed");
}

fn main() {
    let out = std::env::var("OUT_DIR").expect("cargo sets it");
    let level = format!("-O{}", std::env::var("OPT_LEVEL").expect("cargo sets it"));
    for (compiler, file) in [("adcc", "drag.c"), ("adfc", "smooth.f90")] {
        let (source, object) = (format!("foreign/{file}"), format!("{out}/{file}.o"));
        run(Command::new(compiler).args([&level, "-fPIC", "-c", &source, "-o", &object]));
        run(Command::new("ar").args(["rcs", &format!("{out}/libforeign.a"), &object]));
    }
    println!("cargo::rerun-if-changed=foreign");
    println!("cargo::rustc-link-search={out}");
}
