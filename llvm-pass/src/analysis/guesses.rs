//! The functions that an indirect call may reach when its pointer comes from outside the request.
//!
//! Leaving one out is safe: a call that no guess matches stops the program if it is passed anything active.

use super::{Fact, Facts, ObjectId, Origin};
use crate::ir::{Function, GepStep, Op, Value};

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
        let candidates = self.program.library.address_taken.iter().copied().filter(|_| matters);
        // Rust's destructors are many, and are only ever called through a table.
        let is_destructor = |function: Function| function.name().contains("4core3ptr13drop_in_place");
        candidates.filter(|&it| slot.map_or_else(|| !is_destructor(it), |slot| is_in_slot(it, slot))).collect()
    }
}
