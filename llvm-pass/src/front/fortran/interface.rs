//! How a procedure takes its arguments. LLVM's types do not say, so the driver notes flang's own signature.

use super::actual::type_name_of;
use crate::ir::{Function, Note};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    Address,
    /// An address, and a length after all other arguments.
    Text,
    Value,
    Descriptor,
    /// The descriptor of an allocatable or a pointer, which the procedure may change.
    OwnDescriptor,
    Procedure,
    ProcedurePointer,
}

pub struct Dummy {
    pub passing: Passing,
    pub is_optional: bool,
    pub is_allocatable: bool,
    /// `None` for assumed rank.
    pub rank: Option<u64>,
    /// `None` if it takes more than one type.
    pub type_name: Option<&'static str>,
}

impl Dummy {
    /// From a type such as `!fir.box<!fir.array<?x?xf64>> {fir.optional}`.
    fn parse(text: &str) -> Dummy {
        let wrappers = [
            ("!fir.ref<!fir.box<", Passing::OwnDescriptor),
            ("!fir.ref<!fir.class<", Passing::OwnDescriptor),
            ("!fir.ref<!fir.boxproc<", Passing::ProcedurePointer),
            ("!fir.ref<", Passing::Address),
            ("!fir.box<", Passing::Descriptor),
            ("!fir.class<", Passing::Descriptor),
            ("!fir.boxchar<", Passing::Text),
            ("!fir.boxproc<", Passing::Procedure),
        ];
        let unwrapped = wrappers.iter().find_map(|&(start, passing)| Some((text.strip_prefix(start)?, passing)));
        let (mut element, passing) = unwrapped.unwrap_or((text, Passing::Value));
        let is_allocatable = element.starts_with("!fir.heap<");
        element = ["!fir.heap<", "!fir.ptr<"].iter().find_map(|it| element.strip_prefix(it)).unwrap_or(element);
        let mut rank = Some(0);
        if let Some(array) = element.strip_prefix("!fir.array<") {
            element = array.trim_start_matches(|c: char| c.is_ascii_digit() || "?x*:".contains(c));
            let extents = &array[..array.len() - element.len()];
            rank = (!extents.contains('*')).then(|| extents.matches('x').count() as u64);
        }
        let type_name = if passing == Passing::Text { Some("character") } else { type_name_of(element) };
        Dummy { passing, is_optional: text.contains("fir.optional"), is_allocatable, rank, type_name }
    }

    /// What two procedures must share to be called alike.
    pub fn shape(&self) -> (Passing, Option<u64>, Option<&'static str>, bool) {
        (self.passing, self.rank, self.type_name, self.is_optional)
    }

    pub fn is_real_scalar(&self) -> bool {
        matches!(self.passing, Passing::Address | Passing::Value)
            && self.rank == Some(0)
            && self.type_name.is_some_and(|name| name.starts_with("real"))
    }
}

/// The dummy arguments, unless the procedure has an implicit interface.
pub fn dummies_of(function: Function) -> Option<Vec<Dummy>> {
    let signature = function.note(Note::FortranSignature)?;
    let is_implicit = signature.is_empty() && function.is_declaration() && !function.name().starts_with("_Q");
    let dummies = signature.lines().filter(|line| !line.contains("fir.host_assoc")).map(Dummy::parse);
    (!is_implicit).then(|| dummies.collect())
}
