//! Rewrites a reversed innermost loop so that it vectorises well: it runs upwards, and a stencil's scatter becomes one
//! update of each element.
//!
//! Both reorder iterations' effects, which is legal if these commute. So the loop must carry only its counter and
//! sums, call nothing, and write shadows alone, at affine addresses. Stores a small constant distance apart form a
//! cluster, which must either only add or stay within one iteration's bytes. A test that the clusters' ranges are
//! apart picks between the new loop, whose iterations are then independent, and the old one.
//!
//! The scatter `d[i-1] += a; d[i] += b; d[i+1] += c` becomes `d[i-1] += a + b' + c''`, where a prime is the value from
//! the iteration before. LLVM vectorises these delays as shuffles, and no store overlaps a later load.
//!
//! In a loop that is declared parallel, LLVM's vectoriser groups strided accesses without regard to their order within
//! one iteration. So the new loop touches no element again once it has stored it.

use crate::forward::{EXTERNAL_SHADOWS, TAPE_CLASS};
use crate::ir::{
    Block, Builder, Cfg, Evolution, Flags, Function, IntTest, Map, Op, OrderedMap, Passes, Scev, Set, Tag, Value,
};
use crate::runtime;

/// The elements that a stencil may span, and the range tests that a loop may need.
const WIDEST_STENCIL: i64 = 8;
const MOST_TESTS: usize = 24;

/// A store to a shadow, or a load that belongs to none.
#[derive(Clone, Copy)]
struct Update {
    access: Value,
    class: i64,
    start: Scev,
    step: i64,
    size: i64,
    /// For `*p += term`: which operand of the addition is the term.
    term: Option<usize>,
}

/// Updates with the same step, each with its distance in bytes from the first.
type Cluster = Vec<(i64, Update)>;

/// A loop of one block that counts down to 0.
struct Countdown {
    preheader: Block,
    body: Block,
    exit: Block,
    counter: Value,
    clusters: Vec<Cluster>,
    /// Of loads alone.
    reads: Vec<Cluster>,
    /// The first address of each access.
    starts: Map<Value, Value>,
}

fn is_sum(value: Value) -> bool {
    matches!(value.op(), Op::FAdd | Op::FSub) && value.flags() == Flags::DERIVATIVE
}

/// The last addition of a chain that only adds terms to a phi.
pub fn end_of_sum(phi: Value, body: Block) -> Option<Value> {
    let mut at = phi;
    while at != phi.incoming_from(body) {
        let [next] = at.users()[..] else { return None };
        at = Some(next).filter(|&next| is_sum(next) && (next.op() == Op::FAdd || next.operand(0) == at))?;
    }
    (at.users().iter().filter(|user| user.block() == body).count() == 1).then_some(at)
}

fn update_of(evolution: &Evolution, access: Value) -> Option<Update> {
    let (value, address, class) = (access.operand(0), access.address(), access.tag(Tag::MemoryClass)?);
    let is_old = |old: Value| {
        old.op() == Op::Load && old.operand(0) == address && old.users().len() == 1 && old.block() == access.block()
    };
    let term = (value.op() == Op::FAdd && is_sum(value) && value.users().len() == 1)
        .then(|| (0..2).find(|&term| is_old(value.operand(1 - term))));
    let (start, step) = evolution.affine(evolution.of(address), access.block())?;
    let size = access.function().module().size_of(access.accessed_type()) as i64;
    let step = step.as_int().filter(|step| step.abs() >= size)?;
    (class >= EXTERNAL_SHADOWS).then_some(Update { access, class, start, step, size, term: term.flatten() })
}

fn clusters_of(evolution: &Evolution, updates: Vec<Update>) -> Vec<Cluster> {
    let mut clusters: Vec<Cluster> = Vec::new();
    for update in updates {
        let distance = |first: Update| {
            let bytes = evolution.minus(update.start, first.start)?.as_int().filter(|_| first.step == update.step)?;
            Some(bytes).filter(|bytes| bytes.abs() <= WIDEST_STENCIL * update.step.abs())
        };
        match clusters.iter_mut().find_map(|cluster| Some((distance(cluster[0].1)?, cluster))) {
            Some((bytes, cluster)) => cluster.push((bytes, update)),
            None => clusters.push(vec![(0, update)]),
        }
    }
    clusters
}

/// The bytes that one iteration of a cluster spans.
fn extent(cluster: &Cluster) -> [i64; 2] {
    cluster.iter().fold([0, 0], |[low, high], &(bytes, update)| [low.min(bytes), high.max(bytes + update.size)])
}

fn is_scatter(cluster: &Cluster) -> bool {
    let [low, high] = extent(cluster);
    high - low > cluster[0].1.step.abs()
}

