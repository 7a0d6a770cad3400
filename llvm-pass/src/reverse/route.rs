//! The control flow of the reverse sweep. It passes over branches and loops that hold no linear code.

use crate::ir::{Block, Builder, Evolution, LoopId, Op, OrderedMap, Set, Value};
use crate::reverse::linear::LinearCode;

/// Where the reverse sweep goes after it has undone a block.
#[derive(Clone, Debug)]
pub enum Back {
    /// The entry block, or the header of a loop that is reversed stepwise.
    Done,
    To(Block),
    /// To the source that the selector numbers.
    Join {
        selector: Value,
        sources: Vec<Block>,
    },
    /// From a loop's exit into its last iteration.
    Loop {
        header: Block,
    },
    /// From a loop's exit through the replay of all its iterations.
    Replay(LoopId),
    /// From a header into the iteration before, or out of the loop.
    Iteration,
}

#[derive(Clone, Debug)]
pub struct LoopPlan {
    pub id: LoopId,
    /// Counts the iterations from 0.
    pub counter: Value,
    /// The counter's last value.
    pub back_edges: Value,
    /// Whether that is known before the loop.
    pub is_counted: bool,
}

fn plan_loop(code: &LinearCode, evolution: &Evolution, id: LoopId) -> LoopPlan {
    let (cfg, module) = (&code.cfg, code.sweep.function.module());
    let (header, preheader, latch) = (cfg[id].header, cfg.preheader(id), cfg.latch(id));
    let known = evolution.back_edges(header).and_then(|count| evolution.expand(count, preheader.terminator()));
    let counter = Builder::before(header.first()).phi(module.int(64));
    counter.add_incoming(module.i64(0), preheader);
    counter.add_incoming(
        Builder::before(latch.terminator()).binary(Op::Add, counter, module.i64(1)).without_signed_wrap(),
        latch,
    );
    let back_edges = known.unwrap_or_else(|| {
        let last = Builder::before(code.exit_of(id).first()).phi(counter.ty());
        last.add_incoming(counter, latch);
        last
    });
    LoopPlan { id, counter, back_edges, is_counted: known.is_some() }
}

/// The two sources of a join in the order of the branch condition above it, if that tells them apart.
fn by_condition(code: &LinearCode, join: Block, sources: &[Block]) -> Option<Back> {
    let fork = code.cfg.dominator(join)?;
    let (selector, arms) = (fork.terminator().branch_condition()?, fork.successors());
    let follows = |source: Block, arm: Block| match source == fork {
        true => arm == join,
        false => arm.predecessors() == [fork] && code.cfg.dominates(arm, source),
    };
    let &[one, other] = sources else { return None };
    let mut orders = [[one, other], [other, one]].into_iter();
    orders
        .find(|&[no, yes]| follows(yes, arms[0]) && follows(no, arms[1]))
        .map(|sources| Back::Join { selector, sources: sources.into() })
}

fn by_number(join: Block, sources: Vec<Block>) -> Back {
    let builder = Builder::before(join.first());
    let selector = builder.phi(builder.module.int(if sources.len() < 128 { 8 } else { 32 }));
    for source in join.predecessors() {
        selector.add_incoming(
            selector.ty().int(sources.iter().position(|&known| known == source).unwrap_or(0) as i64),
            source,
        );
    }
    Back::Join { selector, sources }
}

/// Whether any linear code lies on a path to a block from its dominator.
fn has_work_before(code: &LinearCode, busy: &Set<Block>, block: Block, dominator: Block) -> bool {
    let (mut pending, mut seen) = (vec![block], Set::from_iter([dominator]));
    while let Some(at) = pending.pop() {
        for before in code.predecessors(at).into_iter().filter(|&before| seen.insert(before)) {
            if busy.contains(&before) && code.stepwise_loop_of(before) == code.stepwise_loop_of(block) {
                return true;
            }
            pending.push(before);
        }
    }
    block.phis().into_iter().any(|phi| code.is_linear(phi))
}

pub fn find(code: &LinearCode, evolution: &Evolution) -> (OrderedMap<Block, Back>, OrderedMap<Block, LoopPlan>) {
    let cfg = &code.cfg;
    let busy: Set<Block> = cfg
        .live_blocks()
        .filter(|&block| code.linear_in(block).next().is_some())
        .chain(code.replayed.iter().map(|&id| code.exit_of(id)))
        .collect();
    let (mut route, mut loops) = (OrderedMap::default(), OrderedMap::default());
    let mut reached: Set<Block> = code.exit().into_iter().chain(code.stepwise().map(|id| cfg.latch(id))).collect();
    for block in cfg.live_blocks().rev() {
        if !reached.contains(&block) {
            continue;
        }
        let sources = code.predecessors(block);
        let left = sources.first().and_then(|&source| cfg.loop_of(source)).filter(|&id| !cfg.contains(id, block));
        let back = match (cfg.dominator(block), left) {
            (None, _) => Back::Done,
            _ if cfg.loop_of(block).is_some_and(|id| cfg[id].header == block && code.is_stepwise(id)) => Back::Done,
            _ if loops.contains_key(&block) => Back::Iteration,
            (_, Some(id)) if code.replayed.contains(&id) => Back::Replay(id),
            (_, Some(id)) if !code.eager.contains(&id) && cfg[id].blocks.iter().any(|inner| busy.contains(inner)) => {
                loops.insert(cfg[id].header, plan_loop(code, evolution, id));
                Back::Loop { header: cfg[id].header }
            }
            (_, Some(id)) => Back::To(cfg.preheader(id)),
            (Some(dominator), _) if sources.len() == 1 || !has_work_before(code, &busy, block, dominator) => {
                Back::To(dominator)
            }
            _ => by_condition(code, block, &sources).unwrap_or_else(|| by_number(block, sources.clone())),
        };
        reached.extend(match back {
            Back::Done => Vec::new(),
            Back::To(source) => vec![source],
            Back::Replay(id) => vec![cfg.preheader(id)],
            _ => sources,
        });
        route.insert(block, back);
    }
    (route, loops)
}
