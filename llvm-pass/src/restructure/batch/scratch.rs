//! Work arrays that each iteration fills for itself. In a batch the lanes of each element lie side by side.
//!
//! Their addresses are the same in every iteration, and so are the branches on the way to them. So one rehearsal, which
//! computes nothing else, shows whether any element is read before it is written, and how many there are.

use super::LANES;
use super::survey::{Kind, Survey};
use crate::analysis::{Facts, Origin, Shape};
use crate::ir::{Block, Builder, GepStep, Map, Op, OrderedSet, Tag, Value, copy_blocks};
use crate::rules::Effect;
use crate::runtime;

/// The size of `struct rehearsal`.
const REHEARSAL_WORDS: u64 = 258;

pub struct Scratch {
    pub base: Value,
    /// Whether all uses of its memory lead from `base`.
    is_allocation: bool,
    pub accesses: OrderedSet<Value>,
}

/// The distance of an address from its base, in bytes.
fn offset_of(builder: &Builder, address: Value, copy_of: &impl Fn(Value) -> Value) -> Value {
    let module = builder.module;
    if address.op() != Op::Gep {
        return module.i64(0);
    }
    address.gep_steps(module).into_iter().fold(offset_of(builder, address.operand(0), copy_of), |sum, step| {
        let bytes = match step {
            GepStep::Bytes(bytes) => module.i64(bytes),
            GepStep::Scaled { index, size } => {
                builder.binary(Op::Mul, builder.resize_int(copy_of(index), sum.ty(), true), module.i64(size))
            }
        };
        if sum.is_zero() { bytes } else { builder.binary(Op::Add, sum, bytes) }
    })
}

impl Scratch {
    /// `accesses` are all those of the loop that may reach this memory, in order.
    pub fn new(survey: &Survey, facts: &Facts, accesses: &[Value]) -> Option<Scratch> {
        let (base, element) = (accesses[0].address().gep_base(), accesses[0].accessed_type());
        let is_alike = |access: &Value| {
            let address = access.address();
            address.gep_base() == base && access.accessed_type() == element && survey.kind(address) == Kind::Uniform
        };
        let is_foreign = facts.may_point_to(base, |origin| !matches!(origin, Origin::Heap(_) | Origin::Stack(_)));
        let is_array = survey.cfg.is_invariant(base, survey.id)
            && !is_foreign
            && (element.is_real() || (element.is_int() && element.int_bits() >= 8));
        let is_allocation = base.is_instruction()
            && matches!(Shape::of(facts.program, base), Shape::Alloca | Shape::Effect(Effect::Allocate(_)));
        (is_array && accesses[0].op() == Op::Store && accesses.iter().all(is_alike)).then(|| Scratch {
            base,
            is_allocation,
            accesses: accesses.iter().copied().collect(),
        })
    }

    /// The rehearsal runs both arms of a fork, so it must be harmless to compute their addresses.
    pub fn can_be_rehearsed(&self, survey: &Survey) -> bool {
        fn is_harmless(survey: &Survey, value: Value) -> bool {
            !(value.is_instruction() && survey.masked.contains(&value.block()))
                || (value.is_speculatable() && !value.may_read() && value.operands().all(|at| is_harmless(survey, at)))
        }
        self.accesses
            .iter()
            .all(|access| survey.kind(access.address()) == Kind::Uniform && is_harmless(survey, access.address()))
    }

    /// Whether anything may read what the last iteration leaves here.
    pub fn is_read_later(&self, survey: &Survey) -> bool {
        let (cfg, mut pending) = (survey.cfg, vec![self.base]);
        if !self.is_allocation || cfg.loop_of(self.base.block()) != cfg[survey.id].parent {
            return true;
        }
        while let Some(address) = pending.pop() {
            for user in address.users().into_iter().filter(|user| cfg.is_live(user.block())) {
                let is_access = self.accesses.contains(&user) || (user.op() == Op::Store && user.operand(0) != address);
                match user.op() {
                    Op::Gep => pending.push(user),
                    _ if is_access || user.op() == Op::ICmp || user.calls("free") => {}
                    _ => return true,
                }
            }
        }
        false
    }

