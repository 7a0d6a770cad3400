//! On a device the engine adds to every shadow atomically. This makes the sums plain that no other thread can reach.

use super::accesses::roots;
use crate::ir::{Builder, Function, Op, Value};
use crate::runtime::Operation;

pub fn atomic_sums(function: Function) -> Vec<Value> {
    function.instructions().into_iter().filter(|at| at.is_atomic_real_add()).collect()
}

/// Builds the plain form of an atomic sum, and returns the old value.
pub fn build_plain(builder: &Builder, sum: Value) -> Value {
    let old = builder.load(sum.ty(), sum.operand(0));
    builder.store(builder.loose(Op::FAdd, old, sum.operand(1)), sum.operand(0));
    old
}

pub fn make_plain(sum: Value) {
    sum.replace(build_plain(&Builder::before(sum), sum));
}

/// Says whether there were any.
pub fn unshare_local_sums(function: Function) -> bool {
    let is_local =
        |root: Value| root.op() == Op::Alloca || root.performs(Operation::Push) || root.performs(Operation::Pop);
    let sums = atomic_sums(function).into_iter().filter(|sum| roots(sum.operand(0)).into_iter().all(is_local));
    sums.map(make_plain).count() > 0
}
