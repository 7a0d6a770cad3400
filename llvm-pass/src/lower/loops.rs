//! Rewrites a reversed innermost loop so that it vectorises well: it runs upwards, and a stencil's scatter becomes one
//! update of each element.
//!
//! Both reorder iterations' effects, which is legal if these commute. So the loop must carry only its counter and
//! sums, call nothing, and write shadows alone, at affine addresses. Additions to shadows commute with each other.
//! Any other store must meet the other accesses only within one iteration; where their distance is not a known
//! constant, a test of the ranges picks between the new loop and the old one.
//!
//! The scatter `d[i-1] += a; d[i] += b; d[i+1] += c` becomes `d[i-1] += a + b' + c''`, where a prime is the value from
//! the iteration before. LLVM vectorises these delays as shuffles, and no store overlaps a later load.

use crate::forward::{EXTERNAL_SHADOWS, MEMORY_CLASS};
use crate::ir::{Block, Builder, Cfg, Evolution, Flags, Function, IntTest, Map, Op, Passes, Scev, Value};

/// The elements that a stencil may span, and the range tests that a loop may need.
const WIDEST_STENCIL: i64 = 8;
const MOST_TESTS: usize = 24;

/// A store to a shadow.
#[derive(Clone, Copy)]
struct Update {
    store: Value,
    class: i64,
    start: Scev,
    step: i64,
    size: i64,
    /// For `*p += term`: which operand of the addition is the term.
    term: Option<usize>,
}

/// Additions to neighbouring elements, each with how many steps it is ahead of the last of them.
type Stencil = Vec<(i64, Update)>;

/// A loop of one block that counts down to 0.
struct Countdown {
    preheader: Block,
    body: Block,
    exit: Block,
    counter: Value,
    updates: Vec<Update>,
    stencils: Vec<Stencil>,
    /// The pairs of updates whose ranges must be apart.
    tests: Vec<[Update; 2]>,
}

fn is_sum(value: Value) -> bool {
    matches!(value.op(), Op::FAdd | Op::FSub) && value.flags() == Flags::DERIVATIVE
}

/// The last addition of a chain that only adds terms to a phi.
fn end_of_sum(phi: Value, body: Block) -> Option<Value> {
    let mut at = phi;
    while at != phi.incoming_from(body) {
        let [next] = at.users()[..] else { return None };
        at = Some(next).filter(|&next| is_sum(next) && (next.op() == Op::FAdd || next.operand(0) == at))?;
    }
    (at.users().iter().filter(|user| user.block() == body).count() == 1).then_some(at)
}

fn update_of(evolution: &Evolution, store: Value) -> Option<Update> {
    let (value, address, class) = (store.operand(0), store.operand(1), store.tag(MEMORY_CLASS)?);
    let is_old = |old: Value| {
        old.op() == Op::Load && old.operand(0) == address && old.users().len() == 1 && old.block() == store.block()
    };
    let term = (value.op() == Op::FAdd && is_sum(value) && value.users().len() == 1)
        .then(|| (0..2).find(|&term| is_old(value.operand(1 - term))));
    let (start, step) = evolution.affine(evolution.of(address), store.block())?;
    let size = store.function().module().size_of(value.ty()) as i64;
    let step = step.as_int().filter(|step| step.abs() >= size)?;
    (class >= EXTERNAL_SHADOWS).then_some(Update { store, class, start, step, size, term: term.flatten() })
}

