//! Reads `and`, `or` and `xor` on the bits of reals as arithmetic: a change of sign, a mask, or a new exponent.
//!
//! The value is still computed from the bits. Its derivative is that of a formula with the right local slope.

use crate::ir::{Builder, Function, IntTest, Op, Real, Tag, Type, Value};
use crate::rules::Marker;

fn is_bitwise(value: Value) -> bool {
    value.is_instruction() && matches!(value.op(), Op::And | Op::Or | Op::Xor)
}

fn real_behind(value: Value) -> Option<Type> {
    let source = Some(value).filter(|value| value.op() == Op::BitCast)?.operand(0);
    if source.ty().is_real() { Some(source.ty()) } else { real_behind(source) }
}

fn real_ahead(value: Value, depth: usize) -> Option<Type> {
    value.users().into_iter().find_map(|user| match user.op() {
        Op::BitCast if user.ty().is_real() => Some(user.ty()),
        _ if depth > 0 && (user.op() == Op::BitCast || is_bitwise(user)) => real_ahead(user, depth - 1),
        _ => None,
    })
}

/// Once a fresh copy's variables are in registers, its casts may be gone.
pub(super) fn note_reals(function: Function) {
    for operation in function.instructions().into_iter().filter(|&at| is_bitwise(at) && at.ty().is_vector()) {
        operation.operands().find_map(real_behind).inspect(|real| operation.attach(Tag::OnReals, real.zero()));
    }
}

/// Bitwise work on the lanes of one type of real.
struct Lanes {
    builder: Builder,
    real: Type,
    bits: Type,
    fraction: i64,
    magnitude: i64,
}

impl Lanes {
    fn of(operation: Value) -> Option<Lanes> {
        let noted = || operation.attached(Tag::OnReals).map(Value::ty);
        let real = operation.operands().find_map(real_behind).or_else(noted).or_else(|| real_ahead(operation, 4))?;
        let format = real.real().filter(|format| matches!(format, Real::Single | Real::Double))?;
        let builder = Builder::before(operation);
        let (bits, magnitude) = (builder.module.bits_of(real), i64::MAX >> (64 - 8 * format.size()));
        Some(Lanes { builder, real, bits, fraction: (1 << format.fraction_bits()) - 1, magnitude })
    }

    fn real(&self, value: Value) -> Value {
        self.builder.bitcast(value, self.real)
    }

    fn constant_bits(&self, value: Value) -> Value {
        let real = self.real(value);
        self.builder
            .bitcast(if real.is_constant() { real } else { Marker::Stop.build(&self.builder, &[real]) }, self.bits)
    }

    /// The lanes in which the bits under `mask` equal `wanted`.
    fn has(&self, bits: Value, mask: i64, wanted: i64) -> Value {
        self.builder.compare(
            IntTest::Equal,
            self.builder.binary(Op::And, bits, self.bits.int(mask)),
            self.bits.int(wanted),
        )
    }

    /// The lanes in which a mask clears only the end of the fraction, which is a rounding.
    fn truncates(&self, mask: Value) -> Value {
        let builder = &self.builder;
        let cleared = builder.binary(Op::And, builder.not(mask), self.bits.int(self.magnitude));
        let next = builder.binary(Op::Add, cleared, self.bits.int(1));
        let stray = builder.binary(Op::And, cleared, builder.binary(Op::Or, next, self.bits.int(!self.fraction)));
        self.has(stray, -1, 0)
    }

    /// What one operand adds to the formula: itself times 1, -1 or 0.
    fn term(&self, op: Op, operand: Value, [own, other, result]: [Value; 3]) -> Value {
        let (builder, magnitude) = (&self.builder, self.magnitude);
        let (passes, is_erased) = match op {
            Op::And => {
                let is_step = builder.binary(Op::Or, self.has(other, self.fraction, 0), self.truncates(other));
                (self.has(other, magnitude, magnitude), is_step)
            }
            _ => {
                let is_overruled = self.has(other, magnitude, magnitude);
                (self.has(other, magnitude, 0), builder.binary(Op::Or, self.has(own, magnitude, 0), is_overruled))
            }
        };
        let invalid = builder.not(builder.binary(Op::Or, passes, is_erased));
        // With a constant mask the choice below folds, and must not take the refusal with it. But shifted bits
        // under a new exponent are how generators make random reals.
        let is_kept = if operand.op() == Op::LShr { passes } else { builder.binary(Op::Or, passes, invalid) };
        let keeps_sign = self.has(builder.binary(Op::Xor, own, result), !magnitude, 0);
        let sign = builder.select(keeps_sign, self.real.number(1.0), self.real.number(-1.0));
        let operand = Marker::Require.build(builder, &[self.real(operand), builder.any(invalid)]);
        builder.select(is_kept, builder.binary(Op::FMul, operand, sign), self.real.zero())
    }

