//! Has the run decide the ties that no proof does. Only a tie leaves the program's own path, to ask
//! `runtime/ties/trial.c` which side to take.
//!
//! If that is the general side, the special side's values are put in place at the site's end, with the slopes that have
//! arrived there. If the answer is a doubt, that is handed to `DOUBT` with the tie's witness.

use super::comparisons::{Form, Tie};
use super::influence::{Influence, Kind};
use super::outline::{Side, demoted, outline, temporaries};
use super::sandbox::Sandbox;
use super::sites::{Output, Site, build_general};
use super::witness::Witnesses;
use super::{Settings, detour, is_pure, operation, replace_operand};
use crate::diagnostic::Diagnostic;
use crate::ir::{
    Builder, Cfg, FloatTest, Function, IntTest, LoopId, Map, Note, Op, OrderedSet, Real, Set, Type, Value,
};
use crate::prepare::Program;
use crate::rules::{DOUBT, Marker, Term};
use crate::runtime;

/// All sides together may have this many instructions for each of the program, and a few more. Later ties are in doubt.
const COPIES: usize = 6;
const FEW_INSTRUCTIONS: usize = 20_000;
const MOST_PLACES: usize = 12;

/// Stands for the two values in a message.
const VALUES: char = '\u{1}';
const REMEDIES: &str = "start from a point beside the tie, or give the function a rule with AD_PARTIAL or AD_RULE; \
    if the side taken has the slope that you want, write AD_ACCEPT_TIES(function), or compile with --ad-accept-ties";

/// `enum leniency`
const STRICT: i64 = 0;
const NEVER_IN_DOUBT: i64 = 1;
const AS_WRITTEN: i64 = 2;

/// What a site may have to put right at its end.
struct Mending {
    /// The variables that hold whether the general side was taken, and then the special side's values.
    flips_left: Value,
    outputs: Vec<(Output, Value)>,
    /// For memory, also the address, which is null if nothing needs to be done.
    places: Vec<[Value; 2]>,
}

struct Decisions<'a> {
    program: &'a Program<'a>,
    settings: &'a Settings<'a>,
    witnesses: Witnesses<'a>,
}

/// What has to be found out while the blocks are still as they were.
struct Survey {
    roots: [Value; 2],
    side: Option<Side>,
    /// The addresses that are known at the tie, and that a side stores a real of this type to.
    places: Vec<(Value, Type)>,
    /// An instruction that runs once before the site's end, and before the site.
    start: Value,
    /// For a test of convergence: how many rounds its loop has had, and what the root is where that ends.
    convergence: Option<[Value; 2]>,
}

fn is_accepted(program: &Program, at: Value, seen: &mut Set<Function>) -> bool {
    let callers =
        || at.function().callers().into_iter().filter(|call| program.instances.contains_key(&call.function()));
    at.frames().iter().any(|frame| program.library.accepts_ties(frame))
        || !seen.insert(at.function())
        || (callers().next().is_some() && callers().all(|call| is_accepted(program, call, seen)))
}

/// Whether a value is a factor of a term that a loop multiplies on and on. Once 0, that stays 0, and its slope does not.
fn is_term_of_series(cfg: &Cfg, id: LoopId, value: Value) -> bool {
    fn factors(value: Value, found: &mut OrderedSet<Value>) {
        let count = match operation(value) {
            _ if !found.insert(value) => 0,
            Some("fmul") => 2,
            Some("fdiv" | "fneg" | "fabs") => 1,
            _ => usize::from(matches!(value.op(), Op::FpExt | Op::FpTrunc)),
        };
        (0..count).for_each(|index| factors(value.operand(index), found));
    }
    let of = |value: Value| {
        let mut found = OrderedSet::default();
        factors(value, &mut found);
        found
    };
    let own = of(value);
    cfg[id]
        .header
        .phis()
        .into_iter()
        .any(|phi| own.contains(&phi) && of(phi.incoming_from(cfg.latch(id))).contains(&phi))
}

