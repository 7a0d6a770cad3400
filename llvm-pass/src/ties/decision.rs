//! Has the run decide the ties that no proof does. Only a tie leaves the program's own path, to ask for a trial.
//!
//! The answer may send it down the general side, and may leave something to mend at the site's end. A doubt is handed to
//! `DOUBT` with the tie's witness.

use super::cancellation::{cancel_behind, differences_that_may_cancel};
use super::comparisons::{Form, Tie};
use super::convergence::{self, Convergence};
use super::influence::{Influence, Kind};
use super::magnitudes::fraction_of;
use super::mending::{Mending, places_in_memory};
use super::outline::{Side, demoted, outline};
use super::question::{self, Leniency, Place, Question, TAKE_GENERAL, VERDICT};
use super::sandbox::Sandbox;
use super::scans::{self, Scan};
use super::singularities::Singularity;
use super::sites::{Site, build_general};
use super::witness::Witnesses;
use super::{Settings, detour};
use crate::diagnostic::{Diagnostic, GAP};
use crate::ir::{Builder, Cfg, Evolution, Function, IntTest, Map, Op, OrderedSet, Real, Set, Type, Value};
use crate::prepare::Program;
use crate::rules::{Asked, DOUBT, MOVES};

/// All sides together may have this many instructions for each of the program, and a few more. Later ties are in doubt.
const COPIES: usize = 6;
const FEW_INSTRUCTIONS: usize = 20_000;

const REMEDIES: &str = "start from a point beside the tie, or give the function a rule with AD_PARTIAL or AD_RULE; \
    if the side taken has the slope that you want, write AD_ACCEPT_TIES(function), or compile with --ad-accept-ties";

/// What has to be built for a site while the blocks are still as they were.
struct Survey {
    general: Value,
    is_tied: Value,
    side: Option<Side>,
    places_in_memory: Vec<(Value, Place)>,
    convergence: Option<Convergence>,
    /// An instruction that runs before the site, and once before each time that its end does.
    start: Value,
}

struct Decisions<'a> {
    program: &'a Program<'a>,
    settings: &'a Settings<'a>,
    witnesses: Witnesses<'a>,
    /// For each comparison, the ties whose constants it may test.
    earlier: Map<Value, Vec<Tie>>,
    has_long_double: bool,
}

fn is_accepted(program: &Program, at: Value, seen: &mut Set<Function>) -> bool {
    let callers =
        || at.function().callers().into_iter().filter(|call| program.instances.contains_key(&call.function()));
    at.frames().iter().any(|frame| program.library.accepts_ties(frame))
        || !seen.insert(at.function())
        || (callers().next().is_some() && callers().all(|call| is_accepted(program, call, seen)))
}

fn as_double(builder: &Builder, value: Value) -> Value {
    builder.resize_real(value, builder.module.real(Real::Double))
}

fn call_marker(builder: &Builder, name: &str, result: Type, arguments: &[Value]) -> Value {
    let call = builder.call_named(name, result, arguments);
    call.callee().inspect(|callee| callee.limit_effects(false));
    call
}

fn build_doubt(builder: &Builder, witness: Value, answer: Value) {
    call_marker(builder, DOUBT, builder.module.void(), &[witness, builder.extract(answer, question::DOUBT)]);
}

fn start_of(cfg: &Cfg, site: &Site, is_tied: Value) -> Value {
    let common = cfg.common_dominator(site.first.block(), site.end.block());
    let is_once = |block: &_| cfg.loop_of(*block).is_none_or(|id| cfg.contains(id, site.end.block()));
    let start = std::iter::successors(Some(common), |&block| cfg.dominator(block)).find(is_once).expect("the entry is");
    if start == site.first.block() { is_tied } else { start.terminator() }
}

