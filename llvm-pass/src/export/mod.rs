//! Derivatives, and the code under requests, in other forms than LLVM IR.

pub mod c;
mod lift;
mod tree;
pub mod xaif;

pub struct Emitted {
    pub text: String,
    /// Warnings and remarks, each with its position.
    pub messages: Vec<String>,
}
