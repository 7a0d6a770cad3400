//! The Eager schedule: an iteration is reversed as soon as it has run, so its tape never leaves the cache.
//!
//! Reversing early is legal if the iteration's adjoints are all known by then, and if what it adds to the adjoints
//! of earlier values is still there when their turn comes:
//! 1. The loop is in the root, and every loop around it is eager too.
//! 2. No linear value passes to the next iteration or out of the loop. `sums` has seeded those that only add up.
//! 3. Memory that the loop reads is not overwritten after the loop begins, unless it is scratch.
//! 4. Memory that the loop writes is scratch: the request's own, and not touched after the loop. Each iteration
//!    allocates it afresh, or writes the same addresses before it reads any. A read then sees either this iteration's
//!    write, or bytes that the loop never writes.
//! 5. No shadow that an iteration puts on the tape can be found later, since its links go with it.
//! 6. A function that it calls writes no active memory but the variables of calls, which are scratch too.

use crate::analysis::Overwrites;
use crate::forward::{EXTERNAL_SHADOWS, Linear};
use crate::ir::{Block, Cfg, Function, LoopId, Map, Note, Op, OrderedMap, OrderedSet, Set, Tag, Value};
use crate::reverse::linear::LinearCode;
use crate::runtime::{Operation, is_own_push};

/// Why a loop did not get a better schedule.
pub type Obstacle = &'static str;

struct Access {
    instruction: Value,
    /// `None` may be any memory.
    class: Option<i64>,
    writes: bool,
}

/// For each sweep that meets condition 6: the other classes of memory that it reads, or its callees do.
pub type Readers = Map<Function, Vec<i64>>;

pub fn readers(codes: &[LinearCode], overwrites: &Overwrites) -> Readers {
    let is_in_frames = |class: i64| overwrites.classes_of_frames.contains(&((class - EXTERNAL_SHADOWS) as usize));
    let mut readers = Readers::default();
    // Callees come after a caller, and a recursion is left out.
    for code in codes.iter().rev().filter(|code| !code.is_root && code.sweep.function.note(Note::Threaded).is_none()) {
        let mut outside = accesses(code, &readers);
        outside.retain(|access| !access.class.is_some_and(is_in_frames));
        let allocates = code.cfg.live_instructions().into_iter().any(|at| at.tag(Tag::Allocation).is_some());
        let read =
            outside.iter().map(|access| access.class.filter(|_| !access.writes)).collect::<Option<OrderedSet<_>>>();
        readers.extend(read.filter(|_| !allocates).map(|read| (code.sweep.function, read.into_iter().collect())));
    }
    readers
}

fn accesses(code: &LinearCode, readers: &Readers) -> Vec<Access> {
    let of = |instruction: Value| {
        let writes = match code.role(instruction) {
            Some(Linear::Load { .. }) => false,
            Some(Linear::Backward) if instruction.performs(Operation::Pop) => return Vec::new(),
            Some(Linear::Call(callee)) if let Some(read) = readers.get(&callee) => {
                return read.iter().map(|&class| Access { instruction, class: Some(class), writes: false }).collect();
            }
            Some(Linear::Store | Linear::Backward | Linear::Call(_)) => true,
            Some(Linear::Input | Linear::Integer | Linear::Seed | Linear::Probe) | None => return Vec::new(),
        };
        vec![Access { instruction, class: instruction.tag(Tag::MemoryClass), writes }]
    };
    code.cfg.live_instructions().into_iter().flat_map(of).collect()
}

/// Decides what is the same in all iterations of `inner` and of the loops around it, up to `outer`.
struct Repetition<'a> {
    code: &'a LinearCode<'a>,
    overwrites: &'a Overwrites,
    outer: LoopId,
    inner: LoopId,
    assumed: Set<Value>,
}

