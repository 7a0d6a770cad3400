//! What cannot be done with MPI within a request.

use super::Activity;
use super::refusals::reaches_active_memory;
use crate::diagnostic::Diagnostic;
use crate::ir::Value;
use crate::options::Stage;

/// `(memory, message)`: a model cannot go on if that memory is null, or is active.
const REFUSE: &str = "__adcc_stop_if_active";

/// These would see the messages and requests of the models, which are not the program's own.
const INTRUSIVE: &str =
    "probe iprobe mprobe improbe testany testsome cancel request_free request_get_status start startall";

/// Judges a call of a routine with no model. One that has a model at link time must wait, whatever it is given.
pub(super) fn judge_unknown(call: Value, stage: &Stage) -> Option<Diagnostic> {
    let name = call.callee()?.source_name();
    let routine = name.strip_prefix("MPI_").or(name.strip_prefix("mpi_"))?.to_ascii_lowercase();
    let is_refused = matches!(stage, Stage::Compile) || INTRUSIVE.split(' ').any(|intrusive| intrusive == routine);
    is_refused.then(|| Diagnostic::new(format!("`{name}` cannot be used within a derivative")).unless_linked())
}

/// The error with which the program stops if a model gets this far.
pub(super) fn refusal_in_model(activity: &Activity, call: Value) -> Option<Diagnostic> {
    let memory = call.callee().filter(|callee| callee.name().starts_with(REFUSE)).map(|_| call.operand(0))?;
    let is_refused = memory.is_zero() || reaches_active_memory(activity, memory);
    let is_judged = is_refused && !activity.facts.program.context_of(call).is_inactive;
    is_judged.then(|| Diagnostic::new(call.operand(1).as_text().unwrap_or_default()))
}
