//! Takes one request through every stage.

use super::entry::Derivative;
use super::pullback;
use crate::analysis::{Activity, Facts, Overwrites, Precision, Undoing, add_indirect_targets, judge, named_by};
use crate::diagnostic::{Checked, Diagnostic, Remark};
use crate::forward::{
    Arrivals, Reports, Settings, Storage, TapeSites, linearise, raises_doubts, report_paths, watch_arrivals,
};
use crate::ir::{Function, Map, Note, OrderedSet, Type, Value};
use crate::options::{Inspection, Options, Planning};
use crate::prepare::{Callee, Preparation, Program, Templates, can_serialise, choose_by_threads};
use crate::request::{Marked, Mode, Request, Role, Site, Width};
use crate::restructure::{Input, REWRITES, clean_up};
use crate::reverse;
use crate::reverse::Checkpoints;
use crate::runtime::Operation;
use crate::ties;
use crate::watch;
use std::cell::RefCell;
use std::rc::Rc;

/// How deep requests may nest. The code can triple with each level.
const DEEPEST_NESTING: usize = 16;

/// In instructions.
const LARGEST_WITH_TWIN: usize = 30_000;

/// Everything that a derivative depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    request: Request,
    target: Function,
    /// The arguments that are known functions.
    functions: Vec<(usize, Value)>,
    site: Site,
    /// How many requests are around this one.
    depth: usize,
    variant: Variant,
}

/// What a request hands down to those inside it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Variant {
    /// Whether this is the derivative for one thread.
    is_serial: bool,
    /// Whether inner requests settle the ties that only outer ones move.
    settles_outer_ties: bool,
}

impl Key {
    fn is_outermost(&self) -> bool {
        self.depth == 0
    }
}

/// The functions that a request's stub names, those that it is given, and its marks.
type Subject = (Vec<Function>, Vec<(usize, Value)>, Vec<Marked>);

#[derive(Clone, Copy)]
struct Met {
    function: Function,
    is_provisional: bool,
}

pub struct Engine<'a> {
    options: &'a Options,
    pub templates: &'a Templates<'a>,
    sites: TapeSites,
    pub report: RefCell<Vec<String>>,
    precisions: RefCell<Map<Subject, Rc<Precision>>>,
    /// `None` while a request is being met.
    met: RefCell<Map<Key, Option<Checked<Met>>>>,
}

/// Whether a request reverses parallel regions, and is small enough to be derived a second time.
fn gains_from_serial_twin(key: &Key, program: &Program) -> bool {
    let reverses =
        || key.request.mode == Mode::Reverse || program.live_instructions().any(|at| at.performs(Operation::TeamJoin));
    let is_plain = key.is_outermost() && !key.variant.is_serial && !key.site.is_split && Role::of(key.target).is_none();
    is_plain
        && program.functions().any(|function| function.note(Note::Team).is_some())
        && program.functions().map(Function::size).sum::<usize>() <= LARGEST_WITH_TWIN
        && program.live_instructions().all(can_serialise)
        && reverses()
}