impl Repetition<'_> {
    fn is_same(&mut self, value: Value) -> bool {
        let cfg = &self.code.cfg;
        if cfg.is_invariant(value, self.outer) || !self.assumed.insert(value) {
            return true;
        }
        let is_deeper = |id: LoopId| cfg[id].header == value.block() && !cfg.contains(id, cfg[self.inner].header);
        let follows_operands = match value.op() {
            Op::Phi => cfg.loop_of(value.block()).is_some_and(is_deeper),
            Op::Load => self.overwrites.lifetimes.get(&value).is_some_and(|lifetime| lifetime.lasts),
            Op::UDiv | Op::SDiv | Op::URem | Op::SRem => true,
            _ => value.is_speculatable() && !value.may_read(),
        };
        follows_operands && value.operands().all(|operand| self.is_same(operand))
    }

    fn branches_alike(&mut self, block: Block) -> bool {
        block.terminator().branch_condition().is_some_and(|condition| self.is_same(condition))
    }

    /// Whether a block runs equally often in each iteration.
    fn runs_alike(&mut self, block: Block) -> bool {
        let (code, cfg) = (self.code, &self.code.cfg);
        let Some(above) = cfg.dominator(block).filter(|_| block != cfg[self.inner].header) else { return true };
        let repeats_alike = cfg
            .loop_of(block)
            .filter(|&id| cfg[id].header == block)
            .is_none_or(|id| self.branches_alike(cfg.latch(id)));
        let follows =
            code.post_dominates(block, above) || (block.predecessors() == [above] && self.branches_alike(above));
        repeats_alike && follows && self.runs_alike(above)
    }
}

fn address_of(access: &Access) -> Value {
    access.instruction.address()
}

fn common_loop(cfg: &Cfg, accesses: &[&Access]) -> Option<LoopId> {
    cfg.loops_around(accesses[0].instruction.block())
        .find(|&id| accesses.iter().all(|access| cfg.contains(id, access.instruction.block())))
}

/// `within` is in the order of the code.
fn is_scratch(code: &LinearCode, overwrites: &Overwrites, outer: LoopId, within: &[&Access]) -> bool {
    if within.iter().any(|access| access.instruction.is_call()) {
        return false;
    }
    let cfg = &code.cfg;
    let is_rehearsed = |base: Value| base.tag(Tag::Scratch).is_some() && cfg.loop_of(base.block()) == cfg[outer].parent;
    let is_fresh =
        |base: Value| base.performs(Operation::Push) && (!cfg.is_invariant(base, outer) || is_rehearsed(base));
    if within.iter().all(|access| is_fresh(address_of(access).gep_base())) {
        return true;
    }
    let inner = common_loop(cfg, within).expect("all are in the loop");
    let (writes, reads) = within.split_at(within.iter().take_while(|access| access.writes).count());
    let comes_after =
        |read: &&Access| !read.writes && writes.iter().all(|&write| common_loop(cfg, &[write, read]) == Some(inner));
    let mut repetition = Repetition { code, overwrites, outer, inner, assumed: Set::default() };
    reads.iter().all(comes_after)
        && writes
            .iter()
            .all(|write| repetition.is_same(address_of(write)) && repetition.runs_alike(write.instruction.block()))
}

/// Whether a shadow on the tape is stored, here or in a callee, or used after the loop.
fn may_outlive(cfg: &Cfg, id: LoopId, push: Value) -> bool {
    let (mut pending, mut seen, module) = (vec![push], Set::default(), push.function().module());
    while let Some(address) = pending.pop() {
        for user in address.users() {
            let is_later = user.function() == push.function() && !cfg.contains(id, user.block());
            if is_later || (user.op() == Op::Store && user.operand(0) == address) {
                return true;
            }
            let may_be_address = !user.ty().is_void() && !user.ty().is_real() && module.size_of(user.ty()) >= 8;
            let callee = user.callee().filter(|callee| !callee.is_declaration() && !callee.is_ours());
            let given = callee.into_iter().flat_map(|callee| callee.parameters().into_iter().zip(user.arguments()));
            let parameters = given.filter(|&(_, argument)| argument == address).map(|(parameter, _)| parameter);
            let result = Some(user).filter(|_| user.op() != Op::Load && may_be_address);
            pending.extend(parameters.chain(result).filter(|&next| seen.insert(next)));
        }
    }
    false
}

