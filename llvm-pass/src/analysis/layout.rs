//! What types say about where reals and pointers lie. Consulted only where use says nothing: for bytes that pass
//! into marked memory, whose every real is a result.

use super::{Offsets, Pieces, Want};
use crate::ir::{Module, Op, Type, Value};
use crate::prepare::INTEGER;

/// The reals and pointers of a type, unless it holds a union or raw bytes.
pub fn of_type(module: Module, ty: Type) -> Option<Pieces<Want>> {
    if ty.is_struct() {
        if ty.struct_name().is_some_and(|name| name.starts_with("union")) {
            return None;
        }
        let mut all = Pieces::default();
        for index in 0..ty.count() {
            all.absorb(
                of_type(module, ty.member(index))?.shifted(Offsets::exactly(module.offset_of(ty, index) as i64), None),
            );
        }
        return Some(all);
    }
    if ty.is_array() || ty.is_vector() {
        // Shorter runs of bytes are padding or text.
        let is_raw = ty.element() == module.int(8) && ty.count() >= 8;
        let starts = Offsets::elements(module.stride_of(ty.element()).max(1), Some(module.size_of(ty)));
        return of_type(module, ty.element())
            .filter(|_| !is_raw)
            .map(|element| element.shifted(starts, None).collect());
    }
    let kind = ty.real().map(Want::Real).or(ty.is_pointer().then_some(Want::Link));
    Some(kind.into_iter().map(|kind| (Offsets::ZERO, kind)).collect())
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
    of_type(module, ty.array(bytes / module.stride_of(ty)))
}

/// Whether a load or store is of something that the source declares as an integer.
pub fn is_declared_integer(access: Value) -> bool {
    let names = ["int", "long", "long long", "short", "bool", "_Bool"];
    access.tag(INTEGER).is_some() || names.contains(&access.accessed_type_name().as_str())
}
