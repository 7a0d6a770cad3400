//! Keeps `Facts` near-linear, by merging objects into unmarked memory once a budget of steps has run out.
//!
//! What is slow is a pointer that may point into many objects. Past the budget, the objects of such a crowd are merged.
//! Each further budget makes a smaller number a crowd, down to one, where a value has a bounded number of facts.
//!
//! A merged object has no shadow of its own. The map keeps its derivatives by address, as it does those of unmarked
//! memory, and they are cleared where it is allocated. That is slower, and right whatever the object holds.

use super::solver::{Cell, Worklist};
use super::{Fact, Facts, ObjectId, Offsets, Origin, Pieces, Want, layout};
use crate::ir::Value;
use crate::prepare::Callee;
use crate::request::{Marked, Mode, Request};
use crate::rules::Effect;

/// A step is the handling of one fact. Steps are counted, not seconds, so that a build can be reproduced.
const STEPS_FOR_ANY_PROGRAM: usize = 3_000_000;
const STEPS_AN_INSTRUCTION: usize = 100;

/// How many times that a request gets if merging might make it stop, and not only run slower.
const PATIENCE: usize = 50;

/// How many objects are a crowd, at each level of `Precision`.
const CROWDS: [usize; 4] = [usize::MAX, 8, 3, 1];

/// How far the analyses of one request have had to give way. Each goes on from where the last did.
#[derive(Default)]
pub struct Precision {
    level: std::cell::Cell<usize>,
}

impl Precision {
    /// The floor, which the tests ask for.
    pub fn lowest() -> Precision {
        Precision { level: (CROWDS.len() - 1).into() }
    }

    pub fn is_full(&self) -> bool {
        self.level.get() == 0
    }

    /// Makes a smaller number a crowd.
    pub(super) fn lower(&self) {
        self.level.set((self.level.get() + 1).min(CROWDS.len() - 1));
    }
}

