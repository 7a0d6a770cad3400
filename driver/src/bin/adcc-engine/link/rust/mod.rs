//! Compiles the bitcode that rustc left in a link to objects, which are from then on like any of adcc's.
//!
//! They define every Rust symbol that other code refers to, so the linker takes no bitcode from an archive.

mod gather;

use super::lto;
use super::resolution::{ArchiveSearch, Resolution};
use crate::backend::Backend;
use crate::backend::parts::{self, Part};
use crate::llvm::{self, Global};
use crate::refusal::Refusal;
use adcc::linker::command::{Argument, LinkCommand};
use adcc::linker::inputs::Inputs;
use adcc::linker::object::Object;
use adcc::options::Settings;
use adcc::process::InheritedFile;
use adcc::toolchain::{self, Language};
use adcc_pass::{ENTRY_ATTRIBUTE, Foreign, Stage};
use anyhow::{Context as _, Result};
use inkwell::context::Context;
use inkwell::module::Module;
use std::ffi::OsString;
use std::process::Command;

const SECTIONS: [&str; 2] = ["-ffunction-sections", "-fdata-sections"];

fn is_rust(object: &Object) -> bool {
    object.bitcode.is_some_and(|bitcode| llvm::producer(bitcode).contains("-rust-"))
}

/// Rewrites the link's command line. The objects must stay open until the link is done.
pub fn compile_bitcode(words: &mut Vec<OsString>, backend: &Backend) -> Result<Vec<InheritedFile>> {
    let command = LinkCommand::parse(words);
    let mut inputs = Inputs::open(&command)?;
    let Some(first) = inputs.objects.iter().position(is_rust) else { return Ok(Vec::new()) };
    inputs.objects.iter_mut().try_for_each(|object| lto::describe(object).map(drop))?;
    let resolution = Resolution::new(&command, &inputs, ArchiveSearch::Remembering);
    let context = Context::create();
    let (module, public) = gather::program(&context, &resolution, command.exports_symbols)?;
    let is_whole_program = resolution.taken_objects().all(|(_, object)| object.records.is_empty());
    let objects = match is_whole_program {
        true => {
            let foreign = Foreign { references: public.into_iter().collect(), ..resolution.foreign() };
            compile_whole(&module, foreign, backend)?
        }
        false => vec![compile_with_adcc(&module)?],
    };

    let loose: Vec<&str> = inputs.objects.iter().filter(|it| is_rust(it)).map(|it| it.name.as_str()).collect();
    let is_loose = |argument: &Argument| matches!(argument, Argument::File(path) if path.to_str().is_some_and(|path| loose.contains(&path)));
    for placed in command.arguments.iter().rev().filter(|placed| is_loose(&placed.argument)) {
        words.remove(placed.end - 1);
    }
    let earlier = command.arguments.iter().map(|placed| placed.end).filter(|&end| end < inputs.ends[first]);
    let position = earlier.max().unwrap_or(0);
    words.splice(position..position, objects.iter().map(|object| object.path().into()));
    if inputs.objects.iter().all(|object| object.bitcode.is_none() || is_rust(object)) {
        words.retain(|word| !word.as_encoded_bytes().starts_with(b"-plugin-opt="));
    }
    let wants_fortran = |object: &Object| object.symbols().iter().any(|symbol| symbol.name.starts_with("_FortranA"));
    if resolution.taken_objects().any(|(_, object)| wants_fortran(object)) {
        add_fortran_runtime(words)?;
    }
    Ok(objects)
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
fn compile_whole(module: &Module<'_>, foreign: Foreign, backend: &Backend) -> Result<Vec<InheritedFile>> {
    let settings = Settings::from_environment();
    let key = backend.key(&(module.write_bitcode_to_memory().as_slice(), &settings, &foreign))?;
    let (compiled, report) = match backend.recall(key) {
        Some(remembered) => remembered,
        None => {
            let progress = backend.progress("differentiating".to_owned());
            adcc_pass::declare_requests(module, "rust").map_err(Refusal::from)?;
            let entries = Global::all(module).into_iter().filter(|global| global.has_attribute(ENTRY_ATTRIBUTE));
            let options = settings.for_engine(Stage::Link { entries: entries.map(Global::name).collect(), foreign })?;
            let report = adcc_pass::meet_requests(module, &options).map_err(Refusal::from)?.report;
            adcc_pass::link_runtime(module);
            drop(progress);
            let flags = Vec::from_iter(settings.back_end_flags().chain(SECTIONS).map(str::to_owned));
            // The program's own code is in the module too, and an optimised build must inline across all of it.
            let compiled = match options.is_debug_build {
                true => backend.compile(parts::cut(module, "rust"), &flags)?,
                false => backend.compile([Part::whole(module)].into_iter(), &flags)?,
            };
            backend.remember(key, &compiled, &report);
            (compiled, report)
        }
    };
    report.iter().for_each(|line| eprintln!("{line}"));
    compiled.objects.iter().map(|object| InheritedFile::holding("rust.o", object)).collect()
}

fn compile_with_adcc(module: &Module<'_>) -> Result<InheritedFile> {
    let bitcode = InheritedFile::holding("rust.bc", module.write_bitcode_to_memory().as_slice())?;
    let object = InheritedFile::new("rust.o")?;
    let mut command = Command::new(toolchain::this_command()?.with_file_name("adcc"));
    command.args(Settings::from_environment().words()).args(SECTIONS);
    command.args(["-fPIC", "-ffp-contract=on", "-w", "-Qunused-arguments"]);
    command.args(["-fno-crash-diagnostics", "-c", "-x", "ir", &bitcode.path(), "-o", "-"]);
    if !command.stdout(object.0.try_clone()?).status().context("cannot run the compiler")?.success() {
        // It has said why.
        std::process::exit(1);
    }
    Ok(object)
}
