//! Lowers guarded products to masks.
//!
//! A tree of sums and plain products of one derivative is a multiple of that derivative, its *source*. Inside the tree
//! nothing is guarded; where a value leaves the tree, it is set to zero if the source is.

use crate::ir::{Builder, Cfg, Function, Map, Op, Tag, Value};
use crate::rules::{Guard, Marker};

fn masked(builder: &Builder, value: Value, source: Value) -> Value {
    builder.select(builder.is_zero(source), value.ty().zero(), value)
}

/// Whether a derivative is a constant that needs no guard.
fn is_nonzero_constant(value: Value) -> bool {
    value.as_number().is_some_and(|number| number != 0.0)
}

#[derive(Default)]
struct Trees {
    /// The values that still lack their mask, each with its source.
    unmasked: Map<Value, Value>,
    /// Values that are multiples of another by finite constants, and so are zero exactly when it is.
    multiples: Map<Value, Value>,
    masks: Map<Value, Value>,
    /// Sums of anything and a masked value: the first, and the second before its mask.
    sums: Map<Value, (Value, Value)>,
    /// Products that are 0 if either factor is, each with its derivative and its slope.
    products: Map<Value, [Value; 2]>,
}

impl Trees {
    fn source(&self, value: Value) -> Value {
        self.unmasked.get(&value).or(self.multiples.get(&value)).copied().unwrap_or(value)
    }

    fn settled(&mut self, value: Value) -> Value {
        let Some(&source) = self.unmasked.get(&value) else { return value };
        *self.masks.entry(value).or_insert_with(|| masked(&Builder::after(value), value, source))
    }

    /// The source that a sum, negation or constant multiple shares with its operands.
    fn shared_source(&self, instruction: Value) -> Option<Value> {
        let first = || self.source(instruction.operand(0));
        match instruction.op() {
            Op::FNeg => Some(first()),
            Op::FAdd | Op::FSub => Some(first()).filter(|&source| source == self.source(instruction.operand(1))),
            Op::FMul => instruction.operand(1).as_number().filter(|factor| factor.is_finite()).map(|_| first()),
            _ => None,
        }
    }

    fn visit(&mut self, instruction: Value) {
        match (Marker::called_by(instruction), self.shared_source(instruction)) {
            (Some(Marker::Scale(Guard::Derivative)), _) => self.guard_derivative(instruction, instruction.operand(0)),
            (Some(Marker::Scale(Guard::Either)), _) => match instruction.tag(Tag::PlainSlope) {
                Some(is_forward) => self.guard_plain_slope(instruction, is_forward == 1),
                None => self.guard_both(instruction),
            },
            (_, Some(source)) if instruction.operands().any(|operand| self.unmasked.contains_key(&operand)) => {
                self.unmasked.insert(instruction, source);
            }
            (_, Some(source)) if instruction.op() != Op::FSub && instruction.op() != Op::FAdd => {
                _ = self.multiples.insert(instruction, source)
            }
            _ if instruction.op() == Op::FAdd && self.unmasked.contains_key(&instruction.operand(1)) => {
                self.add_masked(instruction)
            }
            _ if instruction.op() != Op::Phi => self.settle_operands(instruction),
            _ => {}
        }
    }

    /// `factor` stands for the derivative, and is 0 where that is.
    fn guard_derivative(&mut self, guard: Value, factor: Value) {
        let (derivative, source) = (guard.operand(0), self.source(guard.operand(0)));
        let product = Builder::before(guard).loose(Op::FMul, factor, guard.operand(1));
        if !is_nonzero_constant(source) && product.is_instruction() {
            self.unmasked.insert(product, source);
        }
        guard.replace(if derivative.is_zero() { derivative } else { product });
    }

    /// A slope of 0 must stop an infinite derivative. Otherwise this is a plain product.
    fn guard_plain_slope(&mut self, guard: Value, is_forward: bool) {
        let (builder, slope) = (Builder::before(guard), self.settled(guard.operand(1)));
        guard.set_operand(1, slope);
        if is_forward {
            guard.replace(builder.binary(Op::FMul, masked(&builder, self.settled(guard.operand(0)), slope), slope));
        } else {
            self.guard_derivative(guard, masked(&builder, guard.operand(0), slope));
        }
    }

    /// Masks the factors, since masking the product would raise an exception at 0 times infinity.
    fn guard_both(&mut self, guard: Value) {
        let builder = Builder::before(guard);
        let [derivative, slope] = [0, 1].map(|index| self.settled(guard.operand(index)));
        let (left, right) = match self.products.get(&derivative) {
            // The second of two like factors needs only the test that the first had.
            Some(&[first, factor]) if self.source(factor) == self.source(slope) => {
                (derivative, masked(&builder, slope, first))
            }
            _ => (masked(&builder, derivative, slope), masked(&builder, slope, derivative)),
        };
        let product = builder.binary(Op::FMul, left, right);
        self.products.extend(product.is_instruction().then_some((product, [derivative, slope])));
        guard.replace(product);
    }

    /// Terms of one tree that are added to something else one after the other share a mask.
    fn add_masked(&mut self, sum: Value) {
        let (mut rest, mut term) = (sum.operand(0), sum.operand(1));
        let is_alike =
            |&&(_, earlier): &&(Value, Value)| self.source(earlier) == self.source(term) && rest.users().len() == 1;
        if let Some(&(before, earlier)) = self.sums.get(&rest).filter(is_alike) {
            (rest, term) = (before, Builder::before(sum).loose(Op::FAdd, earlier, term));
            self.unmasked.insert(term, self.source(earlier));
        }
        rest = self.settled(rest);
        sum.set_operand(0, rest);
        sum.set_operand(1, self.settled(term));
        self.sums.insert(sum, (rest, term));
    }

    fn settle_operands(&mut self, instruction: Value) {
        instruction
            .operands()
            .enumerate()
            .for_each(|(index, operand)| instruction.set_operand(index, self.settled(operand)));
    }
}

pub fn lower_products(function: Function) {
    let instructions: Vec<Value> = Cfg::new(function).blocks.iter().flat_map(|block| block.instructions()).collect();
    let phis: Vec<Value> = instructions.iter().copied().filter(|at| at.op() == Op::Phi).collect();
    let mut trees = Trees::default();
    instructions.into_iter().for_each(|instruction| trees.visit(instruction));
    phis.into_iter().for_each(|phi| trees.settle_operands(phi));
}
