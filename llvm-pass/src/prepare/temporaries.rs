//! Lets the root's temporary arrays live longer. Fortran's automatic arrays and array expressions make many.
//!
//! Nothing would free them if an exception left the root, so it must not be able to.

use crate::ir::{Builder, Cfg, Function, LoopId, Op, Value};
use crate::request::Mode;

/// The alignment of what `malloc` returns.
const HEAP_ALIGNMENT: u32 = 16;

fn free(builder: &Builder, block: Value) {
    let call = builder.call_named("free", builder.module.void(), &[block]);
    [block, call].into_iter().filter_map(Value::callee).for_each(Function::infer_library_attributes);
}

/// On the heap, an array of run-time size is still there for the reverse sweep to read.
fn move_to_heap(cfg: &Cfg, slot: Value) -> Option<()> {
    let exit = cfg.live_blocks().next_back().filter(|&exit| cfg.dominates(slot.block(), exit))?;
    let builder = Builder::before(slot);
    (cfg.loop_of(slot.block()).is_none() && slot.alignment() <= HEAP_ALIGNMENT).then(|| {
        let bytes = builder.allocated_bytes(slot);
        let block = builder.call_named("malloc", slot.ty(), &[bytes]);
        free(&Builder::before(exit.terminator()), block);
        slot.replace(block);
    })
}

/// Whether an address is only read, written and freed, so that it cannot reach another iteration.
fn stays_local(address: Value) -> bool {
    address.users().into_iter().all(|user| match user.op() {
        Op::Load => true,
        Op::Store => user.operand(0) != address,
        Op::Gep => stays_local(user),
        _ => user.calls("free") && address.op() != Op::Gep,
    })
}

/// One block, with one shadow, serves all iterations that would each allocate as much.
fn hoist(cfg: &Cfg, block: Value) -> Option<()> {
    let can_leave = |id: &LoopId| cfg.is_invariant(block.operand(0), *id) && cfg.exits(*id).len() == 1;
    let id = cfg.loops_around(block.block()).take_while(can_leave).last().filter(|_| stays_local(block))?;
    block.users().into_iter().filter(|user| user.calls("free")).for_each(Value::erase);
    block.move_before(cfg.preheader(id).terminator());
    free(&Builder::before(cfg.exits(id)[0].first_ordinary()), block);
    Some(())
}

pub fn lengthen_lives(root: Function, mode: Mode) {
    let may_throw = |call: Value| call.may_unwind() && call.callee().is_none_or(|it| !super::closures::is_fortran(it));
    if root.call_sites().into_iter().any(may_throw) {
        return;
    }
    let cfg = Cfg::new(root);
    for at in
        cfg.live_instructions().into_iter().filter(|at| at.op() == Op::Alloca || at.calls("malloc")).collect::<Vec<_>>()
    {
        if at.op() == Op::Call {
            hoist(&cfg, at);
        } else if at.op() == Op::Alloca && mode == Mode::Reverse && !at.operand(0).is_constant() {
            move_to_heap(&cfg, at);
        }
    }
}
