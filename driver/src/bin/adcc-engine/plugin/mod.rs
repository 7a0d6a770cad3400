//! What happens to each source file inside clang.

pub mod device;
mod emit;
pub mod locals;
mod signatures;

use crate::link;
use crate::llvm::{self, Global};
use crate::refusal::Refusal;
use adcc::options::Settings;
use adcc::section::{self, Record, UnitId};
use adcc::toolchain::RELOCATABLE_VARIABLE;
use adcc::xaif_module;
use adcc_pass::device::{Gpu, Kernels};
use adcc_pass::{ENTRY_ATTRIBUTE, Stage};
use anyhow::{Result, ensure};
use inkwell::AddressSpace;
use inkwell::module::{Linkage, Module};
use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use xxhash_rust::xxh3::Xxh3;

/// Only the link step defines this symbol, so any other linker prints its name as the reason for failing.
pub const NEEDS_LINK_STEP: &str = "__this_object_requests_derivatives__link_it_with_adcc_or_adcxx";

/// Starts the name of the variable that is the section. The unit's id follows.
const RECORD_PREFIX: &str = "adcc.record.";

pub fn before_optimisation(module: &Module<'_>) -> Result<()> {
    // The input is bitcode that adcc itself emitted.
    if recorded_unit(module).is_some() {
        return Ok(());
    }
    let settings = Settings::from_environment();
    signatures::note(module)?;
    adcc_pass::declare_requests(module, &unique_name(module)).map_err(Refusal::from)?;
    let own = settings.own_options()?;
    if let Some(command) = &own.xaif_module {
        let run = |document: String| xaif_module::run(command, &document).map_err(|failure| format!("{failure:#}"));
        let warnings = adcc_pass::transform_xaif(module, &own.xaif_functions, &run).map_err(Refusal::from)?;
        warnings.iter().for_each(|line| eprintln!("{line}"));
    }
    if let Some(target) = own.emit {
        return emit::run(module, target, &settings);
    }
    match Gpu::of(module) {
        Some(Gpu::Ptx) if std::env::var_os(RELOCATABLE_VARIABLE).is_some() => {
            return link::device::compile(module, settings);
        }
        Some(target) => return device::meet_requests(module, target, &own),
        None => {}
    }
    // Offloaded code that needs another file stays in the bitcode, for the link step.
    let (kernels, is_waiting) = match Kernels::of(module, &settings.for_engine(Stage::Compile)?) {
        Err(errors) if errors.iter().all(|error| error.awaits_link) => (None, true),
        made => (made.map_err(Refusal::from)?, false),
    };
    (!is_waiting).then(|| Kernels::erase_sources(module));
    locals::mark_shared_state(module);
    let bitcode = module.write_bitcode_to_memory();
    let (mentioned_by_entry, waiting) = (names_mentioned_by_entries(module), Kernels::erase_sources(module));

    let mut outcome = adcc_pass::meet_requests(module, &settings.for_engine(Stage::Compile)?).map_err(Refusal::from)?;
    outcome.deferred.extend(waiting);
    outcome.report.iter().for_each(|line| eprintln!("{line}"));
    if let Some(kernels) = kernels {
        device::embed(module, &kernels, &own)?;
    }
    adcc_pass::link_runtime(module);
    if !module.get_triple().as_str().to_string_lossy().contains("linux") {
        ensure!(
            outcome.deferred.is_empty(),
            "a request or an offload needs code from another file, which works for Linux only"
        );
        return Ok(());
    }

    let record = Record { settings, outcome, bitcode: bitcode.as_slice() };
    let (unit, bytes) = record.encode();
    llvm::add_excluded_section(module, &format!("{RECORD_PREFIX}{:x}", unit.0), section::NAME, &bytes);
    if !record.outcome.deferred.is_empty() {
        let mentioned = record.outcome.deferred.iter().filter_map(|entry| mentioned_by_entry.get(entry)).flatten();
        stand_in_for_deferred_entries(module, unit, mentioned);
    }
    locals::pin_shared_state(module)
}

pub fn after_optimisation(module: &Module<'_>) -> Result<()> {
    if let Some(unit) = recorded_unit(module) {
        locals::add_aliases(module, unit);
    }
    Ok(())
}

fn recorded_unit(module: &Module<'_>) -> Option<UnitId> {
    module.get_globals().find_map(|variable| {
        let digits = variable.get_name().to_str().ok()?.strip_prefix(RECORD_PREFIX)?;
        u64::from_str_radix(digits, 16).ok().map(UnitId)
    })
}

/// The same in every build of a file, and different for two files of one program, even if they share a source.
fn unique_name(module: &Module<'_>) -> String {
    let mut hasher = Xxh3::new();
    (module.get_source_file_name(), llvm::structural_hash(module)).hash(&mut hasher);
    for global in Global::all(module) {
        global.name().hash(&mut hasher);
    }
    format!("{:016x}", hasher.finish())
}

fn names_mentioned_by_entries(module: &Module<'_>) -> HashMap<String, Vec<String>> {
    let entries = Global::all(module).into_iter().filter(|global| global.has_attribute(ENTRY_ATTRIBUTE));
    entries.map(|entry| (entry.name(), entry.mentions().globals.into_iter().map(Global::name).collect())).collect()
}

/// A deferred entry has no body, so a table refers to what the body did. That keeps the differentiated code in the
/// object, and makes the linker take the archive members and shared libraries that it needs.
fn stand_in_for_deferred_entries<'a>(module: &Module<'_>, unit: UnitId, mentioned: impl Iterator<Item = &'a String>) {
    let context = module.get_context();
    let reminder = Global::from(module.add_global(context.i8_type(), None, NEEDS_LINK_STEP));
    reminder.hide();
    let remaining = mentioned.filter(|name| !name.starts_with("llvm.")).filter_map(|name| Global::named(module, name));
    let addresses: Vec<_> = remaining.chain([reminder]).map(|global| global.value().as_pointer_value()).collect();

    let contents = context.ptr_type(AddressSpace::default()).const_array(&addresses);
    let table = module.add_global(contents.get_type(), None, &unit.requests_symbol());
    table.set_initializer(&contents);
    table.set_constant(true);
    table.set_linkage(Linkage::WeakAny);
    Global::from(table).hide();
    Global::from(table).retain();
}
