//! The ranges of memory that an instruction is seen to read or write.

use super::{Facts, Shape};
use crate::ir::{Op, Value};
use crate::prepare::Callee;
use crate::request::{ArrayRule, flags};
use crate::rules::Effect;
use crate::rules::openmp::AtomicAdd;

#[derive(Clone, Copy)]
pub struct Access {
    pub at: Value,
    pub start: Value,
    pub bytes: Value,
    pub writes: bool,
}

pub fn accesses_of(facts: &Facts, at: Value) -> Vec<Access> {
    let access = |start: Value, bytes: Value, writes: bool| Access { at, start, bytes, writes };
    let of_value = |address: usize, value: Value, writes: bool| {
        vec![access(at.operand(address), facts.program.module.i64(facts.size_of(value) as i64), writes)]
    };
    match Shape::of(facts.program, at) {
        _ if at.op() == Op::Load => of_value(0, at, false),
        Shape::Store => of_value(1, at.operand(0), true),
        Shape::Update if at.op() != Op::VaArg => of_value(0, at.operand(1), true),
        Shape::Effect(Effect::Fill(length)) => vec![access(at.operand(0), at.operand(length), true)],
        Shape::Effect(Effect::Copy) => [0, 1].map(|index| access(at.operand(index), at.operand(2), index == 0)).into(),
        Shape::Opaque(Callee::Applied) => {
            let arrays = ArrayRule::of(at).arrays.into_iter().filter(|array| !array.is(flags::STATE));
            arrays.map(|array| access(array.start, array.bytes, array.is(flags::WRITES))).collect()
        }
        _ if at.callee().is_some_and(AtomicAdd::is) => of_value(0, at.operand(1), true),
        _ => Vec::new(),
    }
}
