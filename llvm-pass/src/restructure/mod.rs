//! Rewrites of the program's own loops that make its derivative faster. Each keeps every value to the last bit, needs
//! the analyses, and leaves them out of date.

mod batch;
mod copies;
mod fusion;
mod loads;
mod versioning;

use crate::analysis::{Activity, Overwrites};
use crate::diagnostic::Remark;
use crate::ir::{Caution, Function, Passes};

pub struct Input<'a> {
    pub activity: &'a Activity<'a>,
    pub overwrites: &'a Overwrites,
    /// Whether tangents are scalars, and will not be differentiated again.
    pub may_batch: bool,
    pub has_budget: bool,
    pub caution: Caution,
}

/// Returns the functions that it changed, which need `clean_up`.
pub type Rewrite = fn(&Input, &mut Vec<Remark>) -> Vec<Function>;

pub const REWRITES: [Rewrite; 6] = [
    loads::spare_loads,
    copies::spell_out_copies,
    fusion::fuse_loops,
    batch::batch_loops,
    versioning::version_loops,
    versioning::hoist_loads,
];

/// Puts a rewritten function back in normal form.
pub fn clean_up(function: Function, passes: &Passes) {
    passes.run(function, "mem2reg,early-cse<memssa>,adce,loop-simplify,loop(loop-deletion),unreachableblockelim");
    passes.run(function, "loop-mssa(licm),lcssa");
    crate::prepare::expand_addresses(function);
}
