//! The reverse of a replayed loop: the runtime says, step by step, whether to run, record or reverse an iteration.

use super::Region;
use super::record::Recording;
use super::retrace::Reversal;
use crate::ir::{Block, Builder, LoopId, Map, Op, OrderedSet, Value};
use crate::reverse::plan::replay::Opening;
use crate::runtime;

impl Reversal<'_> {
    /// Copies one iteration to the builder's block, and leaves the builder at its end.
    fn run_iteration(&self, id: LoopId, outside: &Map<Value, Value>, is_recorded: bool) {
        let (emitter, builder, plan) = (self.emitter, &self.builder, &self.emitter.plan.replay);
        let (cfg, function, carried) = (&emitter.code.cfg, builder.block().function(), &plan.carried[&id]);
        let mut copies = outside.clone();
        copies.extend(carried.iter().map(|&(phi, slot)| (phi, builder.load(phi.ty(), outside[&slot]))));
        // The first run did not end in a dead end, so a replay does not.
        let nowhere = Builder::at_end(function.add_block());
        nowhere.unreachable();
        let exits = cfg[id].blocks.iter().flat_map(|block| block.successors()).filter(|&next| !cfg.contains(id, next));
        copies.extend(exits.map(|exit| (exit.as_value(), nowhere.block().as_value())));
        let is_skipped = |at: Value| {
            plan.first_run_only.contains(&at)
                || carried.iter().any(|&(phi, _)| phi == at)
                || (!is_recorded && emitter.plan.tape_only.contains(&at))
        };
        let recording = Recording::run(emitter, Region(&cfg[id].blocks), function, copies, is_skipped);
        builder.jump(recording.block(cfg[id].header));
        if is_recorded {
            recording.record(Some(id));
        }
        let latch: Block = recording.block(cfg.latch(id));
        latch.terminator().erase();
        builder.move_to(latch);
        for &(phi, slot) in carried {
            builder.store(recording.copy_of(phi.incoming_from(cfg.latch(id))), outside[&slot]);
        }
        let invokes = cfg[id].blocks.iter().map(|block| block.terminator()).filter(|end| end.op() == Op::Invoke);
        invokes.for_each(|invoke| _ = recording.copy_of(invoke).into_call());
    }

    pub(super) fn replay(&mut self, id: LoopId) {
        let (code, plan) = (self.emitter.code, self.emitter.plan);
        let (cfg, function, context) = (&code.cfg, self.builder.block().function(), self.hidden_parameters()[0]);
        let inputs = plan.replay.inputs(code, &plan.loops, id);
        assert!(code.is_root || inputs.iter().all(|at| at.op() != Op::Alloca), "a rerun uses a frame that is gone");
        let outside: Map<Value, Value> = inputs.into_iter().map(|value| (value, self.ordinary(value))).collect();
        // A linear phi's adjoint waits until the next reversal, or the end, shows which edge it came by. It cannot wait
        // in the phi's own slot, which may hold what a use after the loop owes to the last iteration.
        let phis = cfg[id].header.phis().into_iter().filter(|&phi| code.is_linear(phi));
        let waiting = Vec::from_iter(phis.map(|phi| (phi, self.builder.slot(phi.ty()))));
        for &(phi, slot) in &waiting {
            self.slot(phi);
            self.builder.store(phi.ty().zero(), slot);
        }
        let steps = outside[&plan.replay.steps[&id].operand(1)];
        runtime::call(&self.builder, "replay_begin", &[context, steps]);
        let [asking, done, recording, reversing] = [(); 4].map(|()| function.add_block());
        // A replay that may never be needed gets one copy of the step. The runtime drops what a mere run records.
        let running = if plan.replay.opening == Opening::IfShort { recording } else { function.add_block() };
        self.builder.jump(asking);
        self.builder.move_to(asking);
        let action = runtime::call(&self.builder, "replay_next", &[context, steps]);
        self.builder.dispatch(action, &[done, running, recording, reversing]);
        for start in OrderedSet::from_iter([running, recording]) {
            self.builder.move_to(start);
            self.run_iteration(id, &outside, start == recording);
            self.builder.jump(asking);
        }

        let cross = |this: &mut Self, source: Block| {
            this.current = None;
            for &(phi, slot) in &waiting {
                this.accumulate(phi.incoming_from(source), this.builder.load(phi.ty(), slot));
            }
        };
        self.builder.move_to(reversing);
        cross(self, cfg.latch(id));
        self.reverse(Region(&cfg[id].blocks));
        for &(phi, slot) in &waiting {
            let adjoint = self.take(phi).unwrap_or(phi.ty().zero());
            self.builder.store(adjoint, slot);
        }
        self.builder.jump(asking);
        self.builder.move_to(done);
        cross(self, cfg.preheader(id));
    }
}
