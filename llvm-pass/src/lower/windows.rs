//! Sends a thread's additions to shared adjoints into its private windows, which `runtime/windows.c` keeps.
//!
//! An innermost loop with affine addresses asks once for a window over each range, and then adds without atomics, so
//! it can vectorise. Any other addition asks for itself. Before a thread reads a shared adjoint, it drains its windows
//! there; a loop does so once, which is enough if it does not add to the ranges that it reads. Where that test fails,
//! or there is no window to be had, the loop's atomic original runs.

use super::teams::{is_native, lanes};
use crate::ir::{Builder, Cfg, Evolution, Function, LoopId, Map, Note, Op, Passes, Scev, Set, Tag, Value, copy_blocks};
use crate::rules::openmp::AtomicAdd;
use crate::runtime;
use crate::runtime::Operation;

/// The steps that the accesses of one range may lie apart, and the tests that a loop may need.
const WIDEST_STENCIL: i64 = 8;
const MOST_TESTS: usize = 64;

fn is_addition(at: Value) -> bool {
    at.callee().is_some_and(AtomicAdd::is) && at.tag(Tag::Shared).is_some() && is_native(at)
}

fn is_read(at: Value) -> bool {
    at.op() == Op::Load && at.tag(Tag::Shared).is_some()
}

fn moved(access: Value) -> Value {
    if access.op() == Op::Load { access } else { access.operand(1) }
}

/// Accesses of one kind that advance together: `low..high` are their bytes in one iteration, counted from `start`.
struct Stream {
    accesses: Vec<Value>,
    start: Scev,
    step: Option<Scev>,
    low: i64,
    high: i64,
}

impl Stream {
    fn constant_step(&self) -> Option<i64> {
        self.step.map_or(Some(0), Scev::as_int)
    }

    fn distance_to(&self, evolution: &Evolution, other: &Stream) -> Option<i64> {
        let step = self.constant_step().filter(|&step| other.constant_step() == Some(step));
        step.and(evolution.minus(other.start, self.start))?.as_int()
    }

    /// Different classes never meet, and nor do different members in an array of structs.
    fn may_meet(&self, evolution: &Evolution, other: &Stream) -> bool {
        let interleaves = |distance: i64| {
            let step = self.constant_step().filter(|&step| step != 0)?.abs();
            let gap = (distance + other.low - self.low).rem_euclid(step);
            Some(gap >= self.high - self.low && gap + other.high - other.low <= step)
        };
        self.accesses[0].tag(Tag::MemoryClass) == other.accesses[0].tag(Tag::MemoryClass)
            && self.distance_to(evolution, other).and_then(interleaves) != Some(true)
    }
}

struct Privatiser {
    context: Value,
    /// The accesses that a loop has taken care of.
    settled: Set<Value>,
}

/// A loop whose tests have been made: whether it may add in private, and how far each addition then moves.
struct Tested {
    id: LoopId,
    is_private: Value,
    additions: Vec<(Value, Value, bool)>,
}

fn streams(cfg: &Cfg, evolution: &Evolution, id: LoopId, accesses: &[Value]) -> Option<Vec<Stream>> {
    let (before, mut streams) = (cfg.preheader(id).terminator(), Vec::<Stream>::new());
    for &access in accesses {
        let address = evolution.of(access.operand(0));
        let (start, step) =
            evolution.affine(address, cfg[id].header).map_or((address, None), |(start, step)| (start, Some(step)));
        [start].into_iter().chain(step).all(|part| evolution.can_expand(part, before)).then_some(())?;
        let size = before.function().module().size_of(moved(access).ty()) as i64;
        let new = Stream { accesses: vec![access], start, step, low: 0, high: size };
        let near = |known: &Stream| {
            let (first, reach) = (known.accesses[0], WIDEST_STENCIL * known.constant_step()?.abs());
            let is_alike = first.op() == access.op()
                && moved(first).ty().lane() == moved(access).ty().lane()
                && first.tag(Tag::MemoryClass) == access.tag(Tag::MemoryClass);
            known.distance_to(evolution, &new).filter(|bytes| is_alike && bytes.abs() <= reach.max(64))
        };
        match streams.iter_mut().find_map(|known| Some((near(known)?, known))) {
            Some((distance, known)) => {
                known.accesses.push(access);
                (known.low, known.high) = (known.low.min(distance), known.high.max(distance + size));
            }
            None => streams.push(new),
        }
    }
    Some(streams)
}