fn survey(influence: &Influence, sites: &[Site], settings: &Settings) -> Vec<Survey> {
    let program = influence.activity.facts.program;
    let roots = Vec::from_iter(sites.iter().map(|site| build_general(site.root, &site.ties, site.first)));
    let mut budget = FEW_INSTRUCTIONS + COPIES * program.functions().map(Function::size).sum::<usize>();
    let mut sandbox = Sandbox::new(influence, settings.passes);
    let side = |(site, &[general, _]): (&Site, &[Value; 2])| {
        budget = budget.checked_sub(site.region_instructions().take(budget + 1).count())?;
        Some(outline(&mut sandbox, site, general))
    };
    let sides = Vec::from_iter(sites.iter().zip(&roots).map(side));
    sandbox.complete();
    let places = Vec::from_iter(sites.iter().map(|site| places_in_memory(influence, site)));
    let mut evolutions = Map::default();
    let complete = |(((site, [general, is_tied]), side), places_in_memory): (((&Site, [Value; 2]), _), _)| {
        let (cfg, function) = (program.cfg(site.first.function()), site.first.function());
        let evolution = evolutions.entry(function).or_insert_with(|| Evolution::new(function));
        let (convergence, start) = (convergence::watch(program, evolution, site), start_of(cfg, site, is_tied));
        Survey { general, is_tied, side, places_in_memory, convergence, start }
    };
    sites.iter().zip(roots).zip(sides).zip(places).map(complete).collect()
}

fn located(program: &Program, settings: &Settings, at: Value, error: &str) -> Diagnostic {
    let error = Diagnostic::new(error).trail(program.trail(at));
    error.step(settings.request.position.clone(), "the derivative is requested here").help(REMEDIES)
}

/// Gives the models of libraries the errors with which they stop, at ties of their own or for other reasons.
pub fn complete_errors(program: &Program, settings: &Settings) {
    let calls = |asked| {
        Vec::from_iter(program.functions().flat_map(Function::call_sites).filter(|&it| Asked::by(it) == Some(asked)))
    };
    for call in calls(Asked::Place) {
        call.replace_uses(program.module.text(&format!("{}\n", Diagnostic::new(GAP).trail(program.trail(call)))));
    }
    for call in calls(Asked::Error) {
        let error = located(program, settings, call, &call.operand(0).as_text().unwrap_or_default());
        let is_accepted = settings.accepts_ties || is_accepted(program, call, &mut Set::default());
        call.replace_uses(if is_accepted { call.ty().zero() } else { program.module.text(&format!("{error}\n")) });
    }
}

