//! Builds the C++ shim, and links `adcc-engine` so that clang can also load it as a pass plugin.

use std::env;
use std::ffi::OsStr;
use std::process::Command;

fn output_of(program: impl AsRef<OsStr>, argument: &str) -> String {
    let output = Command::new(program).arg(argument).output().expect("the tool starts");
    assert!(output.status.success(), "{argument} failed");
    String::from_utf8(output.stdout).expect("the tool prints UTF-8").trim().to_owned()
}

fn main() {
    println!("cargo::rerun-if-changed=shim");
    println!("cargo::rerun-if-changed=../c-headers");
    println!("cargo::rerun-if-changed=../rust/src");

    let llvm_config = env::var("DEP_LLVM_22_CONFIG_PATH").expect("llvm-sys names its llvm-config");
    println!("cargo::rustc-env=ADCC_LLVM_BINDIR={}", output_of(&llvm_config, "--bindir"));

    let mut shim = cc::Build::new();
    shim.cpp(true).warnings(false).debug(false).opt_level(1).define("NDEBUG", None).files([
        "shim/shim.cpp",
        "shim/gather.cpp",
        "shim/parts.cpp",
        "shim/signatures.cpp",
    ]);
    for flag in output_of(&llvm_config, "--cxxflags").split_whitespace() {
        shim.flag(flag);
    }
    shim.compile("adcc_driver_shim");

    // `cargo install` installs no libraries, so the engine is a shared library with a start address.
    let mut interpreter = cc::Build::new();
    for object in interpreter.file("shim/interpreter.c").compile_intermediates() {
        println!("cargo::rustc-link-arg-bin=adcc-engine={}", object.display());
    }
    let start_file = output_of(interpreter.get_compiler().path(), "-print-file-name=Scrt1.o");
    println!("cargo::rustc-link-arg-bin=adcc-engine=-shared");
    println!("cargo::rustc-link-arg-bin=adcc-engine={start_file}");
    println!("cargo::rustc-link-arg-bin=adcc-engine=-Wl,-z,defs,-e,_start,-u,llvmGetPassPluginInfo");
    println!("cargo::rustc-link-arg-bin=adcc-engine=-Wl,--export-dynamic-symbol=llvmGetPassPluginInfo");
    println!(
        "cargo::rustc-link-arg-bin=adcc-engine=--for-linker=--version-script={}/shim/engine.map",
        env!("CARGO_MANIFEST_DIR")
    );
}
