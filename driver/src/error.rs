//! How failures reach the user.

use adcc_pass::Diagnostic;
use std::fmt;

/// The engine's diagnostics, which already have the form of a compiler's.
#[derive(Debug)]
pub struct Refusal(String);

impl From<Vec<Diagnostic>> for Refusal {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        let texts: Vec<_> = diagnostics.iter().map(|diagnostic| diagnostic.to_string().trim_end().to_owned()).collect();
        Self(texts.join("\n"))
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
        None => eprintln!("adcc: error: {error:#}"),
    }
}
