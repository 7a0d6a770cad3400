//! Has the reverse sweep take back the writes that `analysis/handles.rs` lists, and make them again at its end.

use super::{Linear, Lineariser};
use crate::ir::{Builder, Op, Value};
use crate::runtime;

impl Lineariser<'_, '_> {
    fn in_reverse_once(&mut self, builder: &Builder, name: &str, arguments: &[Value]) {
        let call = self.mark(runtime::call(builder, name, arguments), Linear::Backward);
        self.draft.common.insert(call);
    }

    pub(super) fn prepare_undoing(&mut self, instruction: Value) {
        let undoing = &self.shared.verdict.undoing;
        if instruction.function() == self.shared.program.root() && instruction.op() == Op::Ret {
            self.shared.overwrites.read_by_rules.extend(&undoing.objects);
        }
        if undoing.first == Some(instruction) {
            self.in_reverse_once(&Builder::before(instruction), "undone_redo", &[self.context]);
        }
        for write in undoing.writes.get(&instruction).into_iter().flatten() {
            let builder = Builder::before(instruction);
            let bytes = builder.resize_int(write.bytes, self.module.int(64), false);
            let old = self.reserve_on_tape(&builder, bytes);
            builder.copy_bytes(old, write.start, bytes);
            self.in_reverse_once(&builder, "undone_add", &[self.context, write.start, old, bytes]);
        }
    }
}
