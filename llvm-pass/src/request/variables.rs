//! A marked argument may be a variable that the function also names. If the argument is the whole variable and its
//! shadow is known to be as large, the name stands for the marked memory too.

use super::Request;
use crate::ir::{Module, Op, Value};

const NOTE: &str = "adcc-variables";

fn start_of(address: Value) -> Value {
    let is_start = address.op() == Op::Gep && address.operands().skip(1).all(Value::is_zero);
    if is_start { start_of(address.operand(0)) } else { address }
}

fn size_of(module: Module, object: Value) -> u64 {
    match object.op() {
        Op::Alloca => module.stride_of(object.allocated_type()),
        _ if object.is_global_variable() => module.stride_of(object.global_type()),
        _ => 0,
    }
}

/// Puts such variables into the requests of the module's entries.
pub fn name_marked_variables(module: Module) {
    for entry in module.functions().into_iter().filter(|entry| entry.note(crate::ENTRY_ATTRIBUTE).is_some()) {
        let Some((call, request)) = Request::in_entry(entry) else { continue };
        let [user] = entry.users()[..] else { continue };
        let passed =
            |operand: Value| Some(start_of(user.operand(entry.parameters().iter().position(|&at| at == operand)?)));
        let (first_shadow, mut indices) = (call.arguments().len() - request.marked.len(), Vec::new());
        for (marked, shadow) in request.marked.iter().zip(first_shadow..).filter(|_| user.callee() == Some(entry)) {
            let Some((variable, shadow)) = passed(call.operand(1 + marked.index)).zip(passed(call.operand(shadow)))
            else {
                continue;
            };
            if variable.is_global_variable()
                && !variable.is_read_only()
                && (1..=size_of(module, shadow)).contains(&size_of(module, variable))
            {
                call.set_operand(1 + marked.index, variable);
                indices.push(marked.index.to_string());
            }
        }
        if !indices.is_empty() {
            call.set_call_note(NOTE, &indices.join(","));
        }
    }
}

/// The marked arguments of a request that are whole variables.
pub fn marked_variables(call: Value) -> Vec<(usize, Value)> {
    let note = call.call_note(NOTE).unwrap_or_default();
    note.split(',')
        .filter_map(|index| index.parse().ok())
        .map(|index: usize| (index, call.operand(1 + index)))
        .collect()
}
