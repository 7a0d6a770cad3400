//! The tangent of arithmetic: the sum of each operand's tangent times its slope.
//!
//! A zero derivative stays zero through an infinite or NaN slope, and an infinite derivative vanishes at a zero slope.
//! Guards on singular slopes give both. A plain product needs less. Its slope is only infinite where its value is, so
//! forwards the next singular slope or branch discards the NaN, and backwards one test serves a tree of products.

use super::Lineariser;
use super::probes::Suspect;
use crate::analysis::BIT_ARITHMETIC;
use crate::ir::{Builder, Function, Map, Op, Tag, Value};
use crate::rules::{Guard, Marker, Price, ScalarRule, Slope};

/// LLVM would fold a large constant in the user's sum into a sum of derivatives, and lose their low bits.
fn fenced(builder: &Builder, slope: Value) -> Value {
    let is_large = |operand: Value| operand.as_number().is_some_and(|number| number.abs() >= 1024.0);
    match matches!(slope.op(), Op::FAdd | Op::FSub) && slope.operands().any(is_large) {
        true => builder.call(builder.module.intrinsic("llvm.arithmetic.fence", &[slope.ty()]), &[slope]),
        false => slope,
    }
}

impl Lineariser<'_, '_> {
    fn scaled(&mut self, builder: &Builder, instruction: Value, tangent: Value, slope: Value, kind: Slope) -> Value {
        let guard = match slope.as_number() {
            Some(1.0) => return tangent,
            Some(-1.0) => return self.note_step(builder.negate(tangent)),
            Some(number) if number.is_finite() => None,
            _ if kind != Slope::Plain || self.shared.steep.contains(&instruction) => Some(Guard::Either),
            _ => self.is_reverse().then_some(Guard::Derivative),
        };
        let product = match guard {
            Some(guard) => Marker::Scale(guard).build(builder, &[tangent, slope]),
            None => builder.loose(Op::FMul, tangent, slope),
        };
        if guard == Some(Guard::Either) && kind == Slope::Plain {
            product.set_tag(Tag::PlainSlope, (!self.is_reverse()).into());
        }
        let has_pole = ScalarRule::of(instruction).is_none_or(ScalarRule::has_pole);
        if guard == Some(Guard::Either) && !has_pole && !self.shared.steep.contains(&instruction) {
            product.set_tag(Tag::Tame, 1);
        }
        self.note_step(product)
    }

    fn note_step(&mut self, tangent: Value) -> Value {
        self.draft.steps.extend(tangent.is_instruction().then_some(tangent));
        tangent
    }

    fn tangent(&mut self, builder: &Builder, operand: Value, suspect: &Suspect) -> Option<Value> {
        let tangent = Some(self.twin_as(builder, operand, self.tangents(), operand.ty())).filter(|it| !it.is_zero())?;
        Some(self.probe_operand(builder, suspect, tangent))
    }

    fn define_sum(&mut self, builder: &Builder, instruction: Value, suspect: &Suspect, terms: Vec<Value>) {
        if let Some(sum) = terms.into_iter().reduce(|sum, term| self.note_step(builder.loose(Op::FAdd, sum, term))) {
            let sum = self.probe_result(builder, instruction, suspect, sum);
            self.define(builder, instruction, self.tangents(), sum);
        }
    }

    /// Tags the steps of a slope that could raise an exception which the function does not: at a pole, or once they
    /// have been moved out of a branch or a loop.
    fn keep_quiet(&self, instruction: Value, rule: &ScalarRule, steps: &[Value]) {
        let (cfg, block) = (self.shared.program.cfg(self.function), instruction.block());
        let may_move = |divisor: Value| {
            cfg.loop_of(block).is_some_and(|id| cfg.is_invariant(divisor, id)) || cfg.is_conditional(block)
        };
        for &step in steps {
            let is_due = match ScalarRule::of(step).map(ScalarRule::price) {
                Some(Price::Call) => true,
                _ if step.op() != Op::FDiv => false,
                _ => rule.has_pole() || instruction.tag(Tag::Quiet).is_some() || may_move(step.operand(1)),
            };
            is_due.then(|| step.set_tag(Tag::Quiet, 1));
        }
    }

    pub(super) fn arithmetic(&mut self, instruction: Value, operands: &[(usize, Value)]) {
        let (builder, rule) = (Builder::after(instruction), ScalarRule::of(instruction));
        if Marker::called_by(instruction) == Some(Marker::Require) {
            self.stop_if(&builder, instruction.operand(1), BIT_ARITHMETIC, instruction);
        }
        let (mut terms, suspect) = (Vec::new(), self.suspect(&builder, instruction));
        for &(index, operand) in operands {
            let Some(tangent) = self.tangent(&builder, operand, &suspect) else { continue };
            let Some(rule) = rule else {
                terms.push(builder.resize_real(tangent, instruction.ty()));
                continue;
            };
            let (factors, built) = builder.recording(|| rule.slope_of(&builder, instruction, index));
            self.keep_quiet(instruction, rule, &built);
            self.draft.slopes.extend(built);
            let Some(factors) = factors else { continue };
            let mut term = tangent;
            for (position, factor) in factors.into_iter().enumerate() {
                self.draft.halfway.extend((position > 0).then_some(term));
                term = self.scaled(&builder, instruction, term, fenced(&builder, factor), rule.slope);
            }
            terms.push(term);
        }
        self.define_sum(&builder, instruction, &suspect, terms);
    }

    /// The user's partials run with the function, since the reverse sweep runs no user code.
    pub(super) fn user_rule(&mut self, call: Value, partials: &Map<usize, Function>) {
        let (builder, arguments) = (Builder::after(call), call.arguments());
        let (mut terms, suspect) = (Vec::new(), self.suspect(&builder, call));
        for (index, &argument) in arguments.iter().enumerate() {
            if let Some((&partial, tangent)) =
                partials.get(&index).and_then(|partial| Some((partial, self.tangent(&builder, argument, &suspect)?)))
            {
                let slope = Builder::before(call).call(partial, &arguments);
                slope.copy_abi_attributes(*partial);
                terms.push(self.scaled(
                    &builder,
                    call,
                    builder.resize_real(tangent, call.ty()),
                    slope,
                    Slope::Singular,
                ));
            }
        }
        self.define_sum(&builder, call, &suspect, terms);
    }
}
