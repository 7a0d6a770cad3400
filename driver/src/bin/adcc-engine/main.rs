//! The part of adcc that needs LLVM. clang loads this file as a pass plugin, and adcc runs it as the link step.

#![deny(unsafe_code)]

mod backend;
mod link;
#[allow(unsafe_code)]
mod llvm;
mod plugin;
mod refusal;

use adcc::toolchain::DEVICE_LINKER;
use anyhow::Context;
use std::env;
use std::path::Path;
use std::process::ExitCode;

fn main() -> ExitCode {
    let words: Vec<_> = env::args_os().skip(1).collect();
    let Err(failure) = if env::args_os().next().is_some_and(|name| Path::new(&name).ends_with(DEVICE_LINKER)) {
        link::device::run(&words)
    } else {
        env::var_os(adcc::linker::REAL_LINKER_VARIABLE)
            .context("adcc-engine is for adcc and adcxx to run; use one of those")
            .and_then(|real_linker| link::run(&real_linker, &words))
    };
    refusal::report(&failure);
    ExitCode::FAILURE
}
