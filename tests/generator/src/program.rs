//! One random program: its functions, its request, and the sizes and overlaps that it is tried with.

use crate::ties::LESS_ITS_VALUE;
use crate::{c, fortran};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Language {
    C,
    Fortran,
}

#[derive(Clone)]
pub struct Program {
    pub language: Language,
    pub name: String,
    /// Marked text, as in `text`.
    pub(crate) functions: String,
    pub(crate) request: String,
    /// Each is the integers of one call.
    pub(crate) trials: Vec<String>,
}

/// A program, and the lines that compare its trials with the truth.
pub(crate) type Solved<'a> = (&'a Program, String);

impl Program {
    pub fn lines(&self) -> usize {
        self.functions.lines().count()
    }

    pub fn has_ties(&self) -> bool {
        self.functions.contains(LESS_ITS_VALUE)
    }

    /// Beside a tie any differentiator is right, so a failure there means that a smooth form is wrong.
    pub fn beside_its_ties(self, offset: f64) -> Program {
        let letter = if self.language == Language::Fortran { "d" } else { "e" };
        let moved = format!("{LESS_ITS_VALUE} + ({})", format!("{offset:e}").replace('e', letter));
        Program { functions: self.functions.replace(LESS_ITS_VALUE, &moved), ..self }
    }
}

impl Language {
    pub fn program(self, seed: u64) -> Program {
        match self {
            Language::C => c::program(seed),
            Language::Fortran => fortran::program(seed),
        }
    }

    /// The flags with which every program must give the same derivatives.
    pub fn variants(self) -> &'static [&'static str] {
        match self {
            Language::C => &[
                "-O0",
                "-O2",
                "-O2 --ad-no-inlining",
                "-O3 -march=native --ad-report",
                "-O2 --ad-plan=store-all",
                "-O1 --ad-coarse --ad-no-inlining",
                "-O1 --ad-paged",
                "-O1 --ad-memory=6K --ad-no-inlining -DMAY_STOP",
                "-O1 --ad-memory=6K --ad-report -DMAY_STOP",
                "-O2 -DSHORT_OF_MEMORY",
                "-O1 -DIN_LANES",
                "-O0 -DAS_SPARSE_JACOBIAN",
                "-O0 -DIN_TWO_HALVES",
                "-O0 -DTHROUGH_STRUCTS",
                "-O0 -x c++ -lstdc++",
            ],
            Language::Fortran => {
                &["-O0", "-O2", "-O3 -march=native --ad-report", "-O1 --ad-plan=store-all", "-O1 --ad-coarse"]
            }
        }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Language::C => "c",
            Language::Fortran => "f90",
        }
    }
}
