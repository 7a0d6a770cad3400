//! Where shadows come from. Each starts as zeros.
//!
//! In reverse mode a shadow must last until the reverse sweep passes its allocation, so it goes on the tape.

use super::memory::Place;
use super::twins::Channel;
use super::{Linear, Lineariser, Storage, TAPE_CLASS};
use crate::analysis::{Activity, Lifetime, ObjectId, Origin, Shape, Want};
use crate::ir::{Builder, Op, Set, Tag, Value};
use crate::rules::{Allocator, Effect, freed_bytes};
use crate::runtime;
use crate::runtime::{Operation, Plane};

/// Larger variables would double the program's need for stack. Lanes share this.
const LARGEST_STACK_SHADOW: u64 = 32 << 10;

pub struct Policy {
    /// Forward mode, where the request leaves heap blocks in marked memory: their shadows come from the
    /// program's own allocator, so that the user's shadow object can own them.
    shares_heap: bool,
    /// The model of `realloc` copies all that a block can hold, so a shadow must be as large.
    reads_block_sizes: bool,
    /// Objects that must be told from marked memory at run time, which the runtime cannot do for the stack.
    confusable: Set<ObjectId>,
}

impl Policy {
    pub fn new(activity: &Activity) -> Policy {
        let (facts, program) = (activity.facts, activity.facts.program);
        let is_heap = |&object: &ObjectId| matches!(facts.origin(object), Origin::Heap(_));
        let mut policy = Policy {
            shares_heap: activity.published.iter().any(is_heap),
            reads_block_sizes: false,
            confusable: Set::default(),
        };
        for instruction in program.live_instructions() {
            policy.reads_block_sizes |= instruction.calls("malloc_usable_size");
            let address = match Shape::of(program, instruction) {
                Shape::Store | Shape::Effect(Effect::Copy) if activity.of_write(instruction).has(Want::Link) => {
                    activity.extent(instruction).0
                }
                _ => continue,
            };
            if facts.may_point_to(address, Origin::is_marked) {
                policy.confusable.extend(facts.objects_at(address));
            }
        }
        policy
    }

    pub fn mirrors_sizes(&self, activity: &Activity, store: Value) -> bool {
        self.shares_heap && activity.is_result(store.operand(1))
    }
}

impl Lineariser<'_, '_> {
    fn is_shadowed(&self, allocation: Value) -> bool {
        self.activity.facts.referents(allocation).any(|(object, _)| self.activity.is_shadowed(object))
    }

    pub(super) fn shadow_on_tape(&mut self, builder: &Builder, bytes: Value) -> Value {
        let arguments = [self.context, self.shared.sites.fresh(self.module), bytes];
        let shadow = Operation::Push.build(builder, &arguments);
        builder.clear(shadow, bytes);
        self.mark(Operation::Pop.build(builder, &arguments), Linear::Backward);
        shadow
    }

    fn exits(&self) -> impl Iterator<Item = Builder> + use<> {
        let ends = self.function.blocks().into_iter().map(|block| block.terminator());
        ends.filter(|end| end.op() == Op::Ret).map(Builder::before)
    }

    /// Whether a variable of any size is gone when it is allocated again, as an array is but `alloca()` is not.
    fn replaces_last_instance(&self, slot: Value) -> bool {
        let saves_stack = |at: Value| at.callee().is_some_and(|callee| callee.name().starts_with("llvm.stacksave"));
        let mut before = slot.block().instructions().into_iter().take_while(|&at| at != slot);
        self.shared.program.cfg(self.function).loop_of(slot.block()).is_none() || before.any(saves_stack)
    }

    fn shadow_off_stack(&self, builder: &Builder, bytes: Value) -> Value {
        let (pointer, latest) = (self.module.pointer(), builder.slot(self.module.pointer()));
        let free = |builder: &Builder| _ = Operation::ShadowFree.build(builder, &[builder.load(pointer, latest)]);
        Builder::after(latest).store(pointer.zero(), latest);
        free(builder);
        let shadow = Operation::ShadowNew.build(builder, &[self.context, bytes]);
        builder.store(shadow, latest);
        self.exits().for_each(|exit| free(&exit));
        shadow
    }

