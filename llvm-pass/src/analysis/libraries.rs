//! What cannot be done with the libraries that have models within a request.

use super::Activity;
use super::refusals::reaches_active_memory;
use crate::diagnostic::Diagnostic;
use crate::ir::Value;
use crate::options::Stage;
use crate::rules::is_listed;

/// `(memory, message)`: a model cannot go on if that memory is null, or is active.
const REFUSE: &str = "__adcc_stop_if_active";

/// These work on arrays that only their plan knows.
const BY_PLAN: &str =
    "fftw_execute fftwf_execute fftwl_execute fftwq_execute dfftw_execute_ sfftw_execute_ lfftw_execute_";

/// Judges a call of a routine with no model. One that has a model at link time must wait, whatever it is given.
pub(super) fn judge_unknown(call: Value, stage: &Stage) -> Option<Diagnostic> {
    let name = call.callee()?.source_name();
    let is_refused = is_listed(&call.callee()?.name(), BY_PLAN)
        || (is_listed(&name, "MPI_* mpi_*") && matches!(stage, Stage::Compile));
    is_refused.then(|| Diagnostic::new(format!("`{name}` cannot be used within a derivative")).unless_linked())
}

/// The error with which the program stops if a model gets this far.
pub(super) fn refusal_in_model(activity: &Activity, call: Value) -> Option<Diagnostic> {
    let memory = call.callee().filter(|callee| callee.name().starts_with(REFUSE)).map(|_| call.operand(0))?;
    let is_refused = memory.is_zero() || reaches_active_memory(activity, memory);
    let is_judged = is_refused && !activity.facts.program.context_of(call).is_inactive;
    is_judged.then(|| Diagnostic::new(call.operand(1).as_text().unwrap_or_default()))
}
