//! Restates what threads do together, in operations that the analyses know.
//!
//! Atomic additions commute, so they stay atomic, and so do those of their tangents. Any other atomic access to a real
//! needs its derivative changed in the same step, and its place in the order of updates known. If a request has one,
//! all of them become plain accesses under a lock.

use super::{Callee, Program};
use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, Function, Note, Op, OrderedSet, Tag, Update, Value};
use crate::rules::openmp::{AtomicAdd, is_collective};
use crate::runtime;
use crate::runtime::Operation;

/// The address, term and alignment of an atomic addition whose result is not used.
pub(super) fn as_addition(at: Value) -> Option<(Value, Value, u32)> {
    if at.callee().is_some_and(AtomicAdd::is) {
        return Some((at.operand(0), at.operand(1), AtomicAdd::alignment(at)));
    }
    let Update::Arithmetic(op) = at.update().filter(|_| !at.is_used() && at.is_relaxed())? else { return None };
    let term = if op == Op::FSub { Builder::before(at).negate(at.operand(1)) } else { at.operand(1) };
    Some((at.operand(0), term, at.alignment()))
}

fn is_real(value: Value) -> bool {
    let is_cast = |from: Value, to: Value| to.op() == Op::BitCast && (from.ty().is_real() || to.ty().is_real());
    let is_from_real = value.op() == Op::BitCast && is_cast(value.operand(0), value);
    value.ty().is_real()
        || is_from_real
        || (value.is_instruction() && value.users().into_iter().any(|to| is_cast(value, to)))
}

/// The phi of a loop of one block that retries a `cmpxchg` of a real until it succeeds.
fn retried(exchange: Value) -> Option<Value> {
    let (phi, block) = ((exchange.op() == Op::CmpXchg).then(|| exchange.operand(1))?, exchange.block());
    let is_part = |value: Value, index: u32| {
        value.op() == Op::ExtractValue && value.operand(0) == exchange && value.indices() == [index]
    };
    let succeeded = block.terminator().branch_condition().filter(|&test| is_part(test, 1));
    let retries = succeeded.is_some() && block.successors()[1] == block && phi.op() == Op::Phi && phi.block() == block;
    (retries && is_part(phi.incoming_from(block), 0) && (is_real(phi) || is_real(exchange.operand(2)))).then_some(phi)
}

/// Whether an instruction is, or could be, an atomic access to a real that is more than an addition.
fn needs_lock(at: Value) -> bool {
    let is_wide = |value: Value| at.function().module().size_of(value.ty()) >= 4;
    match at.op() {
        Op::Load => at.is_atomic() && at.is_used() && is_wide(at),
        Op::Store => at.is_atomic() && is_wide(at.operand(0)),
        Op::AtomicRmw => match at.update() {
            Some(Update::Arithmetic(_)) => at.is_used() || !at.is_relaxed(),
            update => update.is_some() && (is_real(at) || is_real(at.operand(1))),
        },
        _ => retried(at).is_some(),
    }
}

fn locked<T>(builder: &Builder, build: impl FnOnce() -> T) -> T {
    runtime::call(builder, "lock_acquire", &[]);
    let built = build();
    runtime::call(builder, "lock_release", &[]);
    built
}

fn update_under_lock(at: Value, address: Value, operand: Value, update: Update) {
    let builder = Builder::before(at);
    let old = locked(&builder, || {
        let old = builder.load(operand.ty(), address);
        let new = match update {
            Update::Arithmetic(op) => builder.binary(op, old, operand),
            Update::Choice(name) => builder.call(builder.module.intrinsic(name, &[old.ty()]), &[old, operand]),
            Update::Exchange => operand,
        };
        [old, builder.store(new, address)].into_iter().for_each(|access| access.set_alignment(1));
        old
    });
    at.replace(old);
}

fn put_under_lock(at: Value) {
    if let Some(phi) = retried(at) {
        let (top, builder) = (Builder::before(at.block().first_ordinary()), Builder::before(at));
        runtime::call(&top, "lock_acquire", &[]);
        let old = top.load(phi.ty(), at.operand(0));
        phi.replace(old);
        builder.store(at.operand(2), at.operand(0));
        runtime::call(&builder, "lock_release", &[]);
        for part in at.users() {
            part.replace(if part.indices() == [0] { old } else { builder.module.bool(true) });
        }
        at.erase();
    } else if let Some(update) = at.update() {
        update_under_lock(at, at.operand(0), at.operand(1), update);
    } else {
        runtime::call(&Builder::before(at), "lock_acquire", &[]);
        runtime::call(&Builder::after(at), "lock_release", &[]);
    }
}

