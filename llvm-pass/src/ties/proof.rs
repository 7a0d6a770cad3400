//! Simplifies values as they are at a tie, in real arithmetic, to show that code leaves everything as it was.
//!
//! Memory is taken not to change. That holds, one store after the other, if each is shown to store what was there.

use super::comparisons::Tie;
use super::magnitudes::absolute;
use super::{is_pure, operation};
use crate::ir::{Block, Map, Op, OrderedSet, Real, Set, Value};

const DEEPEST: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub enum Simple {
    Number(f64),
    Value(Value),
}
use Simple::Number;

pub struct Proof<'a> {
    blocks: &'a OrderedSet<Block>,
    /// The loads before those blocks whose memory is still as it was.
    current: Set<Value>,
    /// What the tie says of some values.
    given: Vec<(Value, Simple)>,
    known: Map<Value, Simple>,
    /// The phis that were taken to have their first operand's value.
    assumed: Vec<Value>,
}

fn fold(name: &str, operands: &[f64]) -> Option<f64> {
    type Unary = fn(f64) -> f64;
    let unary: [(&str, Unary); _] = [
        ("fneg", |x| -x),
        ("fabs", f64::abs),
        ("sqrt", f64::sqrt),
        ("exp", f64::exp),
        ("expm1", f64::exp_m1),
        ("log", f64::ln),
        ("log1p", f64::ln_1p),
        ("sin", f64::sin),
        ("cos", f64::cos),
        ("tan", f64::tan),
        ("tanh", f64::tanh),
    ];
    match (name, operands) {
        // The value would hide an infinite slope.
        ("sqrt", &[0.0]) | ("pow", &[0.0, ..1.0]) => None,
        ("fadd", &[a, b]) => Some(a + b),
        ("fsub", &[a, b]) => Some(a - b),
        ("fmul", &[a, b]) => Some(a * b),
        ("fdiv", &[a, b]) => Some(a / b),
        ("pow", &[a, b]) => Some(a.powf(b)),
        (_, &[x]) => unary.into_iter().find(|row| row.0 == name).map(|row| row.1(x)),
        _ => None,
    }
}

fn simplified(name: &str, operands: &[Simple]) -> Option<Simple> {
    let number = |it: &Simple| if let Number(number) = *it { Some(number) } else { None };
    if let Some(folded) = operands.iter().map(number).collect::<Option<Vec<_>>>().and_then(|all| fold(name, &all)) {
        return Some(Number(folded));
    }
    Some(match (name, operands) {
        ("fma", &[a, b, c]) => return simplified("fadd", &[simplified("fmul", &[a, b])?, c]),
        ("fmul", &[Number(0.0), _] | &[_, Number(0.0)]) | ("fdiv", &[Number(0.0), _]) => Number(0.0),
        ("fadd", &[Number(0.0), x]) | ("fadd" | "fsub", &[x, Number(0.0)]) => x,
        ("fmul", &[Number(1.0), x]) | ("fmul" | "fdiv", &[x, Number(1.0)]) => x,
        ("same", &[x]) | ("like", &[_, x]) => x,
        ("fsub", &[a, b]) if a == b => Number(0.0),
        _ => return None,
    })
}

