//! The outermost request of a C program, and where its arrays lie in each trial.

use crate::program::{Language, Program};
use crate::sizes::{self, SIZE, TRIALS};
use crate::ties;
use fastrand::Rng;

/// Where the four arrays start in their pools.
fn places(rng: &mut Rng, overlap: bool) -> String {
    let spread = [2, 6, 24][rng.usize(..3)];
    let mut place = |array| if overlap && rng.u8(..3) > 0 { rng.usize(..spread) } else { array * SIZE };
    [0, 1, 2, 3].map(|array| place(array).to_string()).join(", ")
}

pub fn program(seed: u64) -> Program {
    let mut rng = Rng::with_seed(seed);
    let name = format!("p{seed}");
    let is_restricted = rng.u8(..4) == 0;
    let functions = super::functions(&name, is_restricted, ties::are_planted_in(seed), rng.fork());

    let arrays = [("a", 100), ("b", 70), ("c", 60), ("w", 25)].map(|(array, percent_marked)| {
        format!("{}({array})", if rng.u8(..100) < percent_marked { "WITH_SHADOW" } else { "WITHOUT_SHADOW" })
    });
    let constant_sizes = (rng.u8(..8) == 0).then(|| sizes::of_trial(&mut rng, 0));
    let passed_sizes = constant_sizes.as_deref().unwrap_or("trial.n, trial.m, trial.steps");
    let request = format!("PROGRAM({name}, {}, {}, {passed_sizes})\n", rng.u8(..2), arrays.join(", "));

    let trial = |trial| {
        let sizes = constant_sizes.clone().unwrap_or_else(|| sizes::of_trial(&mut rng, trial));
        format!("{sizes}, {}", places(&mut rng, !is_restricted && trial >= 2))
    };
    let trials = (0..TRIALS).map(trial).collect();
    Program { language: Language::C, name, functions, request, trials }
}
