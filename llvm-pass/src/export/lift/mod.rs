//! Lifts a function from IR to structured statements.
//!
//! `simplify` first edits the function until each instruction has a counterpart in the tree. The rest only reads:
//! `placement` says which values are part of a larger expression, `variables` gives the others a variable,
//! `expressions` and `flow` write the statements, and `polish` finds the `for`, `while` and `break` among them.

mod counted;
mod expressions;
mod flow;
mod labels;
mod placement;
mod polish;
mod simplify;
mod variables;

pub use expressions::constant;
pub use labels::label_values;
pub use simplify::{ALLOCATE, math_function, simplify};
pub use variables::{is_only_read, pointee_of, storage};

use super::tree::Routine;
use crate::ir::{Cfg, Function};

/// The function must have been simplified.
pub fn lift(function: Function) -> Routine {
    let cfg = Cfg::new(function);
    let placement = placement::Placement::new(&cfg);
    let variables = variables::Variables::new(function, &cfg, &placement);
    let mut lifter = expressions::Lifter { module: function.module(), placement: &placement, variables };
    let body = polish::polish(flow::structure(&cfg, &mut lifter));
    Routine { function, variables: lifter.variables.list, body }
}
