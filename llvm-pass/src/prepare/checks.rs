//! Takes bounds checks and assertions out of loops, so that their derivatives can be batched and vectorised.
//!
//! A *trial* runs first: a copy of the loop that computes only the integers which decide the checks. If all pass, the
//! loop runs without them. If not, a copy with its checks runs, which then cannot end normally and so is a dead end.
//! The program therefore fails at the same point and in the same state as before.
//!
//! Legal if the trial ends and has no effects: its loops are counted, and it touches no memory.

use crate::ir::{
    Block, Builder, Cfg, Evolution, Function, LoopId, Map, Op, OrderedSet, Passes, Set, Value, copy_blocks,
};

/// A larger loop is not worth a copy; the loops inside it are tried instead.
const MOST_INSTRUCTIONS: usize = 2000;

struct Trial<'a> {
    cfg: &'a Cfg,
    id: LoopId,
    /// What the trial cannot compute, branches included.
    unknown: Set<Value>,
    /// Where the arms of each unknown branch meet, and the blocks of those arms. The trial passes over them.
    joins: Map<Block, Block>,
    skipped: Set<Block>,
}

impl<'a> Trial<'a> {
    fn new(cfg: &'a Cfg, evolution: &Evolution, id: LoopId) -> Option<Trial<'a>> {
        let instructions: Vec<Value> = cfg[id].blocks.iter().flat_map(|block| block.instructions()).collect();
        let is_counted = |inner: LoopId| {
            let exits = cfg.exits(inner);
            let ends_at_latch = matches!(exits[..], [exit] if exit.predecessors() == [cfg.latch(inner)]);
            ends_at_latch && evolution.back_edges(cfg[inner].header).is_some()
        };
        let mut nest = cfg.loops().filter(|&inner| cfg.contains(id, cfg[inner].header));
        (instructions.len() <= MOST_INSTRUCTIONS && nest.all(is_counted)).then_some(())?;

        let is_plain = |at: Value| {
            let is_pure =
                at.is_speculatable() && !at.may_read() && !at.operands().chain([at]).any(|it| it.ty().is_real());
            matches!(at.op(), Op::Br | Op::Switch) || (at.op() == Op::Phi && !at.ty().is_real()) || is_pure
        };
        let mut pending: Vec<Value> = instructions.into_iter().filter(|&at| !is_plain(at)).collect();
        let mut trial = Trial { cfg, id, unknown: Set::default(), joins: Map::default(), skipped: Set::default() };
        while let Some(value) = pending.pop() {
            let block = value.block();
            if !cfg.contains(id, block) || !trial.unknown.insert(value) {
                continue;
            }
            pending.extend(value.users());
            if value == block.terminator() && trial.live_successors(block).len() > 1 {
                let (arms, join) = trial.arms(block)?;
                pending.extend(arms.iter().flat_map(|arm| arm.instructions()).filter(|at| !at.ty().is_void()));
                pending.extend(join.phis());
                trial.skipped.extend(arms);
                trial.joins.insert(block, join);
            }
        }
        Some(trial)
    }

    fn live_successors(&self, block: Block) -> OrderedSet<Block> {
        block.successors().into_iter().filter(|&next| self.cfg.is_live(next)).collect()
    }

    fn arms(&self, fork: Block) -> Option<(Vec<Block>, Block)> {
        let (cfg, mut arms, mut frontier) = (self.cfg, Vec::new(), self.live_successors(fork));
        let is_inside = |block: Block| block != fork && cfg.dominates(fork, block);
        while frontier.len() > 1 || cfg.loop_of(frontier[0]) != cfg.loop_of(fork) {
            let arm =
                frontier.iter().copied().min_by_key(|&block| cfg.position(block)).filter(|&arm| is_inside(arm))?;
            frontier.swap_remove(&arm);
            arms.push(arm);
            frontier.extend(self.live_successors(arm).into_iter().filter(|next| !arms.contains(next)));
            frontier.first()?;
        }
        (cfg.position(frontier[0]) > cfg.position(fork)).then_some((arms, frontier[0]))
    }

    fn blocks(&self) -> Vec<Block> {
        self.cfg[self.id].blocks.iter().copied().filter(|block| !self.skipped.contains(block)).collect()
    }

    /// The branches into dead ends that the trial decides.
    fn checks(&self) -> Vec<Value> {
        let is_check = |block: &Block| {
            block.terminator().branch_condition().is_some()
                && block.successors().iter().any(|&next| !self.cfg.is_live(next))
        };
        self.blocks()
            .into_iter()
            .filter(is_check)
            .map(Block::terminator)
            .filter(|end| !self.unknown.contains(end))
            .collect()
    }

    /// The loops whose iterations the checks can tell apart. The trial runs one iteration of the others.
    fn varying_loops(&self) -> Set<LoopId> {
        let (cfg, mut varying, mut seen) = (self.cfg, Set::default(), Set::default());
        let is_latch = |block: Block| cfg.loop_of(block).is_some_and(|id| cfg.latch(id) == block);
        let mut pending: Vec<Value> =
            self.blocks().into_iter().filter(|&at| !is_latch(at)).map(Block::terminator).collect();
        while let Some(value) = pending.pop() {
            if cfg.is_invariant(value, self.id) || self.unknown.contains(&value) || !seen.insert(value) {
                continue;
            }
            pending.extend(value.operands());
            let carrier =
                cfg.loop_of(value.block()).filter(|&id| value.op() == Op::Phi && cfg[id].header == value.block());
            pending.extend(carrier.filter(|&id| varying.insert(id)).map(|id| cfg.latch(id).terminator()));
        }
        varying
    }

    /// Returns the trial's first block. It ends at `passed` or `failed`.
    fn build(&self, entry: Block, passed: Block, failed: Block) -> Block {
        let (cfg, blocks, varying) = (self.cfg, self.blocks(), self.varying_loops());
        let (module, mut copies) = (entry.function().module(), Map::default());
        copies.insert(cfg.preheader(self.id).as_value(), entry.as_value());
        copies.insert(cfg.exits(self.id)[0].as_value(), passed.as_value());
        let dead_ends = blocks.iter().flat_map(|block| block.successors()).filter(|&next| !cfg.is_live(next));
        copies.extend(dead_ends.map(|end| (end.as_value(), failed.as_value())));
        copy_blocks(&blocks, entry.function(), &mut copies, |at| !self.unknown.contains(&at));
        let copy_of = |block: Block| copies[&block.as_value()].as_block().expect("a block's copy is a block");
        for &block in &blocks {
            let ends_once = cfg.loop_of(block).filter(|&id| cfg.latch(id) == block && !varying.contains(&id));
            if self.unknown.contains(&block.terminator()) {
                let next = self.joins.get(&block).copied().unwrap_or_else(|| self.live_successors(block)[0]);
                Builder::at_end(copy_of(block)).jump(copy_of(next));
            } else if let Some(id) = ends_once {
                copy_of(block).terminator().set_operand(0, module.bool(block.successors()[0] != cfg[id].header));
            }
        }
        copy_of(blocks[0])
    }
}

/// A copy of a loop and of its dead ends, which is entered from `entry` and never left normally.
fn doomed_copy(cfg: &Cfg, id: LoopId, entry: Block) -> Block {
    let (mut blocks, mut next) = (OrderedSet::from_iter(cfg[id].blocks.iter().copied()), 0);
    while let Some(&block) = blocks.get_index(next) {
        blocks.extend(block.successors().into_iter().filter(|&successor| !cfg.is_live(successor)));
        next += 1;
    }
    let (never, mut copies) = (entry.function().add_block(), Map::default());
    Builder::at_end(never).unreachable();
    copies.insert(cfg.preheader(id).as_value(), entry.as_value());
    copies.insert(cfg.exits(id)[0].as_value(), never.as_value());
    copy_blocks(&Vec::from_iter(blocks.iter().copied()), entry.function(), &mut copies, |_| true);
    let made: Set<Block> = copies.values().filter_map(|copy| copy.as_block()).collect();
    // Other code shares the dead ends, but not their copies.
    for phi in blocks.iter().flat_map(|block| block.phis()).map(|phi| copies[&phi]) {
        let own = Builder::before(phi).phi(phi.ty());
        phi.incoming()
            .into_iter()
            .filter(|(_, from)| made.contains(from))
            .for_each(|(value, from)| own.add_incoming(value, from));
        phi.replace(own);
    }
    copies[&cfg[id].header.as_value()].as_block().expect("a block's copy is a block")
}

/// Says whether a loop changed, which leaves the analyses out of date.
fn hoist_from_next_loop(function: Function, tried: &mut Set<Block>) -> bool {
    let cfg = Cfg::new(function);
    let has_check = |&id: &LoopId| {
        let ends = cfg[id].blocks.iter().filter(|block| block.terminator().op() == Op::Br);
        ends.flat_map(|block| block.successors()).any(|next| !cfg.is_live(next))
    };
    let evolution = std::cell::LazyCell::new(|| Evolution::new(function));
    let untried = cfg.loops().filter(|&id| tried.insert(cfg[id].header)).filter(has_check);
    let Some(trial) =
        untried.filter_map(|id| Trial::new(&cfg, &evolution, id)).find(|trial| !trial.checks().is_empty())
    else {
        return false;
    };
    drop(evolution);
    let (preheader, header, checks) = (cfg.preheader(trial.id), cfg[trial.id].header, trial.checks());
    let [entry, passed, failed] = [(); 3].map(|()| function.add_block());
    let (first, doomed) = (trial.build(entry, passed, failed), doomed_copy(&cfg, trial.id, failed));
    for (from, to) in [(entry, first), (failed, doomed), (passed, header)] {
        Builder::at_end(from).jump(to);
    }
    preheader.redirect(header, entry);
    for phi in header.phis() {
        phi.set_incoming_block(
            phi.incoming().iter().position(|&(_, from)| from == preheader).expect("it led here"),
            passed,
        );
    }
    for check in checks {
        check.set_operand(0, function.module().bool(cfg.is_live(check.successors()[0])));
    }
    // Neither the trial's loops nor those of the copy need a trial of their own.
    let known: Set<Block> = cfg.blocks.iter().copied().collect();
    tried.extend(function.blocks().into_iter().filter(|block| !known.contains(block)));
    tried.extend(cfg[trial.id].blocks.iter().copied());
    true
}

/// Says whether it changed anything, after which constant branches are left to fold.
pub fn hoist_checks(function: Function, passes: &Passes) -> bool {
    passes.run(function, "loop-simplify,lcssa");
    let mut tried = Set::default();
    std::iter::from_fn(|| hoist_from_next_loop(function, &mut tried).then_some(())).count() > 0
}
