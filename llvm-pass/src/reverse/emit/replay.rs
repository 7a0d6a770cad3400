//! The reverse of a replayed loop: the runtime says, step by step, whether to run an iteration or to reverse it.

use super::Region;
use super::record::Recording;
use super::retrace::Reversal;
use crate::ir::{Block, Builder, LoopId, Map, Value};
use crate::reverse::plan::ReplayPlan;
use crate::runtime;

impl<'a> Reversal<'a> {
    /// Copies one iteration to the builder's block, and leaves the builder at its end.
    fn run_iteration(
        &self,
        id: LoopId,
        plan: &ReplayPlan,
        outside: &Map<Value, Value>,
        is_recorded: bool,
    ) -> Recording<'a> {
        let (emitter, builder) = (self.emitter, &self.builder);
        let (cfg, function) = (&emitter.code.cfg, builder.block().function());
        let mut copies = outside.clone();
        copies.extend(plan.carried.iter().map(|&(phi, slot)| (phi, builder.load(phi.ty(), outside[&slot]))));
        // The first run did not end in a dead end, so a replay does not.
        let nowhere = Builder::at_end(function.add_block());
        nowhere.unreachable();
        let exits = cfg[id].blocks.iter().flat_map(|block| block.successors()).filter(|&next| !cfg.contains(id, next));
        copies.extend(exits.map(|exit| (exit.as_value(), nowhere.block().as_value())));
        let is_skipped = |at: Value| {
            plan.first_run_only.contains(&at)
                || plan.carried.iter().any(|&(phi, _)| phi == at)
                || (!is_recorded && emitter.plan.tape_only.contains(&at))
        };
        let recording = Recording::run(emitter, Region(&cfg[id].blocks), function, copies, is_skipped);
        builder.jump(recording.block(cfg[id].header));
        if is_recorded {
            recording.record(Some(id));
            recording.keep(Some(id), &self.given);
        }
        let latch: Block = recording.block(cfg.latch(id));
        latch.terminator().erase();
        builder.move_to(latch);
        recording
    }

    pub(super) fn replay(&mut self, id: LoopId) {
        let (code, plan) = (self.emitter.code, self.emitter.plan.replay.as_ref().expect("the loop has its plan"));
        let (cfg, function, context) = (&code.cfg, self.builder.block().function(), self.hidden_parameters()[0]);
        let outside: Map<Value, Value> = plan
            .inputs(code, &self.emitter.plan.loops, id)
            .into_iter()
            .map(|value| (value, self.ordinary(value)))
            .collect();
        let state = outside[&plan.state];
        runtime::call(&self.builder, "replay_begin", &[context, state, plan.complaint]);
        let [asking, done, running, reversing] = [(); 4].map(|()| function.add_block());
        self.builder.jump(asking);
        self.builder.move_to(asking);
        self.builder
            .dispatch(runtime::call(&self.builder, "replay_next", &[context, state]), &[done, running, reversing]);

        self.builder.move_to(running);
        let run = self.run_iteration(id, plan, &outside, false);
        for &(phi, slot) in &plan.carried {
            self.builder.store(run.copy_of(phi.incoming_from(cfg.latch(id))), outside[&slot]);
        }
        self.builder.jump(asking);

        // A linear phi keeps its adjoint until the next reversal, or the end, shows which edge it came by.
        let phis: Vec<Value> = cfg[id].header.phis().into_iter().filter(|&phi| code.is_linear(phi)).collect();
        phis.iter().for_each(|&phi| _ = self.slot(phi));
        let cross = |this: &mut Self, source: Block| {
            this.current = None;
            let adjoints: Vec<(Value, Value)> = phis.iter().filter_map(|&phi| Some((phi, this.take(phi)?))).collect();
            adjoints.into_iter().for_each(|(phi, adjoint)| this.accumulate(phi.incoming_from(source), adjoint));
        };
        self.builder.move_to(reversing);
        self.run_iteration(id, plan, &outside, true);
        cross(self, cfg.latch(id));
        self.reverse(Region(&cfg[id].blocks));
        self.builder.jump(asking);
        self.builder.move_to(done);
        cross(self, cfg.preheader(id));
    }
}
