//! What an instruction does with bytes, stated once for the analyses and for linearisation.

use super::Offsets;
use crate::ir::{Function, Module, Op, Type, Value};
use crate::prepare::{Callee, Program};
use crate::rules::{Effect, ScalarRule};

pub enum Shape<'a> {
    /// The result holds the bytes of these operands, each moved by some of its offsets.
    Move(Vec<(usize, Offsets)>),
    /// Integer arithmetic on these operands.
    Mix(Vec<Value>),
    /// Arithmetic on reals, with a slope along these operands.
    Arithmetic(Vec<(usize, Value)>),
    Address,
    Load,
    Store,
    Alloca,
    Call(Function),
    Return,
    Effect(Effect),
    /// A call that the engine cannot see into.
    Opaque(Callee<'a>),
    /// An atomic update, or `va_arg`.
    Update,
    /// Nothing with a derivative or a shadow passes through.
    Inert,
}

fn member_offset(module: Module, ty: Type, indices: &[u32]) -> Offsets {
    let step = |(ty, offset): (Type, u64), &index: &u32| {
        (ty.member(index.into()), offset + module.offset_of(ty, index.into()))
    };
    Offsets::exactly(indices.iter().fold((ty, 0), step).1 as i64)
}

fn lane_offset(module: Module, vector: Type, lane: Option<Value>) -> Offsets {
    let size = module.size_of(vector.lane());
    let all = || Offsets::elements(size, Some(module.size_of(vector)));
    lane.and_then(Value::as_int).map_or_else(all, |lane| Offsets::exactly(lane.wrapping_mul(size as i64)))
}

/// For an integer cut from the top of a real: how many of its low bits belong to the fraction.
fn fraction_bits(value: Value, width: u32) -> Option<i64> {
    let source = Some(value).filter(|value| value.is_instruction() && value.operand_count() > 0)?.operand(0);
    match (value.op(), source.ty().real()) {
        (Op::BitCast, Some(format)) => (8 * format.size() == u64::from(width)).then(|| format.fraction_bits().into()),
        (Op::BitCast, None) => fraction_bits(source, width),
        (Op::Trunc | Op::ZExt, _) => fraction_bits(source, source.ty().int_bits()),
        (Op::LShr | Op::AShr, _) => Some(fraction_bits(source, width)? - value.operand(1).as_int()?),
        (Op::ExtractElement, _) if source.ty().count() == 2 => {
            Some(fraction_bits(source, 2 * width)? - value.operand(1).as_int()? * i64::from(width))
        }
        _ => None,
    }
}

/// Whether a shift leaves only the sign and exponent of a real, which are piecewise constant.
fn drops_fraction(value: Value, count: Option<i64>) -> bool {
    fraction_bits(value, value.ty().int_bits()).zip(count).is_some_and(|(bits, count)| count >= bits)
}

/// The bytes of an integer that may be other than zero, a bit for each.
fn occupied_bytes(value: Value, depth: usize) -> u64 {
    let all = u64::MAX >> 64u32.saturating_sub(value.ty().int_bits().div_ceil(8));
    let operand = |index: usize| occupied_bytes(value.operand(index), depth - 1);
    let shift =
        || value.operand(1).as_int().filter(|bits| bits % 8 == 0 && (0..512).contains(bits)).map(|bits| bits / 8);
    all & match value.op() {
        _ if value.is_constant() => {
            (0..64).filter(|&byte| value.may_have_byte(byte)).fold(0, |mask, byte| mask | 1 << byte)
        }
        _ if depth == 0 => all,
        Op::ZExt => operand(0),
        Op::Or => Some(operand(1)).filter(|&bytes| bytes != all).map_or(all, |bytes| bytes | operand(0)),
        Op::And if value.operand(1).is_constant() => operand(0) & operand(1),
        Op::Shl if let Some(bytes) = shift() => operand(0) << bytes,
        _ => all,
    }
}

/// Whether an `or` joins separate bytes, rather than setting bits in an address or a number.
fn joins_bytes(or: Value) -> bool {
    let is_tagging =
        aligns(or.operand(0)) && or.operand(1).is_constant() && or.operand(0).operand(0).op() == Op::PtrToInt;
    // A counter that LLVM has widened no longer shows that it fits in the low half.
    let fills_high_half =
        |part: Value| part.op() == Op::Shl && part.operand(1).as_int() == Some(32) && part.ty().int_bits() == 64;
    or.operands().any(fills_high_half) && !or.operands().all(fills_high_half)
        || !is_tagging && occupied_bytes(or.operand(0), 32) & occupied_bytes(or.operand(1), 32) == 0
}

fn integer_shape<'a>(instruction: Value) -> Shape<'a> {
    let (is_scalar, op) = (instruction.ty().is_int(), instruction.op());
    let constant = instruction.operands().nth(1).and_then(Value::as_int);
    let is_wide_constant = instruction.operands().nth(1).is_some_and(|mask| mask.is_constant() && constant.is_none());
    let keeps_bytes = |mask: i64| mask.to_le_bytes().iter().all(|byte| [0, 0xff].contains(byte));
    let shift = constant.filter(|bits| is_scalar && bits % 8 == 0).map(|bits| bits / 8);
    match (op, shift) {
        _ if instruction.ty().int_bits() < 8 => Shape::Inert,
        (Op::Shl, Some(bytes)) => Shape::Move(vec![(0, Offsets::exactly(bytes))]),
        (Op::LShr, Some(bytes)) => Shape::Move(vec![(0, Offsets::exactly(-bytes))]),
        (Op::Trunc | Op::ZExt, _) if is_scalar => Shape::Move(vec![(0, Offsets::ZERO)]),
        (Op::And, _) if is_scalar && (is_wide_constant || constant.is_some_and(keeps_bytes)) => {
            Shape::Move(vec![(0, Offsets::ZERO)])
        }
        (Op::Or, _) if is_scalar && joins_bytes(instruction) => {
            Shape::Move(vec![(0, Offsets::ZERO), (1, Offsets::ZERO)])
        }
        // Only now, since the top byte of a real may also be on its way back into one.
        (Op::LShr | Op::AShr, _) if drops_fraction(instruction.operand(0), constant) => Shape::Inert,
        (Op::And, _) if drops_fraction(instruction.operand(0), constant.map(|mask| mask.trailing_zeros().into())) => {
            Shape::Inert
        }
        _ if instruction.operands().all(|operand| operand.is_constant() || drops_fraction(operand, Some(0))) => {
            Shape::Inert
        }
        _ => Shape::Mix(instruction.operands().collect()),
    }
}

