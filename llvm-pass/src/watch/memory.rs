//! The reports of what a run does with memory. A regular loop of accesses is reported once, before it.

use super::calls::{Act, Acts, Answer, extent_of};
use super::{Reports, Stretch, Stretches};
use crate::analysis::{Access, Facts, ObjectId, Origin, Shape, accesses_of, moves_addresses};
use crate::ir::{Builder, Op, OrderedSet, Value};
use crate::request::{EXTENT, Request};
use crate::rules::Effect;
use crate::runtime::Operation;

/// The deallocator for each allocator's blocks, by how its name starts. `DEALLOCATORS` in the runtime counts them.
const DEALLOCATORS: [(&str, &str); 3] = [("_Znw", "_ZdlPv"), ("_Zna", "_ZdaPv"), ("", "free")];

/// The operand that holds the block which a call frees, now or at the end of an inner request.
fn freed_by(facts: &Facts, at: Value) -> Option<usize> {
    let frees =
        matches!(Shape::of(facts.program, at), Shape::Effect(Effect::Free)) && !at.performs(Operation::ShadowFree);
    frees.then_some(0).or(at.performs(Operation::Defer).then_some(2))
}

pub(super) struct Memory<'a, 'r> {
    facts: &'a Facts<'a>,
    acts: &'a Acts<'a>,
    reports: &'r mut Reports,
    instructions: Vec<Value>,
    accesses: Vec<Access>,
    stretches: Stretches,
}

impl<'a, 'r> Memory<'a, 'r> {
    pub fn new(facts: &'a Facts<'a>, acts: &'a Acts<'a>, reports: &'r mut Reports) -> Self {
        let instructions: Vec<Value> = facts.program.live_instructions().collect();
        let accesses = instructions.iter().flat_map(|&at| accesses_of(facts, at)).collect();
        Memory { facts, acts, reports, instructions, accesses, stretches: Stretches::default() }
    }

    /// The operand that an address is computed from.
    fn source_of(&self, address: Value) -> Option<Value> {
        match address.op() {
            Op::Gep | Op::IntToPtr | Op::PtrToInt => Some(address.operand(0)),
            _ if moves_addresses(address) => {
                address.operands().find(|&it| self.facts.may_point_to(it, Origin::is_marked))
            }
            _ => None,
        }
    }

    fn base_of(&self, address: Value) -> Value {
        let chain = std::iter::successors(Some(address), |&at| self.source_of(at));
        chain.filter(|at| at.ty().is_pointer()).last().unwrap_or(address)
    }

    fn stretch(&mut self, access: Access, is_dense: bool) -> Stretch {
        let whole = self.stretches.of(self.facts.program, access, is_dense);
        whole.map(|it| Stretch { base: self.base_of(it.base), ..it }).unwrap_or_else(|| {
            let bytes = Builder::before(access.at).resize_int(access.bytes, self.facts.program.module.int(64), false);
            Stretch { before: access.at, start: access.start, bytes, base: self.base_of(access.start) }
        })
    }

    /// An address that may as well lie in another object belongs to the array if its base lies within the reach so far.
    /// So wherever there is one, each computed address that can become a base is reported too.
    pub fn report_reach(&mut self, request: &Request) {
        let (facts, module) = (self.facts, self.facts.program.module);
        let pointers = request.marked.iter().map(|marked| facts.program.root().parameters()[marked.index]);
        // The driver knows nothing of the sources of copies, which the function does not use.
        let is_used = |it: &(Value, i64)| it.0.users().iter().any(|user| !user.calls(EXTENT));
        for (pointer, number) in pointers.zip(0..).filter(is_used) {
            let array = self.facts.objects_at(pointer).next();
            let is_array = |object: ObjectId| Some(object) == array;
            let may_be_in =
                |this: &Self, address| this.facts.objects_at(address).any(|it| is_array(it) || it == ObjectId::MARKED);
            let is_in = |this: &Self, address| this.facts.objects_at(address).all(is_array);
            let mut reported: Vec<Access> =
                self.accesses.iter().copied().filter(|it| may_be_in(self, it.start)).collect();
            if reported.iter().any(|access| !is_in(self, access.start)) {
                let is_kept = |address: Value, user: Value| match user.op() {
                    Op::Load | Op::Gep | Op::ICmp => false,
                    Op::Store => user.operand(0) == address,
                    _ => true,
                };
                let computed = self.instructions.iter().filter(|at| matches!(at.op(), Op::Gep | Op::IntToPtr));
                let kept =
                    computed.filter(|&&at| may_be_in(self, at) && at.users().into_iter().any(|user| is_kept(at, user)));
                let access =
                    |&start: &Value| Some(Access { at: start.next()?, start, bytes: module.i64(1), writes: false });
                reported.extend(kept.filter(|at| at.ty().is_pointer()).filter_map(access));
            }
            for access in reported {
                let Stretch { before, start, bytes, base } = self.stretch(access, false);
                let (builder, number) = (Builder::before(before), module.i32(number));
                match is_in(self, access.start) {
                    true => self.reports.add(&builder, "watch_reach", &[number, start, bytes]),
                    false => self.reports.add(&builder, "watch_reach_from", &[number, start, bytes, base]),
                };
            }
        }
    }

