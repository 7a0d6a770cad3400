//! `adrustc`, cargo's wrapper around rustc, and `adrustdoc`, which does the same for the examples in documentation.
//!
//! They make rustc write unoptimised bitcode and link with `adcc`, whose link step compiles it.

mod init;

use crate::{process, toolchain};
use anyhow::{Context, Result, bail, ensure};
use std::ffi::{OsStr, OsString};
use std::process::{Command, ExitCode};

const USAGE: &str = "usage: adrustc --ad-init          set up the package in this folder
       adrustc RUSTC ARGUMENT...  compile, as cargo's rustc-wrapper";

pub fn main(command: fn(&[OsString]) -> Result<()>) -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().skip(1).collect();
    command(&words).inspect_err(crate::report).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

pub fn wrap_rustc(words: &[OsString]) -> Result<()> {
    match words {
        [only] if only == "--ad-init" => init::set_up_package(),
        [only] if only == "--ad-help" || only == "--help" => {
            println!("{USAGE}");
            Ok(())
        }
        [rustc, arguments @ ..] if !rustc.as_encoded_bytes().starts_with(b"-") => match arguments.last() {
            Some(last) if last == "-vV" => print_version(rustc, arguments),
            _ => run(rustc, arguments),
        },
        _ => bail!("adrustc does not take these arguments\n{USAGE}"),
    }
}

pub fn wrap_rustdoc(words: &[OsString]) -> Result<()> {
    run("rustdoc".as_ref(), words)
}

fn run(tool: &OsStr, arguments: &[OsString]) -> Result<()> {
    let added = added_flags(&Flags::read(arguments))?;
    match process::become_command(Command::new(tool), &[arguments, &added].concat())? {}
}

/// Cargo asks this first, and rebuilds everything when the answer changes.
fn print_version(rustc: &OsStr, arguments: &[OsString]) -> Result<()> {
    let answer =
        Command::new(rustc).args(arguments).output().with_context(|| format!("cannot run {}", rustc.display()))?;
    ensure!(answer.status.success(), "{} failed: {}", rustc.display(), String::from_utf8_lossy(&answer.stderr));
    let text = String::from_utf8_lossy(&answer.stdout);
    let field = |name: &str| text.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
    let (llvm, ours) = (field("LLVM version: "), toolchain::LLVM_MAJOR);
    ensure!(
        llvm.split('.').next().and_then(|major| major.parse::<u32>().ok()) <= ours.parse().ok(),
        "rustc {} uses LLVM {llvm}, and adcc reads only the bitcode of LLVM {ours} and older; \
         choose an older Rust, as with `rustup override set 1.95.0`",
        field("release: "),
    );
    println!("{text}adcc: {}", env!("CARGO_PKG_VERSION"));
    Ok(())
}

/// rustc's command line, where a value may be joined to its flag or follow it.
struct Flags(Vec<String>);

impl Flags {
    fn read(arguments: &[OsString]) -> Self {
        // rustc's response files have one argument a line.
        let lines = |word: &OsString| match word.to_str().and_then(|word| word.strip_prefix('@')) {
            Some(file) => std::fs::read_to_string(file).unwrap_or_default().lines().map(str::to_owned).collect(),
            None => vec![word.to_string_lossy().into_owned()],
        };
        let mut words = arguments.iter().flat_map(lines);
        let joined = std::iter::from_fn(|| {
            let word = words.next()?;
            Some(match word.as_str() {
                "-C" | "--codegen" => format!("-C{}", words.next()?),
                "--target" => format!("--target={}", words.next()?),
                "-O" => "-Copt-level=3".to_owned(),
                "-g" => "-Cdebuginfo=2".to_owned(),
                _ => word,
            })
        });
        Self(joined.collect())
    }

    fn value(&self, flag: &str) -> Option<&str> {
        self.0.iter().rev().find_map(|word| word.strip_prefix(flag)?.strip_prefix('='))
    }
}

/// These come last, so they overrule the user's.
fn added_flags(given: &Flags) -> Result<Vec<OsString>> {
    if given.value("--target").is_some_and(|target| target != format!("{}-unknown-linux-gnu", std::env::consts::ARCH)) {
        return Ok(Vec::new());
    }
    let level = given.value("-Copt-level").unwrap_or("0");
    let mut flags = vec![
        "--cfg=adcc",
        "-Clinker-plugin-lto",
        // Optimisation keeps values but not slopes, so it waits until the derivatives are made.
        "-Cno-prepopulate-passes",
        "-Clto=off",
        "-Csymbol-mangling-version=v0",
    ];
    // Above level 1 rustc itself inlines, and a function that is gone can have no rule.
    flags.extend((level != "0").then_some("-Copt-level=1"));
    flags.extend(given.value("-Cincremental").is_none().then_some("-Ccodegen-units=1"));
    flags.extend(
        matches!(given.value("-Cdebuginfo"), None | Some("0" | "none")).then_some("-Cdebuginfo=line-tables-only"),
    );
    // A release build would lose the lines that a profile is shown by.
    flags.extend(given.0.iter().any(|word| word.ends_with("--ad-inspect=profile")).then_some("-Cstrip=none"));

    let linker = toolchain::this_command()?.with_file_name("adcc");
    let computed =
        [[OsStr::new("-Clinker="), linker.as_os_str()].into_iter().collect(), format!("-Clink-arg=-O{level}").into()];
    Ok(flags.into_iter().map(OsString::from).chain(computed).collect())
}
