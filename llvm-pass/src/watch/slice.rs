//! A survey only has to take the function's path and compute its addresses. Most arithmetic decides neither.
//!
//! A write of reals that vary is left out if nothing that is needed can read it, and so is what only served that write.

use super::calls::Acts;
use crate::analysis::{Fact, Facts, ObjectId, Shape, accesses_of};
use crate::ir::{Op, OrderedSet, Set, Value};
use crate::prepare::Callee;
use crate::request::{ArrayRule, flags};
use crate::rules::{Effect, effect_of};

struct Slice<'a> {
    facts: &'a Facts<'a>,
    needed: OrderedSet<Value>,
    /// The objects whose reals are needed.
    read: Set<ObjectId>,
}

impl<'a> Slice<'a> {
    /// Memory that was there before may all overlap.
    fn read(&mut self, objects: impl IntoIterator<Item = ObjectId>) {
        let facts = self.facts;
        let is_shared = |object: ObjectId| facts.origin(object).is_old() || facts.object(object).is_exposed;
        for object in objects {
            if self.read.insert(object) && is_shared(object) {
                self.read.extend(facts.objects().filter(|&it| is_shared(it)));
            }
        }
    }

    fn read_all_given(&mut self, at: Value) {
        self.read(self.facts.reachable(at.operands().flat_map(|operand| self.facts.objects_at(operand))));
    }

    fn follow(&mut self, value: Value) {
        let facts = self.facts;
        if value.is_parameter() {
            let index = value.function().parameters().iter().position(|&it| it == value);
            self.needed.extend(value.function().callers().into_iter().filter_map(|call| Some(call.operand(index?))));
        } else if value.is_instruction() {
            let is_real = |fact| matches!(fact, Fact::Real(_) | Fact::Marked | Fact::Scrambled);
            match Shape::of(facts.program, value) {
                Shape::Call(callee) => {
                    return self.needed.extend(callee.instructions().into_iter().filter(|at| at.op() == Op::Ret));
                }
                Shape::Load | Shape::Update if value.ty().is_real() || facts.of(value).any(is_real) => {
                    self.read(self.facts.objects_at(value.operand(0)))
                }
                Shape::Effect(Effect::Copy) => self.read(self.facts.objects_at(value.operand(1))),
                Shape::Effect(Effect::Allocate(_) | Effect::Free | Effect::Fill(_) | Effect::Pass) => {}
                Shape::Effect(_) | Shape::Opaque(_) if value.may_read() => self.read_all_given(value),
                _ => {}
            }
            self.needed.extend(value.operands());
        }
    }

    /// Whether an instruction matters only if what it writes is read.
    fn only_writes_reals(&self, at: Value, acts: &Acts) -> bool {
        match Shape::of(self.facts.program, at) {
            Shape::Store => at.is_plain_access() && at.operand(0).ty().is_real() && self.facts.varies(at.operand(0)),
            Shape::Opaque(Callee::Applied) => {
                let mut written = ArrayRule::of(at).arrays.into_iter().filter(|array| array.is(flags::WRITES));
                written.all(|array| self.facts.array_varies(&array)) && acts.variables.iter().all(|it| it.0 != at)
            }
            _ => false,
        }
    }

    /// A run that ends early leaves its memory to the program, and its dead ends may read what they are given.
    fn keep_dead_ends(&mut self) {
        let program = self.facts.program;
        for function in program.functions() {
            let blocks = function.blocks().into_iter().filter(|&block| !program.cfg(function).is_live(block));
            for at in blocks.flat_map(|block| block.instructions()) {
                self.needed.extend(at.operands());
                if at.callee().and_then(effect_of) != Some(Effect::Free) && at.op() != Op::ICmp {
                    self.read_all_given(at);
                }
                self.read(at.is_call().then_some(ObjectId::UNMARKED));
            }
        }
        let leaves = |at: Value| at.is_call() && at.may_unwind() && !matches!(program.callee(at), Callee::Body(_));
        self.read(program.live_instructions().any(leaves).then_some(ObjectId::UNMARKED));
    }
}

/// The instructions that a survey can do without.
pub(super) fn unneeded(facts: &Facts, acts: &Acts) -> OrderedSet<Value> {
    let mut slice = Slice { facts, needed: OrderedSet::default(), read: Set::default() };
    let (mut optional, mut conditional) = (OrderedSet::default(), Vec::new());
    slice.keep_dead_ends();
    for at in facts.program.live_instructions() {
        let (accesses, shape) = (accesses_of(facts, at), Shape::of(facts.program, at));
        slice.needed.extend(accesses.iter().flat_map(|access| [access.start, access.bytes]));
        let is_optional = slice.only_writes_reals(at, acts);
        if is_optional || matches!(shape, Shape::Effect(Effect::Copy)) {
            conditional.extend(accesses.into_iter().filter(|access| access.writes));
            optional.extend(is_optional.then_some(at));
        } else if matches!(shape, Shape::Call(_)) || at.op() == Op::Ret {
            slice.needed.extend(at.operands().filter(|operand| !operand.ty().is_real()));
        } else if at.ty().is_real() && (!at.may_write() || matches!(shape, Shape::Arithmetic(_))) {
            optional.insert(at);
        } else if at.may_write() || at.ty().is_void() {
            slice.needed.insert(at);
        }
    }
    let mut next = 0;
    while next < slice.needed.len() {
        while let Some(&value) = slice.needed.get_index(next) {
            slice.follow(value);
            next += 1;
        }
        let seen =
            conditional.iter().filter(|write| slice.facts.objects_at(write.start).any(|it| slice.read.contains(&it)));
        slice.needed.extend(Vec::from_iter(seen.map(|write| write.at)));
    }
    optional.retain(|at| !slice.needed.contains(at));
    optional
}
