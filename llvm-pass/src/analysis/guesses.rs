//! The functions that an indirect call may reach when its pointer comes from outside the request.
//!
//! Leaving one out is safe: a call that no guess matches stops the program if it is passed anything active.

use super::{Fact, Facts, ObjectId, Origin, Precision};
use crate::diagnostic::Checked;
use crate::ir::{Function, GepStep, Op, Value};
use crate::prepare::{Candidate, Preparation, suits};
use crate::request::{Request, Site};

/// Completes the copies under a request's stub with the targets of their indirect calls. `Facts` finds those, round by
/// round, so long as that stays within its budget. After that, types alone do.
pub fn add_indirect_targets(
    preparation: &mut Preparation,
    request: &Request,
    site: &Site,
    stub: Function,
    precision: &Precision,
) -> Checked<()> {
    let (requested, sees_all, mut steps) = (named_by(stub), preparation.expects_checkpoints(), 0);
    // A call with targets of its own is mostly open by blur, and a guess that nests the request multiplies its code.
    let is_plain = |function: &Function| !requests(*function, &requested);
    let guess = |function| Candidate { function, is_guess: true };
    loop {
        preparation.complete()?;
        let program = preparation.program();
        let calls = program.indirect_calls();
        if calls.is_empty() {
            return Ok(());
        }
        let comparisons: usize = calls.iter().map(|&call| program.library.callable_by(call).len()).sum();
        let Some(facts) = Facts::exact(&program, request, site, precision, steps + comparisons) else {
            let plain = Vec::from_iter(program.library.address_taken.values().flatten().copied().filter(is_plain));
            return preparation.add_guesses(slot_in_table, |call| of_type(&plain, call).map(guess).collect());
        };
        steps += facts.steps.get() + comparisons;
        let candidates = |call: Value| {
            let known = Vec::from_iter(facts.known_callees(call));
            let guesses = facts.guesses(call, sees_all).filter(|it| known.is_empty() || is_plain(it));
            let sure = known.iter().map(|&function| Candidate { function, is_guess: false });
            (call, Vec::from_iter(sure.chain(guesses.map(guess))))
        };
        let found = Vec::from_iter(calls.into_iter().map(candidates));
        if !found.iter().fold(false, |is_new, (call, candidates)| preparation.add_targets(*call, candidates) | is_new) {
            return Ok(());
        }
    }
}

/// The functions among these that suit a call.
fn of_type(functions: &[Function], call: Value) -> impl Iterator<Item = Function> {
    // Rust's destructors are many, and are only ever called through a table.
    let is_destructor = |function: Function| function.name().contains("4core3ptr13drop_in_place");
    let slot = slot_in_table(call);
    let may_be_called = move |it: Function| slot.map_or_else(|| !is_destructor(it), |slot| is_in_slot(it, slot));
    functions.iter().copied().filter(move |&it| suits(call, it) && may_be_called(it))
}

/// The functions with a body that a stub names.
pub fn named_by(stub: Function) -> Vec<Function> {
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
        self.referents(call.called_value()).filter_map(code)
    }

    /// The functions of another type that an indirect call may reach. It is never tested for them.
    pub(super) fn miscalled(&self, call: Value) -> impl Iterator<Item = Function> {
        self.known_callees(call).filter(move |&target| !suits(call, target))
    }

    /// Whether the callee could come upon anything that varies, through its arguments or by name.
    fn may_meet_reals(&self, call: Value) -> bool {
        let is_real = |fact: Fact| matches!(fact, Fact::Real(_) | Fact::Marked | Fact::Scrambled);
        let passed =
            call.arguments().into_iter().flat_map(|argument| self.referents(argument)).map(|(object, _)| object);
        let is_shared = |object: &ObjectId| matches!(self.origin(*object), Origin::Variable(_) | Origin::Unmarked);
        let visible = self.reachable(passed.chain(self.objects().filter(is_shared)));
        !self.site.variables.is_empty()
            || call.arguments().into_iter().any(|argument| self.of(argument).any(is_real))
            || visible.into_iter().any(|object| self.object(object).contents.any(is_real))
    }

    /// A replay must `see_all` that a loop calls.
    fn guesses(&self, call: Value, sees_all: bool) -> impl Iterator<Item = Function> {
        let matters = self.is_open(call) && (sees_all || self.may_meet_reals(call));
        of_type(if matters { self.program.library.callable_by(call) } else { &[] }, call)
    }
}
