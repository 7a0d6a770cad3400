//! What is known of each operation and external function, stated once for every analysis and mode.

pub mod allocatables;
mod effects;
mod formulas;
pub mod fortran;
pub mod gpu;
mod markers;
mod names;
pub mod openmp;
pub mod rust;
mod scalar;
mod term;
pub mod text;
mod user;

pub use effects::{
    Allocator, Effect, Row, Synchronisation, World, Written, effect_of, freed_bytes, has_known_writes, is_listed,
    is_output, scanned, world_of, written_by,
};
pub use formulas::Formula;
pub use markers::{Asked, DOUBT, Guard, MOVES, Marker, TURN, turn_back};
pub use names::may_be_programs_own;
pub use scalar::{Price, SCALAR_RULES, ScalarRule, Slope};
pub use term::{Factors, Term, reserved_suffix};
pub use user::{UserRules, mangled_parameters, real_parameter, source_parameters};
