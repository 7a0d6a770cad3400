//! What the place of a request shows about the memory that it marks.

use super::Request;
use crate::ir::{Function, GepStep, Module, Note, Op, OrderedSet, Tag, Type, Value};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site {
    /// The arguments that are a whole variable, with a shadow as large. Its name stands for the marked memory too.
    pub variables: Vec<(usize, Value)>,
    /// The arguments that point at the start of an object of a known type.
    pub types: Vec<(usize, Type)>,
    /// The arguments that the function takes as `restrict` pointers, or as Fortran's dummy arguments.
    pub apart: Vec<usize>,
    /// Whether a driver passes one more operand after the shadows, as `Width` describes.
    pub is_driven: bool,
    pub is_split: bool,
    /// Whether every real from outside counts as varying, as it may to a request around this one.
    pub all_may_vary: bool,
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

/// The type of the variable that starts at an address.
pub fn variable_type_at(address: Value) -> Option<Type> {
    type_of(start_of(address))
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

/// The parameters that a target only hands on, as they are or in a descriptor, to parameters that alias nothing.
fn apart_parameters(target: Function) -> Option<Vec<usize>> {
    let is_local = |at: &Value| at.op() == Op::Store && at.address().op() == Op::Alloca;
    let is_hint = |at: &Value| at.calls(super::EXTENT) || at.calls("__adcc_argument_announce");
    let effects = target
        .instructions()
        .into_iter()
        .filter(|at| (at.may_read() || at.may_write()) && !is_local(at) && !is_hint(at));
    let [call] = Vec::from_iter(effects)[..] else { return None };
    let callee = call.callee().filter(|it| !it.is_declaration() && it.global_type() == call.call_type())?;
    let is_apart = |&(_, parameter): &(usize, Value)| {
        let (mut holders, mut next) = (OrderedSet::from_iter([parameter]), 0);
        while let Some(&holder) = holders.get_index(next) {
            let users =
                holder.users().into_iter().filter(|user| *user != call && user.op() != Op::ICmp && !is_hint(user));
            holders.extend(users.map(|user| if is_local(&user) { user.address() } else { user }));
            next += 1;
        }
        let mut passed = call.arguments().into_iter().enumerate().filter(|(_, it)| holders.contains(it)).peekable();
        parameter.ty().is_pointer()
            && passed.peek().is_some()
            && passed.all(|(at, _)| callee.parameter_has(at, "noalias"))
    };
    let apart = target.parameters().into_iter().enumerate().filter(is_apart).map(|(index, _)| index);
    let overlapping = target.note(Note::Overlapping).unwrap_or_default();
    Some(apart.filter(|index| overlapping.split(',').all(|it| it != index.to_string())).collect())
}

impl Site {
    pub fn of(call: Value, request: &Request) -> Site {
        let noted = |tag: fn(usize) -> Tag| {
            request.marked.iter().filter_map(move |marked| Some((marked.index, call.attached(tag(marked.index))?)))
        };
        let arity = call.operand(0).as_function().map_or(0, |target| target.parameters().len());
        Site {
            apart: call.operand(0).as_function().and_then(apart_parameters).unwrap_or_default(),
            is_split: super::is_split(call),
            all_may_vary: false,
            is_driven: call.arguments().len() > 1 + arity + request.marked.len(),
            variables: noted(Tag::VariableAsArgument).map(|(index, _)| (index, call.operand(1 + index))).collect(),
            types: noted(Tag::TypeOfArgument).map(|(index, sample)| (index, sample.ty())).collect(),
        }
    }
}
