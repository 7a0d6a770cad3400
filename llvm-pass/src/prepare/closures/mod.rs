//! Removes Fortran's closures by specialising each function on the procedures that it is passed.
//!
//! An internal procedure takes the address of a *host record*, which holds the addresses of its host's variables and
//! never changes. Passed as an argument, it becomes a trampoline: code on the stack that supplies that address.
//! A specialised function takes the records' contents as plain parameters, so each call through a procedure
//! argument becomes direct, and requests nest only as deep as the program's calls do.

mod dispatch;
mod flow;

use super::callees::{Callee, Library};
use crate::ir::{
    ADJUST_TRAMPOLINE, Builder, Function, INIT_TRAMPOLINE, Map, Note, Op, Passes, Tag, Type, Value, build_closure,
    closure_behind, types_of,
};
use crate::request::Request;
use std::cell::RefCell;

/// Recursion can wrap a closure in new ones without end.
const DEEPEST_SHAPE: usize = 24;

/// What is known of an argument.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Shape {
    /// Nothing: it is the operand with this index.
    Operand(usize),
    Function(Function),
    Closure(Function, Box<Shape>),
    Host(Type, Vec<Shape>),
}

impl Shape {
    fn depth(&self) -> usize {
        match self {
            Shape::Operand(_) | Shape::Function(_) => 0,
            Shape::Closure(_, host) => 1 + host.depth(),
            Shape::Host(_, members) => 1 + members.iter().map(Shape::depth).max().unwrap_or(0),
        }
    }

    fn build(&self, builder: &Builder, operands: &[Value]) -> Value {
        match self {
            Shape::Operand(index) => operands[*index],
            Shape::Function(function) => **function,
            Shape::Closure(function, host) => build_closure(builder, *function, host.build(builder, operands)),
            Shape::Host(ty, members) => {
                let record = builder.slot(*ty);
                record.set_tag(Tag::Host, 1);
                for (member, index) in members.iter().zip(0..) {
                    builder.store(member.build(builder, operands), builder.member_address(record, *ty, index));
                }
                record
            }
        }
    }
}

fn is_host(value: Value) -> bool {
    let takes_as_host = |user: Value| {
        let last = user.callee().and_then(|callee| Some((callee, callee.parameters().len().checked_sub(1)?)));
        last.is_some_and(|(callee, last)| {
            user.operand(last) == value && (user.calls(INIT_TRAMPOLINE) || callee.parameter_has(last, "nest"))
        })
    };
    let is_record = |ty: Type| ty.is_struct() && ty.struct_name().is_none();
    value.op() == Op::Alloca
        && is_record(value.allocated_type())
        && (value.tag(Tag::Host).is_some() || value.users().into_iter().any(takes_as_host))
}

/// The loads and stores at constant offsets from an address.
fn accesses(address: Value, offset: i64) -> Vec<(Value, i64)> {
    let from = |user: Value| match user.op() {
        Op::Load => vec![(user, offset)],
        Op::Store if user.operand(1) == address => vec![(user, offset)],
        Op::Gep if user.is_instruction() => {
            user.constant_offset(user.function().module()).map_or_else(Vec::new, |by| accesses(user, offset + by))
        }
        _ => Vec::new(),
    };
    address.users().into_iter().flat_map(from).collect()
}

/// The pointer that a host record holds at an offset.
fn held(record: Value, offset: i64) -> Option<Value> {
    let stores = accesses(record, 0).into_iter().filter(|&(access, at)| access.op() == Op::Store && at == offset);
    match stores.map(|(store, _)| store.operand(0)).collect::<Vec<_>>()[..] {
        [pointer] if pointer.ty().is_pointer() => Some(pointer),
        _ => None,
    }
}

/// Reads host records and calls through trampolines at compile time, until neither reveals more.
fn resolve(function: Function) {
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for record in function.entry().instructions().into_iter().filter(|&at| is_host(at)).collect::<Vec<_>>() {
            record.set_tag(Tag::Host, 1);
            for (load, offset) in accesses(record, 0).into_iter().filter(|(access, _)| access.ty().is_pointer()) {
                if let Some(pointer) = held(record, offset) {
                    load.replace(pointer);
                    changed = true;
                }
            }
        }
        for call in function.call_sites() {
            let Some((callee, host)) = closure_behind(call.called_value()) else { continue };
            let arguments = [call.arguments(), vec![host]].concat();
            if call.ty().function(&types_of(&arguments)) == callee.global_type() {
                let direct = call.similar_call(callee.global_type(), *callee, &arguments);
                direct.copy_abi_attributes(*callee);
                call.supersede(direct);
            }
        }
    }
}

/// A trampoline keeps a host record alive, which may hold further trampolines.
fn erase_unused_trampolines(function: Function, passes: &Passes) {
    let calls = |name: &str| function.call_sites().into_iter().filter(|call| call.calls(name)).collect::<Vec<_>>();
    let mut count = usize::MAX;
    while (1..std::mem::replace(&mut count, calls(INIT_TRAMPOLINE).len())).contains(&calls(INIT_TRAMPOLINE).len()) {
        passes.run(function, "sroa");
        calls(ADJUST_TRAMPOLINE).into_iter().filter(|call| !call.is_used()).for_each(Value::erase);
        calls(INIT_TRAMPOLINE).into_iter().filter(|call| call.operand(0).users().len() == 1).for_each(Value::erase);
    }
}

