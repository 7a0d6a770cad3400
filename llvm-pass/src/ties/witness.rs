//! Builds a tie's *witness*: a value whose derivative is 0 only if the tested value does not move.
//!
//! Mostly that is the tested value itself. But a sum of squares has the derivative 0 at 0 however its parts move, so
//! its witness is a sum of those parts, with weights that keep them from cancelling.

use super::cancellation::Sources;
use super::comparisons::Tie;
use super::magnitudes::{absolute, magnitude_of, passed_on, returns_of, squared};
use super::operation;
use super::sites::slice_of;
use crate::analysis::Facts;
use crate::ir::{Builder, FloatTest, Function, Map, Note, Op, OrderedSet, Value};
use crate::rules::{Marker, Term};

/// Close enough to 1 to leave something of each term of a long sum.
const WEIGHT: f64 = 0.999_371;
const DEEPEST: usize = 48;

pub struct Witnesses<'a> {
    facts: &'a Facts<'a>,
    may_reverse: bool,
    /// Whether the difference of two computed values is taken not to move.
    ignores_differences: bool,
    /// Those that are computed where their values are, because they pass through a loop or a call.
    in_place: Map<Value, Value>,
    /// The variable in which a function leaves the witness of its result.
    results: Map<Function, Value>,
    constants: Map<Value, Value>,
    /// The program's own values that stand as witnesses, since nothing more is seen of them.
    pub ends: Vec<Value>,
}

fn mixed(builder: &Builder, one: Value, other: Value) -> Value {
    builder.binary(Op::FAdd, one, builder.binary(Op::FMul, other, other.ty().number(WEIGHT)))
}

/// Whether a value may be a difference, by one of the ways that lead to it.
fn may_be_difference(value: Value, depth: usize) -> bool {
    value.op() == Op::FSub
        || (value.op() == Op::Phi && depth > 0 && value.operands().any(|it| may_be_difference(it, depth - 1)))
}

