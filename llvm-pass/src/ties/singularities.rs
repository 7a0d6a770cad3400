//! Points at which the chain rule goes wrong though no branch is at a tie. No trial can help, so they are in doubt at once.

use super::comparisons::{Form, Tie};
use super::magnitudes::{Growth, absolute, fraction_of, magnitude_of, rounded};
use super::operation;
use crate::diagnostic::GAP;
use crate::ir::{Builder, FloatTest, Note, Op, Real, Tag, Value};
use crate::prepare::Program;
use crate::rules::{Asked, Term};

pub struct Singularity {
    /// It is singular where this is 0, or no more than the rounding of a sum with that term.
    pub value: Value,
    term: Option<Value>,
    /// The call by which a model says that it jumps there.
    pub stated: Option<Value>,
    /// Where it is the fraction of a number that is rounded both ways.
    is_fraction: bool,
}

/// Whether an integer picks an element, with no test on the way that could move it.
fn is_subscript(value: Value, depth: usize) -> bool {
    value.users().into_iter().any(|user| match user.op() {
        Op::Gep => true,
        Op::SExt | Op::ZExt | Op::Add | Op::Sub | Op::Mul | Op::Shl => {
            depth > 0
                && !user.operands().any(|it| it.op() == Op::ZExt && it.operand(0).op() == Op::ICmp)
                && is_subscript(user, depth - 1)
        }
        _ => false,
    })
}

impl Singularity {
    fn at(value: Value) -> Singularity {
        Singularity { value, term: None, stated: None, is_fraction: false }
    }

    /// At a whole number, interpolation between its `floor` and its `ceil` reads one knot twice, and has no slope.
    pub fn of_fraction(value: Value) -> Option<Singularity> {
        let is_index =
            |it: Value| it.ty().is_int() && rounded(it).is_some_and(|(_, way)| way == "ceil") && is_subscript(it, 4);
        let is_fraction = fraction_of(value)?.users().into_iter().flat_map(Value::users).any(is_index);
        (is_fraction && !value.ty().is_vector()).then_some(Singularity { is_fraction, ..Singularity::at(value) })
    }

    /// The length of a vector has no second derivative at 0, though a function of it may have, which would be lost.
    pub fn of_length(program: &Program, value: Value) -> Option<Singularity> {
        let is_length = match operation(value)? {
            "sqrt" => magnitude_of(program, value.operand(0)) == Some(Growth::Square),
            name => name == "hypot",
        };
        let is_programs = || value.tag(Tag::Quiet).is_none() && value.call_note(Note::Settled).is_none();
        (is_length && !value.ty().is_vector() && is_programs()).then_some(Singularity::at(value))
    }

    /// A divisor that is kept from 0, as in a continued fraction, may be 0 but for rounding. A later step then cancels
    /// the huge quotient, and its slope keeps no digit.
    pub fn of_divisor(tie: &Tie) -> Option<Singularity> {
        let Form::Threshold(limit) = tie.form else { return None };
        let value =
            absolute(tie.tested).filter(|it| !it.ty().is_vector() && limit.as_number().is_some_and(|it| it < 1e-20))?;
        let term = match operation(value)? {
            "fadd" | "fsub" => value.operand(0),
            "fma" => value.operand(2),
            _ => return None,
        };
        let divides =
            |kept: Value| kept.users().into_iter().any(|user| user.op() == Op::FDiv && user.operand(1) == kept);
        let is_guard = |user: Value| user.op() == Op::Select && user.operands().any(|it| it == value) && divides(user);
        tie.comparison
            .call
            .users()
            .into_iter()
            .any(is_guard)
            .then_some(Singularity { term: Some(term), ..Singularity::at(value) })
    }

    pub fn of_model(call: Value) -> Option<Singularity> {
        let is_stated = call.is_call() && Asked::by(call) == Some(Asked::Jumps);
        is_stated.then(|| Singularity { stated: Some(call), ..Singularity::at(call.operand(0)) })
    }

    pub fn is_met(&self, builder: &Builder) -> Value {
        let (value, size) = (Term::new(builder, self.value), |it| Term::call("fabs", &[it]));
        let is_zero = value.test(FloatTest::Equal, value.constant(0.0)).value;
        let Some(term) = self.term else { return is_zero };
        let rounding = 2f64.powi(2 - self.value.ty().real().map_or(0, Real::fraction_bits) as i32);
        let is_rounding = size(value).test(FloatTest::Less, rounding * size(Term::new(builder, term))).value;
        builder.binary(Op::And, is_rounding, builder.not(is_zero))
    }

    /// `values` stands for its value and 0.
    pub fn error(&self) -> String {
        match self.term {
            _ if let Some(text) = self.stated.and_then(|call| call.operand(1).as_text()) => {
                format!("a tie hides the slope here: {text}, at {GAP}")
            }
            _ if self.is_fraction => {
                format!("a tie hides the slope here: `floor` and `ceil` agree, since this fraction is 0, at {GAP}")
            }
            Some(_) => format!("a tie hides the slope here: this divisor is 0 but for rounding, at {GAP}"),
            None => format!("a tie hides the second derivative here: this length is at its kink, at {GAP}"),
        }
    }
}
