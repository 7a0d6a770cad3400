//! Tests at run time that a loop nest does not write what it reads, where the analysis cannot tell.
//!
//! Swapped buffers and pointer arguments may be the same memory, so a stencil over them would have to store every
//! load. The nest is copied, and the copy runs if the range that a stencil reads is apart from every range that the
//! nest writes. Its loads are tagged, which lets the planner take one snapshot for them all.
//!
//! An innermost loop is copied likewise if it loads again what it could have kept, as `b(i) = b(i) - b(k) * a(i)` does.
//!
//! A range is exact because every address is affine in loops whose trip counts are known before the nest.

use super::Input;
use crate::analysis::{Activity, Overwrites};
use crate::diagnostic::Remark;
use crate::ir::{Builder, Cfg, Evolution, Function, LoopId, Op, OrderedMap, Scev, Tag, Value, version_loop};
use crate::request::Mode;

const DEEPEST_NEST: usize = 3;
const MOST_ACCESSES: usize = 64;

/// An address: its start, and the step and the count of back edges of each loop.
struct Walk {
    access: Value,
    start: Scev,
    loops: Vec<[Scev; 2]>,
}

struct Nest {
    id: LoopId,
    /// By base pointer.
    stencils: OrderedMap<Value, Vec<Walk>>,
    stores: Vec<Walk>,
}

fn walk(cfg: &Cfg, evolution: &Evolution, nest: LoopId, access: Value) -> Option<(Value, Walk)> {
    let (mut start, mut loops) = (evolution.of(access.address()), Vec::new());
    for id in cfg.loops_around(access.block()).take(cfg.depth(access.block()) + 1 - cfg[nest].depth) {
        if let Some((outer, step)) = evolution.affine(start, cfg[id].header) {
            loops.push([step, evolution.back_edges(cfg[id].header)?]);
            start = outer;
        }
    }
    let is_known = |&part: &Scev| evolution.can_expand(part, cfg.preheader(nest).terminator());
    let is_regular = loops.len() <= DEEPEST_NEST && loops.iter().flatten().chain([&start]).all(is_known);
    is_regular.then_some((evolution.pointer_base(start)?, Walk { access, start, loops }))
}

/// `None` unless each write among these instructions is a regular store.
fn walks_of_writes(
    cfg: &Cfg,
    evolution: &Evolution,
    nest: LoopId,
    instructions: &[Value],
) -> Option<Vec<(Value, Walk)>> {
    let is_math = |at: Value| at.is_call() && crate::rules::ScalarRule::of(at).is_some();
    let writes = instructions.iter().filter(|&&at| at.may_write() && !is_math(at));
    writes.map(|&at| walk(cfg, evolution, nest, Some(at).filter(|at| at.op() == Op::Store)?)).collect()
}

/// The access earlier in its block that has given or read what a load reads, unless stores have changed it since.
fn earlier_access(load: Value) -> Option<Value> {
    let before = load.block().instructions().into_iter().take_while(|&at| at != load);
    let is_alike = |at: &Value| matches!(at.op(), Op::Load | Op::Store) && at.address() == load.address();
    before.filter(is_alike).last().filter(|at| at.op() == Op::Load && at.ty() == load.ty())
}

impl Nest {
    /// A loop of one block, with the active loads that it could spare.
    fn with_spare_loads(activity: &Activity, cfg: &Cfg, evolution: &Evolution, id: LoopId) -> Option<Nest> {
        let &[body] = &cfg[id].blocks[..] else { return None };
        let instructions = body.instructions();
        let is_active = |at: &Value| at.op() == Op::Load && at.is_plain_access() && activity.of(*at).wants_derivative();
        let is_fixed = |load: Value| cfg.is_invariant(load.address(), id);
        let is_stored =
            |load: Value| load.address().users().iter().any(|at| at.op() == Op::Store && at.block() == body);
        let is_spare = |&load: &Value| if is_fixed(load) { !is_stored(load) } else { earlier_access(load).is_some() };
        let spare = Vec::from_iter(instructions.iter().copied().filter(is_active).filter(is_spare));
        let writes = if let Some(&last) = spare.last().filter(|_| !spare.iter().copied().any(is_fixed)) {
            instructions.split(|&at| at == last).next()?
        } else {
            &instructions
        };
        let stores = walks_of_writes(cfg, evolution, id, writes).filter(|_| !spare.is_empty())?;
        let stencils =
            spare.iter().map(|&load| Some((load, vec![walk(cfg, evolution, id, load)?.1]))).collect::<Option<_>>()?;
        let is_hopeless = stores.iter().any(|(_, store)| spare.iter().any(|it| it.address() == store.access.address()));
        let is_small = stores.len() * spare.len() <= MOST_ACCESSES;
        (is_small && !is_hopeless).then(|| Nest {
            id,
            stencils,
            stores: stores.into_iter().map(|(_, walk)| walk).collect(),
        })
    }

