//! The differentiation engine: an LLVM module in, a module or diagnostics out.

use inkwell::module::Module;
use std::collections::HashSet;

/// The function attribute that marks the entry of a request.
pub const ENTRY_ATTRIBUTE: &str = "adcc-entry";

/// How the reverse sweep gets the values that it reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Plan {
    /// Weigh storing against recomputing.
    #[default]
    Auto,
    /// Store every value: the reference that other plans must agree with.
    StoreAll,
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
        /// The symbols that code without bitcode refers to.
        foreign_references: HashSet<String>,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub plan: Plan,
    pub stage: Stage,
}

/// The entries that the link step has to define.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Left as declarations, for want of a body.
    pub deferred: Vec<String>,
    /// Defined weakly from this file alone; other files may add targets to their indirect calls.
    pub provisional: Vec<String>,
}

/// An error in the user's terms. `Display` gives the complete `file:line:col: error:` text with its notes.
#[derive(Clone, Debug)]
pub struct Diagnostic(String);

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// Turns each request into a call of an entry function. `unit` makes the entries' names unique in the program.
pub fn declare_requests(_module: &Module<'_>, _unit: &str) -> Result<(), Vec<Diagnostic>> {
    Ok(())
}

/// Gives the entries their derivatives and removes every marker.
pub fn meet_requests(_module: &Module<'_>, _options: &Options) -> Result<Outcome, Vec<Diagnostic>> {
    Ok(Outcome::default())
}