    /// Whether an allocation is merged into unmarked memory, whose map may hold what an earlier one left there.
    fn needs_clearing(&self, allocation: Value) -> bool {
        self.activity.uses_unmarked_memory() && self.activity.facts.makes_merged(allocation)
    }

    fn clear_in_map(&mut self, builder: &Builder, start: Value, bytes: Value) {
        let mut place = Place::without_shadow(start, self.module);
        if self.shared.storage == Storage::Mirror {
            place = Place {
                shadow: self.look_up(builder, Plane::Values, place),
                is_none: self.module.bool(false),
                ..place
            };
        }
        let clear = Operation::Clear.build(builder, &[&[self.context], &place.arguments()[..], &[bytes]].concat());
        self.mark(clear, Linear::Backward);
    }

    pub(super) fn shadow_stack(&mut self, slot: Value) {
        if !self.is_shadowed(slot) && !self.needs_clearing(slot) {
            return;
        }
        let builder = Builder::after(slot);
        let bytes = builder.allocated_bytes(slot);
        if self.needs_clearing(slot) {
            return self.clear_in_map(&builder, slot, bytes);
        }
        let lanes = self.shared.width.lanes();
        let is_small = bytes.as_int().is_some_and(|bytes| bytes as u64 <= LARGEST_STACK_SHADOW / lanes);
        let is_confusable =
            self.activity.facts.referents(slot).any(|(object, _)| self.shared.policy.confusable.contains(&object));
        let lasts =
            self.function == self.shared.program.root() && slot.is_static_alloca() && is_small && !is_confusable;
        let shadow = if self.is_reverse() && !lasts {
            self.shadow_on_tape(&builder, bytes)
        } else if !is_small && slot.is_static_alloca() {
            let shadow = Operation::ShadowNew.build(&builder, &[self.context, bytes]);
            self.exits().for_each(|exit| _ = Operation::ShadowFree.build(&exit, &[shadow]));
            shadow
        } else if !is_small && lanes > 1 && self.replaces_last_instance(slot) {
            self.shadow_off_stack(&builder, bytes)
        } else {
            let shadow = builder.copy(slot);
            builder.clear(shadow, bytes);
            shadow
        };
        self.define(&builder, slot, Channel::Link, shadow);
    }

    pub(super) fn shadow_heap(&mut self, call: Value, allocator: Allocator) {
        if !self.is_shadowed(call) && !self.needs_clearing(call) {
            return;
        }
        let (builder, module) = (Builder::after(call), self.module);
        let is_resizable = self.shared.policy.reads_block_sizes && allocator.is_malloc(call);
        let bytes = match is_resizable {
            true => builder.call_named("malloc_usable_size", module.int(64), &[call]),
            false => builder.select(builder.is_zero(call), module.i64(0), allocator.bytes(&builder, call)),
        };
        if self.needs_clearing(call) {
            return self.clear_in_map(&builder, call, bytes);
        }
        // An outer request knows the shadow of a bound shadow by its address, which the tape would use again.
        let facts = self.activity.facts;
        let is_bound = allocator.is_shadow && facts.referents(call).any(|(object, _)| facts.object(object).is_exposed);
        let shadow = if self.is_reverse() && !is_bound {
            let (shadow, made) = builder.recording(|| self.shadow_on_tape(&builder, bytes));
            let number = self.shared.sites.fresh(module).as_int().expect("a site is a number");
            made.into_iter().chain([call]).for_each(|at| at.set_tag(Tag::Allocation, number));
            shadow
        } else if is_bound || !self.shared.policy.shares_heap {
            Operation::ShadowNew.build(&builder, &[self.context, bytes])
        } else if is_resizable {
            builder.call_named("calloc", call.ty(), &[bytes, module.i64(1)])
        } else {
            let shadow = builder.call_as(call.call_type(), call.called_value(), &call.arguments());
            builder.clear(shadow, bytes);
            shadow
        };
        call.tag(Tag::Scratch).inspect(|&number| shadow.set_tag(Tag::Scratch, number));
        self.define(&builder, call, Channel::Link, shadow);
    }

