//! What each call means to a function that runs several times. "Don't know" is a doubt, which the driver answers.

use crate::analysis::{Fact, Facts, ObjectId, Origin, thrown_destructor};
use crate::ir::{Builder, Cfg, Function, Note, Op, OrderedMap, OrderedSet, Value};
use crate::prepare::Callee;
use crate::request::{ArrayRule, flags};
use crate::rules::{Effect, Row, World, Written, is_listed, is_output, world_of, written_by};

/// As in `runtime/jacobians/watch.h`.
const UNSURVEYED: i64 = 1;
pub(super) const UNRECORDED: i64 = 2;
const THREADED: i64 = 4;

/// The memory that a call of a library writes, if that is one range, which is all that it does or gives.
pub(super) fn extent_of(call: Value) -> Option<[Value; 2]> {
    let is_simple = matches!(world_of(call), World::Draws | World::Guard | World::Private);
    let is_scan = matches!(Row::of_call(call)?.effect, Some(Effect::Scan(_)));
    match (is_simple && !is_scan).then(|| written_by(call, &Builder::before(call)))??[..] {
        [Written::Range(range)] => Some(range),
        _ => None,
    }
}

/// What later runs need of a call that they leave out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Answer {
    None,
    /// Its result, and the bytes of `extent_of`.
    Values,
    /// The Fortran array that it fills.
    Elements,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Act {
    /// Only the first run makes it.
    Once(Answer),
    /// Starts (1) or ends (-1) the initialisation of a C++ static that is constant, which then stays initialised.
    Guard(i64),
    /// Its own effects are those of `extent_of`, or on memory that does not outlast the run.
    Plain,
    Doubt(i64),
}

pub(super) struct Acts<'a> {
    facts: &'a Facts<'a>,
    pub all: OrderedMap<Value, Act>,
    /// The variables that the function behind a rule writes by name.
    pub variables: Vec<(Value, Value)>,
    pub doubts: i64,
    /// The first instruction with the worst doubt.
    pub doubted: Option<Value>,
    pub is_provisional: bool,
    seeds: bool,
}

fn is_named(call: Value, names: &str) -> bool {
    call.callee().is_some_and(|callee| is_listed(&callee.name(), names))
}

/// The call that starts a chain of output, such as `out << a << b`.
fn start_of_chain(call: Value) -> Value {
    call.arguments().first().filter(|stream| stream.is_call()).map_or(call, |&stream| start_of_chain(stream))
}

