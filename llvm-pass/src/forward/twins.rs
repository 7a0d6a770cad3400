//! The twins of values that only move bytes, and of integer arithmetic.
//!
//! A missing twin is a known zero, and a zero is the shadow of a pointer that has none.

use super::{Linear, Lineariser};
use crate::analysis::{Activity, BIT_ARITHMETIC, Fact, ObjectId, Offsets, Pieces, Want, aligns, moves_addresses};
use crate::ir::{Builder, IntTest, Module, Op, Real, Type, Value};
use crate::request::Mode;

/// Reverse mode follows shadow pointers forwards and derivatives backwards, so a value can have two twins.
/// Forward mode has one, under `Link`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Channel {
    Link,
    Tangent,
}

impl Channel {
    /// The channels that carry these wants.
    pub fn of(wants: &Pieces<Want>, mode: Mode) -> Vec<Channel> {
        let link = (wants.has(Want::Link) || (mode == Mode::Forward && !wants.is_empty())).then_some(Channel::Link);
        link.into_iter()
            .chain((mode == Mode::Reverse && wants.wants_derivative()).then_some(Channel::Tangent))
            .collect()
    }

    pub fn twin_type(self, module: Module, ty: Type, wants: &Pieces<Want>) -> Type {
        if self == Channel::Link { ty } else { as_reals(module, ty, wants) }
    }
}

/// The type in which the derivatives in a value can be added: reals of the wanted format, if there is just one.
pub fn as_reals(module: Module, ty: Type, wants: &Pieces<Want>) -> Type {
    if ty.is_aggregate() {
        let member = |index| {
            let (offset, member) = (Offsets::exactly(module.offset_of(ty, index) as i64), ty.member(index));
            as_reals(module, member, &wants.shifted(-offset, Some(module.size_of(member))).collect())
        };
        return module.structure(&(0..ty.count()).map(member).collect::<Vec<_>>());
    }
    let size = module.size_of(ty);
    let is_whole = |format: &Real| {
        let is_astride = |(at, want): (Offsets, Want)| {
            want == Want::Real(*format) && at.is_exact() && at.low % format.size() as i64 != 0
        };
        size.is_multiple_of(format.size()) && !wants.iter().any(is_astride)
    };
    match wants.format().filter(is_whole).filter(|&format| ty.real() != Some(format)) {
        Some(format) if size == format.size() => module.real(format),
        Some(format) => module.real(format).vector(size / format.size()),
        None if ty.lane().is_pointer() => module.bits_of(ty),
        None => ty,
    }
}

/// The same bytes as another type.
pub fn reinterpret(builder: &Builder, value: Value, to: Type) -> Value {
    let (from, module) = (value.ty(), builder.module);
    match () {
        () if from == to => value,
        () if to.is_aggregate() => builder.assemble(
            to,
            (0..to.count()).map(|index| reinterpret(builder, builder.extract(value, index), to.member(index))),
        ),
        () if from.lane().is_pointer() => {
            reinterpret(builder, builder.cast(Op::PtrToInt, value, module.bits_of(from)), to)
        }
        () if to.lane().is_pointer() => builder.cast(Op::IntToPtr, reinterpret(builder, value, module.bits_of(to)), to),
        () if module.size_of(from) == module.size_of(to) => builder.bitcast(value, to),
        () => {
            let [from_bits, to_bits] = [from, to].map(|ty| module.int(8 * module.size_of(ty) as u32));
            builder.bitcast(builder.resize_int(builder.bitcast(value, from_bits), to_bits, false), to)
        }
    }
}

fn insert_at(builder: &Builder, whole: Value, member: Value, indices: &[u32]) -> Value {
    let Some((&index, deeper)) = indices.split_first() else { return reinterpret(builder, member, whole.ty()) };
    builder.insert(whole, insert_at(builder, builder.extract(whole, index.into()), member, deeper), index.into())
}

