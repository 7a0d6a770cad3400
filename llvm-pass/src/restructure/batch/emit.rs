//! Builds the batched loop in front of the original.

use super::LANES;
use super::lanes::Lanes;
use super::scratch;
use super::survey::{Fork, Kind, Survey, is_hint};
use crate::ir::{Block, Builder, Evolution, IntTest, Map, Op, OrderedMap, Value};
use crate::rules::{Price, ScalarRule};

/// What scalar evolution gives, computed before any edge changes.
pub struct Entry {
    back_edges: Value,
    steps: Vec<Value>,
}

impl Entry {
    pub fn new(survey: &Survey, evolution: &Evolution) -> Entry {
        let before = survey.cfg.preheader(survey.id).terminator();
        let expand = |expression| evolution.expand(expression, before).expect("the survey found it safe");
        Entry {
            back_edges: expand(evolution.back_edges(survey.cfg[survey.id].header).expect("it is counted")),
            steps: survey.inductions.iter().map(|&(_, step)| expand(step)).collect(),
        }
    }
}

/// An induction after some iterations.
fn advanced(builder: &Builder, start: Value, step: Value, iterations: Value) -> Value {
    let distance = builder.binary(Op::Mul, builder.resize_int(iterations, step.ty(), false), step);
    if start.ty().is_pointer() { builder.offset(start, distance) } else { builder.binary(Op::Add, start, distance) }
}

struct Body<'a> {
    survey: &'a Survey<'a>,
    lanes: Lanes<'a>,
    /// The slot of each carried value.
    slots: &'a OrderedMap<Value, Value>,
    /// Where the copy of each block begins and ends.
    starts: Map<Block, Block>,
    ends: Map<Block, Block>,
    /// The lanes that take each edge after a fork.
    edges: Map<(Block, Block), Value>,
    /// What each phi of a join receives from a fork's arms.
    blends: Map<(Value, Block), Vec<Value>>,
}

