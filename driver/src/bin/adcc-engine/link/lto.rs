//! Reads the symbols and records of the objects that `-flto` makes, which are bitcode themselves.

use crate::llvm::{self, Bodies, Global};
use adcc::linker::object::{Object, Role, Strength, Symbol};
use adcc::section;
use anyhow::Result;
use inkwell::GlobalVisibility;
use inkwell::context::Context;
use inkwell::module::Linkage;

/// Says whether the object can be read.
pub fn describe(object: &mut Object) -> Result<bool> {
    let Some(bitcode) = object.bitcode else { return Ok(true) };
    let context = Context::create();
    let Some(module) = llvm::read_bitcode(bitcode, &context, Bodies::Skip) else { return Ok(false) };
    let holds_record = |global: &Global<'_>| global.section().is_some_and(|name| name == section::NAME);
    let records = module.get_globals().map(Global::from).filter(holds_record).filter_map(Global::bytes);
    let section = records.collect::<Vec<_>>().concat().leak();
    object.describe(section, Global::all(&module).into_iter().filter_map(symbol_of).collect())?;
    Ok(true)
}

fn symbol_of(global: Global<'_>) -> Option<Symbol> {
    let role = match global.linkage() {
        Linkage::Appending | Linkage::Internal | Linkage::Private => return None,
        Linkage::ExternalWeak => Role::WeakReference,
        Linkage::AvailableExternally => Role::Reference,
        _ if global.is_declaration() => Role::Reference,
        Linkage::External => Role::Definition(Strength::Strong),
        Linkage::Common => Role::Definition(Strength::Common),
        _ => Role::Definition(Strength::Weak),
    };
    let is_hidden = global.value().get_visibility() == GlobalVisibility::Hidden;
    Some(Symbol { name: global.symbol().into(), role, is_hidden })
}
