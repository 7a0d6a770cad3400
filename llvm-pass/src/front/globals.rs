//! `AD_WRT_GLOBAL(f, variable, shadow)` becomes a function like `f` with one more marked argument: a copy of the
//! variable, which takes its value on entry and gives it back on exit. So it is active by whatever way it is reached.

use super::derivative_function::known_function;
use super::header::is_marker;
use super::position_of;
use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, Module, Value, types_of};

/// `(f, code, bytes, variable, shadow)`
const MARKER: &str = "__ad_wrt_global";

/// Rewrites `request(marks around f)(arguments...)`. The outermost mark comes first.
fn declare(request: Value, call: Value, marks: &[Value]) {
    let (builder, module) = (Builder::before(call), call.function().module());
    let function = marks[marks.len() - 1].operand(0);
    let mut operands = call.arguments();
    operands.push(known_function(function).map_or(function, |known| *known));
    let mut copies = Vec::new();
    for mark in marks {
        let [code, bytes, variable, shadow] = [1, 2, 3, 4].map(|index| mark.operand(index));
        let copy = builder.call_named("malloc", module.pointer(), &[bytes]);
        builder.copy_bytes(copy, variable, bytes);
        let (wrt, pair) = (module.declare("__ad_wrt", module.void().function(&[])), [code, code, copy, shadow]);
        operands.extend([builder.call_as(copy.ty().function(&types_of(&pair)), *wrt, &pair), variable]);
        copies.push(copy);
    }

    let wrapper = call.function().sibling("with_globals", call.ty().function(&types_of(&operands)));
    wrapper.copy_abi_attributes(call);
    let (inner, mut arguments) = (Builder::at_end(wrapper.add_block()), wrapper.parameters());
    let mut added = arguments.split_off(call.arguments().len());
    for (passed, operand) in added.iter_mut().zip(&mut operands[arguments.len()..]).filter(|it| it.1.is_constant()) {
        *passed = std::mem::replace(operand, passed.ty().zero());
    }
    let transfer = |to: usize| {
        for (pair, mark) in added[1..].chunks(2).zip(marks) {
            inner.copy_bytes(pair[to], pair[1 - to], mark.operand(2));
        }
    };
    transfer(1);
    let result = inner.call_as(call.call_type(), added[0], &arguments);
    result.copy_abi_attributes(call);
    transfer(0);
    inner.ret(Some(result));

    let made = call.similar_call(wrapper.global_type(), request, &operands);
    made.copy_abi_attributes(call);
    call.supersede(made);
    copies.into_iter().for_each(|copy| _ = Builder::after(made).call_named("free", module.void(), &[copy]));
    marks.iter().for_each(|mark| mark.replace(*wrapper));
}

pub fn declare_globals(module: Module) -> Vec<Diagnostic> {
    let Some(marker) = module.function(MARKER) else { return Vec::new() };
    let is_request = |user: &Value| user.callee().is_some_and(|callee| is_marker(callee, "__ad_request"));
    let is_constant = |variable: Value| variable.is_global_variable() && variable.is_read_only();
    let requests: Vec<Value> = marker.callers().into_iter().flat_map(Value::users).filter(is_request).collect();
    for request in requests {
        let inner = |mark: &Value| Some(mark.operand(0)).filter(|inner| inner.calls(MARKER));
        let marks: Vec<Value> = std::iter::successors(Some(request.operand(1)), inner).collect();
        let call = request.users().into_iter().find(|user| user.is_call() && user.called_value() == request);
        if let Some(call) = call.filter(|_| !marks.iter().any(|mark| is_constant(mark.operand(3).gep_base()))) {
            declare(request, call, &marks);
        }
    }
    let refuse = |mark: Value| match is_constant(mark.operand(3).gep_base()) {
        true => Diagnostic::new("AD_WRT_GLOBAL marks a constant, which has no derivative").help("remove its `const`"),
        false => Diagnostic::new("AD_WRT_GLOBAL must stand for the function in __ad_forward or __ad_reverse"),
    };
    marker.callers().into_iter().map(|mark| refuse(mark).at(position_of(mark))).collect()
}