    /// The run's own objects that the watch could take for older memory: those that a reported address may point at,
    /// and those that come to be known outside.
    fn confusable(&self, reported: OrderedSet<ObjectId>) -> OrderedSet<ObjectId> {
        let facts = self.facts;
        let hands_back = |call: &&Value| {
            call.is_call() && call.ty().is_pointer() && !matches!(Shape::of(facts.program, **call), Shape::Call(_))
        };
        let may_be_unmarked = reported.contains(&ObjectId::UNMARKED);
        let given = self.instructions.iter().filter(hands_back).flat_map(|call| call.arguments());
        let given = given.filter(|_| may_be_unmarked).flat_map(|argument| self.facts.objects_at(argument));
        let mut objects = facts.reachable(facts.objects().filter(|&object| facts.origin(object).is_old()).chain(given));
        objects.extend(reported);
        objects
    }

    fn report_fresh(&mut self, at: Value, confusable: &OrderedSet<ObjectId>) -> Option<Value> {
        let (module, shape) = (self.facts.program.module, Shape::of(self.facts.program, at));
        let is_own = matches!(shape, Shape::Alloca | Shape::Effect(Effect::Allocate(_) | Effect::Push));
        let is_unmarked = at.performs(Operation::MapAt) || at.calls("__cxa_allocate_exception");
        let is_due = is_unmarked || (is_own && self.facts.objects_at(at).any(|object| confusable.contains(&object)));
        if !is_due {
            return None;
        }
        let builder = if at.op() == Op::Invoke {
            Builder::before(super::once::block_after(at).first())
        } else {
            Builder::after(at)
        };
        let (mut number, mut deallocator) = (0, module.pointer().zero());
        let bytes = match shape {
            Shape::Alloca => builder.allocated_bytes(at),
            Shape::Effect(Effect::Allocate(allocator)) => {
                let name = at.callee()?.name();
                let row = DEALLOCATORS.iter().position(|row| name.starts_with(row.0))?;
                if allocator.is_malloc(at) || !DEALLOCATORS[row].0.is_empty() {
                    let ty = module.void().function(&[module.pointer()]);
                    (number, deallocator) = (row as i64, *module.declare(DEALLOCATORS[row].1, ty));
                }
                allocator.bytes(&builder, at)
            }
            Shape::Effect(Effect::Push) => at.operand(2),
            // A write to a page of an inner request's map starts within a word of where the map says.
            _ if at.performs(Operation::MapAt) => module.i64(8),
            _ => at.operand(0),
        };
        Some(self.reports.add(&builder, "watch_fresh", &[at, bytes, module.i32(number), deallocator]))
    }

    /// Reports the writes to memory that was there before the run, and keeps that memory from being freed.
    pub fn report_changes(mut self, dropped: &OrderedSet<Value>) {
        let (facts, acts, module) = (self.facts, self.acts, self.facts.program.module);
        let mut writes: Vec<Access> =
            self.accesses.iter().copied().filter(|access| access.writes && !dropped.contains(&access.at)).collect();
        let mut reported = OrderedSet::default();
        for (&at, &act) in acts.all.iter().filter(|(_, act)| !matches!(act, Act::Guard(_))) {
            writes.extend(extent_of(at).map(|[start, bytes]| Access { at, start, bytes, writes: true }));
            let arrays =
                (act == Act::Once(Answer::Elements)).then(|| facts.reachable(self.facts.objects_at(at.operand(0))));
            if let Some(arrays) = arrays.filter(|arrays| arrays.iter().any(|&object| facts.origin(object).is_old())) {
                self.reports.add(&Builder::before(at), "watch_write_elements", &[at.operand(0)]);
                reported.extend(arrays);
            }
        }
        writes.retain(|write| acts.may_outlast(write.start));
        for &(at, start) in &acts.variables {
            writes.push(Access {
                at,
                start,
                bytes: module.i64(module.stride_of(start.global_type()) as i64),
                writes: true,
            });
        }
        for &write in &writes {
            let Stretch { before, start, bytes, .. } = self.stretch(write, true);
            self.reports.add(&Builder::before(before), "watch_write", &[start, bytes]);
        }
        self.stretches = Stretches::default();

        let frees: Vec<(Value, usize)> =
            self.instructions.iter().filter_map(|&at| Some((at, freed_by(facts, at)?))).collect();
        let old_blocks = frees.iter().map(|&(at, index)| at.operand(index)).filter(|&block| acts.may_outlast(block));
        reported
            .extend(writes.iter().map(|write| write.start).chain(old_blocks).flat_map(|it| self.facts.objects_at(it)));
        if reported.is_empty() {
            return;
        }
        let confusable = self.confusable(reported);
        for (at, index) in frees {
            let (builder, block) = (Builder::before(at), at.operand(index));
            if self.facts.objects_at(block).any(|object| confusable.contains(&object)) {
                let may_free = self.reports.add(&builder, "watch_may_free", &[block]);
                at.set_operand(index, builder.select(may_free, block, block.ty().zero()));
            }
        }
        for at in std::mem::take(&mut self.instructions) {
            if at.op() == Op::Ret && at.function() == facts.program.root() {
                self.reports.add(&Builder::before(at), "watch_return", &[]);
            }
            self.report_fresh(at, &confusable);
        }
    }
}
