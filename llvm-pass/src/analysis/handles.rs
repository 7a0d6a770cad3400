//! What a reverse rule reads through pointers of unknown length must be as its call left it.
//!
//! Such memory cannot be copied. So the reverse sweep undoes each later write that may reach it, and makes them again
//! when it ends. Where that cannot be done, a change that is seen to go through the rule's own pointer is refused.

use super::named_symbols;
use super::{Access, Activity, Fact, Facts, ObjectId, Origin, Shape, accesses_of};
use crate::diagnostic::Diagnostic;
use crate::ir::{Map, Op, OrderedSet, Tag, Value};
use crate::prepare::{Callee, Program};
use crate::request::{ArrayRule, Mode, Part, flags};
use crate::rules::Effect;

#[derive(Default)]
pub struct Undoing {
    pub writes: Map<Value, Vec<Access>>,
    /// What the rules read and the writes reach, which must not be freed before the reverse sweep ends.
    pub objects: OrderedSet<ObjectId>,
    /// The instruction that the reverse sweep passes last, if there are writes.
    pub first: Option<Value>,
}

/// A pointer that a reverse rule may follow, and where it may get to.
struct Handle {
    call: Value,
    pointer: Value,
    objects: OrderedSet<ObjectId>,
}

/// Whether one instruction may run after another has.
fn may_follow(program: &Program, earlier: Value, later: Value) -> bool {
    let [one, other] = [earlier, later].map(|at| Vec::from_iter(program.trail(at)));
    if one.iter().chain(&other).any(|at| at.function().callers().len() > 1) {
        return true;
    }
    for (&one, &other) in one.iter().rev().zip(other.iter().rev()) {
        let cfg = program.cfg(one.function());
        if cfg.loops_around(one.block()).any(|id| cfg.contains(id, other.block())) {
            return true;
        } else if one != other {
            let is_below = std::iter::successors(Some(one), |at| at.next()).any(|at| at == other);
            return is_below || cfg.position(one.block()) < cfg.position(other.block());
        }
    }
    false
}

/// The pointers that an address comes from, nearest first. The place that one is loaded from stands for it.
fn sources(address: Value) -> impl Iterator<Item = Value> {
    let source = |at: Value| {
        let mut base = at.gep_base();
        while base.is_parameter()
            && let [call] = base.function().callers()[..]
        {
            base = call.operand(base.function().parameters().iter().take_while(|&&it| it != base).count()).gep_base();
        }
        if base.op() == Op::Load { base.operand(0) } else { base }
    };
    std::iter::successors(Some(source(address)), move |&at| Some(source(at)).filter(|&next| next != at)).take(16)
}

impl Facts<'_> {
    /// What the pointers in these objects lead to.
    fn behind(&self, holders: &[ObjectId]) -> OrderedSet<ObjectId> {
        let mut objects = self.reachable(holders.iter().copied());
        let leads_out = objects.iter().any(|&object| self.object(object).contents.has(Fact::Foreign));
        objects.retain(|object| !holders.contains(object));
        objects.extend(leads_out.then_some(ObjectId::UNMARKED));
        objects
    }

    /// The arguments that code with no body may write through, or free.
    fn unseen_targets(&self, call: Value) -> Vec<Value> {
        let read_only = match Shape::of(self.program, call) {
            Shape::Opaque(Callee::Inactive(read_only)) => read_only,
            Shape::Opaque(Callee::Indirect) if self.is_open(call) => &[],
            Shape::Opaque(Callee::Unknown) | Shape::Effect(Effect::WriteObject) => &[],
            _ => return Vec::new(),
        };
        let is_written = |&(index, argument): &(usize, Value)| {
            argument.ty().is_pointer()
                && call.may_write()
                && !read_only.contains(&index)
                && !call.only_reads_argument(index)
        };
        call.arguments().into_iter().enumerate().filter(is_written).map(|(_, argument)| argument).collect()
    }
}

impl Handle {
    fn all_of(activity: &Activity, call: Value) -> Vec<Handle> {
        let (facts, rule) = (activity.facts, ArrayRule::of(call));
        // A solver's arguments are read again by the steps that follow it.
        let is_solver = [Part::Forward, Part::Reverse].iter().all(|&part| rule.part(part).is_none());
        if !is_solver && !activity.runs_rule(call, &rule) {
            return Vec::new();
        }
        let mut handles = Vec::new();
        for array in rule.arrays.iter().filter(|array| array.format.is_none() && (is_solver || array.is(flags::KEPT))) {
            let held: Vec<ObjectId> = facts.objects_at(array.start).collect();
            if array.is(flags::HANDLE | flags::POINTERS) {
                let is_copied = !array.is(flags::HANDLE) || array.start.gep_base().is_static_alloca();
                let objects = facts.behind(&held).into_iter().chain(held.into_iter().filter(|_| !is_copied));
                handles.push(Handle { call, pointer: array.start, objects: objects.collect() });
            }
        }
        let is_users = |it: &Value| !["std", "_ZSt", "__adcc_"].iter().any(|start| it.name().starts_with(start));
        let leads_on = |it: &Value| it.is_global_variable() && it.global_type().holds_pointers() && is_users(it);
        for pointer in rule.part(Part::Reverse).map(named_symbols).unwrap_or_default().into_iter().filter(leads_on) {
            let objects =
                facts.behind(&Vec::from_iter(facts.objects_at(pointer))).into_iter().chain([ObjectId::UNMARKED]);
            handles.push(Handle { call, pointer, objects: objects.collect() });
        }
        handles
    }

