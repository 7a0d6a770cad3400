//! Lets code made at link time refer to what is `static` in a file, where a copy would be wrong.
//!
//! An alias makes its target escape, which would cost the file many optimisations. So aliases come last:
//! - A variable that may be written is only pinned meanwhile, which keeps its layout and its stores. Alias analysis
//!   still knows that no pointer reaches it.
//! - A function or a constant gets an alias if the optimised file still takes its address. If it does not, no
//!   pointer can be compared with it, and the link step may use a copy.

use crate::llvm::{Global, Kind};
use adcc::section::UnitId;
use anyhow::Result;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::module::{Linkage, Module};
use inkwell::values::BasicValue;

/// Marks a variable that is local to its file and may be written.
pub const SHARED_STATE_ATTRIBUTE: &str = "adcc-local";

const PIN_FUNCTION: &str = "adcc.pin";

/// Whether this variable registers a custom rule. Only the engine reads those.
pub fn is_rule(global: Global<'_>) -> bool {
    global.kind() == Kind::Variable && global.name().contains("__ad_rule")
}

pub fn mark_shared_state(module: &Module<'_>) {
    for variable in module.get_globals().map(Global::from) {
        if variable.is_local() && variable.is_mutable() && !variable.is_only_read() && !is_rule(variable) {
            variable.add_variable_attribute(SHARED_STATE_ATTRIBUTE);
            if variable.name().is_empty() {
                variable.set_name("unnamed");
            }
        }
    }
}

/// The optimiser leaves a variable as it is if any function loads it as volatile.
pub fn pin_shared_state(module: &Module<'_>) -> Result<()> {
    let context = module.get_context();
    let pin = module.add_function(PIN_FUNCTION, context.void_type().fn_type(&[], false), None);
    // Instrumentation would leave records that refer to it.
    for name in ["noprofile", "skipprofile", "nosanitize_coverage", "disable_sanitizer_instrumentation"] {
        let attribute = context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), 0);
        pin.add_attribute(AttributeLoc::Function, attribute);
    }
    let builder = context.create_builder();
    builder.position_at_end(context.append_basic_block(pin, ""));
    for variable in module.get_globals() {
        if Global::from(variable).has_attribute(SHARED_STATE_ATTRIBUTE) {
            let load = builder.build_load(context.i8_type(), variable.as_pointer_value(), "")?;
            load.as_instruction_value().expect("a load is an instruction").set_volatile(true)?;
        }
    }
    builder.build_return(None)?;
    Ok(())
}

pub fn add_aliases(module: &Module<'_>, unit: UnitId) {
    let Some(pin) = Global::named(module, PIN_FUNCTION) else { return };
    pin.erase();
    for local in Global::all(module).into_iter().filter(|&global| global.is_local() && needs_alias(global)) {
        // Weak, because clang allows one object to be linked twice if all that it defines is static.
        local.add_weak_alias(&unit.alias_of(&local.symbol())).hide();
    }
    add_witnesses(module, unit);
}

/// The symbols by which the linker can confirm that it took this file, and which of its weak definitions.
fn add_witnesses(module: &Module<'_>, unit: UnitId) {
    for global in Global::all(module) {
        let is_weak = global.linkage() == Linkage::WeakAny && !global.is_declaration() && !global.has_comdat();
        if is_weak && global.kind() != Kind::Ifunc && !global.name().contains("adcc") {
            global.add_weak_alias(&unit.alias_of(&global.symbol())).hide();
        }
    }
    let nothing = module.get_context().i8_type().array_type(0);
    let witness = module.add_global(nothing, None, &unit.witness_symbol());
    witness.set_initializer(&nothing.const_zero());
    witness.set_constant(true);
    witness.set_linkage(Linkage::WeakAny);
    Global::from(witness).hide();
}

fn needs_alias(local: Global<'_>) -> bool {
    // Private constants are literals, whose addresses mean nothing. The linker may discard a member of a comdat.
    let has_identity = local.linkage() == Linkage::Internal && !local.has_comdat();
    local.has_attribute(SHARED_STATE_ATTRIBUTE)
        || has_identity && (local.is_constant() || local.is_address_taken_function())
}