    /// Where the lanes of an access lie in `copies`.
    pub fn address_in(builder: &Builder, copies: Value, access: Value, copy_of: &impl Fn(Value) -> Value) -> Value {
        builder.element(builder.module.int(8).array(LANES), copies, offset_of(builder, access.address(), copy_of))
    }
}

/// Builds one iteration that only notes its accesses to scratch, and leaves the builder after it.
fn rehearse(builder: &Builder, survey: &Survey, notes: &[Value]) {
    let (cfg, module, function) = (survey.cfg, builder.module, builder.block().function());
    let blocks = &cfg[survey.id].blocks;
    let is_uniform = |at: Value| survey.kind(at) == Kind::Uniform && !super::survey::is_hint(at);
    let is_safe = |at: Value| !survey.masked.contains(&at.block()) || (at.is_speculatable() && !at.may_read());
    // What a masked block may not compute is poison, which no address depends on.
    let left_out = survey.instructions.iter().filter(|&&at| !is_safe(at) && !at.ty().is_void());
    let mut copies: Map<Value, Value> = left_out.map(|&at| (at, at.ty().poison())).collect();
    copy_blocks(blocks, function, &mut copies, |at| at.op() != Op::Br && is_uniform(at) && is_safe(at));
    let copy_of = |value: Value| copies.get(&value).copied().unwrap_or(value);
    let block_of = |block: Block| copy_of(block.as_value()).as_block().expect("a block's copy is a block");
    let in_a_row = survey.forks.iter().flat_map(|(fork, each)| {
        std::iter::once(fork).chain(&each.arms).copied().zip(each.arms.iter().copied().chain([each.join]))
    });
    let next: Map<Block, Block> = in_a_row.collect();

    builder.jump(block_of(blocks[0]));
    for &block in blocks {
        builder.move_to(block_of(block));
        for access in block.instructions() {
            let Some(index) = survey.scratch.iter().position(|scratch| scratch.accesses.contains(&access)) else {
                continue;
            };
            let (offset, size) =
                (offset_of(builder, access.address(), &copy_of), module.size_of(access.accessed_type()));
            let fills = module.bool(access.op() == Op::Store && !survey.masked.contains(&block));
            runtime::call(builder, "rehearse", &[notes[index], offset, module.i64(size as i64), fills]);
        }
        match next.get(&block) {
            Some(&next) => _ = builder.jump(block_of(next)),
            None if block != cfg.latch(survey.id) => builder.copy_with(block.terminator(), copy_of).drop_metadata(),
            None => {}
        }
    }
    builder.move_to(block_of(cfg.latch(survey.id)));
}

/// Allocates the lanes' copies of each array. Also returns whether that, or the rehearsal, failed.
pub fn allocate(builder: &Builder, survey: &Survey) -> (Vec<Value>, Value) {
    let (module, mut has_failed) = (builder.module, builder.module.bool(false));
    let notes: Vec<Value> =
        survey.scratch.iter().map(|_| builder.slot(module.int(64).array(REHEARSAL_WORDS))).collect();
    notes.iter().for_each(|&notes| _ = builder.clear(notes, module.i64(8 * REHEARSAL_WORDS as i64)));
    if !notes.is_empty() {
        rehearse(builder, survey, &notes);
    }
    let copies = |notes: Value| {
        let bytes = runtime::call(builder, "rehearsed_bytes", &[notes, module.i64(LANES as i64)]);
        let copies = builder.call_named("aligned_alloc", module.pointer(), &[module.i64(64), bytes]);
        copies.callee().inspect(|callee| callee.infer_library_attributes());
        copies.set_tag(Tag::Scratch, 0);
        has_failed =
            [bytes, copies].iter().fold(has_failed, |any, &at| builder.binary(Op::Or, any, builder.is_zero(at)));
        copies
    };
    (notes.into_iter().map(copies).collect(), has_failed)
}
