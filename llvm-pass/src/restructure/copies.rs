//! Turns a `memcpy` or `memset` of reals in a loop into a loop of its own, which the planner and the batching can see
//! into. Legal if all that has a derivative among its bytes is reals of one format, each within one element.

use super::Input;
use crate::analysis::{Activity, Offsets, Shape, Want};
use crate::diagnostic::Remark;
use crate::ir::{Builder, Evolution, Function, IntTest, Op, Real, Type, Value};
use crate::rules::Effect;

/// The type of the elements, if a call can be spelled out.
fn element_of(activity: &Activity, evolution: &Evolution, call: Value) -> Option<Type> {
    let name = call.callee()?.name();
    let is_plain = match Shape::of(activity.facts.program, call) {
        Shape::Effect(Effect::Copy) => name.starts_with("llvm.memcpy.p0.p0.i64"),
        Shape::Effect(Effect::Fill(_)) => name.starts_with("llvm.memset.p0.i64") && call.operand(1).is_zero(),
        _ => false,
    };
    let wants = (is_plain && call.operand(3).is_zero()).then(|| activity.of_write(call))?;
    let format = wants.format().filter(|format| matches!(format, Real::Single | Real::Double))?;
    let ([_, _, divisor], size) = (evolution.bounds(call.operand(2)), format.size() as i64);
    let is_element =
        |(at, want): (Offsets, Want)| want == Want::Real(format) && at.low % size == 0 && at.stride % size == 0;
    (wants.iter().all(is_element) && divisor >= size && !activity.may_lack_shadow(call.operand(0)))
        .then(|| activity.facts.program.module.real(format))
}

fn spell_out(call: Value, element: Type) {
    let (before, function) = (call.block(), call.function());
    let (after, body, module) = (call.split_before(), function.add_block(), function.module());
    let builder = Builder::before(before.terminator());
    let count = builder.binary(Op::UDiv, call.operand(2), module.i64(module.size_of(element) as i64));
    let jump = before.terminator();
    builder.branch(builder.is_zero(count), after, body);
    jump.erase();

    builder.move_to(body);
    builder.locate(call);
    let index = builder.phi(count.ty());
    let at = |operand: usize| builder.element(element, call.operand(operand), index);
    let loaded = call.operand(1).ty().is_pointer().then(|| builder.load(element, at(1)));
    let store = builder.store(loaded.unwrap_or(element.zero()), at(0));
    loaded.into_iter().chain([store]).for_each(|access| access.set_alignment(1));
    let next = builder.binary(Op::Add, index, module.i64(1)).without_signed_wrap();
    builder.branch(builder.compare(IntTest::Equal, next, count), after, body);
    index.add_incoming(module.i64(0), before);
    index.add_incoming(next, body);
    call.erase();
}

pub fn spell_out_copies(input: &Input, _: &mut Vec<Remark>) -> Vec<Function> {
    let program = input.activity.facts.program;
    let rewrite = |&function: &Function| {
        let cfg = program.cfg(function);
        let is_candidate = |call: &Value| {
            cfg.is_live(call.block())
                && cfg.depth(call.block()) > 0
                && matches!(Shape::of(program, *call), Shape::Effect(Effect::Copy | Effect::Fill(_)))
        };
        let calls: Vec<Value> = function.call_sites().into_iter().filter(is_candidate).collect();
        let evolution = (!calls.is_empty()).then(|| Evolution::new(function));
        let typed = |call: Value| Some((call, element_of(input.activity, evolution.as_ref()?, call)?));
        let found: Vec<(Value, Type)> = calls.into_iter().filter_map(typed).collect();
        found.iter().for_each(|&(call, element)| spell_out(call, element));
        !found.is_empty()
    };
    program.functions().filter(rewrite).collect()
}
