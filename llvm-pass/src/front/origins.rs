//! Follows the arguments of a request back to where they come from, in code that no pass has simplified yet.

use crate::ir::{Cfg, Function, Op, Value};

/// Variables can be assigned to each other in a circle.
pub(super) const LONGEST_CHAIN: usize = 32;

/// The one value that a local variable is ever given, if a load of it cannot find that of an earlier round.
pub(super) fn only_assignment(load: Value) -> Option<Value> {
    let is_harmless =
        |user: &Value| user.op() == Op::Load || user.callee().is_some_and(|f| f.name().starts_with("llvm.lifetime"));
    let variable = Some(load.address()).filter(|variable| variable.op() == Op::Alloca)?;
    let is_current =
        |store: Value| !store.operand(0).is_instruction() || Cfg::new(load.function()).precedes(store, load);
    match variable.users().into_iter().filter(|user| !is_harmless(user)).collect::<Vec<_>>()[..] {
        [store] if store.op() == Op::Store && store.address() == variable && is_current(store) => {
            Some(store.operand(0))
        }
        _ => None,
    }
}

/// The function that a call always returns, as the conversion of a lambda to a pointer does.
fn returned_function(call: Value) -> Option<Value> {
    let callee = call.callee().filter(|callee| !callee.is_replaceable())?;
    let [only] = callee.blocks()[..] else { return None };
    let end = Some(only.terminator()).filter(|end| end.op() == Op::Ret)?;
    end.operands().next().filter(|returned| returned.as_function().is_some())
}

fn origin_within(value: Value, steps: usize) -> Value {
    let earlier = match value.op() {
        _ if steps == 0 => None,
        Op::Load => match value.operand(0) {
            constant if constant.is_global_variable() && constant.is_read_only() => constant.initializer(),
            _ => only_assignment(value),
        },
        Op::ExtractValue if value.indices().len() == 1 => {
            let whole = Some(origin_within(value.operand(0), steps - 1)).filter(|whole| whole.is_constant());
            whole.and_then(|whole| whole.constant_member(value.indices()[0].into()))
        }
        Op::Call | Op::Invoke => returned_function(value),
        _ => None,
    };
    earlier.filter(|earlier| earlier.ty() == value.ty()).map_or(value, |earlier| origin_within(earlier, steps - 1))
}

/// The earliest value that is certainly equal to this one.
pub(super) fn origin(value: Value) -> Value {
    origin_within(value, LONGEST_CHAIN)
}

/// Moves a wrapper's requests to its callers, where their arguments are known. Says whether that left it unused.
pub(super) fn dissolve(wrapper: Function) -> bool {
    let calls = wrapper.callers();
    if calls.iter().any(|call| call.function() == wrapper || call.call_type() != wrapper.global_type()) {
        return false;
    }
    calls.into_iter().for_each(|call| _ = call.inline());
    let is_gone = wrapper.is_discardable() && !wrapper.is_used();
    if is_gone {
        wrapper.erase_function();
    }
    is_gone
}
