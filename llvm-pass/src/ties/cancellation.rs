//! Finds the differences that may be of a value and itself, as in a particle's distance from itself.
//!
//! A doubt is a NaN, so it would not cancel on its two ways back from `x[i] - x[i]`. Such a difference gets no slope.

use super::influence::Influence;
use super::magnitudes::returns_of;
use super::{is_pure, restate};
use crate::analysis::{Facts, ObjectId, Shape};
use crate::ir::{Block, Builder, IntTest, Map, Op, Set, Value};
use crate::rules::Effect;
use std::collections::VecDeque;

const DEEPEST: usize = 3;
/// How often a difference may have been stored on its way to a tie.
const MOST_STORES: usize = 3;
/// The instructions that may lie between a load and its difference.
const FARTHEST: usize = 400;

/// The pairs of loads from which two values are computed alike.
pub struct Sources(Vec<[Value; 2]>);

impl Sources {
    pub fn of(one: Value, other: Value) -> Option<Sources> {
        fn pair(one: Value, other: Value, depth: usize, loads: &mut Vec<[Value; 2]>) -> bool {
            let is_alike = one.is_instruction() && other.is_instruction() && one.is_same_operation(other);
            if one != other && is_alike && one.op() == Op::Load {
                loads.push([one, other]);
                return true;
            }
            let operands = || std::iter::zip(one.operands(), other.operands());
            one == other
                || (is_alike && depth > 0 && is_pure(one) && operands().all(|it| pair(it.0, it.1, depth - 1, loads)))
        }
        let mut loads = Vec::new();
        pair(one, other, DEEPEST, &mut loads).then_some(Sources(loads))
    }

    pub fn are_same(&self, builder: &Builder) -> Value {
        let tests = self.0.iter().map(|[one, other]| builder.compare(IntTest::Equal, one.address(), other.address()));
        tests.fold(builder.module.bool(true), |all, next| builder.binary(Op::And, all, next))
    }
}

/// Whether nothing can change what a load has read before a later instruction runs.
fn stays_until(facts: &Facts, load: Value, end: Value) -> bool {
    let is_private = |id: ObjectId| {
        let leads_there =
            |&index: &usize| facts.referents(facts.program.root().parameters()[index]).any(|it| it.0 == id);
        let is_apart_by_rule = || facts.origin(id).is_marked() && facts.site.apart.iter().any(leads_there);
        !facts.object(id).is_exposed && (!facts.origin(id).is_old() || is_apart_by_rule())
    };
    let is_apart = |(written, _): (ObjectId, _)| {
        facts.referents(load.address()).all(|(read, _)| read != written && (is_private(read) || is_private(written)))
    };
    let is_harmless = |at: Value| match Shape::of(facts.program, at) {
        Shape::Store => facts.referents(at.address()).all(is_apart),
        Shape::Effect(Effect::Copy | Effect::Fill(_) | Effect::Free) => facts.referents(at.operand(0)).all(is_apart),
        Shape::Effect(Effect::Allocate(_) | Effect::Inspect) => true,
        _ => is_pure(at) || !at.may_write(),
    };
    let (mut seen, mut pending) = (Set::from_iter([load]), vec![end]);
    while let Some(at) = pending.pop() {
        let is_live = |block: &Block| facts.program.cfg(at.function()).is_live(*block);
        let ends = || at.block().predecessors().into_iter().filter(is_live).map(|block| block.terminator()).collect();
        pending.extend(at.previous().map_or_else(ends, |it| vec![it]).into_iter().filter(|&it| seen.insert(it)));
        if seen.len() > FARTHEST || !is_harmless(at) {
            return false;
        }
    }
    load.is_plain_access()
}

/// One array may be given twice, with two shadows or with one.
fn share_shadows(facts: &Facts, loads: [Value; 2]) -> bool {
    let [one, other] = loads.map(|load| Set::from_iter(facts.referents(load.address()).map(|it| it.0)));
    let is_one_object = one.len() == 1 && one == other && !one.contains(&ObjectId::MARKED);
    is_one_object || loads[0].address().gep_base() == loads[1].address().gep_base()
}

/// It must see the code before trials are put in.
pub fn differences_that_may_cancel(facts: &Facts) -> Map<Value, Sources> {
    let with_sources = |difference: Value| {
        let sources = Sources::of(difference.operand(0), difference.operand(1))?;
        let cancels = |&loads: &[Value; 2]| {
            share_shadows(facts, loads) && loads.iter().all(|&it| stays_until(facts, it, difference))
        };
        sources.0.iter().all(cancels).then_some((difference, sources))
    };
    facts
        .program
        .live_instructions()
        .filter(|&at| at.op() == Op::FSub && facts.varies(at))
        .filter_map(with_sources)
        .collect()
}

/// Sees to the first such difference on each way back from some values, to which doubts are sent.
pub fn cancel_behind(influence: &Influence, doubted: Vec<Value>, mut differences: Map<Value, Sources>) {
    let facts = influence.activity.facts;
    let (mut seen, mut read, mut found) = (Set::default(), Set::default(), Vec::new());
    let mut pending = VecDeque::from_iter(doubted.into_iter().map(|value| (value, MOST_STORES)));
    while let Some((at, stores)) = pending.pop_front() {
        if at.is_constant() || at.ty().is_pointer() || !seen.insert(at) {
            continue;
        } else if let Some(sources) = differences.remove(&at) {
            found.push((at, sources));
            continue;
        }
        let mut follow_writes = |address: Value| {
            let objects = facts.referents(address).map(|it| it.0).filter(|&it| stores > 0 && read.insert(it));
            pending.extend(objects.flat_map(|it| influence.writes_to(it)).map(|&write| (write, stores - 1)));
            Vec::new()
        };
        let operands = match at.is_instruction().then(|| Shape::of(facts.program, at)) {
            None => facts.program.arguments_for(at).into_iter().map(|it| it.1).collect(),
            Some(Shape::Call(callee)) => returns_of(callee).map(|ret| ret.operand(0)).collect(),
            Some(Shape::Load) => follow_writes(at.address()),
            Some(Shape::Effect(Effect::Copy)) => follow_writes(at.operand(1)),
            Some(Shape::Store) => vec![at.operand(0)],
            Some(_) => at.operands().filter(|&it| facts.varies(it)).collect(),
        };
        operands.into_iter().for_each(|it| pending.push_front((it, stores)));
    }
    for (difference, sources) in found {
        restate(difference, |builder| builder.select(sources.are_same(builder), difference.ty().zero(), difference));
    }
}
