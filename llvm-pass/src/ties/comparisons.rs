//! Which comparisons can tie: those that single out one value of what they test.

use super::magnitudes::{absolute, magnitude_of};
use super::operation;
use crate::analysis::Facts;
use crate::ir::{Builder, FloatTest, Op, Value};
use crate::prepare::Program;
use crate::rules::{Marker, Term};

/// A threshold below this only stands for 0. Above it, the program means what it says.
const TINY: f64 = 1e-5;

/// One below this stands for rounding too, so all that lies within it is one point.
const NARROW: f64 = 1e-12;

/// The bits of a predicate, apart from that for NaN.
const EQUAL: u32 = 1;
const GREATER: u32 = 2;
const LESS: u32 = 4;

/// One of the program's own, whose ties have not been seen to.
#[derive(Clone, Copy)]
pub struct Comparison {
    pub call: Value,
    pub left: Value,
    pub right: Value,
    outcomes: u32,
}

impl Comparison {
    pub fn of(call: Value) -> Option<Comparison> {
        let Some(Marker::Compare(predicate @ ..Marker::SETTLED)) = Marker::called_by(call) else { return None };
        let (left, right, outcomes) = (call.operand(0), call.operand(1), predicate % 8);
        let is_finite = |operand: Value| operand.as_number().is_none_or(f64::is_finite);
        let is_open = (1..7).contains(&outcomes) && left != right && is_finite(left) && is_finite(right);
        is_open.then_some(Comparison { call, left, right, outcomes })
    }

    pub fn is_equality(self) -> bool {
        self.holds_if_greater() == (self.outcomes & LESS != 0)
    }

    pub fn holds_if_equal(self) -> bool {
        self.outcomes & EQUAL != 0
    }

    pub fn holds_if_greater(self) -> bool {
        self.outcomes & GREATER != 0
    }

    /// Whether it treats equal operands as it does a greater left one.
    pub fn leans_up(self) -> bool {
        self.holds_if_equal() == self.holds_if_greater()
    }

    fn mirrored(self) -> Comparison {
        let outcomes = self.outcomes & EQUAL | (self.outcomes & GREATER) << 1 | (self.outcomes & LESS) >> 1;
        Comparison { left: self.right, right: self.left, outcomes, ..self }
    }

    pub fn spelling(self) -> &'static str {
        ["", "==", ">", ">=", "<", "<=", "!="][self.outcomes as usize]
    }
}

/// Keeps an outer request from seeing to a comparison again.
pub fn settle(call: Value) {
    if let Some(Marker::Compare(predicate)) = Marker::called_by(call) {
        let settled = Marker::settled(predicate).build(&Builder::before(call), &call.arguments());
        call.set_callee(settled.callee().expect("it is a marker"));
        settled.erase();
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Also `x * x > 0`.
    Equality,
    /// `fabs(x) < limit` at `x = 0`, if that limit is tiny.
    Threshold(Value),
    /// `x < 0` after `x > 0`: together they single out 0.
    Opposed,
}

#[derive(Clone, Copy)]
pub struct Tie {
    pub comparison: Comparison,
    pub form: Form,
    /// It ties where these two are equal. A constant comes second.
    pub tested: Value,
    pub against: Value,
    /// What the comparison then says.
    pub holds: bool,
    pub ends_loop: bool,
    /// The earlier of two opposed comparisons, and a value through which all its uses go.
    pub opposite: Option<(Comparison, Value)>,
}

fn is_tiny(value: Value) -> bool {
    value.as_number().is_some_and(|number| number > 0.0 && number < TINY)
}

/// Whether this is one half of `x > -limit && x < limit`.
fn has_window(tested: Value) -> bool {
    let limits = || tested.users().into_iter().filter_map(Comparison::of).filter_map(|it| it.right.as_number());
    [-1.0, 1.0].into_iter().all(|sign| limits().any(|limit| 0.0 < sign * limit && sign * limit < TINY))
}

/// Whether a size is that of something divided by a tolerance, so that any limit is as good as 0.
fn is_magnified(size: Value, depth: usize) -> bool {
    let is_huge = |it: Value| it.as_number().is_some_and(|number| number > 1.0 / TINY);
    let is_product = matches!(operation(size), Some("fmul" | "fabs"));
    is_product && size.operands().any(|it| is_huge(it) || (depth > 0 && is_magnified(it, depth - 1)))
}

/// A size `fabs(a * b - c * d)` with both products rounded. Where one is fused, equal ones leave the other's rounding error.
fn unfused(builder: &Builder, size: Value) -> Option<Term<'_>> {
    let sum =
        absolute(size).filter(|it| it.callee().is_some_and(|callee| callee.name().starts_with("llvm.fmuladd.")))?;
    let [a, b, rest] = [0, 1, 2].map(|index| Term::new(builder, sum.operand(index)));
    Some(a * b + rest)
}

impl Tie {
    pub fn opposed(comparison: Comparison) -> Tie {
        let it = if comparison.left.is_constant() { comparison.mirrored() } else { comparison };
        Tie {
            comparison,
            form: Form::Opposed,
            tested: it.left,
            against: it.right,
            holds: it.holds_if_equal(),
            ends_loop: false,
            opposite: None,
        }
    }

