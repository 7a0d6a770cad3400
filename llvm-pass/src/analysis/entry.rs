//! Cuts the memory that exists on entry into several objects, where a rule of the language keeps them apart.
//!
//! What a function changes through a `restrict` pointer, or a Fortran dummy argument, it reaches by no other way.
//!
//! No two allocatables share their elements. A pointer from outside may still lead to those, so they are exposed, as
//! a variable is. Their descriptor gives nothing else until a pointer from outside may have been stored over it.

use super::facts::Referent;
use super::{Activity, Fact, Facts, ObjectId, Offsets, Origin, Pieces, Shape};
use crate::diagnostic::{Remark, line_of};
use crate::ir::Value;
use crate::request::ArrayRule;
use crate::request::flags::{HANDLE, POINTERS};
use crate::rules::Effect;
use crate::rules::allocatables::{Allocatable, allocatables_of};

/// Allocatables within allocatables. A type may hold its own kind.
const DEEPEST_COMPONENT: usize = 3;
const MOST_REMARKS: usize = 10;

impl Facts<'_> {
    pub(super) fn has_handles(&self) -> bool {
        let calls = self.program.live_instructions().filter(|at| at.callee().is_some_and(ArrayRule::is_stated_by));
        calls.map(ArrayRule::of).any(|rule| rule.has(HANDLE | POINTERS))
    }

    pub(super) fn new_given(&mut self) -> ObjectId {
        self.object_for(Origin::Given, self.objects.len())
    }

    /// Gives a holder, whose elements start at `starts`, an object for each of its allocatables.
    pub(super) fn add_allocatables(&mut self, holder: ObjectId, starts: Offsets, all: Vec<Allocatable>, depth: usize) {
        for Allocatable { offset, elements, .. } in all {
            let (object, at) = (self.new_given(), starts + Offsets::exactly(offset));
            self.objects[object.0].is_exposed = true;
            self.objects[holder.0].contents.add(at, Fact::Link(object, Offsets::ZERO));
            self.objects[holder.0].descriptors.push(at);
            if let Some((bytes, inner)) = elements.and_then(allocatables_of).filter(|_| depth < DEEPEST_COMPONENT) {
                self.add_allocatables(object, Offsets::elements(bytes.max(1), None), inner, depth + 1);
            }
        }
    }

    /// Notes that these pieces are stored to an object, and says whether that changes what its descriptors may give.
    pub(super) fn overwrite_descriptors(&mut self, (object, offsets): Referent, pieces: &Pieces<Fact>) -> bool {
        let is_hit = |at: &Offsets| pieces.meets(*at - offsets, 8, |fact| fact == Fact::Foreign);
        let (count, descriptors) = (self.object(object).descriptors.len(), &mut self.objects[object.0].descriptors);
        descriptors.retain(|at| !is_hit(at));
        descriptors.len() < count
    }

    /// Whether the first word at a referent is no pointer from outside.
    pub(super) fn starts_descriptor(&self, (object, offsets): Referent) -> bool {
        let holder = self.object(object);
        let is_safe = !holder.is_exposed || !self.object(ObjectId::UNMARKED).descriptors.is_empty();
        is_safe && holder.descriptors.iter().any(|at| at.contains(offsets))
    }
}

impl Activity<'_> {
    /// The writes through a pointer from outside that make all unmarked memory count as active.
    pub fn blurring_writes(&self) -> Vec<Remark> {
        let facts = self.facts;
        let is_blurring = |&at: &Value| {
            let is_write = matches!(Shape::of(facts.program, at), Shape::Store | Shape::Effect(Effect::Copy));
            is_write
                && facts.may_point_to(self.extent(at).0, |it| it == Origin::Unmarked)
                && self.of_write(at).wants_derivative()
        };
        let text = "this may write to any unmarked memory, so none of that counts as constant";
        let lines = facts.program.live_instructions().filter(is_blurring).filter_map(line_of);
        lines.take(MOST_REMARKS).map(|line| (line, text.to_owned())).collect()
    }
}
