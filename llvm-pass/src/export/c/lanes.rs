//! Restates arithmetic on wide vectors of `double` as the macros of `helpers.h`, four lanes at a time. Those are
//! vector instructions where the compiler has an extension for them, and plain C elsewhere. Split into scalars, such
//! code takes gcc three times as long.
//!
//! Each restated value is put together again for its other users, which the scalariser then splits as usual.

use super::portable::{helper, pure_helper};
use crate::ir::{Builder, Cfg, Flags, Function, IntTest, Map, Module, Op, Passes, Real, Type, Value};

const LANES: u64 = 4;

/// The name in `helpers.h` of a type of vectors.
pub fn type_name(ty: Type) -> Option<&'static str> {
    let is_mask = ty.lane().is_int() && ty.int_bits() == 64;
    let name = if is_mask { Some("mask4") } else { (ty.real() == Some(Real::Double)).then_some("double4") };
    name.filter(|_| ty.is_vector() && ty.count() == LANES)
}

fn is_wide(ty: Type) -> bool {
    ty.is_vector() && ty.count().is_multiple_of(LANES) && ty.real() == Some(Real::Double)
}

/// Truth values are held as words of all ones or all zeros.
fn part_type(module: Module, whole: Type) -> Type {
    if whole.is_real() { whole.lane() } else { module.int(64) }.vector(LANES)
}

#[derive(Default)]
struct Restater {
    /// By the value that stands for the whole.
    parts: Map<Value, Vec<Value>>,
}

impl Restater {
    fn parts(&mut self, whole: Value, user: Value) -> Vec<Value> {
        let split = || {
            let builder = if whole.is_constant() { Builder::before(user) } else { Builder::after(whole) };
            let ty = part_type(builder.module, whole.ty());
            let lane = |index| {
                builder.cast(
                    if ty.is_real() { Op::BitCast } else { Op::SExt },
                    builder.extract(whole, index),
                    ty.lane(),
                )
            };
            (0..whole.ty().count() / LANES)
                .map(|part| builder.assemble(ty, (part * LANES..(part + 1) * LANES).map(lane)))
                .collect()
        };
        self.parts.entry(whole).or_insert_with(split).clone()
    }

    fn define(&mut self, at: Value, parts: Vec<Value>) {
        let builder = Builder::before(if at.op() == Op::Phi { at.block().first_ordinary() } else { at });
        let lane = |index: u64| {
            let lane = builder.extract(parts[(index / LANES) as usize].label_after("", at), index % LANES);
            if at.ty().is_real() { lane } else { builder.compare(IntTest::Unequal, lane, lane.ty().zero()) }
        };
        let whole = builder.assemble(at.ty(), (0..at.ty().count()).map(lane));
        at.replace(whole);
        self.parts.insert(whole, parts);
    }

    /// Applies a macro to each part of the operands.
    fn apply(&mut self, at: Value, name: &str, ty: Type, operands: &[Vec<Value>]) -> Vec<Value> {
        let (builder, ty) = (Builder::before(at), part_type(at.function().module(), ty));
        let part = |index: usize| {
            pure_helper(&builder, name, ty, &operands.iter().map(|parts| parts[index]).collect::<Vec<_>>())
        };
        (0..operands[0].len()).map(part).collect()
    }

    fn operate(&mut self, at: Value, name: &str, operands: &[usize]) -> Vec<Value> {
        let operands: Vec<Vec<Value>> = operands.iter().map(|&index| self.parts(at.operand(index), at)).collect();
        self.apply(at, name, at.ty(), &operands)
    }

    fn compare(&mut self, at: Value, predicate: u32) -> Option<Vec<Value>> {
        let (name, operands) = match predicate {
            1 => ("EQUAL4", [0, 1]),
            2 => ("LESS4", [1, 0]),
            3 => ("AT_MOST4", [1, 0]),
            4 => ("LESS4", [0, 1]),
            5 => ("AT_MOST4", [0, 1]),
            10..=14 => {
                return self.compare(at, 15 - predicate).map(|opposite| self.apply(at, "NOT4", at.ty(), &[opposite]));
            }
            _ => return None,
        };
        Some(self.operate(at, name, &operands))
    }

    fn access(&mut self, at: Value) -> Vec<Value> {
        let (builder, is_load) = (Builder::before(at), at.op() == Op::Load);
        let (module, whole) = (builder.module, if is_load { at } else { at.operand(0) });
        let stored = if is_load { Vec::new() } else { self.parts(whole, at) };
        let part = |index: u64| {
            let address = builder.offset(at.operand(usize::from(!is_load)), module.i64((8 * LANES * index) as i64));
            match stored.get(index as usize) {
                Some(&part) => helper(&builder, "STORE4", module.void(), &[address, part]),
                None => helper(&builder, "LOAD4", part_type(module, whole.ty()), &[address]),
            }
        };
        (0..whole.ty().count() / LANES).map(part).collect()
    }

