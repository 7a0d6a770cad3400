//! The calls that only the first run makes.

use super::Reports;
use super::calls::{Answer, extent_of};
use crate::ir::{Block, Builder, Op, Value};

/// Starts a block after a call, which only the call's own block leads to.
pub(super) fn block_after(call: Value) -> Block {
    if call.op() != Op::Invoke {
        return call.next().expect("a terminator follows").split_before();
    }
    crate::prepare::own_normal_edge(call);
    call.successors()[0]
}

pub(super) fn restrict(call: Value, answer: Answer, reports: &mut Reports) {
    let (is_first, module) = (reports.add(&Builder::before(call), "watch_is_first", &[]), call.function().module());
    let (before, calling) = (call.block(), call.split_before());
    // An invoke's result may only be used beyond its edge.
    let called = if call.op() == Op::Invoke { block_after(call) } else { calling };
    let joined = if called == calling { block_after(call) } else { called.terminator().split_before() };
    Builder::before(before.terminator()).branch(is_first, calling, joined);
    before.terminator().erase();

    let builder = Builder::before(joined.first());
    // A survey may have no use for an answer that a sweep has.
    if call.is_used() || (answer == Answer::Values && !call.ty().is_void()) {
        let phi = builder.phi(call.ty());
        let slot = (answer == Answer::Values).then(|| builder.slot(call.ty()));
        let result = slot.map_or(phi, |slot| {
            builder.store(phi, slot);
            reports.add(&builder, "watch_answer", &[slot, module.i64(module.size_of(call.ty()) as i64)]);
            builder.load(call.ty(), slot)
        });
        call.replace_uses(result);
        phi.add_incoming(call, called);
        phi.add_incoming(call.ty().zero(), before);
    }
    if answer == Answer::Elements {
        reports.add(&builder, "watch_answer_elements", &[call.operand(0)]);
    } else if let Some(extent) = extent_of(call) {
        reports.add(&builder, "watch_answer", &extent);
    }
}

/// Only the call that finds the static uninitialised starts a pause.
pub(super) fn pause(guard: Value, change: i64, reports: &mut Reports) {
    let guard = if guard.op() == Op::Invoke { guard.into_call() } else { guard };
    let (builder, module) = (Builder::after(guard), guard.function().module());
    let change =
        if change > 0 { builder.resize_int(builder.any(guard), module.int(32), false) } else { module.i32(change) };
    reports.add(&builder, "watch_pause", &[change]);
}
