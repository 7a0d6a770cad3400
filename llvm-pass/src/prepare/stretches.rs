//! Cuts a very long stretch of code without loops into functions.
//!
//! LLVM's register allocator is quadratic in the values that wait in one frame for the reverse sweep, and several of
//! its passes are in the length of a block. Across calls those values go on the tape, and the time is linear.

use crate::ir::{Block, Builder, Cfg, Function, Map, Op, OrderedSet, Set, Value, copy_blocks};
use crate::rules::{Effect, Marker, effect_of};
use std::collections::BTreeMap;

/// In instructions: what stays whole, and what each function gets. A call costs a loop its best schedules.
const LONGEST_STRETCH: usize = 2000;
const LONGEST_IN_LOOP: usize = 5000;
const PIECE: usize = 200;
/// Passing more values in and out would cost as much as the piece.
const MOST_PASSED: usize = 100;

/// Whether an instruction does the same in another frame, and means the same to every later stage.
fn can_move(at: Value) -> bool {
    let is_plain = |callee: Function| match callee.is_intrinsic() {
        true => {
            !at.may_write() && !callee.name().contains("address") || matches!(effect_of(callee), Some(Effect::Copy))
        }
        false => {
            Marker::of(callee).is_some() || !["__ad", "adcc.", "__kmpc"].iter().any(|it| callee.name().starts_with(it))
        }
    };
    match at.op() {
        Op::Call => at.callee().is_some_and(is_plain),
        Op::Br | Op::Switch => true,
        Op::Alloca | Op::LandingPad | Op::VaArg => false,
        _ => at.next().is_some(),
    }
}

/// The blocks that branch off from one, and the block where they all meet again. None is in another loop.
fn branches(cfg: &Cfg, fork: Block) -> Option<(Vec<Block>, Block)> {
    let (mut ahead, mut passed, mut size) = (BTreeMap::new(), vec![fork], 0);
    loop {
        let last = *passed.last().expect("it starts with one");
        for next in last.successors() {
            let is_onward = cfg.position(next) > cfg.position(last) && cfg.loop_of(next) == cfg.loop_of(fork);
            (is_onward && cfg.is_live(next)).then(|| ahead.insert(cfg.position(next), next))?;
        }
        let (_, block) = ahead.pop_first()?;
        if !block.predecessors().iter().all(|before| passed.contains(before)) {
            return None;
        } else if ahead.is_empty() {
            return Some((passed.split_off(1), block));
        }
        let instructions = block.instructions();
        size += instructions.len();
        (size <= LONGEST_STRETCH / 4 && instructions.into_iter().all(can_move)).then(|| passed.push(block))?;
    }
}

/// The instructions before which a stretch that begins at `start` can be cut, if it is long. Also returns its end.
fn cuts_from(cfg: &Cfg, start: Value, seen: &mut Set<Block>) -> (Vec<Value>, Value) {
    let (mut at, mut cuts, mut total, mut since_cut) = (start, vec![start], 0, 0);
    while can_move(at) {
        let (size, next) = match at.next() {
            Some(next) => (1, next),
            None => {
                let Some((blocks, join)) = branches(cfg, at.block()) else { break };
                seen.extend(blocks.iter().chain([&join]));
                (1 + blocks.iter().map(|block| block.instructions().len()).sum::<usize>(), join.first_non_phi())
            }
        };
        (at, total, since_cut) = (next, total + size, since_cut + size);
        if since_cut >= PIECE && at.op() != Op::LandingPad {
            cuts.push(at);
            since_cut = 0;
        }
    }
    let longest = if cfg.depth(start.block()) == 0 { LONGEST_STRETCH } else { LONGEST_IN_LOOP };
    (if total > longest { cuts } else { Vec::new() }, at)
}

/// Moves the blocks from `first` up to `after` into a function. `first` has one predecessor, and so has `after`.
fn outline(first: Block, after: Block) -> Option<Function> {
    let (whole, module) = (first.function(), first.function().module());
    let (mut blocks, mut next) = (OrderedSet::from_iter([first]), 0);
    while let Some(&block) = blocks.get_index(next) {
        blocks.extend(block.successors().into_iter().filter(|&it| it != after));
        next += 1;
    }
    let instructions = Vec::from_iter(blocks.iter().flat_map(|block| block.instructions()));
    let is_outside =
        |value: &Value| value.is_parameter() || (value.is_instruction() && !blocks.contains(&value.block()));
    let inputs =
        Vec::from_iter(OrderedSet::from_iter(instructions.iter().flat_map(|at| at.operands()).filter(is_outside)));
    let outputs = Vec::from_iter(instructions.iter().copied().filter(|at| at.users().iter().any(is_outside)));
    if inputs.len() + outputs.len() > MOST_PASSED || outputs.iter().any(|output| output.ty().is_aggregate()) {
        return None;
    }

    let types = |values: &[Value]| Vec::from_iter(values.iter().map(|value| value.ty()));
    let results = module.structure(&types(&outputs));
    let piece = whole.helper("stretch", results.function(&types(&inputs)));
    let mut copies: Map<Value, Value> = inputs.iter().copied().zip(piece.parameters()).collect();
    let leaving = after.predecessors()[0].terminator();
    copy_blocks(&Vec::from_iter(blocks.iter().copied()), piece, &mut copies, |_| true);
    let end = copies[&leaving];
    let builder = Builder::before(end);
    builder.ret(Some(builder.assemble(results, outputs.iter().map(|output| copies[output]))));
    end.erase();

    let entering = first.predecessors()[0].terminator();
    let builder = Builder::before(entering);
    builder.locate(first.first());
    let call = builder.call(piece, &inputs);
    outputs.iter().zip(0..).for_each(|(output, index)| output.replace_uses(builder.extract(call, index)));
    entering.set_successor(0, after);
    instructions.iter().filter(|at| at.is_used()).for_each(|at| at.replace_uses(at.ty().poison()));
    instructions.into_iter().for_each(Value::erase);
    blocks.into_iter().for_each(|block| Builder::at_end(block).unreachable());
    Some(piece)
}

/// Returns the new functions. The blocks that they came from are left unreachable.
pub fn cut_long_stretches(function: Function) -> Vec<Function> {
    if function.size() <= LONGEST_STRETCH {
        return Vec::new();
    }
    let (cfg, mut seen, mut stretches) = (Cfg::new(function), Set::default(), Vec::new());
    for block in cfg.live_blocks() {
        let mut start = Some(block.first_non_phi()).filter(|_| !seen.contains(&block));
        while let Some(at) = start {
            let (cuts, end) = cuts_from(&cfg, at, &mut seen);
            stretches.push(cuts);
            start = end.next();
        }
    }
    // From the end, so that a split moves only the instructions of one piece.
    let pieces = |cuts: Vec<Value>| {
        let starts = Vec::from_iter(cuts.into_iter().rev().map(Value::split_before));
        Vec::from_iter(starts.windows(2).rev().filter_map(|pair| outline(pair[1], pair[0])))
    };
    stretches.into_iter().flat_map(pieces).collect()
}
