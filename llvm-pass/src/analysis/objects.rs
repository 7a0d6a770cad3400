//! The abstract objects that pointers point into: one for each place where memory comes from.

use crate::ir::{Function, Real, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId(pub usize);

impl ObjectId {
    /// All memory that the request was not given a shadow for and does not name.
    pub const UNMARKED: ObjectId = ObjectId(0);
    /// Marked memory behind a stored pointer. It also holds the pointers that are stored to any marked memory.
    pub const MARKED: ObjectId = ObjectId(1);
    /// What is stored to any exposed variable, since unmarked memory may be that variable.
    pub const EXPOSED: ObjectId = ObjectId(2);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Unmarked,
    /// Unmarked memory that a rule of the language sets apart from other such memory.
    Given,
    /// With the reals that the user's pointer is declared to point at.
    Marked(Option<Real>),
    /// An `alloca`.
    Stack(Value),
    /// A call of an allocator.
    Heap(Value),
    /// A site of an inner request's tape.
    Tape(i64),
    Variable(Value),
    Constant(Value),
    Code(Function),
}

impl Origin {
    pub fn is_marked(self) -> bool {
        matches!(self, Origin::Marked(_))
    }

    /// Whether it was there before the request, and has no shadow.
    pub fn is_unmarked(self) -> bool {
        matches!(self, Origin::Unmarked | Origin::Given)
    }

    /// Whether it was there before the request, and can change.
    pub fn is_old(self) -> bool {
        self.is_unmarked() || matches!(self, Origin::Marked(_) | Origin::Variable(_))
    }

    /// Whether the request makes the shadow itself, if one is needed.
    pub fn is_own(self) -> bool {
        matches!(self, Origin::Stack(_) | Origin::Heap(_) | Origin::Tape(_) | Origin::Variable(_))
    }
}
