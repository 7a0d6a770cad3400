//! Has a request test that it does not reach marked memory through a pointer with no shadow: a view, a global pointer, or
//! an unmarked argument that it writes. An unmarked argument that is only read is a constant, wherever it points.
//!
//! A regular loop is tested once, before it. Any other access is tested at the pointer that it starts from.

use super::Lineariser;
use super::twins::Channel;
use crate::analysis::{Access, Activity, ObjectId, Origin, Shape, accesses_of};
use crate::diagnostic::Diagnostic;
use crate::ir::{Block, Builder, Function, IntTest, Map, Op, Set, Value};
use crate::prepare::Callee;
use crate::request::{EXTENT, Request, Width};
use crate::rules::Effect;
use crate::runtime;
use crate::watch::{Stretch, Stretches};

/// The words of `struct marks`, and of each `struct mark` in it.
const WORDS: [u64; 2] = [1, 4];
/// The operand of `marks_add` and `marks_avoid` that says whether the pointer has no shadow.
const HAS_NO_SHADOW: usize = 5;

/// The calls that still lack their context. Those that test a pointer which may have a shadow come with that pointer.
pub type Reports = Map<Value, Option<Value>>;

struct Reporter<'a> {
    activity: &'a Activity<'a>,
    request: &'a Request,
    /// The function with the request's parameters.
    root: Function,
    reports: Reports,
    stretches: Stretches,
    /// For a pointer, and whether it is written through: the blocks in which it is reported.
    reported: Map<(Value, bool), Vec<Block>>,
}

