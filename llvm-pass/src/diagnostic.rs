//! Errors, in the user's terms.

use crate::ir::{Module, Value};
use std::fmt;

/// An error. `Display` gives the complete `file:line:col: error:` text with its notes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    position: Option<String>,
    message: String,
    notes: Vec<(String, String)>,
    help: Option<String>,
    /// Another file may hold what is missing, so the error only stands at link time.
    pub awaits_link: bool,
}

/// A position in the source, and what happens there.
pub type Remark = (String, String);

pub(crate) fn remark(at: Value, text: String) -> Option<Remark> {
    Some((at.frames().into_iter().next()?.position, text))
}

pub(crate) type Checked<T> = Result<T, Vec<Diagnostic>>;

/// Stands in a message for what only the run knows.
pub(crate) const GAP: &str = "\u{1}";

const RUST_SPELLINGS: [(&str, &str); 5] = [
    ("AD_PARTIAL or AD_RULE", "AD_PARTIAL"),
    ("AD_PARTIAL", "ad::partial!"),
    ("AD_INACTIVE", "ad::inactive!"),
    ("AD_ACCEPT_TIES", "ad::accept_ties!"),
    ("ad_stop", "ad::stop"),
];

const FORTRAN_SPELLINGS: [(&str, &str); 7] = [
    ("AD_ACCEPT_TIES", "call ad_accept_ties"),
    ("AD_PARTIAL", "call ad_partial"),
    ("AD_INACTIVE(", "call ad_inactive("),
    ("AD_INACTIVE", "ad_inactive"),
    ("AD_RULE", "ad_rule"),
    ("AD_WRT", "ad_wrt"),
    ("__ad_forward or __ad_", "ad_forward or ad_"),
];

/// Puts C's macros as the language of a position's file has them.
fn respell(text: &str, position: &str) -> String {
    let extension = position.rsplit_once('.').and_then(|(_, rest)| rest.split(':').next()).unwrap_or_default();
    let spellings: &[_] = match extension.to_ascii_lowercase().as_str() {
        "rs" => &RUST_SPELLINGS,
        "f" | "ff" | "for" | "ftn" | "fpp" | "f77" | "f90" | "f95" | "f03" | "f08" | "f18" => &FORTRAN_SPELLINGS,
        _ => &[],
    };
    spellings.iter().fold(text.to_owned(), |text, (in_c, respelt)| text.replace(in_c, respelt))
}

impl Diagnostic {
    /// An error that takes the position of the first step added to its trail.
    pub(crate) fn new(message: impl Into<String>) -> Diagnostic {
        Diagnostic { position: None, message: message.into(), notes: Vec::new(), help: None, awaits_link: false }
    }

    pub(crate) fn at(mut self, position: String) -> Diagnostic {
        self.position = Some(position);
        self
    }

    /// Gives a position to an error that has none.
    pub(crate) fn or_at(mut self, position: &str) -> Diagnostic {
        self.position.get_or_insert_with(|| position.to_owned());
        self
    }

    pub(crate) fn reworded(self, reword: impl FnOnce(&str) -> String) -> Diagnostic {
        Diagnostic { message: reword(&self.message), ..self }
    }

    /// The text, as that of a warning.
    pub(crate) fn to_warning(&self) -> String {
        self.to_string().replacen(": error: ", ": warning: ", 1)
    }

    /// The texts that the runtime prints before and after its own part.
    pub(crate) fn around_gap(&self, module: Module) -> [Value; 2] {
        let message = format!("{self}\n");
        <[&str; 2]>::from(message.split_once(GAP).expect("the message has one")).map(|text| module.text(text))
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Diagnostic {
        self.help = Some(help.into());
        self
    }

    pub(crate) fn unless_linked(mut self) -> Diagnostic {
        self.awaits_link = true;
        self
    }

    /// Whether two errors, perhaps of different requests, have the same cause.
    pub(crate) fn repeats(&self, other: &Diagnostic) -> bool {
        (&self.position, &self.message) == (&other.position, &other.message)
    }

    /// Adds a step on the way out to the request.
    pub(crate) fn step(mut self, position: String, note: impl Into<String>) -> Diagnostic {
        match self.position {
            None => self.position = Some(position),
            Some(_) => self.notes.push((position, note.into())),
        }
        self
    }

    /// Adds the chain of calls that leads to the first instruction; each later one calls the function of the last.
    pub(crate) fn trail(mut self, instructions: impl IntoIterator<Item = Value>) -> Diagnostic {
        let mut frames = instructions.into_iter().flat_map(Value::frames).collect::<Vec<_>>();
        frames.dedup_by(|outer, inner| outer.function.contains('.') && !inner.function.is_empty());
        let mut callee: Option<String> = None;
        for frame in frames {
            let note = match callee.replace(frame.function.clone()) {
                Some(callee) => format!("`{callee}` is called here, in `{}`", frame.function),
                None => format!("in `{}`", frame.function),
            };
            self = self.step(frame.position, note);
        }
        self
    }
}

impl From<Diagnostic> for Vec<Diagnostic> {
    fn from(error: Diagnostic) -> Vec<Diagnostic> {
        vec![error]
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let position = self.position.as_deref().unwrap_or("adcc");
        write!(f, "{position}: error: {}", respell(&self.message, position))?;
        for (position, note) in &self.notes {
            write!(f, "\n{position}: note: {note}")?;
        }
        self.help.iter().try_for_each(|help| write!(f, "\nhelp: {}", respell(help, position)))
    }
}

/// The `file:line` of an instruction.
pub fn line_of(instruction: Value) -> Option<String> {
    let frame = instruction.is_instruction().then(|| instruction.frames().into_iter().next())??;
    Some(frame.position.rsplit_once(':')?.0.to_owned())
}