/// An iteration that has come to its fixed point has slopes that have come with it, unless it started there.
fn count_rounds(cfg: &Cfg, site: &Site) -> Option<[Value; 2]> {
    let branch = site.region.as_ref().filter(|it| it.repeats() && it.branch.op() == Op::Br)?.branch;
    let (id, module) = (cfg.loop_of(branch.block())?, branch.function().module());
    let is_of_data = |tie: &Tie| tie.form == Form::Equality && tie.tested.op() == Op::Load && tie.against.is_constant();
    if site.ties.iter().any(|tie| is_of_data(tie) || is_term_of_series(cfg, id, tie.tested)) {
        return None;
    }
    let rounds = Builder::before(cfg[id].header.first()).phi(module.int(64));
    let next = Builder::before(cfg.latch(id).terminator()).binary(Op::Add, rounds, module.i64(1));
    for source in cfg[id].header.predecessors() {
        rounds.add_incoming(if cfg.contains(id, source) { next } else { module.i64(0) }, source);
    }
    Some([rounds, module.bool(!cfg.contains(id, branch.successors()[0]))])
}

fn is_known_at_tie(site: &Site, value: Value, depth: usize) -> bool {
    let is_made_of_known =
        || depth > 0 && is_pure(value) && value.operands().all(|it| is_known_at_tie(site, it, depth - 1));
    value != site.root && (!value.is_instruction() || !site.holds(value) || is_made_of_known())
}

fn build_at_tie(builder: &Builder, site: &Site, value: Value) -> Value {
    match value.is_instruction() && site.holds(value) {
        true => builder.copy_with(value, |operand| build_at_tie(builder, site, operand)),
        false => value,
    }
}

fn stores_to_mend(cfg: &Cfg, site: &Site) -> Vec<Value> {
    let (temporaries, mut addresses) = (temporaries(cfg, site), Set::default());
    let is_mendable = |at: &Value| {
        at.op() == Op::Store
            && at.accessed_type().is_real()
            && !temporaries.contains(&at.address().gep_base())
            && is_known_at_tie(site, at.address(), 6)
    };
    let place = |at: &Value| {
        (
            Vec::from_iter(
                Some(at.address())
                    .filter(|it| it.op() == Op::Gep)
                    .map_or(vec![at.address()], |it| it.operands().collect()),
            ),
            at.accessed_type(),
        )
    };
    site.region_instructions().filter(is_mendable).filter(|at| addresses.insert(place(at))).take(MOST_PLACES).collect()
}

fn as_double(builder: &Builder, value: Value) -> Value {
    builder.resize_real(value, builder.module.real(Real::Double))
}

fn build_doubt(builder: &Builder, witness: Value, doubt: Value) {
    let call = builder.call_named(DOUBT, builder.module.void(), &[witness, doubt]);
    call.callee().inspect(|callee| callee.limit_effects(false));
}

