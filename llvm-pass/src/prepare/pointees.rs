//! Finds what the pointers of C and C++ point at, since a `memcpy` does not say what it moves.
//!
//! The evidence is arithmetic in steps of a type. It must be read before simplification, which drops it where it is
//! unused, and takes a struct's address for that of its first member. rustc's IR does the latter from the start.

use super::Program;
use super::evidence::member_at;
use crate::ir::{Function, Map, Note, Op, OrderedSet, Tag, Type, Value};
use crate::rules::{Effect, effect_of};
use std::hash::{BuildHasher, Hash};

/// Only clang gives every function this note.
const FROM_CLANG: &str = "stack-protector-buffer-size";
/// Keeps the search for one copy short.
const MOST_SOURCES: usize = 100;

/// Whether a type, or a member of it, passes a test.
fn holds(ty: Type, test: fn(Type) -> bool) -> bool {
    test(ty)
        || ty.is_array() && holds(ty.element(), test)
        || ty.is_struct() && (0..ty.count()).any(|index| holds(ty.member(index), test))
}

/// The type in whose steps an address is computed, unless it may stand for other types.
fn step_of(address: Value) -> Option<Type> {
    let ty = (address.op() == Op::Gep && address.operand_count() == 2).then(|| address.gep_source_type())?;
    let is_byte = |ty: Type| ty.is_int() && ty.int_bits() == 8;
    let is_storage =
        |ty: Type| ty.is_array() && ty.count() >= 8 && ty.element().is_int() && ty.element().int_bits() == 8;
    // Programs move reals as words, but the C++ library is true to the types that it is given.
    let is_in_library = || ["_ZNSt", "_ZSt"].iter().any(|start| address.function().name().starts_with(start));
    let is_plain = holds(ty, Type::is_real) || (address.is_instruction() && !is_byte(ty) && is_in_library());
    (is_plain && !holds(ty, is_storage)).then_some(ty)
}

/// The pointers of the same type that this one comes from.
fn sources(pointer: Value) -> Vec<Value> {
    match pointer.op() {
        Op::Phi | Op::Select => pointer.operands().filter(|operand| operand.ty().is_pointer()).collect(),
        _ => Vec::from_iter(step_of(pointer).map(|_| pointer.operand(0))),
    }
}

fn sources_across_calls(pointer: Value) -> Vec<Value> {
    if !pointer.is_parameter() {
        return sources(pointer);
    }
    let index = pointer.function().parameters().iter().position(|&it| it == pointer).expect("it is one of them");
    pointer.function().callers().into_iter().map(|call| call.operand(index)).collect()
}

/// What a copy moves, if `known` tells that of a pointer that it comes from, and never anything else.
fn elements_of(copy: Value, sources: fn(Value) -> Vec<Value>, known: impl Fn(Value) -> Option<Type>) -> Option<Type> {
    let module = copy.function().module();
    let types = [0, 1].into_iter().flat_map(|index| {
        let mut found = OrderedSet::from_iter([copy.operand(index)]);
        for next in 0..MOST_SOURCES {
            found.extend(found.get_index(next).map(|&pointer| sources(pointer)).unwrap_or_default());
        }
        // A `void *` has no alignment, and may be something else on another day.
        let is_aligned = move |&ty: &Type| copy.argument_alignment(index) >= module.alignment_of(ty).into();
        found.into_iter().filter_map(&known).filter(is_aligned)
    });
    types.map(Some).reduce(|all, next| all.filter(|_| all == next))?
}

fn is_copy(instruction: Value) -> bool {
    instruction.callee().is_some_and(|callee| effect_of(callee) == Some(Effect::Copy))
}

/// Records a type, or `None` for good once two differ. Says whether that is news.
fn agree<K: Hash + Eq>(types: &mut Map<K, Option<Type>>, key: K, ty: Option<Type>) -> bool {
    let agreed = ty.filter(|_| types.get(&key).is_none_or(|&known| known == ty));
    types.insert(key, agreed) != Some(agreed)
}

/// For a function whose variables are registers, and that is otherwise as its front end left it.
pub fn note_pointees(function: Function) {
    if function.text_attribute(FROM_CLANG).is_none() || function.note(Note::PointeesRead).is_some() {
        return;
    }
    function.set_note(Note::PointeesRead, "");
    let (instructions, mut types) = (function.instructions(), Map::default());
    let mut pending = Vec::from_iter(instructions.iter().filter_map(|&at| Some((at, Some(step_of(at)?)))));
    while let Some((pointer, ty)) = pending.pop() {
        if !pointer.is_constant() && agree(&mut types, pointer, ty) {
            pending.extend(sources(pointer).into_iter().map(|source| (source, types[&pointer])));
        }
    }
    let known = |pointer: Value| types.get(&pointer).copied().flatten();
    for at in instructions {
        let is_pointer_load = at.op() == Op::Load && at.ty().is_pointer();
        if let Some(member) = is_pointer_load.then(|| member_at(at.operand(0))).flatten() {
            at.set_tag(Tag::Member, rustc_hash::FxBuildHasher.hash_one(member) as i64);
        }
        let ty = if is_copy(at) { elements_of(at, sources, known) } else { known(at).filter(|_| is_pointer_load) };
        ty.inspect(|ty| at.attach(Tag::Pointee, ty.zero()));
    }
}

/// The copies of a program that are known to move elements of one type.
pub fn typed_copies(program: &Program) -> Map<Value, Type> {
    let (noted, mut members) = (|at: Value| at.attached(Tag::Pointee).map(Value::ty), Map::default());
    for (member, ty) in program.live_instructions().filter_map(|at| at.tag(Tag::Member).zip(noted(at))) {
        agree(&mut members, member, Some(ty));
    }
    let known = |pointer: Value| noted(pointer).or_else(|| *members.get(&pointer.tag(Tag::Member)?)?);
    let ty = |copy: Value| noted(copy).or_else(|| elements_of(copy, sources_across_calls, known));
    program.live_instructions().filter(|&at| is_copy(at)).filter_map(|copy| Some((copy, ty(copy)?))).collect()
}