    fn may_reach(&self, facts: &Facts, address: Value) -> bool {
        let is_shared = |object: ObjectId| object == ObjectId::UNMARKED || facts.object(object).is_exposed;
        let reaches_shared = self.objects.iter().any(|&object| is_shared(object));
        let is_writable = |object| !matches!(facts.origin(object), Origin::Constant(_) | Origin::Code(_));
        facts
            .objects_at(address)
            .any(|it| is_writable(it) && (self.objects.contains(&it) || (reaches_shared && is_shared(it))))
    }

    /// Unmarked memory is all one object, so there only the way to an address tells.
    fn is_seen_to_reach(&self, facts: &Facts, address: Value) -> bool {
        let is_own = |object: ObjectId| facts.origin(object).is_own() && self.objects.contains(&object);
        let key = sources(self.pointer).next();
        facts.objects_at(address).any(is_own)
            || (self.may_reach(facts, address) && sources(address).any(|it| Some(it) == key))
    }

    fn refusal(&self, facts: &Facts, at: Value, what: &str) -> Diagnostic {
        let name = ArrayRule::of(self.call).name;
        Diagnostic::new(format!("this {what} memory that the derivative of `{name}` reads later through a pointer"))
            .help("pass what the rule needs with AD_CONST and its length, so that a copy can be kept")
            .trail(facts.program.trail(at))
    }
}

impl Undoing {
    /// The memory of a request that `is_split` belongs to the program again before the reverse sweep.
    pub fn new(activity: &Activity, is_split: bool) -> Result<Undoing, Diagnostic> {
        let (facts, program, mut undoing) = (activity.facts, activity.facts.program, Undoing::default());
        let applies = |at: &Value| activity.mode == Mode::Reverse && at.callee().is_some_and(ArrayRule::is_stated_by);
        let handles =
            Vec::from_iter(program.live_instructions().filter(applies).flat_map(|it| Handle::all_of(activity, it)));
        let instructions: Vec<Value> = program.live_instructions().take_while(|_| !handles.is_empty()).collect();
        let is_unmarked = |address: Value| facts.objects_at(address).any(|object| object == ObjectId::UNMARKED);
        let frees_unseen =
            |&at: &Value| at.calls("__cxa_end_catch") || facts.unseen_targets(at).into_iter().any(is_unmarked);
        let may_lose_unmarked = instructions.iter().any(frees_unseen);
        for handle in &handles {
            if handle.objects.iter().any(|&object| facts.is_short_lived(object)) {
                return Err(handle.refusal(facts, handle.call, "call points into short-lived"));
            }
            undoing.objects.extend(&handle.objects);
        }
        for at in instructions {
            let follows = |handle: &&Handle| may_follow(program, handle.call, at);
            let refuse = |address: Value, what: &str| {
                let mut changed =
                    handles.iter().filter(|handle| handle.is_seen_to_reach(facts, address)).filter(follows);
                changed.next().map_or(Ok(()), |handle| Err(handle.refusal(facts, at, what)))
            };
            facts
                .unseen_targets(at)
                .into_iter()
                .try_for_each(|address| refuse(address, "call has no body, and may change"))?;
            for write in accesses_of(facts, at).into_iter().filter(|access| access.writes && !access.bytes.is_zero()) {
                if !handles.iter().filter(|handle| handle.may_reach(facts, write.start)).any(|handle| follows(&handle))
                {
                    continue;
                }
                let is_gone = facts.objects_at(write.start).any(|object| facts.is_short_lived(object));
                let is_shared =
                    !at.is_call() && (at.op() != Op::Store || at.is_atomic() || at.tag(Tag::Adds).is_some());
                if is_split
                    || is_gone
                    || is_shared
                    || program.module.is_for_device()
                    || (may_lose_unmarked && is_unmarked(write.start))
                {
                    refuse(write.start, "changes")?;
                } else {
                    undoing.objects.extend(facts.objects_at(write.start));
                    undoing.writes.entry(at).or_default().push(write);
                    undoing.first = Some(program.root().entry().first());
                }
            }
        }
        Ok(undoing)
    }
}
