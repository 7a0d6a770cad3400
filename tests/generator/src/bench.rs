//! Compiles and runs programs: over dual numbers for the truth, then with adcc.

use crate::program::{Language, Program, Solved};
use crate::{c, fortran};
use anyhow::{Context, Result, anyhow, bail};
use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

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

/// A hang is measured in processor time, which a busy machine does not stretch. The clock ends one that sleeps.
const LIMITS: [&str; 4] = ["--cpu=90", "--core=0", "timeout", "1200"];
const AT_COMPILE_TIME: &str = "compile: ";

pub struct Fault {
    /// What went wrong, in words that do not change as the program shrinks.
    pub symptom: String,
    pub output: String,
    /// A file in the format of `tests/c` or `tests/fortran` that shows it.
    pub case: String,
}

/// A program, the flags with which it failed, and how.
pub type Found = (Program, String, Fault);

pub struct Outcome {
    /// The programs with at least one trial that rounding could not spoil. No other is compiled with adcc.
    pub judged: usize,
    pub faults: Vec<Found>,
}

pub struct Bench {
    adcc: PathBuf,
    folder: TempDir,
    /// How many lines of the reports so far name each of `TRANSFORMATIONS`.
    pub reached: [Cell<usize>; TRANSFORMATIONS.len()],
}

fn error_message(output: &str) -> Option<String> {
    let (_, message) = output.lines().find_map(|line| line.split_once("error: "))?;
    Some(message.replace(|character: char| character.is_ascii_digit(), ""))
}

fn symptom_of_compile(output: &str) -> String {
    format!("{AT_COMPILE_TIME}{}", error_message(output).as_deref().unwrap_or("no message"))
}

