//! Moves the test of a counted loop from its end to its top, where `for` has it.
//!
//! That is legal if the first iteration passes the test too. A counter that steps by one until it meets its bound,
//! with no other way out, must start on the right side of it or overflow; any other test is put to LLVM.

use crate::ir::{Block, Builder, Cfg, Function, LoopId, Op, Passes, Relation, Value};
use std::cmp::Ordering;

/// A call that keeps a question alive while LLVM answers it.
const QUESTION: &str = "adcc.question";

/// A loop that goes on while the next value of its counter stands in this relation to the bound.
struct Counted {
    preheader: Block,
    header: Block,
    latch: Block,
    counter: Value,
    relation: Relation,
    bound: Value,
    /// For a loop whose first iteration may fail the test: the call that is given the outcome.
    question: Option<Value>,
}

fn step_of(phi: Value, latch: Block) -> Option<i64> {
    let next = phi.incoming_from(latch);
    (next.op() == Op::Add && next.operand(0) == phi).then(|| next.operand(1).as_int())?
}

fn find(cfg: &Cfg, id: LoopId) -> Option<Counted> {
    let (header, latch, preheader) = (cfg[id].header, cfg.latch(id), cfg.preheader(id));
    let test = latch.terminator().branch_condition().filter(|test| test.op() == Op::ICmp)?;
    let leaves = latch.successors().into_iter().any(|next| !cfg.contains(id, next));
    let (tested, bound) = (test.operand(0), test.operand(1));
    let is_counter = |phi: &Value| step_of(*phi, latch).is_some() && [*phi, phi.incoming_from(latch)].contains(&tested);
    let is_plain = leaves && header.predecessors().len() == 2 && cfg.is_invariant(bound, id);
    let counter = header.phis().into_iter().find(is_counter).filter(|_| is_plain)?;
    let (step, next, mut relation) = (step_of(counter, latch)?, counter.incoming_from(latch), test.relation());
    relation.is_negated ^= latch.successors()[0] != header;
    let never_wraps = next.has_no_signed_wrap() || next.ty().int_bits() == 64;
    let stays = |block: &Block| block.successors().into_iter().all(|to| cfg.contains(id, to) || !cfg.is_live(to));
    let ends_here = cfg[id].blocks.iter().filter(|&&block| block != latch).all(stays);
    let mut question = None;
    if relation.order == Ordering::Equal && relation.is_negated && step.abs() == 1 && never_wraps && ends_here {
        // A test of the old value lets the counter reach the bound.
        let is_inclusive = tested == counter;
        let order = if (step > 0) != is_inclusive { Ordering::Less } else { Ordering::Greater };
        relation = Relation { order, is_negated: is_inclusive, is_signed: true };
    } else {
        let builder = (tested == next).then(|| Builder::before(preheader.terminator()))?;
        if relation.order == Ordering::Equal && relation.is_negated && step == 1 {
            relation = Relation { order: Ordering::Less, is_negated: false, is_signed: true };
        }
        let first = builder.relate(relation, counter.incoming_from(preheader), bound);
        question = Some(builder.call_named(QUESTION, builder.module.void(), &[first]));
    }
    Some(Counted { preheader, header, latch, counter, relation, bound, question })
}

impl Counted {
    fn turn(&self) {
        let (header, latch) = (self.header, self.latch);
        let exit = latch.successors().into_iter().find(|&next| next != header).expect("the latch leaves");
        let body = header.first_non_phi().split_before();
        let latch = if latch == header { body } else { latch };
        let end = latch.terminator();

        // An increment of its own, at the very end, can be that of the `for`.
        let builder = Builder::before(end);
        let next = builder.copy(self.counter.incoming_from(latch));
        let from_latch = |phi: Value| phi.incoming().iter().position(|&(_, from)| from == latch);
        self.counter.set_operand(from_latch(self.counter).expect("the latch leads here"), next);

        for phi in exit.phis() {
            let index = from_latch(phi).expect("the latch leads here");
            let last = phi.operand(index);
            let carrier = || {
                let carrier = Builder::before(header.first()).phi(last.ty());
                carrier.add_incoming(last.ty().poison(), self.preheader);
                carrier.add_incoming(last, latch);
                carrier
            };
            if last.is_instruction() {
                let carried = header.phis().into_iter().find(|phi| phi.incoming_from(latch) == last);
                phi.set_operand(index, carried.unwrap_or_else(carrier));
            }
            phi.set_incoming_block(index, header);
        }
        builder.jump(header);
        end.erase();
        let jump = header.terminator();
        let builder = Builder::before(jump);
        builder.branch(builder.relate(self.relation, self.counter, self.bound), body, exit);
        jump.erase();
    }
}

/// LLVM joins a `break` at the end of a body with the test of the counter. This parts them again.
fn part_tests(cfg: &Cfg, id: LoopId) -> Option<()> {
    let (header, latch) = (cfg[id].header, cfg.latch(id));
    let (end, goes_on) = (latch.terminator(), latch.successors()[0] == header);
    let both = end.branch_condition()?;
    let tests = match both.op() {
        Op::Select if goes_on && both.operand(2).is_zero() => [both.operand(0), both.operand(1)],
        Op::Select if !goes_on && both.operand(1).as_int() == Some(-1) => [both.operand(0), both.operand(2)],
        op => (op == if goes_on { Op::And } else { Op::Or }).then(|| [both.operand(0), both.operand(1)])?,
    };
    let is_next = |value: Value| {
        header.phis().into_iter().any(|phi| step_of(phi, latch).is_some() && phi.incoming_from(latch) == value)
    };
    let exit = latch.successors().into_iter().find(|&to| !cfg.contains(id, to))?;
    (tests[1].op() == Op::ICmp && is_next(tests[1].operand(0))).then_some(())?;
    let last = end.split_before();
    let [then, otherwise] = if goes_on { [last, exit] } else { [exit, last] };
    let jump = latch.terminator();
    Builder::before(jump).branch(tests[0], then, otherwise);
    jump.erase();
    exit.phis().into_iter().for_each(|phi| phi.add_incoming(phi.incoming_from(last), latch));
    end.set_operand(0, tests[1]);
    Some(())
}

pub fn test_at_top(function: Function, passes: &Passes) {
    let loops = |cfg: &Cfg| cfg.loops().filter_map(|id| find(cfg, id)).collect::<Vec<_>>();
    passes.run(function, "lcssa");
    let cfg = Cfg::new(function);
    cfg.loops().filter(|&id| cfg.is_innermost(id)).for_each(|id| _ = part_tests(&cfg, id));
    // Asking changes the function, so the loops are found twice, and the second questions take the first answers.
    let asked = loops(&Cfg::new(function));
    let questions: Vec<(Block, Value)> = asked.iter().filter_map(|each| Some((each.header, each.question?))).collect();
    if !questions.is_empty() {
        passes.run(function, "constraint-elimination,lcssa");
    }
    let mut entered = Vec::new();
    for (header, question) in questions {
        entered.extend((question.operand(0).as_int() == Some(-1)).then_some(header));
        question.erase();
    }
    // Inner loops first, since turning a loop splits its header, which may stand before an inner one.
    for each in loops(&Cfg::new(function)).into_iter().rev() {
        each.question.inspect(|question| question.erase());
        if each.question.is_none() || entered.contains(&each.header) {
            each.turn();
        }
    }
    passes.run(function, "instsimplify,adce");
}
