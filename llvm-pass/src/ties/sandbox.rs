//! Confines copied code to the sandbox of `runtime/ties/sandbox.h`, in which it can run without a trace.

use super::influence::{Influence, Kind};
use super::{drop_foreign_edges, is_pure};
use crate::analysis::Shape;
use crate::ir::{Block, Builder, Function, Map, Op, Passes, Type, Value, copy_blocks};
use crate::rules::{Effect, ScalarRule, World, world_of};
use crate::runtime;

/// Sides seldom run, so a larger one is compiled quickly rather than well.
const LARGEST_OPTIMISED: usize = 100;

/// `enum role`
#[derive(Clone, Copy)]
pub enum Role {
    Tested,
    TestedSize,
    TestedSquare,
    Other,
    Loaded,
}

pub struct Sandbox<'a> {
    pub influence: &'a Influence<'a>,
    pub passes: &'a Passes,
    /// The confined copy of each function that a side may call, and the functions whose copies have no body yet.
    callees: Map<Function, Function>,
    pending: Vec<Function>,
}

/// Its first parameter is the sandbox.
pub fn confined_function(original: Function, result: Type, parameters: &[Type]) -> Function {
    let function = original.helper("side", result.function(&[&[original.module().pointer()], parameters].concat()));
    ["noinline", "disable_sanitizer_instrumentation"].into_iter().for_each(|it| function.add_attribute(it));
    function
}

pub fn call_runtime(builder: &Builder, name: &str, arguments: &[Value]) -> Value {
    runtime::call(builder, name, &[&builder.block().function().parameters()[..1], arguments].concat())
}

fn size_and_kind(builder: &Builder, ty: Type, kind: Kind) -> [Value; 2] {
    [builder.module.i64(builder.module.size_of(ty) as i64), builder.module.i32(kind as i64)]
}

pub fn store(builder: &Builder, value: Value, address: Value, kind: Kind) {
    let (cell, [bytes, kind]) = (builder.slot(value.ty()), size_and_kind(builder, value.ty(), kind));
    builder.store(value, cell);
    call_runtime(builder, "tie_store", &[address, cell, bytes, kind]);
}

