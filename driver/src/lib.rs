//! The commands `adcc`, `adcxx` and `adfc`, and what `adcc-engine` shares with them.
//!
//! A command adds a few flags and becomes clang (`compiler`), which starts it again as `ld` ([`linker`]).
//! Nothing here calls LLVM, since loading it takes half as long as a small compile.

#![deny(unsafe_code)]

pub mod cache;
mod compiler;
pub mod emit;
mod enzyme;
pub mod farfel;
mod fortran;
mod inspection;
pub mod linker;
pub mod options;
pub mod process;
pub mod response_file;
pub mod rust;
pub mod section;
pub mod toolchain;
pub mod xaif_module;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use toolchain::Language;

pub fn main(language: Language) -> ExitCode {
    let mut words = std::env::args_os();
    let invoked_as = words.next().unwrap_or_default();
    let words: Vec<OsString> = words.collect();
    let is_linker = Path::new(&invoked_as).ends_with(cache::LINKER_NAME);
    let Err(failure) = if is_linker { linker::run(&words) } else { compiler::run(language, &words) };
    report(&failure);
    ExitCode::FAILURE
}

pub fn report(failure: &anyhow::Error) {
    match failure.downcast_ref::<farfel::Error>() {
        Some(located) => eprintln!("{located}"),
        None => eprintln!("adcc: error: {failure:#}"),
    }
}
