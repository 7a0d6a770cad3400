//! A reverse request in two halves. Its call has a note, and after the shadows the address that gets the pullback.

use crate::ir::{Builder, Note, Value};

/// The two functions at the start of a `struct ad_pullback`.
#[derive(Clone, Copy)]
pub enum Method {
    /// Takes the seed of the result, a `double`.
    PullBack,
    Release,
}

pub fn is_split(request: Value) -> bool {
    request.call_note(Note::Split).is_some()
}

impl Method {
    pub fn address(self, builder: &Builder, pullback: Value) -> Value {
        builder.offset(pullback, builder.module.i64(8 * self as i64))
    }

    pub fn call(self, builder: &Builder, arguments: &[Value]) {
        let (module, types) = (builder.module, arguments.iter().map(|argument| argument.ty()).collect::<Vec<_>>());
        let function = builder.load(module.pointer(), self.address(builder, arguments[0]));
        builder.call_as(module.void().function(&types), function, arguments);
    }
}
