//! Makes the function that runs either side of a site in the sandbox, from the tie to the site's end.
//!
//! It takes a record of the values that it needs, and stores the outputs at the start of that record. Whatever was
//! computed from active reals by pure arithmetic is computed again, so that it follows when the trial disturbs those.

use super::influence::Kind;
use super::is_pure;
use super::magnitudes::{Growth, magnitude_of};
use super::sandbox::{Role, Sandbox, call_runtime, confined_function, store};
use super::sites::{Output, Site, slice_of};
use crate::analysis::Facts;
use crate::ir::{
    Builder, Cfg, FloatTest, Function, IntTest, Map, Op, OrderedMap, OrderedSet, Set, Type, Value, block_of,
};
use crate::rules::{Marker, Term};

/// The instructions that one side may compute again.
const MOST_REPEATED: usize = 300;
const LARGEST_TEMPORARY: u64 = 64;

/// Values side by side, each in a multiple of 16 bytes.
#[derive(Default)]
pub struct Record {
    pub bytes: u64,
}

impl Record {
    pub fn add(&mut self, builder: &Builder, ty: Type) -> Value {
        let offset = self.bytes;
        self.bytes += builder.module.size_of(ty).next_multiple_of(16);
        builder.module.i64(offset as i64)
    }
}

pub struct Side {
    pub function: Function,
    pub record: Record,
    /// With their offsets in the record.
    pub inputs: OrderedMap<Value, Value>,
    pub outputs: Vec<Value>,
    /// The active reals that the tested values are computed from, in the order in which the runtime counts them.
    pub leaves: Vec<Value>,
}

struct Prologue<'a> {
    facts: &'a Facts<'a>,
    builder: Builder,
    side: Side,
    made: OrderedMap<Value, Value>,
    /// Whether a value is computed from an active real by pure arithmetic.
    follows: Map<Value, bool>,
    /// Whether every active input counts as a leaf, as in an iteration, whose later tests they all go into.
    tests_all: bool,
}

impl Prologue<'_> {
    /// A value as it was at the tie.
    fn given(&mut self, value: Value) -> Value {
        if value.is_constant() {
            return value;
        }
        let (builder, side) = (&self.builder, &mut self.side);
        let offset = *side.inputs.entry(value).or_insert_with(|| side.record.add(builder, value.ty()));
        let load = builder.load(value.ty(), builder.offset(side.function.parameters()[1], offset));
        load.set_alignment(1);
        load
    }

    fn is_active(&self, value: Value) -> bool {
        Kind::of(self.facts.program.module, value.ty().real()) != Kind::Exact && self.facts.varies(value)
    }

    fn disturbed(&mut self, leaf: Value, role: Role) -> Value {
        let (given, module) = (self.given(leaf), self.builder.module);
        let source = if leaf.op() == Op::Load { self.given(leaf.address()) } else { module.pointer().zero() };
        let (builder, cell) = (&self.builder, self.builder.slot(leaf.ty()));
        builder.store(given, cell);
        for lane in 0..leaf.ty().count() {
            let offset = module.i64((lane * module.size_of(leaf.ty().lane())) as i64);
            let source = if source.is_zero() { source } else { builder.offset(source, offset) };
            let index = if matches!(role, Role::Other) { self.made.len() } else { self.side.leaves.len() };
            let numbers =
                [Kind::of(builder.module, leaf.ty().real()) as i64, role as i64, (index as u64 + 17 * lane) as i64];
            let arguments = [builder.offset(cell, offset), source].into_iter().chain(numbers.map(|it| module.i32(it)));
            call_runtime(builder, "tie_input", &Vec::from_iter(arguments));
        }
        builder.load(leaf.ty(), cell)
    }

    fn follows(&mut self, value: Value) -> bool {
        if let Some(&known) = self.follows.get(&value) {
            return known;
        }
        self.follows.insert(value, false);
        let is_stopped = Marker::called_by(value) == Some(Marker::Stop);
        let may_repeat = is_pure(value) && !is_stopped && self.follows.len() < 4 * MOST_REPEATED;
        let follows = self.is_active(value) || (may_repeat && value.operands().any(|it| self.follows(it)));
        self.follows.insert(value, follows);
        follows
    }

    /// Whether a value has the slopes of a formula, and was itself computed some other way, as a compensated sum is.
    fn follows_formula_alone(&self, value: Value) -> bool {
        let leaves = |index: usize| slice_of([value.operand(index)]).1;
        Marker::called_by(value) == Some(Marker::Like) && {
            let own = leaves(0);
            leaves(1).into_iter().any(|leaf| self.is_active(leaf) && !own.contains(&leaf))
        }
    }

    fn value(&mut self, value: Value, depth: usize) -> Value {
        let may_repeat = depth + self.made.len() < MOST_REPEATED;
        let made = match self.made.get(&value).copied() {
            Some(known) => known,
            None if value.is_constant() || !self.follows(value) => self.given(value),
            None if may_repeat && self.follows_formula_alone(value) => {
                let formula = value.operand(1);
                let [moved, still, given] = [self.value(formula, depth + 1), self.given(formula), self.given(value)]
                    .map(|it| Term::new(&self.builder, it));
                moved.test(FloatTest::Equal, still).choose(given, given + (moved - still)).value
            }
            None if may_repeat && is_pure(value) => {
                let operands = Map::from_iter(value.operands().map(|it| (it, self.value(it, depth + 1))));
                self.builder.copy_with(value, |it| operands[&it])
            }
            None if self.is_active(value) && self.tests_all => self.leaf(value),
            None if self.is_active(value) => self.disturbed(value, Role::Other),
            None => self.given(value),
        };
        self.made.insert(value, made);
        made
    }

    /// One side may use a value, and the other leave its copy in memory. So those must move together.
    fn move_copies(&mut self, cfg: &Cfg, first: Value) {
        for (value, moved) in self.made.clone() {
            let addresses = if self.is_active(value) { homes_of(cfg, value, first, 3) } else { Vec::new() };
            for address in OrderedSet::from_iter(addresses).into_iter().filter(|&it| is_known_at(cfg, it, first)) {
                let ([address, given], builder) = ([address, value].map(|it| self.given(it)), &self.builder);
                let [given, moved] = [given, moved].map(|it| builder.store(it, builder.slot(it.ty())).address());
                let bytes = builder.module.i64(builder.module.size_of(value.ty()) as i64);
                call_runtime(builder, "tie_move_copy", &[address, given, moved, bytes]);
            }
        }
    }

    fn leaf(&mut self, leaf: Value) -> Value {
        let role = match magnitude_of(self.facts.program, leaf) {
            Some(Growth::Square) => Role::TestedSquare,
            Some(_) => Role::TestedSize,
            None => Role::Tested,
        };
        let disturbed = self.disturbed(leaf, role);
        self.made.insert(leaf, disturbed);
        self.side.leaves.push(leaf);
        disturbed
    }
}