/// A shuffle's mask in the lanes of `ty`, if it moves whole reals. The adjoints of copies of a lane can then be added.
fn mask_of_reals(module: Module, shuffle: Value, ty: Type) -> Option<Vec<u64>> {
    let (lane, real) = (module.size_of(shuffle.ty().lane()), module.size_of(ty.lane()));
    let mask = shuffle.shuffle_mask();
    let source_byte = |byte: u64| Some(mask[(byte / lane) as usize]? * lane + byte % lane);
    let whole = |index: u64| {
        let start = source_byte(index * real).unwrap_or(0);
        let is_together =
            (0..real).all(|byte| source_byte(index * real + byte).is_none_or(|from| from == start + byte));
        (is_together && start.is_multiple_of(real)).then_some(start / real)
    };
    let fits = ty.is_vector() && ty.is_real() && module.size_of(shuffle.operand(0).ty()).is_multiple_of(real);
    fits.then(|| (0..ty.count()).map(whole).collect())?
}

/// Whether a move can part the bytes of a real of this size.
fn cuts_reals(module: Module, instruction: Value, size: u64) -> bool {
    let control = || instruction.operand(1);
    match instruction.op() {
        Op::Trunc => !module.size_of(instruction.ty()).is_multiple_of(size),
        Op::Shl | Op::LShr => control().as_int().is_none_or(|bits| !(bits as u64).is_multiple_of(8 * size)),
        Op::And => (0..module.size_of(instruction.ty()) as u32)
            .any(|byte| control().may_have_byte(byte) != control().may_have_byte(byte - byte % size as u32)),
        Op::ExtractElement | Op::InsertElement | Op::Shuffle => {
            let lane = instruction.ty().lane();
            lane.is_int() && !module.size_of(lane).is_multiple_of(size)
        }
        _ => false,
    }
}

impl Activity<'_> {
    pub(super) fn channels(&self, value: Value) -> Vec<Channel> {
        Channel::of(self.of(value), self.mode)
    }
}

impl Lineariser<'_, '_> {
    /// The channel of derivatives.
    pub(super) fn tangents(&self) -> Channel {
        if self.is_reverse() { Channel::Tangent } else { Channel::Link }
    }

    pub(super) fn twin_type(&self, value: Value, channel: Channel) -> Type {
        channel.twin_type(self.module, value.ty(), self.activity.of(value))
    }

    pub(super) fn twin(&mut self, value: Value, channel: Channel) -> Option<Value> {
        assert!(!value.is_constant_expression() || self.activity.of(value).is_empty(), "an active address was folded");
        if channel == Channel::Link
            && value.is_global()
            && !self.activity.of(value).is_empty()
            && !self.twins.contains_key(&(value, channel))
        {
            self.shadow_variable(value);
        }
        self.twins.get(&(value, channel)).copied()
    }

    pub(super) fn twin_as(&mut self, builder: &Builder, value: Value, channel: Channel, ty: Type) -> Value {
        self.twin(value, channel).map_or(ty.zero(), |twin| reinterpret(builder, twin, ty))
    }

    pub(super) fn define(&mut self, builder: &Builder, value: Value, channel: Channel, twin: Value) {
        let twin = reinterpret(builder, twin, self.twin_type(value, channel)).label_after("d_", value);
        self.twins.insert((value, channel), twin);
        if channel == Channel::Link
            && value.ty().is_pointer()
            && value.op() != Op::Gep
            && self.activity.may_lack_shadow(value)
        {
            // A copy of a C++ object shares the data that it does not own with the original.
            let may_be_shared = self.activity.facts.referents(value).any(|(object, _)| object == ObjectId::MARKED);
            let is_shared = may_be_shared.then(|| builder.compare(IntTest::Equal, twin, value));
            let is_null = builder.is_zero(twin);
            self.doubtful
                .insert(value, (twin, is_shared.map_or(is_null, |shared| builder.binary(Op::Or, is_null, shared))));
        }
    }

