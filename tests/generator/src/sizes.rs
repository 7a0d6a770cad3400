//! The sizes that programs are called with, and indices in terms of them.

use fastrand::Rng;

/// The length of an argument, as in `support/c/shared.h` and `support/fortran/shared.f90`.
pub const SIZE: usize = 160;
const LARGEST_N: usize = 19;
const LARGEST_M: usize = 6;
const LARGEST_STEPS: usize = 5;

/// An integer expression that both languages read alike, and that is never negative.
#[derive(Clone, Copy, PartialEq)]
pub struct Bound {
    pub name: &'static str,
    pub largest: usize,
}

pub const N: Bound = Bound { name: "n", largest: LARGEST_N };
pub const M: Bound = Bound { name: "m", largest: LARGEST_M };
pub const STEPS: Bound = Bound { name: "steps", largest: LARGEST_STEPS };
pub const FEW: Bound = Bound { name: "FEW", largest: 4 };
pub const OFTEN_NONE: Bound = Bound { name: "(n / 6)", largest: LARGEST_N / 6 };
/// Enough for several turns of a loop that is both unrolled and vectorised.
pub const MANY: Bound = Bound { name: "(7 * n + m)", largest: 7 * LARGEST_N + LARGEST_M };
/// At least `SIZE`, and up to two and a half pages of reals.
pub const LONG: Bound = Bound { name: "(59 * n + 160)", largest: 59 * LARGEST_N + SIZE };

pub const TRIALS: usize = 12;

/// `n, m, steps`: first with which every loop runs, and last with which some run once or never.
pub fn of_trial(rng: &mut Rng, trial: usize) -> String {
    let (n, m, steps) = match trial {
        0 => (rng.usize(3..=6), rng.usize(3..=4), 2),
        1 => (rng.usize(9..=LARGEST_N), rng.usize(2..=LARGEST_M), rng.usize(1..=LARGEST_STEPS)),
        2..9 => (rng.usize(2..=8), rng.usize(1..=LARGEST_M), rng.usize(1..=3)),
        _ => (rng.usize(0..=3), rng.usize(0..=2), rng.usize(0..=2)),
    };
    format!("{n}, {m}, {steps}")
}

pub fn shifted(index: &str, shift: i32) -> String {
    match shift {
        0 => index.to_owned(),
        1.. => format!("{index} + {shift}"),
        _ => format!("{index} - {}", -shift),
    }
}
