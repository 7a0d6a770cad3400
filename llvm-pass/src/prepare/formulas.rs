//! Puts a well-known function's formula around its body.
//!
//! A formula takes the body, a place for the result, and the function's arguments. The body stores its result too, so
//! one formula serves every way in which a language returns a complex number.

use super::fortran::is_inline_part;
use crate::ir::{Builder, Function, Note, Type, Value};
use crate::rules::Formula;
use crate::runtime;

fn definition(original: Function, formula: &Formula) -> Option<Function> {
    let unit = format!("formulas_{}", formula.real);
    runtime::model_among(original.module(), &format!("{}_{}", formula.name, formula.real), &[&unit])
}

/// A copy of a function that takes these parameters, of which the first is a place for its result.
fn storing_result(original: Function, parameters: &[Type]) -> Function {
    let body = original.duplicate();
    body.set_note(Note::HasFormula, "");
    if original.result_type().is_void() {
        return body;
    }
    let storing = body.sibling("storing", original.module().void().function(parameters));
    let (builder, parameters) = (Builder::at_end(storing.add_block()), storing.parameters());
    builder.store(builder.call(body, &parameters[1..]), parameters[0]);
    builder.ret(None);
    storing
}

/// A fresh copy of a function that has a formula. One whose parameters are not those that the formula expects, as in
/// another release of its library, has none.
pub(super) fn copy_with_formula(original: Function) -> Option<Function> {
    original
        .note(Note::HasFormula)
        .is_none()
        .then(|| Formula::all_for(original))?
        .iter()
        .find_map(|it| copy_with(original, it))
}

fn copy_with(original: Function, formula: &Formula) -> Option<Function> {
    let (module, result, definition) = (original.module(), original.result_type(), definition(original, formula)?);
    let (place, size) = ((!result.is_void()).then(|| module.pointer()), formula.size.map(|size| module.i64(size)));
    let of_body: Vec<Type> = place.into_iter().chain(original.global_type().parameters()).collect();
    let expected = [module.pointer()].into_iter().chain(of_body.iter().copied()).chain(size.map(Value::ty));
    if !expected.eq(definition.global_type().parameters()) {
        return None;
    }
    let copy = original.duplicate();
    copy.delete_body();
    copy.set_note(Note::HasFormula, "");
    let builder = Builder::at_end(copy.add_block());
    let place = place.map(|_| builder.slot(result));
    let arguments = [*storing_result(original, &of_body)].into_iter().chain(place).chain(copy.parameters()).chain(size);
    let call = builder.call(definition, &arguments.collect::<Vec<_>>());
    builder.ret(place.map(|place| builder.load(result, place)));
    // Once the formula and its helpers are inlined, their calls of the body are direct.
    call.inline();
    while copy.call_sites().into_iter().any(|call| call.callee().is_some_and(is_inline_part) && call.inline()) {}
    Some(copy)
}