/// Describes a value, and adds what is not known of it to `operands`.
fn shape_of(value: Value, builder: &Builder, operands: &mut Vec<Value>) -> Shape {
    if let Some(function) = value.as_function() {
        return Shape::Function(function);
    }
    if let Some((function, host)) = closure_behind(value) {
        return Shape::Closure(function, Box::new(shape_of(host, builder, operands)));
    }
    if is_host(value) {
        let ty = value.allocated_type();
        let member = |index| {
            let offset = builder.module.offset_of(ty, index) as i64;
            let known = held(value, offset).filter(|_| ty.member(index).is_pointer());
            let member =
                known.unwrap_or_else(|| builder.load(ty.member(index), builder.member_address(value, ty, index)));
            shape_of(member, builder, operands)
        };
        return Shape::Host(ty, (0..ty.count()).map(member).collect());
    }
    Shape::Operand(operands.iter().position(|&operand| operand == value).unwrap_or_else(|| {
        operands.push(value);
        operands.len() - 1
    }))
}

/// flang's names start with `_Q`, or end in `_`.
pub(super) fn is_fortran(function: Function) -> bool {
    let name = function.name();
    name.starts_with("_Q")
        || name.split('.').next().is_some_and(|name| name.ends_with('_'))
        || function.note(Note::Specialised).is_some()
}

/// A function, the shapes of its arguments, and the types of the operands that they refer to.
type Key = (Function, Vec<Shape>, Vec<Type>);

pub struct Closures {
    flow: flow::Flow,
    specialised: RefCell<Map<Key, Function>>,
}

impl Closures {
    pub fn new(library: &Library) -> Closures {
        Closures { flow: flow::Flow::new(library), specialised: RefCell::default() }
    }

    /// The original's parameters keep their places, though those with a shape go unused.
    fn specialise(&self, original: Function, shapes: Vec<Shape>, operands: &[Value]) -> Function {
        let make = |(_, shapes, types): &Key| {
            let function = original.sibling("for", original.result_type().function(types));
            function.copy_abi_attributes(*original);
            function.set_note(Note::Specialised, "");
            let (copy, parameters) = (original.duplicate(), function.parameters());
            let builder = Builder::before(copy.entry().first());
            let arguments: Vec<Value> = shapes.iter().map(|shape| shape.build(&builder, &parameters)).collect();
            function.take_body(copy, &arguments);
            copy.erase_function();
            function
        };
        *self.specialised.borrow_mut().entry((original, shapes, types_of(operands))).or_insert_with_key(make)
    }

    /// Builds a request like `call`, for arguments of these shapes.
    fn request_for(&self, builder: &Builder, call: Value, shapes: Vec<Shape>, operands: &[Value]) -> Value {
        let target = call.operand(0).as_function().expect("a request names its target");
        let shadows = call.arguments().split_off(1 + shapes.len());
        let arguments = [&[*self.specialise(target, shapes, operands)], operands, &shadows].concat();
        let request = builder.call_as(call.ty().function(&types_of(&arguments)), call.called_value(), &arguments);
        request.set_call_note(Note::Request, &call.call_note(Note::Request).unwrap_or_default());
        request
    }

    fn specialise_call(&self, call: Value, library: &Library) {
        let is_request = Request::of(call).is_some();
        let body = match library.callee(call) {
            _ if is_request => call.operand(0).as_function(),
            Callee::Body(body) if Some(body) == call.callee() && !library.is_inactive(body) => Some(body),
            _ => None,
        };
        let Some(body) = body.filter(|body| !body.global_type().is_variadic()) else { return };
        let arguments = &call.arguments()[usize::from(is_request)..][..body.parameters().len()];
        let has_shape =
            |value: Value| value.as_function().is_some() || closure_behind(value).is_some() || is_host(value);
        if !arguments.iter().copied().any(has_shape) {
            return;
        }
        let builder = Builder::before(call);
        let mut operands: Vec<Value> =
            arguments.iter().map(|&it| if has_shape(it) { it.ty().zero() } else { it }).collect();
        let shape = |(index, &argument): (usize, &Value)| match has_shape(argument) {
            true => shape_of(argument, &builder, &mut operands),
            false => Shape::Operand(index),
        };
        let shapes: Vec<Shape> = arguments.iter().enumerate().map(shape).collect();
        if shapes.iter().any(|shape| shape.depth() > DEEPEST_SHAPE) {
            return;
        }
        if is_request {
            return call.replace(self.request_for(&builder, call, shapes, &operands));
        }
        let callee = self.specialise(body, shapes, &operands);
        let direct = call.similar_call(callee.global_type(), *callee, &operands);
        direct.copy_abi_attributes(*callee);
        call.supersede(direct);
    }

    /// Rewrites a fresh copy, so that it passes no procedure that is known here to a function with a body.
    pub(super) fn fold(&self, function: Function, library: &Library, passes: &Passes) {
        if is_fortran(function) || function.call_sites().iter().any(|call| call.calls(INIT_TRAMPOLINE)) {
            resolve(function);
            function.call_sites().into_iter().for_each(|call| self.specialise_call(call, library));
            erase_unused_trampolines(function, passes);
        }
    }
}
