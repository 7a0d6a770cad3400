//! XAIF, the XML Abstract Interface Form: its documents and expression graphs, and one transformation of them.
//!
//! Nothing here knows LLVM or a source language. `docs/xaif.md` gives the conventions that adcc adds to the schema.

#![forbid(unsafe_code)]

mod document;
mod expression;
pub mod forward;

pub use document::{Element, Fault, LARGEST_DOCUMENT};
pub use expression::{Expression, ExpressionWriter, reference, symbol_of};
