//! Keeps a sum of derivatives off the critical path of a loop that cannot run in vectors.
//!
//! Free to reorder, LLVM fuses each product into the running sum, so that an iteration waits for all of them in turn. The
//! terms are rather added to each other first.

use super::loops::end_of_sum;
use crate::ir::{Builder, Cfg, Flags, Function, Op, Tag, Value};

fn shorten(phi: Value, end: Value) {
    let builder = Builder::before(end);
    let (mut sum, mut terms) = (phi, Vec::new());
    while sum != end {
        let next = sum.users()[0];
        let term = next.operand(usize::from(next.operand(0) == sum));
        terms.push(if next.op() == Op::FSub { builder.negate(term) } else { term });
        sum = next;
    }
    let all = terms.into_iter().reduce(|all, term| builder.loose(Op::FAdd, all, term)).expect("a sum has a term");
    end.replace(builder.binary(Op::FAdd, phi, all).with_flags(Flags::SCALING));
}

pub fn shorten_sums(function: Function) {
    let cfg = Cfg::new(function);
    for body in cfg.loops().filter(|&id| cfg[id].blocks.len() == 1).map(|id| cfg[id].header) {
        let reals = Vec::from_iter(body.phis().into_iter().filter(|phi| phi.ty().is_real()));
        let sums = Vec::from_iter(
            reals.iter().filter_map(|&phi| Some((phi, end_of_sum(phi, body).filter(|&end| end != phi)?))),
        );
        let is_recurrence = |phi: &Value| {
            let next = phi.incoming_from(body);
            next.is_instruction()
                && next.operands().any(|it| it == *phi)
                && next.flags() == Flags::STRICT
                && next.tag(Tag::SetAsideFlags).is_none()
        };
        if reals.iter().any(is_recurrence) {
            sums.into_iter().for_each(|(phi, end)| shorten(phi, end));
        }
    }
}