impl<'a> Proof<'a> {
    /// `from` is where the sides part.
    pub fn new(tie: &Tie, from: Value, blocks: &'a OrderedSet<Block>) -> Proof<'a> {
        let alone_before = |block: &Block| Some(block.predecessors()).filter(|all| all.len() == 1).map(|all| all[0]);
        let straight = std::iter::successors(Some(from.block()), alone_before).take(4);
        let earlier = straight.flat_map(|block| block.instructions().into_iter().rev()).skip_while(|&at| at != from);
        let current = earlier.take_while(|at| !at.may_write()).filter(|at| at.op() == Op::Load).collect();
        let mut proof = Proof { blocks, current, given: Vec::new(), known: Map::default(), assumed: Vec::new() };
        proof.learn(tie.tested, tie.against.as_number().map_or(Simple::Value(tie.against), Number));
        proof
    }

    fn learn(&mut self, value: Value, is: Simple) {
        self.given.push((value, is));
        match value.op() {
            _ if is != Number(0.0) => {}
            _ if let Some(x) = absolute(value) => self.learn(x, is),
            Op::FMul if value.operand(0) == value.operand(1) => self.learn(value.operand(0), is),
            Op::FSub => self
                .learn(value.operand(0), value.operand(1).as_number().map_or(Simple::Value(value.operand(1)), Number)),
            _ => {}
        }
    }

    fn is_current_load(&self, value: Value) -> bool {
        value.op() == Op::Load && (self.current.contains(&value) || self.blocks.contains(&value.block()))
    }

    /// Whether two values are computed in the same way.
    fn are_alike(&self, one: Value, other: Value, depth: usize) -> bool {
        let is_repeatable = |it: Value| is_pure(it) || self.is_current_load(it);
        one == other
            || (depth > 0 && is_repeatable(one) && is_repeatable(other) && one.is_same_operation(other))
                && one.operands().zip(other.operands()).all(|(one, other)| self.are_alike(one, other, depth - 1))
    }

    fn work_out(&mut self, value: Value, depth: usize) -> Option<Simple> {
        let operand =
            |proof: &mut Self, index: usize| Some(proof.at_depth(value.operand(index), depth.checked_sub(1)?));
        let of_lane = |simple: Simple| matches!(simple, Number(_)).then_some(simple);
        match value.op() {
            Op::Phi if self.blocks.contains(&value.block()) => {
                let is_earlier =
                    |it: &(Value, Block)| self.blocks.get_index_of(&it.1) < self.blocks.get_index_of(&value.block());
                let first = value.incoming().iter().position(is_earlier)?;
                self.assumed.push(value);
                operand(self, first)
            }
            Op::Select => Some(operand(self, 1)?).filter(|&then| Some(then) == operand(self, 2)),
            Op::FpExt | Op::FpTrunc => of_lane(operand(self, 0)?),
            Op::Shuffle => of_lane(operand(self, 0)?),
            Op::InsertElement => of_lane(operand(self, 1)?),
            _ => {
                let name = operation(value)?;
                let count = value.operands().filter(|it| it.ty().is_real()).count();
                simplified(name, &(0..count).map(|index| operand(self, index)).collect::<Option<Vec<_>>>()?)
            }
        }
    }

    fn at_depth(&mut self, value: Value, depth: usize) -> Simple {
        if let Some(known) = value.as_number().map(Number).or(self.known.get(&value).copied()) {
            return known;
        }
        let given = self.given.iter().rev().find(|it| self.are_alike(it.0, value, 8)).map(|it| it.1);
        let found =
            given.or_else(|| (value.is_instruction() && value.ty().is_real()).then(|| self.work_out(value, depth))?);
        let simple = match found.unwrap_or(Simple::Value(value)) {
            Number(number) if value.ty().real() == Some(Real::Single) => Number((number as f32).into()),
            simple => simple,
        };
        self.known.insert(value, simple);
        simple
    }

    pub fn simplify(&mut self, value: Value) -> Simple {
        self.at_depth(value, DEEPEST)
    }

    pub fn are_equal(&mut self, one: Value, other: Value) -> bool {
        match (self.simplify(one), self.simplify(other)) {
            (Simple::Value(one), Simple::Value(other)) => self.are_alike(one, other, 8),
            (one, other) => one == other,
        }
    }

    pub fn changes_nothing(&mut self, store: Value) -> bool {
        let stored = self.simplify(store.operand(0));
        let is_there = |load: Value| {
            self.is_current_load(load)
                && load.ty() == store.accessed_type()
                && self.are_alike(load.address(), store.address(), 8)
        };
        matches!(stored, Simple::Value(load) if is_there(load))
            || self.given.iter().any(|it| it.1 == stored && is_there(it.0))
    }

    /// What has been shown only holds if this does.
    pub fn is_sound(&mut self) -> bool {
        while let Some(phi) = self.assumed.pop() {
            if !phi.operands().all(|operand| self.are_equal(phi, operand)) {
                return false;
            }
        }
        true
    }
}
