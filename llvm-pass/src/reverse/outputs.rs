//! Treats results that are stored through a marked argument, as a subroutine's are, like a returned one.
//!
//! A store after which the root touches no memory is the first thing to be reversed, and nothing reads what it wrote.
//! So its seed can be taken on entry, which lets `sums` follow it, and the store itself can wait until the reverse
//! sweep is over, so that it overwrites no input which that sweep reloads.

use super::linear::LinearCode;
use crate::analysis::Shape;
use crate::ir::{Builder, Cfg, Function, Op, Tag, Value};
use crate::prepare::Program;
use crate::request::Request;
use crate::rules::Effect;
use crate::runtime::Operation;

/// Whether a store of one real runs exactly once, at a constant distance from a parameter.
fn stores_result(cfg: &Cfg, store: Value) -> bool {
    fn is_fixed(address: Value) -> bool {
        let is_step = address.op() == Op::Gep && address.operands().skip(1).all(Value::is_constant);
        address.is_parameter() || (is_step && is_fixed(address.operand(0)))
    }
    let runs_once = cfg.loop_of(store.block()).is_none()
        && cfg.live_blocks().next_back().is_some_and(|exit| cfg.dominates(store.block(), exit));
    let is_real = || store.operand(0).ty().is_real() && !store.operand(0).ty().is_vector();
    store.op() == Op::Store && store.is_plain_access() && runs_once && is_real() && is_fixed(store.operand(1))
}

/// Tags the stores that can wait, for `Overwrites` and for `postpone`.
pub fn find_last_stores(program: &Program, request: &Request) {
    let (cfg, parameters) = (program.cfg(program.root()), program.root().parameters());
    let is_access = |at: &Value| {
        let ends_memory = matches!(Shape::of(program, *at), Shape::Effect(Effect::Free));
        (at.may_read() || at.may_write()) && !ends_memory && !at.calls("llvm.stackrestore.p0")
    };
    let is_marked = |address: Value| request.marked.iter().any(|marked| parameters[marked.index] == address.gep_base());
    if program.module.is_for_device() {
        return find_conditional_stores(cfg, is_access, is_marked);
    }
    let last = cfg.live_instructions().into_iter().rev().filter(is_access);
    last.take_while(|&at| stores_result(cfg, at) && is_marked(at.operand(1)))
        .for_each(|at| at.set_tag(Tag::Postponed, 1));
}

/// A thread of a device mostly ends in `if (i < n) y[i] = ...`, and has no tape for the inputs that this may overwrite.
fn find_conditional_stores(cfg: &Cfg, is_access: impl Fn(&Value) -> bool, is_marked: impl Fn(Value) -> bool) {
    let mut quiet_from = crate::ir::Set::default();
    for block in cfg.live_blocks().rev().filter(|&block| cfg.loop_of(block).is_none()) {
        let mut is_quiet = block.successors().iter().all(|next| !cfg.is_live(*next) || quiet_from.contains(next));
        for at in block.instructions().into_iter().rev().filter(&is_access) {
            let is_plain = || at.is_plain_access() || at.tag(Tag::Adds).is_some();
            is_quiet &= at.op() == Op::Store && is_plain() && at.operand(0).ty().is_real() && is_marked(at.operand(1));
            is_quiet.then(|| at.set_tag(Tag::Postponed, 1));
        }
        quiet_from.extend(is_quiet.then_some(block));
    }
}

/// Leaves a store's operands in variables, and makes it before `ret` if it was reached.
fn postpone_conditionally(store: Value, ret: Value) {
    let (here, function) = (Builder::before(store), store.function());
    let is_due = here.slot(here.module.int(1));
    Builder::after(is_due).store(here.module.bool(false), is_due);
    here.store(here.module.bool(true), is_due);
    let (before, then) = (ret.block(), function.add_block());
    let after = ret.split_before();
    before.terminator().erase();
    let builder = Builder::at_end(before);
    builder.branch(builder.load(builder.module.int(1), is_due), then, after);
    builder.move_to(then);
    for (index, operand) in store.operands().enumerate() {
        let slot = here.slot(operand.ty());
        here.store(operand, slot);
        store.set_operand(index, builder.load(operand.ty(), slot));
    }
    store.move_before(builder.jump(after));
}

/// Moves those stores to the end of the function that records and reverses.
pub(super) fn postpone(function: Function) {
    let instructions = function.instructions();
    let Some(&ret) = instructions.iter().find(|at| at.op() == Op::Ret) else { return };
    let mut stores: Vec<Value> = instructions.iter().copied().filter(|at| at.tag(Tag::Postponed).is_some()).collect();
    let is_conditional = function.module().is_for_device();
    if is_conditional {
        stores = Cfg::new(function).live_instructions().into_iter().filter(|at| stores.contains(at)).collect();
    }
    for store in stores {
        store.remove_tag(Tag::Postponed);
        if is_conditional { postpone_conditionally(store, ret) } else { store.move_before(ret) }
    }
}

fn on_entry(builder: &Builder, address: Value) -> Value {
    if address.op() == Op::Gep { builder.copy_with(address, |operand| on_entry(builder, operand)) } else { address }
}

/// Replaces the last linear stores by seeds that are read on entry, and returns those.
pub(super) fn take_seeds(code: &mut LinearCode) -> Vec<Value> {
    let is_access = |at: &Value| code.role(*at).is_some() && !at.performs(Operation::Pop);
    let last = code.cfg.live_instructions().into_iter().rev().filter(is_access);
    let stores: Vec<Value> = last.take_while(|&at| stores_result(&code.cfg, at)).collect();
    let entry = Builder::before(code.sweep.function.entry().first());
    let seed = |store: Value| {
        let (tangent, shadow) = (store.operand(0), on_entry(&entry, store.operand(1)));
        let adjoint = entry.load(tangent.ty(), shadow);
        for access in [adjoint, entry.store(tangent.ty().zero(), shadow)] {
            access.set_alignment(store.alignment());
            store.tag(Tag::MemoryClass).inspect(|&class| access.set_tag(Tag::MemoryClass, class));
        }
        let seed = super::sums::seed(code, &Builder::before(store), tangent, adjoint);
        code.erase(store);
        seed
    };
    stores.into_iter().map(seed).collect()
}
