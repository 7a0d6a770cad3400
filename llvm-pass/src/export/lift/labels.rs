//! Moves the user's names from debug information to values, where they survive copying and simplification.

use crate::ir::{Function, Module, Op, Value};
use crate::request::Request;

fn label_variables(function: Function) {
    for (address, name) in function.variables().into_iter().filter(|(_, name)| !name.is_empty()) {
        address.set_label(&name);
        if address.op() != Op::Alloca {
            continue;
        }
        let stores = address.users().into_iter().filter(|user| user.op() == Op::Store && user.operand(1) == address);
        for stored in stores.map(|store| store.operand(0)) {
            // A load of another variable would give that one's value this name.
            let is_copy = stored.op() == Op::Load && stored.operand(0).op() == Op::Alloca;
            if !is_copy && stored.label().is_none() {
                stored.set_label(&name);
            }
        }
    }
}

/// Names the parameters of a function that only passes them on as its callee names them.
fn label_like_callee(stub: Function) {
    for call in stub.call_sites() {
        let parameters = call.callee().map(Function::parameters).unwrap_or_default();
        for (argument, parameter) in call.arguments().into_iter().zip(parameters) {
            let is_converted = matches!(argument.op(), Op::FpExt | Op::FpTrunc);
            if is_converted { argument.operand(0) } else { argument }.label_after("", parameter);
        }
    }
}

fn label_entry(call: Value, request: &Request) {
    let (target, operands) = (call.operand(0).as_function().expect("a target"), call.arguments().split_off(1));
    label_like_callee(target);
    let parameters = target.parameters();
    operands.iter().zip(&parameters).for_each(|(operand, &parameter)| _ = operand.label_after("", parameter));
    for (shadow, marked) in operands.iter().skip(parameters.len()).zip(&request.marked) {
        shadow.label_after("d_", parameters[marked.index]);
    }
}

pub fn label_values(module: Module) {
    module.keep_labels();
    let defined: Vec<Function> = module.functions().into_iter().filter(|function| !function.is_declaration()).collect();
    defined.iter().copied().for_each(label_variables);
    let entries = defined.into_iter().filter(|function| function.is_entry());
    let mut requests: Vec<(Value, Request)> = entries.filter_map(Request::in_entry).collect();
    // A derivative of a derivative takes its names from that one. Targets stand in the order of their making.
    let order = module.functions();
    requests.sort_by_cached_key(|(call, _)| order.iter().position(|function| **function == call.operand(0)));
    requests.iter().for_each(|(call, request)| label_entry(*call, request));
}
