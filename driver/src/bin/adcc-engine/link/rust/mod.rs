//! Compiles the bitcode that rustc left in a link to one object, which is from then on like any of adcc's.
//!
//! The object defines every Rust symbol that other code refers to, so the linker takes no bitcode from an archive.

mod gather;

use super::lto;
use super::resolution::{ArchiveSearch, Resolution};
use crate::llvm;
use adcc::linker::command::{Argument, LinkCommand};
use adcc::linker::inputs::Inputs;
use adcc::linker::object::Object;
use adcc::options::Settings;
use adcc::process::InheritedFile;
use adcc::toolchain::{self, Language};
use anyhow::{Context as _, Result};
use inkwell::context::Context;
use inkwell::module::Module;
use std::ffi::OsString;
use std::io::Write;
use std::process::Command;

fn is_rust(object: &Object) -> bool {
    object.bitcode.is_some_and(|bitcode| llvm::producer(bitcode).contains("-rust-"))
}

/// Rewrites the link's command line. The object must stay open until the link is done.
pub fn compile_bitcode(words: &mut Vec<OsString>) -> Result<Option<InheritedFile>> {
    let command = LinkCommand::parse(words);
    let mut inputs = Inputs::open(&command)?;
    let Some(first) = inputs.objects.iter().position(is_rust) else { return Ok(None) };
    inputs.objects.iter_mut().try_for_each(lto::describe)?;
    let resolution = Resolution::new(&command, &inputs, ArchiveSearch::Remembering);
    let object = compile(&gather::program(&Context::create(), &resolution, command.exports_symbols)?)?;

    let loose: Vec<&str> = inputs.objects.iter().filter(|it| is_rust(it)).map(|it| it.name.as_str()).collect();
    let is_loose = |argument: &Argument| matches!(argument, Argument::File(path) if path.to_str().is_some_and(|path| loose.contains(&path)));
    for placed in command.arguments.iter().rev().filter(|placed| is_loose(&placed.argument)) {
        words.remove(placed.end - 1);
    }
    let earlier = command.arguments.iter().map(|placed| placed.end).filter(|&end| end < inputs.ends[first]);
    words.insert(earlier.max().unwrap_or(0), object.path().into());
    if inputs.objects.iter().all(|object| object.bitcode.is_none() || is_rust(object)) {
        words.retain(|word| !word.as_encoded_bytes().starts_with(b"-plugin-opt="));
    }
    let wants_fortran = |object: &Object| object.symbols().iter().any(|symbol| symbol.name.starts_with("_FortranA"));
    if resolution.taken_objects().any(|(_, object)| wants_fortran(object)) {
        add_fortran_runtime(words)?;
    }
    Ok(Some(object))
}

/// `adfc` would add it, but rustc links with `adcc`.
fn add_fortran_runtime(words: &mut Vec<OsString>) -> Result<()> {
    let mut flang = Command::new(toolchain::find_compiler(Language::Fortran)?);
    let answer = flang.arg("-print-file-name=libflang_rt.runtime.a").output().context("cannot run flang")?;
    let position = words.iter().rposition(|word| word == "-lm").unwrap_or(words.len());
    words.insert(position, String::from_utf8_lossy(&answer.stdout).trim_end().into());
    Ok(())
}

fn compile(module: &Module<'_>) -> Result<InheritedFile> {
    let (mut bitcode, object) = (InheritedFile::new("rust.bc")?, InheritedFile::new("rust.o")?);
    bitcode.0.write_all(module.write_bitcode_to_memory().as_slice())?;

    let mut adcc = Command::new(toolchain::this_command()?.with_file_name("adcc"));
    adcc.args(Settings::from_environment().words());
    adcc.args(["-fPIC", "-ffunction-sections", "-fdata-sections", "-ffp-contract=on", "-w", "-Qunused-arguments"]);
    adcc.args(["-fno-crash-diagnostics", "-c", "-x", "ir", &bitcode.path(), "-o", "-"]);
    if !adcc.stdout(object.0.try_clone()?).status().context("cannot run adcc")?.success() {
        // It has said why.
        std::process::exit(1);
    }
    Ok(object)
}
