//! Joins the reached files into one module, has the engine define the entries, and compiles them to an object.
//!
//! That object holds no second copy of anything with state or identity: it refers to the program's originals.

use super::reach::{Job, Reach};
use super::unit::ORIGINAL;
use crate::llvm::{self, Global, Kind, NamedStruct};
use crate::plugin::NEEDS_LINK_STEP;
use crate::refusal::Refusal;
use adcc::process::InheritedFile;
use adcc::toolchain::{self, Language};
use adcc_pass::{Foreign, Stage};
use anyhow::{Context, Result, anyhow, ensure};
use inkwell::module::{Linkage, Module};
use std::collections::HashSet;
use std::io::Write;
use std::process::Command;

/// Starts the names of the constants that only show the engine which addresses the program takes.
const EVIDENCE_PREFIX: &str = "adcc.evidence.";

pub fn object_for(job: &Job<'_>, reach: Reach<'_, '_>, foreign: Foreign) -> Result<InheritedFile> {
    let entries: HashSet<_> = job.entries.iter().cloned().collect();
    let module = join(reach)?;
    let borrowed_bodies = refer_to_originals(&module, &entries);
    let options = job.record.settings.for_engine(Stage::Link { entries, foreign })?;
    let outcome = adcc_pass::meet_requests(&module, &options).map_err(Refusal::from)?;
    outcome.report.iter().for_each(|line| eprintln!("{line}"));
    keep_only_derivatives(&module, &borrowed_bodies);
    compile(&module, job)
}

fn join<'ctx>(reach: Reach<'_, 'ctx>) -> Result<Module<'ctx>> {
    let modules = reach.units.into_iter().enumerate().map(|(index, unit)| {
        let finish = if reach.ruling.contains(&index) { Global::retain } else { Global::erase };
        unit.rules.into_iter().for_each(finish);
        unit.module
    });
    join_modules(modules)
}

/// Links the other modules into the first.
pub fn join_modules<'ctx>(mut modules: impl Iterator<Item = Module<'ctx>>) -> Result<Module<'ctx>> {
    let joined = modules.next().expect("the requesting file is reached");
    let mut union_shapes = HashSet::new();
    for module in modules {
        union_shapes.extend(NamedStruct::all(&module).into_iter().filter(|ty| ty.is_union()).map(NamedStruct::shape));
        // The requesting file's flags hold. Others may differ in ways that the system's linker would not mind.
        llvm::erase_module_flags(&module);
        let name = module.get_source_file_name().to_string_lossy().into_owned();
        joined.link_in_module(module).map_err(|error| anyhow!("cannot read in {name}: {}", error.to_string_lossy()))?;
    }
    // Joining merges the types of one shape, and a union that passed for a struct would hide the reals in it.
    let may_be_union = |ty: &NamedStruct<'_>| !ty.is_union() && union_shapes.contains(&ty.shape());
    NamedStruct::all(&joined).into_iter().filter(may_be_union).for_each(|ty| ty.set_name("union.or.struct"));
    Ok(joined)
}

/// Returns the names of the functions whose bodies are here only for the engine to copy.
fn refer_to_originals(module: &Module<'_>, entries: &HashSet<String>) -> HashSet<String> {
    let mut borrowed_bodies = HashSet::new();
    Global::all(module).into_iter().filter(|global| global.kind() == Kind::Alias).for_each(Global::dissolve_alias);
    for global in Global::all(module) {
        let name = global.name();
        if name == "llvm.global_ctors" || name == "llvm.global_dtors" {
            keep_initialiser_as_evidence(module, global);
            global.erase();
        } else if global.linkage() == ORIGINAL && global.is_mutable() {
            keep_initialiser_as_evidence(module, global);
            global.drop_definition();
        } else if entries.contains(&name) {
            global.value().set_linkage(Linkage::External);
        } else if global.linkage() == ORIGINAL {
            global.value().set_linkage(Linkage::AvailableExternally);
            borrowed_bodies.extend((global.kind() == Kind::Function).then_some(name));
        }
    }
    borrowed_bodies
}

fn keep_initialiser_as_evidence<'ctx>(module: &Module<'ctx>, variable: Global<'ctx>) {
    if let Some(initialiser) = variable.value().get_initializer()
        && !variable.mentions().globals.is_empty()
    {
        let evidence =
            module.add_global(initialiser.get_type(), None, &format!("{EVIDENCE_PREFIX}{}", variable.name()));
        evidence.set_initializer(&initialiser);
        evidence.set_constant(true);
    }
}

fn keep_only_derivatives(module: &Module<'_>, borrowed_bodies: &HashSet<String>) {
    for global in Global::all(module) {
        let name = global.name();
        if name.starts_with(EVIDENCE_PREFIX) || name == "llvm.global.annotations" {
            global.erase();
        } else if borrowed_bodies.contains(&name) {
            global.drop_definition();
        }
    }
    llvm::remove_unused_globals(module);

    let byte = module.get_context().i8_type();
    let reminder = module.add_global(byte, None, NEEDS_LINK_STEP);
    reminder.set_initializer(&byte.const_zero());
    reminder.set_constant(true);
    reminder.set_linkage(Linkage::WeakAny);
    Global::from(reminder).hide();
}

fn compile(module: &Module<'_>, job: &Job<'_>) -> Result<InheritedFile> {
    let (mut bitcode, object) = (InheritedFile::new("derivatives.bc")?, InheritedFile::new("derivatives.o")?);
    bitcode.0.write_all(module.write_bitcode_to_memory().as_slice())?;

    let mut clang = Command::new(toolchain::find_compiler(Language::C)?);
    clang.arg(format!("--target={}", module.get_triple().as_str().to_string_lossy()));
    clang.args(job.record.settings.back_end_flags());
    // Each operation says for itself whether it may be fused, and -Ofast must not overrule other files.
    clang.arg("-ffp-contract=on");
    clang.args([
        "-fPIC",
        "-fno-crash-diagnostics",
        "-w",
        "-Qunused-arguments",
        "-c",
        "-x",
        "ir",
        &bitcode.path(),
        "-o",
        "-",
    ]);
    let status = clang.stdout(object.0.try_clone()?).status().context("cannot run clang")?;
    ensure!(status.success(), "{}: clang could not compile the derivatives ({status})", adcc_pass::BUG);
    Ok(object)
}