    fn finish(&self, operation: Value, result: Value, formula: Value) {
        let like = Marker::Like.build(&self.builder, &[self.real(result), formula]);
        operation.replace(self.builder.bitcast(like, operation.ty()));
    }
}

pub(super) fn uncast(value: Value) -> Value {
    if value.op() == Op::BitCast && value.is_instruction() { uncast(value.operand(0)) } else { value }
}

fn with_constant(operation: Value, op: Op, lanes: &Lanes) -> Option<(Value, i64)> {
    let operation = Some(uncast(operation)).filter(|operation| operation.op() == op && operation.is_instruction())?;
    let constant = |index: usize| Some(operation.operand(index)).filter(|operand| operand.is_constant());
    let bits = |index| constant(index).and_then(|constant| lanes.builder.bitcast(constant, lanes.bits).as_int());
    (0..2).find_map(|index| Some((operation.operand(1 - index), bits(index)?)))
}

/// `(x & ~exponent) | new exponent` scales x by a power of two, as `frexp` does.
fn rewrite_new_exponent(operation: Value) -> Option<()> {
    let lanes = Lanes::of(operation)?;
    let (masked, exponent) = with_constant(operation, Op::Or, &lanes)?;
    let (x, mask) = with_constant(masked, Op::And, &lanes)?;
    if mask & lanes.magnitude != lanes.fraction || exponent & lanes.fraction != 0 {
        return None;
    }
    let (builder, bits) = (&lanes.builder, lanes.constant_bits(x));
    let result = builder.binary(Op::Or, builder.binary(Op::And, bits, lanes.bits.int(mask)), lanes.bits.int(exponent));
    let scale = builder.binary(Op::FDiv, lanes.real(result), lanes.real(bits));
    lanes.finish(operation, result, Marker::Scale(crate::rules::Guard::Either).build(builder, &[lanes.real(x), scale]));
    Some(())
}

fn rewrite_mask(operation: Value) -> Option<()> {
    let (lanes, op) = (Lanes::of(operation)?, operation.op());
    let bits = [0, 1].map(|index| lanes.constant_bits(operation.operand(index)));
    let result = lanes.builder.binary(op, bits[0], bits[1]);
    let varying = (0..2).filter(|&index| !operation.operand(index).is_constant());
    let terms = varying.map(|index| lanes.term(op, operation.operand(index), [bits[index], bits[1 - index], result]));
    let formula = terms.reduce(|sum, term| lanes.builder.binary(Op::FAdd, sum, term))?;
    lanes.finish(operation, result, formula);
    Some(())
}

/// Whether an operation puts a value together from whole bytes, which the analysis follows as a move.
fn assembles_bytes(operation: Value) -> bool {
    let is_part = |part: Value| {
        part.is_instruction() && (matches!(part.op(), Op::ZExt | Op::Shl) || (is_bitwise(part) && keeps_bytes(part)))
    };
    let joins = |or: Value| {
        or.op() == Op::Or
            && or.ty().is_int()
            && or.operands().all(|part| is_part(part) || part.is_constant() || assembles_bytes(part))
    };
    let moves_on = |user: Value| match user.op() {
        Op::Or => user.operands().all(|part| !part.is_constant()),
        op => op == Op::LShr && user.operand(1).as_int().is_some_and(|bits| bits % 8 == 0),
    };
    operation.is_instruction()
        && (joins(operation) || (keeps_bytes(operation) && operation.users().into_iter().all(moves_on)))
}

