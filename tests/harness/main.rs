//! Runs every test that is a file. `tests/README.md` says how to write one.

mod case;
mod expectations;
mod mutations;
mod random_programs;
mod sandbox;
mod scalar_rules;

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use sandbox::Sandbox;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

const SCRIPT_TIME_LIMIT: Duration = Duration::from_secs(900);
/// The exit status of a script that cannot run on this machine.
const SKIPPED: i32 = 77;
/// The tests that only `--ignored` runs.
const SLOW: &str = include_str!("../slow.txt");

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the driver lies in the repository")
}

fn sorted_contents(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap_or_else(|error| panic!("cannot list {}: {error}", folder.display()));
    let mut paths: Vec<_> = entries.map(|entry| entry.expect("the folder can be read").path()).collect();
    paths.sort();
    paths
}

fn name_of(path: &Path) -> String {
    let relative = path.strip_prefix(repository().join("tests")).or_else(|_| path.strip_prefix(repository()));
    relative.expect("a test lies in the repository").display().to_string()
}

/// A script passes if it exits with 0. The folder of the commands is on PATH, and a project's `check` is passed it too.
fn script_trial(name: String, script: PathBuf) -> Trial {
    Trial::ignorable_test(name, move || {
        let sandbox = Sandbox::new()?;
        let mut command = sandbox.command(&script, SCRIPT_TIME_LIMIT);
        let finished = sandbox::run(command.args(script.ends_with("check").then(sandbox::commands_folder)))?;
        match finished.status.code() {
            Some(0) => Ok(Completion::Completed),
            Some(SKIPPED) => Ok(Completion::ignored_with(finished.output.trim())),
            _ => Err(Failed::from(finished)),
        }
    })
}

fn main() -> ExitCode {
    let mut trials = Vec::new();
    for folder in sorted_contents(&repository().join("tests")).iter().filter(|path| path.is_dir()) {
        for path in sorted_contents(folder) {
            if path.join("check").is_file() {
                trials.push(script_trial(name_of(&path), path.join("check")));
            } else if path.extension().is_some_and(|extension| extension == "sh") {
                trials.push(script_trial(name_of(&path), path));
            } else {
                trials.extend(case::trials(&name_of(&path), &path));
            }
        }
    }
    for example in sorted_contents(&repository().join("examples")).iter().filter(|path| path.is_dir()) {
        trials.push(script_trial(name_of(example), example.join("run")));
    }
    trials.extend(scalar_rules::trials());
    trials.extend(random_programs::trials());
    trials.extend(mutations::trials());
    let trials = trials.into_iter().map(|trial| {
        let is_slow = SLOW.lines().any(|name| name == trial.name());
        trial.with_ignored_flag(is_slow)
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
