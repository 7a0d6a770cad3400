//! The Replay schedule: a time loop is run without a tape, and its iterations are later run again from checkpoints,
//! recorded and reversed. `runtime/replay.c` chooses the checkpoints.
//!
//! An iteration can be run again if it depends only on the loop's phis and on memory, and has no other effect:
//! 1. The loop, and the functions under it, call only arithmetic, array rules, allocators, which a pool makes
//!    repeatable, and what a rerun can leave out: output, and the calls whose answers are kept.
//! 2. Every write from the loop's start to the end of the request is seen here, and is reported before it happens.
//!    Putting those bytes back then restores all that the loop read. Frees wait until the request ends.
//! 3. The variables of its function, and of the callers, last until it is reversed.
//! 4. No other replayed loop begins within it, and it is neither in a team of threads nor in an eager loop.

mod calls;
mod choice;
mod cost;
mod effects;

pub use calls::{Calls, SweepLoop};
pub use choice::{Annotated, annotated, choose};
pub use cost::dense_walk;
pub use effects::{Deed, is_remote};

use super::LoopPlan;
use crate::ir::{Block, LoopId, Map, OrderedMap, OrderedSet, Set, Value};
use crate::reverse::linear::LinearCode;

/// When a request's replays begin. Unless that is at once, the first run records too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Opening {
    #[default]
    AtOnce,
    /// At once, but the runtime gives it up if the tape is faster.
    OnTrial,
    /// At the step where memory runs short.
    IfShort,
}

/// For one sweep.
#[derive(Debug, Default)]
pub struct ReplayPlan {
    /// For each replayed loop: the ordinary phis of its header, each with the slot that holds it between iterations.
    pub carried: Map<LoopId, Vec<(Value, Value)>>,
    /// Whether a replayed loop may run while it does, so that its frame must stay apart from the root's.
    pub is_holder: bool,
    /// What only the first run does.
    pub first_run_only: Set<Value>,
    pub opening: Opening,
    /// Whether the first run looks out for memory running short.
    pub watches_memory: bool,
    /// For each replayed loop: the call that starts a step of its first run. It is given the loop's `struct steps`.
    pub steps: Map<LoopId, Value>,
    /// Why a time loop is not replayed.
    pub unbounded: Vec<(LoopId, String)>,
}

impl ReplayPlan {
    pub fn records_first_run(&self) -> bool {
        self.opening != Opening::AtOnce
    }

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
            .chain([self.steps[&id].operand(1)])
            .chain(code.hidden_parameters())
            .collect()
    }
}
