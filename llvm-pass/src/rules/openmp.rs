//! What is known of LLVM's OpenMP runtime, and the abstract operations of threads.

use super::Effect;
use super::effects::is_listed;
use crate::ir::{Builder, Function, Value};

/// The note on a function that stands for a parallel region. Calling it runs it on every thread of a new team, and
/// returns the sum of their results.
pub const TEAM: &str = "adcc-team";

/// The note on a function that the threads of a team run.
pub const THREADED: &str = "adcc-threaded";

/// The tag of a store that stands for an atomic addition of its value, while a request is analysed and linearised.
pub const ADDS: &str = "adcc.adds";

/// The tag of an access to an adjoint that other threads may add to.
pub const SHARED: &str = "adcc.shared";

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

/// How a call orders the accesses of different threads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Synchronisation {
    Barrier,
    /// What follows may see what another thread did.
    Acquire,
    /// Another thread may see what came before.
    Release,
    Both,
}

const SYNCHRONISING: &[(Synchronisation, &str)] = &[
    (Synchronisation::Barrier, "__kmpc_barrier __adcc_barrier __adcc_team_meet"),
    (
        Synchronisation::Acquire,
        "__kmpc_critical __kmpc_critical_with_hint __kmpc_ordered omp_set_lock* omp_set_nest_lock* omp_test_lock* \
         omp_test_nest_lock* __adcc_lock_acquire",
    ),
    (
        Synchronisation::Release,
        "__kmpc_end_critical __kmpc_end_ordered __kmpc_dispatch_fini_* omp_unset_lock* omp_unset_nest_lock* \
         __adcc_lock_release",
    ),
    (
        Synchronisation::Both,
        "__kmpc_flush pthread_mutex_* pthread_rwlock_* pthread_spin_* __cxa_guard_* __adcc_team_retrace",
    ),
];

/// These move no reals and no pointers of the program.
const INERT: &str = "__kmpc_global_thread_num __kmpc_push_num_threads __kmpc_push_proc_bind __kmpc_for_static_fini \
    __kmpc_dispatch_init_* __kmpc_dispatch_deinit __kmpc_single __kmpc_end_single __kmpc_master __kmpc_end_master \
    __kmpc_masked __kmpc_end_masked __kmpc_threadprivate_cached omp_set_num_threads* omp_set_dynamic* \
    omp_set_schedule* omp_set_max_active_levels* omp_in_parallel* __adcc_team_* __adcc_window_*";

/// These write the locks that they are given.
const LOCKS: &str = "omp_init_* omp_destroy_* omp_set_lock* omp_set_nest_lock* omp_unset_* omp_test_*";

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

pub fn synchronisation_of(symbol: &str) -> Option<Synchronisation> {
    SYNCHRONISING.iter().find(|(_, names)| is_listed(symbol, names)).map(|&(kind, _)| kind)
}

pub fn is_collective(symbol: &str) -> bool {
    is_listed(symbol, COLLECTIVE)
}

pub(super) fn effect_of(symbol: &str) -> Option<Effect> {
    match is_listed(symbol, LOCKS) {
        true => Some(Effect::WriteText),
        false => (is_listed(symbol, INERT) || synchronisation_of(symbol).is_some()).then_some(Effect::Inspect),
    }
}

/// The construct that calls a part of the runtime which has no derivative, or else the part's own name.
pub fn construct_behind(symbol: &str) -> Option<&str> {
    let construct = CONSTRUCTS.iter().find(|(_, names)| is_listed(symbol, names));
    construct.map(|&(name, _)| name).or(symbol.starts_with("__kmpc_").then_some(symbol))
}
