//! Shadows that are null in the first half of a split request, and that a second half in the same file brings.

use super::arguments::{self, Reading};
use super::custom_rules::accessed_types;
use super::site::{is_placeholder, pointee};
use super::{Role as Purpose, calls_with_roles};
use crate::front::origins::origin;
use crate::front::{Entries, position_of};
use crate::ir::{Builder, Function, Note, Set, Value};
use crate::request::{Marked, Mode, Request, Role, Width};
use crate::runtime;

/// The parameters of a function that have such shadows.
pub type Late = Set<(Function, usize)>;

/// Only reals can be copied in later: the pointers in a shadow are needed at once.
fn holds_only_reals(call: Value, reading: &Reading, index: usize) -> bool {
    let mut types = Vec::new();
    reading.function.parameters().get(index).inspect(|&&it| accessed_types(it, &mut Set::default(), &mut types));
    pointee(call, reading, index).is_some() || (!types.is_empty() && types.iter().all(|ty| ty.is_real()))
}

pub(super) fn is_null(call: Value, reading: &Reading, index: usize) -> bool {
    let passed = &reading.parameters[index];
    let is_address = passed.ty.is_pointer() && !passed.is_by_reference;
    is_address && passed.shadows.first().is_some_and(|&shadow| origin(call.operand(shadow)).is_zero())
}

pub(super) fn find(entries: &Entries) -> Late {
    let (mut left_out, mut brought) = (Late::default(), Late::default());
    for (call, purpose) in calls_with_roles(entries.module) {
        let Ok(reading) = arguments::read(call, Mode::Reverse, true) else { continue };
        for (index, passed) in reading.parameters.iter().enumerate() {
            let is_given = |&shadow: &usize| !is_placeholder(passed, call.operand(passed.value), call.operand(shadow));
            if purpose == Purpose::Augment && is_null(call, &reading, index) {
                left_out.insert((reading.function, index));
            } else if purpose == Purpose::Reverse
                && passed.shadows.iter().any(is_given)
                && holds_only_reals(call, &reading, index)
            {
                brought.insert((reading.function, index));
            }
        }
    }
    left_out.intersection(&brought).copied().collect()
}

/// Runs a survey, and returns a `struct late_shadow` for an argument.
pub(super) fn make(
    builder: &Builder,
    call: Value,
    entries: &mut Entries,
    target: Function,
    operands: &[Value],
    marked: Marked,
) -> Value {
    let (position, array) = (position_of(call), operands[marked.index]);
    let watch = runtime::call(builder, "late_survey", &[array, builder.module.text(&position)]);
    let survey = Role::Survey.given_to(target);
    survey.set_note(Note::Outermost, "");
    let request = Request { mode: Mode::Forward, width: Width::Scalar, marked: vec![marked], position };
    request.make(builder, entries, survey, &[operands, &[watch, array.ty().zero()]].concat());
    runtime::call(builder, "late_make", &[watch, array])
}
