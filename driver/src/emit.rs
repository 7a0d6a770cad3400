//! Runs a command that has `--ad-emit`. The engine hands back the text or code, which takes the place of clang's output.

use crate::options::Emit;
use crate::process::{self, InheritedFile};
use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Names the file that the engine writes to.
pub const RESULT_VARIABLE: &str = "ADCC_EMIT_TO";

/// Gives the waiting command its result.
pub fn hand_over(bytes: &[u8]) -> Result<()> {
    let path = std::env::var_os(RESULT_VARIABLE).context("--ad-emit is for adcc, adcxx and adfc")?;
    std::fs::write(path, bytes).context("cannot hand over the result")
}

/// The file that `-o` names, unless that is standard output.
fn destination(arguments: &[OsString]) -> Option<PathBuf> {
    let flags = Vec::from_iter(crate::compiler::user_flags(arguments));
    let named = flags.iter().enumerate().rev().find_map(|(index, word)| match word.as_bytes() {
        b"-o" | b"--output" => flags.get(index + 1).map(|path| path.as_bytes()),
        word => word.strip_prefix(b"--output=").or(word.strip_prefix(b"-o")),
    });
    named.filter(|path| *path != b"-").map(|path| std::ffi::OsStr::from_bytes(path).into())
}

fn is_also_an_input(output: &Path, arguments: &[OsString]) -> bool {
    let Ok(output) = output.canonicalize() else { return false };
    let inputs = arguments.windows(2).filter(|pair| pair[0] != "-o" && pair[0] != "--output");
    inputs.filter_map(|pair| Path::new(&pair[1]).canonicalize().ok()).any(|input| input == output)
}

/// Returns the exit status.
pub fn run(mut clang: Command, target: Emit, arguments: &[OsString]) -> Result<i32> {
    let (result, scratch) = (InheritedFile::new("emitted")?, tempfile::tempdir()?);
    let destination = destination(arguments);
    // clang still sees the user's `-o`, from which `-MD` takes its names.
    let is_kept = |word: &&OsString| *word != "-c" && *word != "-S";
    clang.env(RESULT_VARIABLE, result.path()).args(arguments.iter().filter(is_kept)).args(target.compiler_flags());
    clang.args((!target.joins_files()).then_some("-S"));
    match &destination {
        Some(path) => ensure!(!is_also_an_input(path, arguments), "{} is both input and output", path.display()),
        None => _ = clang.arg("-o").arg(scratch.path().join("unused")),
    }
    let status = process::wait_for(&mut clang)?;
    if status == 0 {
        let bytes = std::fs::read(result.path())?;
        ensure!(!bytes.is_empty(), "--ad-emit needs a source file to compile");
        match destination {
            Some(path) => std::fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?,
            None => std::io::stdout().write_all(&bytes).context("cannot write to standard output")?,
        }
    }
    Ok(status)
}