    /// Code that cannot be seen may get a freed block next, and must not find derivatives in it.
    fn clear_freed(&mut self, builder: &Builder, free: Value) {
        let (block, word) = (free.operand(0), self.module.int(64));
        if !self.activity.uses_unmarked_memory() || !self.activity.facts.may_point_to(block, Origin::is_unmarked) {
            return;
        }
        let given = freed_bytes(free).map(|bytes| builder.select(builder.is_zero(block), word.zero(), bytes));
        let can_ask = free.calls("free") && self.shared.program.target.is_native;
        if let Some(bytes) = given.or_else(|| can_ask.then(|| builder.call_named("malloc_usable_size", word, &[block])))
        {
            self.clear_in_map(builder, block, bytes);
        }
    }

    pub(super) fn free_shadow(&mut self, call: Value) {
        let (builder, block) = (Builder::before(call), call.operand(0));
        self.clear_freed(&builder, call);
        let place = self.place(block);
        if self.is_reverse() {
            let (facts, is_old) = (self.activity.facts, self.activity.facts.may_point_to(block, Origin::is_old));
            let objects = facts.objects_at(block).chain(is_old.then_some(ObjectId::UNMARKED));
            // An inner request frees all its blocks when it ends, so none can wait for the reverse sweep.
            self.draft.frees.extend((!call.performs(Operation::ShadowFree)).then(|| (call, objects.collect())));
        } else if !place.shadow.is_zero() {
            let mut arguments = call.arguments();
            arguments[0] = builder.select(place.is_none, block.ty().zero(), place.shadow);
            if !self.shared.policy.shares_heap {
                let is_users = self.is_users(&builder, place);
                Operation::ShadowFree.build(&builder, &[builder.select(is_users, block.ty().zero(), arguments[0])]);
                arguments[0] = builder.select(is_users, arguments[0], block.ty().zero());
            }
            if self.shared.policy.shares_heap || self.activity.facts.may_point_to(block, Origin::is_marked) {
                builder.call_as(call.call_type(), call.called_value(), &arguments);
            }
        }
    }

    /// The request's table holds the shadow of each variable.
    pub(super) fn shadow_variable(&mut self, name: Value) {
        let (builder, variable) = (Builder::after(self.table), name.resolved());
        if !variable.is_global_variable() {
            return;
        }
        let index = self.module.i64(self.shared.variables.insert_full(variable).0 as i64);
        let shadow = builder.load(name.ty(), builder.element(name.ty(), self.table, index));
        shadow.set_tag(Tag::MemoryClass, TAPE_CLASS);
        self.shared
            .overwrites
            .lifetimes
            .insert(shadow, Lifetime { lasts: true, is_constant: false, constant_in: Vec::new(), objects: Vec::new() });
        self.twins.insert((name, Channel::Link), shadow);
    }

    /// The shadow of a record on an inner request's tape lies on that tape too, or a pointer to it does.
    pub(super) fn shadow_tape(&mut self, call: Value, effect: Effect) {
        if !self.is_shadowed(call) {
            return;
        }
        let (builder, module) =
            (if effect == Effect::Push { Builder::after(call) } else { Builder::before(call) }, self.module);
        let site = *self.shared.twin_sites.entry(call.operand(1)).or_insert_with(|| self.shared.sites.fresh(module));
        let bytes = call.operand(2);
        let arguments = [call.operand(0), site, if self.is_reverse() { module.i64(8) } else { bytes }];
        let record = if effect == Effect::Push { Operation::Push } else { Operation::Pop }.build(&builder, &arguments);
        let shadow = match (effect, self.is_reverse()) {
            (Effect::Push, true) => {
                let shadow = self.shadow_on_tape(&builder, bytes);
                builder.store(shadow, record);
                shadow
            }
            (Effect::Push, false) => {
                builder.clear(record, bytes);
                record
            }
            (_, true) => builder.load(call.ty(), record),
            (_, false) => record,
        };
        self.twins.insert((call, Channel::Link), shadow);
    }

    pub(super) fn follow_inner_request(&mut self, call: Value, effect: Effect) {
        let builder = Builder::before(call);
        if effect == Effect::Release {
            runtime::call(&builder, "hand_over", &[call.operand(0), self.context, self.module.bool(self.is_reverse())]);
        } else if let Some(shadow) = self.twin(call.operand(2), Channel::Link) {
            Operation::Bind.build(&builder, &[self.context, call.operand(2), shadow, call.operand(3)]);
        }
    }
}
