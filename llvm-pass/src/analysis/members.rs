//! Tells apart what merged memory holds, by the types and members that its accesses name.
//!
//! A solver keeps its user's parameters in one `void *`. Once its objects are merged, any pointer that it loads might be
//! that one, and would need a link. But C and C++ let only an access of a like type read what a member was given.

use super::facts::Referent;
use super::solver::{Cell, Worklist};
use super::{Fact, Facts, ObjectId, Origin, Pieces, Shape, layout};
use crate::ir::{Op, OrderedSet, Value};
use crate::rules::Effect;

const MOST_STORES: usize = 64;

/// The writes that may put a pointer to marked memory where unmarked pointers reach.
#[derive(Default)]
pub struct Keepers {
    stores: OrderedSet<Value>,
    /// One of them names no type, or there are too many to ask.
    is_any: bool,
}

/// These are clang's names. flang's types hold within one call only.
fn names_pointer(access: Value) -> bool {
    let name = access.accessed_type_name();
    name.ends_with(" pointer") || name.starts_with("p1 ") || name.starts_with("p2 ")
}

fn names_real(access: Value) -> bool {
    matches!(&*access.accessed_type_name(), "float" | "double" | "long double")
}

impl Facts<'_> {
    fn is_marked_link(&self, fact: Fact) -> bool {
        matches!(fact, Fact::Link(object, _) if self.origin(object).is_marked())
    }

    pub(super) fn is_reached_unmarked(&self, object: ObjectId) -> bool {
        self.origin(object) == Origin::Unmarked || self.object(object).is_exposed
    }

    /// Whether a write is a copy, like that of `realloc`, whose bytes keep the types that their stores gave them.
    fn keeps_types(&self, write: Value) -> bool {
        let is_allocation = |block| matches!(Shape::of(self.program, block), Shape::Effect(Effect::Allocate(_)));
        let is_new = |block: Value| block.is_zero() || (block.is_call() && is_allocation(block));
        let are_new = |to: Value| if to.op() == Op::Phi { to.operands().all(is_new) } else { is_new(to) };
        matches!(Shape::of(self.program, write), Shape::Effect(Effect::Copy))
            && are_new(write.operand(0))
            && self.referents(write.operand(1)).all(|(it, _)| self.is_reached_unmarked(it))
    }

    /// Without a `write`, the pieces get there by a merge.
    pub(super) fn note_keeper(&mut self, write: Option<Value>, pieces: &Pieces<Fact>, work: &mut Worklist) {
        let store = write.filter(|write| write.op() == Op::Store);
        let is_kept = |fact| self.is_marked_link(fact) || (fact == Fact::Marked && !store.is_some_and(names_real));
        if self.keepers.is_any || !pieces.any(is_kept) || write.is_some_and(|write| self.keeps_types(write)) {
            return;
        }
        let typed = store.filter(|&store| names_pointer(store) && self.keepers.stores.len() < MOST_STORES);
        self.keepers.is_any = typed.is_none();
        if typed.is_none_or(|store| self.keepers.stores.insert(store)) {
            work.grew(Cell::Object(ObjectId::UNMARKED));
        }
    }

    /// What a load may get from a referent.
    pub(super) fn read_member(&self, load: Value, referent: Referent) -> Pieces<Fact> {
        let held = self.read_referent(referent, Some(self.size_of(load)));
        let is_of_reals = matches!(self.origin(referent.0), Origin::Marked(Some(_)));
        if !self.is_coarse || load.op() != Op::Load || !(is_of_reals || self.is_reached_unmarked(referent.0)) {
            return held;
        }
        let is_no_real = load.accesses_member() && (names_pointer(load) || layout::is_declared_integer(load));
        if is_of_reals {
            return if is_no_real { Pieces::NONE } else { held };
        }
        let is_doubted = |fact| self.is_marked_link(fact) || (fact == Fact::Marked && names_pointer(load));
        let is_apart = !self.keepers.is_any
            && held.any(is_doubted)
            && !self.keepers.stores.iter().any(|store| store.may_alias_by_type(load));
        let is_ruled_out = |fact| (is_apart && is_doubted(fact)) || (is_no_real && matches!(fact, Fact::Real(_)));
        held.iter().filter(|&(_, fact)| !is_ruled_out(fact)).collect()
    }
}
