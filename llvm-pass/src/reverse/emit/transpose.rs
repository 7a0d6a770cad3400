//! The transpose of each linear instruction: it takes the instruction's adjoint, and adds to those of its operands.
//!
//! An adjoint is zero until something is added to it, and again once its instruction has been reversed.

use super::retrace::Reversal;
use crate::analysis::BIT_ARITHMETIC;
use crate::diagnostic::Diagnostic;
use crate::forward::Linear;
use crate::ir::{Builder, IntTest, Op, Real, Tag, Value};
use crate::rules::Marker;
use crate::rules::openmp::AtomicAdd;
use crate::runtime;
use crate::runtime::Operation;

const UNKNOWN_FORMAT: &str = "an active value is used twice as raw bytes, and its format is not known";
const PARTIAL_COPY: &str = "only some of the bytes of an active value were copied, so it has no derivative";

fn message(builder: &Builder, error: &str, at: Value) -> Value {
    builder.module.text(&format!("{}\n", Diagnostic::new(error).trail([at])))
}

/// Adjoints of unknown format can only be merged where one of them is zero.
fn add(builder: &Builder, left: Value, right: Value, at: Value) -> Value {
    let ty = left.ty();
    if ty.is_aggregate() {
        return builder.assemble(
            ty,
            (0..ty.count()).map(|index| add(builder, builder.extract(left, index), builder.extract(right, index), at)),
        );
    }
    if ty.is_real() {
        return builder.loose(Op::FAdd, left, right);
    }
    let bytes = builder.module.int(8).vector(builder.module.size_of(ty));
    if u64::from(ty.int_bits()) * ty.count() == 8 * bytes.count() {
        let [in_left, in_right] =
            [left, right].map(|bits| builder.compare(IntTest::Unequal, builder.bitcast(bits, bytes), bytes.zero()));
        let clashes = builder.any(builder.binary(Op::And, in_left, in_right));
        Operation::StopIf.build(builder, &[clashes, message(builder, UNKNOWN_FORMAT, at)]);
    }
    builder.binary(Op::Or, left, right)
}

/// Adds the halves of a vector until one lane is left.
fn sum_of_lanes(builder: &Builder, vector: Value, at: Value) -> Value {
    let half = vector.ty().count() / 2;
    let part = |first: u64| builder.shuffle(vector, vector, &Vec::from_iter(first..first + half));
    match half {
        0 => builder.extract(vector, 0),
        1 => add(builder, builder.extract(vector, 0), builder.extract(vector, 1), at),
        _ => sum_of_lanes(builder, add(builder, part(0), part(half), at), at),
    }
}

/// The whole with one member replaced, and that member.
fn exchange(builder: &Builder, whole: Value, indices: &[u32], member: Value) -> (Value, Value) {
    let Some((&index, deeper)) = indices.split_first() else { return (member, whole) };
    let (part, old) = exchange(builder, builder.extract(whole, index.into()), deeper, member);
    (builder.insert(whole, part, index.into()), old)
}

