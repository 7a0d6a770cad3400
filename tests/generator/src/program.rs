//! One random program: its functions, its request, and the sizes and overlaps that it is tried with.

use crate::text;
use crate::write::{self, LARGEST_M, LARGEST_N, LARGEST_STEPS, SIZE};
use fastrand::Rng;

#[derive(Clone)]
pub struct Program {
    pub name: String,
    /// Marked text, as in `text`.
    pub(crate) functions: String,
    pub(crate) request: String,
    /// Each is the fields of a `struct trial`.
    pub(crate) trials: Vec<String>,
}

/// Sizes with which every loop runs, then ones with which some run once or never.
fn sizes(rng: &mut Rng, trial: usize) -> String {
    let (n, m, steps) = match trial {
        0 => (rng.usize(3..=6), rng.usize(3..=4), 2),
        1 => (rng.usize(9..=LARGEST_N), rng.usize(2..=LARGEST_M), rng.usize(1..=LARGEST_STEPS)),
        2..9 => (rng.usize(2..=8), rng.usize(1..=LARGEST_M), rng.usize(1..=3)),
        _ => (rng.usize(0..=3), rng.usize(0..=2), rng.usize(0..=2)),
    };
    format!("{n}, {m}, {steps}")
}

/// Where the four arrays start in their pools.
fn places(rng: &mut Rng, overlap: bool) -> String {
    let spread = [2, 6, 24][rng.usize(..3)];
    let mut place = |array| if overlap && rng.u8(..3) > 0 { rng.usize(..spread) } else { array * SIZE };
    [0, 1, 2, 3].map(|array| place(array).to_string()).join(", ")
}

impl Program {
    pub fn from_seed(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let name = format!("p{seed}");
        let is_restricted = rng.u8(..4) == 0;
        let functions = write::functions(&name, is_restricted, rng.fork());

        let arrays = [("a", 100), ("b", 70), ("c", 60), ("w", 25)].map(|(array, percent_marked)| {
            format!("{}({array})", if rng.u8(..100) < percent_marked { "WITH_SHADOW" } else { "WITHOUT_SHADOW" })
        });
        let constant_sizes = (rng.u8(..8) == 0).then(|| sizes(&mut rng, 0));
        let passed_sizes = constant_sizes.as_deref().unwrap_or("trial.n, trial.m, trial.steps");
        let request = format!("PROGRAM({name}, {}, {}, {passed_sizes})\n", rng.u8(..2), arrays.join(", "));

        let trial = |trial| {
            let sizes = constant_sizes.clone().unwrap_or_else(|| sizes(&mut rng, trial));
            format!("{sizes}, {}", places(&mut rng, !is_restricted && trial >= 2))
        };
        let trials = (0..12).map(trial).collect();
        Program { name, functions, request, trials }
    }

    pub(crate) fn source(&self) -> String {
        format!("\n{}{}", text::render(&write::callees_first(&self.functions)), self.request)
    }
}
