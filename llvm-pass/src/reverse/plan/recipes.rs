//! The ways in which the reverse sweep can get an ordinary value, and what each costs.
//!
//! Invariant: a recipe gives the very bits that the forward sweep had wherever control flow or an address depends on
//! them. So under fast-math, where two copies of an expression may round differently, comparisons are stored.

use super::LoopPlan;
use crate::analysis::Overwrites;
use crate::ir::{Block, GepStep, Map, Op, OrderedMap, Tag, Value};
use crate::options::Planning;
use crate::reverse::linear::LinearCode;
use crate::rules::{Marker, Price, ScalarRule};
use crate::runtime::Operation;

#[derive(Clone, Copy, Debug)]
pub enum Recipe {
    /// From the tape.
    Store,
    /// From the frame, which still holds it.
    Keep,
    /// By running its instruction again.
    Repeat,
    /// `start + counter * step`, or minus. For a pointer the step is in bytes.
    Induction { start: Value, step: Value, counter: Value, op: Op, is_exact: bool },
    /// By loading from a copy of the memory that began at `origin`.
    Snapshot { copy: Value, origin: Value },
}

impl Recipe {
    pub fn ingredients(&self, value: Value) -> Vec<Value> {
        match *self {
            Recipe::Store | Recipe::Keep => Vec::new(),
            Recipe::Repeat => value.operands().collect(),
            Recipe::Induction { start, step, .. } => vec![start, step],
            Recipe::Snapshot { copy, origin } => vec![value.operand(0), copy, origin],
        }
    }
}

/// In quarters of a floating-point addition.
pub type Cost = u64;

pub struct Recipes<'a> {
    code: &'a LinearCode<'a>,
    overwrites: &'a Overwrites,
    loops: &'a OrderedMap<Block, LoopPlan>,
    stores_all: bool,
    is_deterministic: bool,
    snapshots: &'a Map<Value, Recipe>,
}

/// The registers that a value fills.
fn registers(value: Value) -> Cost {
    let module = value.function().module();
    module.size_of(value.ty()).div_ceil(module.target().register_bytes())
}

fn call_cost(call: Value) -> Option<Cost> {
    let callee = call.callee()?;
    match (Marker::of(callee), ScalarRule::of(call).map(ScalarRule::price)) {
        (Some(Marker::Compare(_) | Marker::Scale(_)), _) => Some(4),
        (Some(_), _) => Some(0),
        _ if callee.name().contains(".constrained.") => None,
        (_, Some(Price::Addition)) => Some(4),
        (_, Some(Price::Division)) => Some(48),
        (_, Some(Price::Call)) => Some(240 * call.ty().count()),
        _ if call.performs(Operation::Locate) => Some(4),
        _ if call.performs(Operation::MirrorAt) => Some(8),
        _ => (callee.is_intrinsic() && call.is_speculatable() && !call.may_read()).then_some(2),
    }
}

impl<'a> Recipes<'a> {
    pub fn new(
        code: &'a LinearCode,
        overwrites: &'a Overwrites,
        loops: &'a OrderedMap<Block, LoopPlan>,
        snapshots: &'a Map<Value, Recipe>,
        choice: Planning,
    ) -> Self {
        let is_deterministic = code
            .cfg
            .live_instructions()
            .into_iter()
            .all(|at| code.is_linear(at) || at.tag(Tag::SetAsideFlags).is_none());
        Recipes { code, overwrites, loops, stores_all: choice == Planning::StoreAll, is_deterministic, snapshots }
    }

    /// Constants, the hidden parameters and the counters are always at hand.
    pub fn costs_anything(&self, value: Value) -> bool {
        let is_counter =
            || value.op() == Op::Phi && self.loops.get(&value.block()).is_some_and(|plan| plan.counter == value);
        (value.is_instruction() && !is_counter())
            || (value.is_parameter() && !self.code.hidden_parameters().contains(&value))
    }

