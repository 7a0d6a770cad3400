//! Runs independent iterations of a loop side by side, in the lanes of vectors. The derivative of the new loop is then
//! vector code too, however short or serial the loops inside it are.
//!
//! A batch gives the bits that its iterations would give one after the other, provided that:
//! 1. The trip count is known in advance, and the loops inside it run equally often in every iteration. Where
//!    iterations branch differently, both arms run under a mask.
//! 2. What passes between iterations, such as a sum, feeds nothing else. That *serial* part runs lane by lane.
//! 3. Memory that the loop writes is accessed by the serial part alone, or one element for each iteration, or it is
//!    *scratch*: every iteration uses the same addresses, and writes each before it reads it. A rehearsal checks
//!    that at run time, and each lane gets its own copy.
//!
//! The original loop does the iterations that are left over, or all of them if the rehearsal fails.

mod cost;
mod emit;
mod lanes;
mod scratch;
mod survey;

use super::Input;
use crate::diagnostic::{Remark, remark};
use crate::ir::{Evolution, Function};
use survey::Survey;

/// The iterations in a batch.
const LANES: u64 = 8;

fn batch_function(input: &Input, function: Function, remarks: &mut Vec<Remark>) -> bool {
    let cfg = input.activity.facts.program.cfg(function);
    if cfg.loops().next().is_none() || function.has_attribute("optsize") || function.has_attribute("strictfp") {
        return false;
    }
    let (evolution, mut chosen) = (Evolution::new(function), Vec::<Survey>::new());
    for id in cfg.loops() {
        // A batch has the tape of all its iterations.
        let is_bounded = !input.has_budget || cfg.is_innermost(id);
        if !is_bounded || chosen.iter().any(|outer| cfg.contains(outer.id, cfg[id].header)) {
            continue;
        }
        let text = match Survey::new(input, cfg, &evolution, id) {
            Ok(survey) if cost::pays(&survey, input.activity) => {
                chosen.push(survey);
                format!("loop runs in batches of {LANES} iterations, side by side")
            }
            Err(obstacle) if !cfg.is_innermost(id) => format!("loop is not batched: {obstacle}"),
            _ => continue,
        };
        remarks.extend(cfg.loop_end(id).and_then(|end| remark(end, text)));
    }
    let entries: Vec<emit::Entry> = chosen.iter().map(|survey| emit::Entry::new(survey, &evolution)).collect();
    drop(evolution);
    chosen.iter().zip(entries).for_each(|(survey, entry)| emit::emit(survey, entry));
    !chosen.is_empty()
}

pub fn batch_loops(input: &Input, remarks: &mut Vec<Remark>) -> Vec<Function> {
    let program = input.activity.facts.program;
    let applies = input.may_batch && program.module.target().gains_from_batches();
    program.functions().filter(|&function| applies && batch_function(input, function, remarks)).collect()
}