/// The function that asks the runtime. It takes the first members of a `struct question`, the side's inputs and the
/// addresses of the places. It returns a `struct answer`, the special side's outputs, and for each place its value and
/// whether that matters. To the analyses it is a call that only reads.
fn define_question(
    tie: Value,
    like: Function,
    side: Option<&Side>,
    outputs: &[(Type, Value)],
    places: &[Type],
) -> Function {
    let (module, inputs) = (like.module(), Vec::from_iter(side.iter().flat_map(|side| &side.inputs)));
    let (number, real, pointer, word) = (module.int(32), module.real(Real::Double), module.pointer(), module.int(64));
    let (head, answer) = ([number, number, real, real], [number, number, real]);
    let parameters = head.into_iter().chain(inputs.iter().map(|it| it.0.ty())).chain(places.iter().map(|_| pointer));
    let mended = outputs.iter().map(|it| it.0).chain(places.iter().flat_map(|&ty| [ty, module.int(1)]));
    let result = module.structure(&Vec::from_iter(answer.into_iter().chain(mended)));
    let function = module.add_function("__adcc_tie_question", result.function(&Vec::from_iter(parameters)));
    function.inherit(like);
    function.remove_note(Note::Team);
    function.limit_effects(true);
    ["noinline", "cold", "disable_sanitizer_instrumentation"].into_iter().for_each(|it| function.add_attribute(it));

    let (builder, mut given) = (Builder::at_end(function.add_block()), function.parameters());
    let (addresses, bytes) = (given.split_off(head.len() + inputs.len()), side.map_or(0, |side| side.record.bytes));
    let record = builder.slot(module.int(128).array(bytes / 16));
    builder.clear(record, module.i64(bytes as i64));
    for (value, (_, &offset)) in given.split_off(head.len()).into_iter().zip(inputs) {
        builder.store(value, builder.offset(record, offset)).set_alignment(1);
    }
    let in_record = outputs.iter().map(|&(ty, offset)| (ty, builder.offset(record, offset)));
    let all = Vec::from_iter(in_record.chain(places.iter().copied().zip(addresses)));
    let place = module.structure(&[pointer, word, pointer]);
    let (table, specials) =
        (builder.slot(place.array(all.len() as u64)), Vec::from_iter(all.iter().map(|it| builder.slot(it.0))));
    let entry = |index: usize| builder.element(place, table, module.i64(index as i64));
    for (index, (&(ty, address), &special)) in all.iter().zip(&specials).enumerate() {
        builder.store(builder.assemble(place, [address, module.i64(module.size_of(ty) as i64), special]), entry(index));
    }
    given.extend([record, table, module.i64(all.len() as i64)]);
    let question = module.structure(&Vec::from_iter(given.iter().map(|it| it.ty())));
    let [asked, answered] = [question, module.structure(&answer)].map(|ty| builder.slot(ty));
    builder.store(builder.assemble(question, given), asked);
    runtime::call(&builder, "tie_decide", &[tie, asked, answered]);

    let answered = builder.load(module.structure(&answer), answered);
    let mut results = Vec::from_iter((0..answer.len() as u64).map(|index| builder.extract(answered, index)));
    for (index, (&(ty, _), special)) in all.iter().zip(specials).enumerate() {
        results.push(builder.load(ty, special));
        results.extend((index >= outputs.len()).then(|| builder.any(builder.load(pointer, entry(index)))));
    }
    builder.ret(Some(builder.assemble(result, results)));
    function
}

impl<'a> Decisions<'a> {
    fn accepts(&self, at: Value) -> bool {
        self.settings.accepts_ties || is_accepted(self.program, at, &mut Set::default())
    }

    /// A `struct tie`.
    fn describe(&self, at: Value, error: &str, side: Option<&Side>, is_single: bool, ends_loop: bool) -> Value {
        let (module, position) = (self.program.module, self.settings.request.position.clone());
        let error =
            Diagnostic::new(error).trail(self.program.trail(at)).step(position, "the derivative is requested here");
        let message = format!("{}\n", error.help(REMEDIES));
        let (before, after) = message.split_once(VALUES).expect("each message has the values");
        let run = side.map_or(module.pointer().zero(), |side| *side.function);
        let numbers = [self.settings.order as i64, is_single.into(), ends_loop.into(), 0, 0].map(|it| module.i32(it));
        let state = module.int(64).array(3).zero();
        let fields = [module.text(before), module.text(after), run].into_iter().chain(numbers).chain([state]);
        module.add_variable("adcc.tie", module.constant_fields(&Vec::from_iter(fields)), 0)
    }

    fn leniency(&self, builder: &Builder, site: &Site, at: Value, convergence: Option<[Value; 2]>) -> Value {
        // `x >= 0` and `x <= 0` both hold at 0, as a rule on purpose.
        let overlaps = |tie: &Tie| tie.form == Form::Opposed && tie.holds;
        let least = if self.accepts(at) || site.ties.iter().all(overlaps) { NEVER_IN_DOUBT } else { STRICT };
        let [least, second, later] = [least, NEVER_IN_DOUBT, AS_WRITTEN].map(|it| builder.module.i32(it));
        let Some([rounds, ending]) = convergence else { return least };
        let is_round = |round: i64| builder.compare(IntTest::Equal, rounds, builder.module.i64(round));
        let by_round = builder.select(is_round(0), least, builder.select(is_round(1), second, later));
        builder.select(builder.compare(IntTest::Equal, site.root, ending), by_round, least)
    }

    /// The compared values of the first tie that is met, and a witness of all that are.
    fn testimony(&mut self, builder: &Builder, site: &Site) -> [Value; 3] {
        let mut all = [builder.module.real(Real::Double).zero(); 3];
        for tie in site.ties.iter().rev() {
            let is_met = if site.ties.len() == 1 { builder.module.bool(true) } else { tie.is_met(builder) };
            let own = [tie.comparison.left, tie.comparison.right, self.witnesses.of_tie(builder, tie)];
            let [left, right, witness] = own.map(|it| as_double(builder, it));
            let sum = builder.binary(Op::FAdd, witness, builder.binary(Op::FMul, all[2], witness.ty().number(0.71)));
            all = [0, 1, 2].map(|index| builder.select(is_met, [left, right, sum][index], all[index]));
        }
        all
    }

