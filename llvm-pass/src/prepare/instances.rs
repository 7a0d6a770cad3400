//! Builds the private copies for one request from templates: inlines from the root down, and clones the rest.

use super::dispatch::Dispatch;
use super::templates::{Optimised, Templates};
use super::{Instance, Program, checks, iterators, normal_form, stretches, temporaries, time_loops, unwinding};
use crate::diagnostic::{Checked, Diagnostic};
use crate::ir::{Builder, Cfg, Function, Map, Note, OrderedMap, OrderedSet, Set, Value};
use crate::request::{Mode, Request};
use crate::runtime;
use crate::runtime::Operation;

/// The instructions that a request may add by inlining, and then by cloning a function for a single call. Past both,
/// a function has one copy, so the work stays linear in the size of the program.
const INLINING_BUDGET: usize = 3000;
const CLONING_BUDGET: usize = 3000;
/// Under a memory budget, the root's calls outside loops may add this many more, so that nested time loops can merge.
const TIME_LOOP_BUDGET: usize = 50_000;

const CLEAN: &str = "sroa,early-cse<memssa>,sccp,simplifycfg";
/// Full unrolling lets small arrays live in registers. Nothing vectorises yet. `gvn` is left out, since it passes
/// loaded values from one iteration to the next, which makes iterations depend on each other.
const OPTIMISE: &str = "loop-mssa(licm<no-allowspeculation>,loop-rotate,licm),simplifycfg,\
    loop(indvars,loop-deletion,loop-unroll-full),sroa,early-cse<memssa>,sccp,instsimplify,loop-mssa(licm),adce,simplifycfg";

/// What a copy inherits from the calls that lead to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Context {
    /// Under `AD_INACTIVE`.
    pub is_inactive: bool,
    /// Only its type says that an indirect call may lead here, so what is wrong with it waits until it runs.
    pub is_guessed: bool,
    /// Within a parallel region.
    pub is_threaded: bool,
}

/// Replaces an inner request by a call of its derivative.
pub type MeetRequest<'a> = &'a dyn Fn(Value) -> Checked<()>;

pub struct Preparation<'a> {
    pub(super) templates: &'a Templates<'a>,
    meet: MeetRequest<'a>,
    pub(super) instances: OrderedMap<Function, Context>,
    shared: Map<(Function, Context), Function>,
    /// The copies that need no optimising, and for the others the template that they were made from.
    pub(super) optimised: Set<Function>,
    origins: Map<Function, Function>,
    /// For each copy that a call was bound to, the function that it had called.
    originals: Map<Function, Function>,
    pub(super) dispatch: Dispatch,
    pub(super) shares_guesses: bool,
    finished: usize,
    inlining_budget: usize,
    cloning_budget: usize,
    time_loop_budget: usize,
    has_memory_budget: bool,
    /// Whether parallel regions are restated for one thread.
    pub is_serial: bool,
    /// Whether an exception can be caught within the request. If not, all unwinding is a dead end.
    catches: bool,
}

impl<'a> Preparation<'a> {
    /// Starts from a copy of `target`, in which the parameters given are constants.
    pub fn new(templates: &'a Templates, meet: MeetRequest<'a>, target: Function, known: &[(usize, Value)]) -> Self {
        let root = templates.of(target).function.duplicate();
        known.iter().for_each(|&(index, constant)| root.parameters()[index].replace_uses(constant));
        Preparation {
            templates,
            meet,
            instances: OrderedMap::from_iter([(
                root,
                Context { is_threaded: root.module().is_for_device(), ..Context::default() },
            )]),
            shared: Map::default(),
            optimised: Set::default(),
            origins: Map::default(),
            originals: Map::default(),
            dispatch: Dispatch::default(),
            shares_guesses: false,
            finished: 0,
            inlining_budget: INLINING_BUDGET,
            cloning_budget: CLONING_BUDGET,
            time_loop_budget: 0,
            has_memory_budget: false,
            is_serial: false,
            catches: false,
        }
    }

    /// Makes the time loop one of the root's outermost loops, if it can.
    pub fn expect_memory_budget(&mut self) {
        (self.has_memory_budget, self.time_loop_budget) = (true, TIME_LOOP_BUDGET);
    }

    pub fn expects_checkpoints(&self) -> bool {
        self.has_memory_budget || self.templates.library.module.function(runtime::CHECKPOINT).is_some()
    }

