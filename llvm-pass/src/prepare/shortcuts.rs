//! Removes a library's shortcuts for values that are exactly zero, which also skip those values' derivatives.

use crate::ir::{Function, base_name};

/// Eigen's triangular solve passes over an unknown that is 0, and every dense decomposition solves with it. Taking the
/// long way gives the same values unless the matrix is singular.
pub fn remove_shortcuts(copy: Function, original: Function) {
    if !original.name().starts_with("_ZN5Eigen8internal23triangular_solve_vector") {
        return;
    }
    for call in copy.call_sites() {
        if call.callee().and_then(|callee| base_name(&callee.name())).is_some_and(|name| name == "not_equal_strict") {
            call.replace(copy.module().bool(true));
        }
    }
}
