//! Restates the intrinsics of x86 in operations that have rules.

use super::operations::{chosen, lanes, restate};
use crate::ir::{Builder, IntTest, Op, Value};

/// Sums or differences of neighbouring lanes, within each 128 bits.
fn horizontal(builder: &Builder, op: Op, operands: &[Value]) -> Value {
    let ty = operands[0].ty();
    let (count, group) = (ty.count(), 16 / builder.module.size_of(ty.lane()));
    let source = |lane: u64| lane / group * group + lane % (group / 2) * 2 + lane % group / (group / 2) * count;
    let side =
        |odd| builder.shuffle(operands[0], operands[1], &(0..count).map(|lane| source(lane) + odd).collect::<Vec<_>>());
    builder.binary(op, side(0), side(1))
}

pub(super) fn restate_intrinsic(call: Value, name: &str) {
    let words: Vec<&str> = name.split('.').collect();
    let is_scalar = words.iter().any(|word| ["ss", "sd"].contains(word));
    // The scalar forms work on lane 0, and pass the other lanes of their first operand.
    let first_lane_only = move |builder: &Builder, formula: Value, operands: &[Value]| match is_scalar {
        true => builder.insert(operands[0], builder.extract(formula, 0), 0),
        false => formula,
    };
    match words.get(1).copied().unwrap_or_default() {
        "min" | "max" => restate(call, |builder, value, operands| {
            first_lane_only(builder, chosen(builder, value, operands), operands)
        }),
        "cmp" | "round" => restate(call, |builder, value, operands| first_lane_only(builder, value, operands)),
        "hadd" => restate(call, |builder, _, operands| horizontal(builder, Op::FAdd, operands)),
        "hsub" => restate(call, |builder, _, operands| horizontal(builder, Op::FSub, operands)),
        "addsub" => restate(call, |builder, value, operands| {
            let count = value.ty().count();
            let [difference, sum] = [Op::FSub, Op::FAdd].map(|op| builder.binary(op, operands[0], operands[1]));
            builder.shuffle(difference, sum, &(0..count).map(|lane| lane + lane % 2 * count).collect::<Vec<_>>())
        }),
        "vfmaddsub" => restate(call, |builder, value, operands| {
            let (count, product) = (value.ty().count(), builder.binary(Op::FMul, operands[0], operands[1]));
            let [difference, sum] = [Op::FSub, Op::FAdd].map(|op| builder.binary(op, product, operands[2]));
            builder.shuffle(difference, sum, &(0..count).map(|lane| lane + lane % 2 * count).collect::<Vec<_>>())
        }),
        "cvtsd2ss" => restate(call, |builder, value, operands| {
            builder.insert(operands[0], builder.resize_real(builder.extract(operands[1], 0), value.ty().lane()), 0)
        }),
        "blendv" | "blendvpd" | "blendvps" => restate(call, |builder, value, operands| {
            let mask = builder.bitcast(operands[2], builder.module.bits_of(value.ty()));
            builder.select(builder.compare(IntTest::Less, mask, mask.ty().zero()), operands[1], operands[0])
        }),
        "cvtpd2ps" | "cvt" if call.operand(0).ty().is_real() => restate(call, |builder, value, operands| {
            builder.assemble(
                value.ty(),
                lanes(builder, operands[0]).into_iter().map(|x| builder.resize_real(x, value.ty().lane())),
            )
        }),
        _ => {}
    }
}
