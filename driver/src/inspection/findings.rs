//! Reads the file that `runtime/inspection/findings.h` describes.

use super::symbols::Symboliser;
use anyhow::{Context, Result};
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Counts the runs of a request.
    Runs,
    /// Counts nanoseconds.
    Time,
    /// Counts bytes.
    Tape,
    Rounding,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Frame {
    pub function: String,
    /// `file:line`, if it is known.
    pub line: Option<String>,
}

impl Frame {
    /// `position` is `file:line:column`.
    pub fn new(function: &str, position: &str) -> Frame {
        let line = position.rsplit_once(':').map(|(line, _)| line).filter(|line| !line.ends_with(":0"));
        Frame { function: function.to_owned(), line: line.map(str::to_owned) }
    }

    pub fn is_derivative(&self) -> bool {
        self.function.ends_with(DERIVATIVE)
    }
}

impl std::fmt::Display for Frame {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.line.iter().try_for_each(|line| write!(f, "{line}, in "))?;
        f.write_str(&self.function)
    }
}

pub struct Finding {
    pub kind: Kind,
    pub count: f64,
    pub sums: [f64; 3],
    /// From the innermost.
    pub frames: Vec<Frame>,
    /// How many of those lie in a library or in the runtime, which a derivative has called.
    called_frames: usize,
}

/// Ends the name of each function that holds derivatives, in debug information.
pub const DERIVATIVE: &str = ".derivative";

impl Finding {
    /// The innermost line of the user's. What the system's headers do counts for their caller.
    pub fn own_frame(&self) -> Option<&Frame> {
        let is_system =
            |line: &String| ["/usr/include/", "/include/c++/", "/rustc/"].iter().any(|part| line.contains(part));
        let mut within = self.frames[self.called_frames..].iter().take_while(|frame| !frame.is_derivative());
        within.find(|frame| frame.line.as_ref().is_some_and(|line| !is_system(line)))
    }
}

/// The finding, and the pairs of fields that stand for its frames.
fn parse(line: &str) -> Option<(Finding, Vec<[&str; 2]>)> {
    let fields = Vec::from_iter(line.split('\u{1f}'));
    let kinds = [("runs", Kind::Runs), ("time", Kind::Time), ("tape", Kind::Tape), ("rounding", Kind::Rounding)];
    let kind = kinds.into_iter().find(|row| row.0 == fields[0])?.1;
    let number = |index: usize| u64::from_str_radix(fields.get(index)?, 16).ok();
    let (count, sums) = (number(1)? as f64, [number(2)?, number(3)?, number(4)?].map(f64::from_bits));
    Some((Finding { kind, count, sums, frames: Vec::new(), called_frames: 0 }, fields[5..].as_chunks().0.to_vec()))
}

pub fn read(file: &Path) -> Result<Vec<Finding>> {
    let (bytes, written) = (std::fs::read(file)?, file.metadata()?.modified()?);
    let text = String::from_utf8_lossy(&bytes);
    let parsed = text.lines().map(parse).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty());
    let parsed = parsed.context("it is not what a build with --ad-inspect writes")?;
    let sampled = parsed.iter().filter(|(finding, _)| finding.kind == Kind::Time).flat_map(|(_, pairs)| pairs);
    let symboliser = Symboliser::for_addresses(sampled.copied(), written)?;
    let complete = |(finding, pairs): &(Finding, Vec<[&str; 2]>)| {
        if finding.kind != Kind::Time {
            return Finding {
                frames: pairs.iter().map(|[name, position]| Frame::new(name, position)).collect(),
                ..*finding
            };
        }
        let by_address = Vec::from_iter(pairs.iter().map(|&address| symboliser.frames(address)));
        let called = by_address.iter().take_while(|frames| !frames.iter().any(Frame::is_derivative));
        Finding { called_frames: called.map(Vec::len).sum(), frames: by_address.concat(), ..*finding }
    };
    Ok(parsed.iter().map(complete).collect())
}
