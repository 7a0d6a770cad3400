//! Builds a tie's *witness*: a value whose derivative is 0 only if the tested value does not move.
//!
//! Mostly that is the tested value itself. But a sum of squares has the derivative 0 at 0 however its parts move, so
//! its witness is a sum of those parts, with weights that keep them from cancelling.

use super::comparisons::Tie;
use super::magnitudes::{absolute, arguments_for, magnitude_of, passed_on, returns_of, squared};
use super::{is_pure, operation};
use crate::analysis::Facts;
use crate::ir::{Builder, Function, IntTest, Map, Op, Value};
use crate::rules::Marker;

/// Close enough to 1 to leave something of each term of a long sum.
const WEIGHT: f64 = 0.999_371;
const DEEPEST: usize = 48;

pub struct Witnesses<'a> {
    facts: &'a Facts<'a>,
    /// Those that are computed where their values are, because they pass through a loop or a call.
    in_place: Map<Value, Value>,
    /// The variable in which a function leaves the witness of its result.
    results: Map<Function, Value>,
    constant_phis: Map<Value, Value>,
}

fn mixed(builder: &Builder, one: Value, other: Value) -> Value {
    builder.binary(Op::FAdd, one, builder.binary(Op::FMul, other, other.ty().number(WEIGHT)))
}

/// Builds whether two values are computed alike from the same memory, as a particle's position and its own are.
/// Reverse mode cannot see their derivatives cancel.
fn have_same_source(builder: &Builder, one: Value, other: Value, depth: usize) -> Option<Value> {
    if one == other {
        return Some(builder.module.bool(true));
    } else if !one.is_instruction() || !other.is_instruction() || !one.is_same_operation(other) {
        return None;
    } else if one.op() == Op::Load {
        return Some(builder.compare(IntTest::Equal, one.address(), other.address()));
    }
    let mut pairs = one.operands().zip(other.operands());
    pairs.try_fold(is_pure(one).then(|| builder.module.bool(true))?, |all, (one, other)| {
        Some(builder.binary(Op::And, all, have_same_source(builder, one, other, depth.checked_sub(1)?)?))
    })
}

fn difference(builder: &Builder, one: Value, other: Value) -> Value {
    let difference = builder.binary(Op::FSub, one, other);
    have_same_source(builder, one, other, 3)
        .map_or(difference, |same| builder.select(same, one.ty().zero(), difference))
}

