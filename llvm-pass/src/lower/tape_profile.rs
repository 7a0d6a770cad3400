//! For `--ad-inspect=profile`: counts the bytes that each push takes, under the lines whose values go there.

use crate::ir::{Builder, Frame, Function, Op, OrderedSet, Value};
use crate::runtime::{Operation, tallies};

/// The stores to the room that a push has taken.
fn stores_behind(push: Value) -> Vec<Value> {
    let (mut addresses, mut stores, mut next) = (OrderedSet::from_iter([push]), Vec::new(), 0);
    while let Some(&address) = addresses.get_index(next) {
        let users = address.users();
        stores.extend(users.iter().filter(|user| user.op() == Op::Store && user.address() == address));
        addresses.extend(users.into_iter().filter(|user| matches!(user.op(), Op::Gep | Op::Phi)));
        next += 1;
    }
    stores
}

/// Where a value is computed, or else where it is used.
fn frames_of(value: Value, otherwise: Value) -> Vec<Frame> {
    let places = if value.is_instruction() { [vec![value], value.users()].concat() } else { Vec::new() };
    places.into_iter().chain([otherwise]).map(Value::frames).find(|frames| !frames.is_empty()).unwrap_or_default()
}

/// The frames of one chain of calls that leads to a function.
fn frames_around(function: Function) -> Vec<Frame> {
    let (mut seen, mut frames) = (OrderedSet::from_iter([function]), Vec::new());
    while let Some(call) = seen[seen.len() - 1].callers().into_iter().find(|call| !seen.contains(&call.function())) {
        seen.insert(call.function());
        frames.extend(call.frames());
    }
    frames
}

pub fn count_pushes(function: Function) {
    let (module, around) = (function.module(), frames_around(function));
    // The timer's samples are unwound through it.
    function.add_unwind_table();
    for push in function.call_sites().into_iter().filter(|call| call.performs(Operation::Push)) {
        let share = |store: Value| (frames_of(store.operand(0), store), module.size_of(store.operand(0).ty()) as i64);
        let mut shares = Vec::from_iter(stores_behind(push).into_iter().map(share));
        shares.extend(shares.is_empty().then(|| (frames_of(push, push), 1)));
        let (builder, whole) = (Builder::before(push), shares.iter().map(|share| share.1).sum::<i64>().max(1));
        for (frames, share) in shares {
            let bytes = builder.binary(Op::Mul, push.operand(2), module.i64(share));
            let tally = tallies::tally(module, "tape", frames.into_iter().chain(around.iter().cloned()));
            tallies::count(&builder, tally, builder.binary(Op::UDiv, bytes, module.i64(whole)));
        }
    }
}
