//! `call ad_partial(f, k, g)`, `call ad_rule(f, g)` and `call ad_inactive(f)` become the records that `ad.h` makes for C.
//!
//! A partial is a rule about values, so it is stated for a wrapper that takes the real arguments of `f` by value.
//! While preparing, calls of `f` become calls of the wrapper.

use super::Procedure;
use super::derivative_function::{real_dummy, real_type};
use super::interface::{Dummy, Passing, dummies_of};
use crate::diagnostic::Diagnostic;
use crate::front::position_of;
use crate::ir::{Builder, Function, IntTest, Note, Type, Value};
use crate::rules::UserRules;
use crate::runtime;

fn by_value(function: Function, dummies: &[Dummy], position: &str) -> Function {
    let (module, mut types) = (function.module(), function.global_type().parameters());
    let name = format!("{}.by_value", function.name());
    if let Some(made) = module.function(&name) {
        return made;
    }
    for (ty, dummy) in types.iter_mut().zip(dummies) {
        if dummy.is_real_scalar() && dummy.passing == Passing::Address && !dummy.is_optional {
            *ty = real_type(function, dummy);
        }
    }
    let wrapper = module.add_function(&name, function.result_type().function(&types));
    wrapper.inherit(function);
    wrapper.set_note(Note::ByValue, "");
    let (builder, mut copies) = (Builder::at_end(wrapper.add_block()), Vec::new());
    let pass = |(value, ty): (Value, Type)| {
        if value.ty() == ty {
            return value;
        }
        let copy = builder.slot(value.ty());
        builder.store(value, copy);
        copies.push((value, copy));
        copy
    };
    let arguments: Vec<Value> =
        wrapper.parameters().into_iter().zip(function.global_type().parameters()).map(pass).collect();
    let result = builder.call(function, &arguments);
    result.copy_abi_attributes(*function);
    for (value, copy) in copies {
        let bits = module.bits_of(value.ty());
        let is_same = builder.compare(IntTest::Equal, builder.bitcast(value, bits), builder.load(bits, copy));
        let message =
            format!("{position}: error: `{}` is part of a rule, and changes an argument\n", function.source_name());
        let is_same = builder.resize_int(is_same, module.int(32), false);
        runtime::call(&builder, "argument_require", &[is_same, module.text(&message)]);
    }
    builder.ret(Some(result));
    wrapper
}

fn record(call: Value, function: Function, partial: Option<(usize, Function)>) {
    let position = position_of(call);
    if let [_, line, file] = position.rsplitn(3, ':').collect::<Vec<_>>()[..] {
        UserRules::record(function, partial, file, line.parse().unwrap_or(0));
    }
    call.erase();
}

pub fn declare_partial(call: Value) -> Result<(), Diagnostic> {
    let function = Procedure::named_in(call.operand(0), "ad_partial")?.function;
    let partial = Procedure::named_in(call.operand(2), "ad_partial")?.function;
    let (dummies, index) = real_dummy(function, call.operand(1))?;
    let alike = |(other, _): &(Vec<Dummy>, usize)| {
        other.iter().map(Dummy::shape).eq(dummies.iter().map(Dummy::shape))
            && partial.global_type() == function.global_type()
    };
    if !alike(&real_dummy(partial, call.operand(1))?) {
        let (partial, function) = (partial.source_name(), function.source_name());
        return Err(Diagnostic::new(format!("`{partial}` must have the same interface as `{function}`")));
    }
    let [function, partial] = [function, partial].map(|function| by_value(function, &dummies, &position_of(call)));
    record(call, function, Some((index, partial)));
    Ok(())
}

pub fn declare_replacement(call: Value) -> Result<(), Diagnostic> {
    let (function, body) =
        (Procedure::named_in(call.operand(0), "ad_rule")?, Procedure::named_in(call.operand(1), "ad_rule")?);
    let [function, body] = [function.function, body.function];
    let shapes = |function| Some(dummies_of(function)?.iter().map(Dummy::shape).collect::<Vec<_>>());
    if shapes(function).zip(shapes(body)).is_some_and(|(wanted, given)| wanted != given) {
        let (body, function) = (body.source_name(), function.source_name());
        return Err(Diagnostic::new(format!("`{body}` must have the same interface as `{function}`")));
    }
    record(call, function, Some((UserRules::WHOLE_BODY, body)));
    Ok(())
}

pub fn declare_inactive(call: Value) -> Result<(), Diagnostic> {
    record(call, Procedure::named_in(call.operand(0), "ad_inactive")?.function, None);
    Ok(())
}

pub fn declare_acceptance(call: Value) -> Result<(), Diagnostic> {
    let function = Procedure::named_in(call.operand(0), "ad_accept_ties")?.function;
    record(call, function, Some((UserRules::ACCEPTS_TIES, function)));
    Ok(())
}
