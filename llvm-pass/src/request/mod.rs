//! A request, whatever its spelling was: one call of `adcc.request`.
//!
//! `adcc.request(target, arguments..., shadows...)` carries a `Request` as an attribute. The target is a function of
//! the arguments, with no ABI attributes. Each marked argument has one shadow, in order. The call returns the
//! target's value in reverse mode, and its tangent in forward mode. `Width` says what else a shadow can be.
//!
//! The call stands in an *entry*: a small function with a name that is unique in the program, which the link step can
//! define in place of the compile step. Entries are stored in object files, so this encoding is part of their format.

mod array_rule;
mod role;
mod site;
mod split;
mod width;

pub use array_rule::{Array, ArrayRule, Part, flags};
pub use role::Role;
pub use site::{Site, note_sites, room_at, variable_type_at};
pub use split::{Method, is_split};
pub use width::Width;

use crate::ir::{Function, Note, Real, Value};

/// Returns its argument, to which each request that differentiates the call adds 1.
pub const ORDER: &str = "__adcc_order";
/// `(start, bytes)`: a target says that this memory is marked, for the tests of other paths to it.
pub const EXTENT: &str = "__ad_extent";
/// `(are_all)`: a target says whether it has taken over the seeds behind every pointer in marked memory.
pub const SEEDS_TAKEN: &str = "__ad_seeds_taken";
pub const CALLEE: &str = "adcc.request";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Forward,
    Reverse,
}

impl Function {
    pub fn is_entry(self) -> bool {
        self.note(Note::Entry).is_some()
    }
}

/// An argument that the derivative is taken with respect to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Marked {
    pub index: usize,
    /// For a pointer: the reals that it is declared to point at, if it does.
    pub pointee: Option<Real>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    pub mode: Mode,
    pub width: Width,
    pub marked: Vec<Marked>,
    /// `file:line:column`
    pub position: String,
}

const POINTEES: [(char, Option<Real>); 5] = [
    ('-', None),
    ('s', Some(Real::Single)),
    ('d', Some(Real::Double)),
    ('x', Some(Real::Extended)),
    ('q', Some(Real::Quad)),
];

impl Request {
    /// `reverse;0d,3-;file.c:1:2`. The mode of a wider request ends in `*8` or `*sets`.
    pub fn encode(&self) -> String {
        let letter =
            |marked: &Marked| POINTEES.iter().find(|(_, real)| *real == marked.pointee).map_or('-', |row| row.0);
        let marked: Vec<String> =
            self.marked.iter().map(|marked| format!("{}{}", marked.index, letter(marked))).collect();
        let mode = if self.mode == Mode::Forward { "forward" } else { "reverse" };
        let width = match self.width {
            Width::Scalar => String::new(),
            Width::Lanes(count) => format!("*{count}"),
            Width::Dependence => "*sets".to_owned(),
        };
        format!("{mode}{width};{};{}", marked.join(","), self.position)
    }

    /// The request that an instruction makes.
    pub fn of(call: Value) -> Option<Request> {
        let text = call.is_call().then(|| call.call_note(Note::Request))??;
        let mut fields = text.splitn(3, ';');
        let mut words = fields.next()?.split('*');
        let mode = if words.next()? == "forward" { Mode::Forward } else { Mode::Reverse };
        let width = words.next().map_or(Width::Scalar, |word| word.parse().map_or(Width::Dependence, Width::Lanes));
        let decode = |word: &str| {
            let (letter, pointee) = POINTEES.into_iter().find(|(letter, _)| word.ends_with(*letter))?;
            Some(Marked { index: word.strip_suffix(letter)?.parse().ok()?, pointee })
        };
        let marked = fields.next()?.split_terminator(',').map(decode).collect::<Option<_>>()?;
        Some(Request { mode, width, marked, position: fields.next()?.to_owned() })
    }

    /// The request of an entry that has not been met, and the instruction that makes it.
    pub fn in_entry(entry: Function) -> Option<(Value, Request)> {
        entry.call_sites().into_iter().find_map(|call| Some((call, Request::of(call)?)))
    }
}
