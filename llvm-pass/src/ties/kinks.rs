//! Makes kinks that cancel have slopes that cancel.
//!
//! A *bend* is `fabs`, a minimum or a maximum, however it is written, and has half the slope of each side at its kink.
//! That is linear, so it cancels with any other bend, wherever that is. But it is not enough where the same quantity
//! also decides a branch or a sign, nor for second derivatives. There all its bends in a function take one side.

use super::comparisons::{Comparison, Tie, settle};
use super::{operation, restate};
use crate::ir::{Builder, Cfg, FloatTest, Map, Op, OrderedMap, Value};
use crate::rules::Term;

/// The difference of two values, or its negative. The first is no constant.
#[derive(Clone, Copy)]
struct Quantity {
    of: (Value, Value),
    is_negated: bool,
}

impl Quantity {
    /// `left - right`, without constant factors.
    fn new(left: Value, right: Value) -> Quantity {
        let negated = |it: Quantity, is_so: bool| Quantity { is_negated: it.is_negated != is_so, ..it };
        let scaled = |index: usize| {
            let factor = left.operand(1 - index).as_number().filter(|&factor| factor != 0.0)?;
            Some(negated(Quantity::new(left.operand(index), right), factor < 0.0))
        };
        let plain = Quantity { of: (left, right), is_negated: false };
        match left.op() {
            _ if left.is_constant() && !right.is_constant() => negated(Quantity::new(right, left), true),
            _ if right.as_number() != Some(0.0) => plain,
            Op::FNeg => negated(Quantity::new(left.operand(0), right), true),
            Op::FSub => Quantity::new(left.operand(0), left.operand(1)),
            Op::FMul => scaled(0).or_else(|| scaled(1)).unwrap_or(plain),
            Op::FDiv => scaled(0).unwrap_or(plain),
            _ => Quantity { of: (left, left.ty().zero()), ..plain },
        }
    }
}

/// A value that is its operand `above` where `left > right`, and `below` where it is less. `None` is the negative of the
/// other. Operands go by number, since they may be bends that are restated first.
struct Bend {
    at: Value,
    left: Value,
    right: Value,
    above: usize,
    below: Option<usize>,
}

/// Adds `sign * value` to a sum of terms.
fn add_terms(terms: &mut Map<Value, i32>, value: Value, sign: i32, depth: usize) {
    let signs: &[i32] = match value.op() {
        _ if value.as_number() == Some(0.0) => return,
        Op::FNeg => &[-1],
        Op::FAdd if depth > 0 => &[1, 1],
        Op::FSub if depth > 0 => &[1, -1],
        _ => return *terms.entry(value).or_default() += sign,
    };
    value.operands().zip(signs).for_each(|(term, own)| add_terms(terms, term, sign * own, depth + 1 - signs.len()));
}

/// Whether two arms differ by a multiple of what is compared. Only sums count, since they are selects at every `-O`.
fn meet_at_tie(test: Comparison, arms: [Value; 2]) -> bool {
    let depths = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0], [0, 0, 1], [1, 1, 1]];
    depths.into_iter().flat_map(|depths| [-2, -1, 1, 2].map(|multiple| (depths, multiple))).any(|(depths, multiple)| {
        let mut terms = Map::default();
        add_terms(&mut terms, arms[0], 1, depths[0]);
        add_terms(&mut terms, arms[1], -1, depths[1]);
        add_terms(&mut terms, test.left, multiple, depths[2]);
        add_terms(&mut terms, test.right, -multiple, depths[2]);
        terms.values().all(|&factor| factor == 0)
    })
}

