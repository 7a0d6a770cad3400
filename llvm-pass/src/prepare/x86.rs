//! Restates the intrinsics of x86 in operations that have rules.

use super::masked::mask_lanes;
use super::operations::{chosen, lanes, restate, restate_halving};
use crate::ir::{Builder, FloatTest, Op, Value};
use crate::rules::{Marker, Term};

/// The lanes in 128 bits, within which most instructions work.
fn group_of(builder: &Builder, vector: Value) -> u64 {
    16 / builder.module.size_of(vector.ty().lane())
}

fn by_lanes(builder: &Builder, like: Value, lane: impl FnMut(u64) -> Value) -> Value {
    builder.assemble(like.ty(), Vec::from_iter((0..like.ty().count()).map(lane)))
}

fn blend(builder: &Builder, mask: Value, set: Value, clear: Value) -> Value {
    let ty = builder.module.int(1).vector(set.ty().count());
    builder.select(builder.assemble(ty, mask_lanes(builder, mask).into_iter().take(ty.count() as usize)), set, clear)
}

/// Sums or differences of neighbouring lanes.
fn horizontal(builder: &Builder, op: Op, operands: &[Value]) -> Value {
    let (count, group) = (operands[0].ty().count(), group_of(builder, operands[0]));
    let source = |lane: u64| lane / group * group + lane % (group / 2) * 2 + lane % group / (group / 2) * count;
    let side =
        |odd| builder.shuffle(operands[0], operands[1], &(0..count).map(|lane| source(lane) + odd).collect::<Vec<_>>());
    builder.binary(op, side(0), side(1))
}

/// Differences in the even lanes, and sums in the odd ones.
fn alternating(builder: &Builder, left: Value, right: Value) -> Value {
    let ([difference, sum], count) =
        ([Op::FSub, Op::FAdd].map(|op| builder.binary(op, left, right)), left.ty().count());
    builder.shuffle(difference, sum, &(0..count).map(|lane| lane + lane % 2 * count).collect::<Vec<_>>())
}

/// The upper four bits choose the products, and the lower four the lanes that get their sum.
fn dot_product(builder: &Builder, products: Value, bits: i64) -> Value {
    let (group, zero, terms) = (group_of(builder, products), products.ty().lane().zero(), lanes(builder, products));
    by_lanes(builder, products, |lane| {
        let chosen = (0..group).filter(|at| bits >> (4 + at) & bits >> (lane % group) & 1 == 1);
        chosen
            .map(|at| terms[(lane / group * group + at) as usize])
            .fold(zero, |sum, term| builder.binary(Op::FAdd, sum, term))
    })
}

/// Each lane is the one that its index names among `among` lanes of `source`, once it is shifted by `shift`.
fn permuted(builder: &Builder, like: Value, source: Value, indices: Value, among: u64, shift: i64) -> Value {
    let ty = indices.ty().lane();
    by_lanes(builder, like, |lane| {
        let index = builder.binary(Op::LShr, builder.extract(indices, lane), ty.int(shift));
        let within = builder.binary(Op::And, index, ty.int(among as i64 - 1));
        builder.extract_lane(source, builder.binary(Op::Add, within, ty.int((lane / among * among) as i64)))
    })
}

/// Moves the lanes that a mask chooses to the front, or with `expands` from there.
fn compressed(builder: &Builder, expands: bool, source: Value, rest: Value, mask: Value) -> Value {
    let (mut result, mut taken) = (rest, builder.module.i32(0));
    for (is_chosen, lane) in mask_lanes(builder, mask).into_iter().zip((0..).map(|it| builder.module.i32(it))) {
        let [from, to] = if expands { [taken, lane] } else { [lane, taken] };
        result = builder.select(is_chosen, builder.insert_lane(result, builder.extract_lane(source, from), to), result);
        taken = builder.binary(Op::Add, taken, builder.resize_int(is_chosen, taken.ty(), false));
    }
    result
}