fn check(code: &LinearCode, overwrites: &Overwrites, accesses: &[Access], id: LoopId) -> Result<(), Obstacle> {
    let (cfg, require) = (&code.cfg, |holds: bool, obstacle| if holds { Ok(()) } else { Err(obstacle) });
    require(code.is_root, "its function is too large or recursive to be inlined into the request")?;
    require(cfg[id].parent.is_none_or(|parent| code.eager.contains(&parent)), "the loop around it is not eager")?;
    let is_passive = |block: Block| block.phis().into_iter().all(|phi| !code.is_linear(phi));
    require(
        is_passive(cfg[id].header),
        "an active value passes between iterations, other than in a sum that the result is linear in",
    )?;
    require(
        is_passive(code.exit_of(id)),
        "an active value leaves it, other than in a sum that the result is linear in",
    )?;

    let mut shadows = cfg[id].blocks.iter().flat_map(|block| block.instructions()).filter(|&at| is_own_push(at));
    require(!shadows.any(|push| may_outlive(cfg, id, push)), "memory that it allocates may be used afterwards")?;

    let since =
        accesses.iter().filter(|access| cfg.position(access.instruction.block()) >= cfg.position(cfg[id].header));
    let (inside, after): (Vec<&Access>, Vec<&Access>) =
        since.partition(|access| cfg.contains(id, access.instruction.block()));
    let mut by_class: OrderedMap<Option<i64>, Vec<&Access>> = OrderedMap::default();
    inside.into_iter().for_each(|access| by_class.entry(access.class).or_default().push(access));
    require(!by_class.contains_key(&None), "it copies active memory, or calls a function that writes some")?;
    for (class, within) in by_class {
        let mut later = after.iter().filter(|access| access.class.is_none() || access.class == class);
        if within.iter().any(|access| access.writes) {
            require(
                class != Some(EXTERNAL_SHADOWS) && later.next().is_none(),
                "it writes active memory that is used afterwards",
            )?;
            require(
                is_scratch(code, overwrites, id, &within),
                "an iteration may read active memory that an earlier one wrote",
            )?;
        } else {
            require(later.all(|access| !access.writes), "active memory that it reads may be overwritten afterwards")?;
        }
    }
    Ok(())
}

/// Whether an iteration may use active values that an earlier one made, as that of a time loop does.
pub fn carries_state(code: &LinearCode, id: LoopId) -> bool {
    let inside = Vec::from_iter(
        accesses(code, &Readers::default()).into_iter().filter(|at| code.cfg.contains(id, at.instruction.block())),
    );
    let written: Set<Option<i64>> = inside.iter().filter(|access| access.writes).map(|access| access.class).collect();
    code.cfg[id].header.phis().into_iter().any(|phi| code.is_linear(phi))
        || written.contains(&None)
        || inside.iter().any(|access| !access.writes && written.contains(&access.class))
}

/// Marks the eager loops, and says why each other loop with linear code is not one. Some blocks lead to
/// `ad_checkpoint`.
pub fn schedule(
    code: &mut LinearCode,
    overwrites: &Overwrites,
    readers: &Readers,
    to_checkpoints: &Set<Block>,
) -> OrderedMap<LoopId, Obstacle> {
    let (accesses, mut obstacles) = (accesses(code, readers), OrderedMap::default());
    let has_work = |&id: &LoopId| code.cfg[id].blocks.iter().any(|&block| code.linear_in(block).next().is_some());
    let looks_for_seeds = code.cfg.live_instructions().into_iter().any(|at| at.calls("__adcc_expect_seeds_in_place"));
    for id in code.cfg.loops().filter(has_work).collect::<Vec<_>>() {
        let is_annotated =
            to_checkpoints.iter().any(|&it| it.function() == code.sweep.function && code.cfg.contains(id, it));
        let verdict = match () {
            () if is_annotated => Err("it holds `ad_checkpoint`"),
            () if looks_for_seeds => Err("an early adjoint would pass for a seed behind a pointer that changes"),
            () => check(code, overwrites, &accesses, id),
        };
        match verdict {
            Ok(()) => drop(code.eager.insert(id)),
            Err(obstacle) => drop(obstacles.insert(id, obstacle)),
        }
    }
    obstacles
}
