//! Emits what the plan says. A region, a function's body or a loop, can be run, recorded and reversed any number of
//! times, each time into new blocks with a fresh map of values.

mod record;
mod replay;
mod retrace;
mod tape;
mod transpose;

use super::linear::LinearCode;
use super::plan::Plan;
use super::plan::tape::Layout;
use crate::forward::Linear;
use crate::ir::{Block, Builder, Function, Map, Type, Value};
use record::Recording;
use retrace::Reversal;

/// The blocks of a region in order, from its one entry. It is left through the last that is live.
#[derive(Clone, Copy)]
struct Region<'a>(&'a [Block]);

struct Emitter<'a> {
    code: &'a LinearCode<'a>,
    plan: &'a Plan,
    tape: &'a Layout,
    /// The reverse of each sweep.
    reversals: &'a Map<Function, Function>,
}

/// The function that reverses a sweep: `(context, table, output's adjoint) -> inputs' adjoints`. The root's also
/// records, so it takes the sweep's parameters and returns its result first.
pub fn declare(code: &LinearCode) -> Function {
    let (function, signature, module) = (code.sweep.function, &code.sweep.signature, code.sweep.function.module());
    let result = Some(function.result_type()).filter(|ty| code.is_root && !ty.is_void());
    let returned: Vec<Type> = result.into_iter().chain(signature.inputs.iter().map(|&(_, ty)| ty)).collect();
    let parameters = match code.is_root {
        true => function.global_type().parameters(),
        false => [module.pointer(); 2].into_iter().chain(signature.output).collect(),
    };
    function.sibling("reverse", module.structure(&returned).function(&parameters))
}

impl Emitter<'_> {
    /// Reverses what is left of the sweep from the builder's block, and returns `result` with the inputs' adjoints.
    fn reverse_and_return(&self, mut reversal: Reversal, seed: Option<Value>, result: Option<Value>) {
        let returned = reversal.builder.block().function().result_type();
        self.code.output.zip(seed).inspect(|&(output, seed)| reversal.accumulate(output, seed));
        reversal.reverse(Region(&self.code.cfg.blocks));
        let inputs = self.code.sweep.linear.iter().filter(|(_, role)| matches!(role, Linear::Input));
        let adjoints: Vec<Value> =
            inputs.map(|(&input, _)| reversal.take(input).unwrap_or(input.ty().zero())).collect();
        reversal.builder.ret(Some(reversal.builder.assemble(returned, result.into_iter().chain(adjoints))));
    }

    fn reverse_root(&self, recording: &Recording, exit: Block) {
        let (code, ret) = (self.code, recording.copy_of(exit.terminator()));
        let frame = recording.frame();
        recording.keep(&frame);
        let mut reversal = Reversal::new(self, Builder::at_end(ret.block()), frame);
        // Inner loops first, since they add to the adjoints of outer ones.
        for &id in code.eager.iter().rev() {
            let latch = recording.block(code.cfg.latch(id));
            let going_round = latch.terminator().split_before();
            latch.terminator().erase();
            reversal.builder.move_to(latch);
            reversal.reverse(Region(&code.cfg[id].blocks));
            reversal.builder.jump(going_round);
        }
        let result = ret.operands().next();
        reversal.builder.move_to(ret.block());
        ret.erase();
        crate::rules::turn_back(&reversal.builder);
        self.reverse_and_return(reversal, code.sweep.signature.output.map(|ty| ty.number(1.0)), result);
    }
}

/// Returns the functions that it defined.
pub fn define(code: &LinearCode, plan: &Plan, reversals: &Map<Function, Function>) -> Vec<Function> {
    let (sweep, reversal) = (code.sweep.function, reversals[&code.sweep.function]);
    let emitter = Emitter { code, plan, tape: &plan.tape, reversals };
    let recorder = if code.is_root { reversal } else { sweep.sibling("record", sweep.global_type()) };
    let parameters = sweep.parameters().into_iter().zip(recorder.parameters()).collect();
    let is_skipped = |at: Value| {
        plan.tape_only.contains(&at) && !plan.replay.records_first_run() && code.replayed_loop_of(at.block()).is_some()
    };
    let recording = Recording::run(&emitter, Region(&code.cfg.blocks), recorder, parameters, is_skipped);
    recording.record(None);
    if code.is_root {
        code.exit().inspect(|&exit| emitter.reverse_root(&recording, exit));
        return vec![reversal];
    }
    sweep.replace_uses(*recorder);
    // A checkpoint may put back any part of the root's frame.
    [recorder, reversal].iter().filter(|_| plan.replay.is_holder).for_each(|it| it.add_attribute("noinline"));
    let (builder, parameters) = (Builder::at_end(reversal.add_block()), reversal.parameters());
    let given = code.hidden_parameters().into_iter().zip(parameters.iter().copied()).collect();
    emitter.reverse_and_return(Reversal::new(&emitter, builder, given), parameters.get(2).copied(), None);
    vec![recorder, reversal]
}
