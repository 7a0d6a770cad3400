//! Where the time and the tape went: tables by function and by line, and folded stacks for a flame graph.

use super::findings::{DERIVATIVE, Finding, Frame, Kind};
use super::{ROWS, ranked};
use anyhow::{Context, Result};
use std::path::Path;

/// The optimiser leaves some instructions without a line.
fn row_of(finding: &Finding) -> Frame {
    let function = finding.frames.iter().find_map(|frame| frame.function.strip_suffix(DERIVATIVE));
    finding.own_frame().cloned().unwrap_or_else(|| Frame::new(function.unwrap_or("?"), ""))
}

fn table(heading: &str, findings: &[&Finding], unit: (f64, &str), key: impl Fn(Frame) -> String) -> String {
    let rows = ranked(findings.iter().map(|finding| (key(row_of(finding)), finding.count)));
    let total: f64 = rows.iter().map(|row| row.1).sum();
    let row = |(name, amount)| format!("{:5.1}% {:10.3} {}  {name}\n", 100.0 * amount / total, amount / unit.0, unit.1);
    format!("\n{heading}\n{}", String::from_iter(rows.into_iter().take(ROWS).map(row)))
}

fn folded(findings: &[&Finding], unit: f64) -> String {
    let stack = |finding: &Finding| {
        let frames = finding.frames.iter().rev().filter(|frame| !frame.is_derivative());
        let name =
            |frame: &Frame| [Some(&frame.function), frame.line.as_ref()].into_iter().flatten().cloned().collect();
        Vec::from_iter(frames.map(name).map(|words: Vec<String>| words.join(" ").replace(';', ","))).join(";")
    };
    let stacks = ranked(findings.iter().map(|finding| (stack(finding), finding.count)));
    stacks.into_iter().map(|(stack, amount)| format!("{stack} {:.0}\n", amount / unit)).collect()
}

/// Also writes the folded stacks, beside the first file.
pub fn tables(all: &[Finding], first_file: &Path) -> Result<String> {
    let of_kind = |kind: Kind| all.iter().filter(move |finding| finding.kind == kind);
    let time = Vec::from_iter(of_kind(Kind::Time).filter(|finding| finding.frames.iter().any(Frame::is_derivative)));
    let tape = Vec::from_iter(of_kind(Kind::Tape));
    let total = |findings: &[&Finding]| findings.iter().fold(0.0, |sum, finding| sum + finding.count);
    let (runs, seconds) = (total(&Vec::from_iter(of_kind(Kind::Runs))), total(&time) / 1e9);
    let mut text = format!("Requests: {runs}. Processor time: {seconds:.3} s. Tape: {:.3} MB.\n", total(&tape) / 1e6);
    if time.is_empty() {
        text += "No time was seen in a derivative. Either the run was too short, or the program has been stripped.\n";
    }
    // Folded stacks count whole microseconds and bytes.
    for (name, findings, unit, folded_unit) in [("Time", time, (1e9, "s"), 1e3), ("Tape", tape, (1e6, "MB"), 1.0)] {
        if findings.is_empty() {
            continue;
        }
        text += &table(&format!("{name} by function"), &findings, unit, |frame| frame.function);
        text += &table(&format!("{name} by line"), &findings, unit, |frame| frame.to_string());
        let file = first_file.with_added_extension(format!("{}.folded", name.to_lowercase()));
        std::fs::write(&file, folded(&findings, folded_unit))
            .with_context(|| format!("cannot write {}", file.display()))?;
        text += &format!("\nFor a flame graph: {}\n", file.display());
    }
    Ok(text)
}
