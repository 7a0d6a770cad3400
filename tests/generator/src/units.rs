//! Arithmetic on very large and very small numbers, which is well conditioned by construction.
//!
//! The oracle takes a large value as a sign that rounding may swamp a trial. Between two comments it does not.

use crate::choose::Choose;

pub const ENTER: &str = "In other units.";
pub const LEAVE: &str = "Back in units of 1.";

/// A quantity in the unit `U` from `A`, and a number of the order of 1 from that quantity, `Q`. `A` and `B` lie
/// between -1 and 1, and `V` is 1 / `U`.
const THERE: &[&str] = &["3U + 1U * A", "1U * A + 2U", "(1U * A + 3U) * A + 5U", "4U - 2U * A"];
const BACK: &[&str] = &[
    "Q * 1V",
    "Q / 3U",
    "(Q - 7U) * 1V * B",
    "log(Q) - log(1U)",
    "sqrt(Q) * sqrt(1V)",
    "Q / (2U + 1U * B)",
    "1U * B / Q",
    "exp(-1V * Q)",
];

/// From the threshold at which a sum is a whole number, to where a square is out of range.
pub const POWERS: &[i32] = &[9, 16, 19, 24, 30, 100, 200, -9, -19, -30, -100, -200];
/// The powers of a unit that a third derivative takes are in range too.
pub const MODEST_POWERS: &[i32] = &[9, 16, 19, 24, -9, -19, -24];

/// The formulas there and back. `letter` starts the exponent of a constant.
pub fn round_trip(choose: &mut impl Choose, power: i32, letter: char, [a, b, quantity]: [&str; 3]) -> [String; 2] {
    let spell = |symbol| match symbol {
        'U' => format!("{letter}{power}"),
        'V' => format!("{letter}{}", -power),
        'A' => a.to_owned(),
        'B' => b.to_owned(),
        'Q' => quantity.to_owned(),
        _ => symbol.to_string(),
    };
    [THERE, BACK].map(|patterns| choose.pick(patterns).chars().map(spell).collect())
}