impl Reporter<'_> {
    /// Whether a pointer can only be computed from the root's parameters.
    fn is_argument(&self, pointer: Value, seen: &mut Set<Value>) -> bool {
        let (base, program) = (pointer.gep_base(), self.activity.facts.program);
        let sources = match base.op() {
            _ if base.is_constant() => return base.is_zero(),
            _ if !seen.insert(base) || (base.is_parameter() && base.function() == self.root) => return true,
            _ if base.is_parameter() => program.arguments_for(base).into_iter().map(|it| it.1).collect(),
            Op::Phi | Op::Select => Vec::from_iter(base.operands().filter(|it| it.ty().is_pointer())),
            _ => return false,
        };
        sources.into_iter().all(|source| self.is_argument(source, seen))
    }

    /// Whether a value would have a derivative that counts, if it had any.
    fn is_used_as_real(&self, value: Value, seen: &mut Set<Value>) -> bool {
        let counts = |user: Value, seen: &mut Set<Value>| match Shape::of(self.activity.facts.program, user) {
            Shape::Arithmetic(operands) => operands.iter().any(|it| it.1 == value) && self.is_used_as_real(user, seen),
            Shape::Move(_) | Shape::Opaque(Callee::Partials(_)) => self.is_used_as_real(user, seen),
            shape => matches!(shape, Shape::Store | Shape::Return | Shape::Call(_)),
        };
        seen.insert(value) && value.users().into_iter().any(|user| counts(user, seen))
    }

    fn is_suspect(&self, access: &Access) -> bool {
        let (facts, at) = (self.activity.facts, access.at);
        let is_read_alone = |object| !access.writes && facts.object(object).is_apart;
        let may_be_any =
            |(object, _)| (facts.origin(object).is_unmarked() && !is_read_alone(object)) || object == ObjectId::MARKED;
        let moves_reals = match Shape::of(facts.program, at) {
            Shape::Load => at.ty().is_real() && !facts.program.context_of(at).is_inactive,
            Shape::Store => at.operand(0).ty().is_real(),
            Shape::Effect(Effect::Copy | Effect::Fill(_)) => true,
            _ => at.is_call(),
        };
        moves_reals
            && facts.referents(access.start).any(may_be_any)
            && (access.writes || !self.is_argument(access.start, &mut Set::default()))
            && (at.op() != Op::Load || self.is_used_as_real(at, &mut Set::default()))
    }

    /// What to report of an access, unless something like it has been.
    fn stretch(&mut self, access: Access, is_exact: bool) -> Option<Stretch> {
        let (program, base) = (self.activity.facts.program, access.start.gep_base());
        let (cfg, block, module) = (program.cfg(access.at.function()), access.at.block(), program.module);
        let mut is_new = |key: Value, home: Block| {
            let homes = self.reported.entry((key, access.writes)).or_default();
            let is_new = !homes.iter().any(|&known| known.function() == home.function() && cfg.dominates(known, home));
            homes.extend(is_new.then_some(home));
            is_new
        };
        let own_loop = cfg.loop_of(block).filter(|&id| !cfg.is_invariant(access.start, id));
        if is_exact && own_loop.is_none() {
            let bytes = |builder: Builder| builder.resize_int(access.bytes, module.int(64), false);
            return is_new(access.start, block).then(|| Stretch {
                before: access.at,
                start: access.start,
                bytes: bytes(Builder::before(access.at)),
                base,
            });
        }
        // The first access of a loop stands for its neighbours.
        if !is_new(base, block) {
            return None;
        }
        let foreseen = || self.stretches.of(program, access, true).or_else(|| self.stretches.first_of(program, access));
        is_exact.then(foreseen).flatten().or_else(|| {
            let is_fixed = |at: &Value| at.op() == Op::Gep && at.operands().skip(1).all(Value::is_constant);
            let chain = std::iter::successors(Some(access.start), |at| (at.op() == Op::Gep).then(|| at.operand(0)));
            let start = Vec::from_iter(chain).into_iter().rev().take_while(|at| *at == base || is_fixed(at)).last()?;
            let is_spared = |&id: &_| cfg.is_invariant(start, id) && cfg.dominates(block, cfg.latch(id));
            let before = cfg.loops_around(block).take_while(is_spared).last().map(|id| cfg.preheader(id).terminator());
            Some(Stretch { before: before.unwrap_or(access.at), start, bytes: module.i64(1), base })
        })
    }

    fn report(&mut self, before: Value, name: &str, arguments: &[Value], doubtful: Option<Value>) {
        let builder = Builder::before(before);
        let call = runtime::call(&builder, name, &[&[builder.module.pointer().poison()], arguments].concat());
        self.reports.insert(call, doubtful);
    }

    fn is_threaded(&self, at: Value) -> Value {
        self.root.module().bool(self.activity.facts.program.context_of(at).is_threaded)
    }

    fn report_suspect(&mut self, access: Access, count: usize) {
        let (facts, module) = (self.activity.facts, self.root.module());
        let Some(Stretch { before, start, bytes, base }) = self.stretch(access, !facts.is_coarse()) else { return };
        let verb = if access.writes { "writes" } else { "reads" };
        let error = Diagnostic::new(format!("this {verb} marked memory through a pointer that has no shadow"))
            .trail(facts.program.trail(access.at))
            .step(self.request.position.clone(), "the memory is marked here")
            .help("mark that pointer too, with a shadow that overlaps in the same way, or let it point at a copy");
        let [count, writes, message] =
            [module.i64(count as i64), module.bool(access.writes), module.text(&format!("{error}\n"))];
        let is_doubtful = facts.may_point_to(base, |origin| origin.is_marked() || origin.is_own());
        let arguments = [count, start, bytes, writes, module.bool(!is_doubtful), message];
        self.report(before, "marks_avoid", &arguments, is_doubtful.then_some(base));
    }

    /// Declares the marked memory. Returns the objects whose size is not known, each with its number.
    fn begin(&mut self, extents: &[Value]) -> (usize, Map<ObjectId, i64>) {
        let (facts, module, parameters) = (self.activity.facts, self.root.module(), self.root.parameters());
        let is_marked = |&index: &usize| self.request.marked.iter().any(|marked| marked.index == index);
        let pointers = (0..parameters.len()).filter(|&index| parameters[index].ty().is_pointer());
        let (mut marked, unmarked): (Vec<usize>, Vec<usize>) = pointers.partition(is_marked);
        let (first, mut open) = (self.root.entry().first(), Map::default());
        let builder = Builder::before(first);
        let pairs = marked.iter().flat_map(|&one| unmarked.iter().map(move |&other| [one, other]));
        let equal = pairs.map(|[one, other]| {
            let is_same = builder.compare(IntTest::Equal, parameters[one], parameters[other]);
            builder.binary(Op::And, is_same, builder.any(parameters[one]))
        });
        let is_shared = equal.fold(module.bool(false), |any, next| builder.binary(Op::Or, any, next));
        let is_same = |one: Value, other: Value| facts.referents(one).eq(facts.referents(other));
        marked.retain(|&index| !extents.iter().any(|extent| is_same(extent.operand(0), parameters[index])));
        let count = marked.len() + extents.len();
        let marks = builder.slot(module.int(64).array(WORDS[0] + WORDS[1] * count as u64));
        builder.clear(marks, module.i64(8 * (WORDS[0] + WORDS[1] * count as u64) as i64));
        self.report(first, "marks_begin", &[marks, is_shared], None);
        for (&index, number) in marked.iter().zip(0..) {
            let arguments =
                [module.i64(number), parameters[index], module.i64(1), module.bool(true), module.bool(false)];
            self.report(first, "marks_add", &arguments, None);
            open.extend(facts.referents(parameters[index]).map(|(object, _)| (object, number)));
        }
        for (&extent, number) in extents.iter().zip(marked.len() as i64..) {
            let (start, no) = (extent.operand(0), module.bool(false));
            // A container whose shadow has no storage is a constant.
            let is_doubtful = self.activity.may_lack_shadow(start);
            let arguments = [module.i64(number), start, extent.operand(1), no, module.bool(is_doubtful)];
            self.report(extent, "marks_add", &arguments, is_doubtful.then_some(start));
        }
        let is_free = |&at: &Value| matches!(Shape::of(facts.program, at), Shape::Effect(Effect::Free));
        for free in facts.program.live_instructions().filter(is_free).collect::<Vec<_>>() {
            if facts.may_point_to(free.operand(0), Origin::is_marked) {
                self.report(
                    free,
                    "marks_forget",
                    &[self.is_threaded(free), module.i64(count as i64), free.operand(0)],
                    None,
                );
            }
        }
        // A loop may be run again after this function has returned.
        for end in self.root.blocks().into_iter().map(Block::terminator).filter(|end| end.op() == Op::Ret) {
            self.report(end, "marks_begin", &[module.pointer().zero(), module.bool(false)], None);
        }
        (count, open)
    }
}