    pub fn of(program: &Program, comparison: Comparison) -> Option<Tie> {
        if comparison.is_equality() {
            return Some(Tie { form: Form::Equality, ..Tie::opposed(comparison) });
        }
        [comparison, comparison.mirrored()].into_iter().filter(|it| !it.left.is_constant()).find_map(|it| {
            let (tested, against, limit) = (it.left, it.left.ty().zero(), it.right);
            let is_magnitude = || magnitude_of(program, tested).is_some();
            let (form, holds) = match limit.as_number() {
                Some(0.0) if !it.leans_up() && is_magnitude() => (Form::Equality, it.holds_if_equal()),
                Some(_) if is_tiny(limit) && (is_magnitude() || has_window(tested)) => {
                    (Form::Threshold(limit), !it.holds_if_greater())
                }
                None if !limit.is_constant() && is_magnitude() => (Form::Threshold(limit), !it.holds_if_greater()),
                _ => return None,
            };
            Some(Tie { comparison, form, tested, against, holds, ends_loop: false, opposite: None })
        })
    }

    /// `x > 0` in a function that some caller only calls if `x >= 0`.
    pub fn after_callers_test(program: &Program, comparison: Comparison) -> Option<Tie> {
        let is_guarded = |(call, argument): (Value, Value)| {
            let cfg = program.cfg(call.function());
            argument.users().into_iter().filter_map(Comparison::of).any(|guard| {
                let is_opposed = guard.right == comparison.right && guard.leans_up() != comparison.leans_up();
                is_opposed
                    && !guard.is_equality()
                    && cfg.is_live(call.block())
                    && cfg.is_live(guard.call.block())
                    && cfg.dominates(guard.call.block(), call.block())
            })
        };
        let is_of_parameter = comparison.left.is_parameter() && comparison.right.is_constant();
        (is_of_parameter && program.arguments_for(comparison.left).into_iter().any(is_guarded))
            .then(|| Tie::opposed(comparison))
    }

    /// A limit that varies is a rival, as in a search for the largest, unless it is a tolerance times a scale.
    pub fn may_move(&self, facts: &Facts) -> bool {
        fn is_tolerance(facts: &Facts, limit: Value, depth: usize) -> bool {
            let has_part = || limit.operands().any(|it| it.ty().is_real() && is_tolerance(facts, it, depth - 1));
            let is_scaled = matches!(operation(limit), Some("fmul" | "fma" | "fadd" | "fmax"))
                || matches!(limit.op(), Op::FpExt | Op::Select | Op::Phi);
            if limit.is_constant() {
                is_tiny(limit)
            } else {
                !facts.varies(limit) || (is_scaled && depth > 0 && has_part())
            }
        }
        (facts.varies(self.tested) || facts.varies(self.against))
            && !matches!(self.form, Form::Threshold(limit) if !is_tolerance(facts, limit, 5) && !is_magnified(self.tested, 2))
    }

    /// The two values that are equal at the tie, also where it tests their difference.
    pub fn equal_values(&self) -> [Value; 2] {
        let tested = absolute(self.tested).unwrap_or(self.tested);
        let is_difference = tested.op() == Op::FSub && self.against.as_number() == Some(0.0);
        if is_difference { [tested.operand(0), tested.operand(1)] } else { [self.tested, self.against] }
    }

    fn is_narrow(&self) -> bool {
        matches!(self.form, Form::Threshold(limit) if limit.as_number().is_some_and(|limit| limit < NARROW))
    }

    /// Whether a loop ends on a size that is 0 but for the rounding of some scale, as in `fabs(term) < 1e-16 * sum`.
    pub fn ends_within_rounding(&self) -> bool {
        let is_rounding = |it: Value| it.as_number().is_some_and(|number| number > 0.0 && number < NARROW);
        self.ends_loop
            && matches!(self.form, Form::Threshold(limit) if limit.op() == Op::FMul && limit.operands().any(is_rounding))
    }

    pub fn is_met(&self, builder: &Builder) -> Value {
        match self.form {
            Form::Threshold(limit) if self.is_narrow() || self.ends_within_rounding() => {
                Term::call("fabs", &[Term::new(builder, self.tested)])
                    .test(FloatTest::Less, Term::new(builder, limit))
                    .value
            }
            _ => self.is_met_exactly(builder),
        }
    }

    pub fn is_met_exactly(&self, builder: &Builder) -> Value {
        let [tested, against] = [self.tested, self.against].map(|it| Term::new(builder, it));
        let is_equal = tested.test(FloatTest::Equal, against).value;
        let Form::Threshold(limit) = self.form else { return is_equal };
        let limit = Term::new(builder, limit);
        let is_equal = unfused(builder, self.tested).map_or(is_equal, |plain| {
            let [is_zero, is_within] = [plain.test(FloatTest::Equal, against), tested.test(FloatTest::Less, limit)];
            builder.binary(Op::Or, is_equal, builder.binary(Op::And, is_zero.value, is_within.value))
        });
        let bounds = [limit.test(FloatTest::Greater, against), limit.test(FloatTest::Less, limit.constant(TINY))];
        bounds
            .into_iter()
            .take(if is_magnified(self.tested, 2) { 1 } else { 2 })
            .fold(is_equal, |all, bound| builder.binary(Op::And, all, bound.value))
    }
}
