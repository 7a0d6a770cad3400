//! Smooth functions that are written with a shortcut or with kinks that cancel, and are evaluated exactly there.
//!
//! The oracle gets the smooth form. That compares nothing, so it is never taken for a branch that rounding could turn.

use crate::text::either;

/// The statements as written, and their smooth form.
///
/// They read `t`, which is 0 but moves with the inputs, `g`, which lies between -1 and 1, and `n + 1` elements of the
/// array `X`. They update `R`, and may use `z` and four `cells`.
#[derive(Clone, Copy)]
pub struct Tie(pub &'static str, pub &'static str);

/// The percentage of compound statements that are ties, in a program that has them.
pub const PERCENT: u8 = 25;
/// Follows `tied` in the statement that makes `t`.
pub const LESS_ITS_VALUE: &str = " - ad_stop(tied)";

/// Every other hundred, so that a range of seeds can be of either kind.
pub fn are_planted_in(seed: u64) -> bool {
    seed / 100 % 2 == 1
}

impl Tie {
    pub fn needs_own_function(self) -> bool {
        self.0.contains("return")
    }

    pub fn spell(self, array: &str, result: &str) -> String {
        either(self.0, self.1).replace('X', array).replace('R', result) + "\n"
    }
}
