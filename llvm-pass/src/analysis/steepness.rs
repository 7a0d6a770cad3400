//! Finds the values whose derivative can be infinite although they are finite: forwards those after a root, backwards
//! those before one, or before the doubt of a tie. A factor of 0 must turn such a derivative into 0, which takes a stronger guard.

use super::{Activity, Facts, ObjectId, Shape};
use crate::ir::{Function, Map, Op, Set, Value};
use crate::prepare::Callee;
use crate::request::Mode;
use crate::rules::{DOUBT, Effect, ScalarRule};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Carrier {
    Value(Value),
    Object(ObjectId),
    Result(Function),
}

/// Memory that exists on entry may all overlap, so it is one carrier.
fn memory<'a>(facts: &'a Facts, address: Value) -> impl Iterator<Item = Carrier> + 'a {
    let is_private = |object| facts.origin(object).is_own() && !facts.object(object).is_exposed;
    let carrier = move |(object, _)| Carrier::Object(if is_private(object) { object } else { ObjectId::UNMARKED });
    facts.referents(address).map(carrier)
}

/// The ways that derivatives take through an instruction, in the direction of the function.
fn flows(activity: &Activity, at: Value) -> Vec<(Carrier, Carrier)> {
    let (facts, here) = (activity.facts, Carrier::Value(at));
    let from = |address: Value| memory(facts, address).map(move |object| (object, here));
    let to = |address: Value| memory(facts, address).map(move |object| (here, object));
    let operands = at.operands().map(|operand| (Carrier::Value(operand), here));
    match Shape::of(facts.program, at) {
        Shape::Load => from(at.address()).collect(),
        Shape::Store => operands.take(1).chain(to(at.address())).collect(),
        Shape::Effect(Effect::Copy) => from(at.operand(1)).chain(to(at.operand(0))).collect(),
        Shape::Opaque(Callee::Applied) => {
            at.arguments().into_iter().flat_map(|array| from(array).chain(to(array))).chain(operands).collect()
        }
        Shape::Call(callee) => {
            let passed = at.arguments().into_iter().zip(callee.parameters());
            let passed = passed.map(|(argument, parameter)| (Carrier::Value(argument), Carrier::Value(parameter)));
            passed.chain([(Carrier::Result(callee), here)]).collect()
        }
        Shape::Return => operands.map(|(result, _)| (result, Carrier::Result(at.function()))).collect(),
        _ => operands.collect(),
    }
}

/// Such a value has the derivative 0 wherever it is 0, so the infinite slope of its root goes no further.
fn is_sum_of_squares(value: Value, seen: &mut Set<Value>) -> bool {
    let is_square = || value.operand(0) == value.operand(1);
    match (value.op(), ScalarRule::of(value).map(|rule| rule.name)) {
        _ if value.is_constant() => value.as_number().is_some_and(|number| number >= 0.0),
        _ if !seen.insert(value) => true,
        (Op::FAdd | Op::Phi, _) => value.operands().all(|term| is_sum_of_squares(term, seen)),
        (Op::FMul, _) => is_square(),
        (_, Some("fma")) => is_square() && is_sum_of_squares(value.operand(2), seen),
        _ => false,
    }
}

pub fn near_steep_slopes(activity: &Activity) -> Set<Value> {
    let (program, is_forward) = (activity.facts.program, activity.mode == Mode::Forward);
    let is_active = |value: &Value| activity.of(*value).wants_derivative();
    let is_steep = |value: &Value| ScalarRule::of(*value).is_some_and(|rule| rule.is_steep_at(*value));
    let is_doubt = |value: &Value| !is_forward && value.calls(DOUBT);
    let roots: Vec<Value> =
        program.live_instructions().filter(|at| (is_active(at) && is_steep(at)) || is_doubt(at)).collect();
    let can_carry = |carrier: Carrier| !matches!(carrier, Carrier::Value(it) if !it.ty().is_void() && !is_active(&it));
    let mut onward: Map<Carrier, Vec<Carrier>> = Map::default();
    for (from, to) in program.live_instructions().filter(|_| !roots.is_empty()).flat_map(|at| flows(activity, at)) {
        if can_carry(from) && can_carry(to) {
            let (from, to) = if is_forward { (from, to) } else { (to, from) };
            onward.entry(from).or_default().push(to);
        }
    }

    let (mut found, mut pending) = (Set::default(), Vec::new());
    for root in roots {
        let mut terms = Set::default();
        match ScalarRule::of(root).is_some_and(|rule| rule.name == "sqrt")
            && is_sum_of_squares(root.operand(0), &mut terms)
        {
            true => found.extend(terms.into_iter().filter(|_| !is_forward)),
            false => pending.push(Carrier::Value(root)),
        }
    }
    while let Some(carrier) = pending.pop() {
        let next = onward.remove(&carrier).unwrap_or_default();
        found.extend(next.iter().filter_map(|next| if let Carrier::Value(value) = next { Some(*value) } else { None }));
        pending.extend(next);
    }
    found
}