fn is_known_at(cfg: &Cfg, value: Value, at: Value) -> bool {
    value.op() != Op::Invoke && cfg.precedes(value, at)
}

/// The addresses that have held a value by the time that an instruction runs. LLVM keeps such values in registers too.
fn homes_of(cfg: &Cfg, value: Value, at: Value, depth: usize) -> Vec<Value> {
    let is_stored = |user: &Value| user.op() == Op::Store && user.operand(0) == value && is_known_at(cfg, *user, at);
    let users = if value.is_constant() { Vec::new() } else { value.users() };
    let mut homes = Vec::from_iter(users.into_iter().filter(is_stored).map(Value::address));
    match value.op() {
        Op::Load => homes.push(value.address()),
        Op::Phi if depth > 0 => {
            homes.extend(value.incoming().into_iter().flat_map(|it| homes_of(cfg, it.0, it.1.terminator(), depth - 1)))
        }
        _ => {}
    }
    homes
}

/// The instructions that use a variable, or `None` if its address may be kept.
fn uses_of(address: Value) -> Option<Vec<Value>> {
    let uses = |user: Value| match user.op() {
        Op::Gep => uses_of(user),
        Op::Store if user.operand(0) == address => None,
        Op::Load | Op::Store | Op::Call | Op::Invoke => Some(vec![user]),
        _ => None,
    };
    address.users().into_iter().map(uses).collect::<Option<Vec<_>>>().map(|all| all.concat())
}

/// The variables that a site uses and nothing after it does. In a loop, a few reals of its own are taken for such.
pub fn temporaries(cfg: &Cfg, site: &Site) -> OrderedSet<Value> {
    let operands = site.region_instructions().flat_map(Value::operands).map(Value::gep_base);
    let mut variables = OrderedSet::from_iter(operands.filter(|it| it.is_instruction() && it.is_static_alloca()));
    let (last, module) = (site.end.block(), site.end.function().module());
    variables.retain(|variable| {
        let (ty, uses) = (variable.allocated_type(), uses_of(*variable));
        let is_before =
            |at: &Value| site.holds(*at) || !cfg.is_live(at.block()) || cfg.position(at.block()) < cfg.position(last);
        let is_few_reals = module.size_of(ty) <= LARGEST_TEMPORARY
            && (ty.is_real() || ty.is_struct() && ty.members().all(Type::is_real));
        match cfg.loop_of(last) {
            _ if site.end.op() == Op::Ret => true,
            Some(_) => is_few_reals && uses.is_some_and(|uses| uses.into_iter().all(|at| site.holds(at))),
            None => uses.is_some_and(|uses| uses.iter().all(is_before)),
        }
    });
    variables
}