    fn ask(&mut self, site: &Site, survey: Survey) -> Mending {
        let (module, [general, is_tied], side) = (self.program.module, survey.roots, survey.side.as_ref());
        let (tie, head) = (site.ties[0], site.first.block());
        let at = Some(tie.comparison.call).filter(|call| !call.frames().is_empty()).unwrap_or(site.first);
        let error = format!(
            "a tie hides the slope here: `{}` compares {VALUES}, and the side that it takes has not the slope of the points nearby",
            tie.comparison.spelling()
        );
        let record = self.describe(at, &error, side, Kind::of(tie.tested.ty()) == Kind::Single, site.repeats());
        let offsets = side.iter().flat_map(|side| side.outputs.iter().copied());
        let outputs = Vec::from_iter(
            site.outputs.iter().copied().zip(offsets).filter(|it| it.0.kind != Kind::Exact && it.0.value != site.root),
        );
        let places = Vec::from_iter(survey.places.iter().map(|place| place.1));
        let typed = Vec::from_iter(outputs.iter().map(|&(output, offset)| (output.ty, offset)));
        let question = define_question(record, head.function(), side, &typed, &places);

        let (builder, at_start) = (detour(site.first, is_tied), Builder::before(survey.start));
        let variable = |ty: Type| at_start.store(ty.zero(), at_start.slot(ty)).address();
        let flips_left = variable(module.int(32));
        let ([left, right, witness], so_far) =
            (self.testimony(&builder, site), builder.load(module.int(32), flips_left));
        let addresses = Vec::from_iter(survey.places.iter().map(|place| place.0));
        let arguments = [self.leniency(&builder, site, at, survey.convergence), so_far, left, right].into_iter();
        let arguments =
            arguments.chain(side.iter().flat_map(|side| side.inputs.keys().copied())).chain(addresses.iter().copied());
        let answer = builder.call(question, &Vec::from_iter(arguments));
        let mut members = (0..).map(|index| builder.extract(answer, index));
        let mut next = || members.next().expect("it has no end");
        let chosen = builder.select(builder.any(next()), general, site.root);
        builder.store(next(), flips_left);
        build_doubt(&builder, witness, next());
        // The special side was that of the first tie.
        let keep = |value: Value| {
            let variable = variable(value.ty());
            builder.store(builder.select(builder.is_zero(so_far), value, builder.load(value.ty(), variable)), variable);
            variable
        };
        let outputs = outputs.into_iter().map(|it| (it.0, keep(next()))).collect();
        let places =
            addresses.into_iter().map(|it| [keep(next()), keep(builder.select(next(), it, it.ty().zero()))]).collect();

        let root = Builder::before(site.first.block().first()).phi(site.root.ty());
        root.add_incoming(site.root, head);
        root.add_incoming(chosen, builder.block());
        site.uses().for_each(|user| replace_operand(user, site.root, root));
        Mending { flips_left, outputs, places }
    }

    /// A length has no second derivative at 0, though a function of it may have, which the chain rule would lose.
    fn doubt_cone(&mut self, length: Value) {
        let (module, before) = (self.program.module, length.next().expect("a terminator follows"));
        let error =
            format!("a tie hides the second derivative here: this length is at its kink, where {VALUES} are equal");
        let question =
            define_question(self.describe(length, &error, None, false, false), length.function(), None, &[], &[]);
        let builder = Builder::before(before);
        let is_zero = Term::new(&builder, length).test(FloatTest::Equal, Term::new(&builder, length.ty().zero())).value;
        let (builder, zero) = (detour(before, is_zero), module.real(Real::Double).zero());
        let witness = as_double(&builder, self.witnesses.of_zero(&builder, length));
        let answer = builder.call(question, &[module.i32(STRICT), module.i32(0), zero, zero]);
        build_doubt(&builder, witness, builder.extract(answer, 2));
    }
}