impl Bend {
    fn of(at: Value) -> Option<Bend> {
        let operand = |index: usize| at.operand(index);
        let (left, right, above, below) = match operation(at).filter(|_| at.op() == Op::Call) {
            Some("fabs") => (operand(0), at.ty().zero(), 0, None),
            Some("fmax") => (operand(0), operand(1), 0, Some(1)),
            Some("fmin") => (operand(0), operand(1), 1, Some(0)),
            _ if at.op() == Op::Select && at.ty().is_real() => {
                let test = Comparison::of(operand(0)).filter(|it| !it.is_equality())?;
                let arms = if test.holds_if_greater() { [1, 2] } else { [2, 1] };
                meet_at_tie(test, arms.map(operand)).then_some((test.left, test.right, arms[0], Some(arms[1])))?
            }
            _ => return None,
        };
        Some(Bend { at, left, right, above, below })
    }

    /// A search for the largest of many is left as it is, since it cancels with no other bend and is often hot.
    fn is_running(&self) -> bool {
        [self.left, self.right].into_iter().any(|it| it.op() == Op::Phi && it.operands().any(|next| next == self.at))
    }

    /// For a step that is cut to end at a given time, as in `t += fmin(dt, end - t)`: whether the cut step is `above`.
    /// No step follows one that just reaches the end, so that one must have the whole slope.
    fn side_of_last_step(&self) -> Option<bool> {
        let is_rest = |arm: Value| {
            let advances = |sum: &Value| sum.op() == Op::FAdd && sum.operands().any(|it| it == arm.operand(1));
            arm.op() == Op::FSub && self.at.users().iter().any(advances)
        };
        [self.above, self.below?].iter().position(|&arm| is_rest(self.at.operand(arm))).map(|side| side == 0)
    }

    /// Without a side, it takes half of each.
    fn restate(&self, is_above: Option<&dyn Fn(&Builder) -> Value>) {
        restate(self.at, |builder| {
            let [at, left, right, above] =
                [self.at, self.left, self.right, self.at.operand(self.above)].map(|it| Term::new(builder, it));
            let below = self.below.map_or_else(|| -above, |below| Term::new(builder, self.at.operand(below)));
            let on_kink = match is_above {
                Some(is_above) => Term::new(builder, is_above(builder)).choose(above, below),
                None => 0.5 * above + 0.5 * below,
            };
            left.test(FloatTest::Equal, right).choose(on_kink, at).value
        });
    }
}

/// All that bends or jumps where one quantity is 0, each with whether it goes by the negative.
#[derive(Default)]
struct Kink {
    bends: Vec<(Bend, bool)>,
    /// The comparisons that are no part of a bend.
    branches: Vec<(Comparison, bool)>,
    /// The calls of `copysign` and the tests of a sign bit.
    signs: Vec<Value>,
}

pub struct Kinks {
    by_quantity: OrderedMap<(Value, Value), Kink>,
    opposed: Map<Value, Tie>,
}

/// The real whose sign bit an instruction goes by.
fn signed_by(at: Value) -> Option<Value> {
    if operation(at) == Some("copysign") {
        return Some(at.operand(1));
    }
    let bits =
        (at.op() == Op::ICmp && at.operand(1).is_zero()).then(|| at.operand(0)).filter(|it| it.op() == Op::BitCast)?;
    Some(bits.operand(0)).filter(|real| real.ty().is_real())
}

fn has_clear_sign(builder: &Builder, value: Value) -> Value {
    let value = Term::new(builder, value);
    Term::call("copysign", &[value.constant(1.0), value]).test(FloatTest::Greater, value.constant(0.0)).value
}

/// The rule of `copysign` takes its first operand for a bend, but here that jumps with the second.
fn restate_sign(call: Value, is_of_size: bool) {
    restate(call, |builder| {
        let [at, size, sign] = [call, call.operand(0), call.operand(1)].map(|it| Term::new(builder, it));
        let sign_of = |it| Term::call("copysign", &[at.constant(1.0), it]);
        let slope = if is_of_size { sign_of(sign) } else { sign_of(sign) * sign_of(size) };
        sign.test(FloatTest::Equal, at.constant(0.0)).choose(slope * size, at).value
    });
}

