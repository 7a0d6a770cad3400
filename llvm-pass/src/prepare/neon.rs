//! Restates the NEON intrinsics of AArch64 in operations that have rules. clang already writes most of them so.

use super::operations::{chosen, lanes, restate, restate_halving, restate_reduction};
use crate::ir::{Builder, IntTest, Op, Real, Type, Value};
use crate::rules::{Marker, Term};

/// Which element in memory each lane of a load or store of several vectors is.
#[derive(Clone, Copy)]
enum Order {
    Consecutive,
    Interleaved,
    /// One element for each vector, in all its lanes.
    Repeated,
    /// One element for each vector, in this lane.
    OneLane(u64),
}

impl Order {
    fn element(self, vector: u64, lane: u64, vectors: u64, ty: Type) -> Option<u64> {
        match self {
            Order::Consecutive => Some(vector * ty.count() + lane),
            Order::Interleaved => Some(lane * vectors + vector),
            Order::Repeated => Some(vector),
            Order::OneLane(only) => (lane == only).then_some(vector),
        }
    }
}

/// `ld3`, `st1x2`, `ld2lane` and their like, which take any vectors, then any lane, and then the address.
fn restate_access(call: Value, operation: &str) -> Option<()> {
    let (is_load, form) = (operation.starts_with("ld"), operation.get(3..)?);
    let (builder, arguments) = (Builder::before(call), call.arguments());
    let (&start, given) = arguments.split_last()?;
    let order = match form {
        "" => Order::Interleaved,
        "r" => Order::Repeated,
        "lane" => Order::OneLane(given.last()?.as_int()? as u64),
        _ => form.starts_with('x').then_some(Order::Consecutive)?,
    };
    let mut vectors = Vec::from_iter(given.iter().copied().filter(|it| it.ty().is_vector()));
    if vectors.is_empty() {
        vectors.extend(call.ty().members().map(Type::zero));
    }
    let (count, ty) = (vectors.len() as u64, vectors[0].ty());
    for (vector, index) in vectors.iter_mut().zip(0..) {
        for lane in 0..ty.count() {
            let Some(element) = order.element(index, lane, count, ty) else { continue };
            let address = builder.element(ty.lane(), start, builder.module.i64(element as i64));
            match is_load {
                true => *vector = builder.insert(*vector, builder.load(ty.lane(), address), lane),
                false => _ = builder.store(builder.extract(*vector, lane), address),
            }
        }
    }
    if is_load {
        call.replace(builder.assemble(call.ty(), vectors))
    } else {
        call.erase()
    }
    Some(())
}

/// A lookup of bytes at constant places is a shuffle. `tbx` starts with what to leave where an index is too large.
fn restate_lookup(call: Value, keeps: bool) -> Option<()> {
    let (builder, arguments) = (Builder::before(call), call.arguments());
    let (&indices, tables) = arguments[usize::from(keeps)..].split_last().filter(|it| it.0.is_constant())?;
    let (bytes, rest) = (Vec::from_iter(tables.iter().flat_map(|&it| lanes(&builder, it))), arguments[0]);
    let pick = |(index, lane): (Value, u64)| {
        let is_inside = builder.compare(IntTest::Below, index, index.ty().int(bytes.len() as i64));
        match index.as_int().filter(|_| !is_inside.is_zero()) {
            Some(index) => bytes[index as usize],
            None if keeps => builder.extract(rest, lane),
            None => index.ty().zero(),
        }
    };
    call.replace(builder.assemble(call.ty(), Vec::from_iter(lanes(&builder, indices).into_iter().zip(0..).map(pick))));
    Some(())
}

/// `sum + factor * other`, with each pair of lanes of `other` turned by so many right angles as a complex number.
fn add_turned(builder: &Builder, sum: Value, factor: Option<Value>, other: Value, angles: u64) -> Value {
    let (count, odd) = (sum.ty().count(), angles % 2);
    let is_negated =
        |lane: u64| [[false, false], [true, false], [true, true], [false, true]][angles as usize][lane as usize % 2];
    let places = Vec::from_iter((0..count).map(|lane| (lane ^ odd) + count * u64::from(is_negated(lane))));
    let turned = builder.shuffle(other, builder.negate(other), &places);
    let part = |factor| builder.shuffle(factor, factor, &Vec::from_iter((0..count).map(|lane| lane / 2 * 2 + odd)));
    builder.binary(Op::FAdd, sum, factor.map_or(turned, |factor| builder.binary(Op::FMul, part(factor), turned)))
}

fn formula(builder: &Builder, words: &[&str], value: Value, operands: &[Value]) -> Option<Value> {
    let (first, last) = (Term::new(builder, *operands.first()?), Term::new(builder, *operands.last()?));
    let neighbours = || {
        let side = |odd| Vec::from_iter((0..value.ty().count()).map(|lane| 2 * lane + odd));
        [0, 1].map(|odd| builder.shuffle(first.value, last.value, &side(odd)))
    };
    let angles = || words[1].strip_prefix("rot")?.parse::<u64>().ok().map(|degrees| degrees / 90);
    Some(match words[0] {
        "fmin" | "fmax" | "fminnm" | "fmaxnm" => chosen(builder, value, operands),
        "fminp" | "fmaxp" | "fminnmp" | "fmaxnmp" => chosen(builder, value, &neighbours()),
        "faddp" => neighbours().into_iter().reduce(|even, odd| builder.binary(Op::FAdd, even, odd))?,
        "fabd" => Term::call("fabs", &[first - last]).value,
        "fmulx" => (first * last).value,
        "frecpe" => (1.0 / first).value,
        "frecps" => (2.0 - first * last).value,
        "frsqrte" => (1.0 / Term::call("sqrt", &[first])).value,
        "frsqrts" => (1.5 - 0.5 * first * last).value,
        "fcvtxn" => builder.resize_real(first.value, value.ty()),
        "frecpx" | "frint32x" | "frint32z" | "frint64x" | "frint64z" => value,
        "vcadd" => add_turned(builder, first.value, None, last.value, angles()?),
        "vcmla" => add_turned(builder, first.value, Some(operands[1]), last.value, angles()?),
        _ => return None,
    })
}

pub(super) fn restate_intrinsic(call: Value, name: &str) {
    let words = Vec::from_iter(name.split('.'));
    match words[0] {
        operation if operation.starts_with("ld") || operation.starts_with("st") => _ = restate_access(call, operation),
        operation if operation.starts_with("tb") => _ = restate_lookup(call, operation.starts_with("tbx")),
        "vcvtfp2hf" => restate_halving(call),
        "vcvthf2fp" => {
            let (builder, bits) = (Builder::before(call), call.operand(0));
            let halves = builder.bitcast(bits, bits.ty().with_lane(builder.module.real(Real::Half)));
            call.replace(builder.resize_real(halves, call.ty()))
        }
        "faddv" => restate_reduction(call, "fadd"),
        "fminv" | "fmaxv" | "fminnmv" | "fmaxnmv" => restate_reduction(call, "fmax"),
        _ if call.ty().is_real() => restate(call, |builder, value, operands| formula(builder, &words, value, operands)),
        // Comparisons, and conversions to integers.
        operation if operation.starts_with('f') && operation != "fp8" => {
            for (index, real) in call.arguments().into_iter().enumerate().filter(|it| it.1.ty().is_real()) {
                call.set_operand(index, Marker::Stop.build(&Builder::before(call), &[real]));
            }
        }
        _ => {}
    }
}