impl<'a> Engine<'a> {
    pub fn new(options: &'a Options, templates: &'a Templates<'a>) -> Engine<'a> {
        Engine {
            options,
            templates,
            sites: TapeSites::default(),
            report: RefCell::default(),
            precisions: RefCell::default(),
            met: RefCell::default(),
        }
    }

    /// Replaces a request by a call of its derivative. Says whether other files could still change that.
    pub fn meet(&self, call: Value) -> Checked<bool> {
        self.meet_for(call, Variant::default())
    }

    fn meet_for(&self, call: Value, variant: Variant) -> Checked<bool> {
        let request = Request::of(call).expect("the call is a request");
        let (target, operands) =
            (call.operand(0).as_function().expect("a request names its target"), call.arguments().split_off(1));
        let depth = self.met.borrow().values().filter(|met| met.is_none()).count();
        let is_known = |(_, operand): &(usize, Value)| operand.as_function().is_some();
        let functions = operands.iter().copied().enumerate().filter(is_known).collect();
        let key = Key { request: request.clone(), target, functions, site: Site::of(call, &request), depth, variant };
        if key.site.is_split && !key.is_outermost() {
            let error = Diagnostic::new("a request that is split in two cannot be differentiated again");
            return Err(error
                .at(request.position)
                .help("inside another request, make one whole reverse request")
                .into());
        }
        let known = self.met.borrow().get(&key).cloned();
        let met = match known {
            Some(Some(met)) => met,
            None if depth < DEEPEST_NESTING => {
                self.met.borrow_mut().insert(key.clone(), None);
                let ty = call.ty().function(&operands.iter().map(|operand| operand.ty()).collect::<Vec<_>>());
                let located =
                    |error: Diagnostic| error.step(request.position.clone(), "the derivative is requested here");
                let met = self.derive(&key, ty).map_err(|errors| errors.into_iter().map(located).collect());
                self.met.borrow_mut().insert(key, Some(met.clone()));
                met
            }
            _ => {
                let error =
                    Diagnostic::new(format!("requests nest without end here, or more than {DEEPEST_NESTING} deep"));
                Err(error.at(request.position).help("the order of a derivative must be known at compile time").into())
            }
        }?;
        call.supersede(call.similar_call(met.function.global_type(), *met.function, &operands));
        Ok(met.is_provisional)
    }

    fn derive(&self, key: &Key, ty: Type) -> Checked<Met> {
        let request = &key.request;
        let is_provisional = std::cell::Cell::new(false);
        let meet_inner = |call: Value| {
            self.meet_for(call, key.variant).map(|inner| is_provisional.set(is_provisional.get() | inner))
        };
        let mut preparation = Preparation::new(self.templates, &meet_inner, key.target, &key.functions);
        preparation.is_serial = key.variant.is_serial;
        if request.mode == Mode::Reverse && !key.site.is_split && self.budget(key).is_some() {
            preparation.expect_memory_budget();
        }
        // What was too tangled for one request is so for the next of the same function, in whichever mode.
        let subject = (named_by(key.target), key.functions.clone(), request.marked.clone());
        let first = if self.options.merges_objects { Precision::lowest() } else { Precision::default() };
        let precision = Rc::clone(self.precisions.borrow_mut().entry(subject).or_insert(first.into()));
        add_indirect_targets(&mut preparation, request, &key.site, key.target, &precision)?;
        crate::prepare::recognise_arguments(preparation.program().root(), request);
        if self.settle_ties(key, &preparation, &precision).is_err() {
            return self
                .derive(&Key { variant: Variant { settles_outer_ties: true, ..key.variant }, ..key.clone() }, ty);
        }
        if let Some(role) = Role::of(key.target) {
            let watched =
                watch::instrument(&mut preparation, &self.templates.passes, role, request, &key.site, &precision);
            is_provisional.set(is_provisional.get() | watched.is_provisional);
            if role == Role::Survey {
                let is_provisional = is_provisional.get() || self.templates.used_weak_body();
                return Ok(Met { function: watched.survey(ty), is_provisional });
            }
        }
        if key.site.is_split {
            preparation.enclose();
        }
        let mut program = preparation.finish(request.mode)?;
        if key.site.is_split {
            pullback::write_first_contents(&program);
        }
        self.print("prepared", program.root());
        let has_serial_twin = gains_from_serial_twin(key, &program);
        crate::prepare::restate_threads(&program, request.width == Width::Dependence);
        let is_clever = self.options.plan == Planning::Auto;
        if is_clever && request.mode == Mode::Reverse {
            reverse::find_last_stores(&program, request);
        }
        // These serve a CPU's vectors, and a thread of a device is one lane already.
        let program_is_for_device = program.module.is_for_device();
        let (mut rewrites, mut remarks) = (REWRITES.iter().filter(|_| is_clever && !program_is_for_device), Vec::new());
        loop {
            let facts = Facts::new(&program, request, &key.site, &precision, is_clever && !program_is_for_device);
            let (activity, overwrites) = (Activity::new(&facts, request.mode), Overwrites::new(&facts));
            let may_batch = key.is_outermost() && request.width == Width::Scalar;
            let input = Input {
                activity: &activity,
                overwrites: &overwrites,
                may_batch,
                has_budget: self.budget(key).is_some(),
                caution: self.templates.passes.caution,
            };
            let mut changes =
                rewrites.by_ref().take_while(|_| !facts.is_coarse()).map(|rewrite| rewrite(&input, &mut remarks));
            let Some(changed) = changes.find(|changed| !changed.is_empty()) else {
                let met = self.synthesise(key, ty, &activity, overwrites, remarks, is_provisional.get())?;
                return Ok(if has_serial_twin && is_clever { self.with_serial_twin(key, ty, met) } else { met });
            };
            changed.into_iter().for_each(|function| clean_up(function, &self.templates.passes));
            program = preparation.program();
        }
    }

    /// What is wrong with the twin, or worth a remark, has been said of the first derivative.
    fn with_serial_twin(&self, key: &Key, ty: Type, met: Met) -> Met {
        let report = self.report.take();
        let twin = self.derive(&Key { variant: Variant { is_serial: true, ..key.variant }, ..key.clone() }, ty);
        self.report.replace(report);
        twin.map_or(met, |twin| Met { function: choose_by_threads(met.function, twin.function), ..met })
    }

    fn settle_ties(
        &self,
        key: &Key,
        preparation: &Preparation,
        precision: &Precision,
    ) -> Result<(), ties::LeftByInner> {
        let is_plain_forward = key.request.mode == Mode::Forward && key.request.width == Width::Scalar;
        let settings = ties::Settings {
            request: &key.request,
            site: &key.site,
            precision,
            passes: &self.templates.passes,
            order: key.depth + 1,
            accepts_ties: self.options.accepts_ties,
            // All runs of a driver must take the same way.
            has_one_tangent: is_plain_forward && key.is_outermost() && Role::of(key.target).is_none(),
            is_served: key.variant.settles_outer_ties,
        };
        ties::settle(preparation, &settings)?;
        if key.variant.settles_outer_ties && !key.is_outermost() && key.request.mode == Mode::Reverse {
            let site = &Site { all_may_vary: true, ..key.site.clone() };
            ties::settle(preparation, &ties::Settings { site, ..settings })?;
        }
        Ok(())
    }

    /// The budget of an inner request is not its own, since the outer one keeps what it computes.
    fn budget(&self, key: &Key) -> Option<u64> {
        self.options.memory.filter(|_| key.is_outermost())
    }

    /// To the request around it, an inner one is part of the function.
    fn inspection(&self, key: &Key, program: &Program) -> Option<Inspection> {
        let applies = |inspection: &Inspection| match inspection {
            Inspection::Rounding => key.request.mode == Mode::Reverse && key.request.width == Width::Scalar,
            Inspection::Nan => key.request.width != Width::Dependence,
            Inspection::Profile => true,
        };
        let can_report = program.target.is_native && !program.module.is_for_device();
        self.options.inspection.filter(applies).filter(|_| key.is_outermost() && can_report)
    }

    /// Adds the IR of a function, and of all that it calls outside the runtime, to the report.
    fn print(&self, stage: &str, root: Function) {
        let (mut reached, mut next) = (OrderedSet::from_iter(self.options.prints_stages.then_some(root)), 0);
        while let Some(&function) = reached.get_index(next) {
            self.report.borrow_mut().push(format!("; {stage}\n{:?}\n", *function));
            let callees = function.call_sites().into_iter().filter_map(Value::callee);
            reached.extend(callees.filter(|it| !it.is_declaration() && it.note(Note::Runtime).is_none()));
            next += 1;
        }
    }

    fn add_to_report(&self, request: &Request, remarks: Vec<Remark>) {
        let place = |(position, _): &Remark| {
            position.split(':').map(|part| (part.parse().unwrap_or(0u64), part.to_owned())).collect::<Vec<_>>()
        };
        let mut remarks: Vec<_> = remarks.into_iter().collect::<OrderedSet<_>>().into_iter().collect();
        remarks.sort_by_key(place);
        let mode = if request.mode == Mode::Forward { "forward" } else { "reverse" };
        let heading = [(request.position.clone(), format!("the plan of this {mode} request:"))];
        self.report
            .borrow_mut()
            .extend(heading.into_iter().chain(remarks).map(|(position, text)| format!("{position}: remark: {text}")));
    }

    fn synthesise(
        &self,
        key: &Key,
        ty: Type,
        activity: &Activity,
        mut overwrites: Overwrites,
        mut remarks: Vec<Remark>,
        is_provisional: bool,
    ) -> Checked<Met> {
        let (facts, program) = (activity.facts, activity.facts.program);
        let (request, memory) = (&key.request, self.budget(key));
        if self.options.report && !facts.precision.is_full() {
            let merged = facts.objects().filter(|&object| facts.object(object).is_merged).count();
            let text = format!(
                "the pointers are too tangled to follow closely, so {merged} objects keep their derivatives by address"
            );
            self.report.borrow_mut().push(format!("{}: remark: {text}", request.position));
        }
        self.print("restructured", program.root());
        let mut verdict = judge(activity, &self.options.stage);
        if !verdict.errors.is_empty() {
            return Err(verdict.errors);
        }
        verdict.undoing = Undoing::new(activity, key.site.is_split)?;
        let calls = || program.functions().flat_map(Function::call_sites);
        let is_open = calls().any(|call| matches!(program.callee(call), Callee::Indirect) && facts.is_open(call));
        let may_unwind = calls().any(|call| {
            call.may_unwind() && call.callee().is_none_or(|callee| !program.instances.contains_key(&callee))
        });

        if self.options.report {
            remarks.extend(activity.blurring_writes());
        }
        let named_bytes = facts.named_bytes();
        if key.site.is_split {
            pullback::expect_changes(facts, &mut overwrites);
        }
        let preaccumulates = self.options.plan == Planning::Auto && !self.options.skips_preaccumulation;
        let storage = Storage::choose(facts, self.options, key.is_outermost(), key.site.is_split);
        // What a Rust closure has captured is constant.
        let is_checked = key.is_outermost() && program.target.is_native && !key.target.name().starts_with("_R");
        let reports = if is_checked { report_paths(activity, request) } else { Reports::default() };
        let inspection = self.inspection(key, program);
        let has_doubts = raises_doubts(activity) || inspection == Some(Inspection::Nan);
        // A driver looks for doubts in its own arrays.
        let arrivals = if has_doubts && (key.site.is_split || !key.site.is_driven) {
            watch_arrivals(activity)
        } else {
            Arrivals::default()
        };
        let settings = Settings {
            width: request.width,
            storage,
            reports,
            arrivals,
            preaccumulates,
            is_outermost: key.is_outermost(),
            inspection,
            position: &request.position,
        };
        let linearised = linearise(activity, overwrites, &verdict, &self.sites, settings)?;
        let (signature, variables) = (linearised.sweeps[0].signature.clone(), linearised.variables.clone());
        self.print("linearised", linearised.sweeps[0].function);
        remarks.extend(linearised.remarks.iter().cloned());
        let asks_mirror = linearised.has_lookups || variables.iter().any(|&(_, is_bound)| is_bound);
        let halved = key.site.is_split.then(|| linearised.sweeps[1].signature.clone());
        let (body, budget) = match request.mode {
            Mode::Forward => (signature.callee, None),
            Mode::Reverse => {
                let checkpoints = match memory {
                    _ if key.site.is_split => Checkpoints::Never,
                    Some(_) => Checkpoints::WithinBudget,
                    None if key.is_outermost() && program.target.is_native => Checkpoints::IfShort,
                    None if key.is_outermost() && !program.module.is_for_device() => Checkpoints::Annotated,
                    None => Checkpoints::Never,
                };
                let transposed =
                    reverse::transpose(linearised, self.options, checkpoints, &self.sites, &self.templates.passes)?;
                self.print("transposed", transposed.function);
                remarks.extend(transposed.remarks);
                self.report.borrow_mut().extend(transposed.warnings.iter().map(Diagnostic::to_warning));
                let complaint =
                    transposed.tape_overflow.step(request.position.clone(), "the derivative is requested here");
                (transposed.function, Some((memory.unwrap_or(0), complaint)))
            }
        };
        if self.options.report && (request.mode == Mode::Reverse || !remarks.is_empty()) {
            self.add_to_report(request, remarks);
        }
        crate::forward::finish_regions(body, signature.arity, request.width.lanes());
        body.set_note(Note::Root, "");
        let function = body.sibling("request", ty);
        if let Some(asked) = named_by(key.target).first().filter(|_| program.target.is_native) {
            let mode = if request.mode == Mode::Forward { "forward" } else { "reverse" };
            body.set_name(&format!("{}.{mode}", asked.name()));
            function.set_name(&format!("{}.request", asked.name()));
        }
        let derivative = Derivative {
            request,
            marked_variables: &facts.site.variables,
            named_bytes,
            body,
            signature: &signature,
            variables: &variables,
            is_mirrored: storage == Storage::Mirror && asks_mirror,
            may_unwind,
            has_doubts,
            inspection,
            budget,
            is_native: program.target.is_native,
        };
        match halved {
            Some(signature) => pullback::define(&derivative, &signature, function),
            None => derivative.define(function),
        }
        watch::reveal_writes(key.target, function);
        Ok(Met { function, is_provisional: is_provisional || is_open || self.templates.used_weak_body() })
    }
}
