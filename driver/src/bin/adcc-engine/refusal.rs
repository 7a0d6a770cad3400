//! Requests that cannot be met.

use adcc_pass::Diagnostic;
use std::fmt;

/// The engine's diagnostics, which already have the form of a compiler's.
#[derive(Debug)]
pub struct Refusal(String);

impl Refusal {
    pub fn join(refusals: Vec<Self>) -> Self {
        Self(refusals.into_iter().map(|refusal| refusal.0).collect::<Vec<_>>().join("\n"))
    }
}

impl From<Vec<Diagnostic>> for Refusal {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Self::join(diagnostics.iter().map(|diagnostic| Self(diagnostic.to_string().trim_end().to_owned())).collect())
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Refusal {}

pub fn report(error: &anyhow::Error) {
    match error.downcast_ref::<Refusal>() {
        Some(refusal) => eprintln!("{refusal}"),
        None => adcc::report(error),
    }
}
