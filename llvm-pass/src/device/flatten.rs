//! Inlines all that a function calls, so that its tape, its pointers and its accesses are in view at once.

use super::{math, sharing};
use crate::diagnostic::Diagnostic;
use crate::ir::{Block, Cfg, Function, Map, Note, Op, Passes, Value};

/// More than any device compiles in a reasonable time.
const MOST_INSTRUCTIONS: usize = 300_000;

const CLEAN: &str = "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,sroa";
const SIMPLIFY_LOOPS: &str = "loop-mssa(loop-rotate,licm),simplifycfg,gvn<no-pre;no-load-pre>,sccp,correlated-propagation,\
                              instcombine<no-verify-fixpoint>,loop(indvars,loop-deletion),adce,simplifycfg";

/// What the runtime does with a heap, which `tape` does another way or refuses.
pub fn is_primitive(function: Function) -> bool {
    let name = function.name();
    let is_listed = ["push", "pop", "set_budget", "prefetch_below", "lock_", "team_"]
        .iter()
        .any(|stem| name.starts_with(&format!("__adcc_{stem}")));
    function.note(Note::Runtime).is_some() && (is_listed || function.has_attribute("noinline"))
}

fn body_of(call: Value) -> Option<Function> {
    call.callee()
        .filter(|&callee| !callee.is_declaration() && !is_primitive(callee) && !math::is_vendor_function(callee))
}

/// A call that closes a cycle, then the calls that lead to it.
fn cycle_from(function: Function, is_open: &mut Map<Function, bool>) -> Option<Vec<Value>> {
    is_open.insert(function, true);
    // An array rule names its parts in a block that never runs.
    let cfg = Cfg::new(function);
    let calls = cfg.live_blocks().flat_map(Block::instructions).filter(|at| at.is_call());
    for (call, callee) in calls.filter_map(|call| Some((call, body_of(call)?))) {
        let inner = match is_open.get(&callee) {
            Some(&is_open) => is_open.then(Vec::new),
            None => cycle_from(callee, is_open),
        };
        if let Some(inner) = inner {
            return Some([inner, vec![call]].concat());
        }
    }
    is_open.insert(function, false);
    None
}

/// Hints, and the counters and checks of the host's tools.
fn is_for_host(call: Value) -> bool {
    let prefixes = [
        "llvm.lifetime.",
        "llvm.experimental.noalias.",
        "llvm.instrprof.",
        "llvm.prefetch",
        "llvm.fake.use",
        "__ubsan_handle_",
    ];
    call.callee().is_some_and(|callee| prefixes.iter().any(|prefix| callee.name().starts_with(prefix)))
}

/// Says whether there was anything to inline.
pub fn inline_all(function: Function) -> Result<bool, Diagnostic> {
    if let Some(cycle) = cycle_from(function, &mut Map::default()) {
        return Err(Diagnostic::new("recursion cannot run on a device").trail(cycle).help("write it as a loop"));
    }
    let (mut size, mut changed) = (function.size(), false);
    loop {
        let calls: Vec<_> = function.call_sites().into_iter().filter_map(|call| Some((call, body_of(call)?))).collect();
        if calls.is_empty() {
            return Ok(changed);
        }
        for (call, callee) in calls {
            size += callee.size();
            if size > MOST_INSTRUCTIONS {
                let error = format!(
                    "with every call inlined, this takes over {MOST_INSTRUCTIONS} instructions, too many for a device"
                );
                return Err(Diagnostic::new(error));
            }
            // Nothing unwinds on a device, so a `throw` stops the program.
            let call = if call.op() == Op::Invoke { call.into_call() } else { call };
            if call.call_type() != callee.global_type() || !call.inline() {
                let error = format!("this call of `{}` cannot run on a device", callee.source_name());
                return Err(Diagnostic::new(error).trail([call]).help("a device has no variadic functions"));
            }
        }
        changed = true;
    }
}

pub fn flatten(function: Function, passes: &Passes) -> Result<(), Diagnostic> {
    // Each round may reveal the target of an indirect call.
    inline_all(function)?;
    loop {
        for call in function.call_sites() {
            let call = if call.op() == Op::Invoke { call.into_call() } else { call };
            if is_for_host(call) { call.erase() } else { math::make_pure(call) }
        }
        passes.run(function, CLEAN);
        if sharing::unshare_local_sums(function) {
            passes.run(function, CLEAN);
        }
        if !inline_all(function)? {
            break;
        }
    }
    passes.run(function, SIMPLIFY_LOOPS);
    Ok(())
}

/// Unrolls short loops, which moves their part of the tape into registers.
pub fn tidy(function: Function, passes: &Passes) {
    sharing::unshare_local_sums(function);
    passes.run(function, &format!("sroa,{SIMPLIFY_LOOPS},loop(loop-unroll-full),{CLEAN}"));
    sharing::unshare_local_sums(function);
    passes.run(
        function,
        &format!("{CLEAN},gvn<no-pre;no-load-pre>,dse,adce,instcombine<no-verify-fixpoint>,simplifycfg"),
    );
}
