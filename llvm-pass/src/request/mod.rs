//! Every spelling of a request becomes one call of `adcc.request`. Nothing later knows which spelling it was.
//!
//! `adcc.request(target, arguments..., shadows...)` carries a `Request` as an attribute. The target is a function of
//! the arguments, with no ABI attributes. Each marked argument has one shadow, in order. The call returns the
//! target's value in reverse mode, and its tangent in forward mode. `Width` says what else a shadow can be.
//!
//! The call stands in an *entry*: a small function with a name that is unique in the program, which the link step can
//! define in place of the compile step. Entries are stored in object files, so this encoding is part of their format.

mod application;
mod array_rule;
mod derivative_function;
mod enzyme;
pub mod fortran;
mod globals;
mod header;
mod implicit;
mod layer;
mod marked_array;
mod matrices;
mod offload;
mod origins;
pub mod rust;
mod site;
mod split;
mod wide;
mod width;

pub use application::declare_applications;
pub use array_rule::{Array, ArrayRule, Part, flags};
pub use header::declare_requests;
pub use implicit::ORDER;
pub use offload::Offload;
pub use site::{Site, note_sites};
pub use split::{Method, is_split};
pub use width::Width;

use crate::ir::{Builder, Function, Linkage, Module, Real, Type, Value};

pub const CALLEE: &str = "adcc.request";
pub const NOTE: &str = "adcc-request";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Forward,
    Reverse,
}

impl Function {
    pub fn is_entry(self) -> bool {
        self.note(crate::ENTRY_ATTRIBUTE).is_some()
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

const POINTEES: [(char, Option<Real>); 4] =
    [('-', None), ('s', Some(Real::Single)), ('d', Some(Real::Double)), ('x', Some(Real::Extended))];

impl Request {
    /// `reverse;0d,3-;file.c:1:2`. The mode of a wider request ends in `*8` or `*sets`.
    fn encode(&self) -> String {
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
        let text = call.is_call().then(|| call.call_note(NOTE))??;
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

    fn signature(&self, target: Function, operands: &[Value]) -> Type {
        let width = if self.mode == Mode::Forward { self.width } else { Width::Scalar };
        width.of(target.result_type()).function(&operands.iter().map(|operand| operand.ty()).collect::<Vec<_>>())
    }

    /// Makes `entry` return the result of this request. `operands` are the arguments, then the shadows.
    fn define(&self, entry: Function, target: Function, operands: &[Value]) {
        let (builder, module) = (Builder::at_end(entry.add_block()), entry.module());
        let arguments = [&[*target], operands].concat();
        let ty = self.signature(target, &arguments);
        let call = builder.call_as(ty, *module.declare(CALLEE, module.void().function(&[])), &arguments);
        call.set_call_note(NOTE, &self.encode());
        builder.ret(Some(call));
        entry.set_note(crate::ENTRY_ATTRIBUTE, "");
    }

    /// Builds a call of a new entry for this request.
    fn make(&self, builder: &Builder, entries: &mut Entries, target: Function, operands: &[Value]) -> Value {
        let entry = entries.add(builder.block().function(), self.signature(target, operands));
        self.define(entry, target, &entry.parameters());
        builder.call(entry, operands)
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
