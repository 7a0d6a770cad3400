//! The blocks between a branch and the first block where its sides meet again.

use crate::ir::{Block, Cfg, LoopId, Map, Op, OrderedSet, Value};
use std::collections::VecDeque;

pub struct Region {
    pub branch: Value,
    /// They may also lead to dead ends, and out of a loop that the branch itself does not leave.
    pub blocks: OrderedSet<Block>,
    pub join: Block,
}

impl Region {
    /// Whether the branch ends a loop, and so may be met again before its sides meet.
    pub fn repeats(&self) -> bool {
        self.blocks.contains(&self.branch.block())
    }
}

/// For each block of a loop or a function, the next on a shortest way to its end, and the length of that way.
type Ways = Map<Block, (Block, usize)>;

pub struct Regions<'a> {
    cfg: &'a Cfg,
    ways: Map<Option<LoopId>, Ways>,
}

fn ways_to_end(cfg: &Cfg, scope: Option<LoopId>) -> Ways {
    let end = scope.map(|id| cfg.latch(id)).or_else(|| cfg.live_blocks().find(|it| it.terminator().op() == Op::Ret));
    let (mut ways, mut pending) = (Ways::from_iter(end.map(|end| (end, (end, 0)))), VecDeque::from_iter(end));
    while let Some(block) = pending.pop_front() {
        let (length, is_header) = (ways[&block].1 + 1, scope.is_some_and(|id| cfg[id].header == block));
        for before in block.predecessors().into_iter().filter(|&it| !is_header && cfg.is_live(it)) {
            ways.entry(before).or_insert_with(|| {
                pending.push_back(before);
                (block, length)
            });
        }
    }
    ways
}

impl<'a> Regions<'a> {
    pub fn new(cfg: &'a Cfg) -> Regions<'a> {
        Regions { cfg, ways: Map::default() }
    }

    /// The join lies on every way to the end. It is the first block of one such way that nothing before it leads past.
    pub fn of(&mut self, branch: Value) -> Option<Region> {
        let (cfg, start) = (self.cfg, branch.block());
        let sides = OrderedSet::from_iter(branch.successors().into_iter().filter(|&side| cfg.is_live(side)));
        let scope = cfg.loops_around(start).find(|&id| sides.iter().all(|&side| cfg.contains(id, side)));
        let ways = &*self.ways.entry(scope).or_insert_with(|| ways_to_end(cfg, scope));
        let length = ways.get(&start).filter(|way| way.1 > 0 && sides.len() > 1)?.1;
        let (mut way, mut blocks, mut farthest) = (vec![start], OrderedSet::default(), 0);
        for step in 0.. {
            if step > 0 && step == farthest {
                return Some(Region { branch, blocks, join: way[step] });
            }
            blocks.extend((step > 0).then(|| way[step]));
            let mut pending = way[step].successors();
            while let Some(block) = pending.pop() {
                let Some(&(_, left)) = ways.get(&block) else { continue };
                let place = length.checked_sub(left);
                while place.is_some_and(|place| way.len() <= place) {
                    way.push(ways[&way[way.len() - 1]].0);
                }
                match place.filter(|&place| place > 0 && way[place] == block) {
                    Some(place) => farthest = farthest.max(place),
                    None if blocks.insert(block) => pending.extend(block.successors()),
                    None => {}
                }
            }
        }
        None
    }
}