    fn is_in_short_loops(&self, block: crate::ir::Block) -> bool {
        let cfg = &self.code.cfg;
        let back_edges = |id| self.loops.get(&cfg[id].header)?.back_edges.as_int();
        cfg.loops_around(block).all(|id| back_edges(id).is_some_and(|count| count < 32))
    }

    /// Writing and reading back, with the traffic to memory that is no longer in cache.
    pub fn storing(&self, value: Value) -> (Recipe, Cost) {
        let (code, birthplace) = (self.code, self.code.birthplace(value));
        let size = code.sweep.function.module().size_of(value.ty());
        match code.stepwise_loop_of(birthplace) {
            _ if code.is_reversed_in_place(birthplace) => (Recipe::Keep, 0),
            // A device has no room for the tape of a long loop.
            _ if code.sweep.function.module().is_for_device() && !self.is_in_short_loops(birthplace) => {
                (Recipe::Store, 10_000)
            }
            Some(_) if value.ty().is_vector() => (Recipe::Store, 24 * registers(value)),
            _ => (Recipe::Store, 8 + 3 * size),
        }
    }

    fn induction(&self, phi: Value) -> Option<Recipe> {
        let (cfg, plan, module) = (&self.code.cfg, self.loops.get(&phi.block())?, phi.function().module());
        let (start, next) = (phi.incoming_from(cfg.preheader(plan.id)), phi.incoming_from(cfg.latch(plan.id)));
        let (op, step) = match next.op() {
            _ if !next.is_instruction() || phi.ty().is_vector() => return None,
            Op::Add | Op::Sub if next.operand(0) == phi => (next.op(), next.operand(1)),
            Op::Add if next.operand(1) == phi => (Op::Add, next.operand(0)),
            Op::Gep if next.operand(0) == phi => match next.gep_steps(module)[..] {
                [GepStep::Bytes(bytes)] => (Op::Gep, module.i64(bytes)),
                [GepStep::Scaled { index, size: 1 }] => (Op::Gep, index),
                _ => return None,
            },
            _ => return None,
        };
        let is_exact = op != Op::Gep && next.has_no_signed_wrap();
        let is_usable = cfg.is_invariant(step, plan.id) && step.ty().int_bits() <= 64;
        is_usable.then_some(Recipe::Induction { start, step, counter: plan.counter, op, is_exact })
    }

    /// How to get a value without storing it.
    pub fn recomputing(&self, value: Value) -> Option<(Recipe, Cost)> {
        let leaves_reals = || !value.ty().is_real() && value.operands().any(|operand| operand.ty().is_real());
        if !value.is_instruction()
            || self.stores_all
            || (!self.is_deterministic && value.op() != Op::Phi && leaves_reals())
        {
            return None;
        }
        let cost = match value.op() {
            Op::Phi => return self.induction(value).map(|recipe| (recipe, 0)),
            Op::Load if self.overwrites.lifetimes.get(&value).is_some_and(|lifetime| lifetime.lasts) => 6,
            Op::Load => return self.snapshots.get(&value).map(|&recipe| (recipe, 8)),
            Op::Call => call_cost(value)?,
            Op::FDiv => 36,
            Op::FRem => 240,
            Op::UDiv | Op::SDiv | Op::URem | Op::SRem => {
                if value.operand(1).is_constant() {
                    6
                } else {
                    40
                }
            }
            Op::Alloca | Op::Invoke | Op::LandingPad | Op::AtomicRmw | Op::CmpXchg | Op::VaArg | Op::Other => {
                return None;
            }
            // An undefined operand could freeze to something else.
            Op::Freeze => return None,
            Op::Gep | Op::BitCast | Op::PtrToInt | Op::IntToPtr | Op::SExt | Op::ZExt | Op::Trunc | Op::FNeg => 0,
            _ if value.ty().is_real() => 4,
            _ => 1,
        };
        let cost =
            if value.ty().is_vector() && value.op() != Op::InsertElement { cost * registers(value) } else { cost };
        // A slope that is stored has to be computed too.
        Some((Recipe::Repeat, if self.code.sweep.slopes.contains(&value) { cost / 8 } else { cost }))
    }
}
