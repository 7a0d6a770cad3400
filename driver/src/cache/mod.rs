//! The files that clang must find on disk. They travel inside the command, and are unpacked on first use.
//!
//! A path depends only on what it holds, so dependency files stay valid, and each file appears in one atomic step,
//! so the commands of a parallel build may all unpack at once.

pub mod compiled;

use anyhow::{Context, Result, ensure};
use include_dir::{Dir, DirEntry, File, include_dir};
use std::fs::{self, DirBuilder};
use std::hash::{Hash, Hasher};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::Xxh3;

/// Build systems such as CMake learn the library folders from the line of `-v` output that runs a tool of this name.
pub const LINKER_NAME: &str = "ld";

static HEADERS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../c-headers");

/// The folder that holds `ad.h`.
pub fn headers() -> Result<PathBuf> {
    let files = files_under(&HEADERS);
    let contents: Vec<_> = files.iter().map(|file| (file.path(), file.contents())).collect();
    let folder = folder_for("include", &contents)?;
    for (name, text) in contents {
        let path = folder.join(name);
        if !path.exists() {
            write_atomically(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        }
    }
    Ok(folder)
}

/// A link to `command` under a name that makes it act as a linker.
pub fn link_to(command: &Path, name: &str) -> Result<PathBuf> {
    let link = folder_for("linker", &command)?.join(name);
    match symlink(command, &link) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => {
            Err(error).with_context(|| format!("cannot create {}", link.display()))
        }
        _ => Ok(link),
    }
}

fn files_under<'a>(folder: &'a Dir<'a>) -> Vec<&'a File<'a>> {
    let files = folder.entries().iter().flat_map(|entry| match entry {
        DirEntry::Dir(inner) => files_under(inner),
        DirEntry::File(file) => vec![file],
    });
    files.collect()
}

pub fn write_atomically(path: &Path, contents: &[u8]) -> Result<()> {
    let folder = path.parent().expect("a file lies in a folder");
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(contents)?;
    // Replacing the winner of a race would change its date, and so make finished objects look stale.
    match file.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error.into()),
        _ => Ok(()),
    }
}

pub fn folder_for(purpose: &str, contents: &impl Hash) -> Result<PathBuf> {
    let mut hasher = Xxh3::new();
    contents.hash(&mut hasher);
    let name = format!("{purpose}-{:016x}", hasher.finish());
    match dirs::cache_dir().map(|cache| cache.join("adcc").join(&name)) {
        Some(folder) if fs::create_dir_all(&folder).is_ok() => Ok(folder),
        _ => folder_without_home(&name),
    }
}

/// Package builders and containers often run with no home folder that they could write to.
fn folder_without_home(name: &str) -> Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let root = std::env::temp_dir().join(format!("adcc-{user}"));
    let folder = root.join(name);
    let remedy = "set XDG_CACHE_HOME to a folder that you can write to";
    let created = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
    created.with_context(|| format!("cannot create {}; {remedy}", folder.display()))?;
    ensure!(root.symlink_metadata()?.uid() == user, "{} belongs to another user; {remedy}", root.display());
    Ok(folder)
}