/// Processors return reals of 16 bits or fewer as vectors of integers.
fn may_pack_reals(call: Value) -> bool {
    let is_narrow = call.ty().is_vector() && call.ty().lane().is_int() && matches!(call.ty().lane().int_bits(), 8 | 16);
    is_narrow && call.arguments().iter().any(|it| it.ty().is_real())
}

fn call_shape<'a>(program: &Program<'a>, call: Value) -> Shape<'a> {
    let is_pure_intrinsic =
        || call.callee().is_some_and(|callee| callee.is_intrinsic()) && !call.may_read() && !call.may_write();
    let holds_reals = |ty: Type| ty.is_real() || (ty.is_struct() && ty.members().any(Type::is_real));
    match program.callee(call) {
        Callee::Body(callee) => Shape::Call(callee),
        Callee::Scalar(rule) => Shape::Arithmetic(rule.sloped_operands(call).collect()),
        Callee::Known(Effect::Pass) => Shape::Move(vec![(0, Offsets::ZERO)]),
        Callee::Known(Effect::Scan(_)) => Shape::Opaque(Callee::Unknown),
        Callee::Known(effect) => Shape::Effect(effect),
        Callee::Unknown if call.calls("llvm.ptrmask.p0.i64") => Shape::Address,
        Callee::Unknown if is_pure_intrinsic() && !holds_reals(call.ty()) && !may_pack_reals(call) => {
            Shape::Mix(call.arguments().into_iter().filter(|argument| !argument.ty().is_real()).collect())
        }
        other => Shape::Opaque(other),
    }
}

impl<'a> Shape<'a> {
    pub fn of(program: &Program<'a>, instruction: Value) -> Shape<'a> {
        let (module, ty) = (program.module, instruction.ty());
        let whole =
            |operands: std::ops::Range<usize>| Shape::Move(operands.map(|index| (index, Offsets::ZERO)).collect());
        let source = || instruction.operand(0).ty();
        match instruction.op() {
            _ if !ty.is_void() && ty.lane().is_int() && ty.int_bits() == 1 && !instruction.is_call() => Shape::Inert,
            Op::Phi => whole(0..instruction.operand_count()),
            Op::Select => whole(1..3),
            Op::BitCast | Op::Freeze | Op::PtrToInt | Op::IntToPtr | Op::AddrSpaceCast => whole(0..1),
            Op::ExtractValue => Shape::Move(vec![(0, -member_offset(module, source(), &instruction.indices()))]),
            Op::InsertValue => {
                Shape::Move(vec![(0, Offsets::ZERO), (1, member_offset(module, ty, &instruction.indices()))])
            }
            Op::ExtractElement => Shape::Move(vec![(0, -lane_offset(module, source(), Some(instruction.operand(1))))]),
            Op::InsertElement => {
                Shape::Move(vec![(0, Offsets::ZERO), (1, lane_offset(module, ty, Some(instruction.operand(2))))])
            }
            Op::Shuffle => {
                let shift = lane_offset(module, ty, None) - lane_offset(module, source(), None);
                Shape::Move(vec![(0, shift), (1, shift)])
            }
            Op::FpExt | Op::FpTrunc => Shape::Arithmetic(vec![(0, instruction.operand(0))]),
            Op::FNeg | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem => Shape::Arithmetic(
                ScalarRule::of(instruction).expect("each has a rule").sloped_operands(instruction).collect(),
            ),
            Op::Add | Op::Sub | Op::Mul | Op::UDiv | Op::SDiv | Op::URem | Op::SRem => integer_shape(instruction),
            Op::Shl | Op::LShr | Op::AShr | Op::And | Op::Or | Op::Xor => integer_shape(instruction),
            Op::Trunc | Op::ZExt | Op::SExt => integer_shape(instruction),
            Op::Gep => Shape::Address,
            Op::Load => Shape::Load,
            Op::Store => Shape::Store,
            Op::Alloca => Shape::Alloca,
            Op::Ret => Shape::Return,
            Op::AtomicRmw | Op::CmpXchg | Op::VaArg => Shape::Update,
            Op::Call | Op::Invoke => call_shape(program, instruction),
            _ => Shape::Inert,
        }
    }
}

/// Whether integer arithmetic can move an address within its object.
pub fn moves_addresses(instruction: Value) -> bool {
    let is_word = instruction.ty().is_int() && instruction.ty().int_bits() == 64;
    is_word && matches!(instruction.op(), Op::Add | Op::Sub | Op::And | Op::Or | Op::Xor)
}

/// Whether an `and` rounds down to a power of two, which keeps an address an address.
pub fn aligns(instruction: Value) -> bool {
    let mask = (instruction.op() == Op::And && moves_addresses(instruction)).then(|| instruction.operand(1).as_int());
    mask.flatten().is_some_and(|mask| (-(1 << 30)..0).contains(&mask) && (-mask).count_ones() == 1)
}