impl Body<'_> {
    fn instructions(&self, block: Block) -> Vec<Value> {
        let is_due = |&at: &Value| !is_hint(at) && at.op() != Op::Br && self.survey.kind(at) != Kind::Serial;
        block.instructions().into_iter().filter(is_due).collect()
    }

    fn run_serial_part(&self, mask: Option<Value>) {
        let (survey, builder) = (self.survey, self.lanes.builder);
        let mut state: Vec<Value> = self.slots.iter().map(|(phi, &slot)| builder.load(phi.ty(), slot)).collect();
        for lane in 0..LANES {
            let mut copies: Map<Value, Value> = self.slots.keys().copied().zip(state.iter().copied()).collect();
            let copy_of = |copies: &Map<Value, Value>, value| {
                copies.get(&value).copied().unwrap_or_else(|| self.lanes.lane(value, lane))
            };
            for instruction in survey.serial_part() {
                copies.insert(instruction, self.lanes.copy(instruction, |operand| copy_of(&copies, operand)));
            }
            for (&phi, held) in self.slots.keys().zip(&mut state) {
                let next = copy_of(&copies, survey.successor(phi));
                *held = mask.map_or(next, |mask| builder.select(builder.extract(mask, lane), next, *held));
            }
        }
        self.slots.values().zip(state).for_each(|(&slot, held)| _ = builder.store(held, slot));
    }

    fn run(&mut self, block: Block, mask: Option<Value>) {
        for instruction in self.instructions(block).into_iter().filter(|at| at.op() != Op::Phi) {
            self.lanes.compute(instruction, mask);
        }
        if block == self.survey.serial_home {
            self.run_serial_part(mask);
        }
    }

    /// Runs a masked block only if some lane needs it.
    fn run_if_any(&mut self, block: Block, mask: Value) {
        let builder = self.lanes.builder;
        let (before, [within, after]) = (builder.block(), [(); 2].map(|()| block.function().add_block()));
        builder.branch(builder.any(mask), within, after);
        builder.move_to(within);
        self.run(block, Some(mask));
        builder.jump(after);
        builder.move_to(after);
        let escapes = |at: &Value| {
            at.op() != Op::Phi && at.users().iter().any(|user| user.block() != block || user.op() == Op::Br)
        };
        let merge = |part: Value| {
            let phi = builder.phi(part.ty());
            phi.add_incoming(if part.ty().is_pointer() { part.ty().poison() } else { part.ty().zero() }, before);
            phi.add_incoming(part, within);
            phi
        };
        for value in self.instructions(block).into_iter().filter(escapes) {
            self.lanes.define(value, self.lanes.parts(value).into_iter().map(merge).collect());
        }
    }

    fn split_mask(&mut self, block: Block, mask: Option<Value>) {
        let (builder, successors) = (self.lanes.builder, block.successors());
        let taken = block.terminator().branch_condition().filter(|_| successors[0] != successors[1]);
        let taken = taken.map(|condition| self.lanes.vector(condition));
        let sides = taken.map_or_else(
            || mask.into_iter().collect(),
            |taken| {
                // Unlike `and`, a select ignores poison in the lanes that are off.
                let within = |side: Value| mask.map_or(side, |mask| builder.select(mask, side, side.ty().zero()));
                vec![within(taken), within(builder.not(taken))]
            },
        );
        self.edges.extend(successors.into_iter().map(|next| (block, next)).zip(sides));
    }

    /// The parts of a phi, each lane from the edge among `sources` that it took.
    fn blend(&self, phi: Value, sources: &[Block]) -> Vec<Value> {
        let incoming = phi.incoming().into_iter().filter(|(_, from)| sources.contains(from));
        let mut choices =
            incoming.map(|(value, from)| (self.edges[&(from, phi.block())], self.lanes.parts_like(value, phi)));
        let first = choices.next().expect("an edge leads here").1;
        choices.fold(first, |others, (mask, parts)| self.lanes.choose(mask, &parts, &others))
    }

    fn run_arms(&mut self, fork: Block, Fork { arms, join }: &Fork) {
        let (builder, sources) = (self.lanes.builder, [&[fork], &arms[..]].concat());
        self.split_mask(fork, None);
        for &arm in arms {
            let entering = arm.predecessors().into_iter().map(|from| self.edges[&(from, arm)]);
            let mask = entering.reduce(|one, other| builder.binary(Op::Or, one, other)).expect("an edge leads here");
            for phi in self.instructions(arm).into_iter().filter(|at| at.op() == Op::Phi) {
                self.lanes.define(phi, self.blend(phi, &sources));
            }
            let is_free = |at: Value| {
                let is_cheap = ScalarRule::of(at).is_none_or(|rule| rule.price() == Price::Addition);
                at.op() == Op::Phi || (!self.survey.is_risky(at) && !at.may_read() && is_cheap)
            };
            match arm != self.survey.serial_home && self.instructions(arm).into_iter().all(is_free) {
                true => self.run(arm, Some(mask)),
                false => self.run_if_any(arm, mask),
            }
            self.split_mask(arm, Some(mask));
        }
        for phi in self.instructions(*join).into_iter().filter(|at| at.op() == Op::Phi) {
            self.blends.insert((phi, fork), self.blend(phi, &sources));
        }
        builder.jump(self.starts[join]);
    }

    fn complete_phi(&self, phi: Value) {
        let (survey, parts) = (self.survey, self.lanes.parts(phi));
        let add = |values: &[Value], from: Block| {
            parts.iter().zip(values).for_each(|(part, &value)| part.add_incoming(value, self.ends[&from]));
        };
        let is_plain = |(_, from): &(Value, Block)| !survey.masked.contains(from) && !survey.forks.contains_key(from);
        for (value, from) in phi.incoming().into_iter().filter(is_plain) {
            self.lanes.builder.move_before(self.ends[&from].terminator());
            add(&self.lanes.parts_like(value, phi), from);
        }
        survey
            .forks
            .keys()
            .filter_map(|&fork| Some((self.blends.get(&(phi, fork))?, fork)))
            .for_each(|(blend, fork)| add(blend, fork));
    }

    /// Builds one batch from the builder's block, and leaves the builder at its end.
    fn build(mut self) {
        let (survey, builder) = (self.survey, self.lanes.builder);
        let (header, latch) = (survey.cfg[survey.id].header, survey.cfg.latch(survey.id));
        let blocks: Vec<Block> =
            survey.cfg[survey.id].blocks.iter().copied().filter(|at| !survey.masked.contains(at)).collect();
        let start = |block: Block| if block == header { builder.block() } else { header.function().add_block() };
        self.starts = blocks.iter().map(|&block| (block, start(block))).collect();
        let mut phis = Vec::new();
        for &block in &blocks {
            builder.move_to(self.starts[&block]);
            for phi in self.instructions(block).into_iter().filter(|at| at.op() == Op::Phi && block != header) {
                self.lanes.open_phi(phi);
                phis.push(phi);
            }
            self.run(block, None);
            if let Some(fork) = survey.forks.get(&block) {
                self.run_arms(block, fork);
            } else if block != latch {
                let target = |operand: Value| operand.as_block().map(|next| self.starts[&next].as_value());
                builder
                    .copy_with(block.terminator(), |at| target(at).unwrap_or_else(|| self.lanes.lane(at, 0)))
                    .drop_metadata();
            }
            self.ends.insert(block, builder.block());
        }
        phis.into_iter().for_each(|phi| self.complete_phi(phi));
        builder.move_to(self.ends[&latch]);
    }
}