impl Countdown {
    fn find(evolution: &Evolution, preheader: Block, body: Block) -> Option<Countdown> {
        let (condition, &[exit, _]) = (body.terminator().branch_condition()?, &body.successors()[..]) else {
            return None;
        };
        let counter =
            Some(condition).filter(|test| test.is_equality() && test.operand(1).is_zero() && exit != body)?.operand(0);
        let next =
            Some(counter).filter(|counter| counter.op() == Op::Phi && counter.block() == body)?.incoming_from(body);
        let counts_down = next.op() == Op::Add
            && next.operand(0) == counter
            && next.operand(1).as_int() == Some(-1)
            && next.users().len() == 1;
        let sums = body
            .phis()
            .into_iter()
            .filter(|&phi| phi != counter)
            .map(|phi| end_of_sum(phi, body))
            .collect::<Option<Vec<_>>>()?;
        let instructions = body.instructions();
        let updates = instructions
            .iter()
            .filter(|at| at.op() == Op::Store)
            .map(|&store| update_of(evolution, store))
            .collect::<Option<Vec<_>>>()?;
        // A load of a shadow belongs to the next store, so the tests on stores cover it.
        let is_covered = |load: Value| {
            let store = std::iter::successors(Some(load), |at| at.next()).find(|at| at.op() == Op::Store);
            load.tag(MEMORY_CLASS).is_some_and(|class| {
                class < EXTERNAL_SHADOWS || store.is_some_and(|store| store.operand(1) == load.operand(0))
            })
        };
        let is_simple = |at: &Value| match at.op() {
            Op::Load => is_covered(*at),
            op => op == Op::Store || !(at.may_read() || at.may_write()),
        };
        let stays_inside = |at: &Value| sums.contains(at) || at.users().iter().all(|user| user.block() == body);
        let mut found = Countdown { preheader, body, exit, counter, updates, stencils: Vec::new(), tests: Vec::new() };
        (counts_down && instructions.iter().all(|at| is_simple(at) && stays_inside(at))).then_some(())?;
        found.relate(evolution)?;
        (found.tests.len() <= MOST_TESTS && (found.tests.is_empty() || !found.stencils.is_empty())).then_some(found)
    }

    fn relate(&mut self, evolution: &Evolution) -> Option<()> {
        let distance = |from: &Update, to: &Update| {
            evolution.minus(to.start, from.start)?.as_int().filter(|_| from.step == to.step)
        };
        let mut pinned = Vec::new();
        for (index, one) in self.updates.iter().enumerate() {
            for other in self.updates[..index]
                .iter()
                .filter(|other| other.class == one.class && (one.term.is_none() || other.term.is_none()))
            {
                match distance(other, one) {
                    Some(bytes) if (bytes + one.size).max(other.size) - bytes.min(0) <= one.step.abs() => {
                        pinned.extend([one.store, other.store])
                    }
                    Some(bytes) if bytes.abs() < WIDEST_STENCIL * one.step.abs() => return None,
                    _ => self.tests.push([*one, *other]),
                }
            }
        }
        for update in self.updates.iter().filter(|update| update.term.is_some() && !pinned.contains(&update.store)) {
            // After the turn, a step goes the other way.
            let steps_from = |stencil: &Stencil| {
                let (first, is_alike) =
                    (&stencil[0].1, stencil[0].1.store.operand(0).ty() == update.store.operand(0).ty());
                let bytes = distance(first, update).filter(|bytes| is_alike && bytes % update.step == 0)?;
                Some(bytes / -update.step).filter(|steps| steps.abs() <= WIDEST_STENCIL)
            };
            match self.stencils.iter_mut().find_map(|stencil| Some((steps_from(stencil)?, stencil))) {
                Some((steps, stencil)) => stencil.push((steps, *update)),
                None => self.stencils.push(vec![(0, *update)]),
            }
        }
        self.stencils.retain(|stencil| stencil.len() > 1);
        Some(())
    }

    /// Whether the ranges of every tested pair are apart.
    fn are_apart(&self, evolution: &Evolution) -> Option<Value> {
        let (builder, last) =
            (Builder::before(self.preheader.terminator()), self.counter.incoming_from(self.preheader));
        let range = |update: &Update| {
            let first = builder.address_bits(evolution.expand(update.start, self.preheader.terminator())?);
            let last = builder.binary(Op::Add, first, builder.binary(Op::Mul, last, last.ty().int(update.step)));
            let (least, most) = if update.step < 0 { (last, first) } else { (first, last) };
            Some((least, builder.binary(Op::Add, most, last.ty().int(update.size))))
        };
        self.tests.iter().try_fold(builder.module.bool(true), |all, [one, other]| {
            let ((one_start, one_end), (other_start, other_end)) = (range(one)?, range(other)?);
            let meet = [(one_start, other_end), (other_start, one_end)]
                .map(|(start, end)| builder.compare(IntTest::Below, start, end));
            Some(builder.binary(Op::And, all, builder.not(builder.binary(Op::And, meet[0], meet[1]))))
        })
    }

