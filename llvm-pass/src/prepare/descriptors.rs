//! Makes constants of the type and rank in descriptors, so that the models of flang's runtime fold.

use crate::ir::{Builder, Function, Module, Op, Value};
use crate::rules::allocatables::{HEADER, allocatables_in, is_descriptor};

const RANK: u64 = 3;
const ADDENDUM: u64 = 6;
const DIMENSIONS: u64 = 7;
const ASSUMED_RANK: u64 = 15;

/// States before a call what the types of its temporary descriptors show: the rank, and that there is no derived type.
pub fn state_shapes(call: Value) {
    let is_temporary = |at: &Value| at.op() == Op::Alloca && is_descriptor(at.allocated_type());
    for descriptor in call.arguments().into_iter().filter(is_temporary) {
        let (builder, ty) = (Builder::before(call), descriptor.allocated_type());
        let dimensions = (ty.count() > DIMENSIONS).then(|| ty.member(DIMENSIONS)).filter(|it| it.is_array());
        let rank = dimensions.map_or(0, |dimensions| dimensions.count());
        let is_plain = ty.count() == DIMENSIONS + u64::from(dimensions.is_some());
        for (member, number) in [(RANK, rank), (ADDENDUM, 0)].into_iter().filter(|_| is_plain && rank < ASSUMED_RANK) {
            let address = builder.member_address(descriptor, ty, member);
            builder.store(ty.member(member).int(number as i64), address);
        }
    }
}

/// The header of the variable's descriptor that an address lies in, and the offset of the address there.
fn header_around(module: Module, address: Value) -> Option<(u128, i64)> {
    let variable = Some(address.gep_base()).filter(|base| base.is_global_variable())?;
    let geps = std::iter::successors(Some(address), |at| (*at != variable).then(|| at.operand(0)))
        .filter(|at| *at != variable);
    let offset: i64 = geps.map(|gep| gep.constant_offset(module)).sum::<Option<_>>()?;
    let mut all = allocatables_in(module, module.first_value(variable)?).into_iter();
    let found = all.find(|it| (0..HEADER.end).contains(&(offset - it.offset)))?;
    Some((found.header?, offset - found.offset))
}

/// A member that flang's chain of insertions leaves as it is in the constant that the chain starts from.
fn untouched_member(extraction: Value) -> Option<Value> {
    let &[index] = &extraction.indices()[..] else { return None };
    let earlier = |at: &Value| (at.op() == Op::InsertValue && at.indices()[0] != index).then(|| at.operand(0));
    let start = std::iter::successors(Some(extraction.operand(0)), earlier).last()?;
    start.is_constant().then(|| start.constant_member(index.into()))?
}

pub fn fold_headers(function: Function) {
    let module = function.module();
    for at in function.instructions() {
        if let Some(member) = (at.op() == Op::ExtractValue).then(|| untouched_member(at)).flatten() {
            at.replace(member);
            continue;
        }
        let is_copy = at.callee().is_some_and(|callee| callee.name().starts_with("llvm.memcpy"));
        let (source, bytes) = match at.op() {
            Op::Load if at.ty().is_int() => (at.operand(0), module.size_of(at.ty()) as i64),
            _ if is_copy && let Some(bytes) = at.operand(2).as_int() => (at.operand(1), bytes),
            _ => continue,
        };
        let Some((header, offset)) = header_around(module, source) else { continue };
        let from = |start: i64| (header >> (8 * (start - HEADER.start))) as i64;
        if is_copy && offset <= HEADER.start && offset + bytes >= HEADER.end {
            for start in HEADER.step_by(8) {
                let builder = Builder::after(at);
                builder.store(module.i64(from(start)), builder.offset(at.operand(0), module.i64(start - offset)));
            }
        } else if !is_copy && offset >= HEADER.start && offset + bytes <= HEADER.end && bytes <= 8 {
            at.replace(at.ty().int(from(offset)));
        }
    }
}
