//! LLVM's trampolines: code on the stack that calls a function with the address of a record.

use super::{Builder, Function, Value};

pub const INIT_TRAMPOLINE: &str = "llvm.init.trampoline";
pub const ADJUST_TRAMPOLINE: &str = "llvm.adjust.trampoline";

/// The function and the host record of a trampoline.
pub fn closure_behind(value: Value) -> Option<(Function, Value)> {
    let code = Some(value).filter(|value| value.calls(ADJUST_TRAMPOLINE))?.operand(0);
    match code.users().into_iter().filter(|user| user.calls(INIT_TRAMPOLINE)).collect::<Vec<_>>()[..] {
        [init] => Some((init.operand(1).as_function()?, init.operand(2))),
        _ => None,
    }
}

pub fn build_closure(builder: &Builder, function: Function, host: Value) -> Value {
    let module = builder.module;
    let code = builder.slot(module.int(8).array(module.target().trampoline_bytes()));
    builder.call(module.intrinsic(INIT_TRAMPOLINE, &[]), &[code, *function, host]);
    builder.call(module.intrinsic(ADJUST_TRAMPOLINE, &[]), &[code])
}
