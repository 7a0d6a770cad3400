//! The Replay schedule: under a memory budget, the time loop is run without a tape, and each of its iterations is
//! later run again from a checkpoint, recorded and reversed. `runtime/replay.c` chooses the checkpoints.
//!
//! An iteration can be run again if it depends only on the loop's phis and on memory, and has no other effect:
//! 1. The loop is an outermost one of the root, and calls only arithmetic and output, which a replay leaves out.
//! 2. Every write in and after the loop is seen here, and is reported before it happens. Putting those bytes back
//!    then restores all that the loop read. Frees wait until the request ends.

use super::LoopPlan;
use super::eager::Obstacle;
use crate::forward::MEMORY_CLASS;
use crate::ir::{Block, Builder, Evolution, LoopId, Op, OrderedMap, OrderedSet, Set, Value};
use crate::reverse::linear::LinearCode;
use crate::rules::{Effect, ScalarRule, effect_of};
use crate::runtime;

/// The size of `struct replay`.
const STATE_WORDS: u64 = 16;
/// A store with a longer step would make mostly unwritten bytes part of the state.
const LONGEST_DENSE_STEP: i64 = 64;
const OUTPUT: [&str; 9] =
    ["printf", "fprintf", "__printf_chk", "__fprintf_chk", "puts", "fputs", "putchar", "fputc", "fflush"];

#[derive(Debug)]
pub struct ReplayPlan {
    /// The runtime's state, and what it prints if the budget is too small.
    pub state: Value,
    pub complaint: Value,
    /// The ordinary phis of the header, each with the slot that holds it between replayed iterations.
    pub carried: Vec<(Value, Value)>,
    /// What only the first run does.
    pub first_run_only: Set<Value>,
}

impl ReplayPlan {
    /// The values from before the loop that a replay uses.
    pub fn inputs(&self, code: &LinearCode, loops: &OrderedMap<Block, LoopPlan>, id: LoopId) -> OrderedSet<Value> {
        let ordinary =
            code.cfg[id].blocks.iter().flat_map(|block| block.instructions()).filter(|&at| !code.is_linear(at));
        let is_outside = |&at: &Value| (at.is_instruction() || at.is_parameter()) && code.cfg.is_invariant(at, id);
        let counts = code.cfg[id].blocks.iter().filter_map(|block| Some(loops.get(block)?.back_edges));
        ordinary
            .flat_map(Value::operands)
            .chain(counts)
            .filter(is_outside)
            .chain(self.carried.iter().map(|&(_, slot)| slot))
            .chain(code.hidden_parameters())
            .collect()
    }
}

fn is_output(call: Value) -> bool {
    !call.is_used() && OUTPUT.iter().any(|name| call.calls(name))
}

fn effect(call: Value) -> Option<Effect> {
    effect_of(call.callee()?)
}

fn is_bulk_write(call: Value) -> bool {
    matches!(effect(call), Some(Effect::Copy | Effect::Fill(_)))
}

/// The ordinary instructions in and after a loop that may write.
fn writes_since(code: &LinearCode, id: LoopId) -> Vec<Value> {
    let since =
        code.cfg.live_blocks().filter(|&block| code.cfg.position(block) >= code.cfg.position(code.cfg[id].header));
    since
        .flat_map(Block::instructions)
        .filter(|&at| !code.is_linear(at) && (at.may_write() || matches!(at.op(), Op::Invoke | Op::Alloca)))
        .collect()
}

fn check(code: &LinearCode, id: LoopId) -> Result<(), Obstacle> {
    for write in writes_since(code, id) {
        let is_inside = code.cfg.contains(id, write.block());
        let is_harmless = ScalarRule::of(write).is_some()
            || is_output(write)
            || ["__adcc_stop_if", "__adcc_locate", "__adcc_owns"].iter().any(|name| write.calls(name))
            || write
                .callee()
                .is_some_and(|callee| callee.name() == "llvm.assume" || callee.name().contains("noalias.scope.decl"));
        let manages_memory = matches!(effect(write), Some(Effect::Allocate(_) | Effect::Free | Effect::Push))
            || write.calls("llvm.stacksave.p0");
        match write.op() {
            Op::Invoke if is_inside => return Err("it calls a function that may throw"),
            Op::Store if !write.is_plain_access() => return Err("it writes volatile or atomic memory"),
            Op::Store if is_inside || write.tag(MEMORY_CLASS).is_some() => {}
            Op::Store => return Err("pointers to active memory are stored after it"),
            _ if is_harmless || is_bulk_write(write) || (manages_memory && !is_inside) => {}
            _ if manages_memory || write.op() == Op::Alloca => return Err("it allocates memory"),
            _ if is_inside => return Err("it calls a function that has effects, or is too large to be inlined"),
            _ => return Err("a function that may overwrite its inputs is called after it"),
        }
    }
    Ok(())
}

