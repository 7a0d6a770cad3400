//! Notes what the front end's struct types say about accesses, before simplification blurs them.

use crate::ir::{Function, Module, Op, Tag, Type, Value};

/// The struct and member that an address names. A union's members have no such address.
pub(super) fn member_at(address: Value) -> Option<(Type, u64)> {
    let ty = (address.op() == Op::Gep && address.operand_count() == 3).then(|| address.gep_source_type())?;
    ty.struct_name().filter(|name| !name.starts_with("union"))?;
    Some((ty, address.operand(2).as_int()? as u64))
}

fn innermost(ty: Type) -> Type {
    if ty.is_array() { innermost(ty.element()) } else { ty }
}

/// Programs do index past an array into like members after it, and past the last member, so only unlike ones bound it.
fn extent(module: Module, (ty, member): (Type, u64)) -> Option<u64> {
    let element = Some(ty.member(member)).filter(|array| array.is_array()).map(innermost)?;
    let end = (member..ty.count()).find(|&later| innermost(ty.member(later)) != element)?;
    let is_padding = end + 1 == ty.count() && ty.member(end).is_array() && innermost(ty.member(end)) == module.int(8);
    (!is_padding).then(|| module.offset_of(ty, end) - module.offset_of(ty, member))
}

pub fn note_struct_types(function: Function) {
    for instruction in function.instructions() {
        let (address, ty) = match instruction.op() {
            Op::Load => (instruction.operand(0), instruction.ty()),
            Op::Store => (instruction.operand(1), instruction.operand(0).ty()),
            Op::Gep if instruction.gep_source_type().is_array() && instruction.operand(1).is_zero() => {
                let bytes = member_at(instruction.operand(0)).and_then(|member| extent(function.module(), member));
                bytes.inspect(|&bytes| instruction.set_tag(Tag::Extent, bytes as i64));
                continue;
            }
            _ => continue,
        };
        let is_element =
            address.op() == Op::Gep && address.gep_source_type().is_array() && ty != function.module().int(8);
        let member = member_at(if is_element { address.operand(0) } else { address });
        if ty.is_int() && member.is_some_and(|(structure, index)| innermost(structure.member(index)) == ty) {
            instruction.set_tag(Tag::Integer, 1);
        }
    }
}