impl Facts<'_> {
    pub(super) fn spend(&self, steps: usize) {
        self.steps.set(self.steps.get() + steps);
    }

    /// Merged memory has no shadow for marked memory to point at, and cannot be kept apart for a rule's handle.
    fn may_need_objects(&self, request: &Request) -> bool {
        let (module, parameters) = (self.program.module, self.program.root().parameters());
        let may_hold_pointers = |marked: &Marked| {
            let declared =
                self.site.types.iter().find(|it| it.0 == marked.index).map(|it| layout::of_type(module, it.1));
            let is_untyped = marked.pointee.is_none() && parameters[marked.index].ty().is_pointer();
            is_untyped && declared.is_none_or(|layout| layout.has(Want::Link) || layout.has(Want::Raw))
        };
        (request.mode == Mode::Forward && request.marked.iter().any(may_hold_pointers)) || self.has_handles()
    }

    /// The steps for one solution. Once the first budget has run out, little is lost by hurrying on, and the floor
    /// takes what it needs.
    pub(super) fn budget(&self, request: &Request, instructions: usize) -> usize {
        let budget = STEPS_FOR_ANY_PROGRAM + STEPS_AN_INSTRUCTION * instructions;
        match self.precision.level.get() {
            0 if self.may_need_objects(request) => PATIENCE * budget,
            0 => budget,
            level if level + 1 < CROWDS.len() => budget / 3,
            _ => usize::MAX,
        }
    }

    /// Whether any object is merged.
    pub fn is_coarse(&self) -> bool {
        self.is_coarse
    }

    /// The object that stands for this one.
    pub fn stand_in(&self, object: ObjectId) -> ObjectId {
        if self.object(object).is_merged { ObjectId::UNMARKED } else { object }
    }

    /// The origins of an object, which for unmarked memory include those of all that is merged into it.
    pub fn origins(&self, object: ObjectId) -> impl Iterator<Item = Origin> {
        let others = self.objects().take_while(move |_| object == ObjectId::UNMARKED && self.is_coarse);
        others.filter(|&it| self.object(it).is_merged).chain([object]).map(|it| self.origin(it))
    }

    /// Whether an object may be gone before the reverse sweep.
    pub fn is_short_lived(&self, object: ObjectId) -> bool {
        self.origins(object).any(|origin| match origin {
            Origin::Stack(slot) => slot.function() != self.program.root() || !slot.is_static_alloca(),
            Origin::Heap(call) => self.allocates_shadow(call),
            origin => matches!(origin, Origin::Tape(_)),
        })
    }

    fn allocates_shadow(&self, call: Value) -> bool {
        matches!(self.program.callee(call), Callee::Known(Effect::Allocate(how)) if how.is_shadow)
    }

    /// Whether an instruction makes an object that is merged.
    pub fn makes_merged(&self, maker: Value) -> bool {
        let is_merged = |origin| self.objects.get(&(origin, 0)).is_some_and(|object| object.is_merged);
        is_merged(Origin::Stack(maker)) || is_merged(Origin::Heap(maker))
    }

    pub(super) fn as_merged(&self, (at, fact): (Offsets, Fact)) -> (Offsets, Fact) {
        match fact {
            Fact::Link(object, _) if self.object(object).is_merged => {
                (at, Fact::Link(ObjectId::UNMARKED, Offsets::ZERO))
            }
            _ => (at, fact),
        }
    }

    /// Threads pass addresses to each other through the allocator, in an order that the reverse sweep does not keep. An
    /// inner request's own memory is followed by its shadows.
    fn can_merge(&self, object: ObjectId) -> bool {
        let program = self.program;
        match self.origin(object) {
            _ if self.object(object).is_merged || program.module.is_for_device() => false,
            Origin::Stack(slot) => !program.context_of(slot).is_threaded,
            Origin::Heap(call) => !program.context_of(call).is_threaded && !self.allocates_shadow(call),
            Origin::Variable(global) => !global.is_thread_local(),
            Origin::Constant(_) | Origin::Code(_) => true,
            Origin::Unmarked | Origin::Given | Origin::Marked(_) | Origin::Tape(_) => false,
        }
    }

    /// Merges the objects that these pieces point into, if they are a crowd.
    pub(super) fn without_crowd(&mut self, pieces: Pieces<Fact>, work: &mut Worklist) -> Pieces<Fact> {
        if self.precision.is_full() {
            return pieces;
        }
        let linked = pieces.iter().filter_map(|(_, fact)| if let Fact::Link(it, _) = fact { Some(it) } else { None });
        let mut objects = Vec::from_iter(linked);
        objects.dedup();
        objects.retain(|&object| self.can_merge(object));
        // A pointer that may go to the map gains little from a shadow, and costs a test.
        let is_doubtful =
            self.is_coarse && pieces.any(|it| matches!(it, Fact::Foreign | Fact::Link(ObjectId::UNMARKED, _)));
        if objects.len() >= CROWDS[self.precision.level.get()] || is_doubtful {
            objects.into_iter().for_each(|object| self.merge(object, work));
        }
        pieces.iter().map(|piece| self.as_merged(piece)).collect()
    }

    fn merge(&mut self, object: ObjectId, work: &mut Worklist) {
        let held = std::mem::take(&mut self.objects[object.0].contents);
        (self.objects[object.0].is_merged, self.is_coarse) = (true, true);
        let anywhere = Vec::from_iter(held.iter().map(|(_, fact)| self.as_merged((Offsets::ANY, fact))));
        work.grew(Cell::Object(object));
        self.note_keeper(None, &held, work);
        if self.objects[ObjectId::UNMARKED.0].contents.absorb(anywhere) {
            work.grew(Cell::Object(ObjectId::UNMARKED));
        }
    }

    pub(super) fn merged_origins(&self) -> Vec<Origin> {
        self.objects().filter(|&object| self.object(object).is_merged).map(|object| self.origin(object)).collect()
    }

    pub(super) fn merge_all(&mut self, origins: &[Origin], work: &mut Worklist) {
        for &origin in origins {
            let object = self.object_for(origin, 0);
            self.merge(object, work);
        }
    }

    /// Merges what is a crowd at the next level.
    pub(super) fn give_way(&mut self, work: &mut Worklist) {
        self.precision.lower();
        let parameters = self.program.functions().flat_map(|function| function.parameters());
        for value in Vec::from_iter(parameters.chain(self.program.live_instructions())) {
            self.without_crowd(self.of(value).clone(), work);
        }
    }

    /// Has all that pointed into a merged object point into unmarked memory.
    pub(super) fn forget_merged(&mut self) {
        if !self.is_coarse {
            return;
        }
        let restated = |facts: &Self, pieces: &Pieces<Fact>| pieces.iter().map(|it| facts.as_merged(it)).collect();
        self.values = self.values.iter().map(|(&value, pieces)| (value, restated(self, pieces))).collect();
        self.results = self.results.iter().map(|(&function, pieces)| (function, restated(self, pieces))).collect();
        for object in self.objects() {
            self.objects[object.0].contents = restated(self, &self.object(object).contents);
        }
    }
}
