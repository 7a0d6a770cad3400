//! The request of a Fortran program, and its trials.

use crate::choose::Choose;
use crate::program::{Language, Program};
use crate::sizes::{self, SIZE, TRIALS};
use crate::ties;
use fastrand::Rng;

pub fn program(seed: u64) -> Program {
    let mut rng = Rng::with_seed(seed);
    let name = format!("f{seed}");
    let functions = super::procedures(&name, ties::are_planted_in(seed), rng.fork());

    let is_interleaved = rng.chance(25);
    let mut words = Vec::new();
    for (array, percent_marked) in [100, 70, 60, 25].into_iter().enumerate() {
        let (first, last) = (array * SIZE + 1, (array + 1) * SIZE);
        let section = match is_interleaved {
            true => format!("({}::4)", array + 1),
            false if rng.chance(10) => format!("({last}:{first}:-1)"),
            false => format!("({first}:{last})"),
        };
        let is_marked = rng.chance(percent_marked);
        words.push(if is_marked {
            format!("ad_wrt, marked{section}, shadow{section}")
        } else {
            format!("unmarked{section}")
        });
    }
    let request =
        format!("{}, {}, n, m, steps, ad_wrt, y, dy", words.join(", "), rng.pick(&["ad_wrt, s, ds", "fixed_s"]));
    let trials = (0..TRIALS).map(|trial| sizes::of_trial(&mut rng, trial)).collect();
    Program { language: Language::Fortran, name, functions, request, trials }
}
