//! Compiles the bitcode that rustc left in a link to one object, which is from then on like any of adcc's.
//!
//! The object defines every Rust symbol that other code refers to, so the linker takes no bitcode from an archive.

mod gather;

use super::lto;
use super::resolution::{ArchiveSearch, Resolution};
use crate::llvm::{self, Global};
use crate::refusal::Refusal;
use adcc::linker::command::{Argument, LinkCommand};
use adcc::linker::inputs::Inputs;
use adcc::linker::object::Object;
use adcc::options::{self, Settings};
use adcc::process::InheritedFile;
use adcc::toolchain::{self, Language};
use adcc_pass::{ENTRY_ATTRIBUTE, Foreign, Stage};
use anyhow::{Context as _, Result};
use inkwell::context::Context;
use inkwell::module::Module;
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::Command;

fn is_rust(object: &Object) -> bool {
    object.bitcode.is_some_and(|bitcode| llvm::producer(bitcode).contains("-rust-"))
}

/// Rewrites the link's command line. The object must stay open until the link is done.
pub fn compile_bitcode(words: &mut Vec<OsString>) -> Result<Option<InheritedFile>> {
    let command = LinkCommand::parse(words);
    let mut inputs = Inputs::open(&command)?;
    let Some(first) = inputs.objects.iter().position(is_rust) else { return Ok(None) };
    inputs.objects.iter_mut().try_for_each(|object| lto::describe(object).map(drop))?;
    let resolution = Resolution::new(&command, &inputs, ArchiveSearch::Remembering);
    let context = Context::create();
    let (module, public) = gather::program(&context, &resolution, command.exports_symbols)?;
    let is_whole_program = resolution.taken_objects().all(|(_, object)| object.records.is_empty());
    let compiler = match is_whole_program {
        true => meet_requests(&module, Foreign { references: public, ..resolution.foreign() })
            .and_then(|()| toolchain::find_compiler(Language::C))?,
        false => toolchain::this_command()?.with_file_name("adcc"),
    };
    let object = compile(&module, &compiler, is_whole_program)?;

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
    let mut clang = Command::new(toolchain::find_compiler(Language::C)?);
    let answer = clang.arg("-print-file-name=libflang_rt.runtime.a").output().context("cannot run clang")?;
    let position = words.iter().rposition(|word| word == "-lm").unwrap_or(words.len());
    words.insert(position, String::from_utf8_lossy(&answer.stdout).trim_end().into());
    Ok(())
}

/// With no other file to wait for, nothing needs to be recorded, and no derivative is made twice.
fn meet_requests(module: &Module<'_>, foreign: Foreign) -> Result<()> {
    adcc_pass::declare_requests(module, "rust").map_err(Refusal::from)?;
    let entries = Global::all(module).into_iter().filter(|global| global.has_attribute(ENTRY_ATTRIBUTE));
    let stage = Stage::Link { entries: entries.map(Global::name).collect(), foreign };
    let options = Settings::from_environment().for_engine(stage)?;
    let outcome = adcc_pass::meet_requests(module, &options).map_err(Refusal::from)?;
    outcome.report.iter().for_each(|line| eprintln!("{line}"));
    Ok(())
}

/// The compiler is clang if the requests have been met, and otherwise adcc.
fn compile(module: &Module<'_>, compiler: &Path, is_met: bool) -> Result<InheritedFile> {
    let (mut bitcode, object) = (InheritedFile::new("rust.bc")?, InheritedFile::new("rust.o")?);
    bitcode.0.write_all(module.write_bitcode_to_memory().as_slice())?;

    let mut command = Command::new(compiler);
    command.args(Settings::from_environment().words().filter(|word| !is_met || !options::is_own(word)));
    command.args(["-fPIC", "-ffunction-sections", "-fdata-sections", "-ffp-contract=on", "-w", "-Qunused-arguments"]);
    command.args(["-fno-crash-diagnostics", "-c", "-x", "ir", &bitcode.path(), "-o", "-"]);
    if !command.stdout(object.0.try_clone()?).status().context("cannot run the compiler")?.success() {
        // It has said why.
        std::process::exit(1);
    }
    Ok(object)
}
