//! Pointers in marked memory that the function changes, as when it swaps two time levels.
//!
//! Forward mode does the same to the user's shadow. Reverse mode leaves that as it is, and keeps the new links apart, so
//! each gradient arrives where its memory was paired on entry. A seed cannot follow its pointer, since nothing says how
//! long it is. So if a pointer ends up changed, the seeds must be seen to lie elsewhere.

use super::Lineariser;
use super::memory::Place;
use super::twins::reinterpret;
use crate::analysis::{ObjectId, Pieces, RELINKING, Want};
use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, IntTest, Op, Value};
use crate::request::SEEDS_TAKEN;
use crate::runtime::{self, Operation, Plane};

/// A merged object has no shadow for the user's to point at.
const RELINKING_MERGED: &str = "this request is too tangled to follow a pointer that is stored to marked memory";
const MOVED_SEEDS: &str =
    "the function leaves a pointer in marked memory changed, and the seeds behind it cannot follow";

impl Lineariser<'_, '_> {
    /// Why the pointers in marked memory must stay as they are, if they must.
    pub(super) fn relinking_fault(&self) -> Option<&'static str> {
        match self.is_reverse() {
            true => self.activity.relinking.is_none().then_some(RELINKING),
            false => self.activity.facts.is_coarse().then_some(RELINKING_MERGED),
        }
    }

    pub(super) fn forbid_relinking(&self, builder: &Builder, store: Value, place: Place, is_users: Value, fault: &str) {
        if is_users.is_zero() || !self.activity.may_relink(store) {
            return;
        }
        let bits = self.module.int(8 * self.module.size_of(store.operand(0).ty()) as u32);
        let old = builder.load(bits, place.primal);
        old.set_alignment(1);
        let (old, new) = (builder.freeze(old), reinterpret(builder, store.operand(0), bits));
        let changes = builder.compare(IntTest::Unequal, old, new);
        self.stop_if(builder, builder.binary(Op::And, is_users, changes), fault, store);
    }

    /// Reverse mode: what a store of pointers does to their links if it goes to marked memory.
    pub(super) fn relink(&mut self, builder: &Builder, store: Value, place: Place, is_users: Value, twin: Value) {
        let (module, bytes) = (self.module, self.module.size_of(twin.ty()));
        if let Some(fault) = self.relinking_fault().or((bytes % 8 != 0).then_some(RELINKING)) {
            return self.forbid_relinking(builder, store, place, is_users, fault);
        }
        if is_users.is_zero() {
            return;
        }
        let [primal, shadow] = [store.operand(0), twin].map(|value| {
            let slot = builder.slot(value.ty());
            builder.store(value, slot);
            slot
        });
        let [to, from] =
            [self.located(Plane::Links, place.primal, store), Place { primal, shadow, is_none: module.bool(false) }];
        let rest = [
            module.pointer().zero(),
            builder.select(is_users, module.i64(bytes as i64), module.i64(0)),
            module.bool(true),
        ];
        Operation::MoveLinksApart
            .build(builder, &[&[self.context; 2][..], &to.arguments(), &from.arguments(), &rest].concat());
    }

    pub(super) fn note_seeds(&mut self, builder: &Builder, address: Value, wants: &Pieces<Want>, bytes: Value) {
        let is_behind_pointer = self.activity.facts.referents(address).any(|(object, _)| object == ObjectId::MARKED);
        if self.activity.relinking.is_some_and(|it| it.has_plain_result)
            && is_behind_pointer
            && wants.wants_derivative()
            && !wants.has(Want::Link)
        {
            let place = self.place(address);
            let bytes = builder.select(place.is_none, self.module.i64(0), bytes);
            runtime::call(builder, "note_seeds", &[self.context, place.shadow, bytes]);
        }
    }

    pub(super) fn take_seeds(&self, hint: Value) {
        if hint.calls(SEEDS_TAKEN) && self.activity.relinking.is_some() {
            runtime::call(&Builder::before(hint), "note_seeds_taken", &[self.context, hint.operand(0)]);
        }
    }

    /// Before the root returns.
    pub(super) fn expect_seeds_in_place(&mut self, ret: Value) {
        let Some(relinking) = self.activity.relinking.filter(|_| self.function == self.shared.program.root()) else {
            return;
        };
        let error = Diagnostic::new(MOVED_SEEDS)
            .help("return the result, or store it through a marked pointer to reals, and start the shadow at 0");
        let arguments =
            [self.context, self.module.bool(relinking.has_plain_result), self.message(error, relinking.example)];
        runtime::call(&Builder::before(ret), "expect_seeds_in_place", &arguments);
        // That reads each pointer, also one in a block that has been freed.
        self.shared.overwrites.read_by_rules.insert(ObjectId::UNMARKED);
    }
}
