//! Tests for room on the stack wherever a derivative may take much: in recursion, for a large frame, and for an array whose
//! size only shows at run time. `runtime/stack.c` keeps a margin for all the rest.

use crate::diagnostic::{Diagnostic, GAP};
use crate::ir::{Builder, Function, Map, Op, OrderedSet, Set, Value};
use crate::runtime;

const LARGE_FRAME: u64 = 16 << 10;
const REMEDY: &str = "a derivative needs more stack than its function. Raise the limit, as with `ulimit -s unlimited`; \
                      for a thread, set OMP_STACKSIZE or the size that it is started with";

fn frame_bytes(function: Function) -> u64 {
    function
        .entry()
        .instructions()
        .into_iter()
        .filter(|at| at.is_static_alloca())
        .filter_map(Value::allocated_bytes)
        .sum()
}

/// At least one call in each cycle of calls.
fn recursive_calls(functions: &OrderedSet<Function>) -> Set<Value> {
    let (mut is_open, mut found) = (Map::default(), Set::default());
    // A function is visited twice: to open it, and once all that it calls is done.
    let mut pending = Vec::from_iter(functions.iter().map(|&function| (function, true)));
    while let Some((function, opens)) = pending.pop() {
        if opens && is_open.contains_key(&function) {
            continue;
        }
        is_open.insert(function, opens);
        pending.extend(opens.then_some((function, false)));
        for call in if opens { function.call_sites() } else { Vec::new() } {
            let Some(callee) = call.callee().filter(|callee| functions.contains(callee)) else { continue };
            match is_open.get(&callee) {
                Some(&is_open) => found.extend(is_open.then_some(call)),
                None => pending.push((callee, true)),
            }
        }
    }
    found
}

fn expect_room(at: Value, bytes: Value, owner: Function) {
    let (builder, name) = (Builder::before(at), owner.source_name());
    let place = [at].into_iter().chain(owner.instructions()).find(|it| !it.frames().is_empty());
    let error = Diagnostic::new(format!("the derivative of `{name}` overflows the stack of {GAP}"));
    let [before, after] = error.trail(place).help(REMEDY).around_gap(builder.module);
    runtime::call(&builder, "expect_stack", &[bytes, before, after]);
}

pub fn test_for_room(functions: &OrderedSet<Function>) {
    let recursive = recursive_calls(functions);
    for &function in functions {
        let (module, frame) = (function.module(), frame_bytes(function));
        if frame >= LARGE_FRAME {
            // Its frame must not be taken before the test.
            function.add_attribute("noinline");
        }
        for call in function.callers().into_iter().filter(|call| frame >= LARGE_FRAME || recursive.contains(call)) {
            expect_room(call, module.i64(frame as i64), function);
        }
        for array in function.instructions().into_iter().filter(|at| at.op() == Op::Alloca && !at.is_static_alloca()) {
            let bytes = Builder::before(array).allocated_bytes(array);
            if bytes.as_int().is_none_or(|bytes| bytes as u64 >= LARGE_FRAME) {
                expect_room(array, bytes, function);
            }
        }
    }
}
