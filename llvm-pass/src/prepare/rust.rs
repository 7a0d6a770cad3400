//! Restates what rustc writes in terms that the analyses follow.

use crate::ir::{Builder, Function, IntTest, Op, Value};
use crate::rules::rust::{ALLOCATE, ASIDE, FREE, REALLOCATE, make_plain_call, name_of};

/// The allocator's function with this name, given the symbol of the one that reallocates.
fn beside(reallocate: Function, name: &str) -> String {
    let spelled =
        |name: &str| name.split_once("::").map(|(_, last)| format!("{}_{last}", last.len())).unwrap_or_default();
    reallocate.name().replace(&spelled(REALLOCATE), &spelled(name))
}

/// `(block, old size, alignment, new size)` becomes a new block and a copy.
fn expand_reallocation(call: Value, reallocate: Function) {
    let call = if call.op() == Op::Invoke { call.into_call() } else { call };
    let [old, old_size, alignment, size] = call.arguments()[..] else { return };
    let (head, rest, moving) = (call.block(), call.split_before(), call.function().add_block());
    head.terminator().erase();
    let builder = Builder::at_end(head);
    builder.locate(call);
    let fresh = builder.call_named(&beside(reallocate, ALLOCATE), old.ty(), &[size, alignment]);
    builder.branch(builder.is_zero(fresh), rest, moving);
    builder.move_to(moving);
    builder.copy_bytes(fresh, old, builder.select(builder.compare(IntTest::Below, size, old_size), size, old_size));
    builder.call_named(&beside(reallocate, FREE), builder.module.void(), &[old, old_size, alignment]);
    builder.jump(rest);
    call.replace(fresh);
}

pub fn restate(copy: Function) {
    for call in copy.call_sites() {
        let Some(callee) = call.callee() else { continue };
        let symbol = callee.name();
        if symbol == ASIDE[0] {
            let met = copy.module().declare(ASIDE[1], callee.global_type());
            met.add_attribute("nounwind");
            call.set_callee(met);
        } else if symbol == ASIDE[1] {
            make_plain_call(call);
        } else if symbol.contains("___rust_realloc") && name_of(&symbol).is_some_and(|name| name == REALLOCATE) {
            expand_reallocation(call, callee);
        } else if symbol.contains("18precondition_check") && symbol.starts_with("_R") && call.ty().is_void() {
            // A debug build's checks for undefined behaviour only read, and would use up the budget for inlining.
            call.replace(*callee);
        }
    }
}
