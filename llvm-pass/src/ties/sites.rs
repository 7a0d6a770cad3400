//! The places where the outcome of a tie is put to use, and what it decides there.

use super::comparisons::{Comparison, Form, Tie};
use super::conditions::is_logic;
use super::influence::{Influence, Kind};
use super::magnitudes::{Growth, magnitude_of};
use super::regions::{Region, Regions};
use super::{is_pure, operation};
use crate::analysis::Shape;
use crate::ir::{Block, Builder, Function, IntTest, Map, Op, OrderedMap, OrderedSet, Set, Type, Value};

/// How much arithmetic after the join is tried with the sides. A jump may vanish in it, as one of a sign does in a 0.
const LONGEST_TAIL: usize = 24;
const MOST_JOINS: usize = 16;
const LARGEST_SLICE: usize = 64;
const LONGEST_LOGIC: usize = 12;

/// A value that the sides may leave different, or a member of one.
#[derive(Clone, Copy)]
pub struct Output {
    pub value: Value,
    pub member: Option<u64>,
    pub ty: Type,
    pub kind: Kind,
}

pub struct Site {
    /// An integer that is computed from comparisons, and those of them that can tie.
    pub root: Value,
    pub ties: Vec<Tie>,
    /// The first use of the root, and the pure instructions from there to the branch or the end.
    pub first: Value,
    pub lead: Vec<Value>,
    pub region: Option<Region>,
    /// The phis of the join, and pure instructions after them.
    pub tail: Vec<Value>,
    /// The first instruction after all of those.
    pub end: Value,
    pub outputs: Vec<Output>,
}

/// A test such as `compare(x, y) < 0` treats the tie as it does one whole side, so it is a lone comparison.
fn is_singled_out(builder: &Builder, tie: &Tie) -> Value {
    let Some((comparison, funnel)) = tie.opposite else { return tie.is_met(builder) };
    let beyond = flipped(builder, funnel, &[Tie { comparison, opposite: None, ..*tie }], &mut Map::default());
    builder.compare(IntTest::Unequal, beyond, funnel)
}

/// What the integers that are computed from some ties would be on their general sides.
fn flipped(builder: &Builder, value: Value, ties: &[Tie], made: &mut Map<Value, Value>) -> Value {
    if let Some(&known) = made.get(&value) {
        return known;
    }
    let new = match ties.iter().find(|tie| tie.comparison.call == value) {
        Some(tie) => builder.binary(Op::Xor, value, is_singled_out(builder, tie)),
        None if is_logic(value) && made.len() < 4 * LARGEST_SLICE => {
            made.insert(value, value);
            let operands = Map::from_iter(value.operands().map(|it| (it, flipped(builder, it, ties, made))));
            let is_same = operands.iter().all(|(old, new)| old == new);
            if is_same { value } else { builder.copy_with(value, |it| operands[&it]) }
        }
        None => value,
    };
    made.insert(value, new);
    new
}

/// Whether the program uses a value for nothing but to compute a root.
fn only_feeds(value: Value, root: Value, depth: usize) -> bool {
    let feeds = |user: Value| is_logic(user) && only_feeds(user, root, depth - 1);
    value == root || (depth > 0 && value.users().into_iter().all(feeds))
}

/// The last step of the logic of a root through which all uses of a comparison go.
fn funnel(call: Value, root: Value, depth: usize) -> Option<Value> {
    match is_logic(root) && depth > 0 {
        true if only_feeds(call, root, LONGEST_LOGIC) => Some(root),
        true => root.operands().find_map(|it| funnel(call, it, depth - 1)),
        false => None,
    }
}

/// Builds the root as the general sides would give it, and whether that differs.
pub fn build_general(root: Value, ties: &[Tie], before: Value) -> [Value; 2] {
    let builder = Builder::before(before);
    if let [tie] = ties
        && tie.comparison.call == root
    {
        return [builder.not(root), tie.is_met(&builder)];
    }
    let general = flipped(&builder, root, ties, &mut Map::default());
    [general, builder.compare(IntTest::Unequal, general, root)]
}

/// The pure arithmetic that values are computed by, and the *leaves* that it starts from.
pub fn slice_of(values: impl IntoIterator<Item = Value>) -> (OrderedSet<Value>, Vec<Value>) {
    let (mut slice, mut leaves, mut next) = (OrderedSet::from_iter(values), Vec::new(), 0);
    while let Some(&value) = slice.get_index(next) {
        match is_pure(value) && next < LARGEST_SLICE {
            true => slice.extend(value.operands().filter(|it| !it.is_constant())),
            false => leaves.extend((!value.is_constant()).then_some(value)),
        }
        next += 1;
    }
    (slice, leaves)
}