/// The carried value, or else the invariant, that a phi of the exit receives.
fn source_of_result(survey: &Survey, result: Value) -> Option<Value> {
    let (latch, value) = (survey.cfg.latch(survey.id), result.incoming_from(survey.cfg.latch(survey.id)));
    let carried = survey.carried.iter().copied().find(|phi| phi.incoming_from(latch) == value);
    carried.or(survey.cfg.is_invariant(value, survey.id).then_some(value))
}

pub fn emit(survey: &Survey, Entry { back_edges, steps }: Entry) {
    let (cfg, id) = (survey.cfg, survey.id);
    let (header, latch) = (cfg[id].header, cfg.latch(id));
    let outside = |blocks: Vec<Block>| blocks.into_iter().find(|&at| !cfg.contains(id, at)).expect("there is one");
    let (preheader, exit, function) = (outside(header.predecessors()), outside(latch.successors()), header.function());
    let results: Option<Vec<Value>> = exit.phis().into_iter().map(|phi| source_of_result(survey, phi)).collect();
    // Otherwise the original loop always does the last iteration.
    let results = results.filter(|_| survey.scratch.iter().all(|scratch| !scratch.is_read_later(survey)));

    let resume = preheader.terminator().split_before();
    preheader.terminator().erase();
    let (builder, module) = (&Builder::at_end(preheader), function.module());
    builder.locate(latch.terminator());
    let [prepare, body, finish, release, rest] = [(); 5].map(|()| function.add_block());
    let start_of = |phi: Value| phi.incoming_from(resume);
    let slot_with = |value: Value| builder.store(value, builder.slot(value.ty())).operand(1);
    let slots: OrderedMap<Value, Value> = survey.carried.iter().map(|&phi| (phi, slot_with(start_of(phi)))).collect();
    let (done, trips) = (slot_with(module.i64(0)), builder.binary(Op::Add, back_edges, module.i64(1)));
    let count =
        builder.binary(Op::And, if results.is_some() { trips } else { back_edges }, module.i64(-(LANES as i64)));
    builder.branch(builder.is_zero(count), rest, prepare);

    builder.move_to(prepare);
    let (copies, has_failed) = scratch::allocate(builder, survey);
    let entering = builder.branch(has_failed, release, body).block();
    builder.move_to(body);
    let first = builder.phi(count.ty());
    let mut lanes = Lanes::new(survey, builder, &copies);
    for (&(phi, _), &step) in survey.inductions.iter().zip(&steps) {
        let start = advanced(builder, start_of(phi), step, first);
        lanes.define(phi, (0..LANES as i64).map(|lane| advanced(builder, start, step, module.i64(lane))).collect());
    }
    let (starts, ends, edges, blends) = Default::default();
    Body { survey, lanes, slots: &slots, starts, ends, edges, blends }.build();
    builder.locate(latch.terminator());
    let next = builder.binary(Op::Add, first, module.i64(LANES as i64)).without_signed_wrap();
    first.add_incoming(module.i64(0), entering);
    first.add_incoming(next, builder.block());
    builder.branch(builder.compare(IntTest::Equal, next, count), finish, body);

    builder.move_to(finish);
    builder.store(count, done);
    builder.jump(release);
    builder.move_to(release);
    copies.iter().for_each(|&copy| _ = builder.call_named("free", module.void(), &[copy]));
    builder.jump(rest);

    builder.move_to(rest);
    let done = builder.load(count.ty(), done);
    let mut resumed: Map<Value, Value> =
        slots.iter().map(|(&phi, &slot)| (phi, builder.load(phi.ty(), slot))).collect();
    for (&(phi, _), &step) in survey.inductions.iter().zip(&steps) {
        resumed.insert(phi, advanced(builder, start_of(phi), step, done));
    }
    for phi in header.phis() {
        let index = phi.incoming().iter().position(|&(_, from)| from == resume).expect("it is the preheader");
        phi.set_operand(index, resumed[&phi]);
    }
    let Some(results) = results else {
        builder.jump(resume);
        return;
    };
    builder.branch(builder.compare(IntTest::Equal, done, trips), exit, resume);
    for (phi, source) in exit.phis().into_iter().zip(results) {
        phi.add_incoming(resumed.get(&source).copied().unwrap_or(source), rest);
    }
}
