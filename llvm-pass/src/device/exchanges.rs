//! Takes an adjoint from global memory in one step.
//!
//! The reverse of a store loads an adjoint and clears it. On NVIDIA's GPUs, a store to a place whose load is still under
//! way is slow enough to triple the time of a kernel. An exchange is not.

use super::accesses::roots;
use crate::ir::{Builder, Function, Op, Passes, Value};

/// Whether a pointer leads neither to the thread's own stack, where an atomic operation is a fault, nor to a variable.
pub fn is_given_to_kernel(root: Value) -> bool {
    root.is_parameter() && root.by_value_type().is_none()
}

fn load_just_before(store: Value) -> Option<Value> {
    let load = store.previous().filter(|load| load.op() == Op::Load && store.op() == Op::Store)?;
    let size = store.function().module().size_of(load.ty());
    let is_word = load.ty().is_real() && !load.ty().is_vector() && [4, 8].contains(&size);
    let is_same_place = load.address() == store.address() && load.ty() == store.accessed_type();
    let is_plain = load.is_plain_access() && store.is_plain_access() && u64::from(load.alignment()) >= size;
    let is_global = roots(load.address()).into_iter().all(is_given_to_kernel);
    (is_word && is_same_place && is_plain && is_global && store.operand(0) != load).then_some(load)
}

pub fn exchange_in_one_step(kernel: Function, passes: &Passes) {
    // An update in place needs neither access, which LLVM would no longer see.
    passes.run(kernel, "gvn<no-pre;no-load-pre>,dse");
    let pairs = kernel.instructions().into_iter().filter_map(|store| Some((load_just_before(store)?, store)));
    for (load, store) in Vec::from_iter(pairs) {
        let builder = Builder::before(store);
        let old =
            builder.exchange(store.address(), builder.bitcast(store.operand(0), builder.module.bits_of(load.ty())));
        load.replace(builder.bitcast(old, load.ty()));
        store.erase();
    }
}