/// The pure instructions from one on, and the one after them. A sum could only hide a small jump in a large total.
fn pure_run(first: Value, decided: &mut Set<Value>, stops_at_sums: bool) -> (Vec<Value>, Value) {
    let mut run = Vec::new();
    for at in std::iter::successors(Some(first), |at| at.next()) {
        let is_decided = |index: usize| decided.contains(&at.operand(index));
        let adds_to_total = match operation(at) {
            Some("fadd" | "fsub") => is_decided(0) != is_decided(1),
            Some("fma") => (is_decided(0) || is_decided(1)) != is_decided(2),
            _ => false,
        };
        let is_load = at.op() == Op::Load && at.is_plain_access();
        if !(is_pure(at) || is_load) || run.len() == LONGEST_TAIL || (adds_to_total && stops_at_sums) {
            return (run, at);
        }
        decided.extend(at.operands().any(|it| decided.contains(&it)).then_some(at));
        run.push(at);
    }
    unreachable!("a terminator is not pure")
}

impl Site {
    fn new(influence: &Influence, regions: &mut Regions, root: Value, ties: Vec<Tie>, first: Value) -> Option<Site> {
        let mut decided = Set::from_iter([root]);
        let (lead, branch) = pure_run(first, &mut decided, false);
        let is_flag = |it: Value| {
            it == root
                || is_logic(it)
                || it.op() == Op::Freeze
                || it.operands().any(|it| matches!(it.op(), Op::SiToFp | Op::UiToFp))
        };
        let bare = Site { root, ties, first, lead, region: None, tail: Vec::new(), end: branch, outputs: Vec::new() };
        let feeds_phi = first.op() == Op::Freeze && first.users().iter().all(|it| it.op() == Op::Phi);
        if feeds_phi && let Some(region) = regions.of_jump(branch) {
            let shortest = bare.up_to(influence, region);
            return Some(shortest.lengthened(influence, regions).unwrap_or(shortest));
        }
        if !matches!(branch.op(), Op::Br | Op::Switch)
            || !branch.operands().any(|it| decided.contains(&it) && is_flag(it))
        {
            let mut decided = Set::from_iter([root]);
            let (lead, end) = pure_run(first, &mut decided, true);
            return Some(Site { lead, end, ..bare }.with_outputs(influence, &decided));
        }
        let shortest = bare.up_to(influence, regions.of(branch)?);
        Some(shortest.lengthened(influence, regions).unwrap_or(shortest))
    }

