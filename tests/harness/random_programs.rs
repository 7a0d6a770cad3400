//! The quick fixed set of random programs.

use crate::sandbox;
use adcc_generator::{Bench, Language, Program, shrink};
use libtest_mimic::{Failed, Trial};
use std::ops::Range;

/// Each range gets every other set of flags.
const SEEDS: [Range<u64>; 2] = [0..12, 12..24];
const FORTRAN_PROGRAMS_PER_SET: u64 = 3;
/// Export and import with no change, and with the shipped module between.
const THROUGH_XAIF: [&str; 2] = ["-O0 --ad-xaif-module=cat", "-O0 --ad-xaif-module=adcc-xaif-forward"];
const SANITISED: [&str; 1] = ["-O1 -fsanitize=address,undefined -fno-sanitize-recover=all"];

fn bench() -> Result<Bench, Failed> {
    Ok(Bench::new(&sandbox::commands_folder().join("adcc"))?)
}

fn programs(language: Language, seeds: Range<u64>) -> Vec<Program> {
    seeds.map(|seed| language.program(seed)).collect()
}

fn agree_with_dual_numbers(language: Language, seeds: Range<u64>, variants: &[&str]) -> Result<(), Failed> {
    let programs = programs(language, seeds);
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
    let faults = bench.check(&programs(Language::C, 0..4), &[flags])?.faults;
    let (program, _, fault) = faults.into_iter().min_by_key(|found| found.2.case.len()).ok_or("it went unnoticed")?;
    let length = fault.case.len();
    let shrunk = shrink(&bench, program, flags, fault)?;
    if shrunk.symptom.starts_with("wrong") && shrunk.case.len() < length { Ok(()) } else { Err(shrunk.case.into()) }
}

/// With this flag, every value is right and the derivative of each `sin` is 0.
fn planted_fortran_fault_is_caught() -> Result<(), Failed> {
    let flags = "-O1 -cpp -Dsin(x)=sin(ad_stop(x))";
    let (_, _, fault) =
        bench()?.check(&programs(Language::Fortran, 0..3), &[flags])?.faults.pop().ok_or("it went unnoticed")?;
    let is_seen = |what| fault.output.contains(what);
    if is_seen("forward, ") && is_seen("reverse, adjoints") && !is_seen(", value") {
        Ok(())
    } else {
        Err(fault.output.into())
    }
}

pub fn trials() -> Vec<Trial> {
    let trial = |name: String, language, seeds, variants: Vec<&'static str>| {
        Trial::test(format!("random/{name}"), move || agree_with_dual_numbers(language, seeds, &variants))
    };
    let mut trials = vec![
        trial("through XAIF".into(), Language::C, 24..36, THROUGH_XAIF.into()),
        trial("sanitised".into(), Language::C, 36..42, SANITISED.into()),
        trial("ties".into(), Language::C, 100..108, Language::C.variants().into()),
        trial("ties in Fortran".into(), Language::Fortran, 124..128, vec!["-O0", "-O2"]),
        Trial::test("random/planted fault", planted_fault_is_caught_and_shrunk),
        Trial::test("random/planted fault in Fortran", planted_fortran_fault_is_caught),
    ];
    for (skipped, seeds) in SEEDS.into_iter().enumerate() {
        let variants = Language::C.variants().iter().copied().skip(skipped).step_by(SEEDS.len()).collect();
        trials.push(trial(format!("seeds {seeds:?}"), Language::C, seeds, variants));
    }
    for (set, &flags) in (0..).zip(Language::Fortran.variants()) {
        let seeds = set * FORTRAN_PROGRAMS_PER_SET..(set + 1) * FORTRAN_PROGRAMS_PER_SET;
        trials.push(trial(format!("Fortran seeds {seeds:?}"), Language::Fortran, seeds, vec![flags]));
    }
    trials
}
