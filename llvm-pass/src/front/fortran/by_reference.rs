//! A request with an implicit interface, for generated code: `call NAME(f, shadows..., arguments...)`.
//!
//! The name gives the number of shadows, which belong to the first arguments.

use super::{Procedure, types_of};
use crate::diagnostic::Diagnostic;
use crate::front::{Entries, position_of};
use crate::ir::Value;
use crate::request::{Marked, Mode, Request, Width};

pub fn declare(call: Value, mode: Mode, shadow_count: usize, entries: &mut Entries) -> Result<(), Diagnostic> {
    let function = Procedure::named_in(call.operand(0), "this request")?.function;
    let mut shadows = call.arguments().split_off(1);
    let arguments = shadows.split_off(shadow_count);
    let target = call.function().sibling("target", call.ty().function(&types_of(&arguments)));
    let builder = crate::ir::Builder::at_end(target.add_block());
    builder.call_as(target.global_type(), *function, &target.parameters());
    builder.ret(None);

    let operands = [arguments, shadows].concat();
    let entry = entries.add(call.function(), call.ty().function(&types_of(&operands)));
    let marked = (0..shadow_count).map(|index| Marked { index, pointee: None }).collect();
    Request { mode, width: Width::Scalar, marked, position: position_of(call) }.define(
        entry,
        target,
        &entry.parameters(),
    );
    call.supersede(call.similar_call(entry.global_type(), *entry, &operands));
    Ok(())
}