    fn exact_outputs(&self) -> impl Iterator<Item = Value> + '_ {
        self.outputs.iter().filter(|output| output.kind == Kind::Exact).map(|output| output.value)
    }

    /// The sides may only differ in a flag, or in the count of a loop's rounds. They are then tried as far as that is used.
    fn lengthened(&self, influence: &Influence, regions: &mut Regions) -> Option<Site> {
        let arms =
            |it: Value| it.operands().filter(move |arm| arm.ty() == it.ty() && matches!(it.op(), Op::Phi | Op::Select));
        let is_flag =
            |it: Value| arms(it).any(|arm| is_logic(arm) || arm.op() == Op::Freeze || Comparison::of(arm).is_some());
        let is_status = |it: Value| it.is_call() || (arms(it).next().is_some() && arms(it).all(Value::is_constant));
        let has_flag = self.exact_outputs().any(is_flag);
        let is_done = |site: &Site| site.exact_outputs().all(|it| !has_flag && is_status(it));
        if is_done(self) || !(has_flag || self.repeats()) {
            return None;
        }
        let is_plain = |region: &Region| region.join.instructions().into_iter().all(|at| !at.is_call() || is_pure(at));
        let longer = |region: &Region| regions.longer(region).filter(|_| has_flag || is_plain(region));
        let all = std::iter::successors(self.region.clone(), longer).skip(1).take(MOST_JOINS);
        let mut last = None;
        for site in all.map(|region| self.up_to(influence, region)) {
            if is_done(&site) {
                return Some(site);
            }
            last = Some(site);
        }
        last.filter(|_| has_flag)
    }

    fn up_to(&self, influence: &Influence, region: Region) -> Site {
        let between = region.blocks.iter().flat_map(|block| block.instructions());
        let mut decided = Set::from_iter([self.root]);
        for at in self.lead.iter().copied().chain(between).chain(region.join.phis()) {
            let is_new = !self.lead.contains(&at) && (at.op() == Op::Phi || at.may_read());
            decided.extend((is_new || at.operands().any(|it| decided.contains(&it))).then_some(at));
        }
        decided.extend(region.join.instructions().into_iter().filter(|at| at.op() == Op::Load));
        let (run, end) = pure_run(region.join.first_ordinary(), &mut decided, true);
        let (lead, tail) = (self.lead.clone(), [region.join.phis(), run].concat());
        let ties =
            self.ties.iter().map(|&tie| Tie { ends_loop: region.repeats && self.ties.len() == 1, ..tie }).collect();
        Site { ties, lead, tail, end, region: Some(region), outputs: Vec::new(), ..*self }
            .with_outputs(influence, &decided)
    }

    fn with_outputs(mut self, influence: &Influence, decided: &Set<Value>) -> Site {
        let is_used_later = |value: &Value| {
            value.users().into_iter().any(|user| !self.holds(user) && self.can_go_on(influence, *value, user))
        };
        let computed = self.lead.iter().chain(&self.tail).copied().chain(self.region_instructions());
        let values = OrderedSet::from_iter(computed.filter(|it| decided.contains(it)).filter(is_used_later));
        let values = values.into_iter().chain((self.first == self.end).then_some(self.root));
        self.outputs = values.flat_map(|value| outputs_in(influence, value)).collect();
        self
    }

    /// Whether a use may come after the end, and not on a way out of the region.
    fn can_go_on(&self, influence: &Influence, value: Value, user: Value) -> bool {
        let (cfg, last) = (influence.activity.facts.program.cfg(user.function()), self.end.block());
        let is_after = |block: Block| cfg.is_live(block) && cfg.dominates(last, block);
        let is_passed_on =
            || user.op() == Op::Phi && user.incoming().into_iter().any(|it| it.0 == value && is_after(it.1));
        cfg.dominates(value.block(), last) && (value.block() == last || is_after(user.block()) || is_passed_on())
    }

    /// Whether an instruction runs between the first use and the end.
    pub fn holds(&self, at: Value) -> bool {
        let is_between = |region: &Region| region.branch == at || region.blocks.contains(&at.block());
        self.region.as_ref().is_some_and(is_between) || self.lead.contains(&at) || self.tail.contains(&at)
    }

    pub fn region_instructions(&self) -> impl Iterator<Item = Value> + '_ {
        self.region.iter().flat_map(|region| &region.blocks).flat_map(|block| block.instructions())
    }

    /// The instructions that must see the root of the side that is taken.
    pub fn uses(&self) -> impl Iterator<Item = Value> + '_ {
        self.lead.iter().copied().chain(self.region.as_ref().map(|region| region.branch))
    }

    pub fn repeats(&self) -> bool {
        self.region.as_ref().is_some_and(|region| region.repeats)
    }

    /// The tie of a test that may end an iteration. One of a value in memory against a constant only looks at data.
    pub fn test_of_convergence(&self) -> Option<&Tie> {
        let is_of_data =
            |tie: &Tie| tie.form == Form::Equality && tie.tested.op() == Op::Load && tie.against.is_constant();
        self.ties.iter().find(|tie| self.repeats() && !is_of_data(tie))
    }

    /// What the root is on the special side of its one tie, if that is plain to see.
    pub fn holds_at_tie(&self) -> Option<bool> {
        fn search(value: Value, tie: &Tie, depth: usize) -> Option<bool> {
            let inner = || value.operands().find_map(|it| search(it, tie, depth.checked_sub(1)?));
            let is_constant =
                |index: usize, truth: bool| value.operand(index).as_int().map(|it| it != 0) == Some(truth);
            match value.op() {
                _ if value == tie.comparison.call => Some(tie.holds),
                Op::And | Op::Or | Op::ZExt | Op::Trunc => inner(),
                Op::Select if is_constant(1, true) || is_constant(2, false) => inner(),
                Op::Xor if is_constant(1, true) => inner().map(|holds| !holds),
                Op::ICmp if is_constant(1, false) => inner().map(|holds| holds != value.is_equality()),
                _ => None,
            }
        }
        let [tie] = &self.ties[..] else { return None };
        search(self.root, tie, 6).filter(|_| self.root.ty().int_bits() == 1)
    }

    /// What the special side computes with, unless it goes on into the general side.
    fn special_operands(&self) -> Option<Vec<Value>> {
        let (holds, mut computed) = (self.holds_at_tie()?, Vec::new());
        if let Some(region) = self.region.as_ref().filter(|it| it.branch.branch_condition() == Some(self.root)) {
            let [special, general] = [!holds, holds].map(|it| region.side(it.into()));
            special.iter().all(|block| !general.contains(block)).then_some(())?;
            computed.extend(special.iter().flat_map(|block| block.instructions()).flat_map(Value::operands));
            computed.extend(region.join.phis().into_iter().flat_map(|phi| region.results(phi, &special)));
        }
        let selects = self.lead.iter().filter(|at| at.op() == Op::Select && at.operand(0) == self.root);
        computed.extend(selects.map(|select| select.operand(if holds { 1 } else { 2 })));
        Some(computed)
    }

    /// A special side that computes with all that is tested is taken to have slopes of its own in two places, which
    /// keeps trials out of hot loops. One is below a limit that only the run knows, most often a cut-off. The other is
    /// where a vector is 0, for which such a side is a limit of the first order, as in a small rotation.
    fn has_own_slopes(&self, influence: &Influence, order: usize) -> bool {
        let (facts, tie) = (influence.activity.facts, self.ties[0]);
        let leaves = Vec::from_iter(slice_of([tie.tested]).1.into_iter().filter(|&it| facts.varies(it)));
        let is_cut_off = matches!(tie.form, Form::Threshold(limit) if !limit.is_constant());
        let is_of_vector =
            order == 1 && leaves.len() > 1 && magnitude_of(facts.program, tie.tested) == Some(Growth::Square);
        let Some(operands) =
            (!self.repeats() && (is_cut_off || is_of_vector)).then(|| self.special_operands()).flatten()
        else {
            return false;
        };
        let is_computed = |value: &Value| {
            influence.activity.of(*value).wants_derivative()
                && (is_cut_off || (is_pure(*value) && !slice_of([tie.tested]).0.contains(value)))
        };
        let used = Set::from_iter(operands.into_iter().filter(is_computed).flat_map(|it| slice_of([it]).0));
        let is_used = |leaf: Value| {
            let is_twin = |other: &Value| other.op() == Op::Load && other.address() == leaf.address();
            used.contains(&leaf) || (leaf.op() == Op::Load && used.iter().any(is_twin))
        };
        (is_cut_off && used.contains(&tie.tested)) || leaves.into_iter().all(is_used)
    }

    pub fn needs_settling(&self, influence: &Influence, order: usize) -> bool {
        self.decides_anything(influence) && !self.has_own_slopes(influence, order)
    }

    fn decides_anything(&self, influence: &Influence) -> bool {
        let first = self.first;
        let is_heeded = match Shape::of(influence.activity.facts.program, first) {
            _ if first != self.end => true,
            Shape::Call(_) => true,
            _ => influence.counts(first),
        };
        (is_heeded && self.outputs.iter().any(|output| output.kind != Kind::Idle))
            || self.region_instructions().any(|at| influence.has_effect(at))
    }
}