    pub(super) fn address(&mut self, address: Value) {
        let (builder, base) = (Builder::after(address), address.operand(0));
        let Some(twin) = self.twin(base, Channel::Link) else { return };
        let doubt = self.doubtful.get(&base).copied();
        let start = doubt.map_or(twin, |(start, _)| start);
        let moved = if address.op() == Op::Gep {
            let moved = builder.copy(address);
            moved.set_operand(0, start);
            if doubt.is_some() { moved.unbounded() } else { moved }
        } else {
            builder.offset(start, builder.binary(Op::Sub, builder.address_bits(address), builder.address_bits(base)))
        };
        let twin = doubt.map_or(moved, |(_, is_none)| builder.select(is_none, moved.ty().zero(), moved));
        self.twins.insert((address, Channel::Link), twin);
        self.doubtful.extend(doubt.map(|(_, is_none)| (address, (moved, is_none))));
    }

    /// The twin of an operand of an integer move. The pieces of a real must meet again before they are added, so all the
    /// moves that cut it take it from one integer.
    fn twin_bits(&mut self, builder: &Builder, instruction: Value, index: usize, channel: Channel) -> Value {
        let (operand, module) = (instruction.operand(index), self.module);
        let gives_integer = self.twin_type(instruction, channel).is_int();
        let is_cut = |twin: &Value| match twin.ty().real().filter(|_| twin.is_instruction()) {
            Some(Real::Double) if operand.ty().is_int() && (gives_integer || module.size_of(operand.ty()) == 8) => true,
            format => format.is_some_and(|format| cuts_reals(module, instruction, format.size())),
        };
        let Some(twin) = self.twin(operand, channel).filter(is_cut) else {
            return self.twin_as(builder, operand, channel, operand.ty());
        };
        let as_bits = || reinterpret(&Builder::after(twin), twin, module.bits_of(twin.ty()));
        reinterpret(builder, *self.cut.entry(twin).or_insert_with(as_bits), operand.ty())
    }

    fn moved(
        &mut self,
        builder: &Builder,
        instruction: Value,
        channel: Channel,
        sources: &[(usize, Offsets)],
    ) -> Value {
        let (ty, op, module) = (self.twin_type(instruction, channel), instruction.op(), self.module);
        let operand = |index: usize| instruction.operand(index);
        match op {
            Op::Phi => Builder::before(instruction).phi(ty),
            Op::Select => {
                // A vector of conditions needs the original's lanes.
                let ty = if operand(0).ty().is_vector() && ty.count() != instruction.ty().count() {
                    instruction.ty()
                } else {
                    ty
                };
                let [then, otherwise] = [1, 2].map(|index| self.twin_as(builder, operand(index), channel, ty));
                builder.select(operand(0), then, otherwise)
            }
            Op::ExtractValue => {
                let whole = self.twin(operand(0), channel);
                whole.map_or(ty.zero(), |whole| {
                    instruction.indices().iter().fold(whole, |at, &index| builder.extract(at, index.into()))
                })
            }
            Op::InsertValue => {
                let whole = self.twin_as(builder, operand(0), channel, ty);
                let member = self.twin_as(builder, operand(1), channel, self.twin_type(operand(1), channel));
                insert_at(builder, whole, member, &instruction.indices())
            }
            Op::Shuffle if let Some(mask) = mask_of_reals(module, instruction, ty) => {
                let source = ty.lane().vector(module.size_of(operand(0).ty()) / module.size_of(ty.lane()));
                let [first, second] = [0, 1].map(|index| self.twin_as(builder, operand(index), channel, source));
                builder.shuffle(first, second, &mask)
            }
            Op::ExtractElement | Op::InsertElement | Op::Shuffle => {
                let twins = Vec::from_iter(
                    sources.iter().map(|&(index, _)| self.twin_bits(builder, instruction, index, channel)),
                );
                let copy = builder.copy(instruction);
                sources.iter().zip(twins).for_each(|(&(index, _), twin)| copy.set_operand(index, twin));
                copy
            }
            Op::Trunc | Op::ZExt | Op::Shl | Op::LShr | Op::And | Op::Or => {
                let first = self.twin_bits(builder, instruction, 0, channel);
                match op {
                    Op::Trunc | Op::ZExt => builder.cast(op, first, instruction.ty()),
                    Op::Or => builder.binary(op, first, self.twin_bits(builder, instruction, 1, channel)),
                    _ => builder.binary(op, first, operand(1)),
                }
            }
            _ => self.twin_as(builder, operand(0), channel, ty),
        }
    }

