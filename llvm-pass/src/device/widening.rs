//! A twin of a kernel that makes its shared sums of floats in doubles, since a float loses its digits over many terms.
//!
//! For each such array the twin is given zeros of twice the size, which the runtime then adds to the floats.

use super::accesses::{Window, roots};
use super::arrays::ArrayUse;
use super::{sharing, tape};
use crate::ir::{Builder, Function, Op, Real};

pub fn is_widened(array: &ArrayUse) -> bool {
    array.gathered == Some(Real::Single)
}

/// Returns how the body then uses its arrays.
pub fn widen(body: Function, arrays: &[ArrayUse]) -> Vec<ArrayUse> {
    let pointers = body.parameters().into_iter().filter(|parameter| parameter.ty().is_pointer());
    let widen = |(pointer, &array): (_, &ArrayUse)| {
        if !is_widened(&array) {
            return array;
        }
        for sum in sharing::atomic_sums(body).into_iter().filter(|sum| roots(sum.operand(0)) == [pointer]) {
            let (builder, module) = (Builder::before(sum), body.module());
            let offset = builder.binary(Op::Mul, tape::distance(&builder, pointer, sum.operand(0)), module.i64(2));
            builder.atomic_add(
                builder.offset(pointer, offset),
                builder.resize_real(sum.operand(1), module.real(Real::Double)),
            );
            sum.erase();
        }
        let window =
            array.window.map(|window| Window { stride: 0, first: 2 * window.first, last: 2 * window.last + 1 });
        ArrayUse { window, gathered: Some(Real::Double), ..array }
    };
    pointers.zip(arrays).map(widen).collect()
}
