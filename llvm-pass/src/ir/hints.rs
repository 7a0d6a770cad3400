//! What pragmas say about loops.

use super::{Value, borrowed_text};
use llvm_sys::core::*;

impl Value {
    /// Whether the loop that this branch closes has a hint of this name.
    pub fn has_loop_hint(self, name: &str) -> bool {
        let is_named = |hint: Value| unsafe {
            let (first, mut length) = (hint.operands().next().filter(|first| !first.0.is_null()), 0);
            let text = first.map(|first| LLVMGetMDString(first.0, &mut length));
            text.is_some_and(|text| borrowed_text(text, length as usize) == name)
        };
        let hints = Value::nullable(unsafe { LLVMGetMetadata(self.0, self.metadata_kind("llvm.loop")) });
        hints.is_some_and(|hints| hints.operands().skip(1).any(is_named))
    }
}