fn is_orderly(cluster: &Cluster) -> bool {
    let (first, ty) = (cluster[0].1, cluster[0].1.access.operand(0).ty());
    let adds = |&(bytes, update): &(i64, Update)| {
        update.term.is_some() && update.access.operand(0).ty() == ty && bytes % first.size == 0
    };
    let are_same_or_apart = |(bytes, one): (i64, Update), (other_bytes, other): (i64, Update)| {
        let is_same = bytes == other_bytes && one.access.accessed_type() == other.access.accessed_type();
        is_same || bytes + one.size <= other_bytes || other_bytes + other.size <= bytes
    };
    match is_scatter(cluster) {
        true => first.step % first.size == 0 && cluster.iter().all(adds),
        false => cluster.iter().all(|&one| cluster.iter().all(|&other| are_same_or_apart(one, other))),
    }
}

/// The updates of a scatter that reach the same elements, each with how many steps it is ahead after the turn.
fn stencils(cluster: &Cluster) -> impl Iterator<Item = Vec<(i64, Update)>> {
    let mut by_residue: OrderedMap<i64, Vec<(i64, Update)>> = OrderedMap::default();
    for &(bytes, update) in cluster.iter().filter(|_| is_scatter(cluster)) {
        let residue = bytes.rem_euclid(update.step);
        by_residue.entry(residue).or_default().push(((bytes - residue) / -update.step, update));
    }
    by_residue.into_values()
}

/// The loads that belong to a store: those of its address since the store before.
fn loads_before(store: Value) -> Vec<Value> {
    let next_store = |load: Value| std::iter::successors(Some(load), |at| at.next()).find(|at| at.op() == Op::Store);
    let is_own = |at: &Value| at.op() == Op::Load && at.block() == store.block() && next_store(*at) == Some(store);
    store.address().users().into_iter().filter(is_own).collect()
}

