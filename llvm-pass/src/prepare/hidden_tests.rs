//! Shows the comparisons of reals that a program makes on their bits or their class, so that their ties are seen.

use super::bits::uncast;
use crate::ir::{Builder, FloatTest, Function, IntTest, Op, Value};
use crate::rules::Marker;
use std::cmp::Ordering;

/// Parts of the mask of `llvm.is.fpclass`.
const ZEROS: i64 = 0x60;
pub(super) const NORMALS: i64 = 0x108;

/// A real that has not been seen to, if these are all its bits.
fn real_of(bits: Value) -> Option<Value> {
    let is_open =
        |it: &Value| it.ty().is_real() && !it.ty().is_vector() && Marker::called_by(*it) != Some(Marker::Stop);
    Some(uncast(bits)).filter(is_open)
}

/// The same if all but the sign are there.
fn magnitude_of(bits: Value) -> Option<Value> {
    let constant = matches!(bits.op(), Op::And | Op::Shl).then(|| bits.operand(1).as_int())??;
    let all_but_sign = i64::MAX.checked_shr(64_u32.checked_sub(bits.ty().int_bits())?)?;
    real_of(bits.operand(0)).filter(|_| constant == if bits.op() == Op::And { all_but_sign } else { 1 })
}

fn show_equal_bits(test: Value) -> Option<()> {
    let order = if test.operand(0).is_constant() { [1, 0] } else { [0, 1] };
    let (relation, [left, right]) = (test.relation(), order.map(|index| test.operand(index)));
    (relation.order == Ordering::Equal && left.ty().is_int()).then_some(())?;
    let (builder, size) = (Builder::before(test), magnitude_of(left).filter(|_| right.is_zero()));
    let one = size.or_else(|| real_of(left))?;
    let other = if right.is_constant() { Some(builder.bitcast(right, one.ty())) } else { real_of(right) };
    let other = other.filter(|it| it.ty() == one.ty())?;
    let is_tied = Marker::Compare(FloatTest::EqualOrUnordered as u32).build(&builder, &[one, other]);
    let fixed = |it: Value| if it.is_constant() { it } else { Marker::Stop.build(&builder, &[it]) };
    let [one, other] = [one, other].map(|it| builder.bitcast(fixed(it), left.ty()));
    let one = if size.is_some() { builder.binary(left.op(), one, left.operand(1)) } else { one };
    let is_equal = builder.binary(Op::And, is_tied, builder.compare(IntTest::Equal, one, other));
    test.replace(if relation.is_negated { builder.not(is_equal) } else { is_equal });
    Some(())
}

/// A class that tells 0 from the numbers around it.
fn show_class(call: Value) -> Option<()> {
    let (x, mask) = (real_of(call.operand(0))?, call.operand(1).as_int()?);
    let nearby = match mask & NORMALS {
        0 => mask & !ZEROS,
        NORMALS => mask | ZEROS,
        _ => mask,
    };
    (nearby != mask && x == call.operand(0)).then_some(())?;
    let builder = Builder::before(call);
    let (is_zero, fixed) = (
        Marker::Compare(FloatTest::Equal as u32).build(&builder, &[x, x.ty().zero()]),
        Marker::Stop.build(&builder, &[x]),
    );
    let [special, general] = [mask, nearby].map(|it| has_class(&builder, fixed, it));
    call.replace(builder.select(is_zero, special, general));
    Some(())
}

pub(super) fn has_class(builder: &Builder, x: Value, mask: i64) -> Value {
    builder.call(builder.module.intrinsic("llvm.is.fpclass", &[x.ty()]), &[x, builder.module.i32(mask)])
}

pub(super) fn show(function: Function) {
    for at in function.instructions() {
        if at.op() == Op::ICmp {
            show_equal_bits(at);
        } else if at.callee().is_some_and(|callee| callee.name().starts_with("llvm.is.fpclass.")) {
            show_class(at);
        }
    }
}
