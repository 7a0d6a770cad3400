//! Which values may vary with a marked argument, for the `active` attribute of each symbol.
//!
//! The engine's own analysis runs on inlined copies, which have no symbols. This one follows values from the requests
//! through the exported functions. A pointer *varies* if what it reaches may. That is any pointer, unless it comes from
//! a constant, or from an unmarked argument while nothing writes to memory that such an argument could reach.

use super::Root;
use crate::export::lift::math_function;
use crate::ir::{Function, Op, OrderedMap, Set, Value};
use crate::rules::{Effect, effect_of};

/// The values that these reach, through instructions and calls of exported functions.
fn spread(
    mut pending: Vec<Value>,
    copies: &OrderedMap<Function, Function>,
    passes: impl Fn(Value, Value) -> bool,
) -> Set<Value> {
    let mut found: Set<Value> = pending.iter().copied().collect();
    while let Some(value) = pending.pop() {
        for user in value.users().into_iter().filter(|user| user.is_instruction()) {
            let reached = match user.callee().and_then(|callee| copies.get(&callee)) {
                Some(copy) => user
                    .arguments()
                    .into_iter()
                    .zip(copy.parameters())
                    .filter(|pair| pair.0 == value)
                    .map(|pair| pair.1)
                    .collect(),
                None if passes(user, value) => vec![user],
                None => Vec::new(),
            };
            pending.extend(reached.into_iter().filter(|&next| found.insert(next)));
        }
    }
    found
}

fn is_constant_memory(pointer: Value) -> bool {
    let base = pointer.gep_base();
    base.is_constant() && (!base.is_global_variable() || base.is_read_only())
}

/// `others` are the functions under the requests that are not exported.
pub fn varied(roots: &[Root], copies: &OrderedMap<Function, Function>, others: &Set<Function>) -> Set<Value> {
    let instructions: Vec<Value> = copies.values().flat_map(|copy| copy.instructions()).collect();
    let (mut marked, mut unmarked) = (Vec::new(), Vec::new());
    for Root { target, request } in roots {
        let is_marked = |index: &usize| request.marked.iter().any(|marked| marked.index == *index);
        for (index, parameter) in target.parameters().into_iter().enumerate() {
            if is_marked(&index) { &mut marked } else { &mut unmarked }.push(parameter);
        }
    }
    // A stub may build its function's arguments, and a function that is not exported may pass anything.
    let stubs: Set<Function> = roots.iter().map(|root| root.target).collect();
    let is_opaque = |at: Value| match at.op() {
        Op::Call => math_function(at).is_none(),
        Op::Load | Op::IntToPtr => at.ty().is_pointer(),
        op => op == Op::Alloca,
    };
    let all = instructions.iter().copied().chain(stubs.iter().flat_map(|stub| stub.instructions()));
    let is_global_memory = |at: Value| {
        at.operands().any(|operand| operand.is_constant() && operand.ty().is_pointer() && !is_constant_memory(operand))
    };
    let mut seeds: Vec<Value> =
        all.filter(|&at| is_opaque(at) || is_global_memory(at)).chain(marked.iter().copied()).collect();
    let is_whole = others.is_empty();
    let calls = instructions.iter().copied().chain(others.iter().chain(&stubs).flat_map(|other| other.call_sites()));
    for (call, copy) in calls.filter_map(|call| Some((call, copies.get(&call.callee()?)?))) {
        let is_unknown = |argument: Value| {
            others.contains(&call.function())
                || argument.is_constant() && argument.ty().is_pointer() && !is_constant_memory(argument)
        };
        seeds.extend(
            call.arguments().into_iter().zip(copy.parameters()).filter(|pair| is_unknown(pair.0)).map(|pair| pair.1),
        );
    }

    // Memory is written safely only through pointers that come from marked arguments or the stack alone.
    let is_foreign = |at: &Value| at.ty().is_pointer() && at.op() != Op::Alloca && !marked.contains(at);
    let foreign = seeds.iter().chain(&unmarked).copied().filter(is_foreign).collect();
    let foreign = spread(foreign, copies, |user, _| user.ty().is_pointer());
    let spoils = |at: &Value| match at.callee() {
        None if at.op() == Op::Store => at.operand(1).is_constant() || foreign.contains(&at.operand(1)),
        Some(callee) if copies.contains_key(&callee) || effect_of(callee) == Some(Effect::Inspect) => false,
        _ => at.may_write() && math_function(*at).is_none(),
    };
    if !is_whole || instructions.iter().any(spoils) {
        seeds.extend(unmarked.into_iter().filter(|parameter| parameter.ty().is_pointer()));
    }
    let carries = |user: Value, value: Value| match user.op() {
        Op::ICmp | Op::FCmp | Op::FpToSi | Op::FpToUi | Op::SiToFp | Op::UiToFp => false,
        Op::Gep => user.operand(0) == value,
        _ => true,
    };
    spread(seeds, copies, carries)
}
