//! Tapes what stores overwrite instead of what loads read, where an array is read far more often than it is written, as
//! in a factorisation or a sparse product. The reverse sweep undoes each store as it passes it, so a load can be
//! repeated.
//!
//! Legal if:
//! 1. The array ends up with its old contents, so if anything sees it afterwards, the stores are made again at the end.
//!    What that takes is not counted against a budget, so there must be none.
//! 2. Every write that may follow such a load is a plain store in the root, which is reversed in its turn: not in an
//!    eager loop, and with no replay in the request but for want of memory.
//! 3. The load's own loop does not write the array. The value leaves that loop only through a phi, which is never
//!    recomputed, so the load is repeated while the array is as it was.

use super::snapshots::Snapshot;
use super::{Back, Recipe};
use crate::analysis::{ObjectId, Overwrites};
use crate::ir::{Block, OrderedMap, Set, Value};
use crate::reverse::linear::LinearCode;

#[derive(Debug)]
pub struct UndoLog {
    pub is_redone: bool,
    pub objects: Vec<ObjectId>,
    pub loads: Vec<Value>,
    pub stores: Vec<Value>,
}

impl UndoLog {
    pub fn recipes(&self) -> impl Iterator<Item = (Value, Recipe)> + '_ {
        self.loads.iter().map(|&load| (load, Recipe::Repeat))
    }
}

/// The logs that would be shorter than the tape of the loads that no snapshot serves.
pub fn candidates(
    code: &LinearCode,
    overwrites: &Overwrites,
    route: &OrderedMap<Block, Back>,
    snapshots: &[Snapshot],
    may_redo: bool,
) -> Vec<UndoLog> {
    let (cfg, copied) = (&code.cfg, Set::from_iter(snapshots.iter().flat_map(Snapshot::loads)));
    let is_helped =
        |load: &Value| overwrites.lifetimes.get(load).is_some_and(|it| !it.lasts && !it.constant_in.is_empty());
    let is_undoable = |store: &Value| {
        let is_reversed = route.contains_key(&store.block())
            && code.stepwise_loop_of(store.block()).is_none_or(|id| !code.eager.contains(&id));
        store.is_plain_access() && is_reversed
    };
    let depth = |access: &Value| cfg.depth(access.block());
    let logs = overwrites.root_arrays.iter().filter(|array| may_redo || !array.is_seen).filter_map(|array| {
        let loads: Vec<Value> = array.loads.iter().copied().filter(is_helped).collect();
        let outermost = cfg.loops_around(loads.first()?.block()).last()?;
        let may_follow = |block: Block| cfg.position(block) >= cfg.position(cfg[outermost].header);
        let stores: Vec<Value> = array.stores.iter().copied().filter(|store| may_follow(store.block())).collect();
        let is_legal = stores.iter().all(is_undoable) && !array.other_writes.iter().copied().any(may_follow);
        let pays = loads.iter().filter(|load| !copied.contains(load)).map(depth).max() > stores.iter().map(depth).max();
        let objects = array.objects.iter().copied().collect();
        (pays && is_legal).then_some(UndoLog { is_redone: array.is_seen, objects, loads, stores })
    });
    logs.collect()
}
