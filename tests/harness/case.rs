//! Compiles and runs one source file, and judges the result by the file's expectations.

use crate::expectations::Expectations;
use crate::sandbox::{self, Finished, Sandbox};
use libtest_mimic::{Completion, Failed, Trial};
use regex_lite::Regex;
use std::env::consts::ARCH;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

const COMPILE_TIME_LIMIT: Duration = Duration::from_secs(300);
const RUN_TIME_LIMIT: Duration = Duration::from_secs(60);

/// Holds levels, such as `-O1 '-O3 -march=native'`, that replace the default ones.
const LEVELS_VARIABLE: &str = "ADCC_TEST_LEVELS";
/// Holds flags that every case gets after its level.
const FLAGS_VARIABLE: &str = "ADCC_TEST_FLAGS";
/// If this is set, cases are compiled for AArch64 and run under an emulator.
const EMULATION_VARIABLE: &str = "ADCC_TEST_AARCH64";
const AARCH64: &str = "--target=aarch64-linux-gnu";
const CROSS_ROOT: &str = "/usr/aarch64-linux-gnu";
const EMULATOR: [&str; 3] = ["qemu-aarch64", "-L", CROSS_ROOT];

struct Language {
    extension: &'static str,
    compiler: &'static str,
    /// Each is the flags of one test.
    default_variants: &'static [&'static str],
}

const C_VARIANTS: &[&str] = &["-O0", "-O2", "-O2 --ad-plan=store-all", "-O3 -march=native --ad-no-inlining"];
const LANGUAGES: &[Language] = &[
    Language { extension: "c", compiler: "adcc", default_variants: C_VARIANTS },
    Language { extension: "cpp", compiler: "adcxx", default_variants: &["-O0", "-O2"] },
    Language { extension: "f90", compiler: "adfc", default_variants: &["-O0", "-O2"] },
    Language { extension: "f", compiler: "adfc", default_variants: &["-O0", "-O2"] },
    Language { extension: "ff", compiler: "adfc", default_variants: &["-O0", "-O2"] },
];

static LOCATED_ERROR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^.+:\d+:\d+: (fatal )?error: ").expect("the pattern is valid"));
pub static CRASH_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    let of_others = r"(?m)panicked at|Stack dump|LLVM ERROR|submit a bug report|^define .*\{$|^ +%\S+ = ";
    Regex::new(&format!("{of_others}|{}", adcc_pass::BUG)).expect("the pattern is valid")
});

/// The library that a compiler or a flag needs, if it is not among those of the cross compiler.
fn missing_library(word: &str) -> Option<&str> {
    let name = match word {
        "adfc" => "flang_rt.runtime",
        "-fopenmp" => "omp",
        _ if word.starts_with("-fsanitize=") => "clang_rt",
        _ => word.strip_prefix("-l")?,
    };
    let is_there = |kind| Path::new(&format!("{CROSS_ROOT}/lib/lib{name}.{kind}")).exists();
    (!is_there("a") && !is_there("so")).then_some(name)
}

/// One trial for each variant, or none if the file is not a case.
pub fn trials(name: &str, source: &Path) -> Vec<Trial> {
    let Some(language) = LANGUAGES.iter().find(|language| source.extension() == Some(language.extension.as_ref()))
    else {
        return Vec::new();
    };
    let text = std::fs::read_to_string(source).map_err(|error| error.to_string());
    let expectations = match text.and_then(|text| Expectations::parse(&text)) {
        Ok(expectations) => expectations,
        Err(mistake) => return vec![Trial::test(name, move || Err(mistake.into()))],
    };
    let variants = match std::env::var(LEVELS_VARIABLE) {
        _ if !expectations.levels.is_empty() => expectations.levels.clone(),
        Ok(levels) => shlex::split(&levels).expect("the quotes in the levels are balanced"),
        Err(_) => language.default_variants.iter().map(|&variant| variant.to_owned()).collect(),
    };
    let trial = |level: String| {
        let variant = std::env::var(FLAGS_VARIABLE).map_or(level.clone(), |flags| format!("{level} {flags}"));
        let expectations = expectations.with_flags(&variant);
        let is_emulated = ARCH != "aarch64"
            && (std::env::var_os(EMULATION_VARIABLE).is_some() || expectations.processor.as_deref() == Some("aarch64"));
        let processor = if is_emulated { "aarch64" } else { ARCH };
        let flags = variant.split(' ').chain(expectations.flags.iter().map(String::as_str));
        let obstacle = match expectations.processor.as_ref() {
            Some(only) if only != processor => Some(format!("it is written for {only}")),
            _ => flags
                .chain([language.compiler])
                .filter(|_| is_emulated)
                .find_map(missing_library)
                .map(|name| format!("lib{name} for AArch64 is not installed")),
        };
        let case = Case { source: source.to_owned(), compiler: language.compiler, expectations, is_emulated };
        Trial::ignorable_test(format!("{name} {variant}"), move || match obstacle {
            Some(obstacle) => Ok(Completion::ignored_with(obstacle)),
            None => case.judge(&variant).map(|()| Completion::Completed),
        })
    };
    variants.into_iter().map(trial).collect()
}

