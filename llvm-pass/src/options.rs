//! What the engine is told, and what it tells back.

use std::collections::{BTreeSet, HashSet};

/// How the reverse sweep gets the values that it reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Planning {
    /// Weigh storing against recomputing.
    #[default]
    Auto,
    /// Store every value: the reference that other plans must agree with.
    StoreAll,
}

/// What a derivative finds out about itself while it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inspection {
    /// Where a derivative that reaches a result stops being finite.
    Nan,
    /// Where the time and the tape go.
    Profile,
    /// How much each operation's rounding changes the result.
    Rounding,
}

/// How much of the program the module holds.
#[derive(Clone, Debug, Default)]
pub enum Stage {
    /// One source file. A request that needs a body from elsewhere waits for the link.
    #[default]
    Compile,
    /// Every body that will ever be known.
    Link {
        /// The entries to define.
        entries: HashSet<String>,
        foreign: Foreign,
    },
}

/// The symbols of the program's code that has no bitcode.
#[derive(Clone, Debug, Default, Hash)]
pub struct Foreign {
    pub references: BTreeSet<String>,
    /// Without those of the C library.
    pub definitions: BTreeSet<String>,
    pub has_open_mpi: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub plan: Planning,
    pub stage: Stage,
    /// Whether to leave the slopes of each block as they are, whatever preaccumulation would save.
    pub skips_preaccumulation: bool,
    /// Whether to leave the calls of the program's functions as they are.
    pub skips_inlining: bool,
    /// Whether to start from the analysis' lowest precision, to which only a very tangled program would bring it.
    pub merges_objects: bool,
    /// Whether to keep the derivatives of unmarked memory in pages, also where a mirror could hold them.
    pub is_paged: bool,
    /// Whether a tie whose slope cannot be found has that of the side taken, and stops nothing.
    pub accepts_ties: bool,
    /// Whether the function is compiled without optimisation, and so runs no arithmetic that its branches skip.
    pub is_debug_build: bool,
    /// Whether to describe each reverse plan.
    pub report: bool,
    /// Whether the report has the IR that each stage leaves.
    pub prints_stages: bool,
    pub inspection: Option<Inspection>,
    /// The bytes that the tape and the checkpoints of one request may take.
    pub memory: Option<u64>,
}

/// The entries that the link step has to define.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Left as declarations, for want of a body.
    pub deferred: Vec<String>,
    /// Defined weakly from this file alone; other files may add targets to their indirect calls.
    pub provisional: Vec<String>,
    /// Defined weakly, and right unless another file of the program defines one of `assumed`.
    pub tentative: Vec<String>,
    /// The names that were taken for the C library's.
    pub assumed: Vec<String>,
    /// The lines of the report.
    pub report: Vec<String>,
}
