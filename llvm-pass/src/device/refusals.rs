//! What a flattened function must not do on a device, and the calls by which it stops the program.

use super::kernels::{THREAD, THREADS};
use super::{accesses, flatten, math};
use crate::diagnostic::Diagnostic;
use crate::ir::{Function, Op, Real, Type, Value, demangle};
use crate::rules::{Effect, effect_of};

const STOPS: [&str; 12] = [
    "abort",
    "exit",
    "_exit",
    "_Exit",
    "__assert_fail",
    "__cxa_allocate_exception",
    "__cxa_throw",
    "_ZSt9terminatev",
    "__clang_call_terminate",
    "llvm.trap",
    "llvm.ubsantrap",
    "__cxa_pure_virtual",
];

/// The message, if a call ends the program.
pub fn stop_message(call: Value) -> Option<String> {
    let name = call.callee()?.name();
    let located = |text: String| format!("{}\n", Diagnostic::new(text).trail([call]));
    match name.as_str() {
        "__adcc_stop" => call.operand(0).as_text().or_else(|| Some(located("this has no derivative".to_owned()))),
        "__assert_fail" => {
            Some(located(format!("the assertion `{}` failed", call.operand(0).as_text().unwrap_or_default())))
        }
        _ if name.starts_with("__cxa_") && STOPS.contains(&name.as_str())
            || demangle(&name).starts_with("std::__throw_") =>
        {
            Some(located("an exception was thrown in offloaded code".to_owned()))
        }
        _ if STOPS.contains(&name.as_str()) || name.contains("__glibcxx_assert_fail") => {
            Some(located("offloaded code stopped the program".to_owned()))
        }
        _ => None,
    }
}

fn is_portable_intrinsic(call: Value, name: &str) -> bool {
    let is_for_host = ["x86", "aarch64", "arm", "frexp", "modf", "sincos", "experimental"]
        .contains(&name.split('.').nth(1).unwrap_or_default());
    let is_pure = !call.may_read() && !call.may_write();
    !is_for_host && (is_pure || name == "llvm.assume" || accesses::is_fill(call) || accesses::is_transfer(call))
}

fn call_fault(call: Value) -> Option<Diagnostic> {
    let Some(callee) = call.callee() else {
        let is_assembly = call.called_value().as_assembly().is_some();
        let what = if is_assembly { "inline assembly" } else { "a call whose target is only known at run time" };
        return Some(Diagnostic::new(format!("{what} cannot run on a device")));
    };
    if math::is_library_call(call)
        || [THREAD, THREADS].contains(&callee.name().as_str())
        || callee.is_intrinsic() && is_portable_intrinsic(call, &callee.name())
    {
        return None;
    }
    let error = Diagnostic::new(format!("`{}` cannot run on a device", callee.source_name()));
    Some(match effect_of(callee) {
        Some(Effect::Allocate(_) | Effect::Free) => {
            error.help("a device has no heap; use a local array of a constant size")
        }
        Some(_) => error.help("a device has no I/O, and of the C library only the functions of math.h"),
        None => {
            error.help("offloaded code may call the functions that adcc compiled, and those of math.h").unless_linked()
        }
    })
}

fn mentions_symbol(constant: Value) -> bool {
    constant.is_global() || constant.operands().any(mentions_symbol)
}

fn symbol_fault(operand: Value) -> Option<Diagnostic> {
    if !operand.is_global() {
        return operand.is_constant().then(|| operand.operands().find_map(symbol_fault))?;
    }
    let name = demangle(&operand.name());
    let contents = Some(operand).filter(|at| at.is_global_variable() && at.is_read_only()).and_then(Value::initializer);
    match contents {
        Some(contents) if !mentions_symbol(contents) => None,
        None if operand.is_global_variable() => {
            let error = Diagnostic::new(format!("`{name}` is a variable of the host, which a device cannot reach"));
            let error = error.help("pass it as an argument, or define it as a constant");
            Some(if operand.is_read_only() { error.unless_linked() } else { error })
        }
        _ => Some(Diagnostic::new(format!("a device cannot use the addresses in `{name}`, which are the host's"))),
    }
}

fn is_too_wide(ty: Type) -> bool {
    matches!(ty.real(), Some(Real::Extended | Real::Quad))
}

pub fn check(function: Function) -> Result<(), Diagnostic> {
    for instruction in function.instructions() {
        // What is left of the runtime is for `tape` to explain.
        if instruction.callee().is_some_and(flatten::is_primitive) {
            continue;
        }
        let operands = if instruction.is_call() { instruction.arguments() } else { instruction.operands().collect() };
        let fault = match instruction.op() {
            _ if operands.iter().chain([&instruction]).any(|value| is_too_wide(value.ty())) => {
                Some(Diagnostic::new("a device has no `long double`"))
            }
            Op::Alloca if !instruction.is_static_alloca() => {
                Some(Diagnostic::new("a local array on a device must have a constant size"))
            }
            Op::Call if instruction.callee().is_some_and(|callee| callee.name().starts_with("llvm.stacksave")) => {
                Some(Diagnostic::new("a local array on a device must have a constant size"))
            }
            Op::IndirectBr | Op::CallBr => Some(Diagnostic::new("a computed `goto` cannot run on a device")),
            _ => None,
        };
        let by_call = || instruction.is_call().then(|| call_fault(instruction))?;
        let is_thread_local = instruction.callee().is_some_and(|callee| callee.name().starts_with("llvm.threadlocal"));
        let by_symbol = || operands.iter().copied().find_map(symbol_fault);
        let fault = if is_thread_local { by_symbol() } else { fault.or_else(by_call).or_else(by_symbol) };
        if let Some(fault) = fault {
            return Err(fault.trail([instruction]));
        }
    }
    Ok(())
}
