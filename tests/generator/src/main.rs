//! The long run.

use adcc_generator::{Bench, Program, TRANSFORMATIONS, VARIANTS, shrink};
use anyhow::Result;
use clap::Parser;
use std::collections::HashSet;
use std::path::PathBuf;
use std::process::ExitCode;

const PROGRAMS_PER_FILE: usize = 8;

/// Checks adcc's derivatives of random programs against dual numbers.
#[derive(Parser)]
struct Options {
    /// The seed of the first program
    #[arg(long, default_value_t = 1000)]
    first: u64,
    /// How many programs to try
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// The flags of one compile; repeat it for several
    #[arg(long, allow_hyphen_values = true, default_values = VARIANTS)]
    flags: Vec<String>,
    /// The compiler [default: the adcc next to this command]
    #[arg(long)]
    adcc: Option<PathBuf>,
    /// Where failing cases go
    #[arg(long, default_value = "target/failures")]
    failures: PathBuf,
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let bench = Bench::new(&options.adcc.unwrap_or(std::env::current_exe()?.with_file_name("adcc")))?;
    let seeds: Vec<u64> = (options.first..options.first + options.count).collect();
    let (mut judged, mut failed, mut symptoms) = (0, HashSet::new(), HashSet::new());
    for seeds in seeds.chunks(PROGRAMS_PER_FILE) {
        let programs: Vec<_> = seeds.iter().map(|&seed| Program::from_seed(seed)).collect();
        let outcome = bench.check(&programs, &options.flags)?;
        judged += outcome.judged;
        for (program, flags, mut fault) in outcome.faults {
            println!("{} {flags}: {}", program.name, fault.symptom);
            if !failed.insert(program.name.clone()) {
                continue;
            }
            let path = options.failures.join(&program.name).with_extension("c");
            // Shrinking takes as long as a hundred programs do.
            if symptoms.insert(fault.symptom.clone()) {
                fault = shrink(&bench, program, &flags, fault)?;
                println!("shrunk to {}:\n{}", path.display(), fault.output);
            }
            std::fs::create_dir_all(&options.failures)?;
            std::fs::write(path, fault.case)?;
        }
        let counts = bench.reached.iter().zip(TRANSFORMATIONS).map(|(count, what)| format!("{} {what}", count.get()));
        let (last, reached) = (seeds[seeds.len() - 1], counts.collect::<Vec<_>>().join(", "));
        println!("up to seed {last}: {judged} programs judged, {} failed; {reached}", failed.len());
    }
    Ok(if failed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
