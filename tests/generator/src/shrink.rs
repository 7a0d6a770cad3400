//! Takes parts out of a failing program for as long as it fails in the same way.

use crate::{Bench, Fault, Program, text};
use anyhow::Result;

pub fn shrink(bench: &Bench, mut program: Program, flags: &str, mut fault: Fault) -> Result<Fault> {
    let mut still_fails = |candidate: &Program| -> Result<bool> {
        let found = bench.check(std::slice::from_ref(candidate), &[flags])?.faults.pop();
        let same = found.map(|(_, _, found)| found).filter(|found| found.symptom == fault.symptom);
        Ok(same.map(|found| fault = found).is_some())
    };

    let mut part = 0;
    while let Some(functions) = text::without_part(&program.functions, part) {
        let candidate = Program { functions: text::without_unused_helpers(&functions), ..program.clone() };
        if still_fails(&candidate)? { program = candidate } else { part += 1 }
    }
    for trial in &program.trials {
        if still_fails(&Program { trials: vec![trial.clone()], ..program.clone() })? {
            break;
        }
    }
    Ok(fault)
}
