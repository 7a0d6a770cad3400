//! Side tables about a prepared program. Only `guesses` has the IR changed, by `prepare`.
//!
//! Values and memory are described alike, as pieces at byte offsets. `Facts` says which pieces they may hold, and
//! `Activity` which of those a result depends on. Kinds come from use, so integers, unions and `memcpy` carry reals
//! and pointers without any need to know their types.

mod accesses;
mod activity;
mod applications;
mod bodies;
mod entry;
mod facts;
mod guesses;
mod handles;
mod integers;
mod layout;
mod libraries;
mod members;
mod merging;
mod objects;
mod offsets;
mod overwrites;
mod pieces;
mod refusals;
mod round_trips;
mod shape;
mod sharing;
mod solver;
mod steepness;

pub use accesses::{Access, accesses_of};
pub use activity::Activity;
pub use bodies::{State, named_symbols, thrown_destructor};
pub use facts::Facts;
pub use guesses::{add_indirect_targets, named_by};
pub use handles::Undoing;
pub use merging::Precision;
pub use objects::{ObjectId, Origin};
pub use offsets::Offsets;
pub use overwrites::{Lifetime, Overwrites};
pub use pieces::{Fact, Kind, Pieces, Want};
pub use refusals::{BIT_ARITHMETIC, RELINKING, Verdict, judge};
pub use shape::{Shape, aligns, moves_addresses};
pub use sharing::{Sharing, synchronisation};
pub use steepness::near_steep_slopes;