/// Chooses the deepest and largest taped loop that can be replayed. Returns why each better one cannot.
pub fn choose(code: &mut LinearCode) -> Vec<(LoopId, Obstacle)> {
    let cfg = &code.cfg;
    let has_work = |id: LoopId| cfg[id].blocks.iter().any(|&block| code.linear_in(block).next().is_some());
    let mut loops: Vec<LoopId> =
        cfg.loops().filter(|&id| cfg[id].depth == 1 && !code.eager.contains(&id) && has_work(id)).collect();
    loops.sort_by_cached_key(|&id| {
        let depth = cfg[id].blocks.iter().map(|&block| cfg.depth(block)).max();
        std::cmp::Reverse((depth, cfg[id].blocks.iter().flat_map(|&block| code.linear_in(block)).count()))
    });
    let obstacles: Vec<(LoopId, Obstacle)> = loops.iter().map_while(|&id| Some((id, check(code, id).err()?))).collect();
    code.replayed = loops.get(obstacles.len()).copied();
    obstacles
}

/// Where to report a write, its first address and its length. A dense loop of stores is reported once, before it.
fn extent(code: &LinearCode, evolution: &Evolution, write: Value) -> (Value, Value, Value) {
    let (cfg, module) = (&code.cfg, code.sweep.function.module());
    if write.op() != Op::Store {
        let length = if let Some(Effect::Fill(index)) = effect(write) { index } else { 2 };
        return (write, write.operand(0), write.operand(length));
    }
    let size = module.i64(module.size_of(write.operand(0).ty()) as i64);
    let whole_loop = |id: LoopId| {
        let (header, before) = (cfg[id].header, cfg.preheader(id).terminator());
        let can_abort = cfg[id].blocks.iter().flat_map(|block| block.successors()).any(|next| !cfg.is_live(next));
        let (start, step) = evolution.affine(evolution.of(write.operand(1)), header)?;
        let step = step.as_int().filter(|step| {
            step.abs() <= LONGEST_DENSE_STEP && !can_abort && cfg.dominates(write.block(), cfg.latch(id))
        })?;
        let (first, back_edges) =
            (evolution.expand(start, before)?, evolution.expand(evolution.back_edges(header)?, before)?);
        let builder = Builder::before(before);
        let [span, lead] =
            [step.abs(), step.min(0)].map(|bytes| builder.binary(Op::Mul, back_edges, module.i64(bytes)));
        Some((before, builder.offset(first, lead), builder.binary(Op::Add, span, size)))
    };
    cfg.loop_of(write.block()).and_then(whole_loop).unwrap_or((write, write.operand(1), size))
}

/// Adds the reports to the first run.
pub fn instrument(code: &LinearCode, evolution: &Evolution, id: LoopId, complaint: Value) -> ReplayPlan {
    let (cfg, context) = (&code.cfg, code.hidden_parameters()[0]);
    let (entering, header) = (Builder::before(cfg.preheader(id).terminator()), cfg[id].header);
    let module = entering.module;
    let state = entering.slot(module.int(64).array(STATE_WORDS));
    Builder::after(state).store(state.allocated_type().zero(), state);
    let touch = |builder: &Builder, start: Value, bytes: Value| {
        runtime::call(builder, "replay_touch", &[context, state, start, bytes, complaint])
    };

    let mut first_run_only = Set::default();
    for write in writes_since(code, id) {
        let is_new_shadow = write.is_call() && write.operand_count() > 1 && write.operand(0).calls("__adcc_push");
        if write.op() == Op::Store || (is_bulk_write(write) && !is_new_shadow) {
            let (before, start, bytes) = extent(code, evolution, write);
            let builder = Builder::before(before);
            first_run_only.insert(touch(&builder, start, builder.resize_int(bytes, module.int(64), false)));
        } else if is_output(write) {
            first_run_only.insert(write);
        }
    }
    let mut carried = Vec::new();
    for phi in header.phis().into_iter().filter(|&phi| !code.is_linear(phi)) {
        let slot = entering.slot(phi.ty());
        entering.store(phi.incoming_from(cfg.preheader(id)), slot);
        touch(&entering, slot, module.i64(module.size_of(phi.ty()) as i64));
        carried.push((phi, slot));
    }
    first_run_only.insert(runtime::call(&Builder::before(header.first_ordinary()), "replay_count", &[state]));
    ReplayPlan { state, complaint, carried, first_run_only }
}
