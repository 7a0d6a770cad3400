//! Random C and Fortran programs, and the check of their derivatives against the same text compiled over dual numbers.

mod bench;
mod c;
mod choose;
mod fortran;
mod program;
mod shrink;
mod sizes;
mod text;
mod ties;
mod units;
mod unrolled;

pub use bench::{Bench, Fault, Found, Outcome, TRANSFORMATIONS};
pub use program::{Language, Program};
pub use shrink::shrink;
