//! The loop bodies of level 1 BLAS, as they are when unrolled by hand.

use crate::choose::Choose;

/// `X` and `Y` are elements of two arrays. `s` is a factor, and `r` the result.
const STEPS: &[&[&str]] = &[
    &["Y = Y + s * X"],
    &["Y = Y + s * X"],
    &["Y = s * Y - X"],
    &["Y = s * X"],
    &["Y = X"],
    &["Y = s * Y"],
    &["Y = Y * X"],
    &["r = r + X * Y"],
    &["Y = Y + s * X", "r = r + X * Y"],
    &["r = X", "X = Y", "Y = r"],
    &["r = s * X + Y", "Y = s * Y - X", "X = r"],
];

pub struct Unrolled {
    pub factor: i32,
    pub has_remainder_first: bool,
    step: &'static [&'static str],
}

impl Unrolled {
    pub fn new(choose: &mut impl Choose) -> Self {
        let factor = choose.pick(&[2, 3, 4, 4, 4, 5, 8]);
        Unrolled { factor, has_remainder_first: choose.chance(50), step: choose.pick(STEPS) }
    }

    pub fn writes_x(&self) -> bool {
        self.step.iter().any(|statement| statement.starts_with('X'))
    }

    /// The statements for one pair of elements, each followed by `end`.
    pub fn step(&self, x: &str, y: &str, end: &str) -> String {
        self.step.iter().map(|statement| statement.replace('X', x).replace('Y', y) + end).collect()
    }
}