struct Case {
    source: PathBuf,
    compiler: &'static str,
    expectations: Expectations,
    is_emulated: bool,
}

impl Case {
    fn judge(&self, variant: &str) -> Result<(), Failed> {
        let sandbox = Sandbox::new()?;
        let program = sandbox.path().join("program");
        let compiled = self.compile(&sandbox, variant, &program)?;
        if compiled.was_killed() || CRASH_TEXT.is_match(&compiled.output) {
            return Err(format!("the compiler crashed: {compiled}").into());
        }
        if !compiled.status.success() {
            if program.exists() {
                return Err(format!("a failed compile left its output: {compiled}").into());
            }
            return self.judge_refusal("compile", &compiled, &self.expectations.errors);
        }
        if !self.expectations.errors.is_empty() {
            return Err("it compiled, but must be refused".into());
        }

        let ran = match self.is_emulated {
            true => sandbox::run(sandbox.command(EMULATOR[0], RUN_TIME_LIMIT).args(&EMULATOR[1..]).arg(&program))?,
            false => sandbox::run(&mut sandbox.command(&program, RUN_TIME_LIMIT))?,
        };
        match ran.status.success() {
            true if self.expectations.run_errors.is_empty() => Ok(()),
            true => Err(format!("it ran to its end, but must stop with an error: {ran}").into()),
            // This is how case.h reports a wrong number, which no later refusal makes up for.
            false if ran.output.contains(", want ") => Err(format!("wrong result: {ran}").into()),
            false => self.judge_refusal("program", &ran, &self.expectations.run_errors),
        }
    }

    fn compile(&self, sandbox: &Sandbox, variant: &str, program: &Path) -> std::io::Result<Finished> {
        let mut command = sandbox.command(self.compiler, COMPILE_TIME_LIMIT);
        command.current_dir(self.source.parent().expect("a case lies in a folder"));
        command.args(self.is_emulated.then_some(AARCH64));
        command
            .args(variant.split(' ').filter(|&flag| !self.is_emulated || flag != "-march=native"))
            .arg("-I")
            .arg(crate::repository().join("tests"));
        if self.compiler == "adfc" {
            command.arg("-module-dir").arg(sandbox.path());
        }
        sandbox::run(command.arg(self.file_name()).args(&self.expectations.flags).arg("-o").arg(program))
    }

    fn file_name(&self) -> String {
        self.source.file_name().expect("a case is a file").to_string_lossy().into_owned()
    }

    fn judge_refusal(&self, what: &str, failed: &Finished, expected: &[Regex]) -> Result<(), Failed> {
        let is_allowed = self.expectations.may_refuse && failed.output.contains(&format!("{}:", self.file_name()));
        if expected.is_empty() && !is_allowed {
            return Err(format!("the {what} failed: {failed}").into());
        }
        if failed.timed_out() || !LOCATED_ERROR.is_match(&failed.output) || CRASH_TEXT.is_match(&failed.output) {
            return Err(format!("the {what} failed without a clean file:line:col: error: {failed}").into());
        }
        match expected.iter().find(|pattern| !pattern.is_match(&failed.output)) {
            Some(pattern) => Err(format!("nothing matches /{pattern}/: {failed}").into()),
            None => Ok(()),
        }
    }
}