/// Adds the tests, if anything needs one. The analyses stay valid.
pub fn report_paths(activity: &Activity, request: &Request) -> Reports {
    let (facts, program) = (activity.facts, activity.facts.program);
    let root = program.functions().nth(facts.site.is_split.into()).expect("a stub has a callee");
    let (reports, stretches, reported) = Default::default();
    let mut reporter = Reporter { activity, request, root, reports, stretches, reported };
    let accesses = Vec::from_iter(program.live_instructions().flat_map(|at| accesses_of(facts, at)));
    let suspects = Vec::from_iter(accesses.iter().copied().filter(|access| reporter.is_suspect(access)));
    let marks_memory = facts.objects().any(|object| object != ObjectId::MARKED && facts.origin(object).is_marked());
    if suspects.is_empty() || !marks_memory {
        return Reports::default();
    }
    let is_extent = |at: &Value| at.calls(EXTENT) && facts.may_point_to(at.operand(0), |origin| origin.is_marked());
    let (count, open) = reporter.begin(&Vec::from_iter(program.live_instructions().filter(is_extent)));
    suspects.into_iter().for_each(|access| reporter.report_suspect(access, count));
    for access in accesses {
        let number = match Vec::from_iter(facts.referents(access.start))[..] {
            [(object, _)] => open.get(&object),
            _ => None,
        };
        if let Some((&number, Stretch { before, start, bytes, .. })) =
            number.and_then(|it| Some((it, reporter.stretch(access, true)?)))
        {
            reporter.report(
                before,
                "marks_reach",
                &[reporter.is_threaded(before), program.module.i64(number), start, bytes],
                None,
            );
        }
    }
    reporter.reports
}

impl Lineariser<'_, '_> {
    pub(super) fn complete_report(&mut self, call: Value) {
        let Some(&doubtful) = self.shared.reports.get(&call) else { return };
        call.set_operand(0, self.context);
        self.draft.common.insert(call);
        // Without a twin, nothing tells whether this is the marked path itself. Each lane has a twin of its own.
        if let Some(pointer) = doubtful
            && self.twin(pointer, Channel::Link).is_some()
            && self.shared.width == Width::Scalar
        {
            call.set_operand(HAS_NO_SHADOW, self.place(pointer).is_none);
        }
    }
}
