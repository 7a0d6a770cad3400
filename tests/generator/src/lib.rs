//! Random C programs, and the check of their derivatives against the same text compiled over dual numbers.

mod bench;
mod program;
mod shrink;
mod text;
mod write;

pub use bench::{Bench, Fault, Outcome, TRANSFORMATIONS, VARIANTS};
pub use program::Program;
pub use shrink::shrink;