impl<'a> Sandbox<'a> {
    pub fn new(influence: &'a Influence<'a>, passes: &'a Passes) -> Sandbox<'a> {
        Sandbox { influence, passes, callees: Map::default(), pending: Vec::new() }
    }

    fn callee(&mut self, original: Function) -> Function {
        *self.callees.entry(original).or_insert_with(|| {
            self.pending.push(original);
            confined_function(original, original.result_type(), &original.global_type().parameters())
        })
    }

    /// Returns what stands for a copied instruction, if it cannot stay as it is.
    fn confine(&mut self, original: Value, copy: Value, role: Role) -> Option<Value> {
        let (facts, builder) = (self.influence.activity.facts, Builder::before(copy));
        let (module, operand) = (builder.module, |index: usize| copy.operand(index));
        let kind_of_write = || module.i32(self.influence.of_write(original) as i64);
        let length = |index: usize| builder.resize_int(operand(index), module.int(64), false);
        let is_harmless = || {
            let takes_pointers = copy.arguments().iter().any(|it| it.ty().is_pointer());
            let is_private = copy.callee().is_some_and(|it| it.is_intrinsic() || !takes_pointers)
                && world_of(copy) == World::Private;
            is_private || copy.calls("__adcc_place_in_table")
        };
        match Shape::of(facts.program, original) {
            _ if copy.op() == Op::Load => {
                let (cell, kind) = (
                    builder.slot(copy.ty()),
                    if facts.varies(original) { Kind::of(builder.module, copy.ty().real()) } else { Kind::Exact },
                );
                let [bytes, kind] = size_and_kind(&builder, copy.ty(), kind);
                call_runtime(&builder, "tie_load", &[cell, operand(0), bytes, kind, module.i32(role as i64)]);
                return Some(builder.load(copy.ty(), cell));
            }
            Shape::Store if copy.is_plain_access() => {
                store(&builder, operand(0), operand(1), self.influence.of_write(original))
            }
            Shape::Effect(Effect::Copy) if !copy.is_used() => {
                // It must read what a load in its place would, since the other side may have one.
                let arguments = [operand(0), operand(1), length(2), kind_of_write(), module.i32(role as i64)];
                call_runtime(&builder, "tie_copy", &arguments);
            }
            Shape::Effect(Effect::Fill(2)) if !copy.is_used() => {
                let byte = builder.resize_int(operand(1), module.int(32), false);
                call_runtime(&builder, "tie_fill", &[operand(0), byte, length(2), kind_of_write()]);
            }
            Shape::Effect(Effect::Allocate(allocator)) if world_of(copy) == World::Private => {
                return Some(call_runtime(&builder, "tie_allocate", &[allocator.bytes(&builder, copy)]));
            }
            Shape::Effect(Effect::Free) if world_of(copy) == World::Private => {
                call_runtime(&builder, "tie_free", &[operand(0)]);
            }
            Shape::Call(callee) => {
                let arguments = [&copy.function().parameters()[..1], &copy.arguments()].concat();
                return Some(builder.call(self.callee(callee), &arguments));
            }
            _ if matches!(copy.op(), Op::UDiv | Op::SDiv | Op::URem | Op::SRem) => {
                call_runtime(&builder, "tie_give_up_if", &[builder.any(builder.is_zero(operand(1)))]);
                return None;
            }
            _ if let Some(rule) = ScalarRule::of(copy).filter(|it| it.is_steep_at(copy) && facts.varies(original)) => {
                call_runtime(&builder, "tie_note_pole", &[builder.any(rule.is_at_pole(&builder, copy))]);
                return None;
            }
            Shape::Effect(Effect::Inspect) if copy.calls("llvm.assume") => {}
            Shape::Effect(Effect::Inspect | Effect::Pass) | Shape::Move(_) if copy.is_call() && is_harmless() => {
                return None;
            }
            _ if is_pure(copy) || !(copy.is_call() || copy.may_write()) => return None,
            _ => _ = call_runtime(&builder, "tie_give_up", &[]),
        }
        Some(if copy.ty().is_void() { copy } else { copy.ty().zero() })
    }

    /// Copies the instructions of some blocks that pass a filter. An edge to any other block gives up.
    pub fn copy(
        &self,
        blocks: &[Block],
        into: Function,
        copies: &mut Map<Value, Value>,
        filter: impl Fn(Value) -> bool,
    ) {
        let outside = Builder::at_end(into.add_block());
        call_runtime(&outside, "tie_give_up", &[]);
        outside.unreachable();
        let targets = blocks.iter().flat_map(|block| block.successors());
        copies.extend(targets.map(|target| (target.as_value(), outside.block().as_value())));
        copy_blocks(blocks, into, copies, filter);
    }

    /// Confines what `copy` has made, once all its blocks have their ends. The loads that are not inputs may read tables.
    pub fn finish(
        &mut self,
        function: Function,
        originals: impl Iterator<Item = Value>,
        copies: &Map<Value, Value>,
        is_input: impl Fn(Value) -> bool,
    ) {
        function.blocks().into_iter().for_each(drop_foreign_edges);
        for (original, copy) in originals.map(|at| (at, copies[&at])) {
            let cfg = self.influence.activity.facts.program.cfg(original.function());
            let goes_back = |next: &Block| cfg.is_live(*next) && cfg.position(*next) <= cfg.position(original.block());
            if original.next().is_none() && original.successors().iter().any(goes_back) {
                call_runtime(&Builder::before(copy), "tie_step", &[]);
            }

            let copy = if copy.op() == Op::Invoke { copy.into_call() } else { copy };
            self.confine(original, copy, if is_input(original) { Role::Other } else { Role::Loaded })
                .inspect(|&replacement| copy.replace(replacement));
        }
        self.passes.run(function, "unreachableblockelim,mem2reg");
        if function.size() > LARGEST_OPTIMISED
            && !["optsize", "minsize"].into_iter().any(|it| function.has_attribute(it))
        {
            function.add_attribute("optnone");
        }
    }

    /// Gives bodies to the copies of all callees.
    pub fn complete(mut self) {
        while let Some(original) = self.pending.pop() {
            let (function, cfg) = (self.callees[&original], self.influence.activity.facts.program.cfg(original));
            let mut copies = Map::from_iter(original.parameters().into_iter().zip(function.parameters().split_off(1)));
            let (entry, blocks) = (Builder::at_end(function.add_block()), Vec::from_iter(cfg.live_blocks()));
            call_runtime(&entry, "tie_step", &[]);
            self.copy(&blocks, function, &mut copies, |_| true);
            let first = copies.get(&original.entry().as_value()).and_then(|it| it.as_block());
            entry.jump(first.unwrap_or(function.blocks()[1]));
            self.finish(function, cfg.live_instructions().into_iter(), &copies, |_| false);
        }
    }
}