impl Decisions<'_> {
    fn accepts(&self, at: Value) -> bool {
        self.settings.accepts_ties || is_accepted(self.program, at, &mut Set::default())
    }

    fn question<'q>(&self, at: Value, error: &str) -> Question<'q> {
        Question {
            error: located(self.program, self.settings, at, error),
            side: None,
            places: &[],
            order: self.settings.order,
            is_single: false,
            has_long_double: self.has_long_double,
            ends_loop: false,
        }
    }

    fn earlier_ties(&self, site: &Site) -> Vec<Tie> {
        site.ties.iter().flat_map(|tie| &self.earlier[&tie.comparison.call]).copied().collect()
    }

    fn is_constant(&mut self, builder: &Builder, site: &Site) -> Value {
        let operands = site.ties.iter().flat_map(|tie| [tie.tested, tie.against]);
        let mut constants = Vec::from_iter(operands.map(|it| self.witnesses.is_constant(builder, it, 8)));
        for earlier in self.earlier_ties(site) {
            let is_constant = [earlier.tested, earlier.against].map(|it| self.witnesses.is_constant(builder, it, 8));
            let is_constant = builder.binary(Op::And, is_constant[0], is_constant[1]);
            constants.push(builder.binary(Op::Or, is_constant, builder.not(earlier.is_met(builder))));
        }
        constants.into_iter().reduce(|all, next| builder.binary(Op::And, all, next)).expect("a site has a tie")
    }

    /// Builds whether a tie is worth a trial.
    fn is_due(&mut self, builder: &Builder, site: &Site, convergence: Option<Convergence>, witness: Value) -> Value {
        let is_constant = self.is_constant(builder, site);
        let module = builder.module;
        let moves = if self.settings.has_one_tangent {
            call_marker(builder, MOVES, module.int(1), &[witness])
        } else {
            module.bool(true)
        };
        let excuses = [is_constant].into_iter().chain(convergence.map(|it| it.is_sure));
        excuses.fold(moves, |due, excuse| builder.binary(Op::And, due, builder.not(excuse)))
    }

    /// Builds when a doubt is to be dropped. `x >= 0` and `x <= 0` both hold at 0, as a rule on purpose, and a value that
    /// is merely within rounding of the tie may well have converged to it. A fraction jumps at 0 in any case.
    fn leniency(&self, builder: &Builder, site: &Site, at: Value, convergence: Option<Convergence>) -> Value {
        let may_wrap = |tie: &Tie| !tie.comparison.is_equality() && fraction_of(tie.tested).is_some();
        let is_heeded = |tie: &&Tie| !(self.accepts(at) || (tie.form == Form::Opposed && tie.holds) || may_wrap(tie));
        let exact = site.ties.iter().filter(is_heeded).map(|tie| tie.is_met_exactly(builder));
        let is_excused =
            builder.not(exact.fold(builder.module.bool(false), |any, next| builder.binary(Op::Or, any, next)));
        let is_excused = convergence.map_or(is_excused, |it| builder.binary(Op::Or, is_excused, it.is_likely));
        let otherwise = match site.ties.iter().any(|tie| self.witnesses.may_be_one(tie.equal_values())) {
            true if self.settings.may_reverse() => Leniency::IfLongOrJump,
            true => Leniency::IfLong,
            false => Leniency::Never,
        };
        let [always, otherwise] = [Leniency::Always, otherwise].map(|it| builder.module.i32(it as i64));
        builder.select(is_excused, always, otherwise)
    }

    /// The compared values of the first tie that is met, and a witness of all that are.
    fn testimony(&mut self, builder: &Builder, site: &Site) -> [Value; 3] {
        let mut all = [builder.module.real(Real::Double).zero(); 3];
        let mix = |new, old: Value| builder.binary(Op::FAdd, new, builder.binary(Op::FMul, old, old.ty().number(0.71)));
        // Without added slopes, nothing tells an iteration that was cut short from one that always ends there.
        let is_iteration = self.settings.order > 1 && site.test_of_convergence().is_some();
        for tie in site.ties.iter().rev() {
            let is_met = if site.ties.len() == 1 { builder.module.bool(true) } else { tie.is_met(builder) };
            let own = [tie.comparison.left, tie.comparison.right, self.witnesses.of_tie(builder, tie, is_iteration)];
            let [left, right, witness] = own.map(|it| as_double(builder, it));
            let sum = mix(witness, all[2]);
            all = [0, 1, 2].map(|index| builder.select(is_met, [left, right, sum][index], all[index]));
        }
        for earlier in self.earlier_ties(site) {
            let witness = as_double(builder, self.witnesses.of_tie(builder, &earlier, is_iteration));
            let sum = mix(witness, all[2]);
            all[2] = builder.select(earlier.is_met(builder), sum, all[2]);
        }
        all
    }

    fn ask(&mut self, site: &Site, survey: Survey) -> Option<Mending> {
        let (module, tie, side) = (self.program.module, site.ties[0], survey.side.as_ref());
        let at = Some(tie.comparison.call).filter(|call| !call.frames().is_empty()).unwrap_or(site.first);
        let offsets = side.iter().flat_map(|side| side.outputs.iter().copied());
        let outputs =
            site.outputs.iter().copied().zip(offsets).filter(|it| it.0.kind != Kind::Exact && it.0.value != site.root);
        let (outputs, mut places): (Vec<_>, Vec<_>) =
            outputs.map(|(it, offset)| (it, Place { ty: it.ty, kind: it.kind, offset: Some(offset) })).unzip();
        let in_memory = survey.places_in_memory.iter().filter(|_| side.is_some());
        places.extend(in_memory.clone().map(|it| it.1));
        let spellings = OrderedSet::from_iter(site.ties.iter().map(|tie| tie.comparison.spelling()));
        let error = format!(
            "a tie hides the slope here: `{}` compares {GAP}, and the side that it takes has not the slope of the points nearby",
            Vec::from_iter(spellings).join("` or `")
        );
        let (is_single, ends_loop) = (tie.tested.ty().real() == Some(Real::Single), site.repeats());
        let question = Question { side, places: &places, is_single, ends_loop, ..self.question(at, &error) };

        let (builder, at_start) = (Builder::before(site.first), Builder::before(survey.start));
        let root = builder.store(site.root, builder.slot(site.root.ty())).address();
        let builder = detour(site.first, survey.is_tied);
        let [left, right, witness] = self.testimony(&builder, site);
        let builder = detour(builder.block().terminator(), self.is_due(&builder, site, survey.convergence, witness));
        let variable = |ty: Type| at_start.store(ty.zero(), at_start.slot(ty)).address();
        let verdict = variable(module.int(32));
        let leniency = self.leniency(&builder, site, at, survey.convergence);
        let (inputs, addresses) = (side.iter().flat_map(|side| side.inputs.keys().copied()), in_memory.map(|it| it.0));
        let arguments = [leniency, builder.load(module.int(32), verdict), left, right].into_iter().chain(inputs);
        let answer =
            builder.call(question.define(site.first.function()), &Vec::from_iter(arguments.chain(addresses.clone())));
        build_doubt(&builder, witness, answer);

        let said = builder.extract(answer, VERDICT);
        let chosen =
            builder.select(builder.compare(IntTest::Equal, said, module.i32(TAKE_GENERAL)), survey.general, site.root);
        builder.store(chosen, root);
        let root = Builder::before(site.first).load(site.root.ty(), root);
        site.uses().for_each(|user| user.replace_operand(site.root, root));
        if places.is_empty() {
            return None;
        }
        // The answer stays in memory, where it is no burden to the program's own path.
        let builder = detour(builder.block().terminator(), builder.any(said));
        let keep = |value: Value| builder.store(value, variable(value.ty())).address();
        builder.store(said, verdict);
        let answer = builder.store(answer, builder.slot(answer.ty())).address();
        let (leaves, addresses) =
            (question.leaves().iter().copied().map(keep).collect(), addresses.map(keep).collect());
        Some(Mending { verdict, answer, leaves, outputs, addresses })
    }

    fn doubt(&mut self, singularity: &Singularity) {
        let (module, value) = (self.program.module, singularity.value);
        let at = singularity.stated.unwrap_or(value);
        if self.accepts(at) {
            return;
        }
        let (question, before) = (self.question(at, &singularity.error()), at.next().expect("a terminator follows"));
        let builder = detour(before, singularity.is_met(&Builder::before(before)));
        let [witness, value] = [self.witnesses.of_zero(&builder, value), value].map(|it| as_double(&builder, it));
        let arguments = [module.i32(Leniency::Never as i64), module.i32(0), value, value.ty().zero()];
        let answer = builder.call(question.define(before.function()), &arguments);
        build_doubt(&builder, witness, answer);
    }
}

