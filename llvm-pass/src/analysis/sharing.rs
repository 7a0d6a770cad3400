//! What the threads of a team have in common: memory, and points at which they wait for each other.
//!
//! The program is taken to be free of data races. So between two such points, memory that a thread writes is its own,
//! and only memory that threads read can have several adding to its adjoint.

use super::{Facts, ObjectId, Origin, Shape};
use crate::ir::{Function, Note, Op, Set, Value};
use crate::prepare::{Callee, Program};
use crate::rules::{Effect, Row, Synchronisation};

/// How an instruction in a team may order its thread with the others. Code that cannot be seen may do anything.
pub fn synchronisation(program: &Program, at: Value) -> Option<Synchronisation> {
    if !(at.is_call() || at.is_atomic()) || !program.context_of(at).is_threaded {
        return None;
    }
    let may_order = match Shape::of(program, at) {
        Shape::Effect(_) => return Row::of_call(at)?.order,
        Shape::Opaque(Callee::Unknown | Callee::Inactive(_) | Callee::Indirect) => at.may_write(),
        _ if at.op() == Op::AtomicRmw => at.is_used() || !at.is_relaxed() || at.update().is_some(),
        _ => at.is_atomic() && (at.op() != Op::Load || at.is_used()),
    };
    may_order.then_some(Synchronisation::Both)
}

pub struct Sharing<'a> {
    facts: &'a Facts<'a>,
    /// The objects that a thread makes and no other can reach.
    private: Set<ObjectId>,
}

/// What is added to a shared adjoint arrives late, so all accesses to an object must agree on whether it is shared.
fn share_what_is_confused(facts: &Facts, private: &mut Set<ObjectId>) {
    let addresses = facts.program.live_instructions().flat_map(|at| match Shape::of(facts.program, at) {
        Shape::Load | Shape::Store | Shape::Update | Shape::Effect(Effect::Copy) | Shape::Opaque(Callee::Applied) => {
            Vec::from_iter(at.operands().skip(usize::from(at.op() == Op::Store)))
        }
        _ => Vec::new(),
    });
    let objects = |address: Value| Vec::from_iter(facts.objects_at(address));
    let mut groups = Vec::from_iter(addresses.map(objects).filter(|group| group.len() > 1));
    loop {
        let is_shared = |group: &mut Vec<ObjectId>| group.iter().any(|object| !private.contains(object));
        let shared = Vec::from_iter(groups.extract_if(.., is_shared).flatten());
        if shared.iter().filter(|object| private.remove(object)).count() == 0 {
            return;
        }
    }
}

impl<'a> Sharing<'a> {
    pub fn new(facts: &'a Facts<'a>) -> Sharing<'a> {
        let program = facts.program;
        let is_made_in_team = |&object: &ObjectId| match facts.origin(object) {
            Origin::Stack(maker) | Origin::Heap(maker) => program.context_of(maker).is_threaded,
            _ => false,
        };
        let (mut private, common): (Set<ObjectId>, Set<ObjectId>) = facts.objects().partition(is_made_in_team);
        if !private.is_empty() {
            let parameters =
                program.functions().filter(|team| team.note(Note::Team).is_some()).flat_map(|team| team.parameters());
            let passed = parameters.flat_map(|parameter| facts.referents(parameter)).map(|(object, _)| object);
            facts.reachable(common.into_iter().chain(passed)).iter().for_each(|object| _ = private.remove(object));
        }
        if !private.is_empty() && !program.module.is_for_device() {
            share_what_is_confused(facts, &mut private);
        }
        Sharing { facts, private }
    }

    /// Whether other threads may use what a function accesses at this address.
    pub fn is_shared(&self, function: Function, address: Value) -> bool {
        self.facts.program.instances[&function].context.is_threaded
            && self.facts.referents(address).any(|(object, _)| !self.private.contains(&object))
    }

    /// Whether a load's thread goes on to write the same address, which shows that no other is reading it.
    pub fn is_exclusive(&self, load: Value) -> bool {
        let is_quiet = |at: &Value| !(at.is_atomic() || at.is_call() && at.may_write());
        let mut following = std::iter::successors(load.next(), |at| at.next()).take(256).take_while(is_quiet);
        following.any(|at| {
            let is_same = at.op() == Op::Store && at.operand(1) == load.operand(0) && at.operand(0).ty() == load.ty();
            is_same && at.is_plain_access()
        })
    }
}
