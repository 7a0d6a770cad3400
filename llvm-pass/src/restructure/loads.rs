//! Tells later stages what the analyses know of loads: that some read only constants, and which stores cannot touch them.

use super::Input;
use crate::analysis::{Fact, Facts, Origin, Shape, accesses_of};
use crate::diagnostic::Remark;
use crate::ir::{Block, Function, Note, Op, OrderedSet, Set, Tag, Value};
use crate::rules::Effect;

fn is_unmarked_or_variable(origin: Origin) -> bool {
    origin.is_old() && !origin.is_marked()
}

/// Whether an instruction itself may leave anything that varies in older memory that is not marked.
fn taints(facts: &Facts, at: Value) -> bool {
    let may_vary =
        at.op() != Op::Store || facts.of(at.operand(0)).any(|it| !matches!(it, Fact::Foreign | Fact::Link(..)));
    let writes = || accesses_of(facts, at).into_iter().filter(|access| access.writes);
    at.may_write() && may_vary && writes().any(|write| facts.may_point_to(write.start, is_unmarked_or_variable))
}

/// The instructions that run before any which taints.
fn before_taint(facts: &Facts) -> Vec<Value> {
    let program = facts.program;
    let mut tainting: Set<Value> = program.live_instructions().filter(|&at| taints(facts, at)).collect();
    let (mut holders, mut next) = (OrderedSet::from_iter(tainting.iter().map(|at| at.function())), 0);
    while let Some(&holder) = holders.get_index(next) {
        let calls =
            Vec::from_iter(holder.callers().into_iter().filter(|it| program.instances.contains_key(&it.function())));
        holders.extend(calls.iter().map(|call| call.function()));
        tainting.extend(calls);
        next += 1;
    }
    // Other threads may be anywhere in their region.
    let teams = holders.into_iter().filter(|holder| holder.note(Note::Team).is_some());
    let mut pending =
        Vec::from_iter(tainting.iter().filter_map(|at| at.next()).chain(teams.map(|it| it.entry().first())));
    pending.extend(tainting.iter().filter(|at| at.op() == Op::Invoke).flat_map(|at| at.successors()).map(Block::first));
    let mut after = Set::default();
    while let Some(at) = pending.pop() {
        if after.insert(at) {
            let callee = at.callee().filter(|callee| program.instances.contains_key(callee));
            let onward =
                at.next().map_or_else(|| at.successors().into_iter().map(Block::first).collect(), |it| vec![it]);
            pending.extend(onward.into_iter().chain(callee.map(|callee| callee.entry().first())));
        }
    }
    program.live_instructions().filter(|at| !after.contains(at)).collect()
}

/// Tags the loads and copies that only seem to vary, since `Facts` knows nothing of order. Returns their functions.
fn tag_pristine(&Input { activity, .. }: &Input) -> Vec<Function> {
    let facts = activity.facts;
    let is_due = |at: &Value| {
        let (source, wants) = match Shape::of(facts.program, *at) {
            Shape::Load => (at.operand(0), activity.of(*at).clone()),
            Shape::Effect(Effect::Copy) => (at.operand(1), activity.of_source(*at, &activity.of_write(*at))),
            _ => return false,
        };
        wants.wants_derivative() && !facts.may_point_to(source, |origin| !is_unmarked_or_variable(origin))
    };
    let early = if facts.program.live_instructions().any(|at| is_due(&at)) { before_taint(facts) } else { Vec::new() };
    early.into_iter().filter(is_due).inspect(|at| at.set_tag(Tag::Pristine, 1)).map(Value::function).collect()
}

/// Gives a function's accesses alias scopes, if LLVM may then drop a load or move one out of its loop.
fn separate(&Input { activity, overwrites, .. }: &Input, function: Function) -> bool {
    let (cfg, mut addresses) = (activity.facts.program.cfg(function), Set::default());
    let class_of = |at: Value| Some((at, *overwrites.local_classes.get(&at)?));
    let accesses = Vec::from_iter(cfg.live_instructions().into_iter().filter_map(class_of));
    let is_spare = |&(at, _): &(Value, usize)| {
        let is_fixed = cfg.loop_of(at.block()).is_some_and(|id| cfg.is_invariant(at.address(), id));
        (!addresses.insert(at.address()) || is_fixed) && at.op() == Op::Load
    };
    let is_due = accesses.iter().any(|it| it.1 != accesses[0].1) && accesses.iter().any(is_spare);
    is_due.then(|| function.module().separate(&accesses)).is_some()
}

pub fn spare_loads(input: &Input, _: &mut Vec<Remark>) -> Vec<Function> {
    let separated = input.activity.facts.program.functions().filter(|&function| separate(input, function));
    OrderedSet::from_iter(tag_pristine(input).into_iter().chain(separated)).into_iter().collect()
}