impl<'a> Witnesses<'a> {
    pub fn new(facts: &'a Facts<'a>) -> Witnesses<'a> {
        Witnesses { facts, in_place: Map::default(), results: Map::default(), constant_phis: Map::default() }
    }

    pub fn of_tie(&mut self, builder: &Builder, tie: &Tie) -> Value {
        match tie.against.as_number() {
            Some(0.0) => self.of(builder, tie.tested, DEEPEST),
            _ => difference(builder, tie.tested, tie.against),
        }
    }

    /// Builds whether a value is a constant that was only chosen or passed on, as an empty sum is. That is quicker to
    /// see than a trial is to run.
    pub fn is_constant(&mut self, builder: &Builder, value: Value, depth: usize) -> Value {
        let module = builder.module;
        match value.op() {
            _ if !self.facts.varies(value) => module.bool(true),
            _ if let Some(&known) = self.constant_phis.get(&value) => known,
            Op::Select if depth > 0 => {
                let [then, otherwise] = [1, 2].map(|index| self.is_constant(builder, value.operand(index), depth - 1));
                builder.select(value.operand(0), then, otherwise)
            }
            Op::Phi if depth > 0 => {
                let phi = *self.constant_phis.entry(value).or_insert(Builder::before(value).phi(module.int(1)));
                let mut incoming = Map::default();
                for (operand, source) in value.incoming() {
                    let is_constant = || self.is_constant(&Builder::before(source.terminator()), operand, depth - 1);
                    phi.add_incoming(*incoming.entry(source).or_insert_with(is_constant), source);
                }
                phi
            }
            _ => module.bool(false),
        }
    }

    pub fn of_zero(&mut self, builder: &Builder, value: Value) -> Value {
        self.of(builder, value, DEEPEST)
    }

    fn product(&mut self, builder: &Builder, left: Value, right: Value, depth: usize) -> Value {
        let mut term = |factor: Value, rest: Value| {
            builder.binary(Op::FMul, Marker::Stop.build(builder, &[factor]), self.of(builder, rest, depth))
        };
        match squared(left, right) {
            Some(x) if left == right => self.of(builder, x, depth),
            Some(x) => self.of(builder, if x == left { right } else { left }, depth),
            None => mixed(builder, term(left, right), term(right, left)),
        }
    }

    fn of(&mut self, builder: &Builder, value: Value, depth: usize) -> Value {
        let (operand, below) = (|index: usize| value.operand(index), depth.saturating_sub(1));
        let is_magnitude = || magnitude_of(self.facts.program, value).is_some();
        let both = |this: &mut Self, first: usize| {
            let [one, other] = [first, first + 1].map(|index| this.of(builder, operand(index), depth / 2 + depth / 4));
            mixed(builder, one, other)
        };
        let chooses_larger =
            || value.operand(0).is_call() && value.operands().skip(1).all(|arm| operand(0).arguments().contains(&arm));
        match (value.op(), operation(value)) {
            _ if !self.facts.varies(value) => value.ty().zero(),
            _ if depth == 0 => value,
            _ if let Some(x) = absolute(value) => self.of(builder, x, below),
            (Op::FpExt | Op::FpTrunc | Op::ExtractElement | Op::Shuffle, _) => {
                let operands = Map::from_iter(
                    value.operands().map(|it| (it, if it.ty().is_real() { self.of(builder, it, below) } else { it })),
                );
                builder.copy_with(value, |it| operands[&it])
            }
            _ if let Some(source) = passed_on(value) => self.of(builder, source, below),
            (_, Some("fneg" | "sqrt" | "cbrt" | "fdiv" | "pow" | "powi")) => self.of(builder, operand(0), below),
            (_, Some("fsub")) => difference(builder, operand(0), operand(1)),
            (_, Some("fmul")) => self.product(builder, operand(0), operand(1), depth / 2 + depth / 4),
            _ if !is_magnitude() => value,
            (_, Some("fma")) => mixed(
                builder,
                self.product(builder, operand(0), operand(1), depth / 2),
                self.of(builder, operand(2), below),
            ),
            (_, Some(_)) => both(self, 0),
            (Op::Select, _) if chooses_larger() => both(self, 1),
            (Op::Select, _) => {
                let [then, otherwise] = [1, 2].map(|index| self.of(builder, operand(index), depth / 2 + depth / 4));
                builder.select(operand(0), then, otherwise)
            }
            _ => self.carried(value),
        }
    }

    /// For a phi, a parameter or the result of a call. Calls pass a witness in a variable, whose shadow is the request's.
    fn carried(&mut self, value: Value) -> Value {
        let (program, ty) = (self.facts.program, value.ty());
        let is_threaded = program.instances[&value.function()].context.is_threaded;
        if let Some(&known) = self.in_place.get(&value) {
            return known;
        } else if value.op() == Op::Phi {
            let phi = *self.in_place.entry(value).or_insert(Builder::before(value).phi(ty));
            let mut incoming = Map::default();
            for (operand, source) in value.incoming() {
                let is_known_there = operand != source.terminator();
                let witness = || {
                    if is_known_there {
                        self.of(&Builder::before(source.terminator()), operand, DEEPEST)
                    } else {
                        operand
                    }
                };
                phi.add_incoming(*incoming.entry(source).or_insert_with(witness), source);
            }
            return phi;
        } else if is_threaded || value.op() == Op::Invoke {
            return value;
        }
        let known = value.callee().and_then(|callee| self.results.get(&callee).copied());
        let variable = known.unwrap_or_else(|| program.module.add_thread_variable("adcc.witness", ty.zero()));
        let load = *self.in_place.entry(value).or_insert(Builder::after(value).load(ty, variable));
        let sources = match value.callee() {
            Some(callee) if self.results.insert(callee, variable).is_some() => Vec::new(),
            Some(callee) => returns_of(callee).map(|ret| (ret, ret.operand(0))).collect(),
            None => arguments_for(program, value),
        };
        for (before, source) in sources {
            let builder = Builder::before(before);
            builder.store(self.of(&builder, source, DEEPEST), variable);
        }
        load
    }
}
