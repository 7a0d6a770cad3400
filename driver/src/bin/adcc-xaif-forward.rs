//! A transformation module for `--ad-xaif-module`: XAIF in, XAIF with derivative propagators out.

use adcc_xaif::{Element, LARGEST_DOCUMENT, forward};
use anyhow::{Result, ensure};
use std::io::{Read, Write};
use std::process::ExitCode;

fn run() -> Result<()> {
    ensure!(std::env::args_os().len() == 1, "it takes no arguments: it reads XAIF from standard input");
    let mut text = Vec::new();
    std::io::stdin().take(LARGEST_DOCUMENT as u64 + 1).read_to_end(&mut text)?;
    let program = forward::differentiate(Element::parse(&text)?)?;
    Ok(std::io::stdout().write_all(program.to_document().as_bytes())?)
}

fn main() -> ExitCode {
    let Err(failure) = run() else { return ExitCode::SUCCESS };
    eprintln!("adcc-xaif-forward: error: {failure:#}");
    ExitCode::FAILURE
}
