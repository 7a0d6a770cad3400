//! The long run.

use adcc_generator::{Bench, Found, Language, Program, TRANSFORMATIONS, shrink};
use anyhow::{Result, ensure};
use clap::Parser;
use std::collections::HashSet;
use std::path::PathBuf;
use std::process::ExitCode;

const PROGRAMS_PER_FILE: usize = 24;
/// A Fortran program costs several C programs, so in rotation its files are shorter.
const FORTRAN_PROGRAMS_PER_FILE: usize = 10;

/// Checks adcc's derivatives of random programs against dual numbers.
#[derive(Parser)]
struct Options {
    /// The seed of the first program
    #[arg(long, default_value_t = 1000)]
    first: u64,
    /// How many programs to judge
    #[arg(long, default_value_t = 1000)]
    count: usize,
    /// The flags of one compile of C; repeat it for several [default: every set, in both languages]
    #[arg(long, allow_hyphen_values = true)]
    flags: Vec<String>,
    /// The same for Fortran
    #[arg(long, allow_hyphen_values = true)]
    fortran_flags: Vec<String>,
    /// Give each program one set of flags in turn, in place of all
    #[arg(long)]
    rotate: bool,
    /// Skip the programs of more lines than this, which take most of the time
    #[arg(long, value_parser = clap::value_parser!(u64).range(30..))]
    most_lines: Option<u64>,
    /// Try only the programs with planted ties, or only those without
    #[arg(long)]
    ties: Option<bool>,
    /// Evaluate this far from each planted tie, to check the generator itself
    #[arg(long, allow_hyphen_values = true)]
    beside_ties: Option<f64>,
    /// Leave every failing case as it is
    #[arg(long)]
    no_shrink: bool,
    /// The compiler, with adfc next to it [default: the adcc next to this command]
    #[arg(long)]
    adcc: Option<PathBuf>,
    /// Where failing cases go
    #[arg(long, default_value = "target/failures")]
    failures: PathBuf,
}

impl Options {
    /// The language and the sets of flags of one file of programs after another.
    fn turns(&self) -> Vec<(Language, Vec<&str>)> {
        let uses_defaults = self.flags.is_empty() && self.fortran_flags.is_empty();
        let mut turns = Vec::new();
        for (language, given) in [(Language::C, &self.flags), (Language::Fortran, &self.fortran_flags)] {
            let sets =
                if uses_defaults { language.variants().to_vec() } else { given.iter().map(String::as_str).collect() };
            let at_once = if self.rotate { 1 } else { usize::MAX };
            turns.extend(sets.chunks(at_once).map(|sets| (language, sets.to_vec())));
        }
        turns
    }

    /// None if it is to be skipped.
    fn program(&self, language: Language, seed: u64) -> Option<Program> {
        let program = language.program(seed);
        let is_wanted = self.most_lines.is_none_or(|most| program.lines() as u64 <= most)
            && self.ties.is_none_or(|ties| ties == program.has_ties());
        is_wanted.then(|| match self.beside_ties {
            Some(offset) => program.beside_its_ties(offset),
            None => program,
        })
    }
}

#[derive(Default)]
struct Failures {
    programs: HashSet<String>,
    symptoms: HashSet<(Language, String)>,
}

impl Failures {
    fn keep(&mut self, options: &Options, bench: &Bench, (program, flags, mut fault): Found) -> Result<()> {
        println!("{} {flags}: {}", program.name, fault.symptom);
        if !self.programs.insert(program.name.clone()) {
            return Ok(());
        }
        let path = options.failures.join(&program.name).with_extension(program.language.extension());
        // Shrinking takes as long as a hundred programs do.
        if !options.no_shrink && self.symptoms.insert((program.language, fault.symptom.clone())) {
            fault = shrink(bench, program, &flags, fault)?;
            println!("shrunk to {}:\n{}", path.display(), fault.output);
        }
        std::fs::create_dir_all(&options.failures)?;
        Ok(std::fs::write(path, fault.case)?)
    }
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let bench = Bench::new(&options.adcc.clone().unwrap_or(std::env::current_exe()?.with_file_name("adcc")))?;
    let (mut seeds, mut failures) = (options.first.., Failures::default());
    let (mut judged, mut in_fortran) = (0, 0);
    for (language, sets) in options.turns().iter().cycle() {
        let is_fortran = *language == Language::Fortran;
        let count = if is_fortran { FORTRAN_PROGRAMS_PER_FILE } else { PROGRAMS_PER_FILE }.min(options.count - judged);
        if count == 0 {
            break;
        }
        let programs: Vec<_> = seeds.by_ref().filter_map(|seed| options.program(*language, seed)).take(count).collect();
        let outcome = bench.check(&programs, sets)?;
        judged += outcome.judged;
        in_fortran += if is_fortran { outcome.judged } else { 0 };
        let is_oracle_broken = outcome.judged == 0 && !outcome.faults.is_empty();
        for found in outcome.faults {
            failures.keep(&options, &bench, found)?;
        }
        ensure!(!is_oracle_broken, "the oracle fails, so nothing can be judged");
        let counts = bench.reached.iter().zip(TRANSFORMATIONS).map(|(count, what)| format!("{} {what}", count.get()));
        let (last, failed, reached) = (seeds.start - 1, failures.programs.len(), counts.collect::<Vec<_>>().join(", "));
        println!(
            "up to seed {last}: {judged} programs judged, {in_fortran} of them Fortran, {failed} failed; {reached}"
        );
    }
    Ok(if failures.programs.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