/// Each thread has its own copy of such a variable, so its shadow is found by address.
fn hide_thread_local(address: Value) {
    let hidden = runtime::call(&Builder::after(address), "team_local", &[address]);
    address.replace_uses(hidden);
    hidden.set_operand(0, address);
}

/// Threads that each make a request have a tape and shadows each, so they cannot work on one computation.
fn forbid_team(program: &Program, call: Value) {
    let error = Diagnostic::new("this OpenMP construct belongs to a parallel region that is outside the request")
        .help("make the request outside the region, for a function that holds all of it")
        .trail(program.trail(call));
    runtime::call(&Builder::before(call), "team_forbid", &[program.module.text(&format!("{error}\n"))]);
}

/// Whether a region gives out its work by thread number alone, so that one thread would leave some undone.
fn assumes_team_size(program: &Program, region: Function) -> bool {
    let (mut reached, mut next) = (OrderedSet::from_iter([region]), 0);
    while let Some(&function) = reached.get_index(next) {
        let calls = if program.instances.contains_key(&function) { function.call_sites() } else { Vec::new() };
        reached.extend(calls.into_iter().filter_map(Value::callee));
        next += 1;
    }
    let calls = |test: &dyn Fn(&str) -> bool| reached.iter().any(|function| test(&function.name()));
    let code = || reached.iter().filter(|it| program.instances.contains_key(*it)).flat_map(|it| it.instructions());
    let takes_turns = code().any(|at| at.op() == Op::AtomicRmw && at.is_used());
    calls(&|name| name.starts_with("omp_get_thread_num"))
        && code().any(|at| at.op() == Op::Load && at.ty().is_real())
        && !takes_turns
        && !calls(&|name| name.starts_with("omp_get_num_threads") || (is_collective(name) && name.contains("_init_")))
}

/// With `is_serial`, every region runs on one thread and no addition stays atomic.
pub fn restate_threads(program: &Program, is_serial: bool) {
    let (threaded, alone): (Vec<Value>, Vec<Value>) =
        program.live_instructions().partition(|&at| program.context_of(at).is_threaded);
    for call in alone
        .iter()
        .chain(&threaded)
        .filter(|at| is_serial && at.callee().is_some_and(|callee| callee.note(Note::Team).is_some()))
    {
        if call.callee().is_some_and(|region| assumes_team_size(program, region)) {
            let error =
                Diagnostic::new("a sparsity pattern is found on one thread, which does only a part of this region")
                    .help("share the work with `for`, or by `omp_get_num_threads`")
                    .trail(program.trail(*call));
            Operation::StopIf.build(
                &Builder::before(*call),
                &[program.module.bool(true), program.module.text(&format!("{error}\n"))],
            );
        }
        runtime::call(&Builder::before(*call), "team_require", &[program.module.i32(1)]);
    }
    let is_orphaned = |call: &Value| {
        call.callee().is_some_and(|callee| is_collective(&callee.name()))
            && matches!(program.callee(*call), Callee::Known(_))
            && !program.context_of(*call).is_inactive
    };
    alone.into_iter().filter(is_orphaned).for_each(|call| forbid_team(program, call));

    let (locking, others): (Vec<Value>, Vec<Value>) = threaded.into_iter().partition(|&at| needs_lock(at));
    for at in others {
        if at.calls("llvm.threadlocal.address.p0") {
            hide_thread_local(at);
        } else if let Some((address, term, alignment)) = as_addition(at) {
            if locking.is_empty() && !is_serial {
                let store = Builder::before(at).store(term, address).make_volatile();
                store.set_alignment(alignment);
                store.set_tag(Tag::Adds, 1);
                at.erase();
            } else {
                update_under_lock(at, address, term, Update::Arithmetic(Op::FAdd));
            }
        }
    }
    locking.into_iter().for_each(put_under_lock);
}
