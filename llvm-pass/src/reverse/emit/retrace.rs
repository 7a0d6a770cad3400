//! The reverse half: follows the planned route backwards, and obtains the ordinary values on the way.

use super::{Emitter, Region, tape};
use crate::forward::{Linear, PRIMAL_CLASS, TAPE_CLASS};
use crate::ir::{Block, Builder, Map, Op, Tag, Value};
use crate::reverse::plan::Recipe;
use crate::reverse::route::{Back, LoopPlan};
use crate::runtime::Operation;

pub struct Reversal<'a> {
    pub(super) emitter: &'a Emitter<'a>,
    pub builder: Builder,
    /// The hidden parameters, the counters of the open loops, and the slots of kept values.
    pub(super) given: Map<Value, Value>,
    /// Each value as obtained at each of its homes.
    obtained: Map<Value, Vec<(Block, Value)>>,
    /// The start of each array of the open loops.
    arrays: Map<Block, Vec<Value>>,
    /// Where the reverse of each block begins.
    starts: Map<Block, Block>,
    /// The block that is being reversed.
    pub(super) current: Option<Block>,
    /// Adjoints of values that are only used in their own block, and slots for the others.
    pub(super) local: Map<Value, Value>,
    pub(super) slots: Map<Value, Value>,
}

/// Where an address lies in the copy of the memory from `origin` on. It keeps its indices, which LLVM can follow.
fn in_snapshot(builder: &Builder, address: Value, copy: Value, origin: Value) -> Value {
    if address.op() != Op::Gep || !address.is_instruction() {
        return builder.offset(copy, builder.binary(Op::Sub, builder.address_bits(address), origin));
    }
    let start = in_snapshot(builder, address.operand(0), copy, origin);
    builder.copy_with(address, |it| if it == address.operand(0) { start } else { it }).unbounded()
}

