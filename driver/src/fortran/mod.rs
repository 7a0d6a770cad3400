//! What `adfc` does that `adcc` does not.

mod module;
mod mpi;
pub mod sources;

use crate::cache;
use anyhow::{Context, Result, ensure};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// flang has no `--ld-path`, but takes a path here.
pub const LINKER_FLAG: &str = "-fuse-ld=";

/// The flags that make flang find the module `ad`, after any of the user's own, and MPI's modules before the library's.
pub fn added_flags(flang: &Path, words: &[OsString]) -> Result<Vec<OsString>> {
    let ad = compiled(flang, &[("ad.f90", module::source())])?;
    let mut flags = vec!["-Qunused-arguments".into(), "-fintrinsic-modules-path".into(), ad.into()];
    if let Some(library) = mpi::Library::among(&include_folders(words))? {
        flags.extend(["-I".into(), compiled(flang, &library.files())?.into()]);
    }
    Ok(flags)
}

/// Whether flang would reject a flag that does not change what a program computes. MPICH's `mpif90` and Meson add these.
pub fn is_for_other_compilers(word: &str) -> bool {
    let starts =
        ["-fallow-argument-mismatch", "-fallow-invalid-boz", "-ffile-prefix-map=", "-fstack-protector", "-Werror="];
    starts.iter().any(|start| word.starts_with(start))
}

fn include_folders(words: &[OsString]) -> Vec<PathBuf> {
    let folder = |(index, word): (usize, &OsString)| match word.as_bytes().strip_prefix(b"-I")? {
        b"" => words.get(index + 1).map(PathBuf::from),
        joined => Some(OsStr::from_bytes(joined).into()),
    };
    words.iter().enumerate().filter_map(folder).collect()
}

/// A folder with these files, and the modules of the last, which flang writes on first use.
fn compiled(flang: &Path, files: &[(&str, String)]) -> Result<PathBuf> {
    let (folder, source) = (cache::folder_for("fortran", &files)?, files[files.len() - 1].0);
    if folder.join(source).exists() {
        return Ok(folder);
    }
    let scratch = tempfile::tempdir_in(&folder)?;
    files.iter().try_for_each(|(name, text)| std::fs::write(scratch.path().join(name), text))?;
    let run = Command::new(flang).args(["-fsyntax-only", source]).current_dir(&scratch).output();
    let run = run.with_context(|| format!("cannot run {}", flang.display()))?;
    ensure!(run.status.success(), "flang cannot compile {source}:\n{}", String::from_utf8_lossy(&run.stderr));
    let mut names = scratch.path().read_dir()?.map(|entry| Ok(entry?.file_name())).collect::<Result<Vec<_>>>()?;
    names.sort_by_key(|name| name == source);
    for name in names {
        cache::write_atomically(&folder.join(&name), &std::fs::read(scratch.path().join(name))?)?;
    }
    Ok(folder)
}