    /// Adds the lanes of a derivative in the order that takes the fewest steps.
    fn sum(&mut self, at: Value) {
        let (parts, builder) = (self.parts(at.operand(1), at), Builder::before(at));
        let total = parts.into_iter().reduce(|sum, part| pure_helper(&builder, "ADD4", sum.ty(), &[sum, part]));
        let lane = |index| builder.extract(total.expect("a vector has parts"), index);
        let [even, odd] = [0, 1].map(|first| builder.binary(Op::FAdd, lane(first), lane(first + 2)));
        at.replace(builder.binary(Op::FAdd, at.operand(0), builder.binary(Op::FAdd, even, odd)));
    }

    fn restate(&mut self, at: Value) -> Option<()> {
        let calls = |name: &str| at.callee().is_some_and(|callee| callee.name().starts_with(name));
        let is_mask = |index: usize| !at.ty().is_real() && self.parts.contains_key(&at.operand(index));
        let parts = match at.op() {
            Op::Store if is_wide(at.operand(0).ty()) && at.is_plain_access() && at.alignment() >= 8 => {
                self.access(at);
                at.erase();
                return None;
            }
            Op::Call
                if calls("llvm.vector.reduce.fadd")
                    && is_wide(at.operand(1).ty())
                    && at.flags() == Flags::DERIVATIVE =>
            {
                self.sum(at);
                return None;
            }
            Op::FCmp if is_wide(at.operand(0).ty()) => self.compare(at, at.float_predicate())?,
            _ if !at.ty().is_vector() => return None,
            Op::And if is_mask(0) || is_mask(1) => self.operate(at, "AND4", &[0, 1]),
            Op::Or if is_mask(0) || is_mask(1) => self.operate(at, "OR4", &[0, 1]),
            Op::Xor if is_mask(0) && at.operand(1).as_int() == Some(-1) => self.operate(at, "NOT4", &[0]),
            Op::Select
                if at.operand(0).ty().is_vector()
                    && is_mask(0)
                    && at.ty() == at.operand(0).ty()
                    && at.operand(2).is_zero() =>
            {
                self.operate(at, "AND4", &[0, 1])
            }
            _ if !is_wide(at.ty()) => return None,
            Op::Load if at.is_plain_access() && at.alignment() >= 8 => self.access(at),
            Op::FAdd => self.operate(at, "ADD4", &[0, 1]),
            Op::FSub => self.operate(at, "SUBTRACT4", &[0, 1]),
            Op::FMul => self.operate(at, "MULTIPLY4", &[0, 1]),
            Op::FDiv => self.operate(at, "DIVIDE4", &[0, 1]),
            Op::FNeg => self.operate(at, "NEGATE4", &[0]),
            Op::Select if at.operand(0).ty().is_vector() => self.operate(at, "CHOOSE4", &[0, 1, 2]),
            Op::Call if calls("llvm.fmuladd") => {
                let terms = [self.operate(at, "MULTIPLY4", &[0, 1]), self.parts(at.operand(2), at)];
                self.apply(at, "ADD4", at.ty(), &terms)
            }
            _ => return None,
        };
        self.define(at, parts);
        Some(())
    }
}

/// The vectors that are left are only passed between calls, and through phis and choices.
pub fn restate_vectors(function: Function, passes: &Passes) {
    let instructions: Vec<Value> = Cfg::new(function).blocks.iter().flat_map(|block| block.instructions()).collect();
    if !instructions.iter().any(|at| is_wide(at.ty())) || instructions.iter().any(|at| at.op() == Op::Invoke) {
        return;
    }
    let (mut restater, mut phis) = (Restater::default(), Vec::new());
    for at in instructions {
        if at.op() == Op::Phi && is_wide(at.ty()) {
            // A copy keeps the incoming values while they are restated.
            let (builder, ty) = (Builder::before(at), part_type(function.module(), at.ty()));
            let parts: Vec<Value> = (0..at.ty().count() / LANES).map(|_| builder.phi(ty)).collect();
            let sources = builder.phi(at.ty());
            at.incoming().into_iter().for_each(|(value, from)| sources.add_incoming(value, from));
            restater.define(at, parts.clone());
            phis.push((sources, parts));
        } else {
            restater.restate(at);
        }
    }
    for (sources, parts) in phis {
        for (value, from) in sources.incoming() {
            parts
                .iter()
                .zip(restater.parts(value, from.terminator()))
                .for_each(|(phi, part)| phi.add_incoming(part, from));
        }
        sources.erase();
    }
    passes.run(function, "adce");
}
