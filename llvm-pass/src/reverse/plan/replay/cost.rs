//! Whether a replay is worth its code, where no budget asks for one.
//!
//! It is faster than a tape where a step has several stages, and does so little arithmetic, all of it in vectors, that running it again costs less than the tape's
//! trip to main memory and back. The runtime still keeps the tape if that turns out small, or the state large.

use super::calls::{Calls, SweepLoop};
use super::effects::{Deed, is_remote};
use crate::analysis::Overwrites;
use crate::forward::Linear;
use crate::ir::{Cfg, Evolution, Op, Scev, Set, Value};
use crate::reverse::linear::LinearCode;
use crate::rules::{Price, ScalarRule};

/// The operations for each recorded value up to which recomputing wins.
const MOST_OPERATIONS: usize = 8;

/// The constant counts of steps below which checkpoints cannot save much, for a loop that holds others and for one that does not.
const FEW_STEPS: i64 = 4;
const MANY_STEPS: i64 = 1 << 16;

/// The first address, the step and the back edges of a loop of stores that leaves gaps of at most `gap` bytes.
pub fn dense_walk(cfg: &Cfg, evolution: &Evolution, store: Value, gap: i64) -> Option<(Scev, i64, Scev)> {
    let id = cfg.loop_of(store.block())?;
    let (header, size) = (cfg[id].header, store.function().module().size_of(store.accessed_type()) as i64);
    let can_abort = cfg[id].blocks.iter().flat_map(|block| block.successors()).any(|next| !cfg.is_live(next));
    let ((start, step), back_edges) =
        (evolution.affine(evolution.of(store.address()), header)?, evolution.back_edges(header)?);
    let is_known =
        [start, back_edges].into_iter().all(|part| evolution.can_expand(part, cfg.preheader(id).terminator()));
    let is_regular = is_known && !can_abort && cfg.dominates(store.block(), cfg.latch(id));
    step.as_int().filter(|step| is_regular && step.abs() <= size + gap).map(|step| (start, step, back_edges))
}

/// How many arrays the inner loops would copy to the tape: those that slopes read, and that are overwritten later.
fn recorded_arrays(code: &LinearCode, overwrites: &Overwrites, instructions: &[Value]) -> usize {
    let is_factor = |value: &Value| value.is_instruction() && value.ty().is_real() && !code.is_linear(*value);
    let linear = instructions.iter().filter(|&&at| code.is_linear(at));
    let mut pending: Vec<Value> = linear.flat_map(|at| at.operands()).filter(is_factor).collect();
    let (mut seen, mut arrays) = (Set::from_iter(pending.iter().copied()), Set::default());
    while let Some(value) = pending.pop() {
        if value.op() != Op::Load {
            pending.extend(value.operands().filter(|at| value.op() != Op::Phi && is_factor(at) && seen.insert(*at)));
        } else if code.cfg.depth(value.block()) > 1 && overwrites.lifetimes.get(&value).is_none_or(|it| !it.lasts) {
            arrays.insert((value.block(), value.address().gep_base()));
        }
    }
    arrays.len()
}

pub fn pays(calls: &Calls, overwrites: &Overwrites, (index, id): SweepLoop) -> bool {
    let code = &calls.codes[index];
    let cfg = &code.cfg;
    let all = cfg[id].blocks.iter().flat_map(|block| block.instructions());
    let (inner, own): (Vec<Value>, Vec<Value>) = all.partition(|at| cfg.depth(at.block()) > 1);
    let is_own_work = |at: &&Value| !code.is_linear(**at) && !code.sweep.slopes.contains(*at);
    let prices =
        Vec::from_iter(inner.iter().filter(is_own_work).filter_map(|&at| ScalarRule::of(at)).map(ScalarRule::price));
    let (arrays, is_sum) =
        (recorded_arrays(code, overwrites, &inner), |at: &Value| at.op() == Op::Phi && at.ty().is_real());
    let is_light = arrays > 1
        && prices.len() <= MOST_OPERATIONS * arrays
        && prices.iter().all(|&price| price == Price::Addition)
        && !inner.iter().any(is_sum);
    let evolution = is_light.then(|| Evolution::new(code.sweep.function));
    // The bytes between sparse stores could be another thread's.
    let is_cheap_to_report = |&at: &Value| match Deed::of(at, calls) {
        _ if at.callee().is_some_and(|callee| calls.index_of(callee).is_some()) && at.may_write() => false,
        Deed::Store if cfg.depth(at.block()) > 1 => {
            evolution.as_ref().and_then(|it| dense_walk(cfg, it, at, 0)).is_some()
        }
        deed => matches!(deed, Deed::Harmless | Deed::Store) || at.callee().is_some_and(|callee| callee.is_intrinsic()),
    };
    is_light && inner.iter().chain(&own).filter(is_own_work).all(is_cheap_to_report)
}

/// Whether a loop's tape may be far larger than the program's data, and a replay could begin at any of its steps.
pub fn may_fill_memory(calls: &Calls, (index, id): SweepLoop) -> bool {
    let (code, cfg) = (&calls.codes[index], &calls.codes[index].cfg);
    let (evolution, header) = (Evolution::new(code.sweep.function), cfg[id].header);
    let own = Vec::from_iter(cfg[id].blocks.iter().flat_map(|block| block.instructions()));
    let is_single = cfg.is_innermost(id) && !own.iter().any(|&at| matches!(code.role(at), Some(Linear::Call(_))));
    let walks = |at: &Value| {
        matches!(at.op(), Op::Load | Op::Store) && evolution.affine(evolution.of(at.address()), header).is_some()
    };
    let is_short = evolution
        .back_edges(header)
        .and_then(Scev::as_int)
        .is_some_and(|count| count < if is_single { MANY_STEPS } else { FEW_STEPS });
    // Other processes would have to begin theirs at the same step.
    !(is_short || is_single && own.iter().any(walks) || calls.within((index, id)).into_iter().any(is_remote))
}
