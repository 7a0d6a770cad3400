//! Joins the reached files into one module, has the engine define the entries, and compiles them to objects.
//!
//! Those hold no second copy of anything with state or identity: they refer to the program's originals.

use super::reach::{Job, Reach};
use super::unit::ORIGINAL;
use crate::backend::{Backend, parts};
use crate::llvm::{self, Global, Kind, NamedStruct};
use crate::plugin::{NEEDS_LINK_STEP, device};
use crate::refusal::Refusal;
use adcc::options::Settings;
use adcc_pass::device::Kernels;
use adcc_pass::{Foreign, Stage};
use anyhow::{Context, Result};
use inkwell::module::{Linkage, Module};
use std::collections::HashSet;
use std::time::Instant;

pub fn objects_for(job: &Job<'_>, reach: Reach<'_, '_>, foreign: &Foreign, backend: &Backend) -> Result<Vec<Vec<u8>>> {
    let (settings, start) = (&job.record.settings, Instant::now());
    let units = Vec::from_iter(reach.units.iter().map(|unit| unit.key));
    let imports_originals = !Settings::from_environment().own_options()?.bodies.is_empty();
    let key = backend.key(&(units, &reach.ruling, settings, &job.entries, job.number, foreign, imports_originals))?;
    // Kernels also depend on the devices' libraries.
    let offloads = job.entries.iter().any(|entry| entry.starts_with("__ad_offload"));
    let (compiled, report, seconds) = match backend.recall(key).filter(|_| !offloads) {
        Some((compiled, report)) => (compiled, report, 0.0),
        None => {
            let (module, report) = derive(job, reach, foreign, backend)?;
            if imports_originals {
                Global::all(&module).into_iter().filter(|global| global.is_declaration()).for_each(Global::import);
            }
            let (seconds, target) = (start.elapsed().as_secs_f64(), module.get_triple());
            let target = format!("--target={}", target.as_str().to_string_lossy());
            let flags = Vec::from_iter(settings.back_end_flags().map(str::to_owned).chain([target]));
            let compiled = backend.compile(parts::cut(&module, &format!("job{}", job.number)), &flags);
            let compiled = compiled.context(adcc_pass::BUG)?;
            backend.remember(key, &compiled, &report);
            (compiled, report, seconds)
        }
    };
    let cost = if settings.own_options()?.report { compiled.cost(seconds) } else { Vec::new() };
    report.iter().chain(&cost).for_each(|line| eprintln!("{line}"));
    Ok(compiled.objects)
}

/// The module of the derivatives, and the lines of the report.
fn derive<'ctx>(
    job: &Job<'_>,
    reach: Reach<'_, 'ctx>,
    foreign: &Foreign,
    backend: &Backend,
) -> Result<(Module<'ctx>, Vec<String>)> {
    let file = reach.units[0].module.get_source_file_name().to_string_lossy().escape_debug().to_string();
    let _progress = backend.progress(format!("differentiating for {file}"));
    let entries: HashSet<_> = job.entries.iter().cloned().collect();
    let module = join(reach)?;
    let borrowed_bodies = refer_to_originals(&module, &entries);
    let options = job.record.settings.for_engine(Stage::Link { entries, foreign: foreign.clone() })?;
    let kernels = Kernels::of(&module, &options).map_err(Refusal::from)?;
    Kernels::erase_sources(&module);
    let outcome = adcc_pass::meet_requests(&module, &options).map_err(Refusal::from)?;
    if let Some(kernels) = kernels {
        device::embed(&module, &kernels, &job.record.settings.own_options()?)?;
        adcc_pass::link_runtime(&module);
    }
    keep_only_derivatives(&module, &borrowed_bodies);
    Ok((module, outcome.report))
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
    let (others, mut union_shapes) = (Vec::from_iter(modules), HashSet::new());
    for module in &others {
        union_shapes.extend(NamedStruct::all(module).into_iter().filter(|ty| ty.is_union()).map(NamedStruct::shape));
        // The requesting file's flags hold. Others may differ in ways that the system's linker would not mind.
        llvm::erase_module_flags(module);
    }
    llvm::join(&joined, others)?;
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
        && (initialiser.is_struct_value() || !variable.mentions().globals.is_empty())
    {
        let evidence = module.add_global(
            initialiser.get_type(),
            None,
            &format!("{}{}", adcc_pass::EVIDENCE_PREFIX, variable.name()),
        );
        evidence.set_initializer(&initialiser);
        evidence.set_constant(true);
    }
}

fn keep_only_derivatives(module: &Module<'_>, borrowed_bodies: &HashSet<String>) {
    for global in Global::all(module) {
        let name = global.name();
        if name.starts_with(adcc_pass::EVIDENCE_PREFIX) || name == "llvm.global.annotations" {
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
