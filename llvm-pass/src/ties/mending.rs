//! Carries out a trial's answer at the end of its site. After the general side, the special side's values are put in
//! place and keep the slopes that have arrived. After the special side, its values get the slopes that it lacks.

use super::influence::{Influence, Kind};
use super::outline::temporaries;
use super::question::{FIRST_PLACE, NEEDS_MENDING, Place, SLOPES, SPECIAL_VALUE, TAKE_GENERAL};
use super::sites::{Output, Site};
use super::{detour, is_pure};
use crate::ir::{Builder, IntTest, Map, Module, Op, Set, Type, Value};
use crate::prepare::Program;
use crate::rules::{Guard, Marker};

const MOST_PLACES: usize = 16;

/// All but the outputs are variables, which the site has set if the verdict is not 0.
pub struct Mending {
    pub verdict: Value,
    pub answer: Value,
    pub leaves: Vec<Value>,
    /// The places: first the outputs, then those in memory.
    pub outputs: Vec<Output>,
    pub addresses: Vec<Value>,
}

fn is_known_at_tie(site: &Site, value: Value, depth: usize) -> bool {
    let is_made_of_known =
        || depth > 0 && is_pure(value) && value.operands().all(|it| is_known_at_tie(site, it, depth - 1));
    value != site.root && (!value.is_instruction() || !site.holds(value) || is_made_of_known())
}

fn build_at_tie(builder: &Builder, site: &Site, value: Value) -> Value {
    match value.is_instruction() && site.holds(value) {
        true => builder.copy_with(value, |operand| build_at_tie(builder, site, operand)),
        false => value,
    }
}

/// An address as a pointer and a constant number of bytes.
fn split_offset(address: Value, module: Module) -> (Value, i64) {
    let bytes = (address.op() == Op::Gep).then(|| address.constant_offset(module)).flatten();
    bytes.map_or((address, 0), |bytes| {
        let (pointer, more) = split_offset(address.operand(0), module);
        (pointer, bytes + more)
    })
}

/// The stores of numbers that an instruction makes, itself or in calls, each at an offset from one of its operands.
fn stores_of(program: &Program, at: Value, depth: usize) -> Vec<(Value, i64, Value)> {
    let is_number = |ty: Type| ty.is_real() || (ty.is_int() && ty.int_bits() >= 32);
    if at.op() == Op::Store && is_number(at.accessed_type()) {
        let (pointer, offset) = split_offset(at.address(), program.module);
        return vec![(pointer, offset, at)];
    }
    let Some(callee) = at.callee().filter(|it| depth > 0 && program.instances.contains_key(it)) else {
        return Vec::new();
    };
    let through = |(parameter, argument): (Value, Value)| {
        let derived =
            parameter.users().into_iter().flat_map(|it| if it.op() == Op::Gep { it.users() } else { vec![it] });
        let stores = derived
            .take(MOST_PLACES)
            .flat_map(|user| stores_of(program, user, depth - 1))
            .filter(move |it| it.0 == parameter);
        let (pointer, start) = split_offset(argument, program.module);
        stores.map(move |(_, offset, store)| (pointer, start + offset, store))
    };
    callee.parameters().into_iter().zip(at.arguments()).filter(|it| it.0.ty().is_pointer()).flat_map(through).collect()
}

/// The reals and tallies in memory that a side may store to an address which is known at the tie. Builds those addresses.
pub fn places_in_memory(influence: &Influence, site: &Site) -> Vec<(Value, Place)> {
    let (program, builder) = (influence.activity.facts.program, Builder::before(site.first));
    let (temporaries, mut seen) = (temporaries(program.cfg(site.first.function()), site), Set::default());
    let is_new = |&(pointer, offset, store): &(Value, i64, Value)| {
        let parts = if pointer.op() == Op::Gep { pointer.operands().collect() } else { vec![pointer] };
        (store.accessed_type().is_real() || influence.of_write(store) == Kind::Idle)
            && !temporaries.contains(&pointer.gep_base())
            && is_known_at_tie(site, pointer, 6)
            && seen.insert((parts, offset, store.accessed_type()))
    };
    let place = |(pointer, offset, store): (Value, i64, Value)| {
        let address = builder.offset(build_at_tie(&builder, site, pointer), program.module.i64(offset));
        (address, Place { ty: store.accessed_type(), kind: influence.of_write(store), offset: None })
    };
    let stores = Vec::from_iter(site.region_instructions().flat_map(|at| stores_of(program, at, 2)));
    stores.into_iter().filter(is_new).take(MOST_PLACES).map(place).collect()
}

impl Mending {
    fn read(&self, builder: &Builder, path: &[u64]) -> Value {
        let step =
            |(ty, offset): (Type, u64), &index: &u64| (ty.member(index), offset + builder.module.offset_of(ty, index));
        let (ty, offset) = path.iter().fold((self.answer.allocated_type(), 0), step);
        builder.load(ty, builder.offset(self.answer, builder.module.i64(offset as i64)))
    }

    fn mended(&self, builder: &Builder, place: u64, value: Value) -> Value {
        let (module, ty) = (builder.module, value.ty());
        let is_general =
            builder.compare(IntTest::Equal, builder.load(module.int(32), self.verdict), module.i32(TAKE_GENERAL));
        let special = builder.select(is_general, self.read(builder, &[place, SPECIAL_VALUE]), value);
        let count = self.answer.allocated_type().member(place).member(SLOPES).count();
        let add_slope = |sum: Value, (&leaf, index): (&Value, u64)| {
            let factors = [
                builder.load(leaf.allocated_type(), leaf),
                Marker::Stop.build(builder, &[self.read(builder, &[place, SLOPES, index])]),
            ];
            builder.binary(
                Op::FAdd,
                sum,
                Marker::Scale(Guard::Either).build(builder, &factors.map(|it| builder.resize_real(it, ty))),
            )
        };
        let formula = self.leaves.iter().zip(0..count).fold(value, add_slope);
        if ty.is_real() { Marker::Like.build(builder, &[special, formula]) } else { special }
    }

    /// `variables` hold the outputs of all sites.
    pub fn apply(&self, variables: &Map<Value, Value>, end: Value) {
        let (builder, module) = (Builder::before(end), end.function().module());
        let builder = detour(end, builder.any(builder.load(module.int(32), self.verdict)));
        for (&Output { value, member, .. }, place) in self.outputs.iter().zip(FIRST_PLACE..) {
            let whole = builder.load(value.ty(), variables[&value]);
            let part = self.mended(&builder, place, member.map_or(whole, |member| builder.extract(whole, member)));
            builder.store(member.map_or(part, |member| builder.insert(whole, part, member)), variables[&value]);
        }
        let last = builder.block().terminator();
        for (&address, place) in self.addresses.iter().zip(FIRST_PLACE + self.outputs.len() as u64..) {
            let builder = detour(last, self.read(&Builder::before(last), &[place, NEEDS_MENDING]));
            let (ty, address) = (
                self.answer.allocated_type().member(place).member(SPECIAL_VALUE),
                builder.load(module.pointer(), address),
            );
            let load = builder.load(ty, address);
            let store = builder.store(self.mended(&builder, place, load), address);
            [load, store].into_iter().for_each(|access| access.set_alignment(module.alignment_of(ty.lane())));
        }
    }
}
