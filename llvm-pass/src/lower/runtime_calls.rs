//! Makes fewer calls of the runtime, and inlines fewer. That inlining takes most of LLVM's time in a large program, and
//! gains little where the map is asked anyway, or for each of many records outside loops.

use crate::ir::{Builder, Cfg, Function, Module, Note, Passes, Value};
use crate::runtime::Operation;

const MOST_INLINED_RECORDS: usize = 12;

/// Stands for `Operation::MapAt` while LLVM may take that for pure.
const PURE_LOOKUP: &str = "adcc.lookup";

/// Whether a context that is passed in may change what its map answers. Only nested requests do that.
fn may_change_answers(module: Module) -> bool {
    let mut changes =
        [Operation::Bind, Operation::Release].into_iter().flat_map(|operation| operation.calls_in(module));
    changes.any(|call| call.operand(0).is_parameter())
}

/// Has these calls of `Locate` ask the map at once, and only once for each address.
fn ask_map(function: Function, calls: Vec<Value>, passes: &Passes) {
    let look_up = |call: Value| call.replace(Operation::MapAt.build(&Builder::before(call), &call.arguments()[..3]));
    let is_steady = calls.len() > 1 && !may_change_answers(function.module());
    for call in calls {
        if is_steady && call.operand(0).is_parameter() {
            call.replace(Builder::before(call).call_named(PURE_LOOKUP, call.ty(), &call.arguments()[..3]).make_pure());
        } else {
            look_up(call);
        }
    }
    if let Some(pure) = function.module().function(PURE_LOOKUP) {
        passes.run(function, "early-cse");
        pure.callers().into_iter().for_each(look_up);
        pure.erase_function();
    }
}

pub fn economise(function: Function, passes: &Passes) {
    let (cfg, always) = (Cfg::new(function), function.module().bool(true));
    let (mut records, mut in_map) = (Vec::new(), Vec::new());
    for call in function.call_sites() {
        match call.operation() {
            Some(Operation::Push | Operation::Pop | Operation::MirrorAt) if cfg.is_live(call.block()) => {
                records.push(call)
            }
            Some(Operation::Locate) if call.operand(4) == always => in_map.push(call),
            Some(Operation::PullFloat | Operation::PullDouble | Operation::MoveLinks) => {
                let lies_in_map = |pair: &[Value]| pair[0].ty().is_pointer() && pair[1] == always;
                call.arguments().windows(2).any(lies_in_map).then(|| call.keep_as_call());
            }
            _ => {}
        }
    }
    // A function that calls no other of the program does the work itself, and is the likeliest to run often.
    let is_outside = |callee: Function| callee.is_declaration() || callee.note(Note::Runtime).is_some();
    let is_leaf = function.call_sites().iter().all(|call| call.callee().is_some_and(is_outside));
    records.retain(|record| in_map.len() > MOST_INLINED_RECORDS || (!is_leaf && cfg.depth(record.block()) == 0));
    records.iter().filter(|_| records.len() > MOST_INLINED_RECORDS).for_each(|record| record.keep_as_call());
    ask_map(function, in_map, passes);
}