    /// Lowers `least_left` to the cost of each callee that the budget leaves out.
    fn inline_round(&mut self, function: Function, least_left: &mut usize) -> bool {
        let (cfg, is_root, mut changed) = (Cfg::new(function), self.instances.len() == 1, false);
        let live = function.call_sites().into_iter().filter(|call| self.catches || cfg.is_live(call.block()));
        for (call, depth) in Vec::from_iter(live.map(|call| (call, cfg.depth(call.block())))) {
            let Some((body, call)) = self.templates.body_for(call) else { continue };
            let template = self.templates.of(body);
            // The root is a stub, and its one callee is not copied anywhere else.
            let cost = if is_root && self.inlining_budget == INLINING_BUDGET { 1 } else { template.size };
            let may_hold_time_loop = is_root && depth == 0 && (2..=self.time_loop_budget).contains(&cost);
            let budget = if may_hold_time_loop { &mut self.time_loop_budget } else { &mut self.inlining_budget };
            if cost > *budget {
                *least_left = cost.min(*least_left);
            } else if self.templates.inline(call, template) {
                *budget -= cost;
                changed = true;
            }
        }
        changed
    }

    fn meet_inner_requests(&self, function: Function, context: Context) -> Checked<bool> {
        let requests = function.call_sites().into_iter().filter(|&call| Request::of(call).is_some());
        let requests: Vec<Value> = requests.flat_map(|call| self.templates.copy_scalars(call, false)).collect();
        for &call in &requests {
            match (self.meet)(call) {
                Err(errors) if context.is_guessed => {
                    Operation::Stop
                        .build(&Builder::before(call), &[function.module().text(&format!("{}\n", errors[0]))]);
                    call.replace(call.ty().poison());
                }
                result => result?,
            }
        }
        Ok(!requests.is_empty())
    }

    fn optimise(&mut self, function: Function, context: Context) -> Checked<()> {
        let (mut is_as_it_was, mut least_left) = (true, usize::MAX);
        loop {
            is_as_it_was &= !(self.is_serial && super::serial::serialise(function));
            self.templates.passes.run(function, CLEAN);
            iterators::simplify(function, &self.templates.passes);
            // Inner requests wait for the inlining, which may tell them what they differentiate.
            if !self.inline_round(function, &mut least_left) && !self.meet_inner_requests(function, context)? {
                break;
            }
            is_as_it_was = false;
        }
        self.templates.restate(function);
        self.templates.passes.run(function, OPTIMISE);
        iterators::simplify_loops(function, &self.templates.passes);
        if checks::hoist_checks(function, &self.templates.passes) {
            self.templates.passes.run(function, "simplifycfg");
            self.templates.passes.run(function, OPTIMISE);
        }
        // Unrolling may have shown more constants.
        super::stop_at_roundings(function);
        if let Some(&template) = self.origins.get(&function).filter(|_| is_as_it_was) {
            let optimised = Optimised { function: function.duplicate(), least_left };
            self.templates.optimised.borrow_mut().insert((template, context, self.catches), optimised);
        }
        Ok(())
    }

    /// Points a call at a private copy of its callee, if that has a body. The targets of indirect calls are never
    /// cloned, since each clone would bring new indirect calls.
    pub(super) fn bind(&mut self, call: Value, mut context: Context, may_clone: bool) {
        if call.callee().is_some_and(|callee| self.instances.contains_key(&callee)) {
            return;
        }
        let Some((body, call)) = self.templates.body_for(call) else { return };
        let template = self.templates.of(body);
        context.is_inactive |= call.callee().is_some_and(|callee| self.templates.library.is_inactive(callee));
        context.is_threaded |= body.note(Note::Team).is_some();
        let takes_pointers = call.arguments().iter().any(|argument| argument.ty().is_pointer());
        let is_own = may_clone && takes_pointers && !template.is_recursive && template.size <= self.cloning_budget;
        let other = Context { is_guessed: context.is_guessed ^ self.shares_guesses, ..context };
        let instance = match self.shared.get(&(body, context)).or(self.shared.get(&(body, other))) {
            Some(&shared) if !is_own => shared,
            shared => {
                self.cloning_budget -= if shared.is_some() { template.size } else { 0 };
                let instance = self.copy_of(template.function, context);
                self.add_instance(instance, context);
                self.shared.insert((body, context), instance);
                self.originals.insert(instance, body);
                instance
            }
        };
        call.set_callee(instance);
        call.copy_abi_attributes(*instance);
    }

    /// A template into which nothing was inlined need not be optimised again, so long as nothing would be now.
    fn copy_of(&mut self, template: Function, context: Context) -> Function {
        let known = self.templates.optimised.borrow().get(&(template, context, self.catches)).copied();
        let ready = known.filter(|known| self.inlining_budget < known.least_left && !self.is_serial);
        let copy = ready.map_or(template, |ready| ready.function).duplicate();
        self.optimised.extend(ready.map(|_| copy));
        self.origins.insert(copy, template);
        copy
    }

