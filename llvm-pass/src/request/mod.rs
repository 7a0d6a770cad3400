//! Every spelling of a request becomes one call of `adcc.request`. Nothing later knows which spelling it was.
//!
//! `adcc.request(target, arguments..., shadows...)` carries a `Request` as an attribute. The target is a function of
//! the arguments, with no ABI attributes. Each marked argument has one shadow, in order. The call returns the
//! target's value in reverse mode, and its tangent in forward mode.
//!
//! The call stands in an *entry*: a small function with a name that is unique in the program, which the link step can
//! define in place of the compile step. Entries are stored in object files, so this encoding is part of their format.

mod derivative_function;
mod enzyme;
pub mod fortran;
mod header;
mod layer;
mod origins;
mod site;

pub use header::declare_requests;
pub use site::{Site, note_sites};

use crate::ir::{Builder, Function, Linkage, Module, Real, Type, Value};

pub const CALLEE: &str = "adcc.request";
pub const NOTE: &str = "adcc-request";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Forward,
    Reverse,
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
    pub marked: Vec<Marked>,
    /// `file:line:column`
    pub position: String,
}

const POINTEES: [(char, Option<Real>); 4] =
    [('-', None), ('s', Some(Real::Single)), ('d', Some(Real::Double)), ('x', Some(Real::Extended))];

impl Request {
    /// `reverse;0d,3-;file.c:1:2`
    fn encode(&self) -> String {
        let letter =
            |marked: &Marked| POINTEES.iter().find(|(_, real)| *real == marked.pointee).map_or('-', |row| row.0);
        let marked: Vec<String> =
            self.marked.iter().map(|marked| format!("{}{}", marked.index, letter(marked))).collect();
        let mode = if self.mode == Mode::Forward { "forward" } else { "reverse" };
        format!("{mode};{};{}", marked.join(","), self.position)
    }

    /// The request that an instruction makes.
    pub fn of(call: Value) -> Option<Request> {
        let text = call.is_call().then(|| call.call_note(NOTE))??;
        let mut fields = text.splitn(3, ';');
        let mode = if fields.next()? == "forward" { Mode::Forward } else { Mode::Reverse };
        let decode = |word: &str| {
            let (letter, pointee) = POINTEES.into_iter().find(|(letter, _)| word.ends_with(*letter))?;
            Some(Marked { index: word.strip_suffix(letter)?.parse().ok()?, pointee })
        };
        let marked = fields.next()?.split_terminator(',').map(decode).collect::<Option<_>>()?;
        Some(Request { mode, marked, position: fields.next()?.to_owned() })
    }

    /// The request of an entry that has not been met, and the instruction that makes it.
    pub fn in_entry(entry: Function) -> Option<(Value, Request)> {
        entry.call_sites().into_iter().find_map(|call| Some((call, Request::of(call)?)))
    }

    /// Makes `entry` return the result of this request. `operands` are the arguments, then the shadows.
    fn define(&self, entry: Function, target: Function, operands: &[Value]) {
        let (builder, module) = (Builder::at_end(entry.add_block()), entry.module());
        let arguments = [&[*target], operands].concat();
        let ty = target.result_type().function(&arguments.iter().map(|argument| argument.ty()).collect::<Vec<_>>());
        let call = builder.call_as(ty, *module.declare(CALLEE, module.void().function(&[])), &arguments);
        call.set_call_note(NOTE, &self.encode());
        builder.ret(Some(call));
        entry.set_note(crate::ENTRY_ATTRIBUTE, "");
    }
}

/// Names the entries of one file.
struct Entries<'a> {
    module: Module,
    unit: &'a str,
    count: usize,
}

impl Entries<'_> {
    /// An empty entry for a request made in `caller`.
    fn add(&mut self, caller: Function, ty: Type) -> Function {
        self.count += 1;
        let entry = self.module.add_function(&format!("__adcc_request_{}_{}", self.unit, self.count), ty);
        entry.inherit(caller);
        entry.set_linkage(Linkage::External);
        entry.hide();
        entry
    }
}

fn position_of(instruction: Value) -> String {
    let unknown = || format!("{}:1:1", instruction.function().module().source_file());
    instruction.frames().into_iter().next().map_or_else(unknown, |frame| frame.position)
}
