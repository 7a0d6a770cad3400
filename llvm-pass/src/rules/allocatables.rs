//! Reads from flang's constants where a variable or a derived type holds allocatables.

use crate::ir::{Module, Type, Value};

/// An allocatable array or scalar within a variable.
pub struct Allocatable {
    /// Of its descriptor, which starts with the address of its elements.
    pub offset: i64,
    /// The description of their derived type.
    pub elements: Option<Value>,
    /// For a variable's array of numbers: the bytes of `HEADER`, which never change.
    pub header: Option<u128>,
}

/// The part of a descriptor that gives its type, rank and attribute.
pub const HEADER: std::ops::Range<i64> = 8..24;

/// The type codes of integers, reals and complex numbers.
const NUMBERS: std::ops::RangeInclusive<i64> = 7..=38;

/// Members of the structs in `runtime/descriptor.h` and `runtime/models/derived_types.h`, and values that they take.
const ATTRIBUTE: (u64, i64) = (5, 2);
const VERSION: (u64, i64) = (2, 20240719);
const ALLOCATABLE_GENRE: (u64, i64) = (1, 3);
const DATA_GENRE: (u64, i64) = (1, 1);
const SCALAR: (u64, i64) = (4, 0);
const TYPE: u64 = 4;
const OFFSET: u64 = 6;
const DERIVED: u64 = 8;
const BYTES: u64 = 2;
const COMPONENTS: u64 = 6;

fn has(record: Value, (member, number): (u64, i64)) -> bool {
    record.constant_member(member).and_then(Value::as_int) == Some(number)
}

fn header(module: Module, descriptor: Value) -> Option<u128> {
    descriptor.constant_member(TYPE)?.as_int().filter(|code| NUMBERS.contains(code))?;
    let in_place = |index: u64| {
        let number = descriptor.constant_member(index)?.as_int()? as u128;
        Some(number << (8 * (module.offset_of(descriptor.ty(), index) as i64 - HEADER.start)))
    };
    (1..=6).map(in_place).sum()
}

fn members(record: Value) -> impl Iterator<Item = Value> {
    (0..record.ty().count()).map_while(move |index| record.constant_member(index))
}

/// The constant that a constant descriptor points at.
fn described(descriptor: Value) -> Option<Value> {
    descriptor.constant_member(0).filter(|base| base.is_global_variable())?.initializer()
}

/// The allocatables of a variable, as its first value shows them.
pub fn allocatables_in(module: Module, first: Value) -> Vec<Allocatable> {
    if !first.ty().is_struct() || first.is_zero() {
        return Vec::new();
    }
    if has(first, VERSION) {
        let elements = members(first).skip(1).find(|it| it.is_global_variable()).and_then(Value::initializer);
        let header = header(module, first);
        return Vec::from_iter(has(first, ATTRIBUTE).then_some(Allocatable { offset: 0, elements, header }));
    }
    let within = |(member, index)| moved(allocatables_in(module, member), module.offset_of(first.ty(), index) as i64);
    members(first).zip(0..).flat_map(within).collect()
}

fn moved(all: Vec<Allocatable>, by: i64) -> Vec<Allocatable> {
    all.into_iter().map(|it| Allocatable { offset: it.offset + by, ..it }).collect()
}

/// The size of a derived type and its allocatable components, as its description shows them.
pub fn allocatables_of(description: Value) -> Option<(u64, Vec<Allocatable>)> {
    let of = |component: Value| {
        let (offset, elements) =
            (component.constant_member(OFFSET)?.as_int()?, described(component.constant_member(DERIVED)?));
        match has(component, DATA_GENRE) && has(component, SCALAR) {
            true => Some(moved(allocatables_of(elements?)?.1, offset)),
            false => has(component, ALLOCATABLE_GENRE).then(|| vec![Allocatable { offset, elements, header: None }]),
        }
    };
    let components = described(description.constant_member(COMPONENTS)?)?;
    Some((description.constant_member(BYTES)?.as_int()? as u64, members(components).filter_map(of).flatten().collect()))
}

pub fn is_descriptor(ty: Type) -> bool {
    ty.is_struct()
        && ty.struct_name().is_none()
        && ty.count() >= 7
        && ty.member(0).is_pointer()
        && ty.member(2).is_int()
}
