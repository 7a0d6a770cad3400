//! Adds to the sweeps what the planner's decisions need: the reports of a replay, snapshots and logs.

mod answers;
mod copies;
mod frames;
mod replay;

pub use replay::instrument as for_replay;

use super::linear::LinearCode;
use super::plan::{Plan, Recipe, Snapshot, UndoLog};
use crate::forward::TapeSites;
use crate::ir::{Evolution, Map, Value};

/// Returns the recipes of the loads that the copies serve.
pub fn with_copies(
    code: &mut LinearCode,
    plan: &mut Plan,
    (snapshots, logs): (Vec<Snapshot>, Vec<UndoLog>),
    has_replays: bool,
    evolution: &Evolution,
    sites: &TapeSites,
) -> Map<Value, Recipe> {
    let mut copied = Map::from_iter(logs.iter().flat_map(UndoLog::recipes));
    for snapshot in snapshots {
        if let Some((recipe, calls)) = snapshot.take(code, evolution, sites) {
            copied.extend(snapshot.loads().map(|load| (load, recipe)));
            plan.tape_only.extend(calls);
        }
    }
    logs.iter().for_each(|log| log.keep(code));
    if logs.iter().any(|log| log.is_redone || has_replays) {
        copies::redo_at_end(code, has_replays);
    }
    plan.logs = logs;
    plan.replay.carry_phis(code, sites);
    copied
}
