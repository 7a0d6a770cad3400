//! The sums by source line that `runtime/inspection/tallies.c` keeps.

use crate::ir::{Builder, Frame, Module, Value};

/// A new `struct tally`. Its frames go from the innermost outwards.
pub fn tally(module: Module, kind: &str, frames: impl IntoIterator<Item = Frame>) -> Value {
    let fields = frames.into_iter().flat_map(|frame| [frame.function, frame.position]);
    let frames = Vec::from_iter(fields.map(|field| field.replace(['\n', '\u{1f}'], " "))).join("\u{1f}");
    let fields = [module.text(kind), module.text(&frames), module.int(64).array(5).zero()];
    module.add_variable("adcc.tally", module.constant_fields(&fields), 0)
}

pub fn count(builder: &Builder, tally: Value, amount: Value) {
    super::call(builder, "tally_count", &[tally, amount]);
}

/// The outermost frame of a tally that belongs to the request at this position.
pub fn request_frame(position: &str) -> Frame {
    Frame { position: position.to_owned(), function: "request".to_owned() }
}