impl Kinks {
    fn kink(&mut self, left: Value, right: Value) -> (&mut Kink, bool) {
        let Quantity { of: (first, second), is_negated } = Quantity::new(left, right);
        let is_swapped = self.by_quantity.contains_key(&(second, first));
        let key = if is_swapped { (second, first) } else { (first, second) };
        (self.by_quantity.entry(key).or_default(), is_negated != is_swapped)
    }

    pub fn new(cfg: &Cfg) -> Kinks {
        let mut kinks = Kinks { by_quantity: OrderedMap::default(), opposed: Map::default() };
        for at in cfg.live_instructions() {
            let is_branch = |_: &Comparison| at.users().into_iter().any(|user| Bend::of(user).is_none());
            if let Some(bend) = Bend::of(at) {
                let (kink, is_negated) = kinks.kink(bend.left, bend.right);
                kink.bends.push((bend, is_negated));
            } else if let Some(real) = signed_by(at).filter(|real| !real.is_constant()) {
                kinks.kink(real, real.ty().zero()).0.signs.push(at);
            } else if let Some(test) = Comparison::of(at).filter(|it| !it.is_equality()).filter(is_branch) {
                let (kink, is_negated) = kinks.kink(test.left, test.right);
                let is_opposed = kink.branches.first().is_some_and(|&(first, is_first_negated)| {
                    let is_alike = (first.leans_up() != is_first_negated) == (test.leans_up() != is_negated);
                    !is_alike && cfg.dominates(first.call.block(), at.block())
                });
                let opposite = kink.branches.first().map(|it| (it.0, it.0.call)).filter(|_| kink.branches.len() == 1);
                kink.branches.push((test, is_negated));
                kinks.opposed.extend(is_opposed.then(|| (at, Tie { opposite, ..Tie::opposed(test) })));
            }
        }
        kinks
    }

    /// The tie of a comparison that takes the other side than an earlier one of the same quantity.
    pub fn opposed(&self, comparison: Comparison) -> Option<Tie> {
        self.opposed.get(&comparison.call).copied()
    }

    pub fn restate(&self, needs_sides: bool) {
        for (&(first, second), kink) in &self.by_quantity {
            let leaning = kink.branches.first().map(|&(test, is_negated)| test.leans_up() != is_negated);
            let has_side = needs_sides || leaning.is_some() || !kink.signs.is_empty();
            for (bend, is_negated) in &kink.bends {
                // The sign of a 0 follows it through products, so that kinks in different functions agree too.
                let is_above = |builder: &Builder| {
                    let goes_by_sign = second.is_zero() && (leaning.is_none() || !kink.signs.is_empty());
                    let fixed = || builder.module.bool(leaning.unwrap_or(true));
                    let is_up = if goes_by_sign { has_clear_sign(builder, first) } else { fixed() };
                    if *is_negated { builder.not(is_up) } else { is_up }
                };
                let is_search =
                    bend.is_running() && kink.bends.len() == 1 && leaning.is_none() && kink.signs.is_empty();
                if let Some(is_above) = bend.side_of_last_step().filter(|_| leaning.is_none() && kink.bends.len() == 1)
                {
                    bend.restate(Some(&|builder: &Builder| builder.module.bool(is_above)));
                } else if (has_side || bend.at.op() == Op::Select) && !(is_search && bend.at.op() == Op::Select) {
                    bend.restate(has_side.then_some(&is_above));
                }
                let test = (bend.at.op() == Op::Select).then(|| bend.at.operand(0));
                test.filter(|test| test.users().into_iter().all(|user| Bend::of(user).is_some()))
                    .inspect(|&it| settle(it));
            }
            let calls = kink.signs.iter().filter(|at| at.op() == Op::Call && !at.operand(0).is_constant());
            calls.for_each(|&call| restate_sign(call, !kink.bends.is_empty()));
        }
    }
}
