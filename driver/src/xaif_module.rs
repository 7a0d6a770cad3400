//! Runs the command of `--ad-xaif-module`, as a shell would.

use crate::process::InheritedFile;
use adcc_xaif::LARGEST_DOCUMENT;
use anyhow::{Context, Result, ensure};
use std::io::Read;
use std::process::{Command, Stdio};

/// Returns what the command prints when it is given the document, up to just past the size that can be read.
pub fn run(command: &str, document: &str) -> Result<Vec<u8>> {
    // A file, unlike a pipe, never blocks, whether or when the command reads it.
    let input = InheritedFile::holding("xaif", document.as_bytes()).context("cannot write the XAIF")?.0;
    let started = Command::new("/bin/sh").args(["-c", command]).stdin(input).stdout(Stdio::piped()).spawn();
    let mut module = started.with_context(|| format!("cannot start the XAIF module `{command}`"))?;
    let (output, mut answer) = (module.stdout.take().expect("the output is piped"), Vec::new());
    output.take(LARGEST_DOCUMENT as u64 + 1).read_to_end(&mut answer).context("cannot read from the XAIF module")?;
    let is_too_long = answer.len() > LARGEST_DOCUMENT;
    if is_too_long {
        module.kill()?;
    }
    let status = module.wait()?;
    ensure!(status.success() || is_too_long, "the XAIF module `{command}` failed ({status})");
    Ok(answer)
}
