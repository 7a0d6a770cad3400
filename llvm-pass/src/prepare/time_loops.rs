//! Under a memory budget, merges a time loop into the loop around it, as for steps within days or within the members of
//! an ensemble. Checkpoints can then fall between any two steps, whichever of the trip counts turns out large.
//!
//! Legal unless the outer loop takes stack at run time, which no checkpoint holds, or the program uses MPI, whose ranks
//! must take their checkpoints in step. The rest of this file judges only whether a loop looks like a time loop, and a
//! wrong guess costs speed alone.

use crate::ir::{Block, Builder, Cfg, Function, LoopId, Op, Passes, Set, Value};
use crate::rules::{Effect, effect_of};

/// Each merge gives a phi to every value that passes over the new header, so more would multiply the code.
const MOST_MERGES: usize = 3;

/// Whether an address is different in each iteration of a loop.
fn moves_with(cfg: &Cfg, id: LoopId, address: Value) -> bool {
    let (mut pending, mut seen) = (vec![address], Set::default());
    while let Some(value) = pending.pop() {
        if cfg.is_invariant(value, id) || !seen.insert(value) {
            continue;
        }
        match value.op() {
            Op::Phi if value.block() == cfg[id].header && !value.ty().is_pointer() => return true,
            // Swapped buffers, and those picked by the step's parity, come round again.
            Op::Phi if value.block() == cfg[id].header => {}
            Op::And | Op::URem | Op::SRem if value.operand(1).is_constant() => {}
            _ => pending.extend(value.operands()),
        }
    }
    false
}

/// Whether each iteration reads a whole array and then writes it again, or calls a function that may.
fn updates_arrays(cfg: &Cfg, id: LoopId, is_instance: &impl Fn(Function) -> bool) -> bool {
    let mut read: Set<Value> = Set::default();
    for at in cfg[id].blocks.iter().flat_map(|block| block.instructions()) {
        let is_deeper = cfg.loop_of(at.block()) != Some(id);
        let written = match (at.op(), at.callee()) {
            (Op::Load, _) if !only_accumulates(at) => {
                read.insert(at.address().gep_base());
                continue;
            }
            (Op::Store, _) if is_deeper => at.address(),
            (_, Some(callee)) if is_instance(callee) && at.may_write() => return true,
            (_, Some(callee)) if matches!(effect_of(callee), Some(Effect::Copy)) => at.operand(0),
            _ => continue,
        };
        let array = written.gep_base();
        if (read.contains(&array) || !cfg.is_invariant(array, id)) && !moves_with(cfg, id, written) {
            return true;
        }
    }
    false
}

fn only_accumulates(load: Value) -> bool {
    let is_stored_back = |user: &Value| user.op() == Op::Store && user.address() == load.address();
    load.users().iter().all(|sum| sum.users().iter().all(is_stored_back))
}

/// An annotation has chosen the loop already.
fn must_stay(cfg: &Cfg, id: LoopId) -> bool {
    let mut instructions = cfg[id].blocks.iter().flat_map(|block| block.instructions());
    instructions.any(|at| at.op() == Op::Alloca || at.calls(crate::runtime::CHECKPOINT))
}

/// Leads both back edges to a new header, which goes on where the edge would have.
fn merge(cfg: &Cfg, outer: LoopId, inner: LoopId) {
    let [(outer_header, outer_latch), (inner_header, inner_latch)] =
        [outer, inner].map(|id| (cfg[id].header, cfg.latch(id)));
    let preheader = cfg.preheader(outer);
    [outer_header, inner_header].into_iter().flat_map(Block::phis).for_each(Value::demote_phi);
    let is_skipped = |block: &&Block| **block != inner_header && cfg.dominates(**block, inner_header);
    let skipped = cfg[outer].blocks.iter().filter(is_skipped).flat_map(|block| block.instructions());
    let escapes = |value: &Value| value.users().iter().any(|user| user.block() != value.block());
    Vec::from_iter(skipped.filter(escapes)).into_iter().for_each(Value::demote);

    let [header, latch] = [(); 2].map(|()| outer_header.function().add_block());
    let (top, bottom) = (Builder::at_end(header), Builder::at_end(latch));
    let (module, end) = (top.module, inner_latch.terminator());
    let [is_within, stays_within] = [&top, &bottom].map(|builder| builder.phi(module.int(1)));
    is_within.add_incoming(module.bool(false), preheader);
    is_within.add_incoming(stays_within, latch);
    preheader.redirect(outer_header, header);
    for (source, target) in [(outer_latch, outer_header), (inner_latch, inner_header)] {
        source.redirect(target, latch);
        stays_within.add_incoming(module.bool(source == inner_latch), source);
    }
    top.branch(is_within, inner_header, outer_header).copy_location(end);
    bottom.jump(header).copy_location(end);
}

pub fn merge_time_loops(root: Function, passes: &Passes, is_instance: impl Fn(Function) -> bool) {
    if super::libraries::uses_mpi(root.module()) {
        return;
    }
    for _ in 0..MOST_MERGES {
        passes.run(root, "mem2reg,loop-simplify");
        let cfg = Cfg::new(root);
        let is_plain = |id: LoopId| cfg.latch(id).terminator().op() == Op::Br;
        let pair = |inner: LoopId| {
            let outer = cfg[inner].parent.filter(|&outer| cfg[outer].depth == 1)?;
            let is_legal = is_plain(outer) && is_plain(inner) && !must_stay(&cfg, outer);
            (is_legal && updates_arrays(&cfg, inner, &is_instance)).then_some((outer, inner))
        };
        let Some((outer, inner)) = cfg.loops().filter(|_| !cfg.is_irreducible()).find_map(pair) else { return };
        merge(&cfg, outer, inner);
    }
    passes.run(root, "mem2reg");
}
