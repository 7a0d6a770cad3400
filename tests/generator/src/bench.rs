//! Compiles and runs programs: over dual numbers for the truth, then with adcc.

use crate::Program;
use anyhow::{Context, Result, anyhow};
use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// The flags with which every program must give the same derivatives.
pub const VARIANTS: [&str; 9] = [
    "-O0",
    "-O3 -march=native --ad-report",
    "-O2 --ad-plan=store-all",
    "-O1 --ad-memory=6K --ad-report -DMAY_STOP",
    "-O1 -DIN_LANES",
    "-O0 -DAS_SPARSE_JACOBIAN",
    "-O0 -DIN_TWO_HALVES",
    "-O0 -DTHROUGH_STRUCTS",
    "-O0 -x c++ -lstdc++",
];

/// The words of `--ad-report` for each thing that the planner can do.
pub const TRANSFORMATIONS: [&str; 8] = [
    "in batches",
    "fused into",
    "after undoing",
    "reversed eagerly",
    "from a snapshot",
    "replayed from",
    "reloaded",
    "recomputed",
];

const SECONDS_BEFORE_HANG: &str = "60";
const SHARED: &str = include_str!("../support/shared.h");

pub struct Fault {
    /// What went wrong, in words that do not change as the program shrinks.
    pub symptom: String,
    pub output: String,
    /// A file in the format of `tests/c` that shows it.
    pub case: String,
}

pub struct Outcome {
    /// The programs with at least one trial that rounding could not spoil. No other is compiled with adcc.
    pub judged: usize,
    pub faults: Vec<(Program, String, Fault)>,
}

/// A program, and the lines that compare its trials with the truth.
type Solved<'a> = (&'a Program, String);

pub struct Bench {
    adcc: PathBuf,
    folder: TempDir,
    /// How many lines of the reports so far name each of `TRANSFORMATIONS`.
    pub reached: [Cell<usize>; TRANSFORMATIONS.len()],
}

fn symptom_of_compile(output: &str) -> String {
    let message = output.lines().find_map(|line| line.split_once("error: ")).map_or("no message", |(_, text)| text);
    format!("compile: {}", message.replace(|character: char| character.is_ascii_digit(), ""))
}

fn symptom_of_run(output: &str) -> String {
    let mode = ["forward", "reverse", "sparse"].into_iter().find(|mode| output.contains(&format!(": {mode}, ")));
    mode.map_or("the program stopped".to_owned(), |mode| format!("wrong in {mode} mode"))
}

fn is_about_budget(line: &str) -> bool {
    ["--ad-memory", "note: ", "help: "].iter().any(|words| line.contains(words))
}

impl Bench {
    pub fn new(adcc: &Path) -> Result<Self> {
        let folder = TempDir::with_prefix("adcc-generator-")?;
        let bench = Bench { adcc: std::path::absolute(adcc)?, folder, reached: Default::default() };
        bench.write("case.h", include_str!("../../case.h"))?;
        bench.write("dual.hpp", include_str!("../support/dual.hpp"))?;
        bench.write("dual.cpp", include_str!("../support/dual.cpp"))?;
        bench.run_oracle_step("g++", "-O1 -c dual.cpp")?;
        Ok(bench)
    }

    pub fn check(&self, programs: &[Program], variants: &[impl AsRef<str>]) -> Result<Outcome> {
        let solved = self.solve(programs)?;
        let mut faults = Vec::new();
        for flags in variants.iter().map(AsRef::as_ref) {
            // Programs share a file to save time. Alone, each shows whose fault it was.
            let Some(shared_fault) = self.try_together(&solved, flags)? else { continue };
            let known = faults.len();
            for one in solved.chunks(1).filter(|_| solved.len() > 1) {
                faults.extend(self.try_together(one, flags)?.map(|fault| (one[0].0.clone(), flags.to_owned(), fault)));
            }
            if faults.len() == known {
                faults.push((solved[0].0.clone(), flags.to_owned(), shared_fault));
            }
        }
        Ok(Outcome { judged: solved.len(), faults })
    }

    fn solve<'a>(&self, programs: &'a [Program]) -> Result<Vec<Solved<'a>>> {
        let mut source = ["#include \"dual.hpp\"\n", SHARED, include_str!("../support/oracle.hpp")].concat();
        source.extend(programs.iter().map(Program::source));
        source += "int main() {\n";
        for Program { name, trials, .. } in programs {
            source.extend(trials.iter().map(|trial| format!("TRIAL({name}, {trial})\n")));
        }
        self.write("oracle.cpp", &(source + "}\n"))?;
        self.run_oracle_step("clang++-22", "-w -fno-exceptions oracle.cpp dual.o -nostdlib++ -o oracle")?;
        let truth = self.run_oracle_step("./oracle", "")?;
        let solution = |program: &'a Program| {
            let start = format!("  TRIAL({},", program.name);
            (program, truth.split_inclusive('\n').filter(|line| line.starts_with(&start)).collect::<String>())
        };
        Ok(programs.iter().map(solution).filter(|(_, lines)| !lines.is_empty()).collect())
    }

    fn try_together(&self, programs: &[Solved], flags: &str) -> Result<Option<Fault>> {
        if programs.is_empty() {
            return Ok(None);
        }
        let mut case = format!("// opt: \"{flags}\"\n");
        case.extend([include_str!("../support/subject_types.h"), include_str!("../support/subject_class.hpp")]);
        case.extend([SHARED, include_str!("../support/subject.h")]);
        case.extend(programs.iter().map(|(program, _)| program.source()));
        case += "\nint main(void) {\n";
        case.extend(programs.iter().map(|(_, lines)| lines.as_str()));
        case += "  return failures != 0;\n}\n";
        self.write("subject.c", &case)?;
        let report = match self.run(&self.adcc, &format!("{flags} -w subject.c -o program"))? {
            Ok(report) => report,
            Err(output) => return Ok(Some(Fault { symptom: symptom_of_compile(&output), output, case })),
        };
        for (count, words) in self.reached.iter().zip(TRANSFORMATIONS) {
            count.set(count.get() + report.matches(words).count());
        }
        let failure = match self.run("./program".as_ref(), "")? {
            Ok(output) => Some(output).filter(|output| !output.lines().all(is_about_budget)),
            Err(output) => Some(output),
        };
        Ok(failure.map(|output| Fault { symptom: symptom_of_run(&output), output, case }))
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        std::fs::write(self.folder.path().join(name), text).with_context(|| format!("cannot write {name}"))
    }

    /// What the command printed, or how it failed.
    fn run(&self, program: &Path, arguments: &str) -> Result<Result<String, String>> {
        let mut command = Command::new("timeout");
        command.arg(SECONDS_BEFORE_HANG).arg(program).args(arguments.split_whitespace()).current_dir(&self.folder);
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let folders = self.adcc.parent().map(Path::to_owned).into_iter().chain(std::env::split_paths(&inherited));
        command.env("PATH", std::env::join_paths(folders)?);
        let done = command.output().with_context(|| format!("cannot run {}", program.display()))?;
        let output = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
        Ok(if done.status.success() { Ok(output) } else { Err(format!("{output}{}", done.status)) })
    }

    fn run_oracle_step(&self, program: &str, arguments: &str) -> Result<String> {
        let step = self.run(program.as_ref(), arguments)?;
        step.map_err(|output| anyhow!("the oracle failed, which is a fault of the generator: {output}"))
    }
}
