//! Lets a stretch of a block compute without guards, and again with them only if that gives a NaN.
//!
//! The stretch's stores, and whatever else would not pass a NaN on, wait until its results are tested. The second
//! attempt then finds memory as the first did. A load that may read what such a store writes waits too.

use super::{has_nan, has_nans, is_guarded, is_tame, make_plain, passes_nans};
use crate::ir::{Block, Builder, Cfg, Evolution, Function, LoopId, Map, Op, OrderedSet, Passes, Set, Tag, Value};
use crate::lower::loops::end_of_sum;
use crate::rules::openmp::AtomicAdd;
use crate::rules::{Guard, Marker, ScalarRule};

const LONGEST: usize = 1500;
/// In operations, for a stretch in a loop and for any other. The second attempt takes time to compile.
const LEAST_SAVINGS: [usize; 2] = [2, 24];

#[derive(Default)]
struct Stretch {
    /// What runs before the test, and what after it, in order.
    early: OrderedSet<Value>,
    late: OrderedSet<Value>,
    stores: Vec<Value>,
    /// The early values that a guard may change.
    doubtful: Set<Value>,
}

fn is_repeatable(at: Value) -> bool {
    let is_arithmetic = Marker::called_by(at).is_some() || ScalarRule::of(at).is_some();
    let is_plain = if at.op() == Op::Load { at.is_plain_access() } else { !at.may_write() && !at.may_read() };
    at.next().is_some() && at.op() != Op::Alloca && (is_arithmetic || is_plain)
}

fn may_overlap(evolution: &Evolution, load: Value, store: Value) -> bool {
    let classes = load.tag(Tag::MemoryClass).zip(store.tag(Tag::MemoryClass));
    let size = |access: Value| access.function().module().size_of(access.accessed_type()) as i64;
    let distance = || evolution.minus(evolution.of(load.address()), evolution.of(store.address()))?.as_int();
    classes.is_none_or(|(one, other)| one == other)
        && (store.is_call() || distance().is_none_or(|bytes| -size(load) < bytes && bytes < size(store)))
}

impl Stretch {
    /// Says whether the instruction fits.
    fn add(&mut self, at: Value, evolution: &Evolution) -> bool {
        let (is_store, is_product) = (
            (at.op() == Op::Store && at.is_plain_access()) || at.callee().is_some_and(AtomicAdd::is),
            is_guarded(at) && is_tame(at),
        );
        let is_doubtful = at.operands().any(|it| self.doubtful.contains(&it));
        let must_wait = is_store
            || at.operands().any(|it| self.late.contains(&it))
            || (is_doubtful && !passes_nans(at))
            || (at.op() == Op::Load && self.stores.iter().any(|&store| may_overlap(evolution, at, store)));
        if !(is_store || is_repeatable(at)) || (must_wait && is_product) || self.early.len() + self.late.len() > LONGEST
        {
            return false;
        }
        self.stores.extend(is_store.then_some(at));
        self.doubtful.extend((!must_wait && (is_doubtful || is_product)).then_some(at));
        if must_wait { &mut self.late } else { &mut self.early }.insert(at)
    }

