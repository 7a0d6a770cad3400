//! Runs a test's commands in a folder of its own. The fresh compilers and `ci/install-python`'s Python lead its PATH.

use std::ffi::OsStr;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::Duration;
use std::{env, fmt, io};
use tempfile::TempDir;

/// The exit status with which `timeout` reports a command that hung.
const TIMED_OUT: i32 = 124;

pub fn commands_folder() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_adcc")).parent().expect("a command lies in a folder")
}

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> io::Result<Self> {
        TempDir::with_prefix("adcc-test-").map(Self)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// The limit only ends a command that hangs, along with its children.
    pub fn command(&self, program: impl AsRef<OsStr>, limit: Duration) -> Command {
        let inherited = env::var_os("PATH").unwrap_or_default();
        let python = crate::repository().join("target/python-tools/bin");
        let folders = [commands_folder().to_owned(), python].into_iter().chain(env::split_paths(&inherited));
        let mut command = Command::new("timeout");
        command.arg(limit.as_secs().to_string()).arg(program).current_dir(self.path());
        command.env("PATH", env::join_paths(folders).expect("the folders came from a PATH"));
        command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        command.env_remove("ADCC_CACHE_DIR").env_remove("ADCC_CACHE_SIZE");
        command
    }
}

pub struct Finished {
    pub status: ExitStatus,
    /// Standard output, then standard error.
    pub output: String,
}

impl Finished {
    pub fn timed_out(&self) -> bool {
        self.status.code() == Some(TIMED_OUT)
    }

    pub fn was_killed(&self) -> bool {
        self.status.signal().is_some()
    }
}

impl fmt::Display for Finished {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ending = if self.timed_out() { "timed out".to_owned() } else { self.status.to_string() };
        write!(f, "{ending}\n{}", self.output)
    }
}

pub fn run(command: &mut Command) -> io::Result<Finished> {
    let done = command.output()?;
    Ok(Finished { status: done.status, output: String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into() })
}