impl<'a> Acts<'a> {
    pub fn new(facts: &'a Facts<'a>) -> Acts<'a> {
        let (all, variables) = Default::default();
        let mut acts = Acts { facts, all, variables, doubts: 0, doubted: None, is_provisional: false, seeds: false };
        for at in facts.program.live_instructions() {
            let act = acts.judge(at);
            acts.all.extend(act.map(|act| (at, act)));
            if let Some(Act::Doubt(doubts)) = act {
                acts.doubt(at, doubts);
            }
            acts.seeds |= world_of(at) == World::Seeds;
        }
        // A string frees its characters unseen, and they look like any other unmarked memory.
        let writes_text = |at: Value| match at.op() {
            Op::Store => facts.size_of(at.operand(0)) == 1 && acts.may_be_unmarked(at.operand(1)),
            _ => is_named(at, "llvm.mem*") && acts.may_be_unmarked(at.operand(0)),
        };
        let is_of_string =
            |&(&call, &act): &(&Value, &Act)| act == Act::Plain && is_named(call, "_ZNSt7__cxx11* _ZNSs*");
        let string = acts.all.iter().find(is_of_string).map(|(&call, _)| call);
        if let Some(call) = string.filter(|_| facts.program.live_instructions().any(writes_text)) {
            acts.doubt(call, UNRECORDED);
        }
        if acts.doubts != 0 && facts.program.functions().any(|function| function.note(Note::Team).is_some()) {
            acts.doubts |= THREADED;
        }
        acts.is_provisional |= acts.all.values().any(|act| matches!(act, Act::Once(_) | Act::Doubt(_)));
        acts
    }

    fn doubt(&mut self, at: Value, doubts: i64) {
        if (UNSURVEYED | doubts) & !self.doubts != 0 {
            (self.doubts, self.doubted) = (self.doubts | UNSURVEYED | doubts, Some(at));
        }
    }

    /// Whether later runs leave out a call that is `Once`. Code that cannot be seen may use the same file or seed.
    pub fn skips(&self, call: Value) -> bool {
        let is_undone = world_of(call) == World::AtExit && self.doubts & UNRECORDED == 0;
        self.doubts == 0 || is_undone || (world_of(call) == World::Draws && !self.seeds && self.doubts & THREADED == 0)
    }

    fn may_be_unmarked(&self, address: Value) -> bool {
        self.facts.may_point_to(address, |origin| origin == Origin::Unmarked)
    }

    pub fn may_outlast(&self, address: Value) -> bool {
        self.facts.may_point_to(address, Origin::is_old)
    }

    fn judge(&mut self, at: Value) -> Option<Act> {
        let (facts, program) = (self.facts, self.facts.program);
        let is_threaded = program.context_of(at).is_threaded;
        if !at.is_call() {
            let is_atomic = matches!(at.op(), Op::AtomicRmw | Op::CmpXchg) || (at.op() == Op::Store && at.is_atomic());
            let is_shared = is_atomic && !is_threaded && self.may_outlast(at.operand((at.op() == Op::Store).into()));
            return is_shared.then_some(Act::Doubt(UNRECORDED));
        }
        match program.callee(at) {
            Callee::Body(_) | Callee::Scalar(_) => None,
            // The models of Fortran provide for final procedures wherever a type only shows at run time.
            Callee::Indirect if !facts.is_open(at) || at.call_note(Note::Runtime).is_some() => None,
            Callee::Indirect => {
                self.is_provisional = true;
                // What is left of it stops the program if it is given anything active.
                let is_active =
                    |it: Value| (it.ty().is_real() && facts.varies(it)) || facts.may_point_to(it, Origin::is_marked);
                (!at.arguments().into_iter().any(is_active)).then(|| self.judge_unknown(at))
            }
            Callee::Applied | Callee::Partials(_) => self.judge_rule(at),
            Callee::Known(effect) => match self.judge_known(at, effect)? {
                Act::Once(Answer::Values | Answer::Elements) if is_threaded => Some(Act::Doubt(0)),
                Act::Guard(_) if is_threaded => Some(Act::Doubt(UNRECORDED)),
                act => Some(act),
            },
            _ if !at.may_write() || is_named(at, "__adcc_* __kmpc_* omp_*") => None,
            Callee::Inactive(_) | Callee::Unknown => Some(self.judge_unknown(at)),
        }
    }

    /// It could free what it is given or has handed out, and putting that back would spoil the heap.
    fn judge_unknown(&self, call: Value) -> Act {
        let is_data = |argument: Value| {
            argument.ty().is_pointer()
                && self.facts.may_point_to(argument, |origin| !matches!(origin, Origin::Constant(_) | Origin::Code(_)))
        };
        Act::Doubt(if call.ty().is_pointer() || call.arguments().into_iter().any(is_data) { UNRECORDED } else { 0 })
    }

    /// Whether the static that a guard stands for may hold a real that varies.
    fn guards_active(&self, guard: Value) -> bool {
        let (facts, name) = (self.facts, guard.name().replacen("_ZGV", "_Z", 1));
        let is_guarded = |&object: &ObjectId| matches!(facts.origin(object), Origin::Variable(it) if it.name() == name);
        let held = facts.reachable(facts.objects().filter(is_guarded).map(|it| facts.stand_in(it))).into_iter();
        held.filter(|&object| facts.origins(object).any(Origin::is_own))
            .any(|object| facts.object(object).contents.any(|fact| matches!(fact, Fact::Real(_))))
    }

    fn judge_known(&self, call: Value, effect: Effect) -> Option<Act> {
        let (world, start) = (world_of(call), start_of_chain(call));
        let is_in_memory = || is_named(start, "_Z*") && !self.may_outlast(start.operand(0));
        let writes_outside = |(index, argument): (usize, Value)| {
            let is_const = index == 0 && is_named(call, "_ZNK*");
            argument.ty().is_pointer() && !call.only_reads_argument(index) && !is_const && self.may_outlast(argument)
        };
        Some(match effect {
            _ if is_output(call) && is_output(start) && !is_in_memory() => Act::Once(Answer::None),
            _ if is_named(call, "_FortranARandomNumber") => Act::Once(Answer::Elements),
            _ if matches!(world, World::Draws | World::Seeds | World::AtExit | World::File) => {
                Act::Once(Answer::Values)
            }
            _ if matches!(world, World::Stateful | World::Unit) => Act::Doubt(0),
            _ if world == World::Lock || thrown_destructor(call).is_some() => Act::Doubt(UNRECORDED),
            _ if world == World::Guard && !self.guards_active(call.operand(0)) => {
                Act::Guard(if is_named(call, "__cxa_guard_acquire") { 1 } else { -1 })
            }
            Effect::WriteText | Effect::WriteObject | Effect::Scan(_) if world != World::Runtime => match () {
                () if extent_of(call).is_some() => Act::Plain,
                () if call.arguments().into_iter().enumerate().any(writes_outside) => Act::Doubt(UNRECORDED),
                () if world == World::Private || (world == World::Input && is_named(call, "_Z*")) => Act::Plain,
                () => Act::Doubt(0),
            },
            _ => return None,
        })
    }

    /// A rule lists what its function does with its arguments. Its code shows the rest.
    fn judge_rule(&mut self, call: Value) -> Option<Act> {
        let (facts, callee) = (self.facts, call.callee()?);
        if ArrayRule::is_stated_by(callee) {
            let rule = ArrayRule::of(call);
            let has_state = |array: &crate::request::Array| array.is(flags::HANDLE) && self.may_outlast(array.start);
            if rule.has(flags::REMOTE) || rule.arrays.iter().any(has_state) {
                return Some(Act::Doubt(UNRECORDED));
            }
        }
        let (mut reached, mut next) = (OrderedSet::<Function>::from_iter([callee]), 0);
        let (mut variables, mut uses_heap, mut is_unseen) = (OrderedSet::default(), false, false);
        while let Some(&function) = reached.get_index(next) {
            is_unseen |= function.is_declaration() && call.may_write();
            let body = if function.is_declaration() { Vec::new() } else { Cfg::new(function).live_instructions() };
            for at in body.into_iter().filter(|at| at.may_write()) {
                let is_variable = |it: &Value| it.is_global_variable() && !it.is_read_only();
                variables.extend(at.operands().map(Value::gep_base).filter(is_variable));
                match at.is_call().then(|| facts.program.library.callee(at)) {
                    Some(Callee::Body(_) | Callee::Applied | Callee::Partials(_)) => reached
                        .extend(at.callee().filter(|it| it.note(Note::Runtime).is_none() && !it.is_declaration())),
                    Some(Callee::Known(Effect::Allocate(_) | Effect::Free)) => uses_heap = true,
                    Some(Callee::Known(effect)) => is_unseen |= self.judge_known(at, effect).is_some(),
                    None | Some(Callee::Scalar(_)) => {}
                    Some(_) => is_unseen |= !at.calls(crate::request::CALLEE),
                }
            }
            next += 1;
        }
        // Such a variable may point at a block that has been freed by the time it is put back.
        if (uses_heap || is_unseen) && !variables.is_empty() || variables.iter().any(|it| it.is_thread_local()) {
            return Some(Act::Doubt(UNRECORDED));
        }
        self.variables.extend(variables.into_iter().map(|variable| (call, variable)));
        is_unseen.then_some(Act::Doubt(0))
    }
}