/// Where an access remembers the window that served it last.
fn memo(builder: &Builder) -> Value {
    let slot = builder.slot(builder.module.pointer());
    Builder::after(slot).store(slot.ty().zero(), slot);
    slot
}

impl Privatiser {
    fn test_loop(&mut self, cfg: &Cfg, evolution: &Evolution, id: LoopId) -> Option<Tested> {
        let instructions: Vec<Value> = cfg[id].blocks.iter().flat_map(|block| block.instructions()).collect();
        let accesses: Vec<Value> = instructions.iter().copied().filter(|&at| is_addition(at) || is_read(at)).collect();
        let is_harmless = |call: Value| !call.may_write() || is_addition(call) || call.performs(Operation::Pop);
        let before = cfg.preheader(id).terminator();
        let leaves_at_latch = matches!(cfg.exits(id)[..], [exit] if exit.predecessors() == [cfg.latch(id)]);
        let is_plain =
            leaves_at_latch && !accesses.is_empty() && instructions.iter().all(|&at| !at.is_call() || is_harmless(at));
        let streams = is_plain.then(|| streams(cfg, evolution, id, &accesses))??;
        let back_edges = evolution.expand(evolution.back_edges(cfg[id].header)?, before)?;
        let (reads, additions): (Vec<&Stream>, Vec<&Stream>) =
            streams.iter().partition(|stream| is_read(stream.accesses[0]));
        (reads.len() * additions.len() <= MOST_TESTS).then_some(())?;

        let (builder, word) = (Builder::before(before), back_edges.ty());
        let expand = |part: Scev| evolution.expand(part, before).expect("it was found safe");
        let range = |stream: &&Stream| {
            let first = builder.address_bits(expand(stream.start));
            let span = builder.binary(Op::Mul, stream.step.map_or(word.zero(), expand), back_edges);
            [("llvm.smin", stream.low), ("llvm.smax", stream.high)].map(|(side, bytes)| {
                let further = builder.call(builder.module.intrinsic(side, &[word]), &[span, word.zero()]);
                builder.freeze(builder.binary(Op::Add, builder.binary(Op::Add, first, further), word.int(bytes)))
            })
        };
        let [read, added] = [&reads, &additions].map(|streams| streams.iter().map(range).collect::<Vec<_>>());
        read.iter().for_each(|&[low, high]| _ = runtime::call(&builder, "window_drain", &[self.context, low, high]));
        let (mut is_private, mut windows) = (builder.module.bool(true), Vec::new());
        for (stream, &[low, high]) in additions.iter().zip(&added) {
            let ty = moved(stream.accesses[0]).ty();
            let each = word.int((builder.module.size_of(ty) * stream.accesses.len() as u64) as i64);
            let bytes = builder.binary(Op::Mul, builder.binary(Op::Add, back_edges, word.int(1)), each);
            let width = word.int(builder.module.size_of(ty.lane()) as i64);
            let window = runtime::call(&builder, "window", &[self.context, memo(&builder), low, high, bytes, width]);
            is_private = builder.binary(Op::And, is_private, builder.not(builder.is_zero(window)));
            for (_, &range) in reads.iter().zip(&read).filter(|(other, _)| stream.may_meet(evolution, other)) {
                is_private = builder.binary(Op::And, is_private, builder.are_apart([low, high], range));
            }
            windows.push(window);
        }
        runtime::call(&builder, "window_forgo", &[self.context, is_private]);
        let shifted = additions.iter().zip(windows).flat_map(|(stream, window)| {
            let shift = runtime::call(&builder, "window_shift", &[window]);
            let is_summed =
                move |at: Value| cfg.is_invariant(at.operand(0), id) && cfg.dominates(at.block(), cfg.latch(id));
            stream.accesses.iter().map(move |&addition| (addition, shift, is_summed(addition)))
        });
        self.settled.extend(&accesses);
        Some(Tested { id, is_private, additions: shifted.collect() })
    }

