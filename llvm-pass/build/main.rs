//! Compiles the C++ shim, and the runtime to the bitcode that the engine embeds.

mod runtime;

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

    runtime::build(ask("--bindir").as_ref());
    for input in ["shim", "../runtime", "../c-headers"] {
        println!("cargo:rerun-if-changed={input}");
    }
}
