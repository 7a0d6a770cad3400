//! The range of memory that an access covers while its loop runs, computed before the loop.

use crate::analysis::Access;
use crate::ir::{Block, Builder, Evolution, Function, IntTest, Map, Op, Value};
use crate::prepare::Program;

pub struct Stretch {
    pub before: Value,
    pub start: Value,
    pub bytes: Value,
    pub base: Value,
}

#[derive(Default)]
pub struct Stretches(Map<Function, Evolution>);

impl Stretches {
    /// The first byte of an access that moves at a regular step, whether or not the first iteration makes it.
    pub fn first_of(&mut self, program: &Program, access: Access) -> Option<Stretch> {
        let (function, cfg) = (access.at.function(), program.cfg(access.at.function()));
        let id = cfg.loop_of(access.at.block())?;
        let evolution = self.0.entry(function).or_insert_with(|| Evolution::new(function));
        let (address, before) = (evolution.of(access.start), cfg.preheader(id).terminator());
        let first = evolution.affine(address, cfg[id].header)?.0;
        let base = evolution.pointer_base(address).filter(|_| evolution.can_expand(first, before))?;
        Some(Stretch { before, start: evolution.expand(first, before)?, bytes: program.module.i64(1), base })
    }

    /// For an access that each iteration makes, at a regular step. With `is_dense`, it must leave no gaps.
    pub fn of(&mut self, program: &Program, access: Access, is_dense: bool) -> Option<Stretch> {
        let (function, module) = (access.at.function(), program.module);
        let cfg = program.cfg(function);
        let (id, size) = (cfg.loop_of(access.at.block())?, access.bytes.as_int()?);
        let (header, latch, before) = (cfg[id].header, cfg.latch(id), cfg.preheader(id).terminator());
        let stays = |block: &Block| block.successors().into_iter().all(|next| cfg.contains(id, next));
        let is_regular = cfg[id].blocks.iter().filter(|&&block| block != latch).all(stays);
        let evolution = self.0.entry(function).or_insert_with(|| Evolution::new(function));
        let address = evolution.of(access.start);
        let ((first, step), back_edges) = (evolution.affine(address, header)?, evolution.back_edges(header)?);
        let base = evolution.pointer_base(address)?;
        let is_known = [first, step, back_edges].into_iter().all(|part| evolution.can_expand(part, before));
        let has_gaps = step.as_int().is_none_or(|step| step.abs() > size);
        if !is_regular || !is_known || !cfg.dominates(access.at.block(), latch) || (is_dense && has_gaps) {
            return None;
        }
        let [first, step, back_edges] = [first, step, back_edges].map(|part| evolution.expand(part, before));
        let (builder, zero) = (Builder::before(before), module.i64(0));
        let span = builder.binary(Op::Mul, step?, back_edges?);
        let lead = builder.select(builder.compare(IntTest::Less, span, zero), span, zero);
        let length = builder.binary(Op::Sub, builder.binary(Op::Sub, span, lead), lead);
        let (start, bytes) = (builder.offset(first?, lead), builder.binary(Op::Add, length, access.bytes));
        Some(Stretch { before, start, bytes, base })
    }
}
