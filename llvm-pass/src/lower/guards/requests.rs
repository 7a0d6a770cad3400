//! Lets a small request with no effects run without its guards, and again with them only if that gives a NaN.
//!
//! That is legal if everything between the product and the result either passes a NaN on or discards the value.

use super::{has_nan, has_nans, is_guarded, keeps_nans, passes_nans};
use crate::ir::{Builder, Function, Op, Set, Tag, Value};
use crate::rules::{Guard, Marker, ScalarRule};

/// Fewer guards cost less than the test and the call.
const FEWEST_GUARDS: usize = 3;
const LARGEST_INLINED: usize = 300;

fn can_run_twice(instruction: Value) -> bool {
    let is_arithmetic = Marker::called_by(instruction).is_some() || ScalarRule::of(instruction).is_some();
    keeps_nans(instruction) && instruction.op() != Op::Invoke && (is_arithmetic || !instruction.may_write())
}

fn reals_in(builder: &Builder, value: Value) -> Vec<Value> {
    match value.ty() {
        ty if ty.is_aggregate() => {
            (0..ty.count()).flat_map(|at| reals_in(builder, builder.extract(value, at))).collect()
        }
        ty => Vec::from_iter(ty.is_real().then_some(value)),
    }
}

/// Removes the guards of a function without loops, and returns the copy that still has them.
pub fn drop_guards(function: Function) -> Option<Function> {
    let instructions = function.instructions();
    let guards: Vec<Value> = instructions.iter().copied().filter(|&at| is_guarded(at)).collect();
    let (mut pending, mut reached) = (guards.clone(), Set::default());
    while let Some(value) = pending.pop() {
        pending.extend(value.users().into_iter().filter(|&user| reached.insert(user)));
    }
    let is_legal = instructions.iter().all(|&at| can_run_twice(at))
        && reached.iter().all(|&user| passes_nans(user) || matches!(user.op(), Op::Phi | Op::InsertValue | Op::Ret))
        && has_nans(function);
    let [ret] = instructions.into_iter().filter(|at| at.op() == Op::Ret).collect::<Vec<_>>()[..] else { return None };
    if guards.len() < FEWEST_GUARDS || !is_legal || !reached.contains(&ret) {
        return None;
    }

    let careful = function.duplicate();
    ["cold", "noinline"].into_iter().for_each(|wish| careful.add_attribute(wish));
    if careful.size() > crate::lower::partition::LONGEST_BLOCK {
        careful.add_attribute("optnone");
    }
    let builder = Builder::before(ret);
    let has_nan = has_nan(&builder, &reals_in(&builder, ret.operand(0)));
    let (tested, again) = (ret.block(), function.add_block());
    let done = ret.split_before();
    tested.terminator().erase();
    builder.move_to(tested);
    builder.branch(has_nan, again, done);
    builder.move_to(again);
    builder.ret(Some(builder.call(careful, &function.parameters())));
    for guard in guards {
        let (builder, [left, right]) = (Builder::before(guard), [0, 1].map(|index| guard.operand(index)));
        // The factors of a slope keep their order, as they do under a guard.
        let is_slope = Marker::called_by(guard) == Some(Marker::Scale(Guard::Either));
        guard.replace(if is_slope {
            builder.binary(Op::FMul, left, right)
        } else {
            builder.loose(Op::FMul, left, right)
        });
    }
    let poles = function.instructions().into_iter().filter(|at| at.tag(Tag::Quiet).is_some());
    poles.for_each(|step| step.set_tag(Tag::Quiet, crate::lower::quiet::NAN_AT_POLES));
    inline_into_caller(function);
    Some(careful)
}

/// Has a small request inlined up to its caller, where LLVM shares the work of several partials of one function.
fn inline_into_caller(root: Function) {
    let mut chain = Vec::from_iter((root.size() <= LARGEST_INLINED).then_some(root));
    while let Some(function) = chain.pop().filter(|function| !function.is_replaceable()) {
        function.add_attribute("alwaysinline");
        if let (false, &[call]) = (function.is_entry(), &function.callers()[..]) {
            chain.extend((call.function().blocks().len() == 1).then(|| call.function()));
        }
    }
}
