//! Takes snapshots of arrays, and keeps what stores overwrite.

use super::frames;
use crate::forward::{Linear, PRIMAL_CLASS, TapeSites};
use crate::ir::{Builder, Evolution, IntTest, Op, Tag, Value};
use crate::reverse::linear::LinearCode;
use crate::reverse::plan::{Member, Recipe, Snapshot, UndoLog};
use crate::runtime::{self, Operation};

impl Snapshot {
    /// Adds the code that makes the copy, and returns the recipe of the loads with the two calls that copy.
    pub fn take(
        &self,
        code: &mut LinearCode,
        evolution: &Evolution,
        sites: &TapeSites,
    ) -> Option<(Recipe, [Value; 2])> {
        let (cfg, id) = (&code.cfg, code.cfg.loop_of(self.header)?);
        let entering = |member: &Member| cfg.preheader(member.own_loop.id).terminator();
        let starts = self
            .members
            .iter()
            .map(|member| evolution.expand(member.start, entering(member)))
            .collect::<Option<Vec<_>>>()?;
        let before = Builder::before(cfg.preheader(id).first_ordinary());
        let (module, word) = (before.module, before.module.int(64));
        let places = Vec::from_iter(self.members.iter().map(entering));
        let [low, high] = [-1, 0].map(|bound| {
            let slot = frames::new_variable(code, word, sites);
            before.store(word.int(bound), slot);
            slot
        });
        for ((member, start), place) in self.members.iter().zip(starts).zip(places) {
            let builder = Builder::before(place);
            let first = builder.address_bits(start);
            let last = builder.binary(
                Op::Add,
                first,
                builder.binary(Op::Mul, member.own_loop.back_edges, word.int(member.step)),
            );
            let (least, most) = if member.step < 0 { (last, first) } else { (first, last) };
            let end = builder.binary(Op::Add, most, word.int(module.size_of(member.load.ty()) as i64));
            for (slot, bound, choice) in [(low, least, "llvm.umin"), (high, end, "llvm.umax")] {
                builder
                    .store(builder.call(module.intrinsic(choice, &[word]), &[builder.load(word, slot), bound]), slot);
            }
        }
        let builder = Builder::before(code.exit_of(id).first_ordinary());
        let [origin, end] = [low, high].map(|slot| builder.load(word, slot));
        let bytes = builder.select(
            builder.compare(IntTest::Below, origin, end),
            builder.binary(Op::Sub, end, origin),
            word.zero(),
        );
        let arguments = [code.hidden_parameters()[0], sites.fresh(module), bytes];
        let copy = Operation::Push.build(&builder, &arguments);
        let copying = builder.copy_bytes(
            copy,
            builder.offset(self.base, builder.binary(Op::Sub, origin, builder.address_bits(self.base))),
            bytes,
        );
        code.add(Operation::Pop.build(&builder, &arguments), Some(Linear::Backward));
        Some((Recipe::Snapshot { copy, origin }, [copy, copying]))
    }
}

pub fn redo_at_end(code: &mut LinearCode, has_replays: bool) {
    let (start, context) = (Builder::before(code.sweep.function.entry().first()), code.hidden_parameters()[0]);
    has_replays.then(|| runtime::call(&start, "undone_expect", &[context]));
    code.add(runtime::call(&start, "undone_redo", &[context]), Some(Linear::Backward));
}

impl UndoLog {
    pub fn keep(&self, code: &mut LinearCode) {
        let context = code.hidden_parameters()[0];
        for &store in &self.stores {
            let builder = Builder::before(store);
            let old = builder.load(store.accessed_type(), store.address());
            let undo = builder.store(old, store.address());
            for access in [old, undo] {
                access.set_alignment(store.alignment());
                access.set_tag(Tag::MemoryClass, PRIMAL_CLASS);
            }
            code.add(undo, Some(Linear::Backward));
            if self.is_redone {
                let bytes = builder.module.i64(builder.module.size_of(old.ty()) as i64);
                code.add(
                    runtime::call(&builder, "undone_keep_store", &[context, store.address(), bytes]),
                    Some(Linear::Backward),
                );
            }
        }
    }
}
