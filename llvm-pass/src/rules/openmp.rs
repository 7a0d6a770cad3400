//! What is known of LLVM's OpenMP runtime, and the abstract operations of threads.

use super::effects::is_listed;
use crate::ir::{Builder, Function, Value};

/// An addition to memory that other threads may add to at the same time: `(address, term, alignment)`.
pub struct AtomicAdd;

impl AtomicAdd {
    const PREFIX: &str = "__adcc_atomic_add_";

    pub fn is(function: Function) -> bool {
        function.name().starts_with(Self::PREFIX)
    }

    pub fn build(builder: &Builder, address: Value, term: Value, alignment: u32) -> Value {
        let name = format!("{}{:?}", Self::PREFIX, term.ty());
        let call =
            builder.call_named(&name, builder.module.void(), &[address, term, builder.module.i32(alignment.into())]);
        call.callee().inspect(|callee| callee.add_attribute("nounwind"));
        call
    }

    pub fn alignment(call: Value) -> u32 {
        call.operand(2).as_int().unwrap_or(1) as u32
    }
}

/// These share work or wait within whatever team calls them.
const COLLECTIVE: &str = "__kmpc_barrier __kmpc_for_static_init_* __kmpc_dispatch_init_* __kmpc_single";

const CONSTRUCTS: &[(&str, &str)] = &[
    ("taskloop", "__kmpc_taskloop*"),
    ("taskgroup", "__kmpc_taskgroup __kmpc_end_taskgroup __kmpc_taskred* __kmpc_task_reduction*"),
    ("taskwait", "__kmpc_omp_taskwait* __kmpc_omp_wait_deps"),
    ("taskyield", "__kmpc_omp_taskyield"),
    ("target", "__tgt_* __kmpc_omp_target_task_alloc"),
    ("task", "__kmpc_omp_task*"),
    ("teams", "__kmpc_fork_teams __kmpc_push_num_teams*"),
    ("cancel", "__kmpc_cancel*"),
    ("ordered depend", "__kmpc_doacross_*"),
    ("allocate", "__kmpc_alloc __kmpc_aligned_alloc __kmpc_free"),
    ("threadprivate", "__kmpc_threadprivate_*"),
    ("atomic", "__kmpc_atomic*"),
];

/// Whether a call has nothing to do on one thread.
pub fn is_idle_alone(symbol: &str) -> bool {
    is_listed(symbol, "__kmpc_barrier __kmpc_for_static_fini __kmpc_push_proc_bind __adcc_team_require")
}

/// Whether a call could tell a region of one thread from none, or could give a region more.
pub fn needs_region(symbol: &str) -> bool {
    is_listed(
        symbol,
        "__kmpc_push_num_threads omp_set_num_threads* omp_get_level* omp_get_ancestor* omp_get_team_size*",
    )
}

pub fn is_collective(symbol: &str) -> bool {
    is_listed(symbol, COLLECTIVE)
}

/// The construct that calls a part of the runtime which has no derivative, or else the part's own name.
pub fn construct_behind(symbol: &str) -> Option<&str> {
    let construct = CONSTRUCTS.iter().find(|(_, names)| is_listed(symbol, names));
    construct.map(|&(name, _)| name).or(symbol.starts_with("__kmpc_").then_some(symbol))
}