impl Reversal<'_> {
    fn is_local(&self, value: Value) -> bool {
        self.current == Some(value.block()) && !self.slots.contains_key(&value)
    }

    pub(super) fn slot(&mut self, value: Value) -> Value {
        *self.slots.entry(value).or_insert_with(|| {
            let slot = self.builder.slot(value.ty()).label_after("", value);
            match slot.next() {
                Some(next) => Builder::before(next).store(value.ty().zero(), slot),
                None => self.builder.store(value.ty().zero(), slot),
            };
            slot
        })
    }

    pub fn accumulate(&mut self, value: Value, adjoint: Value) {
        if !self.emitter.code.is_linear(value) || adjoint.is_zero() {
            return;
        }
        if self.is_local(value) {
            let sum = self.local.get(&value).map_or(adjoint, |&so_far| add(&self.builder, so_far, adjoint, value));
            self.local.insert(value, sum);
        } else {
            let slot = self.slot(value);
            self.builder.store(add(&self.builder, self.builder.load(value.ty(), slot), adjoint, value), slot);
        }
    }

    /// `None` is a known zero.
    pub fn take(&mut self, value: Value) -> Option<Value> {
        let feeds_phi = value.users().into_iter().any(|user| user.op() == Op::Phi);
        let local = self.local.remove(&value).map(|adjoint| adjoint.label_after("", value));
        if !feeds_phi && !self.slots.contains_key(&value) {
            return local;
        }
        // A phi of an earlier block adds to the slot along a back edge, which is only emitted later.
        let slot = self.slot(value);
        let stored = self.builder.load(value.ty(), slot);
        self.builder.store(value.ty().zero(), slot);
        Some(local.map_or(stored, |local| add(&self.builder, stored, local, value)))
    }

    /// Repeats an access with the metadata of the linear one.
    fn access(&self, made: Value, linear: Value) -> Value {
        made.set_alignment(linear.alignment());
        linear.tag(Tag::Shared).inspect(|&tag| made.set_tag(Tag::Shared, tag));
        linear.tag(Tag::MemoryClass).inspect(|&class| made.set_tag(Tag::MemoryClass, class));
        made
    }

    /// Adds to an adjoint that other threads may be adding to.
    fn add_shared(&self, load: Value, address: Value, adjoint: Value) {
        let builder = &self.builder;
        if !adjoint.ty().is_real() {
            Operation::StopIf.build(builder, &[builder.any(adjoint), message(builder, UNKNOWN_FORMAT, load)]);
            return;
        }
        let addition = AtomicAdd::build(builder, address, adjoint, load.alignment());
        for tag in [Tag::Shared, Tag::MemoryClass] {
            load.tag(tag).inspect(|&number| addition.set_tag(tag, number));
        }
    }

    /// Tells the copies that take reals to be aligned of the adjoints that a load has left elsewhere.
    fn mark_if_misaligned(&self, load: Value, address: Value) {
        let (builder, module) = (&self.builder, self.builder.module);
        let width = load.ty().real().map(Real::size).filter(|&width| u64::from(load.alignment()) < width);
        let Some(width) = width.filter(|_| !module.is_for_device()) else { return };
        for lane in 0..load.ty().count() {
            let adjoint = builder.offset(address, module.i64((lane * width) as i64));
            runtime::call(
                builder,
                "mark_if_misaligned",
                &[self.hidden_parameters()[0], adjoint, module.i64(width as i64)],
            );
        }
    }

    fn transpose_role(&mut self, instruction: Value, role: Linear) -> Option<()> {
        match role {
            Linear::Input => {}
            Linear::Seed => {
                let adjoint = self.ordinary(instruction.operand(1));
                self.accumulate(instruction.operand(0), adjoint);
            }
            Linear::Probe => {
                let adjoint = self.take(instruction)?;
                let details = Vec::from_iter(instruction.arguments()[1..].iter().map(|&it| self.ordinary(it)));
                let probed = self.builder.call(instruction.callee()?, &[vec![adjoint], details].concat());
                self.accumulate(instruction.operand(0), probed);
            }
            Linear::Load { part_of } => {
                let (adjoint, address) = (self.take(instruction)?, self.ordinary(instruction.operand(0)));
                let (builder, module) = (&self.builder, self.builder.module);
                if instruction.tag(Tag::Shared).is_some() {
                    self.add_shared(instruction, address, adjoint);
                } else if let Some(width) = part_of {
                    let part = builder.resize_int(
                        builder.bitcast(adjoint, module.bits_of(adjoint.ty())),
                        module.int(32),
                        false,
                    );
                    let sizes = [module.size_of(adjoint.ty()), width].map(|bytes| module.i64(bytes as i64));
                    let errors = [UNKNOWN_FORMAT, PARTIAL_COPY].map(|text| message(builder, text, instruction));
                    let place = [self.hidden_parameters()[0], address, part];
                    runtime::call(builder, "add_part", &[&place[..], &sizes, &errors].concat());
                } else {
                    let so_far = self.access(builder.load(adjoint.ty(), address), instruction);
                    self.access(builder.store(add(builder, so_far, adjoint, instruction), address), instruction);
                }
                self.mark_if_misaligned(instruction, address);
            }
            Linear::Store => {
                let (value, address) = (instruction.operand(0), self.ordinary(instruction.operand(1)));
                let adjoint = self.access(self.builder.load(value.ty(), address), instruction);
                if instruction.tag(Tag::Adds).is_none() {
                    self.access(self.builder.store(value.ty().zero(), address), instruction);
                }
                self.accumulate(value, adjoint);
            }
            Linear::Backward => {
                let operands: Vec<Value> = instruction.operands().map(|operand| self.ordinary(operand)).collect();
                let call = self.builder.copy(instruction);
                operands.into_iter().enumerate().for_each(|(index, operand)| call.set_operand(index, operand));
            }
            Linear::Call(sweep) => {
                let seed =
                    (!instruction.ty().is_void()).then(|| self.take(instruction).unwrap_or(instruction.ty().zero()));
                let arguments: Vec<Value> = self.hidden_parameters().into_iter().chain(seed).collect();
                let adjoints = self.builder.call(self.emitter.reversals[&sweep], &arguments);
                for (input, index) in instruction.arguments().into_iter().zip(0..) {
                    self.accumulate(input, self.builder.extract(adjoints, index));
                }
            }
            Linear::Integer => {
                let (adjoint, builder) = (self.take(instruction)?, &self.builder);
                let is_set = if adjoint.ty().is_real() { builder.not(builder.is_zero(adjoint)) } else { adjoint };
                Operation::StopIf.build(builder, &[builder.any(is_set), message(builder, BIT_ARITHMETIC, instruction)]);
            }
        }
        Some(())
    }

    fn transpose_shuffle(&mut self, shuffle: Value, adjoint: Value) {
        let (lanes, zero_lane) = (shuffle.operand(0).ty().count(), adjoint.ty().count());
        if zero_lane.is_power_of_two()
            && lanes == zero_lane
            && shuffle.shuffle_mask().iter().all(|&from| from == Some(0))
        {
            let total = sum_of_lanes(&self.builder, adjoint, shuffle);
            return self.accumulate(shuffle.operand(0), self.builder.insert(adjoint.ty().zero(), total, 0));
        }
        for side in 0..2 {
            // A lane that was copied several times takes one round for each copy.
            let mut rounds: Vec<Vec<u64>> = Vec::new();
            for (to, from) in (0..)
                .zip(shuffle.shuffle_mask())
                .filter_map(|(to, from)| Some((to, from.filter(|from| from / lanes == side)?)))
            {
                let lane = (from % lanes) as usize;
                let free = rounds.iter().position(|round| round[lane] == zero_lane).unwrap_or(rounds.len());
                rounds.resize(rounds.len().max(free + 1), vec![zero_lane; lanes as usize]);
                rounds[free][lane] = to;
            }
            for round in rounds {
                self.accumulate(
                    shuffle.operand(side as usize),
                    self.builder.shuffle(adjoint, adjoint.ty().zero(), &round),
                );
            }
        }
    }

    fn transpose_operation(&mut self, instruction: Value, adjoint: Value) {
        let operand = |index: usize| instruction.operand(index);
        let (op, zero) = (instruction.op(), adjoint.ty().zero());
        let control = match op {
            Op::Select => Some(0),
            Op::FMul | Op::Call | Op::Shl | Op::LShr | Op::And | Op::ExtractElement => Some(1),
            Op::InsertElement => Some(2),
            _ => None,
        };
        let control = control.map_or(zero, |index| self.ordinary(operand(index)));
        let (builder, source) = (&self.builder, operand(0).ty());
        let contributions = match op {
            Op::FAdd | Op::Or => vec![(0, adjoint), (1, adjoint)],
            Op::FNeg => vec![(0, builder.negate(adjoint))],
            Op::FMul => vec![(0, builder.loose(op, adjoint, control))],
            Op::Call => {
                let product =
                    Marker::called_by(instruction).expect("a scaled tangent").build(builder, &[adjoint, control]);
                for tag in [Tag::PlainSlope, Tag::Tame] {
                    instruction.tag(tag).inspect(|&number| product.set_tag(tag, number));
                }
                vec![(0, product)]
            }
            Op::FpExt | Op::FpTrunc => vec![(0, builder.resize_real(adjoint, source))],
            Op::Trunc | Op::ZExt => vec![(0, builder.resize_int(adjoint, source, false))],
            Op::BitCast => vec![(0, builder.bitcast(adjoint, source))],
            Op::Shl => vec![(0, builder.binary(Op::LShr, adjoint, control))],
            Op::LShr => vec![(0, builder.binary(Op::Shl, adjoint, control))],
            Op::And => vec![(0, builder.binary(op, adjoint, control))],
            Op::Select => {
                vec![(1, builder.select(control, adjoint, zero)), (2, builder.select(control, zero, adjoint))]
            }
            Op::ExtractElement => vec![(0, builder.insert_lane(source.zero(), adjoint, control))],
            Op::InsertElement => {
                vec![
                    (0, builder.insert_lane(adjoint, operand(1).ty().zero(), control)),
                    (1, builder.extract_lane(adjoint, control)),
                ]
            }
            Op::ExtractValue => vec![(0, exchange(builder, source.zero(), &instruction.indices(), adjoint).0)],
            Op::InsertValue => {
                let (rest, member) = exchange(builder, adjoint, &instruction.indices(), operand(1).ty().zero());
                vec![(0, rest), (1, member)]
            }
            Op::Shuffle => return self.transpose_shuffle(instruction, adjoint),
            _ => unreachable!("{op:?} is not linear"),
        };
        contributions.into_iter().for_each(|(index, contribution)| self.accumulate(operand(index), contribution));
    }

    pub(super) fn transpose(&mut self, instruction: Value) {
        self.builder.locate(instruction);
        match self.emitter.code.role(instruction) {
            Some(role) => drop(self.transpose_role(instruction, role)),
            None => {
                self.take(instruction).into_iter().for_each(|adjoint| self.transpose_operation(instruction, adjoint))
            }
        }
    }
}
