//! The commands `adcc` and `adcxx`. Each is one file that plays three parts in a build:
//!
//! 1. [`compiler`]: started by the user, it adds a few flags and becomes clang.
//! 2. [`plugin`]: loaded by clang, it hands each source file to the engine and puts its bitcode in the object.
//! 3. [`link`]: started by clang as `ld`, it makes the derivatives that span files and becomes the real linker.

#![deny(unsafe_code)]

mod cache;
mod compiler;
mod error;
mod link;
#[allow(unsafe_code)]
mod llvm;
mod options;
mod plugin;
mod process;
mod section;
mod toolchain;

pub use toolchain::Language;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

pub fn main(language: Language) -> ExitCode {
    let mut words = std::env::args_os();
    let invoked_as = words.next().unwrap_or_default();
    let words: Vec<OsString> = words.collect();
    let is_linker = Path::new(&invoked_as).ends_with(cache::LINKER_NAME);
    let Err(failure) = if is_linker { link::run(&words) } else { compiler::run(language, &words) };
    error::report(&failure);
    ExitCode::FAILURE
}
