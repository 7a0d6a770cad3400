//! The quick fixed set of random programs.

use crate::sandbox;
use adcc_generator::{Bench, Program, VARIANTS, shrink};
use libtest_mimic::{Failed, Trial};
use std::ops::Range;

const SEEDS: [Range<u64>; 2] = [0..12, 12..24];
/// Export and import with no change, and with the shipped module between.
const THROUGH_XAIF: [&str; 2] = ["-O0 --ad-xaif-module=cat", "-O0 --ad-xaif-module=adcc-xaif-forward"];
const SANITISED: [&str; 1] = ["-O1 -fsanitize=address,undefined -fno-sanitize-recover=all"];

fn bench() -> Result<Bench, Failed> {
    Ok(Bench::new(&sandbox::commands_folder().join("adcc"))?)
}

fn agree_with_dual_numbers(seeds: Range<u64>, variants: &[&str]) -> Result<(), Failed> {
    let programs: Vec<_> = seeds.map(Program::from_seed).collect();
    let outcome = bench()?.check(&programs, variants)?;
    if let Some((program, flags, fault)) = outcome.faults.first() {
        return Err(format!("{} with {flags}: {}\n{}", program.name, fault.symptom, fault.output).into());
    }
    if 2 * outcome.judged < programs.len() {
        return Err(format!("only {} programs could be judged", outcome.judged).into());
    }
    Ok(())
}

/// With this flag, every value is right and the derivative of each `square` is half of what it should be.
fn planted_fault_is_caught_and_shrunk() -> Result<(), Failed> {
    let (bench, flags) = (bench()?, "-O0 -DPLANT_FAULT");
    let programs: Vec<_> = (0..4).map(Program::from_seed).collect();
    let faults = bench.check(&programs, &[flags])?.faults;
    let (program, _, fault) = faults.into_iter().min_by_key(|found| found.2.case.len()).ok_or("it went unnoticed")?;
    let length = fault.case.len();
    let shrunk = shrink(&bench, program, flags, fault)?;
    if shrunk.symptom.starts_with("wrong") && shrunk.case.len() < length { Ok(()) } else { Err(shrunk.case.into()) }
}

pub fn trials() -> Vec<Trial> {
    let trial = |seeds: Range<u64>| {
        Trial::test(format!("random/seeds {seeds:?}"), || agree_with_dual_numbers(seeds, &VARIANTS))
    };
    let through_xaif = Trial::test("random/through XAIF", || agree_with_dual_numbers(24..36, &THROUGH_XAIF));
    let sanitised = Trial::test("random/sanitised", || agree_with_dual_numbers(36..42, &SANITISED));
    let planted = Trial::test("random/planted fault", planted_fault_is_caught_and_shrunk);
    SEEDS.into_iter().map(trial).chain([through_xaif, sanitised, planted]).collect()
}
