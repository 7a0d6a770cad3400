//! What the engine knows of a GPU's threads: the barrier of a block, and the variables that a block shares.

use crate::ir::{Builder, Function, Note, OrderedSet, Value, demangle};

/// Stands for `__syncthreads()` while requests are met.
pub const BARRIER: &str = "__adcc_barrier";
/// `__syncwarp(mask)`
pub const WARP_BARRIER: &str = "llvm.nvvm.bar.warp.sync";

/// The attribute of a variable that is in another address space outside the engine. It holds that space's number.
pub const SPACE: &str = "adcc-space";
/// On both NVPTX and AMDGPU.
pub const SHARED_SPACE: u32 = 3;
/// Ends the name of the shadow of a shared variable.
pub const SHADOW_SUFFIX: &str = "_shadow";

/// A call that stands for an error about a variable. Its argument is the message.
pub const REFUSAL: &str = "__adcc_stop_compiling";

pub fn barrier(builder: &Builder) -> Value {
    let function = builder.module.declare(BARRIER, builder.module.void().function(&[]));
    ["convergent", "nounwind"].into_iter().for_each(|promise| function.add_attribute(promise));
    builder.call(function, &[])
}

pub fn is_shared(variable: Value) -> bool {
    variable.is_global_variable() && variable.variable_note(SPACE) == Some(SHARED_SPACE.to_string())
}

/// The calls of a function and of all that it calls.
pub fn calls_under(function: Function) -> Vec<Value> {
    let (mut functions, mut calls) = (OrderedSet::from_iter([function]), Vec::new());
    for next in 0.. {
        let Some(&function) = functions.get_index(next) else { break };
        functions.extend(function.call_sites().into_iter().filter_map(Value::callee));
        calls.extend(function.call_sites());
    }
    calls
}

/// Whether the threads of a block run this function together, and so can pass values to each other.
fn has_barrier(function: Function) -> bool {
    let is_called =
        |name| function.module().function(name).is_some() && calls_under(function).iter().any(|it| it.calls(name));
    is_called(BARRIER) || is_called(WARP_BARRIER)
}

/// Where threads pass values to each other, a shared variable's shadow is shared too. It is zeros after the first barrier.
pub fn shadow_for_block(builder: &Builder, variable: Value, request: Function) -> Option<Value> {
    let (module, name) = has_barrier(request).then(|| (builder.module, demangle(&variable.name())))?;
    let bytes = module.stride_of(variable.global_type());
    if !is_shared(variable) {
        let fault = format!("threads may pass active values through `{name}`, which is not shared memory");
        builder.call_named(REFUSAL, module.void(), &[module.text(&fault)]);
        return None;
    }
    let shadow =
        module.add_variable(&format!("{}{SHADOW_SUFFIX}", variable.name()), variable.global_type().poison(), 0);
    shadow.set_variable_note(SPACE, &SHARED_SPACE.to_string());
    shadow.set_alignment(variable.alignment().max(8));
    builder.clear(shadow, module.i64(bytes as i64));
    Some(shadow)
}

/// A request with barriers starts with one, for the shadows, and ends with one, since its reverse sweep reads memory
/// that the caller may go on to write.
pub fn enclose(call: Value, request: Function) {
    if has_barrier(request) {
        barrier(&Builder::before(call)).set_call_note(Note::AtStart, "");
        barrier(&Builder::after(call));
    }
}
