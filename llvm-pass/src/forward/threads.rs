//! What a derivative adds to a parallel region: a context for each thread, and synchronisation that runs backwards.
//!
//! The reverse of a region is a region of as many threads, each of which undoes its own work from its own tape. A
//! barrier stays a barrier. All other synchronisation is numbered as it happens, and is retraced last to first.

use super::memory::Place;
use super::{Linear, Lineariser};
use crate::analysis::synchronisation;
use crate::ir::{Builder, Function, Note, Op, OrderedSet, Real, Tag, Value};
use crate::request::Array;
use crate::rules::Synchronisation;
use crate::rules::gpu;
use crate::rules::openmp::AtomicAdd;
use crate::runtime;
use crate::runtime::Operation;

impl Lineariser<'_, '_> {
    fn backwards(&mut self, builder: &Builder, name: &str, arguments: &[Value]) {
        self.mark(runtime::call(builder, name, arguments), Linear::Backward);
    }

    fn number_event(&mut self, builder: &Builder) {
        let event = runtime::call(builder, "team_number", &[self.context]);
        self.backwards(builder, "team_retrace", &[self.context, event]);
    }

    /// Called before the instruction has its twins, so that those come to lie between its events.
    pub(super) fn synchronise(&mut self, at: Value) {
        if !self.is_reverse() {
            return;
        }
        // A device's threads wait for each other at barriers, or else the request is refused.
        if self.module.is_for_device() {
            let waits = at.calls(gpu::BARRIER) || at.calls(gpu::WARP_BARRIER);
            waits.then(|| self.mark(Builder::before(at).copy(at), Linear::Backward));
            return;
        }
        if at.callee().is_some_and(|callee| callee.note(Note::Team).is_some()) {
            let builder = Builder::after(at);
            self.backwards(&builder, "team_require", &[runtime::call(&builder, "team_size", &[])]);
        }
        let Some(kind) = synchronisation(self.shared.program, at) else { return };
        if kind == Synchronisation::Barrier {
            self.backwards(&Builder::before(at), "team_meet", &[self.context, self.module.bool(false)]);
        }
        if matches!(kind, Synchronisation::Release | Synchronisation::Both) {
            self.number_event(&Builder::before(at));
        }
        if matches!(kind, Synchronisation::Acquire | Synchronisation::Both) {
            self.number_event(&Builder::after(at));
        }
    }

    pub(super) fn begin_region(&mut self, first: Value) {
        if self.is_reverse() && self.function.note(Note::Team).is_some() {
            self.backwards(&Builder::before(first), "team_meet", &[self.context, self.module.bool(true)]);
        }
    }

    /// Says of the twin of a load or store what other threads may do meanwhile.
    pub(super) fn describe_sharing(&self, twin: Value, primal: Value) {
        let (sharing, address) = (&self.shared.sharing, primal.address());
        primal.tag(Tag::Adds).inspect(|&tag| twin.set_tag(Tag::Adds, tag));
        if self.is_reverse()
            && sharing.is_shared(self.function, address)
            && !(primal.op() == Op::Load && sharing.is_exclusive(primal))
        {
            twin.set_tag(Tag::Shared, 1);
        }
    }

    /// The reverse of a copy adds atomically to the adjoints of what it read.
    pub(super) fn expect_atomics(&mut self, builder: &Builder, from: Place) {
        if self.shared.sharing.is_shared(self.function, from.primal) {
            self.backwards(builder, "window_forgo", &[self.context, self.module.bool(false)]);
        }
    }

    /// The reverse of a copy or fill reads the adjoints of what it wrote.
    pub(super) fn drain(&mut self, builder: &Builder, to: Place, bytes: Value) {
        if self.shared.sharing.is_shared(self.function, to.primal) && !self.module.is_for_device() {
            self.backwards(builder, "window_drain_place", &[self.context, to.shadow, to.is_none, bytes]);
        }
    }
}

/// Adds the adjoints that a rule has gathered at `own` to those of its shared array.
pub(super) fn add_shared(builder: &Builder, context: Value, own: Value, to: Place, array: &Array) {
    let (module, format) = (builder.module, array.format.expect("it has a shadow"));
    let name = match format {
        Real::Single => "pull_float_shared",
        Real::Double => "pull_double_shared",
        _ => "pull_extended_shared",
    };
    runtime::call(builder, "window_forgo", &[context, module.bool(false)]);
    let from = Place { shadow: own, is_none: module.bool(false), ..to };
    let lane = [module.i64(0), module.i64(module.stride_of(module.real(format)) as i64), array.bytes];
    let flags = [module.bool(false), module.bool(true)];
    runtime::call(builder, name, &[&[context], &from.arguments()[..], &to.arguments(), &lane, &flags].concat());
}

/// Finishes the functions that `root` passes its context to: each thread gets its own, and additions are atomic again.
pub fn finish_regions(root: Function, context: usize, lanes: u64) {
    let (mut found, mut next) = (OrderedSet::from_iter([(root, context)]), 0);
    let has_regions = root.module().function("__kmpc_global_thread_num").is_some() || root.module().is_for_device();
    while let Some(&(function, index)) = found.get_index(next).filter(|_| has_regions) {
        let context = function.parameters()[index];
        for call in context.users() {
            let callee =
                call.callee().filter(|callee| !callee.is_declaration() && callee.note(Note::Runtime).is_none());
            found.extend(
                callee.and_then(|callee| Some((callee, call.arguments().iter().position(|&at| at == context)?))),
            );
        }
        for store in
            function.instructions().into_iter().filter(|at| at.op() == Op::Store && at.tag(Tag::Adds).is_some())
        {
            AtomicAdd::build(&Builder::before(store), store.operand(1), store.operand(0), store.alignment());
            store.erase();
        }
        if function.note(Note::Team).is_some() && context.is_used() {
            let own = Operation::TeamJoin.build(&Builder::after(context), &[context, root.module().i64(lanes as i64)]);
            context.replace_uses(own);
            own.set_operand(0, context);
        }
        next += 1;
    }
}
