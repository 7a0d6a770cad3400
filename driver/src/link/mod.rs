//! The link step.

use crate::{llvm, process};
use anyhow::Result;
use std::convert::Infallible;
use std::ffi::OsString;
use std::process::Command;

/// Carries the user's choice of linker through clang.
pub const REAL_LINKER_VARIABLE: &str = "ADCC_LINKER";

pub fn run(given: &[OsString]) -> Result<Infallible> {
    let mut words = llvm::expand_response_files(given)?;
    add_math_library(&mut words);
    let linker = std::env::var_os(REAL_LINKER_VARIABLE).unwrap_or_else(|| "ld".into());
    process::become_command(Command::new(linker), &words)
}

/// A derivative may call libm where its function does not. A link without the C library gets no libm either.
fn add_math_library(words: &mut Vec<OsString>) {
    if let Some(position) = words.iter().rposition(|word| word == "-lc") {
        words.splice(position..position, ["--push-state", "--as-needed", "-lm", "--pop-state"].map(OsString::from));
    }
}