    fn cut_long_stretches(&mut self, function: Function, context: Context) {
        let pieces = if self.templates.target.is_native { stretches::cut_long_stretches(function) } else { Vec::new() };
        if !pieces.is_empty() {
            self.templates.passes.run(function, "unreachableblockelim");
        }
        for piece in pieces {
            self.optimised.insert(piece);
            self.add_instance(piece, context);
        }
    }

    pub(super) fn add_instance(&mut self, instance: Function, context: Context) {
        if context.is_inactive {
            // An outer request meets this copy instead of the original.
            instance.set_note(Note::Inactive, "");
        }
        if context.is_threaded {
            instance.set_note(Note::Threaded, "");
        }
        self.instances.insert(instance, context);
    }

    fn bind_calls(&mut self, function: Function, context: Context) {
        if self.catches {
            unwinding::make_ordinary(function, |old, new| self.dispatch.follow_replacement(old, new));
        }
        // Unwinding is live by now, and what is still a dead end must keep calling the originals.
        let calls = Cfg::new(function).live_instructions().into_iter().filter(|at| at.is_call());
        calls.for_each(|call| self.bind(call, context, !self.dispatch.has_begun()));
    }

    /// Makes copies until every direct call that needs one has one.
    pub fn complete(&mut self) -> Checked<()> {
        while let Some((&function, &context)) = self.instances.get_index(self.finished) {
            if !self.optimised.contains(&function) {
                self.optimise(function, context)?;
            }
            self.cut_long_stretches(function, context);
            self.finished += 1;
            let is_first_catch = !self.catches && unwinding::catches(function);
            self.catches |= is_first_catch;
            for index in if is_first_catch { 0 } else { self.finished - 1 }..self.finished {
                let (&function, &context) = self.instances.get_index(index).expect("it is finished");
                self.bind_calls(function, context);
            }
        }
        Ok(())
    }

    /// Puts a stub before the root, which becomes a function like any other.
    pub fn enclose(&mut self) {
        let (&root, &context) = self.instances.first().expect("there is a root");
        let stub = root.sibling("stub", root.global_type());
        let builder = Builder::at_end(stub.add_block());
        builder.ret(Some(builder.call(root, &stub.parameters())));
        self.instances.shift_insert(0, stub, context);
    }

    /// The copies as they are now.
    pub fn program(&self) -> Program<'a> {
        let instance = |(&function, &context)| (function, Instance { context, cfg: Cfg::new(function) });
        let library = self.templates.library;
        let instances = self.instances.iter().map(instance).collect();
        Program {
            module: library.module,
            target: self.templates.target,
            library,
            instances,
            first_calls: Default::default(),
        }
    }

    /// Has the calls among these instructions call no copy. A dispatcher or a piece gets a plain twin.
    fn unbind(&self, instructions: Vec<Value>) {
        for call in instructions.into_iter().filter(|at| at.is_call()) {
            let Some(instance) = call.callee().filter(|callee| self.instances.contains_key(callee)) else { continue };
            call.set_callee(self.originals.get(&instance).copied().unwrap_or_else(|| {
                let twin = instance.duplicate();
                self.unbind(twin.call_sites());
                twin
            }));
        }
    }

    /// For a function whose branches were simplified after its calls were bound, so that it may have new dead ends.
    pub fn unbind_dead_ends(&self, function: Function) {
        let cfg = Cfg::new(function);
        self.unbind(function.call_sites().into_iter().filter(|call| !cfg.is_live(call.block())).collect());
    }

    pub fn finish(&self, mode: Mode) -> Result<Program<'a>, Diagnostic> {
        let (mut spine, mut next) =
            (OrderedSet::from_iter(self.instances.keys().take(self.has_memory_budget.into()).copied()), 0);
        while let Some(&function) = spine.get_index(next) {
            time_loops::merge_time_loops(function, &self.templates.passes, |callee| {
                self.instances.contains_key(&callee)
            });
            let cfg = Cfg::new(function);
            let outside_loops = cfg.live_instructions().into_iter().filter(|at| cfg.depth(at.block()) == 0);
            let is_serial = |callee: &Function| self.instances.get(callee).is_some_and(|context| !context.is_threaded);
            spine.extend(outside_loops.filter_map(Value::callee).filter(is_serial));
            next += 1;
        }
        for &function in self.instances.keys() {
            normal_form::normalise(function, &self.templates.passes, mode == Mode::Reverse || self.catches)?;
        }
        self.instances.keys().take(1).for_each(|&root| temporaries::lengthen_lives(root, mode));
        Ok(self.program())
    }
}
