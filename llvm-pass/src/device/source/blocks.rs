//! The shadows of shared variables in a flattened request: how a block clears them, and what they cannot serve.

use crate::device::Gpu;
use crate::device::accesses::{accesses, is_fill, roots};
use crate::device::kernels::repeat;
use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, Function, Note, Op, Value, demangle};
use crate::rules::gpu;

fn is_shadow(variable: Value) -> bool {
    gpu::is_shared(variable) && variable.name().contains(gpu::SHADOW_SUFFIX)
}

/// The number of this thread in its block, and of the block's threads.
fn position_in_block(builder: &Builder, target: Gpu) -> (Value, Value) {
    let module = builder.module;
    let read = |name: String| builder.call(module.intrinsic(&name, &[]), &[]);
    let along = |(axis, index): (&str, i64)| match target {
        Gpu::Ptx => ["tid", "ntid"].map(|name| read(format!("llvm.nvvm.read.ptx.sreg.{name}.{axis}"))),
        // `workgroup_size_x` and its kin, in HSA's dispatch packet.
        _ => {
            let size = builder.offset(read("llvm.amdgcn.dispatch.ptr".to_owned()), module.i64(4 + 2 * index));
            [read(format!("llvm.amdgcn.workitem.id.{axis}")), builder.load(module.int(16), size)]
        }
    };
    let axes = [("x", 0), ("y", 1), ("z", 2)]
        .map(|axis| along(axis).map(|value| builder.resize_int(value, module.int(32), false)));
    axes.into_iter().fold((module.i32(0), module.i32(1)), |(number, count), [id, size]| {
        (builder.binary(Op::Add, number, builder.binary(Op::Mul, id, count)), builder.binary(Op::Mul, count, size))
    })
}

/// Every thread clears the whole of a shadow as a request starts. This gives each a share.
pub fn share_clearing(function: Function, target: Gpu) {
    let module = function.module();
    for fill in function.call_sites().into_iter().filter(|&call| is_fill(call) && is_shadow(call.operand(0))) {
        let (shadow, bytes) = (fill.operand(0), module.stride_of(fill.operand(0).global_type()) as i64);
        let mut following = std::iter::successors(fill.next(), |at| at.next());
        let is_at_start =
            following.find(|at| at.calls(gpu::BARRIER)).is_some_and(|call| call.call_note(Note::AtStart).is_some());
        if fill.operand(2).as_int() != Some(bytes) || !is_at_start {
            continue;
        }
        let (before, after) = (fill.block(), fill.split_before());
        before.terminator().erase();
        let (builder, unit) = (Builder::at_end(before), module.int(if bytes % 4 == 0 { 32 } else { 8 }));
        let (thread, threads) = position_in_block(&builder, target);
        repeat(&builder, vec![thread], module.i32(bytes / module.size_of(unit) as i64), threads, |now| {
            builder.store(unit.zero(), builder.element(unit, shadow, now[0]));
            Vec::new()
        });
        builder.jump(after);
        fill.erase();
    }
}

/// The reverse sweep mirrors `__syncthreads()` and `__syncwarp()`, and no other way for threads to wait for each other.
pub fn check_synchronisation(function: Function) -> Result<(), Diagnostic> {
    let fault = |call: Value| match call.callee()?.name().as_str() {
        gpu::REFUSAL => Some(Diagnostic::new(call.operand(0).as_text()?)),
        "__adcc_map_at" => {
            let name = demangle(&roots(call.operand(2)).into_iter().find(|&root| gpu::is_shared(root))?.name());
            Some(
                Diagnostic::new(format!("`{name}` has no constant size, so its shadow has no place in shared memory"))
                    .trail([call]),
            )
        }
        _ => None,
    };
    if let Some(error) = function.call_sites().into_iter().find_map(fault) {
        return Err(
            error.help("use a __shared__ array of a constant size, or pass this one as an argument marked with AD_WRT")
        );
    }
    let others = [
        "llvm.nvvm.bar",
        "llvm.nvvm.mbarrier",
        "llvm.nvvm.membar",
        "llvm.amdgcn.s.barrier",
        "llvm.amdgcn.wave.barrier",
    ];
    let waits = |call: &Value| {
        !call.calls(gpu::WARP_BARRIER)
            && call.callee().is_some_and(|callee| others.iter().any(|name| callee.name().starts_with(name)))
    };
    let volatile = accesses(function).into_iter().filter(|access| access.instruction.is_volatile_access());
    let is_real = |access: Value| access.operands().chain([access]).any(|value| value.ty().is_real());
    let in_lockstep =
        volatile.filter(|access| is_real(access.instruction) && roots(access.address).into_iter().any(gpu::is_shared));
    let found =
        function.call_sites().into_iter().filter(waits).chain(in_lockstep.map(|access| access.instruction)).next();
    found.map_or(Ok(()), |at| {
        let error = Diagnostic::new("threads exchange values here in a way that has no derivative").trail([at]);
        Err(error.help("within a request, pass values through __shared__ memory that is not volatile, and wait with __syncthreads() or __syncwarp()"))
    })
}