    pub(super) fn move_twins(&mut self, instruction: Value, sources: &[(usize, Offsets)]) {
        let builder = Builder::after(instruction);
        for channel in self.activity.channels(instruction) {
            let twin = match channel == Channel::Link
                && aligns(instruction)
                && self.activity.of(instruction).has(Want::Link)
            {
                true => self.displaced(&builder, instruction),
                false => self.moved(&builder, instruction, channel, sources),
            };
            self.define(&builder, instruction, channel, twin);
        }
    }

    pub(super) fn complete_phi(&mut self, phi: Value) {
        for channel in self.activity.channels(phi) {
            let Some(twin) = self.twin(phi, channel) else { continue };
            for (value, source) in phi.incoming() {
                let earlier = twin.incoming().into_iter().find(|&(_, from)| from == source).map(|(twin, _)| twin);
                let incoming = earlier
                    .unwrap_or_else(|| self.twin_as(&Builder::before(source.terminator()), value, channel, twin.ty()));
                twin.add_incoming(incoming, source);
            }
        }
    }

    /// The shadow of arithmetic on addresses lies as far from its result as the operands' shadows lie from them.
    fn displaced(&mut self, builder: &Builder, instruction: Value) -> Value {
        let zero = instruction.ty().zero();
        let [left, right] = [0, 1].map(|index| {
            let operand = instruction.operand(index);
            let twin = self.twin(operand, Channel::Link).filter(|_| self.activity.of(operand).has(Want::Link));
            twin.map_or(zero, |twin| {
                builder.select(builder.is_zero(twin), zero, builder.binary(Op::Sub, twin, operand))
            })
        });
        let distance = builder.binary(if instruction.op() == Op::Sub { Op::Sub } else { Op::Add }, left, right);
        builder.select(builder.is_zero(distance), zero, builder.binary(Op::Add, instruction, distance))
    }

    /// Where bytes are an integer at one time and a real at another, only the run can tell that this had integers.
    pub(super) fn mix(&mut self, instruction: Value, operands: &[Value]) {
        let (builder, wants) = (Builder::after(instruction), self.activity.of(instruction));
        if wants.has(Want::Link) && moves_addresses(instruction) {
            let twin = self.displaced(&builder, instruction);
            self.define(&builder, instruction, Channel::Link, twin);
        }
        if wants.wants_derivative() && self.is_reverse() {
            let ty = self.twin_type(instruction, Channel::Tangent);
            let mut integer = |ty: Type| self.mark(builder.freeze(ty.poison()), Linear::Integer);
            // Checked arithmetic gives its number first, and then a flag.
            let twin =
                if ty.is_aggregate() { builder.insert(ty.zero(), integer(ty.member(0)), 0) } else { integer(ty) };
            self.define(&builder, instruction, Channel::Tangent, twin);
        } else if wants.wants_derivative() {
            for &operand in operands
                .iter()
                .filter(|&&operand| !self.activity.facts.of(operand).any(|fact| matches!(fact, Fact::Link(..))))
            {
                if let Some(twin) = self.twin(operand, Channel::Link) {
                    self.stop_if(&builder, builder.any(twin), BIT_ARITHMETIC, instruction);
                }
            }
        }
    }
}