impl<'a> Reversal<'a> {
    pub fn new(emitter: &'a Emitter, builder: Builder, given: Map<Value, Value>) -> Reversal<'a> {
        let (obtained, arrays, starts, local, slots) = Default::default();
        Reversal { emitter, builder, given, obtained, arrays, starts, current: None, local, slots }
    }

    pub(super) fn hidden_parameters(&self) -> [Value; 2] {
        self.emitter.code.hidden_parameters().map(|parameter| self.given[&parameter])
    }

    fn context(&self) -> Value {
        self.hidden_parameters()[0]
    }

    fn find(&self, value: Value) -> Option<Value> {
        let serves = |&&(home, _): &&(Block, Value)| {
            self.current.is_some_and(|current| self.emitter.code.post_dominates(home, current))
        };
        self.obtained.get(&value)?.iter().rev().find(serves).map(|&(_, obtained)| obtained)
    }

    fn remember(&mut self, value: Value, obtained: Value) -> Value {
        self.obtained.entry(value).or_default().push((self.current.expect("within a block"), obtained));
        obtained
    }

    fn induction(&self, ty: crate::ir::Type, [start, step, counter]: [Value; 3], op: Op, is_exact: bool) -> Value {
        let builder = &self.builder;
        let promised = |value: Value| if is_exact { value.without_signed_wrap() } else { value };
        let distance = builder.binary(Op::Mul, counter, builder.resize_int(step, counter.ty(), true));
        if op == Op::Gep {
            return builder.offset(start, distance);
        }
        let wide = promised(builder.binary(op, builder.resize_int(start, counter.ty(), true), promised(distance)));
        if ty == wide.ty() { wide } else { promised(builder.cast(Op::Trunc, wide, ty)) }
    }

    /// An ordinary value of the forward sweep, as it was in the current block.
    pub(super) fn ordinary(&mut self, value: Value) -> Value {
        let Some(&recipe) = self.emitter.plan.recipes.get(&value) else {
            return self.given.get(&value).copied().unwrap_or(value);
        };
        if let Some(found) = self.find(value) {
            return found;
        }
        let ingredients: Vec<Value> =
            recipe.ingredients(value).into_iter().map(|ingredient| self.ordinary(ingredient)).collect();
        let builder = &self.builder;
        let obtained = match recipe {
            Recipe::Store => unreachable!("a stored value is read on entering its home"),
            Recipe::Keep => return builder.load(value.ty(), self.given[&value]),
            Recipe::Induction { counter, op, is_exact, .. } => {
                self.induction(value.ty(), [ingredients[0], ingredients[1], self.given[&counter]], op, is_exact)
            }
            Recipe::Repeat if value.op() == Op::Load => {
                let again = builder.load(value.ty(), ingredients[0]);
                again.set_alignment(value.alignment());
                again.set_tag(Tag::MemoryClass, value.tag(Tag::MemoryClass).unwrap_or(PRIMAL_CLASS));
                again
            }
            Recipe::Repeat => {
                let again = builder.copy(value);
                ingredients.into_iter().enumerate().for_each(|(index, operand)| again.set_operand(index, operand));
                if crate::rules::ScalarRule::of(value).is_some() && value.is_call() { again.make_pure() } else { again }
            }
            Recipe::Snapshot { .. } => {
                let copy =
                    builder.load(value.ty(), in_snapshot(builder, ingredients[0], ingredients[1], ingredients[2]));
                copy.set_alignment(1);
                copy.set_tag(Tag::MemoryClass, TAPE_CLASS);
                copy
            }
        };
        self.remember(value, obtained)
    }

    fn read_tape(&mut self, block: Block) {
        let Emitter { code, plan, tape, .. } = self.emitter;
        let mut addresses = tape
            .records
            .get(&block)
            .map(|record| record.addresses(&self.builder, Operation::Pop, self.context()))
            .unwrap_or_default();
        if let Some(header) =
            code.cfg.loop_of(block).map(|id| code.cfg[id].header).filter(|header| plan.loops.contains_key(header))
        {
            let counter = self.given[&plan.loops[&header].counter];
            let arrays =
                tape.arrays_of(header).iter().zip(&self.arrays[&header]).filter(|(array, _)| array.home == block);
            addresses.extend(arrays.map(|(array, &start)| (array.value, array.element(&self.builder, start, counter))));
        }
        for (value, address) in addresses {
            self.remember(value, tape::read(&self.builder, value.ty(), address));
        }
    }

    fn start_of(&mut self, block: Block) -> Block {
        *self.starts.entry(block).or_insert_with(|| self.builder.block().function().add_block())
    }

    /// Hands the adjoints of a block's phis to their values on the edge from `source`, and goes on to `target`.
    fn cross_edge(&mut self, phis: &[(Value, Value)], source: Block, target: Block) {
        phis.iter().for_each(|&(phi, adjoint)| self.accumulate(phi.incoming_from(source), adjoint));
        let start = self.start_of(target);
        self.builder.jump(start);
    }

    fn fork(&mut self, selector: Value, count: usize) -> Vec<Block> {
        let edges: Vec<Block> = (0..count).map(|_| self.builder.block().function().add_block()).collect();
        self.builder.dispatch(selector, &edges);
        edges
    }

    fn enter_loop(&mut self, header: Block, each: &LoopPlan, phis: &[(Value, Value)]) {
        let (back_edges, latch, context) =
            (self.ordinary(each.back_edges), self.emitter.code.cfg.latch(each.id), self.context());
        let mut starts: Vec<Value> = Vec::new();
        for array in self.emitter.tape.arrays_of(header).iter().rev() {
            let saved = array
                .address_record(&self.builder, Operation::Pop, context)
                .map(|record| tape::read(&self.builder, context.ty(), record));
            starts
                .insert(0, saved.unwrap_or_else(|| array.transfer(&self.builder, Operation::Pop, context, back_edges)));
        }
        self.arrays.insert(header, starts);
        self.cross_edge(phis, latch, latch);
        let counter = Builder::at_end(self.start_of(latch)).phi(back_edges.ty());
        counter.add_incoming(back_edges, self.builder.block());
        self.given.insert(each.counter, counter);
    }

    fn end_iteration(&mut self, header: Block, each: &LoopPlan, phis: &[(Value, Value)]) {
        let (cfg, counter) = (&self.emitter.code.cfg, self.given[&each.counter]);
        let earlier = self.builder.binary(Op::Add, counter, counter.ty().int(-1)).without_signed_wrap();
        let edges = self.fork(self.builder.is_zero(counter), 2);
        self.builder.move_to(edges[0]);
        self.cross_edge(phis, cfg.latch(each.id), cfg.latch(each.id));
        counter.add_incoming(earlier, edges[0]);
        self.builder.move_to(edges[1]);
        for array in self.emitter.tape.arrays_of(header).iter().rev().filter(|array| array.lies_deeper()) {
            array.transfer(&self.builder, Operation::Pop, self.context(), counter.operand(0));
        }
        self.cross_edge(phis, cfg.preheader(each.id), cfg.preheader(each.id));
    }

    fn leave(&mut self, block: Block) {
        let Emitter { code, plan, .. } = self.emitter;
        let phis: Vec<(Value, Value)> = block
            .phis()
            .into_iter()
            .filter(|&phi| code.is_linear(phi) && !matches!(plan.route[&block], Back::Done))
            .filter_map(|phi| Some((phi, self.take(phi)?)))
            .collect();
        match &plan.route[&block] {
            Back::Done => {}
            &Back::To(target) => self.cross_edge(&phis, code.predecessors(block)[0], target),
            Back::Join { selector, sources } => {
                let selector = self.ordinary(*selector);
                for (edge, &source) in self.fork(selector, sources.len()).into_iter().zip(sources) {
                    self.builder.move_to(edge);
                    self.cross_edge(&phis, source, source);
                }
            }
            &Back::Loop { header } => self.enter_loop(header, &plan.loops[&header], &phis),
            &Back::Replay(id) => {
                phis.iter().for_each(|&(phi, adjoint)| self.accumulate(phi.operand(0), adjoint));
                self.replay(id);
                self.cross_edge(&[], block, code.cfg.preheader(id));
            }
            Back::Iteration => self.end_iteration(block, &plan.loops[&block], &phis),
        }
    }

    /// Reverses a region from the builder's block, and leaves the builder where the region has been undone.
    pub fn reverse(&mut self, region: Region) {
        let Emitter { code, plan, .. } = self.emitter;
        let is_due = |&&block: &&Block| {
            plan.route.contains_key(&block) && code.stepwise_loop_of(block) == code.stepwise_loop_of(region.0[0])
        };
        for &block in region.0.iter().rev().filter(is_due) {
            self.starts.get(&block).inspect(|&&start| self.builder.move_to(start));
            self.current = Some(block);
            self.builder.locate(block.terminator());
            let mut linear: Vec<Value> = code.linear_in(block).filter(|at| at.op() != Op::Phi).collect();
            // An invoked sweep pushed after this block did.
            if block.terminator().op() == Op::Invoke
                && let Some(call) = linear.pop_if(|last| {
                    last.next() == Some(block.terminator()) && matches!(code.role(*last), Some(Linear::Call(_)))
                })
            {
                self.transpose(call);
            }
            self.read_tape(block);
            linear.into_iter().rev().for_each(|instruction| self.transpose(instruction));
            plan.obtained.get(&block).into_iter().flatten().for_each(|&value| _ = self.ordinary(value));
            self.leave(block);
        }
    }
}
