//! Fuses a loop that fills an array into the next one, which reads it element by element. The value then passes in a
//! register, so the adjoint is one loop too, and a temporary's shadow needs neither sums nor zeroing.
//!
//! Legal if both loops are one block and run equally often, the first leaves nothing behind but its stores, nothing
//! between them writes memory or reads what the first writes, and where they share memory that either writes,
//! iteration i of each touches the same element.

use super::Input;
use crate::analysis::Shape;
use crate::diagnostic::{Remark, remark};
use crate::ir::{Block, Builder, Cfg, Evolution, Function, LoopId, Map, Op, Scev, Set, Value};
use crate::rules::Effect;

/// A longer body would spill registers.
const MOST_INSTRUCTIONS: usize = 150;

#[derive(Clone, Copy)]
struct Access {
    class: usize,
    /// The first address and the step, if each iteration has an element of its own.
    walk: Option<(Scev, i64)>,
}

struct Fuser<'a> {
    input: &'a Input<'a>,
    cfg: &'a Cfg,
    evolution: Evolution,
    accesses: Map<Value, Access>,
}

/// Where a block always goes: by a jump, or by a test that was already made on the way to it.
fn certain_successor(cfg: &Cfg, block: Block) -> Option<Block> {
    let Some(condition) = block.terminator().branch_condition() else {
        return block.successors().first().copied().filter(|_| block.successors().len() == 1);
    };
    let mut above = std::iter::successors(Some(block), |&at| cfg.dominator(at));
    above.find_map(|arm| {
        let [test] = arm.predecessors()[..] else { return None };
        let side = test.successors().iter().position(|&next| next == arm)?;
        (test.terminator().branch_condition() == Some(condition)).then(|| block.successors()[side])
    })
}

/// The blocks that follow one without any fork or join, and the block after them.
fn straight_from(cfg: &Cfg, first: Block) -> (Vec<Block>, Block) {
    let next = |block: &Block| certain_successor(cfg, *block);
    let blocks: Vec<Block> =
        std::iter::successors(Some(first), |block| next(block).filter(|next| next.predecessors().len() == 1)).collect();
    let last = blocks[blocks.len() - 1];
    (blocks, next(&last).unwrap_or(last))
}

