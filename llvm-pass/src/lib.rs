//! The differentiation engine: an LLVM module in, a module or diagnostics out.

#![deny(unsafe_code)]

// `tests/layers.rs` gives the order in which these may use each other.
mod analysis;
mod crash;
mod derive;
pub mod device;
mod diagnostic;
mod export;
mod forward;
mod front;
mod ir;
mod lower;
mod options;
mod prepare;
mod request;
mod restructure;
mod reverse;
mod rules;
mod runtime;
mod ties;
mod watch;

pub use crash::BUG;
pub use diagnostic::Diagnostic;
pub use export::Emitted;
pub use ir::{EVIDENCE_PREFIX, source_name};
pub use options::{Foreign, Inspection, Options, Outcome, Planning, Stage};
pub use rules::rust::needs_rust_body;
pub use rules::{SCALAR_RULES, ScalarRule};
pub use runtime::libraries::routines_behind;

use crate::ir::Note;
use crash::guarded;
use inkwell::values::AnyValue;
use ir::Module;
use std::collections::HashSet;

/// The function attribute that marks the entry of a request.
pub const ENTRY_ATTRIBUTE: &str = ir::Note::Entry.spelling();

/// The function attribute with the types of a Fortran procedure's arguments, as flang spells them, one a line.
pub const FORTRAN_SIGNATURE: &str = ir::Note::FortranSignature.spelling();

/// Lets `emit_c` tell joined files apart. A function has its file's number as this attribute's text, and a variable has it
/// after a hyphen.
pub const FILE_ATTRIBUTE: &str = ir::Note::SourceFile.spelling();

/// Turns each request into a call of an entry function. `unit` makes the entries' names unique in the program.
pub fn declare_requests(module: &inkwell::module::Module<'_>, unit: &str) -> Result<(), Vec<Diagnostic>> {
    let is_flangs = module
        .get_global_metadata("llvm.ident")
        .iter()
        .any(|name| name.print_to_string().to_string().contains("flang"));
    let module = Module::from(module);
    guarded(move || {
        if is_flangs {
            crate::ir::workarounds::drop_unsigned_promises(module);
        }
        let declared = front::fortran::declare_requests(module, unit).and(front::declare_requests(module, unit));
        let declared = declared.and(front::rust::declare_requests(module, unit));
        declared.inspect(|()| request::note_sites(module))
    })
}

/// Gives the entries their derivatives and removes every marker.
pub fn meet_requests(module: &inkwell::module::Module<'_>, options: &Options) -> Result<Outcome, Vec<Diagnostic>> {
    let module = Module::from(module);
    guarded(move || {
        let originals = HashSet::<_>::from_iter(module.functions().into_iter().map(|function| function.name()));
        let outcome = derive::meet_requests(module, options, module.target())?;
        let is_made =
            |function: &ir::Function| !originals.contains(&function.name()) && function.note(Note::Runtime).is_none();
        let made = module.functions().into_iter().filter(|function| !function.is_declaration()).filter(is_made);
        let made = Vec::from_iter(made);
        made.iter().copied().filter(|function| function.is_local()).for_each(lower::name_readably);
        lower::partition(&made);
        Ok(outcome)
    })
}

/// Meets the declared requests, and writes the functions that reach them as C99. The module is of no use afterwards.
pub fn emit_c(module: &inkwell::module::Module<'_>, options: &Options) -> Result<Emitted, Vec<Diagnostic>> {
    let module = Module::from(module);
    guarded(move || export::c::emit(module, options))
}

/// Writes the functions under the declared requests as XAIF.
pub fn emit_xaif(module: &inkwell::module::Module<'_>) -> Result<Emitted, Vec<Diagnostic>> {
    let module = Module::from(module);
    guarded(move || export::xaif::emit(module))
}

/// Makes the declared requests use what a transformation of XAIF makes of the functions with these names, or of all
/// that they call. Returns warnings.
pub fn transform_xaif(
    module: &inkwell::module::Module<'_>,
    names: &[String],
    transformation: export::xaif::Transformation,
) -> Result<Vec<String>, Vec<Diagnostic>> {
    let module = Module::from(module);
    guarded(move || export::xaif::transform(module, names, transformation))
}

/// Defines what the module calls of `ad_try` and `ad_device_*`, and of the runtime behind its launchers.
pub fn link_runtime(module: &inkwell::module::Module<'_>) {
    device::link_runtime_if_used(module.into());
    runtime::link_try_if_used(module.into());
}
