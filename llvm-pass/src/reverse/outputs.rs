//! Treats results that are stored through an argument or to a variable, as a subroutine's are, like a returned one.
//!
//! A store after which the root touches no memory is the first thing to be reversed, and nothing reads what it wrote.
//! So its seed can be taken on entry, which lets `sums` follow it, and the store itself can wait until the reverse
//! sweep is over, so that it overwrites no input which that sweep reloads. Frees of older memory then wait too.

use super::linear::LinearCode;
use crate::analysis::Shape;
use crate::ir::{Block, Builder, Cfg, Function, Map, Op, Tag, Value};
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
    let overwrites = store.op() == Op::Store && store.tag(Tag::Adds).is_none();
    overwrites && store.is_plain_access() && runs_once && is_real() && is_fixed(store.operand(1))
}

/// Tags the stores that can wait, for `Overwrites` and for `postpone`.
pub fn find_last_stores(program: &Program, request: &Request) {
    let (cfg, parameters) = (program.cfg(program.root()), program.root().parameters());
    let is_access = |at: &Value| {
        let ends_memory = matches!(Shape::of(program, *at), Shape::Effect(Effect::Free));
        (at.may_read() || at.may_write()) && !ends_memory && !at.calls("llvm.stackrestore.p0")
    };
    let is_marked = |base: Value| request.marked.iter().any(|marked| parameters[marked.index] == base);
    // An exception may leave marked memory unspecified, but no other.
    let is_result = |base: Value, may_abort: bool| {
        let is_older = base.is_parameter() || base.is_global_variable();
        is_marked(base) || (is_older && !may_abort && !program.module.is_for_device())
    };
    // For each block from which no memory is touched: whether a dead end can follow.
    let mut quiet_from: Map<Block, bool> = Map::default();
    for block in cfg.live_blocks().rev().filter(|&block| cfg.loop_of(block).is_none()) {
        let after = |next: Block| if cfg.is_live(next) { quiet_from.get(&next).copied() } else { Some(true) };
        let mut may_abort = block.successors().into_iter().try_fold(false, |any, next| Some(any | after(next)?));
        for at in block.instructions().into_iter().rev().filter(&is_access) {
            let is_plain = at.op() == Op::Store && (at.is_plain_access() || at.tag(Tag::Adds).is_some());
            let is_number = is_plain && !at.operand(0).ty().is_pointer();
            may_abort = may_abort.filter(|&may_abort| is_number && is_result(at.address().gep_base(), may_abort));
            may_abort.inspect(|_| at.set_tag(Tag::Postponed, 1));
        }
        quiet_from.extend(may_abort.map(|may_abort| (block, may_abort)));
    }
}

pub(super) fn postpones_any(root: Function) -> bool {
    root.instructions().iter().any(|at| at.tag(Tag::Postponed).is_some())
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
    let cfg = Cfg::new(function);
    let Some(ret) = cfg.live_blocks().map(|block| block.terminator()).find(|end| end.op() == Op::Ret) else { return };
    let stores = cfg.live_instructions().into_iter().filter(|at| at.tag(Tag::Postponed).is_some());
    for (store, is_certain) in Vec::from_iter(stores.map(|store| (store, cfg.dominates(store.block(), ret.block())))) {
        store.remove_tag(Tag::Postponed);
        if is_certain { store.move_before(ret) } else { postpone_conditionally(store, ret) }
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