impl Fuser<'_> {
    /// The loop that runs next exactly when this one runs, and the blocks from this one's guard up to it.
    fn successor(&self, id: LoopId) -> Option<(LoopId, Vec<Block>)> {
        let (cfg, preheader) = (self.cfg, self.cfg.preheader(id));
        let (mut between, mut next) = straight_from(cfg, *cfg.exits(id).first()?);
        if cfg.loop_of(next) == cfg[id].parent {
            let (guard, (after_join, second_guard)) = (cfg.dominator(preheader)?, straight_from(cfg, next));
            let side = guard.successors().iter().position(|&arm| arm == preheader)?;
            let condition = guard.terminator().branch_condition().filter(|_| preheader.predecessors() == [guard])?;
            let (skipping, join) = Some(guard.successors()[1 - side])
                .filter(|&arm| arm != next)
                .map_or((Vec::new(), next), |arm| straight_from(cfg, arm));
            let is_alike =
                second_guard.terminator().branch_condition() == Some(condition) && next.predecessors().len() == 2;
            let entering = (is_alike && join == next).then(|| second_guard.successors()[side])?;
            let before_second;
            (before_second, next) = straight_from(cfg, Some(entering).filter(|arm| arm.predecessors().len() == 1)?);
            between.extend([vec![preheader], skipping, after_join, before_second].concat());
        }
        let second =
            cfg.loop_of(next).filter(|&second| cfg[second].blocks == [next] && cfg[second].parent == cfg[id].parent)?;
        Some((second, between))
    }

    fn is_legal(&self, [first, second]: [&[Value]; 2], between: &[Block]) -> bool {
        let shape = |at: Value| Shape::of(self.input.activity.facts.program, at);
        let stores = |body: &[Value]| -> Set<usize> {
            body.iter().filter(|at| at.op() == Op::Store).filter_map(|at| Some(self.accesses.get(at)?.class)).collect()
        };
        let is_pure = |at: Value| {
            !(at.may_read() || at.may_write())
                || matches!(shape(at), Shape::Arithmetic(_)) && !at.arguments().iter().any(|it| it.ty().is_pointer())
        };
        let (written, by_second) = (stores(first), stores(second));
        let is_apart = |at: Value| match self.accesses.get(&at) {
            Some(access) => at.op() == Op::Load && !written.contains(&access.class),
            None => is_pure(at) || matches!(shape(at), Shape::Effect(Effect::Allocate(_))),
        };
        let agree = |(one, other): (&Value, &Value)| match (self.accesses.get(one), self.accesses.get(other)) {
            (Some(a), Some(b))
                if a.class == b.class && (written.contains(&a.class) || by_second.contains(&a.class)) =>
            {
                a.walk.is_some() && a.walk == b.walk && one.accessed_type() == other.accessed_type()
            }
            _ => true,
        };
        let stays = |at: &Value| at.users().iter().all(|user| user.block() == at.block());
        first.iter().chain(second).all(|&at| self.accesses.contains_key(&at) || is_pure(at))
            && first.iter().all(stays)
            && between.iter().flat_map(|block| block.instructions()).all(is_apart)
            && first.iter().flat_map(|one| second.iter().map(move |other| (one, other))).all(agree)
    }

    /// A value from before the first loop, computed again if only that loop's own preheader has it.
    fn carry_over(&self, builder: &Builder, value: Value, guarded: Option<Block>) -> Value {
        match value.is_instruction() && Some(value.block()) == guarded {
            true => builder.copy_with(value, |operand| self.carry_over(builder, operand, guarded)),
            false => value,
        }
    }

    fn fuse(&mut self, id: LoopId) -> Option<()> {
        let (cfg, evolution) = (self.cfg, &self.evolution);
        let (&[header], (next, between)) = (&cfg[id].blocks[..], self.successor(id)?) else { return None };
        let (body, preheader) = (cfg[next].header, cfg.preheader(id));
        let (first, second) = (header.instructions(), body.instructions());
        let step =
            |phi: Value| evolution.affine(evolution.of(Some(phi).filter(|phi| phi.ty().is_int())?), header)?.1.as_int();
        let steps = header.phis().into_iter().map(step).collect::<Option<Vec<i64>>>()?;
        let is_alike = |one: &Value, other: &Value| {
            self.accesses.get(one).zip(self.accesses.get(other)).is_some_and(|(a, b)| a.class == b.class)
        };
        let source = |load: &Value| {
            let earlier = first.iter().chain(second.iter().take_while(|&at| at != load));
            let last = earlier.filter(|store| store.op() == Op::Store && is_alike(store, load)).last();
            last.filter(|store| store.block() == header && load.op() == Op::Load)
        };
        let passed: Vec<(Value, Value)> =
            second.iter().filter_map(|load| Some((*load, source(load)?.operand(0)))).collect();
        let guarded = between.contains(&preheader).then_some(preheader);
        let can_be_repeated = |at: Value| at.op() == Op::Load || at.op() == Op::Br || at.is_speculatable();
        let is_worthwhile = passed.iter().any(|&(load, _)| self.input.activity.of(load).wants_derivative())
            && first.len() + second.len() <= MOST_INSTRUCTIONS
            && evolution.back_edges(header).is_some_and(|count| Some(count) == evolution.back_edges(body))
            && guarded.is_none_or(|block| block.instructions().into_iter().all(can_be_repeated));
        (is_worthwhile && self.is_legal([&first, &second], &between)).then_some(())?;

        let (entering, module) = (Builder::before(cfg.preheader(next).terminator()), body.function().module());
        let counter = Builder::before(body.first()).phi(module.int(64));
        let builder = Builder::before(body.first_ordinary());
        counter.add_incoming(module.i64(0), cfg.preheader(next));
        counter.add_incoming(builder.binary(Op::Add, counter, module.i64(1)).without_signed_wrap(), body);
        let mut copies: Map<Value, Value> = Map::default();
        for (phi, step) in header.phis().into_iter().zip(steps) {
            let distance = builder.binary(Op::Mul, builder.resize_int(counter, phi.ty(), false), phi.ty().int(step));
            copies.insert(
                phi,
                builder.binary(Op::Add, self.carry_over(&entering, phi.incoming_from(preheader), guarded), distance),
            );
        }
        let copy_of = |this: &Self, copies: &Map<Value, Value>, value| {
            copies.get(&value).copied().unwrap_or_else(|| this.carry_over(&entering, value, guarded))
        };
        for &instruction in first.iter().filter(|at| !matches!(at.op(), Op::Phi | Op::Br)) {
            let copy = builder.copy_with(instruction, |operand| copy_of(self, &copies, operand));
            copies.insert(instruction, copy);
            self.accesses.extend(self.accesses.get(&instruction).map(|&access| (copy, access)));
        }
        passed.into_iter().for_each(|(load, value)| load.replace_uses(copy_of(self, &copies, value)));
        for store in first.into_iter().filter(|at| at.op() == Op::Store) {
            self.accesses.remove(&store);
            store.erase();
        }
        // A call that may set errno would keep the emptied loop alive.
        header.instructions().into_iter().filter(|at| at.is_call()).for_each(|call| _ = call.make_pure());
        // Scopes of `restrict` may have held for one of the loops only.
        body.instructions()
            .into_iter()
            .for_each(|at| ["alias.scope", "noalias"].into_iter().for_each(|name| at.remove_metadata(name)));
        Some(())
    }
}

pub fn fuse_loops(input: &Input, remarks: &mut Vec<Remark>) -> Vec<Function> {
    let program = input.activity.facts.program;
    let mut fuse_in = |&function: &Function| {
        let cfg = program.cfg(function);
        if cfg.loops().nth(1).is_none() {
            return false;
        }
        let evolution = Evolution::new(function);
        let access = |at: Value| {
            let class = *input.overwrites.classes.get(&at).filter(|_| at.is_plain_access())?;
            let size = program.module.size_of(at.accessed_type());
            let walk = cfg.loop_of(at.block()).and_then(|_| evolution.affine(evolution.of(at.address()), at.block()));
            let walk =
                walk.and_then(|(start, step)| Some((start, step.as_int().filter(|step| step.unsigned_abs() >= size)?)));
            Some((at, Access { class, walk }))
        };
        let accesses = cfg.live_instructions().into_iter().filter_map(access).collect();
        let mut fuser = Fuser { input, cfg, evolution, accesses };
        let fused: Vec<LoopId> = cfg.loops().filter(|&id| fuser.fuse(id).is_some()).collect();
        remarks
            .extend(fused.iter().filter_map(|&id| remark(cfg.loop_end(id)?, "loop is fused into the next".to_owned())));
        !fused.is_empty()
    };
    program.functions().filter(|function| fuse_in(function)).collect()
}
