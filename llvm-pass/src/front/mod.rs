//! Every spelling of a request becomes one `Request`, in an entry of its own. Nothing later knows which spelling it was.

mod application;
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
mod split;
mod wide;

pub use application::declare_applications;
pub use header::declare_requests;
pub use offload::Offload;

use crate::ir::{Builder, Function, Linkage, Module, Note, Type, Value};
use crate::request::{CALLEE, Mode, Request, Width};

impl Request {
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
        call.set_call_note(Note::Request, &self.encode());
        builder.ret(Some(call));
        entry.set_note(Note::Entry, "");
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

/// The target of a request that only calls a function.
fn plain_target(request: Value, function: Function) -> Function {
    let target = request.function().sibling("target", function.global_type());
    let builder = Builder::at_end(target.add_block());
    let value = builder.call(function, &target.parameters());
    value.copy_abi_attributes(*function);
    builder.ret(Some(value));
    target
}