    fn find(
        activity: &Activity,
        overwrites: &Overwrites,
        cfg: &Cfg,
        evolution: &Evolution,
        id: LoopId,
    ) -> Option<Nest> {
        let instructions: Vec<Value> = cfg[id].blocks.iter().flat_map(|block| block.instructions()).collect();
        let stores = walks_of_writes(cfg, evolution, id, &instructions)?;
        let is_disturbed = |load: &&Value| {
            overwrites.lifetimes.get(load).is_some_and(|lifetime| !lifetime.constant_in.contains(&cfg[id].header))
        };
        let mut stencils: OrderedMap<Value, Vec<Walk>> = OrderedMap::default();
        for (base, load) in instructions.iter().filter(is_disturbed).filter_map(|&load| walk(cfg, evolution, id, load))
        {
            stencils.entry(base).or_default().push(load);
        }
        let is_reread =
            |load: &Walk| (1..cfg.depth(load.access.block()) + 1 - cfg[id].depth).contains(&load.loops.len());
        // Of the array that it updates, a nest may spare a row that it reads again and again, as an elimination does.
        let is_written = |base: &Value| stores.iter().any(|(written, _)| written == base);
        stencils.iter_mut().filter(|(base, _)| is_written(base)).for_each(|(_, loads)| loads.retain(is_reread));
        stencils.retain(|_, loads| loads.len() > 1 || loads.iter().any(is_reread));
        let is_active = instructions.iter().any(|&at| activity.of(at).wants_derivative());
        let is_small = stores.len() * stencils.values().map(Vec::len).sum::<usize>() <= MOST_ACCESSES;
        (is_active && is_small && !stencils.is_empty()).then(|| Nest {
            id,
            stencils,
            stores: stores.into_iter().map(|(_, walk)| walk).collect(),
        })
    }

    fn is_undisturbed(&self, cfg: &Cfg, evolution: &Evolution) -> Value {
        let before = cfg.preheader(self.id).terminator();
        let (builder, module) = (Builder::before(before), before.function().module());
        let (word, expand) = (module.int(64), |part: Scev| evolution.expand(part, before).expect("it was found safe"));
        let choose =
            |name: &str, one: Value, other: Value| builder.call(module.intrinsic(name, &[word]), &[one, other]);
        let range = |walk: &Walk| {
            let first = builder.address_bits(expand(walk.start));
            let size = module.size_of(walk.access.accessed_type());
            walk.loops.iter().fold(
                [first, builder.binary(Op::Add, first, word.int(size as i64))],
                |[low, high], &[step, count]| {
                    let span = builder.binary(Op::Mul, expand(step), expand(count));
                    [(low, "llvm.smin"), (high, "llvm.smax")]
                        .map(|(bound, side)| builder.binary(Op::Add, bound, choose(side, span, word.zero())))
                },
            )
        };
        let (written, mut all) = (self.stores.iter().map(range).collect::<Vec<_>>(), module.bool(true));
        for loads in self.stencils.values() {
            let hull =
                loads.iter().map(range).reduce(|[a, b], [c, d]| [choose("llvm.umin", a, c), choose("llvm.umax", b, d)]);
            let hull = hull.expect("a stencil has loads");
            all = written.iter().fold(all, |all, &range| builder.binary(Op::And, all, builder.are_apart(range, hull)));
        }
        // A loop that never runs may have a count that is poison.
        builder.freeze(all)
    }
}

pub fn version_loops(&Input { activity, overwrites, .. }: &Input, _: &mut Vec<Remark>) -> Vec<Function> {
    let version = |&function: &Function| {
        let (cfg, evolution, mut nests) =
            (activity.facts.program.cfg(function), Evolution::new(function), Vec::<Nest>::new());
        for id in cfg.loops() {
            if !nests.iter().any(|nest| cfg.contains(nest.id, cfg[id].header)) {
                nests.extend(Nest::find(activity, overwrites, cfg, &evolution, id));
            }
        }
        let tests: Vec<Value> = nests.iter().map(|nest| nest.is_undisturbed(cfg, &evolution)).collect();
        for (nest, test) in nests.iter().zip(tests) {
            let copies = version_loop(cfg, nest.id, test);
            for load in nest.stencils.values().flatten().map(|walk| walk.access) {
                copies[&load].set_tag(Tag::Undisturbed, (cfg.depth(load.block()) + 1 - cfg[nest.id].depth) as i64);
            }
        }
        !nests.is_empty()
    };
    activity.facts.program.functions().filter(|_| activity.mode == Mode::Reverse).filter(version).collect()
}

pub fn hoist_loads(&Input { activity, .. }: &Input, _: &mut Vec<Remark>) -> Vec<Function> {
    let version = |&function: &Function| {
        let (cfg, evolution) = (activity.facts.program.cfg(function), Evolution::new(function));
        let nests = Vec::from_iter(cfg.loops().filter_map(|id| Nest::with_spare_loads(activity, cfg, &evolution, id)));
        let tests: Vec<Value> = nests.iter().map(|nest| nest.is_undisturbed(cfg, &evolution)).collect();
        for (nest, test) in nests.iter().zip(tests) {
            let (preheader, copies) = (cfg.preheader(nest.id), version_loop(cfg, nest.id, test));
            for (load, copy) in nest.stencils.keys().map(|load| (load, copies[load])) {
                match cfg.is_invariant(load.address(), nest.id) {
                    true => {
                        copy.remove_tag(Tag::Undisturbed);
                        copy.move_before(preheader.terminator())
                    }
                    false => copy.replace(earlier_access(copy).expect("the original has one")),
                }
            }
            cfg[nest.id].header.terminator().set_tag(Tag::Rare, 1);
        }
        !nests.is_empty()
    };
    activity.facts.program.functions().filter(|_| activity.mode == Mode::Reverse).filter(version).collect()
}
