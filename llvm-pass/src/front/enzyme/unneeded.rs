//! `enzyme_dupnoneed` lets a caller pass null for an output, and read only its shadow. The function still writes it.

use super::arguments::Reading;
use crate::diagnostic::Diagnostic;
use crate::front::origins::origin;
use crate::front::position_of;
use crate::ir::{Builder, Op, Type, Value};
use crate::request::room_at;
use crate::runtime;

fn is_of_reals(ty: Type) -> bool {
    ty.is_real() || (ty.is_array() && is_of_reals(ty.element())) || (ty.is_struct() && ty.members().all(is_of_reals))
}

/// The bytes of a shadow that is seen to be a variable of reals.
fn size_of_shadow(builder: &Builder, shadow: Value) -> Option<u64> {
    let (shadow, variable) = (origin(shadow), origin(shadow).gep_base());
    let ty = match variable.op() {
        Op::Alloca => variable.allocated_type(),
        _ => variable.is_global_variable().then(|| variable.global_type())?,
    };
    Some(room_at(builder.module, shadow)).filter(|&room| room > 0 && is_of_reals(ty))
}

/// Replaces each such null among the operands by zeros as large as its shadow. Returns the blocks to free afterwards.
pub(super) fn provide(builder: &Builder, call: Value, reading: &Reading, operands: &mut [Value]) -> Vec<Value> {
    let (module, given, mut blocks) = (builder.module, builder.block().function().parameters(), Vec::new());
    for (index, (passed, operand)) in reading.parameters.iter().zip(operands).enumerate() {
        let variable = origin(call.operand(passed.value)).gep_base();
        let may_be_null = passed.ty.is_pointer() && variable.op() != Op::Alloca && !variable.is_global();
        let Some(&shadow) = passed.shadows.first().filter(|_| passed.is_unneeded && may_be_null) else { continue };
        let is_missing = builder.binary(Op::And, builder.is_zero(*operand), builder.any(given[shadow]));
        match size_of_shadow(builder, call.operand(shadow)).filter(|_| !passed.is_by_reference) {
            Some(bytes) => {
                let count = builder.resize_int(is_missing, module.int(64), false);
                let block = builder.call_named("calloc", module.pointer(), &[count, module.i64(bytes as i64)]);
                *operand = builder.select(is_missing, block, *operand);
                blocks.push(block);
            }
            None => {
                let name = reading.function.source_name();
                let error = Diagnostic::new(format!("argument {index} of `{name}` is null, and its size is not known"))
                    .at(position_of(call))
                    .help("adcc writes the value of an `enzyme_dupnoneed` argument too: pass memory as large as its shadow");
                let holds = builder.resize_int(builder.not(is_missing), module.int(32), false);
                runtime::call(builder, "argument_require", &[holds, module.text(&format!("{error}\n"))]);
            }
        }
    }
    blocks
}

pub(super) fn release(builder: &Builder, blocks: Vec<Value>) {
    blocks.into_iter().for_each(|block| _ = builder.call_named("free", builder.module.void(), &[block]));
}
