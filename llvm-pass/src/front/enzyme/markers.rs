//! The `enzyme_*` variables that stand between the arguments of a request.

use crate::diagnostic::Diagnostic;
use crate::front::origins::{LONGEST_CHAIN, only_assignment, origin};
use crate::front::position_of;
use crate::ir::{Module, Op, Set, Value, demangle};

#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    Constant,
    /// Followed by a shadow.
    Duplicated,
    /// Its gradient is part of the result.
    Out,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Marker {
    Argument(Activity),
    Result(Activity),
    /// Whether the function's value is part of the result.
    KeepValue(bool),
    Interleave,
    ByReference,
    Width,
    /// Followed by the bytes from one lane's shadow to the next, a pointer and the first shadow.
    Strided,
    /// Split mode: the size of the user's buffer for the tape, that buffer, and that the tape is not freed.
    Room,
    Buffer,
    KeepTape,
    /// Asks for what adcc always does.
    Redundant,
    /// A pointer whose shadow turns out to be itself is constant.
    RuntimeActivity,
}

const MARKERS: &[(&str, Marker)] = &[
    ("enzyme_const", Marker::Argument(Activity::Constant)),
    ("enzyme_dup", Marker::Argument(Activity::Duplicated)),
    ("enzyme_dupnoneed", Marker::Argument(Activity::Duplicated)),
    ("enzyme_out", Marker::Argument(Activity::Out)),
    ("enzyme_const_return", Marker::Result(Activity::Constant)),
    ("enzyme_dup_return", Marker::Result(Activity::Duplicated)),
    ("enzyme_active_return", Marker::Result(Activity::Out)),
    ("enzyme_primal_return", Marker::KeepValue(true)),
    ("enzyme_noret", Marker::KeepValue(false)),
    ("enzyme_interleave", Marker::Interleave),
    ("enzyme_byref", Marker::ByReference),
    ("enzyme_width", Marker::Width),
    ("enzyme_strong_zero", Marker::Redundant),
    ("enzyme_dupv", Marker::Strided),
    ("enzyme_dupnoneedv", Marker::Strided),
    ("enzyme_allocated", Marker::Room),
    ("enzyme_tape", Marker::Buffer),
    ("enzyme_nofree", Marker::KeepTape),
    ("enzyme_not_overwritten", Marker::Redundant),
    ("enzyme_runtime_activity", Marker::RuntimeActivity),
];

pub fn named(name: &str) -> Option<Marker> {
    MARKERS.iter().find(|(known, _)| *known == name).map(|&(_, marker)| marker)
}

/// The name of an `int` variable that is spelled like a marker, in any namespace.
fn name_of(variable: Value) -> Option<String> {
    let is_int = variable.is_global_variable() && variable.global_type().is_int();
    // The driver's macro for the attribute `enzyme_nofree` renames the marker too.
    let symbol = demangle(&is_int.then(|| variable.name())?).replace("__unused__", "enzyme_nofree");
    symbol.rsplit([':', '.']).next().filter(|name| name.starts_with("enzyme_")).map(str::to_owned)
}

/// The variable or parameter whose value or address an argument is.
fn source(value: Value, steps: usize) -> Option<Value> {
    let earlier = |value: Value| source(value, steps.checked_sub(1)?);
    let agreed = |first: usize| {
        let sources: Vec<_> = value.operands().skip(first).map(earlier).collect();
        sources[0].filter(|_| sources.iter().all(|&other| other == sources[0]))
    };
    match value.op() {
        Op::Load if value.operand(0).op() == Op::Alloca => earlier(only_assignment(value)?),
        Op::Load | Op::SExt | Op::ZExt | Op::Trunc | Op::IntToPtr | Op::PtrToInt => earlier(value.operand(0)),
        Op::Phi => agreed(0),
        Op::Select => agreed(1),
        _ => Some(value),
    }
}

/// The name of the marker that an argument is, known or not.
pub fn behind(argument: Value) -> Option<String> {
    name_of(source(argument, LONGEST_CHAIN)?)
}

/// Whether an argument is a parameter for which some caller passes a marker.
pub fn is_passed_in(argument: Value) -> bool {
    let (mut pending, mut seen) = (vec![argument], Set::default());
    while let Some(value) = pending.pop() {
        let Some(source) = source(origin(value), LONGEST_CHAIN).filter(|&source| seen.insert(source)) else { continue };
        if source.is_parameter() {
            let index = source.function().parameters().iter().take_while(|&&other| other != source).count();
            pending.extend(source.function().callers().iter().filter_map(|call| call.arguments().get(index).copied()));
        } else if value != argument && name_of(source).is_some() {
            return true;
        }
    }
    false
}

/// An instruction that takes a marker somewhere else than into a local variable.
fn escape(value: Value, seen: &mut Set<Value>) -> Option<Value> {
    let users = if seen.insert(value) { value.users() } else { Vec::new() };
    users.into_iter().filter(|user| user.is_instruction()).find_map(|user| match user.op() {
        Op::Store if user.operand(1) == value => None,
        Op::Store if user.operand(1).op() == Op::Alloca => escape(user.operand(1), seen),
        Op::Store | Op::Ret => Some(user),
        Op::Call | Op::Invoke => user.callee().is_none_or(|callee| !callee.is_intrinsic()).then_some(user),
        _ => escape(user, seen),
    })
}

/// Once the requests are read, refuses the markers that none of them saw, and keeps the others from the linker.
pub fn retire(module: Module) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for variable in module.globals() {
        let Some(name) = name_of(variable).filter(|name| named(name).is_some()) else { continue };
        if let Some(user) = escape(variable, &mut Set::default()) {
            let error = Diagnostic::new(format!("cannot follow `{name}` from here to one place in a request"));
            errors.push(error.help("write the marker in the request itself").at(position_of(user)));
        } else if variable.is_declaration() && !variable.is_thread_local() {
            variable.replace_uses(module.add_record("adcc.marker", &[variable.global_type().zero()]));
        }
    }
    errors
}
