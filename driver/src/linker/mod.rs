//! Stands in for `ld`. A link that has no derivatives to make goes straight on to the real linker.

pub mod command;
pub mod inputs;
pub mod object;
mod script;
mod thin;

use crate::{emit, process, response_file, toolchain};
use anyhow::Result;
use command::LinkCommand;
use inputs::Inputs;
use std::convert::Infallible;
use std::ffi::OsString;
use std::process::Command;

/// Carries the user's choice of linker through clang.
pub const REAL_LINKER_VARIABLE: &str = "ADCC_LINKER";

fn real_linker() -> OsString {
    std::env::var_os(REAL_LINKER_VARIABLE).unwrap_or_else(|| "ld".into())
}

pub fn run(given: &[OsString]) -> Result<Infallible> {
    let real_linker = real_linker();
    let mut words = response_file::expand(given)?;
    add_math_library(&mut words);
    let is_emitting = std::env::var_os(emit::RESULT_VARIABLE).is_some();
    if !is_emitting && !may_need_derivatives(&LinkCommand::parse(&words))? {
        return process::become_command(Command::new(real_linker), &words);
    }
    let mut engine = Command::new(toolchain::find_engine()?);
    engine.env(REAL_LINKER_VARIABLE, real_linker);
    process::become_command(engine, &words)
}

/// A derivative may call libm where its function does not. A link without the C library gets no libm either.
fn add_math_library(words: &mut Vec<OsString>) {
    if let Some(position) = words.iter().rposition(|word| word == "-lc") {
        words.splice(position..position, ["--push-state", "--as-needed", "-lm", "--pop-state"].map(OsString::from));
    }
}

fn may_need_derivatives(command: &LinkCommand) -> Result<bool> {
    if command.is_partial {
        return Ok(false);
    }
    Ok(Inputs::open(command)?.objects.iter().any(|object| object.needs_link_step() || object.bitcode.is_some()))
}