    fn products(&self) -> impl Iterator<Item = Value> + '_ {
        self.early.iter().copied().filter(|&at| is_guarded(at) && is_tame(at))
    }

    fn results(&self) -> Vec<Value> {
        let leaves =
            |at: &&Value| self.doubtful.contains(*at) && at.users().iter().any(|it| !self.doubtful.contains(it));
        self.early.iter().filter(leaves).copied().collect()
    }

    fn saving(&self) -> usize {
        let is_plain = |product: &Value| Marker::called_by(*product) == Some(Marker::Scale(Guard::Derivative));
        let (plain, singular): (Vec<Value>, Vec<Value>) = self.products().partition(is_plain);
        let tested = Set::from_iter(plain.iter().map(|product| product.operand(0)));
        (plain.len() + tested.len() + 4 * singular.len()).saturating_sub(self.results().len())
    }

    /// A function that computes the results with their guards, and what it must be given.
    fn careful_copy(&self, results: &[Value]) -> (Function, Vec<Value>) {
        let (mut needed, mut given) = (Set::from_iter(results.iter().copied()), OrderedSet::default());
        for at in self.early.iter().rev() {
            let is_local = |it: &Value| it.is_instruction() || it.is_parameter();
            for operand in at.operands().filter(is_local).filter(|_| needed.contains(at)).collect::<Vec<_>>() {
                // An undefined operand could freeze to something else, and a shared adjoint has a protocol of its own.
                let can_repeat =
                    self.early.contains(&operand) && operand.op() != Op::Freeze && operand.tag(Tag::Shared).is_none();
                _ = if can_repeat { needed.insert(operand) } else { given.insert(operand) };
            }
        }
        let (whole, types) = (results[0].function(), |all: &[Value]| Vec::from_iter(all.iter().map(|it| it.ty())));
        let (given, result) = (Vec::from_iter(given), whole.module().structure(&types(results)));
        let careful = whole.helper("careful", result.function(&types(&given)));
        ["cold", "noinline", "nounwind", "willreturn"].into_iter().for_each(|wish| careful.add_attribute(wish));
        careful.limit_effects(needed.iter().any(|at| at.op() == Op::Load));
        let (builder, mut copies) =
            (Builder::at_end(careful.add_block()), Map::from_iter(given.iter().copied().zip(careful.parameters())));
        for &at in self.early.iter().filter(|at| needed.contains(at)) {
            copies.insert(at, builder.copy_with(at, |it| copies.get(&it).copied().unwrap_or(it)));
        }
        builder.ret(Some(builder.assemble(result, results.iter().map(|it| copies[it]))));
        (careful, given)
    }

    /// `end` is a mark after the stretch.
    fn unguard(&self, end: Value) -> Function {
        let results = self.results();
        let (careful, given) = self.careful_copy(&results);
        self.late.iter().for_each(|at| at.move_before(end));
        let (first, tested) = (self.late.first().copied().unwrap_or(end), end.block());
        let (rest, again) = (first.split_before(), tested.function().add_block());
        tested.terminator().erase();
        let builder = Builder::at_end(again);
        builder.locate(results[0]);
        let second = builder.call(careful, &given);
        for (&result, index) in results.iter().zip(0..) {
            let phi = Builder::before(first).phi(result.ty());
            for user in result.users().into_iter().filter(|user| !self.doubtful.contains(user)) {
                user.replace_operand(result, phi);
            }
            phi.add_incoming(result, tested);
            phi.add_incoming(builder.extract(second, index), again);
        }
        builder.jump(rest);
        builder.move_to(tested);
        builder.branch(has_nan(&builder, &results), again, rest).expect_rarely();
        Vec::from_iter(self.products()).into_iter().for_each(|product| _ = make_plain(product));
        careful
    }
}

/// A test would keep LLVM from doing that.
fn may_run_in_vectors(cfg: &Cfg, evolution: &Evolution, id: LoopId) -> bool {
    let header = cfg[id].header;
    let is_regular =
        |address: Value| cfg.is_invariant(address, id) || evolution.affine(evolution.of(address), header).is_some();
    let fits = |at: Value| match at.op() {
        _ if at.ty().is_vector() => false,
        Op::Phi if at.block() == header && at.ty().is_real() => end_of_sum(at, cfg.latch(id)).is_some(),
        Op::Store => is_regular(at.address()),
        Op::Call if at.callee().is_some_and(AtomicAdd::is) => is_regular(at.operand(0)),
        Op::Call => Marker::called_by(at).is_some() || at.callee().is_some_and(Function::is_intrinsic),
        _ => true,
    };
    cfg.is_innermost(id) && cfg[id].blocks.iter().flat_map(|block| block.instructions()).all(fits)
}

/// Each with the instruction after it.
fn stretches_of(block: Block, evolution: &Evolution) -> Vec<(Stretch, Value)> {
    let (mut all, mut open) = (Vec::new(), Stretch::default());
    for at in block.instructions().into_iter().filter(|at| at.op() != Op::Phi) {
        if !open.add(at, evolution) {
            all.push((std::mem::take(&mut open), at));
            open.add(at, evolution);
        }
    }
    all
}

/// `runs_once` says that only loops are worth it. Returns the functions of the second attempts.
pub fn unguard_stretches(function: Function, runs_once: bool, passes: &Passes) -> Vec<Function> {
    if !has_nans(function) || !function.call_sites().into_iter().any(is_guarded) {
        return Vec::new();
    }
    passes.run(function, "simplifycfg,loop-simplify");
    let (cfg, evolution) = (Cfg::new(function), Evolution::new(function));
    let vectorised = Set::from_iter(cfg.loops().filter(|&id| may_run_in_vectors(&cfg, &evolution, id)));
    let is_due = |block: &Block| {
        let is_rare = |id: LoopId| cfg.latch(id).terminator().tag(Tag::Rare).is_some();
        cfg.loop_of(*block).map_or(!runs_once, |id| !vectorised.contains(&id) && !is_rare(id))
            && block.instructions().into_iter().any(is_guarded)
    };
    let mut chosen = Vec::from_iter(cfg.live_blocks().filter(is_due).flat_map(|block| stretches_of(block, &evolution)));
    chosen.retain(|(stretch, end)| stretch.saving() >= LEAST_SAVINGS[usize::from(cfg.depth(end.block()) == 0)]);
    drop(evolution);
    let marks = Vec::from_iter(chosen.iter().map(|it| Builder::before(it.1).freeze(function.module().bool(false))));
    chosen.iter().zip(marks).map(|((stretch, _), end)| stretch.unguard(end)).collect()
}
