//! What lies within a loop, and what may run after it has begun, across calls.

use crate::ir::{Block, Function, LoopId, Map, OrderedMap, OrderedSet, Value};
use crate::reverse::linear::LinearCode;

/// A loop, and the index of its sweep.
pub type SweepLoop = (usize, LoopId);

pub struct Calls<'a> {
    pub codes: &'a [LinearCode<'a>],
    indices: Map<Function, usize>,
    /// For each sweep: the sweeps that call it, and in which blocks.
    callers: Vec<Vec<(usize, Block)>>,
}

impl<'a> Calls<'a> {
    pub fn new(codes: &'a [LinearCode<'a>]) -> Calls<'a> {
        let indices = codes.iter().zip(0..).map(|(code, index)| (code.sweep.function, index)).collect();
        let mut calls = Calls { codes, indices, callers: vec![Vec::new(); codes.len()] };
        for (code, caller) in codes.iter().zip(0..) {
            for block in code.cfg.live_blocks() {
                Vec::from_iter(calls.callees(block)).into_iter().for_each(|it| calls.callers[it].push((caller, block)));
            }
        }
        calls
    }

    pub fn index_of(&self, function: Function) -> Option<usize> {
        self.indices.get(&function).copied()
    }

    pub fn callees(&self, block: Block) -> impl Iterator<Item = usize> {
        block.instructions().into_iter().filter_map(|at| self.index_of(at.callee()?))
    }

    /// The sweeps that these blocks reach.
    pub fn reached(&self, blocks: &[Block]) -> OrderedSet<usize> {
        let (mut found, mut next) = (OrderedSet::from_iter(blocks.iter().flat_map(|&block| self.callees(block))), 0);
        while let Some(&index) = found.get_index(next) {
            found.extend(self.codes[index].cfg.live_blocks().flat_map(|block| self.callees(block)));
            next += 1;
        }
        found
    }

    /// The ordinary instructions of some blocks, and of the sweeps that they reach.
    fn instructions(&self, blocks: &[Block]) -> Vec<Value> {
        let deeper = self.reached(blocks).into_iter().flat_map(|index| self.codes[index].cfg.live_blocks());
        let ordinary = |block: Block| {
            let code = &self.codes[self.indices[&block.function()]];
            block.instructions().into_iter().filter(move |&at| !code.is_linear(at))
        };
        OrderedSet::from_iter(blocks.iter().copied().chain(deeper)).into_iter().flat_map(ordinary).collect()
    }

    pub fn blocks(&self, (index, id): SweepLoop) -> &'a [Block] {
        &self.codes[index].cfg[id].blocks
    }

    pub fn within(&self, place: SweepLoop) -> Vec<Value> {
        self.instructions(self.blocks(place))
    }

    /// The sweeps that may be running while one of these loops is, each with its blocks that lead there.
    pub fn holders(&self, places: &[SweepLoop]) -> OrderedMap<usize, Vec<Block>> {
        let (mut holders, mut next) = (OrderedMap::<usize, Vec<Block>>::default(), 0);
        places.iter().for_each(|&place| holders.entry(place.0).or_default().push(self.blocks(place)[0]));
        while let Some((&index, _)) = holders.get_index(next) {
            self.callers[index].iter().for_each(|&(caller, block)| holders.entry(caller).or_default().push(block));
            next += 1;
        }
        holders
    }

    /// All that may run once one of these loops has begun.
    pub fn since(&self, places: &[SweepLoop]) -> Vec<Value> {
        let onwards = |(index, leading): (usize, Vec<Block>)| {
            let cfg = &self.codes[index].cfg;
            let start =
                |&block: &Block| cfg.position(cfg.loops_around(block).last().map_or(block, |id| cfg[id].header));
            let first = leading.iter().map(start).min();
            cfg.live_blocks().filter(move |&block| Some(cfg.position(block)) >= first)
        };
        self.instructions(&Vec::from_iter(self.holders(places).into_iter().flat_map(onwards)))
    }

    /// Whether one loop may begin during an iteration of another, or of itself.
    pub fn may_nest(&self, outer: SweepLoop, inner: SweepLoop) -> bool {
        let is_around = outer != inner && outer.0 == inner.0 && self.blocks(outer).contains(&self.blocks(inner)[0]);
        is_around || self.reached(self.blocks(outer)).contains(&inner.0)
    }
}
