//! Keeps a kernel that makes a request within what a launch of the original could count on.

use crate::device::Gpu;
use crate::diagnostic::Diagnostic;
use crate::ir::{Function, Op, OrderedSet, Value};
use crate::rules::gpu;

const BOUNDS: [&str; 3] = ["nvvm.maxntid", "nvvm.reqntid", "nvvm.maxnreg"];
const LARGEST_BLOCK: &str = "1024";

pub fn functions_under(kernel: Function) -> OrderedSet<Function> {
    [kernel].into_iter().chain(gpu::calls_under(kernel).into_iter().filter_map(Value::callee)).collect()
}

/// A derivative needs more registers, and CUDA's assembler only spares them for a stated size of block. That is the
/// size which a differentiated kernel states, or else the largest.
pub fn bound_registers(kernel: Function) {
    let stated = |function: Function| BOUNDS.into_iter().find_map(|key| Some((key, function.text_attribute(key)?)));
    let mentioned = functions_under(kernel).into_iter().flat_map(Function::instructions).flat_map(Value::operands);
    let (key, bound) = stated(kernel)
        .or_else(|| mentioned.filter_map(Value::as_function).flat_map(functions_under).find_map(stated))
        .unwrap_or((BOUNDS[0], LARGEST_BLOCK.to_owned()));
    kernel.set_text_attribute(key, &bound);
}

fn variables_in(constant: Value) -> Vec<Value> {
    match constant.is_global() {
        true => vec![constant],
        false => constant.operands().filter(|_| constant.is_constant()).flat_map(variables_in).collect(),
    }
}

pub fn check_memory(kernel: Function, target: Gpu) -> Result<(), Diagnostic> {
    let (module, code) =
        (kernel.module(), Vec::from_iter(functions_under(kernel).into_iter().flat_map(Function::instructions)));
    let variables = OrderedSet::from_iter(code.iter().flat_map(|at| at.operands()).flat_map(variables_in));
    let shared = variables.into_iter().filter(|&it| gpu::is_shared(it)).map(|it| module.stride_of(it.global_type()));
    let local = code.iter().filter(|at| at.op() == Op::Alloca).filter_map(|slot| slot.allocated_bytes());
    let (most_shared, most_local) = if target == Gpu::Ptx { (48 << 10, 511 << 10) } else { (64 << 10, 127 << 10) };
    let check = |bytes: u64, most: u64, what: &str, help: &str| {
        let error =
            format!("with its derivative, `{}` needs {bytes} bytes {what}, and can have {most}", kernel.source_name());
        if bytes > most { Err(Diagnostic::new(error).help(help)) } else { Ok(()) }
    };
    let smaller = "each active __shared__ array has a shadow of its size: use smaller ones, or pass dynamic shared memory marked with AD_WRT";
    check(shared.sum(), most_shared, "of shared memory", smaller)?;
    check(local.sum(), most_local, "for each thread", "use smaller local arrays")
}