    /// A copy of the loop that runs upwards if `is_legal`. Returns it, the block after it, and the map to its values.
    fn upward_copy(&self, is_legal: Value) -> (Block, Block, Map<Value, Value>) {
        let [body, after] = [(); 2].map(|()| self.body.function().add_block());
        let (builder, last) = (Builder::at_end(body), self.counter.incoming_from(self.preheader));
        let mut copies: Map<Value, Value> =
            self.body.phis().into_iter().map(|phi| (phi, builder.phi(phi.ty()))).collect();
        for instruction in self.body.instructions().into_iter().filter(|at| !matches!(at.op(), Op::Phi | Op::Br)) {
            copies.insert(
                instruction,
                builder.copy_with(instruction, |operand| copies.get(&operand).copied().unwrap_or(operand)),
            );
        }
        let (copy_of, counter) = (|value: Value| copies.get(&value).copied().unwrap_or(value), copies[&self.counter]);
        let next = builder.binary(Op::Add, counter, last.ty().int(1)).without_signed_wrap();
        builder.branch(builder.compare(IntTest::Equal, counter, last), after, body);
        for phi in self.body.phis() {
            let is_counter = phi == self.counter;
            copies[&phi].add_incoming(
                if is_counter { last.ty().zero() } else { phi.incoming_from(self.preheader) },
                self.preheader,
            );
            copies[&phi].add_incoming(if is_counter { next } else { copy_of(phi.incoming_from(self.body)) }, body);
        }
        Builder::at_end(after).jump(self.exit);
        self.exit.phis().into_iter().for_each(|phi| phi.add_incoming(copy_of(phi.incoming_from(self.body)), after));
        let entering = self.preheader.terminator();
        Builder::before(entering).branch(is_legal, body, self.body);
        entering.erase();
        (body, after, copies)
    }

    fn gather(&self, stencil: &Stencil, body: Block, after: Block, copies: &Map<Value, Value>) {
        let (builder, flush) = (Builder::before(body.terminator()), Builder::before(after.terminator()));
        let (least, trailing) = *stencil.iter().min_by_key(|(steps, _)| steps).expect("a stencil has members");
        let most = stencil.iter().map(|&(steps, _)| steps).max().expect("a stencil has members");
        let model = copies[&trailing.store];
        let (ty, address) = (model.operand(0).ty(), model.operand(1));
        let add_to = |builder: &Builder, address: Value, term: Value| {
            let old = builder.load(ty, address);
            for access in [old, builder.store(builder.loose(Op::FAdd, old, term), address)] {
                access.set_alignment(model.alignment());
                access.set_tag(MEMORY_CLASS, trailing.class);
            }
        };
        let mut delayed = None;
        for steps in (least..=most).rev() {
            let here = stencil
                .iter()
                .filter(|member| member.0 == steps)
                .filter_map(|(_, update)| Some(copies[&update.store].operand(0).operand(update.term?)));
            let total = here
                .chain(delayed)
                .reduce(|sum, term| builder.loose(Op::FAdd, sum, term))
                .expect("the first has a member");
            if steps == least {
                add_to(&builder, address, total);
            } else {
                add_to(&flush, flush.offset(address, flush.module.i64((steps - least) * -trailing.step)), total);
                let phi = Builder::before(body.first()).phi(ty);
                phi.add_incoming(ty.zero(), self.preheader);
                phi.add_incoming(total, body);
                delayed = Some(phi);
            }
        }
        stencil.iter().for_each(|(_, update)| copies[&update.store].erase());
    }
}

pub fn streamline(function: Function, passes: &Passes) {
    let is_shadow_store =
        |at: &Value| at.op() == Op::Store && at.tag(MEMORY_CLASS).is_some_and(|class| class >= EXTERNAL_SHADOWS);
    if !function.instructions().iter().any(is_shadow_store) {
        return;
    }
    passes.run(function, "simplifycfg,instsimplify,loop-simplify,lcssa");
    let (cfg, evolution) = (Cfg::new(function), Evolution::new(function));
    let single = cfg.loops().filter(|&id| cfg[id].blocks.len() == 1);
    let found = single.filter_map(|id| Countdown::find(&evolution, cfg.preheader(id), cfg[id].header));
    let tested: Vec<(Value, Countdown)> = found.filter_map(|each| Some((each.are_apart(&evolution)?, each))).collect();
    drop(evolution);
    for (is_legal, each) in tested {
        let (body, after, copies) = each.upward_copy(is_legal);
        each.stencils.iter().for_each(|stencil| each.gather(stencil, body, after, &copies));
    }
    passes.run(function, "adce,simplifycfg");
}