fn keeps_bytes(operation: Value) -> bool {
    let mask = (operation.op() == Op::And && operation.ty().is_int()).then(|| operation.operand(1).as_int()).flatten();
    mask.is_some_and(|mask| mask.to_le_bytes().iter().all(|byte| [0, 0xff].contains(byte)))
}

/// A shift up and down again only clears the upper bits.
fn mask_for_shifts(down: Value) -> Option<()> {
    let (up, count) = (down.operand(0), down.operand(1).as_int().filter(|count| (1..8).contains(count))?);
    (up.is_instruction() && up.op() == Op::Shl && up.operand(1).as_int() == Some(count)).then_some(())?;
    let bits = Some(down.ty().lane().int_bits()).filter(|&bits| bits <= 64 && real_behind(up.operand(0)).is_some())?;
    let mask = down.ty().int((u64::MAX >> (64 - bits) >> count) as i64);
    down.replace(Builder::before(down).binary(Op::And, up.operand(0), mask));
    Some(())
}

/// `a ^ (mask & (a ^ b))` takes each bit from `a` or `b`, though what it passes through is no real.
fn masks_for_blend(outer: Value) -> Option<()> {
    let sides = |value: Value, op: Op| {
        let at = Some(uncast(value)).filter(|at| at.is_instruction() && at.op() == op);
        at.into_iter().flat_map(|at| [[at.operand(0), at.operand(1)], [at.operand(1), at.operand(0)]])
    };
    let masked =
        sides(outer, Op::Xor).flat_map(|[a, rest]| sides(rest, Op::And).map(move |[mask, inner]| [a, mask, inner]));
    let mut all = masked.flat_map(|[a, mask, inner]| sides(inner, Op::Xor).map(move |[same, b]| [a, mask, same, b]));
    let [a, mask, _, b] = all.find(|&[a, _, same, _]| uncast(a) == uncast(same) && real_behind(a).is_some())?;
    let builder = Builder::before(outer);
    let [mask, b] = [mask, b].map(|it| builder.bitcast(it, outer.ty()));
    let [of_a, of_b] = [(builder.not(mask), a), (mask, b)].map(|(mask, bits)| builder.binary(Op::And, bits, mask));
    outer.replace(builder.binary(Op::Or, of_a, of_b));
    Some(())
}

/// The real whose bits these are, but for 1.
fn neighbour_of(bits: Value) -> Option<Value> {
    match bits.op() {
        Op::Select if bits.operands().skip(1).all(|side| side.op() != Op::Select) => {
            neighbour_of(bits.operand(1)).filter(|&it| neighbour_of(bits.operand(2)) == Some(it))
        }
        Op::Add | Op::Sub if matches!(bits.operand(1).as_int(), Some(1 | -1)) => Some(uncast(bits.operand(0))),
        _ => None,
    }
}

/// The next number has the slope 1, as in `nextafter`.
fn rewrite_step(cast: Value) -> Option<()> {
    let x = neighbour_of(cast.operand(0)).filter(|x| x.ty() == cast.ty() && x.ty().is_real())?;
    let builder = Builder::before(cast);
    let fixed = builder.bitcast(Marker::Stop.build(&builder, &[x]), cast.operand(0).ty());
    let step = |at: Value| builder.binary(at.op(), fixed, at.operand(1));
    let stepped = match cast.operand(0) {
        both if both.op() == Op::Select => {
            builder.select(both.operand(0), step(both.operand(1)), step(both.operand(2)))
        }
        one => step(one),
    };
    cast.replace(Marker::Like.build(&builder, &[builder.bitcast(stepped, x.ty()), x]));
    Some(())
}

/// Runs once on a function, after its variables are in registers.
pub fn rewrite_bit_operations(function: Function) {
    for at in function.instructions() {
        _ = match at.op() {
            Op::LShr => mask_for_shifts(at),
            Op::Xor => masks_for_blend(at),
            Op::BitCast => rewrite_step(at),
            _ => None,
        };
    }
    let mut operations: Vec<Value> =
        function.instructions().into_iter().filter(|&at| is_bitwise(at) && !assembles_bytes(at)).collect();
    operations.retain(|&operation| rewrite_new_exponent(operation).is_none());
    for operation in operations {
        rewrite_mask(operation);
    }
}
