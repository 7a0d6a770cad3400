//! An outermost request gets its closures from ordinary code. It takes them apart at run time, and picks the
//! derivative that was made for their shape.

use super::flow::Source;
use super::{Closures, Shape};
use crate::ir::{Block, Builder, Function, IntTest, Value};

/// A trampoline on x86-64 is `movabs $function, %r11; movabs $host, %r10; jmp *%r11`.
const FIRST_OPCODE: i64 = 0xBB49;
const FUNCTION_AT: i64 = 2;
const HOST_AT: i64 = 12;

const MOST_CASES: usize = 64;
/// How often a closure may occur inside closures of its own function.
const MOST_REPEATS: usize = 2;

/// A member or argument of which nothing is known, before it has its index.
const UNKNOWN: Shape = Shape::Operand(0);

fn combinations(choices: impl Iterator<Item = Vec<Shape>>) -> Vec<Vec<Shape>> {
    choices.fold(vec![Vec::new()], |rows, choice| {
        let extend = |row: &Vec<Shape>| {
            choice.iter().map(|shape| [&row[..], std::slice::from_ref(shape)].concat()).collect::<Vec<_>>()
        };
        rows.iter().flat_map(extend).take(MOST_CASES).collect()
    })
}

fn has_closure(shape: &Shape) -> bool {
    match shape {
        Shape::Host(_, members) => members.iter().any(has_closure),
        _ => matches!(shape, Shape::Closure(..)),
    }
}

/// Builds the test of one case.
struct Matcher {
    builder: Builder,
    otherwise: Block,
    operands: Vec<Value>,
}

impl Matcher {
    fn require(&self, test: IntTest, left: Value, right: Value) {
        let next = self.otherwise.function().add_block();
        self.builder.branch(self.builder.compare(test, left, right), next, self.otherwise);
        self.builder.move_to(next);
    }

    /// Goes on if the value has this shape, and returns the shape with its operands numbered.
    fn take(&mut self, shape: &Shape, value: Value) -> Shape {
        let module = self.builder.module;
        let read = |builder: &Builder, ty, offset| {
            let load = builder.load(ty, builder.offset(value, module.i64(offset)));
            load.set_alignment(1);
            load
        };
        match shape {
            Shape::Operand(_) => {
                self.operands.push(value);
                Shape::Operand(self.operands.len() - 1)
            }
            Shape::Function(function) => {
                self.require(IntTest::Equal, value, **function);
                shape.clone()
            }
            Shape::Closure(function, host) => {
                self.require(IntTest::Unequal, value, value.ty().zero());
                self.require(IntTest::Equal, read(&self.builder, module.int(16), 0), module.int(16).int(FIRST_OPCODE));
                self.require(IntTest::Equal, read(&self.builder, module.pointer(), FUNCTION_AT), **function);
                Shape::Closure(*function, Box::new(self.take(host, read(&self.builder, module.pointer(), HOST_AT))))
            }
            Shape::Host(ty, members) => {
                let take = |(member, index): (&Shape, u64)| {
                    let address = self.builder.member_address(value, *ty, index);
                    self.take(member, self.builder.load(ty.member(index), address))
                };
                Shape::Host(*ty, members.iter().zip(0..).map(take).collect())
            }
        }
    }
}

impl Closures {
    fn shapes_of(&self, sources: Vec<Source>, around: &[Function]) -> Vec<Shape> {
        if sources.is_empty() {
            return vec![UNKNOWN];
        }
        let shapes = |source| match source {
            Source::Function(function) => vec![Shape::Function(function)],
            Source::Closure(function) if around.iter().filter(|&&outer| outer == function).count() >= MOST_REPEATS => {
                Vec::new()
            }
            Source::Closure(function) => {
                let hosts = function.parameters().pop().map(|host| self.flow.of(host)).unwrap_or_default();
                let hosts = self.shapes_of(hosts, &[around, &[function]].concat());
                hosts.into_iter().map(|host| Shape::Closure(function, Box::new(host))).collect()
            }
            Source::Host(record) => {
                let (ty, module) = (record.allocated_type(), record.function().module());
                let member =
                    |index| self.shapes_of(self.flow.of_member(record, module.offset_of(ty, index) as i64), around);
                combinations((0..ty.count()).map(member)).into_iter().map(|members| Shape::Host(ty, members)).collect()
            }
        };
        sources.into_iter().flat_map(shapes).take(MOST_CASES).collect()
    }

    /// Puts a request for each likely shape before `call`, which is in a copy of `entry`. Returns all the requests.
    pub fn dispatch(&self, entry: Function, call: Value) -> Vec<Value> {
        let (function, mut requests) = (call.function(), vec![call]);
        let arity = call.operand(0).as_function().map_or(0, |target| target.parameters().len());
        let arguments = &call.arguments()[1..=arity];
        let sources = |argument: &Value| {
            let index = function.parameters().iter().position(|parameter| parameter == argument);
            index.map(|index| self.flow.of(entry.parameters()[index])).unwrap_or_default()
        };
        let cases = combinations(arguments.iter().map(|argument| self.shapes_of(sources(argument), &[])));
        for case in cases
            .iter()
            .filter(|case| function.module().target().has_known_trampolines() && case.iter().any(has_closure))
        {
            let (head, otherwise) = (call.block(), call.split_before());
            head.terminator().erase();
            let keep =
                |(shape, &argument): (&Shape, &Value)| if *shape == UNKNOWN { argument } else { argument.ty().zero() };
            let operands = case.iter().zip(arguments).map(keep).collect();
            let mut matcher = Matcher { builder: Builder::at_end(head), otherwise, operands };
            let take = |(index, shape): (usize, &Shape)| match *shape == UNKNOWN {
                true => Shape::Operand(index),
                false => matcher.take(shape, arguments[index]),
            };
            let shapes = case.iter().enumerate().map(take).collect();
            let request = self.request_for(&matcher.builder, call, shapes, &matcher.operands);
            matcher.builder.ret(Some(request));
            requests.push(request);
        }
        requests
    }
}
