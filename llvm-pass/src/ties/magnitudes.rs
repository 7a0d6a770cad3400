//! Recognises sizes: values that are never negative, and that are 0 only where all their parts are.

use super::comparisons::Comparison;
use super::operation;
use crate::ir::{Function, Op, Set, Value};
use crate::prepare::Program;

/// The instructions that are looked at for one value.
const MOST_SEEN: usize = 200;

/// How a size grows from 0 with its parts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Growth {
    Linear,
    Square,
    /// It is a constant, or a cycle that is already being followed.
    None,
}

/// The operand of an instruction that only moves, converts or renames a real.
pub fn passed_on(value: Value) -> Option<Value> {
    match (value.op(), operation(value)) {
        (Op::FpExt | Op::FpTrunc | Op::ExtractElement, _) | (_, Some("same")) => Some(value.operand(0)),
        (_, Some("like")) => Some(value.operand(1)),
        _ => None,
    }
}

/// The `x` of `x * x` or of `m * x * x`.
pub fn squared(left: Value, right: Value) -> Option<Value> {
    let repeats = |product: Value, x: Value| product.op() == Op::FMul && product.operands().any(|it| it == x);
    (left == right || repeats(left, right)).then_some(right).or(repeats(right, left).then_some(left))
}

/// The `x` of `fabs(x)`, however it is written.
pub fn absolute(value: Value) -> Option<Value> {
    if value.op() != Op::Select {
        return (operation(value) == Some("fabs")).then(|| value.operand(0));
    }
    let test = Comparison::of(value.operand(0)).filter(|it| it.right.is_zero() && !it.is_equality())?;
    let [above, below] = if test.holds_if_greater() { [1, 2] } else { [2, 1] }.map(|index| value.operand(index));
    (above == test.left && below.op() == Op::FNeg && below.operand(0) == above).then_some(above)
}

/// The real that a value is a rounding of, also by way of an integer, and whether that is `floor`, `ceil` or `trunc`.
pub fn rounded(value: Value) -> Option<(Value, &'static str)> {
    let name = value.callee().map(|callee| callee.name()).unwrap_or_default();
    let is_called = |way: &&str| operation(value).is_some() && name.trim_start_matches("llvm.").starts_with(way);
    match value.op() {
        Op::SiToFp | Op::UiToFp | Op::SExt | Op::ZExt => rounded(value.operand(0)),
        op if matches!(op, Op::FpToSi | Op::FpToUi) || name.starts_with("llvm.fpto") => {
            rounded(value.operand(0)).or(Some((value.operand(0), "trunc")))
        }
        _ => ["floor", "ceil", "trunc"].into_iter().find(is_called).map(|way| (value.operand(0), way)),
    }
}

/// The `x` of `x - floor(x)`.
pub fn fraction_of(value: Value) -> Option<Value> {
    let (x, way) = (value.op() == Op::FSub).then(|| rounded(value.operand(1)))??;
    (x == value.operand(0) && way != "ceil").then_some(x)
}

pub fn returns_of(function: Function) -> impl Iterator<Item = Value> {
    function.blocks().into_iter().map(|block| block.terminator()).filter(|end| end.op() == Op::Ret)
}

struct Search<'a> {
    program: &'a Program<'a>,
    seen: Set<Value>,
}

impl Search<'_> {
    fn all(&mut self, values: impl IntoIterator<Item = Value>) -> Option<Growth> {
        values.into_iter().try_fold(Growth::None, |least, value| Some(least.min(self.growth(value)?)))
    }

    fn product(&mut self, left: Value, right: Value) -> Option<Growth> {
        if squared(left, right).is_some() { Some(Growth::Square) } else { self.all([left, right]) }
    }

    fn growth(&mut self, value: Value) -> Option<Growth> {
        let operand = |index: usize| value.operand(index);
        let is_even = |power: Value| power.as_number().or(power.as_int().map(|it| it as f64)) == Some(2.0);
        match (value.op(), operation(value)) {
            _ if value.is_constant() => (value.is_undefined() || value.as_number()? >= 0.0).then_some(Growth::None),
            _ if !self.seen.insert(value) => Some(Growth::None),
            _ if self.seen.len() > MOST_SEEN => None,
            _ if value.is_parameter() => {
                let arguments = self.program.arguments_for(value);
                self.all(arguments.iter().map(|it| it.1)).filter(|_| !arguments.is_empty())
            }
            _ if absolute(value).is_some() => Some(Growth::Linear),
            _ if let Some(source) = passed_on(value) => self.growth(source),
            (_, Some("fsub")) => fraction_of(value).map(|_| Growth::Linear),
            (_, Some("sqrt" | "hypot")) => Some(Growth::Linear),
            (_, Some("pow" | "powi")) => is_even(operand(1)).then_some(Growth::Square),
            (_, Some("fmul")) => self.product(operand(0), operand(1)),
            (_, Some("fma")) => Some(self.product(operand(0), operand(1))?.min(self.growth(operand(2))?)),
            (_, Some("fdiv")) => self.growth(operand(0)),
            (Op::Shuffle, _) | (_, Some("fadd" | "fmax")) => self.all([operand(0), operand(1)]),
            (Op::Select, _) => self.all([operand(1), operand(2)]),
            (Op::Phi, _) => self.all(value.operands()),
            _ => {
                let callee = value.callee().filter(|callee| self.program.instances.contains_key(callee))?;
                self.all(returns_of(callee).map(|ret| ret.operand(0)))
            }
        }
    }
}

pub fn magnitude_of(program: &Program, value: Value) -> Option<Growth> {
    Search { program, seen: Set::default() }.growth(value).filter(|&growth| growth != Growth::None)
}