/// Passes a value through a variable, and returns that.
pub fn demoted(value: Value) -> Value {
    value.demote();
    value.users()[0].address()
}

/// `general` is the root on the general side.
pub fn outline(sandbox: &mut Sandbox, site: &Site, general: Value) -> Side {
    let (facts, start) = (sandbox.influence.activity.facts, site.first.block());
    let (cfg, module) = (facts.program.cfg(start.function()), facts.program.module);
    let function = confined_function(start.function(), module.void(), &[module.pointer()]);
    let (builder, mut record) = (Builder::at_end(function.add_block()), Record::default());
    let outputs = site.outputs.iter().map(|output| record.add(&builder, output.ty)).collect();
    let side = Side { function, record, inputs: OrderedMap::default(), outputs, leaves: Vec::new() };
    let mut prologue = Prologue {
        facts,
        builder,
        side,
        made: OrderedMap::default(),
        follows: Map::default(),
        tests_all: site.test_of_convergence().is_some(),
    };
    // These come first, so that they keep their role.
    for leaf in slice_of(site.ties.iter().flat_map(|tie| [tie.tested, tie.against])).1 {
        prologue.is_active(leaf).then(|| prologue.leaf(leaf));
    }
    let [special, general, natural] =
        [prologue.given(site.root), prologue.given(general), prologue.value(site.root, 0)];
    let (builder, is) = (&prologue.builder, |one, other| prologue.builder.compare(IntTest::Equal, one, other));
    let which = call_runtime(builder, "tie_begin", &[is(natural, special)]);
    let mut root =
        builder.select(builder.is_zero(which), special, builder.select(is(which, module.i32(1)), general, natural));

    let between = site.region.iter().flat_map(|region| region.blocks.iter().copied());
    let blocks = Vec::from_iter(OrderedSet::from_iter([start].into_iter().chain(between).chain([site.end.block()])));
    let code = OrderedSet::from_iter(site.uses().chain(site.region_instructions()).chain(site.tail.iter().copied()));
    let is_copied = Set::from_iter(blocks.iter().copied());
    let mut copies = Map::default();
    for &at in &code {
        let from_inside = || at.incoming().into_iter().filter(|it| is_copied.contains(&it.1)).map(|it| it.0).collect();
        let operands: Vec<Value> = if at.op() == Op::Phi { from_inside() } else { at.operands().collect() };
        let outer = operands.into_iter().filter(|it| (it.is_instruction() || it.is_parameter()) && !code.contains(it));
        copies.extend(outer.map(|value| (value, prologue.value(value, 0))));
    }
    sandbox.copy(&blocks, function, &mut copies, |at| code.contains(&at));

    let epilogue = Builder::at_end(block_of(&copies, site.end.block()));
    for (&Output { value, member, kind, .. }, &offset) in site.outputs.iter().zip(&prologue.side.outputs) {
        let whole = if value == site.root { root } else { copies[&value] };
        let part = member.map_or(whole, |member| epilogue.extract(whole, member));
        store(&epilogue, part, epilogue.offset(function.parameters()[1], offset), kind);
    }
    for variable in temporaries(cfg, site) {
        call_runtime(&epilogue, "tie_forget", &[prologue.given(variable), epilogue.allocated_bytes(variable)]);
    }
    epilogue.ret(None);

    let (mut first, mut carried) = (block_of(&copies, start), Vec::new());
    let copy = |value: Value| copies.get(&value).copied().unwrap_or(value);
    if site.repeats() {
        let earlier = start.instructions().into_iter().take_while(|&at| at != site.first);
        let above = code.iter().copied().filter(|at| at.block() != start && cfg.dominates(at.block(), start));
        carried = above.chain(earlier).filter(|&at| copy(at).is_used()).collect();
        let (front, first_root) = (first, root);
        first = copy(site.first).split_before();
        root = Builder::before(first.first()).phi(root.ty());
        root.add_incoming(first_root, prologue.builder.block());
        root.add_incoming(copy(site.root), front);
    }
    site.uses().for_each(|user| copy(user).replace_operand(copy(site.root), root));
    let first_values = Vec::from_iter(carried.iter().map(|&value| prologue.value(value, 0)));
    prologue.move_copies(cfg, site.first);
    let jump = prologue.builder.jump(first);
    for (&value, first_value) in carried.iter().zip(first_values) {
        Builder::before(jump).store(first_value, demoted(copy(value)));
    }
    let depth = cfg.depth(site.end.block());
    sandbox.finish(function, code.into_iter(), &copies, |load| cfg.depth(load.block()) <= depth);
    prologue.side
}