/// Returns the scans of loops that still lack their plain copies.
pub fn decide_when_running(
    influence: &Influence,
    sites: &[Site],
    singular: &[Singularity],
    earlier: Map<Value, Vec<Tie>>,
    settings: &Settings,
) -> Vec<Scan> {
    let (facts, program) = (influence.activity.facts, influence.activity.facts.program);
    let differences = settings.may_reverse().then(|| differences_that_may_cancel(facts));
    let surveys = survey(influence, sites, settings);
    // Each end gets a mark, which stays just before it whatever is put in between. An outer site's comes last.
    let mark = |site: &Site| Builder::before(site.end).freeze(program.module.bool(false));
    let ends = Vec::from_iter(sites.iter().rev().map(mark));
    let has_long_double = program.live_instructions().any(|at| at.ty().real() == Some(program.module.long_double()));
    let mut decisions = Decisions {
        program,
        settings,
        earlier,
        has_long_double,
        witnesses: Witnesses::new(facts, settings.may_reverse()),
    };
    let conditions = |(site, survey): (&Site, &Survey)| {
        let builder = Builder::before(site.first);
        [survey.is_tied, builder.binary(Op::And, survey.is_tied, builder.not(decisions.is_constant(&builder, site)))]
    };
    let scans = scans::plan(facts, &Vec::from_iter(sites.iter().zip(&surveys).map(conditions)));
    let asked = sites.iter().zip(surveys).zip(ends.into_iter().rev());
    let mendings = Vec::from_iter(asked.filter_map(|((site, survey), end)| Some((decisions.ask(site, survey)?, end))));
    singular.iter().for_each(|singularity| decisions.doubt(singularity));
    if let Some(differences) = differences {
        cancel_behind(influence, decisions.witnesses.ends, differences);
    }
    let mended = OrderedSet::from_iter(mendings.iter().flat_map(|it| &it.0.outputs).map(|output| output.value));
    let variables = Map::from_iter(mended.into_iter().map(|value| (value, demoted(value))));
    mendings.iter().for_each(|(mending, end)| mending.apply(&variables, *end));
    scans
}
