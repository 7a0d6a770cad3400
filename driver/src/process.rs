//! Starting other tools. adcc replaces itself by them, so their exit status and signals are the user's.

use crate::response_file;
use anyhow::{Context, Result};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use std::convert::Infallible;
use std::ffi::OsString;
use std::fs::File;
use std::io::{ErrorKind, Seek, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;

/// A file that the tools we start can open, and that vanishes with them however they end.
pub struct InheritedFile(pub File);

impl InheritedFile {
    pub const FOLDER: &str = "/proc/self/fd/";

    pub fn new(name: &str) -> Result<Self> {
        Ok(Self(memfd_create(name, MemfdFlags::empty()).context("cannot create a temporary file")?.into()))
    }

    pub fn holding(name: &str, contents: &[u8]) -> Result<Self> {
        let mut file = Self::new(name)?;
        file.0.write_all(contents)?;
        file.0.rewind()?;
        Ok(file)
    }

    pub fn path(&self) -> String {
        format!("{}{}", Self::FOLDER, self.0.as_raw_fd())
    }
}

/// A large link has more objects of ours open than the usual limit allows.
pub fn allow_many_open_files() {
    let limit = getrlimit(Resource::Nofile);
    _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
}

/// Returns only if the command cannot be started.
pub fn become_command(mut command: Command, arguments: &[OsString]) -> Result<Infallible> {
    let mut brief = Command::new(command.get_program());
    brief.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));

    let mut failure = command.args(arguments).exec();
    // The arguments came from response files, and have to go back into one.
    if failure.kind() == ErrorKind::ArgumentListTooLong {
        let file = InheritedFile::holding("arguments", &response_file::quote(arguments))?;
        failure = brief.arg(format!("@{}", file.path())).exec();
    }
    Err(failure).with_context(|| format!("cannot run {}", command.get_program().display()))
}

/// Runs a command, and returns the status that a shell would give.
pub fn wait_for(command: &mut Command) -> Result<i32> {
    let status = command.status().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    Ok(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)))
}

/// The same with arguments of any length.
pub fn wait_with_arguments(mut command: Command, arguments: &[OsString]) -> Result<i32> {
    let file = InheritedFile::holding("arguments", &response_file::quote(arguments))?;
    wait_for(command.arg(format!("@{}", file.path())))
}