impl<'a> Witnesses<'a> {
    pub fn new(facts: &'a Facts<'a>, may_reverse: bool) -> Witnesses<'a> {
        Witnesses {
            facts,
            may_reverse,
            ignores_differences: false,
            in_place: Map::default(),
            results: Map::default(),
            constants: Map::default(),
            ends: Vec::new(),
        }
    }

    fn is_made_of_inputs(&self, value: Value) -> bool {
        let is_input = |leaf: Value| match leaf.op() {
            Op::Load => self.facts.referents(leaf.address()).all(|(object, _)| self.facts.origin(object).is_marked()),
            _ => leaf.is_parameter() && leaf.function() == self.facts.program.root(),
        };
        slice_of([value]).1.into_iter().all(|leaf| !self.facts.varies(leaf) || is_input(leaf))
    }

    /// Whether two values may be one that came two ways, with no means to see that.
    /// A constant that the program spells is a round number, and so is a value's own rounding.
    pub fn may_be_one(&self, both: [Value; 2]) -> bool {
        let is_round = |index: usize| {
            both[index].is_constant()
                || (!self.facts.varies(both[index]) && slice_of([both[index]]).0.contains(&both[1 - index]))
        };
        !(0..2).any(is_round) && !both.iter().all(|&it| self.is_made_of_inputs(it))
    }

    /// A compiler may make several versions of one loop, which then meet. A loop's own phi is a running total instead.
    fn chooses_difference(&self, value: Value) -> bool {
        let is_total = || {
            let cfg = self.facts.program.cfg(value.function());
            cfg.loop_of(value.block()).is_some_and(|id| cfg[id].header == value.block())
        };
        self.may_reverse
            && value.op() == Op::Phi
            && may_be_difference(value, 3)
            && !is_total()
            && magnitude_of(self.facts.program, value).is_none()
    }

    fn difference(&mut self, builder: &Builder, one: Value, other: Value) -> Value {
        let (difference, zero) = (builder.binary(Op::FSub, one, other), one.ty().zero());
        match Sources::of(one, other) {
            _ if self.ignores_differences && !(self.is_made_of_inputs(one) && self.is_made_of_inputs(other)) => zero,
            Some(sources) => builder.select(sources.are_same(builder), zero, difference),
            None => {
                self.ends.extend([one, other]);
                difference
            }
        }
    }

    pub fn of_tie(&mut self, builder: &Builder, tie: &Tie, ignores_differences: bool) -> Value {
        self.ignores_differences = ignores_differences;
        let witness = match tie.equal_values() {
            [tested, zero] if zero.as_number() == Some(0.0) => match absolute(tested).unwrap_or(tested) {
                // Only as a part of a size may such a difference be taken not to move.
                signed if self.chooses_difference(signed) => self.difference(builder, signed, zero),
                _ => self.of(builder, tested, DEEPEST),
            },
            [one, other] => self.difference(builder, one, other),
        };
        self.ignores_differences = false;
        witness
    }

    /// Builds whether a value is plainly a constant: an empty sum, a literal argument, or a particle's distance from
    /// itself. That is quicker to see than a trial is to run.
    pub fn is_constant(&mut self, builder: &Builder, value: Value, depth: usize) -> Value {
        let module = builder.module;
        match value.op() {
            _ if !self.facts.varies(value) => module.bool(true),
            _ if let Some(&known) = self.constants.get(&value) => known,
            Op::Select if depth > 0 => {
                let [then, otherwise] = [1, 2].map(|index| self.is_constant(builder, value.operand(index), depth - 1));
                builder.select(value.operand(0), then, otherwise)
            }
            Op::FSub if let Some(sources) = Sources::of(value.operand(0), value.operand(1)) => {
                sources.are_same(builder)
            }
            Op::FMul if depth > 0 && value.operand(0) != value.operand(1) && !value.ty().is_vector() => {
                let factors = [0, 1].map(|index| value.operand(index));
                let [left, right] = factors.map(|it| self.is_constant(builder, it, depth - 1));
                let is_zero =
                    |it: Value| Term::new(builder, it).test(FloatTest::Equal, Term::new(builder, it.ty().zero())).value;
                let keeps = |is_constant, factor, other| {
                    builder.binary(Op::And, is_constant, builder.binary(Op::Or, is_zero(factor), other))
                };
                builder.binary(Op::Or, keeps(left, factors[0], right), keeps(right, factors[1], left))
            }
            _ if depth > 0 && operation(value).is_some() && magnitude_of(self.facts.program, value).is_some() => {
                let operands = OrderedSet::from_iter(value.operands().filter(|it| it.ty() == value.ty()));
                let all = Vec::from_iter(operands.into_iter().map(|it| self.is_constant(builder, it, depth - 1)));
                all.into_iter().fold(module.bool(true), |all, next| builder.binary(Op::And, all, next))
            }
            Op::Phi if depth > 0 => {
                let phi = *self.constants.entry(value).or_insert(Builder::before(value).phi(module.int(1)));
                let mut incoming = Map::default();
                for (operand, source) in value.incoming() {
                    let is_constant = || self.is_constant(&Builder::before(source.terminator()), operand, depth - 1);
                    phi.add_incoming(*incoming.entry(source).or_insert_with(is_constant), source);
                }
                phi
            }
            _ if value.is_parameter() && depth > 0 && self.may_be_given_constant(value, depth) => {
                let variable = module.add_thread_variable("adcc.is_constant", module.bool(false));
                let load = *self.constants.entry(value).or_insert(Builder::after(value).load(module.int(1), variable));
                for (call, argument) in self.facts.program.arguments_for(value) {
                    let builder = Builder::before(call);
                    builder.store(self.is_constant(&builder, argument, depth - 1), variable);
                }
                load
            }
            _ => module.bool(false),
        }
    }

    fn may_be_given_constant(&self, parameter: Value, depth: usize) -> bool {
        let is_passed_on = |it: Value| it.is_parameter() && depth > 5 && self.may_be_given_constant(it, depth - 1);
        parameter.function().note(Note::Team).is_none()
            && self
                .facts
                .program
                .arguments_for(parameter)
                .into_iter()
                .any(|it| !self.facts.varies(it.1) || is_passed_on(it.1))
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
            (_, Some("fsub")) if self.may_reverse && self.may_be_one([operand(0), operand(1)]) => value.ty().zero(),
            (_, Some("fsub")) => self.difference(builder, operand(0), operand(1)),
            (_, Some("fmul")) => self.product(builder, operand(0), operand(1), depth / 2 + depth / 4),
            (_, Some("fadd" | "fma"))
                if self.ignores_differences && !is_magnitude() && !self.is_made_of_inputs(value) =>
            {
                value.ty().zero()
            }
            _ if self.chooses_difference(value) => self.carried(value),
            _ if !is_magnitude() => {
                self.ends.push(value);
                value
            }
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
            None => program.arguments_for(value),
        };
        for (before, source) in sources {
            let builder = Builder::before(before);
            builder.store(self.of(&builder, source, DEEPEST), variable);
        }
        load
    }
}
