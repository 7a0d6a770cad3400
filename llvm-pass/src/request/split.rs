//! A reverse request in two halves. Its call has a note, and after the shadows the address that gets the pullback.

use super::{Entries, Request};
use crate::ir::{Builder, Function, Value};

const NOTE: &str = "adcc-split";

/// The two functions at the start of a `struct ad_pullback`.
#[derive(Clone, Copy)]
pub enum Method {
    /// Takes the seed of the result, a `double`.
    PullBack,
    Release,
}

pub fn is_split(request: Value) -> bool {
    request.call_note(NOTE).is_some()
}

/// Makes the request of an entry a split one. Its last parameter must be that address.
pub(super) fn split(entry: Function) {
    Request::in_entry(entry).expect("an entry makes a request").0.set_call_note(NOTE, "");
}

/// Like `Request::make`, with that address as the last operand.
pub(super) fn record(
    request: &Request,
    builder: &Builder,
    entries: &mut Entries,
    target: Function,
    operands: &[Value],
) -> Value {
    let call = request.make(builder, entries, target, operands);
    split(call.callee().expect("it calls the entry"));
    call
}

impl Method {
    pub fn address(self, builder: &Builder, pullback: Value) -> Value {
        builder.offset(pullback, builder.module.i64(8 * self as i64))
    }

    pub(super) fn call(self, builder: &Builder, arguments: &[Value]) {
        let (module, types) = (builder.module, arguments.iter().map(|argument| argument.ty()).collect::<Vec<_>>());
        let function = builder.load(module.pointer(), self.address(builder, arguments[0]));
        builder.call_as(module.void().function(&types), function, arguments);
    }
}
