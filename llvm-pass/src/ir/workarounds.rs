//! Keeps clear of faults in LLVM 22 and flang 22, each of which gives a wrong number in plain code too.

use super::{Cfg, Evolution, Function, LoopId, Module, Op, Set, Value};

/// flang's code for `cshift` calls sums with negative numbers free of unsigned overflow. LLVM then takes the wrong
/// elements, or writes past the result.
pub fn drop_unsigned_promises(module: Module) {
    let instructions = module.functions().into_iter().flat_map(Function::instructions);
    instructions.filter(|at| matches!(at.op(), Op::Add | Op::Sub)).for_each(Value::allow_unsigned_wrap);
}

/// Whether a loop writes several elements at a time, carries nothing but counters, and leaves a value for later.
fn may_be_narrowed(cfg: &Cfg, evolution: &Evolution, id: LoopId) -> bool {
    let (header, module) = (cfg[id].header, cfg[id].header.function().module());
    let step = |value: Value| {
        let is_scalar = value.ty().is_int() && !value.ty().is_vector() || value.ty().is_pointer();
        is_scalar.then(|| evolution.affine(evolution.of(value), header)).flatten().map(|(_, step)| step)
    };
    let is_strided = |store: &Value| {
        let bytes = step(store.address()).and_then(|step| step.as_int());
        bytes.is_some_and(|bytes| bytes.unsigned_abs() > module.size_of(store.accessed_type()))
    };
    let is_left = |at: &Value| match at.op() {
        Op::Store => cfg.is_invariant(at.address(), id),
        _ => at.users().iter().any(|user| !cfg.contains(id, user.block())) && step(*at).is_none(),
    };
    let instructions = Vec::from_iter(cfg[id].blocks.iter().flat_map(|block| block.instructions()));
    header.phis().into_iter().all(|phi| step(phi).is_some())
        && instructions.iter().filter(|at| at.op() == Op::Store).any(is_strided)
        && instructions.iter().any(is_left)
}

/// The vectoriser can turn a loop that was unrolled by hand into one vector operation an iteration. It then takes a
/// value that is used after the loop from a later element.
pub fn keep_last_values(function: Function) {
    let (cfg, evolution) = (Cfg::new(function), Evolution::new(function));
    let outer = Set::from_iter(cfg.loops().filter_map(|id| cfg[id].parent));
    let risky = cfg.loops().filter(|&id| !outer.contains(&id) && may_be_narrowed(&cfg, &evolution, id));
    risky.for_each(|id| cfg.latch(id).hint_loop(false));
}