impl Mending {
    /// `variables` hold the outputs of all sites.
    fn apply(&self, variables: &Map<Value, Value>, end: Value) {
        if self.outputs.is_empty() && self.places.is_empty() {
            return;
        }
        let (builder, module) = (Builder::before(end), end.function().module());
        let builder = detour(end, builder.any(builder.load(module.int(32), self.flips_left)));
        let mended = |builder: &Builder, special: Value, general: Value| {
            let special = builder.load(general.ty(), special);
            if general.ty().is_real() { Marker::Like.build(builder, &[special, general]) } else { special }
        };
        for &(Output { value, member, .. }, special) in &self.outputs {
            let whole = builder.load(value.ty(), variables[&value]);
            let part = mended(&builder, special, member.map_or(whole, |member| builder.extract(whole, member)));
            builder.store(member.map_or(part, |member| builder.insert(whole, part, member)), variables[&value]);
        }
        let last = builder.block().terminator();
        for &[special, address] in &self.places {
            let builder = Builder::before(last);
            let address = builder.load(module.pointer(), address);
            let builder = detour(last, builder.any(address));
            let general = builder.load(special.allocated_type(), address);
            let store = builder.store(mended(&builder, special, general), address);
            [general, store]
                .into_iter()
                .for_each(|access| access.set_alignment(module.alignment_of(general.ty().lane())));
        }
    }
}

fn survey(sandbox: &mut Sandbox, site: &Site, roots: [Value; 2], budget: &mut usize) -> Survey {
    let cfg = sandbox.influence.activity.facts.program.cfg(site.first.function());
    let size = site.region_instructions().take(*budget + 1).count();
    let side = budget.checked_sub(size).map(|left| {
        *budget = left;
        outline(sandbox, site, roots)
    });
    let common = cfg.common_dominator(site.first.block(), site.end.block());
    let is_once = |block: &_| cfg.loop_of(*block).is_none_or(|id| cfg.contains(id, site.end.block()));
    let start = std::iter::successors(Some(common), |&block| cfg.dominator(block)).find(is_once).expect("the entry is");
    let start = if start == site.first.block() { roots[1] } else { start.terminator() };

    Survey { roots, side, start, places: Vec::new(), convergence: None }
}

pub fn decide_when_running(influence: &Influence, sites: &[Site], cones: &[Value], settings: &Settings) {
    let (facts, program) = (influence.activity.facts, influence.activity.facts.program);
    let mut budget = FEW_INSTRUCTIONS + COPIES * program.functions().map(Function::size).sum::<usize>();
    let roots = Vec::from_iter(sites.iter().map(|site| build_general(site.root, &site.ties, site.first)));
    let mut sandbox = Sandbox::new(influence, settings.passes);
    let mut surveys =
        Vec::from_iter(sites.iter().zip(roots).map(|(site, roots)| survey(&mut sandbox, site, roots, &mut budget)));
    sandbox.complete();
    for (site, survey) in sites.iter().zip(&mut surveys) {
        let (cfg, builder) = (program.cfg(site.first.function()), Builder::before(site.first));
        let stores = if survey.side.is_some() { stores_to_mend(cfg, site) } else { Vec::new() };
        survey.places.extend(stores.iter().map(|it| (build_at_tie(&builder, site, it.address()), it.accessed_type())));
        survey.convergence = count_rounds(cfg, site);
    }

    // Each end gets a mark, which stays just before it whatever is put in between. An outer site's comes last.
    let mark = |site: &Site| Builder::before(site.end).freeze(program.module.bool(false));
    let ends = Vec::from_iter(sites.iter().rev().map(mark));
    let mut decisions = Decisions { program, settings, witnesses: Witnesses::new(facts) };
    let mendings = Vec::from_iter(sites.iter().zip(surveys).map(|(site, survey)| decisions.ask(site, survey)));
    cones
        .iter()
        .filter(|&&length| !decisions.accepts(length))
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|&it| decisions.doubt_cone(it));
    let mended = OrderedSet::from_iter(mendings.iter().flat_map(|it| &it.outputs).map(|it| it.0.value));
    let variables = Map::from_iter(mended.into_iter().map(|value| (value, demoted(value))));
    mendings.iter().rev().zip(ends).for_each(|(mending, end)| mending.apply(&variables, end));
}