    fn settle(&self, access: Value) {
        let (builder, address) = (Builder::before(access), access.operand(0));
        if is_read(access) {
            let low = builder.address_bits(address);
            let high = builder.binary(Op::Add, low, low.ty().int(builder.module.size_of(access.ty()) as i64));
            runtime::call(&builder, "window_drain", &[self.context, low, high]);
            return;
        }
        let last = memo(&builder);
        for (address, term) in lanes(&builder, address, access.operand(1)) {
            runtime::call(&builder, &format!("window_add_{:?}", term.ty()), &[self.context, last, address, term]);
        }
        access.erase();
    }
}

fn add(builder: &Builder, address: Value, term: Value) -> [Value; 2] {
    let old = builder.load(term.ty(), address);
    [old, builder.store(builder.loose(Op::FAdd, old, term), address)]
}

impl Tested {
    /// Adds the copy of the loop that works in private. What it adds to one address is summed in a register first.
    fn copy(&self, cfg: &Cfg) {
        let (header, preheader, latch) = (cfg[self.id].header, cfg.preheader(self.id), cfg.latch(self.id));
        let (exit, function, mut copies) = (cfg.exits(self.id)[0], header.function(), Map::default());
        let (entering, after) = (preheader.terminator(), Builder::at_end(function.add_block()));
        copies.insert(exit.as_value(), after.block().as_value());
        copy_blocks(&cfg[self.id].blocks, function, &mut copies, |_| true);
        let copy_of = |value: Value| copies.get(&value).copied().unwrap_or(value);
        exit.phis().into_iter().for_each(|phi| phi.add_incoming(copy_of(phi.incoming_from(latch)), after.block()));
        for &(addition, shift, is_summed) in &self.additions {
            let (copy, within) = (copy_of(addition), Builder::before(copy_of(addition)));
            let (mut term, builder) = (copy.operand(1), if is_summed { &after } else { &within });
            if is_summed {
                let sum = within.slot(term.ty());
                Builder::before(entering).store(term.ty().zero(), sum);
                add(&within, sum, term);
                term = after.load(term.ty(), sum);
            }
            for access in add(builder, builder.offset(copy.operand(0), shift).unbounded(), term) {
                access.set_alignment(AtomicAdd::alignment(addition));
                addition.tag(Tag::MemoryClass).inspect(|&class| access.set_tag(Tag::MemoryClass, class));
            }
            copy.erase();
        }
        after.jump(exit);
        let private = copy_of(header.as_value()).as_block().expect("a block's copy is a block");
        Builder::before(entering).branch(self.is_private, private, header);
        entering.erase();
    }
}

pub fn privatise(function: Function, passes: &Passes) {
    let accesses = || function.instructions().into_iter().filter(|&at| is_addition(at) || is_read(at));
    if function.note(Note::Threaded).is_none() || function.module().is_for_device() || accesses().next().is_none() {
        return;
    }
    passes.run(function, "simplifycfg,instsimplify,adce,loop-simplify,lcssa");
    let given = function.parameters()[0];
    let context = given.users().into_iter().find(|call| call.performs(Operation::TeamJoin)).unwrap_or(given);
    let (cfg, evolution, all) = (Cfg::new(function), Evolution::new(function), accesses().collect::<Vec<_>>());
    let mut privatiser = Privatiser { context, settled: Set::default() };
    let innermost = cfg.loops().filter(|&id| cfg.is_innermost(id));
    let tested: Vec<Tested> = innermost.filter_map(|id| privatiser.test_loop(&cfg, &evolution, id)).collect();
    drop(evolution);
    tested.iter().filter(|each| !each.additions.is_empty()).for_each(|each| each.copy(&cfg));
    all.into_iter().filter(|access| !privatiser.settled.contains(access)).for_each(|access| privatiser.settle(access));
    passes.run(function, "mem2reg");
}
