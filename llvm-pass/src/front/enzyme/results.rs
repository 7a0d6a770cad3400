//! Fits what a request yields to the result that the user declared. Both are compared as flat lists of scalars.

use super::arguments::describe;
use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, Module, Type, Value};

fn has_members(ty: Type) -> bool {
    ty.is_aggregate() || ty.is_vector()
}

/// The scalars of a type, each with its offset.
pub fn fields(module: Module, ty: Type) -> Vec<(u64, Type)> {
    if !has_members(ty) {
        return if ty.is_void() { Vec::new() } else { vec![(0, ty)] };
    }
    let within = |(member, index)| {
        fields(module, member).into_iter().map(move |(offset, field)| (module.offset_of(ty, index) + offset, field))
    };
    ty.members().zip(0..).flat_map(within).collect()
}

pub fn scalars(builder: &Builder, value: Value) -> Vec<Value> {
    match value.ty() {
        ty if has_members(ty) => (0..ty.count()).flat_map(|at| scalars(builder, builder.extract(value, at))).collect(),
        ty if ty.is_void() => Vec::new(),
        _ => vec![value],
    }
}

fn field_addresses(builder: &Builder, ty: Type, start: Value) -> Vec<(Value, Type)> {
    let address = |offset: u64| builder.offset(start, builder.module.i64(offset as i64));
    fields(builder.module, ty).into_iter().map(|(offset, field)| (address(offset), field)).collect()
}

pub fn load_scalars(builder: &Builder, ty: Type, from: Value) -> Vec<Value> {
    field_addresses(builder, ty, from).into_iter().map(|(address, field)| builder.load(field, address)).collect()
}

pub fn store_scalars(builder: &Builder, ty: Type, values: &[Value], to: Value) {
    for ((address, _), &value) in field_addresses(builder, ty, to).into_iter().zip(values) {
        builder.store(value, address).set_alignment(1);
    }
}

pub fn assemble(builder: &Builder, ty: Type, values: &mut dyn Iterator<Item = Value>) -> Value {
    if !has_members(ty) {
        return values.next().expect("a value for each field");
    }
    builder.assemble(ty, ty.members().map(|member| assemble(builder, member, values)).collect::<Vec<_>>())
}

fn list(types: impl Iterator<Item = Type>) -> String {
    types.map(describe).collect::<Vec<_>>().join(", ")
}

/// One value for each field of the declared type.
pub fn fit(builder: &Builder, yielded: &[Value], declared: Type) -> Result<Vec<Value>, Diagnostic> {
    let wanted: Vec<Type> = fields(builder.module, declared).into_iter().map(|(_, field)| field).collect();
    let convert = |(&value, &ty): (&Value, &Type)| match value.ty() {
        same if same == ty => Some(value),
        real if real.is_real() && declared == ty && ty.is_real() => Some(builder.resize_real(value, ty)),
        flag if flag == builder.module.int(1) && ty.is_int() => Some(builder.resize_int(value, ty, false)),
        _ => None,
    };
    if yielded.is_empty() && !has_members(declared) {
        return Ok(wanted.into_iter().map(Type::zero).collect());
    }
    let fitted: Option<Vec<Value>> = yielded.iter().zip(&wanted).map(convert).collect();
    fitted.filter(|_| !has_members(declared) || yielded.len() == wanted.len()).ok_or_else(|| {
        let (yielded, wanted) = (list(yielded.iter().map(|value| value.ty())), list(wanted.iter().copied()));
        Diagnostic::new(format!("this request yields {{{yielded}}}, but is declared to return {{{wanted}}}")).help(
            "it yields the function's value if enzyme_primal_return is given, then the tangent or the `out` gradients",
        )
    })
}
