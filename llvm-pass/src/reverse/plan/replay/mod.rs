//! The Replay schedule: a time loop is run without a tape, and its iterations are later run again from checkpoints,
//! recorded and reversed. `runtime/replay.c` chooses the checkpoints.
//!
//! An iteration can be run again if it depends only on the loop's phis and on memory, and has no other effect:
//! 1. The loop is in the root. It and the functions under it call only arithmetic, array rules, allocators, which a
//!    pool makes repeatable, and output, which a replay leaves out.
//! 2. Every write from the loop's start to the end of the request is seen here, and is reported before it happens.
//!    Putting those bytes back then restores all that the loop read. Frees wait until the request ends.

mod cost;
mod effects;
mod instrument;

pub use instrument::instrument;

use super::LoopPlan;
use super::eager::{Obstacle, carries_state};
use crate::analysis::Overwrites;
use crate::diagnostic::Diagnostic;
use crate::ir::{Block, Function, LoopId, Map, OrderedMap, OrderedSet, Set, Value};
use crate::reverse::Checkpoints;
use crate::reverse::linear::LinearCode;
use effects::Deed;

#[derive(Debug, Default)]
pub struct ReplayPlan {
    /// For each replayed loop: the ordinary phis of its header, each with the slot that holds it between iterations.
    pub carried: Map<LoopId, Vec<(Value, Value)>>,
    /// What only the first run does in the root.
    pub first_run_only: Set<Value>,
    /// Whether the first run records too, so that the runtime can do without the replay.
    pub is_tentative: bool,
    /// Under a budget: why a loop is not replayed.
    pub unbounded: Vec<(LoopId, Obstacle)>,
}

impl ReplayPlan {
    /// The values from before a loop that its replay uses.
    pub fn inputs(&self, code: &LinearCode, loops: &OrderedMap<Block, LoopPlan>, id: LoopId) -> OrderedSet<Value> {
        let all = code.cfg[id].blocks.iter().flat_map(|block| block.instructions());
        let ordinary = all.filter(|&at| !code.is_linear(at) && !self.first_run_only.contains(&at));
        let is_outside = |&at: &Value| (at.is_instruction() || at.is_parameter()) && code.cfg.is_invariant(at, id);
        let counts = code.cfg[id].blocks.iter().filter_map(|block| Some(loops.get(block)?.back_edges));
        ordinary
            .flat_map(Value::operands)
            .chain(counts)
            .filter(is_outside)
            .chain(self.carried[&id].iter().map(|&(_, slot)| slot))
            .chain(code.hidden_parameters())
            .collect()
    }
}

/// The ordinary instructions of some blocks of the root, and of the sweeps that they reach.
fn reached_from(codes: &[LinearCode], blocks: impl Iterator<Item = Block>) -> Vec<Value> {
    let mut by_function: Map<Function, &LinearCode> = codes.iter().map(|code| (code.sweep.function, code)).collect();
    let ordinary = |code: &LinearCode, block: Block| {
        Vec::from_iter(block.instructions().into_iter().filter(|&at| !code.is_linear(at)))
    };
    let (mut reached, mut next) = (Vec::from_iter(blocks.flat_map(|block| ordinary(&codes[0], block))), 0);
    while let Some(instruction) = reached.get(next) {
        if let Some(code) = instruction.callee().and_then(|callee| by_function.remove(&callee)) {
            reached.extend(code.cfg.live_blocks().flat_map(|block| ordinary(code, block)));
        }
        next += 1;
    }
    reached
}

/// The blocks of the root that may run once a loop has begun.
fn blocks_since<'a>(root: &'a LinearCode, id: LoopId) -> impl Iterator<Item = Block> + 'a {
    let outermost = root.cfg.loops_around(root.cfg[id].header).last().expect("it is a loop");
    root.cfg.live_blocks().skip_while(move |&block| block != root.cfg[outermost].header)
}

fn check(codes: &[LinearCode], id: LoopId) -> Result<(), Obstacle> {
    let (root, sweeps) = (&codes[0], Set::from_iter(codes.iter().map(|code| code.sweep.function)));
    let is_stack_array = |at: Value| at.op() == crate::ir::Op::Alloca && !at.is_static_alloca();
    let before = root.cfg.live_blocks().take_while(|&block| block != root.cfg[id].header);
    if before.flat_map(Block::instructions).any(is_stack_array) {
        return Err("an array of run-time size is on the stack before it");
    }
    for instruction in reached_from(codes, root.cfg[id].blocks.iter().copied()) {
        match Deed::of(instruction, &sweeps) {
            Deed::Unrepeatable => {
                return Err("it calls a function that may answer differently each time, or reads input");
            }
            Deed::Unseen(obstacle) => return Err(obstacle),
            _ if instruction.op() == crate::ir::Op::Invoke
                && instruction.successors().iter().all(|&next| root.cfg.is_live(next)) =>
            {
                return Err("it may throw an exception that is caught");
            }
            _ => {}
        }
    }
    match reached_from(codes, blocks_since(root, id))
        .into_iter()
        .any(|at| matches!(Deed::of(at, &sweeps), Deed::Unseen(_)))
    {
        true => Err("a function that may overwrite its inputs is called after it"),
        false => Ok(()),
    }
}

