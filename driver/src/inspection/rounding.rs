//! The rounding error of each request's result, and the lines that it comes from.

use super::ROWS;
use super::findings::{Finding, Frame, Kind};
use std::collections::BTreeMap;

/// Of one run, on average.
#[derive(Clone, Copy, Default)]
struct Error {
    worst: f64,
    likely: f64,
    likely_in_float: f64,
}

impl Error {
    /// A rounding that is spread evenly up to some size has a standard deviation of that size over the root of 3.
    fn add(&mut self, [sum, squares, in_float]: [f64; 3], runs: f64) {
        self.worst += sum / runs;
        self.likely = self.likely.hypot((squares / (3.0 * runs)).sqrt());
        self.likely_in_float = self.likely_in_float.hypot((in_float / (3.0 * runs)).sqrt());
    }

    fn row(self, name: &str) -> String {
        format!("{:10.1e} {:10.1e} {:10.1e}  {name}\n", self.likely, self.worst, self.likely_in_float)
    }
}

fn table(request: &Frame, findings: &[&Finding]) -> String {
    let runs: f64 = findings.iter().filter(|finding| finding.kind == Kind::Runs).map(|finding| finding.count).sum();
    let (mut whole, mut by_line) = (Error::default(), BTreeMap::<&Frame, Error>::new());
    for finding in findings.iter().filter(|finding| finding.kind == Kind::Rounding) {
        whole.add(finding.sums, runs);
        by_line.entry(finding.own_frame().unwrap_or(request)).or_default().add(finding.sums, runs);
    }
    let mut lines = Vec::from_iter(by_line);
    lines.sort_by(|one, other| other.1.likely.total_cmp(&one.1.likely));
    let place = request.line.as_deref().unwrap_or("?");
    let mut text = format!("Rounding error of the request at {place}, over {runs} runs\n");
    text += &format!("{:>10} {:>10} {:>10}\n{}", "likely", "worst", "in float", whole.row("the result"));
    text.extend(lines.into_iter().take(ROWS).map(|(frame, error)| error.row(&frame.to_string())));
    text + "\n"
}

pub fn tables(all: &[Finding]) -> String {
    let mut by_request = BTreeMap::<_, Vec<_>>::new();
    for finding in all.iter().filter(|finding| matches!(finding.kind, Kind::Runs | Kind::Rounding)) {
        finding.frames.last().inspect(|&request| by_request.entry(request).or_default().push(finding));
    }
    by_request.into_iter().map(|(request, findings)| table(request, &findings)).collect()
}
