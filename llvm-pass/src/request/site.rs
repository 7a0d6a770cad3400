//! What the place of a request shows about the memory that it marks.

use super::Request;
use crate::ir::{GepStep, Module, Op, Tag, Type, Value};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site {
    /// The arguments that are a whole variable, with a shadow as large. Its name stands for the marked memory too.
    pub variables: Vec<(usize, Value)>,
    /// The arguments that point at the start of an object of a known type.
    pub types: Vec<(usize, Type)>,
    /// Whether a driver passes one more operand after the shadows, as `Width` describes.
    pub is_driven: bool,
}

fn start_of(address: Value) -> Value {
    let is_start = address.op() == Op::Gep && address.operands().skip(1).all(Value::is_zero);
    if is_start { start_of(address.operand(0)) } else { address }
}

fn type_of(object: Value) -> Option<Type> {
    match object.op() {
        Op::Alloca if object.is_static_alloca() => Some(object.allocated_type()),
        Op::Alloca => Some(object.allocated_type().array(0)),
        _ => object.is_global_variable().then(|| object.global_type()),
    }
}

/// The last lane of a shadow, which has the least room where all lie in one array.
fn last_lane(shadow: Value) -> Value {
    match shadow.op() {
        Op::InsertValue => start_of(shadow.operand(1)),
        _ if shadow.ty().is_array() && shadow.is_constant() => {
            shadow.constant_member(shadow.ty().count() - 1).map_or(shadow, start_of)
        }
        _ => shadow,
    }
}

/// The bytes from an address to the end of its variable, or 0 if that is not known.
pub fn room_at(module: Module, address: Value) -> u64 {
    if address.op() != Op::Gep {
        return type_of(address).map_or(0, |ty| module.stride_of(ty));
    }
    let step = |room: u64, step| match step {
        GepStep::Bytes(bytes) => room.saturating_sub(bytes as u64),
        GepStep::Scaled { .. } => 0,
    };
    address.gep_steps(module).into_iter().fold(room_at(module, address.operand(0)), step)
}

/// Copies into each request what the one call of its entry shows.
pub fn note_sites(module: Module) {
    for entry in module.functions().into_iter().filter(|entry| entry.is_entry()) {
        let (Some((call, request)), &[user]) = (Request::in_entry(entry), &entry.users()[..]) else { continue };
        let passed =
            |operand: Value| Some(start_of(user.operand(entry.parameters().iter().position(|&at| at == operand)?)));
        let first_shadow = 1 + call.operand(0).as_function().map_or(0, |target| target.parameters().len());
        for (marked, shadow) in request.marked.iter().zip(first_shadow..).filter(|_| user.callee() == Some(entry)) {
            let Some((object, shadow)) = passed(call.operand(1 + marked.index)).zip(passed(call.operand(shadow)))
            else {
                continue;
            };
            type_of(object)
                .or(type_of(shadow))
                .inspect(|ty| call.attach(Tag::TypeOfArgument(marked.index), ty.poison()));
            let fits = (1..=room_at(module, last_lane(shadow))).contains(&room_at(module, object));
            if object.is_global_variable() && !object.is_read_only() && fits {
                call.set_operand(1 + marked.index, object);
                call.set_tag(Tag::VariableAsArgument(marked.index), 1);
            }
        }
    }
}

impl Site {
    pub fn of(call: Value, request: &Request) -> Site {
        let noted = |tag: fn(usize) -> Tag| {
            request.marked.iter().filter_map(move |marked| Some((marked.index, call.attached(tag(marked.index))?)))
        };
        let arity = call.operand(0).as_function().map_or(0, |target| target.parameters().len());
        Site {
            is_driven: call.arguments().len() > 1 + arity + request.marked.len(),
            variables: noted(Tag::VariableAsArgument).map(|(index, _)| (index, call.operand(1 + index))).collect(),
            types: noted(Tag::TypeOfArgument).map(|(index, sample)| (index, sample.ty())).collect(),
        }
    }
}
