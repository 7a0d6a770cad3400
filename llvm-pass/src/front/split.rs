//! Makes requests in two halves.

use super::Entries;
use crate::ir::{Builder, Function, Note, Value};
use crate::request::Request;

/// Makes the request of an entry a split one. Its last parameter must be the address that gets the pullback.
pub(super) fn split(entry: Function) {
    Request::in_entry(entry).expect("an entry makes a request").0.set_call_note(Note::Split, "");
}

/// Like `Request::make`, with the pullback's address as the last operand.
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