fn symptom_of_run(output: &str) -> String {
    let mode = ["forward", "reverse", "sparse"].into_iter().find(|mode| output.contains(&format!(": {mode}, ")));
    // The C library's words for a damaged heap change with the layout, so only located errors are told apart.
    let located =
        output.lines().filter(|line| line.contains("subject.") && !is_about_budget(line)).find_map(error_message);
    match (mode, located) {
        (Some(mode), _) => format!("wrong in {mode} mode"),
        (None, Some(message)) => format!("run: {message}"),
        (None, None) => "the program stopped".to_owned(),
    }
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
        bench.write("duals.f90", include_str!("../support/fortran/duals.f90"))?;
        // Neither Fortran compiler reads the other's module files, which have the same names.
        for compiler in ["flang", "gfortran"] {
            std::fs::create_dir(bench.folder.path().join(compiler))?;
        }
        bench.compile_support("g++", "-O1 dual.cpp")?;
        Ok(bench)
    }

    /// The programs are all in one language.
    pub fn check(&self, programs: &[Program], variants: &[impl AsRef<str>]) -> Result<Outcome> {
        let mut faults = Vec::new();
        let solved = self.solve(programs, &mut faults)?;
        for flags in variants.iter().map(AsRef::as_ref) {
            faults.extend(self.find_faults(&solved, flags)?);
        }
        Ok(Outcome { judged: solved.len(), faults })
    }

    /// Programs share a file to save time. Compiled alone, each suspect shows whether the fault was its own.
    fn find_faults(&self, programs: &[Solved], flags: &str) -> Result<Vec<Found>> {
        let Some(shared_fault) = self.try_together(programs, flags)? else { return Ok(Vec::new()) };
        let mut suspects = Vec::new();
        if programs.len() > 1 && shared_fault.symptom.starts_with(AT_COMPILE_TIME) {
            suspects.extend(programs.chunks(programs.len().div_ceil(2)));
        } else if programs.len() > 1 {
            for one in programs.chunks(1) {
                suspects.extend(self.failure_of_run(&one[0].0.name)?.map(|_| one));
            }
        }
        let mut faults = Vec::new();
        for suspect in &suspects {
            faults.extend(self.find_faults(suspect, flags)?);
        }
        if faults.is_empty() {
            faults.push((suspects.first().unwrap_or(&programs)[0].0.clone(), flags.to_owned(), shared_fault));
        }
        Ok(faults)
    }

    /// What the oracle printed. If it fails, that is a fault of the generator's or of the oracle's compiler.
    fn ask_oracle(&self, programs: &[Program]) -> Result<Result<String, Fault>> {
        let (case, file, compiler, flags) = if programs.iter().all(|program| program.language == Language::C) {
            (c::files::oracle(programs), "oracle.cpp", "clang++-22", "-fno-exceptions -nostdlib++")
        } else {
            if !self.folder.path().join("duals.o").exists() {
                self.compile_support("gfortran", "-cpp -ffree-line-length-none duals.f90")?;
            }
            (
                fortran::files::oracle(programs),
                "oracle.f90",
                "gfortran",
                "-Jgfortran -fcheck=bounds -ffree-line-length-none duals.o",
            )
        };
        self.write(file, &case)?;
        let truth = match self.run(compiler.as_ref(), &format!("-w {file} dual.o {flags} -o oracle"))? {
            Ok(_) => self.run("./oracle".as_ref(), "")?,
            failure => failure,
        };
        Ok(truth.map_err(|output| Fault { symptom: "the oracle failed".to_owned(), output, case }))
    }

    fn solve<'a>(&self, programs: &'a [Program], faults: &mut Vec<Found>) -> Result<Vec<Solved<'a>>> {
        let truth = match (self.ask_oracle(programs)?, programs) {
            (Ok(truth), _) => truth,
            (Err(fault), [program]) => {
                faults.push((program.clone(), String::new(), fault));
                return Ok(Vec::new());
            }
            (Err(fault), []) => bail!("the oracle failed: {}", fault.output),
            (Err(_), _) => {
                let (first, second) = programs.split_at(programs.len() / 2);
                return Ok([self.solve(first, faults)?, self.solve(second, faults)?].concat());
            }
        };
        let solution = |program: &'a Program| {
            let start = format!("{} ", program.name);
            (program, truth.split_inclusive('\n').filter_map(|line| line.strip_prefix(&start)).collect::<String>())
        };
        Ok(programs.iter().map(solution).filter(|(_, lines)| !lines.is_empty()).collect())
    }

    fn try_together(&self, programs: &[Solved], flags: &str) -> Result<Option<Fault>> {
        let Some(language) = programs.first().map(|(program, _)| program.language) else { return Ok(None) };
        let (compiler, case) = match language {
            Language::C => (self.adcc.clone(), c::files::case(programs, flags)),
            Language::Fortran => (self.adcc.with_file_name("adfc"), fortran::files::case(programs, flags)),
        };
        let file = format!("subject.{}", language.extension());
        self.write(&file, &case)?;
        let modules = if language == Language::Fortran { "-module-dir flang" } else { "" };
        let report = match self.run(&compiler, &format!("{flags} {modules} -w {file} -o program"))? {
            Ok(report) => report,
            Err(output) => return Ok(Some(Fault { symptom: symptom_of_compile(&output), output, case })),
        };
        for (count, words) in self.reached.iter().zip(TRANSFORMATIONS) {
            count.set(count.get() + report.matches(words).count());
        }
        Ok(self.failure_of_run("")?.map(|output| Fault { symptom: symptom_of_run(&output), output, case }))
    }

    /// Runs the trials of the program with this name in the last file, or all of them.
    fn failure_of_run(&self, name: &str) -> Result<Option<String>> {
        Ok(match self.run("./program".as_ref(), name)? {
            Ok(output) => Some(output).filter(|output| !output.lines().all(is_about_budget)),
            Err(output) => Some(output),
        })
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        std::fs::write(self.folder.path().join(name), text).with_context(|| format!("cannot write {name}"))
    }

    /// What the command printed, or how it failed.
    fn run(&self, program: &Path, arguments: &str) -> Result<Result<String, String>> {
        let mut command = Command::new("prlimit");
        command.args(LIMITS).arg(program).args(arguments.split_whitespace()).current_dir(&self.folder);
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let folders = self.adcc.parent().map(Path::to_owned).into_iter().chain(std::env::split_paths(&inherited));
        command.env("PATH", std::env::join_paths(folders)?);
        let done = command.output().with_context(|| format!("cannot run {}", program.display()))?;
        let output = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
        Ok(if done.status.success() { Ok(output) } else { Err(format!("{output}{}", done.status)) })
    }

    fn compile_support(&self, compiler: &str, arguments: &str) -> Result<()> {
        let step = self.run(compiler.as_ref(), &format!("-c {arguments}"))?;
        step.map(drop).map_err(|output| anyhow!("cannot compile the oracle's numbers: {output}"))
    }
}