fn outputs_in(influence: &Influence, value: Value) -> Vec<Output> {
    let (module, whole) = (influence.activity.facts.program.module, value.ty());
    let output = |member: Option<u64>| {
        let (ty, offset) = member.map_or((whole, 0), |it| (whole.member(it), module.offset_of(whole, it)));
        Output { value, member, ty, kind: influence.of_part(value, offset, ty) }
    };
    if whole.is_aggregate() { (0..whole.count()).map(Some).map(output).collect() } else { vec![output(None)] }
}

/// The sites of some ties of a function, in order.
pub fn find(influence: &Influence, function: Function, ties: &OrderedMap<Value, Tie>) -> Vec<Site> {
    let cfg = influence.activity.facts.program.cfg(function);
    let mut behind: Map<Value, OrderedSet<Value>> = ties.keys().map(|&it| (it, OrderedSet::from_iter([it]))).collect();
    let (mut regions, mut sites, mut covered) = (Regions::new(cfg), Vec::new(), Set::default());
    for at in cfg.live_instructions() {
        let mut roots = OrderedSet::from_iter(at.operands().filter(|it| at.op() != Op::Phi && behind.contains_key(it)));
        if is_logic(at) {
            let calls = OrderedSet::from_iter(roots.iter().flat_map(|root| &behind[root]).copied().take(LARGEST_SLICE));
            behind.extend((!calls.is_empty()).then_some((at, calls)));
            continue;
        } else if at.next().is_none() {
            let phis = at.successors().into_iter().flat_map(|next| next.phis()).filter(|&phi| influence.counts(phi));
            roots.extend(phis.map(|phi| phi.incoming_from(at.block())).filter(|it| behind.contains_key(it)));
        }
        let is_covered = |root: &Value| behind[root].iter().all(|&call| covered.contains(&(call, at)));
        for root in roots.into_iter().filter(|root| !is_covered(root)).collect::<Vec<_>>() {
            let opposite =
                |tie: Tie| tie.opposite.and_then(|(it, _)| Some((it, funnel(it.call, root, LONGEST_LOGIC)?)));
            let ties = behind[&root].iter().map(|call| Tie { opposite: opposite(ties[call]), ..ties[call] }).collect();
            let Some(site) = Site::new(influence, &mut regions, root, ties, at) else { continue };
            let mut reached = Set::from_iter([root]);
            let users =
                site.uses().filter(|user| user.operands().any(|it| reached.contains(&it)) && reached.insert(*user));
            covered.extend(users.flat_map(|user| behind[&root].iter().map(move |&call| (call, user))));
            sites.push(site);
        }
    }
    sites
}
