//! The blocks between a branch and the first block where its sides meet again.

use crate::ir::{Block, Cfg, LoopId, Map, Op, OrderedSet, Value};
use std::collections::VecDeque;

#[derive(Clone)]
pub struct Region {
    pub branch: Value,
    /// They may also lead to dead ends, and out of a loop that the branch itself does not leave.
    pub blocks: OrderedSet<Block>,
    pub join: Block,
    /// Whether the branch ends a loop, and so may be met again before its sides meet.
    pub repeats: bool,
    /// The loop that holds them all.
    scope: Option<LoopId>,
}

/// The blocks that one leads to without leaving a set.
pub fn blocks_from(start: Block, is_inside: impl Fn(Block) -> bool) -> OrderedSet<Block> {
    let (mut blocks, mut next) = (OrderedSet::from_iter(Some(start).filter(|&it| is_inside(it))), 0);
    while let Some(block) = blocks.get_index(next) {
        blocks.extend(block.successors().into_iter().filter(|&it| is_inside(it)));
        next += 1;
    }
    blocks
}

impl Region {
    /// The blocks that one successor of the branch leads to before the join.
    pub fn side(&self, index: usize) -> OrderedSet<Block> {
        blocks_from(self.branch.successors()[index], |block| self.blocks.contains(&block))
    }

    /// What a phi of the join may get from one side.
    pub fn results(&self, phi: Value, side: &OrderedSet<Block>) -> Vec<Value> {
        let is_from_side =
            |from: Block| if side.is_empty() { from == self.branch.block() } else { side.contains(&from) };
        phi.incoming().into_iter().filter(|it| is_from_side(it.1)).map(|it| it.0).collect()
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

    pub fn of(&mut self, branch: Value) -> Option<Region> {
        let (cfg, start) = (self.cfg, branch.block());
        let sides = OrderedSet::from_iter(branch.successors().into_iter().filter(|&side| cfg.is_live(side)));
        let scope = cfg.loops_around(start).find(|&id| sides.iter().all(|&side| cfg.contains(id, side)));
        let mut blocks = OrderedSet::default();
        let join = self.join_after(start, scope, &mut blocks).filter(|_| sides.len() > 1)?;
        Some(Region { branch, repeats: blocks.contains(&start), blocks, join, scope })
    }

    /// The empty region of a branch with one way, unless that goes round a loop or into one.
    pub fn of_jump(&self, branch: Value) -> Option<Region> {
        let (cfg, scope) = (self.cfg, self.cfg.loop_of(branch.block()));
        let &[join] = &(branch.op() == Op::Br).then(|| branch.successors())?[..] else { return None };
        let goes_on =
            cfg.is_live(join) && cfg.loop_of(join) == scope && cfg.position(join) > cfg.position(branch.block());
        goes_on.then(|| Region { branch, blocks: OrderedSet::default(), join, repeats: false, scope })
    }

    /// The region up to the next block after its join that every way passes, and that is in no further loop.
    pub fn longer(&mut self, region: &Region) -> Option<Region> {
        let (mut blocks, mut join) = (region.blocks.clone(), region.join);
        while join == region.join || self.cfg.loop_of(join) != region.scope {
            blocks.insert(join);
            join = self.join_after(join, region.scope, &mut blocks)?;
        }
        blocks.shift_remove(&join);
        Some(Region { blocks, join, ..*region })
    }

    /// The join lies on every way to the end. It is the first block of one such way that nothing before it leads past.
    fn join_after(&mut self, start: Block, scope: Option<LoopId>, blocks: &mut OrderedSet<Block>) -> Option<Block> {
        let ways = &*self.ways.entry(scope).or_insert_with(|| ways_to_end(self.cfg, scope));
        let length = ways.get(&start).filter(|way| way.1 > 0)?.1;
        let (mut way, mut farthest, mut step) = (vec![start], 0, 0);
        while step == 0 || step < farthest {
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
            step += 1;
        }
        Some(way[step])
    }
}