/// The formula of an operation on whole vectors. `reals` are its operands, without what a mask lets through.
fn formula(builder: &Builder, operation: &str, value: Value, reals: &[Value], call: Value) -> Option<Value> {
    let (term, at) = (|value: Value| Term::new(builder, value), |index: usize| call.operand(index));
    let (first, last, count) = (*reals.first()?, *reals.last()?, value.ty().count());
    let fixed = |it: Term| term(Marker::Stop.build(builder, &[it.value]));
    let binary = |op: Op| builder.binary(op, first, reals[1]);
    Some(match operation {
        "add" => binary(Op::FAdd),
        "sub" => binary(Op::FSub),
        "mul" => binary(Op::FMul),
        "div" => binary(Op::FDiv),
        "vfmadd" => builder.binary(Op::FAdd, binary(Op::FMul), last),
        "min" | "max" => chosen(builder, value, reals),
        "sqrt" => Term::call("sqrt", &[term(last)]).value,
        "rcp" | "rcp14" => (1.0 / term(last)).value,
        "rsqrt" | "rsqrt14" => (1.0 / Term::call("sqrt", &[term(last)])).value,
        "cmp" | "round" | "rndscale" | "getexp" => value,
        "reduce" => last,
        "getmant" => (term(last) * fixed(term(value) / term(last))).value,
        "scalef" => (term(first) * fixed(Term::call("exp2", &[Term::call("floor", &[term(last)])]))).value,
        "range" => {
            let ([size, of_first], sign) = ([value, first].map(|it| Term::call("fabs", &[term(it)])), term(value));
            Term::call("copysign", &[size.test(FloatTest::Equal, of_first).choose(term(first), term(last)), sign]).value
        }
        "hadd" => horizontal(builder, Op::FAdd, reals),
        "hsub" => horizontal(builder, Op::FSub, reals),
        "addsub" => alternating(builder, first, last),
        "vfmaddsub" => alternating(builder, binary(Op::FMul), last),
        "dp" | "dpps" | "dppd" => dot_product(builder, binary(Op::FMul), at(2).as_int()?),
        "blendv" | "blendvpd" | "blendvps" => blend(builder, last, reals[1], first),
        "insertps" => {
            let bits = at(2).as_int()? as u64;
            let inserted = builder.insert(first, builder.extract(last, bits >> 6 & 3), bits >> 4 & 3);
            builder.shuffle(
                inserted,
                value.ty().zero(),
                &Vec::from_iter((0..4).map(|lane| lane + (bits >> lane & 1) * 4)),
            )
        }
        "vpermilvar" => {
            permuted(builder, value, first, at(1), group_of(builder, first), (group_of(builder, first) == 2).into())
        }
        "permps" | "permvar" => permuted(builder, value, first, at(1), count, 0),
        "vpermi2var" => {
            permuted(builder, value, builder.shuffle(first, last, &Vec::from_iter(0..2 * count)), at(1), 2 * count, 0)
        }
        "cvtsd2ss" | "cvtss2sd" | "cvtpd2ps" | "cvtps2pd" | "cvt" => by_lanes(builder, value, |lane| {
            let source = (lane < last.ty().count()).then(|| builder.extract(last, lane));
            source.map_or(value.ty().lane().zero(), |it| builder.resize_real(it, value.ty().lane()))
        }),
        _ => return None,
    })
}

/// A shift of each lane by a constant is LLVM's own.
fn restate_shift(call: Value, operation: &str) -> Option<()> {
    let op =
        [("pslli", Op::Shl), ("psrli", Op::LShr), ("psrai", Op::AShr)].into_iter().find(|row| row.0 == operation)?.1;
    let count = call.operand(1).as_int().filter(|count| (0..call.ty().lane().int_bits().into()).contains(count))?;
    call.replace(Builder::before(call).binary(op, call.operand(0), call.ty().int(count)));
    Some(())
}

pub(super) fn restate_intrinsic(call: Value, name: &str) {
    if name.starts_with("vcvtps2ph.") {
        return restate_halving(call);
    }
    let mut words: Vec<&str> = name.split('.').skip(1).collect();
    let is_masked = words.first() == Some(&"mask");
    words.drain(..usize::from(is_masked));
    let Some(&operation) = words.first() else { return };
    if !call.ty().is_real() || !call.ty().is_vector() {
        restate_shift(call, operation);
        return;
    }
    let is_scalar = words.iter().any(|word| ["ss", "sd", "cvtsd2ss", "cvtss2sd"].contains(word));
    restate(call, |builder, value, operands| {
        if let ("compress" | "expand", &[source, rest, mask]) = (operation, operands) {
            return Some(compressed(builder, operation == "expand", source, rest, mask));
        }
        // What a mask lets through is the last vector, and the mask follows it.
        let through = operands.iter().rposition(|it| it.ty().is_real());
        let through = through.filter(|_| is_masked || operation.ends_with("14"));
        let reals = Vec::from_iter(
            operands[..through.unwrap_or(operands.len())].iter().copied().filter(|it| it.ty().is_real()),
        );
        let mut result = formula(builder, operation, value, &reals, call)?;
        if let Some(index) = through {
            result = blend(builder, *operands.get(index + 1)?, result, operands[index]);
        }
        // The scalar forms work on lane 0, and pass the other lanes of their first operand.
        Some(if is_scalar { builder.insert(operands[0], builder.extract(result, 0), 0) } else { result })
    });
}
