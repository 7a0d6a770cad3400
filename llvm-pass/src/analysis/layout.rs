//! What types say about where reals and pointers lie. Consulted only where use says nothing: for bytes that pass
//! into marked memory, whose every real is a result.

use super::{Facts, ObjectId, Offsets, Origin, Pieces, Want};
use crate::ir::{Map, Module, Op, Tag, Type, Value};

/// The reals and pointers of a type. The bytes of a union are raw, and may be the member that LLVM shows. An array of
/// length 0 has no end.
pub fn of_type(module: Module, ty: Type) -> Pieces<Want> {
    // A short array is spelled out, so that an array of structs that hold one keeps its stride.
    if ty.is_struct() || (ty.is_array() && (1..=16).contains(&ty.count()) && !ty.element().is_struct()) {
        let is_union = ty.struct_name().is_some_and(|name| name.starts_with("union"));
        let mut all = Pieces::from_iter(is_union.then(|| (Offsets::elements(1, Some(module.size_of(ty))), Want::Raw)));
        for index in 0..ty.count() {
            all.absorb(
                of_type(module, ty.member(index)).shifted(Offsets::exactly(module.offset_of(ty, index) as i64), None),
            );
        }
        return all;
    }
    if ty.is_array() || ty.is_vector() {
        let starts =
            Offsets::elements(module.stride_of(ty.element()).max(1), Some(module.size_of(ty)).filter(|&size| size > 0));
        return of_type(module, ty.element()).shifted(starts, None).collect();
    }
    let kind = ty.real().map(Want::Real).or(ty.is_pointer().then_some(Want::Link));
    kind.into_iter().map(|kind| (Offsets::ZERO, kind)).collect()
}

/// The layout of `bytes` at an address that the program also uses as a struct of that size, or an array of them.
pub fn at_address(module: Module, address: Value, bytes: u64) -> Option<Pieces<Want>> {
    let own = match address.op() {
        Op::Alloca => Some(address.allocated_type()),
        Op::Gep => Some(address.gep_result_type()),
        _ => address.is_global_variable().then(|| address.global_type()),
    };
    let is_access = |user: &Value| user.op() == Op::Gep && user.operand(0) == address;
    let used_as = address.users().into_iter().filter(is_access).map(Value::gep_source_type);
    let fits = |ty: &Type| ty.struct_name().is_some() && bytes.checked_rem(module.stride_of(*ty)) == Some(0);
    let ty = own.into_iter().chain(used_as).filter(fits).max_by_key(|&ty| module.stride_of(ty))?;
    Some(of_type(module, ty.array(bytes / module.stride_of(ty))))
}

/// Whether a load or store is of something that the source declares as an integer.
pub fn is_declared_integer(access: Value) -> bool {
    let names = ["int", "long", "long long", "short", "bool", "_Bool"];
    access.tag(Tag::Integer).is_some() || names.contains(&access.accessed_type_name().as_str())
}

fn holds_structs(ty: Type) -> bool {
    if ty.is_array() { holds_structs(ty.element()) } else { ty.struct_name().is_some() }
}

/// The structs, or arrays of them, that marked arguments point at: as the request's site shows, or else as the
/// program indexes them.
pub fn of_marked_arguments(facts: &Facts) -> Map<ObjectId, Type> {
    let (module, mut types) = (facts.program.module, Map::<ObjectId, Type>::default());
    let rank = |ty: Type| if ty.is_array() { (module.stride_of(ty.element()), 1) } else { (module.stride_of(ty), 0) };
    for gep in facts
        .program
        .live_instructions()
        .filter(|at| at.op() == Op::Gep && at.gep_source_type().struct_name().is_some())
    {
        let ty = gep.gep_source_type();
        let is_argument = |object| object != ObjectId::MARKED && facts.origin(object) == Origin::Marked(None);
        let starts = Offsets::multiples(module.stride_of(ty) as i64, i64::MIN, i64::MAX);
        let mut referents = facts.referents(gep.operand(0));
        // Where the pointer may be one of several, the type may be that of another.
        let Some((object, offsets)) =
            referents.next().filter(|&(object, _)| is_argument(object) && referents.all(|(other, _)| other == object))
        else {
            continue;
        };
        let seen = if gep.operand(1).is_zero() && offsets == Offsets::ZERO { ty } else { ty.array(0) };
        if starts.contains(offsets) && types.get(&object).is_none_or(|&known| rank(known) < rank(seen)) {
            types.insert(object, seen);
        }
    }
    for &(index, ty) in facts.site.types.iter().filter(|&&(_, ty)| holds_structs(ty)) {
        types.extend(facts.referents(facts.program.root().parameters()[index]).map(|(object, _)| (object, ty)));
    }
    types
}
