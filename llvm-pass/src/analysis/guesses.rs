//! The functions that an indirect call may reach when its pointer comes from outside the request.
//!
//! Leaving one out is safe: a call that no guess matches stops the program if it is passed anything active.

use super::{Fact, Facts, ObjectId, Origin};
use crate::ir::{Function, GepStep, Op, Value};
use crate::prepare::{Program, suits};
use crate::request::{Request, Site};

/// The targets that each indirect call under a request's stub may have, and whether only their type says so.
pub fn indirect_targets(
    program: &Program,
    request: &Request,
    site: &Site,
    stub: Function,
) -> Vec<(Value, Function, bool)> {
    let calls = program.indirect_calls();
    if calls.is_empty() {
        return Vec::new();
    }
    let (facts, requested, mut targets) = (Facts::new(program, request, site), named_by(stub), Vec::new());
    for call in calls {
        let known = Vec::from_iter(facts.known_callees(call));
        // A call with targets of its own is mostly open by blur, and a guess that nests the request multiplies its code.
        let guesses = facts.guesses(call).into_iter().filter(|&it| known.is_empty() || !requests(it, &requested));
        targets.extend(known.iter().map(|&target| (call, target, false)).chain(guesses.map(|it| (call, it, true))));
    }
    targets
}

fn named_by(stub: Function) -> Vec<Function> {
    let functions = stub.instructions().into_iter().flat_map(Value::operands).filter_map(Value::as_function);
    functions.filter(|it| !it.is_declaration()).collect()
}

/// Whether a function makes a request whose stub names just these.
fn requests(function: Function, named: &[Function]) -> bool {
    let entries = function.call_sites().into_iter().filter_map(Value::callee).filter(|it| it.is_entry());
    let mut stubs = entries.filter_map(Request::in_entry).filter_map(|(call, _)| call.operand(0).as_function());
    !named.is_empty() && stubs.any(|stub| named_by(stub) == named)
}

/// Where in its table a Rust method's address is read. Only those loads are marked as invariant.
fn slot_in_table(call: Value) -> Option<i64> {
    let load = Some(call.called_value()).filter(|load| load.op() == Op::Load && load.has_metadata("invariant.load"))?;
    let address = Some(load.operand(0)).filter(|_| call.function().name().starts_with("_R"))?;
    match address.op() {
        Op::Gep => match address.gep_steps(call.function().module())[..] {
            [GepStep::Bytes(offset)] => Some(offset),
            _ => None,
        },
        _ => Some(0),
    }
}

fn is_in_slot(function: Function, slot: i64) -> bool {
    let holds = |table: Value| {
        let offset = |index: usize| function.module().offset_of(table.ty(), index as u64) as i64;
        table.operands().enumerate().any(|(index, member)| member == *function && offset(index) == slot)
    };
    function.users().into_iter().any(|user| user.is_constant() && user.ty().is_struct() && holds(user))
}

impl Facts<'_> {
    fn known_callees(&self, call: Value) -> impl Iterator<Item = Function> {
        let code = |(object, _)| if let Origin::Code(target) = self.origin(object) { Some(target) } else { None };
        self.targets(call.called_value()).filter_map(code)
    }

    /// The functions of another type that an indirect call may reach. It is never tested for them.
    pub(super) fn miscalled(&self, call: Value) -> impl Iterator<Item = Function> {
        self.known_callees(call).filter(move |&target| !suits(call, target))
    }

    /// Whether the callee could come upon anything that varies, through its arguments or by name.
    fn may_meet_reals(&self, call: Value) -> bool {
        let is_real = |fact: Fact| matches!(fact, Fact::Real(_) | Fact::Marked | Fact::Scrambled);
        let passed = call.arguments().into_iter().flat_map(|argument| self.targets(argument)).map(|(object, _)| object);
        let is_shared = |object: &ObjectId| matches!(self.origin(*object), Origin::Variable(_) | Origin::Unmarked);
        let visible = self.reachable(passed.chain(self.objects().filter(is_shared)));
        !self.site.variables.is_empty()
            || call.arguments().into_iter().any(|argument| self.of(argument).any(is_real))
            || visible.into_iter().any(|object| self.object(object).contents.any(is_real))
    }

    pub fn guesses(&self, call: Value) -> Vec<Function> {
        let (slot, matters) = (slot_in_table(call), self.is_open(call) && self.may_meet_reals(call));
        let candidates = self.program.library.address_taken.iter().copied();
        let candidates = candidates.filter(|it| matters && it.global_type() == call.call_type());
        // Rust's destructors are many, and are only ever called through a table.
        let is_destructor = |function: Function| function.name().contains("4core3ptr13drop_in_place");
        candidates.filter(|&it| slot.map_or_else(|| !is_destructor(it), |slot| is_in_slot(it, slot))).collect()
    }
}
