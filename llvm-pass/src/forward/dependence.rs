//! Sparsity: the tangents' code over another semiring. In place of its tangent, a real has the set of inputs that it
//! depends on. A sum is a union, and a product leaves the set as it is, whatever the slope.
//!
//! The bits of a twin are the number of its set in `runtime/jacobians/index_sets.c`, and 0 is the empty set. So shadows are
//! moved and cleared exactly as tangents are.

use super::signatures::Draft;
use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, Map, Note, Op, Tag, Type, Value};
use crate::rules::{Effect, Marker, effect_of};
use crate::runtime;

fn number_of(builder: &Builder, set: Value) -> Value {
    let module = builder.module;
    builder.resize_int(builder.bitcast(set, module.bits_of(set.ty())), set.ty().with_lane(module.int(32)), false)
}

fn as_twin(builder: &Builder, number: Value, ty: Type) -> Value {
    builder.bitcast(builder.resize_int(number, builder.module.bits_of(ty), false), ty)
}

fn union(builder: &Builder, sets: Value, left: Value, right: Value) -> Value {
    let ty = left.ty();
    match ty.is_vector() {
        true => builder.assemble(
            ty,
            (0..ty.count()).map(|lane| union(builder, sets, builder.extract(left, lane), builder.extract(right, lane))),
        ),
        false => runtime::call(builder, "sets_union", &[sets, left, right]),
    }
}

/// Whether a call treats twins as mere bytes.
fn only_moves(call: Value) -> bool {
    call.callee().is_some_and(|callee| {
        callee.note(Note::Runtime).is_some()
            || callee.note(Note::MovesSets).is_some()
            || matches!(effect_of(callee), Some(Effect::Allocate(_) | Effect::Free | Effect::Copy | Effect::Fill(_)))
    })
}

/// The address of the sets lies just before the table.
pub(super) fn sets(builder: &Builder, table: Value) -> Value {
    builder.load(table.ty(), builder.element(table.ty(), table, builder.module.i64(-1)))
}

/// What stands for a twin, unless it stays as it is.
fn rewrite(twin: Value, sets: Value, is_original: bool) -> Result<Option<Value>, Diagnostic> {
    let (builder, ty) = (Builder::before(twin), twin.ty());
    let number = |index: usize| number_of(&builder, twin.operand(index));
    let refuse =
        |why: &str| Err(Diagnostic::new(format!("cannot find a sparsity pattern through {why}")).trail([twin]));
    Ok(Some(match twin.op() {
        _ if ty.real().is_some_and(|format| format.size() < 4) => return refuse("reals of 16 bits"),
        _ if is_original => return refuse("this operation"),
        Op::Store if twin.tag(Tag::Adds).is_some() => {
            runtime::call(&builder, "sets_add", &[sets, number(0), twin.operand(1)])
        }
        Op::FAdd => as_twin(&builder, union(&builder, sets, number(0), number(1)), ty),
        Op::FpExt | Op::FpTrunc => as_twin(&builder, number(0), ty),
        Op::FMul | Op::FNeg => twin.operand(0),
        _ if matches!(Marker::called_by(twin), Some(Marker::Scale(_))) => twin.operand(0),
        _ if twin.is_call() && !only_moves(twin) => return refuse("this call"),
        Op::FSub | Op::FDiv | Op::AtomicRmw => return refuse("this operation"),
        _ => return Ok(None),
    }))
}

/// Rewrites one function.
pub(super) fn follow(draft: &mut Draft) -> Result<(), Diagnostic> {
    let (twins, sets) = (draft.twins(), sets(&Builder::after(draft.added[1]), draft.added[1]));
    let mut replaced = Map::default();
    for twin in twins {
        if let Some(set) = rewrite(twin, sets, draft.originals.contains(&twin))? {
            if !twin.ty().is_void() {
                twin.replace_uses(set);
            }
            replaced.insert(twin, set);
        }
    }
    draft.retire(replaced);
    Ok(())
}