/// Keeps each element in a register from its first store in an iteration to its last.
fn store_once(cluster: &Cluster, copies: &Map<Value, Value>) {
    let mut latest: Map<i64, Value> = Map::default();
    for (bytes, store) in cluster.iter().map(|(bytes, update)| (*bytes, copies[&update.access])) {
        if let Some(earlier) = latest.insert(bytes, store) {
            loads_before(store).into_iter().for_each(|load| load.replace(earlier.operand(0)));
            earlier.erase();
        }
    }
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
        let loads_of =
            |store: Value| loads_before(store).into_iter().filter(move |at| at.ty() == store.accessed_type());
        let covered: Set<Value> = updates.iter().flat_map(|update| loads_of(update.access)).collect();
        let is_covered = |load: Value| {
            load.tag(Tag::MemoryClass).is_some_and(|class| class < EXTERNAL_SHADOWS || covered.contains(&load))
        };
        let reads = instructions.iter().filter(|&&at| at.op() == Op::Load && !is_covered(at));
        let reads = clusters_of(evolution, reads.map(|&load| update_of(evolution, load)).collect::<Option<_>>()?);
        let is_simple = |at: &Value| matches!(at.op(), Op::Load | Op::Store) || !(at.may_read() || at.may_write());
        let stays_inside = |at: &Value| sums.contains(at) || at.users().iter().all(|user| user.block() == body);
        let clusters = clusters_of(evolution, updates);
        let found = Countdown { preheader, body, exit, counter, clusters, reads, starts: Map::default() };
        let is_plain = counts_down && instructions.iter().all(|at| is_simple(at) && stays_inside(at));
        (is_plain && found.clusters.iter().all(is_orderly) && found.pairs().count() <= MOST_TESTS).then_some(found)
    }

    /// The clusters that could overlap.
    fn pairs(&self) -> impl Iterator<Item = [&Cluster; 2]> {
        let others = |index: usize| self.clusters[..index].iter().chain(&self.reads);
        let all =
            self.clusters.iter().enumerate().flat_map(move |(index, one)| others(index).map(move |other| [one, other]));
        all.filter(|[one, other]| one[0].1.class == other[0].1.class)
    }

    fn find_starts(mut self, evolution: &Evolution) -> Option<Countdown> {
        let start =
            |(_, it): &(i64, Update)| Some((it.access, evolution.expand(it.start, self.preheader.terminator())?));
        self.starts = self.clusters.iter().chain(&self.reads).flatten().map(start).collect::<Option<_>>()?;
        Some(self)
    }

    fn are_apart(&self) -> Value {
        let (builder, last) =
            (Builder::before(self.preheader.terminator()), self.counter.incoming_from(self.preheader));
        let range = |cluster: &Cluster| {
            let (Update { access, step, .. }, [low, high]) = (cluster[0].1, extent(cluster));
            let first = builder.address_bits(self.starts[&access]);
            let last = builder.binary(Op::Add, first, builder.binary(Op::Mul, last, last.ty().int(step)));
            let (least, most) = if step < 0 { (last, first) } else { (first, last) };
            [(least, low), (most, high)].map(|(address, bytes)| builder.binary(Op::Add, address, last.ty().int(bytes)))
        };
        self.pairs().fold(builder.module.bool(true), |all, [one, other]| {
            builder.binary(Op::And, all, builder.are_apart(range(one), range(other)))
        })
    }

    /// The tape is read downwards as a whole, but upwards within the new loop, which defeats the processor's
    /// prefetching. So each pass asks for the bytes below those that it reads.
    fn prefetch_tape(&self, evolution: &Evolution) {
        let (before, last) = (self.preheader.terminator(), self.counter.incoming_from(self.preheader));
        let (builder, mut streams) = (Builder::before(before), Vec::<Scev>::new());
        for load in self
            .body
            .instructions()
            .into_iter()
            .filter(|at| at.op() == Op::Load && at.tag(Tag::MemoryClass) == Some(TAPE_CLASS))
        {
            let Some((top, step)) = evolution.affine(evolution.of(load.operand(0)), self.body) else { continue };
            let is_new = streams.iter().all(|&other| evolution.minus(top, other).and_then(Scev::as_int).is_none());
            if let Some((step, address)) = step
                .as_int()
                .filter(|&step| step < 0 && is_new)
                .and_then(|step| Some((step, evolution.expand(top, before)?)))
            {
                let bytes = builder.binary(Op::Mul, last, last.ty().int(-step));
                runtime::call(&builder, "prefetch_below", &[address, bytes]);
                streams.push(top);
            }
        }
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

    fn gather(&self, stencil: &[(i64, Update)], body: Block, after: Block, copies: &Map<Value, Value>) {
        let (builder, flush) = (Builder::before(body.terminator()), Builder::before(after.terminator()));
        let (least, trailing) = *stencil.iter().min_by_key(|(steps, _)| steps).expect("a stencil has members");
        let most = stencil.iter().map(|&(steps, _)| steps).max().expect("a stencil has members");
        let model = copies[&trailing.access];
        let (ty, address) = (model.operand(0).ty(), model.operand(1));
        let add_to = |builder: &Builder, address: Value, term: Value| {
            let old = builder.load(ty, address);
            for access in [old, builder.store(builder.loose(Op::FAdd, old, term), address)] {
                access.set_alignment(model.alignment());
                access.set_tag(Tag::MemoryClass, trailing.class);
            }
        };
        // LLVM would compute the addresses of all lanes to get the loop's last.
        let last = self.starts[&trailing.access];
        let mut delayed = None;
        for steps in (least..=most).rev() {
            let here = stencil
                .iter()
                .filter(|member| member.0 == steps)
                .filter_map(|(_, update)| Some(copies[&update.access].operand(0).operand(update.term?)));
            let total = here
                .chain(delayed)
                .reduce(|sum, term| builder.loose(Op::FAdd, sum, term))
                .expect("the first has a member");
            if steps == least {
                add_to(&builder, address, total);
            } else {
                add_to(&flush, flush.offset(last, flush.module.i64((steps - least) * -trailing.step)), total);
                let phi = Builder::before(body.first()).phi(ty);
                phi.add_incoming(ty.zero(), self.preheader);
                phi.add_incoming(total, body);
                delayed = Some(phi);
            }
        }
        stencil.iter().for_each(|(_, update)| copies[&update.access].erase());
    }
}

pub fn streamline(function: Function, passes: &Passes) {
    let is_shadow_store =
        |at: &Value| at.op() == Op::Store && at.tag(Tag::MemoryClass).is_some_and(|class| class >= EXTERNAL_SHADOWS);
    if !function.instructions().iter().any(is_shadow_store) {
        return;
    }
    passes.run(function, "simplifycfg,instsimplify,adce,loop-simplify,lcssa");
    let (cfg, evolution) = (Cfg::new(function), Evolution::new(function));
    let single =
        cfg.loops().filter(|&id| matches!(cfg[id].blocks[..], [body] if body.terminator().tag(Tag::Rare).is_none()));
    let found = single.filter_map(|id| Countdown::find(&evolution, cfg.preheader(id), cfg[id].header));
    let tested: Vec<(Value, Countdown)> =
        found.filter_map(|each| each.find_starts(&evolution)).map(|each| (each.are_apart(), each)).collect();
    tested.iter().for_each(|(_, each)| each.prefetch_tape(&evolution));
    drop(evolution);
    for (is_legal, each) in tested {
        let (body, after, copies) = each.upward_copy(is_legal);
        each.clusters.iter().flat_map(stencils).for_each(|stencil| each.gather(&stencil, body, after, &copies));
        each.clusters.iter().filter(|cluster| !is_scatter(cluster)).for_each(|cluster| store_once(cluster, &copies));
        body.hint_loop(true);
        each.body.hint_loop(false);
    }
    passes.run(function, "adce,simplifycfg");
}