/// The loops of the root that `ad_checkpoint` stands in.
pub fn annotated(codes: &[LinearCode]) -> Result<OrderedMap<LoopId, Value>, Diagnostic> {
    let marker = codes[0].sweep.function.module().function(crate::runtime::CHECKPOINT);
    let mut loops = OrderedMap::default();
    for call in marker.map(Function::callers).unwrap_or_default().into_iter().rev() {
        let Some(code) =
            codes.iter().find(|code| code.sweep.function == call.function() && code.cfg.is_live(call.block()))
        else {
            continue;
        };
        let error = |text: &str| Err(Diagnostic::new(format!("`ad_checkpoint` {text}")).trail([call]));
        match code.cfg.loop_of(call.block()) {
            // A loop that runs once is no loop any more.
            None => {}
            Some(_) if !code.is_root => {
                return error("is in a function that is too large or recursive to be inlined into the request");
            }
            Some(id) if !code.cfg.is_invariant(call.operand(0), id) => {
                return error("needs a count that its loop does not change");
            }
            Some(id) => _ = loops.insert(id, call),
        }
    }
    Ok(loops)
}

/// Marks the annotated loops, and the time loops under a budget or where that is faster.
pub fn choose(
    codes: &mut [LinearCode],
    annotated: &OrderedMap<LoopId, Value>,
    checkpoints: Checkpoints,
    overwrites: Option<&Overwrites>,
) -> Result<ReplayPlan, Diagnostic> {
    let (root, cfg) = (&codes[0], &codes[0].cfg);
    let has_work = |id: &LoopId| cfg[*id].blocks.iter().any(|&block| root.linear_in(block).next().is_some());
    let holds_annotated =
        |id: LoopId| annotated.keys().any(|&other| other != id && cfg.contains(id, cfg[other].header));
    let mut chosen: OrderedSet<LoopId> = annotated.keys().copied().filter(has_work).collect();
    for &id in &chosen {
        let obstacle = if holds_annotated(id) { Err("a loop in it has checkpoints too") } else { check(codes, id) };
        let error = |obstacle| Diagnostic::new(format!("this loop cannot be checkpointed, because {obstacle}"));
        obstacle.map_err(|obstacle| error(obstacle).trail([annotated[&id]]))?;
    }

    let is_open = |id: &LoopId| cfg[*id].depth == 1 && !root.eager.contains(id) && has_work(id);
    let mut loops: Vec<LoopId> =
        cfg.loops().filter(|_| checkpoints == Checkpoints::WithinBudget).filter(is_open).collect();
    let depth = |id: LoopId| {
        let calls = |block: Block| {
            root.linear_in(block).any(|at| matches!(root.role(at), Some(crate::forward::Linear::Call(_))))
        };
        cfg[id].blocks.iter().map(|&block| cfg.depth(block) + 2 * usize::from(calls(block))).max().unwrap_or(0)
    };
    loops.sort_by_cached_key(|&id| {
        let size = cfg[id].blocks.iter().flat_map(|&block| root.linear_in(block)).count();
        std::cmp::Reverse((carries_state(root, id), depth(id), size))
    });
    // The first is the likeliest time loop. A spin-up or a second phase is as deep, and carries state too.
    let (mut unbounded, mut least_depth) = (Vec::new(), None);
    for id in loops {
        if least_depth.is_some_and(|least| depth(id) < least || !carries_state(root, id)) {
            break;
        }
        if !annotated.contains_key(&id) && !holds_annotated(id) {
            if let Err(obstacle) = check(codes, id) {
                unbounded.push((id, obstacle));
                continue;
            }
            chosen.insert(id);
        }
        least_depth = Some(depth(id));
    }
    let is_faster = |&id: &LoopId| {
        overwrites.is_some_and(|it| carries_state(root, id) && cost::pays(root, it, id)) && check(codes, id).is_ok()
    };
    let is_free = checkpoints == Checkpoints::Annotated && chosen.is_empty();
    let tentative = cfg.loops().filter(|id| is_free && is_open(id)).find(is_faster);
    chosen.extend(tentative);
    chosen.sort();
    codes[0].replayed = chosen;
    Ok(ReplayPlan { unbounded, is_tentative: tentative.is_some(), ..ReplayPlan::default() })
}
