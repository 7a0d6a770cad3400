//! Gives flang the translations of the Farfel files on a command line.

use crate::farfel::{self, Layout};
use anyhow::{Context, Result};
use std::ffi::{OsStr, OsString};
use std::path::Path;
use tempfile::TempDir;

/// Two arguments may name one variable in Farfel, and a dummy procedure may go undeclared.
const FLAGS: [&str; 5] =
    ["-mmlir", "-force-no-alias=false", "-mllvm", "-disable-fir-alias-tags", "-Wno-known-bad-implicit-interface"];

/// The places of the Farfel files among the arguments.
pub fn find(arguments: &[OsString]) -> Vec<usize> {
    let is_farfel = |word: &OsString| {
        Path::new(word).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ff"))
            && !word.as_encoded_bytes().starts_with(b"-")
    };
    let is_value = |index: usize| {
        index > 0 && ["-o", "-I", "-J", "-L", "-module-dir"].iter().any(|flag| arguments[index - 1] == *flag)
    };
    (0..arguments.len()).filter(|&index| is_farfel(&arguments[index]) && !is_value(index)).collect()
}

fn layout(arguments: &[OsString]) -> Layout {
    let words: Vec<&str> = arguments.iter().filter_map(|word| word.to_str()).collect();
    let width = words.iter().rev().find_map(|word| word.strip_prefix("-ffixed-line-length")?.strip_prefix(['=', '-']));
    Layout {
        width: width.map_or(Some(72), |width| width.parse().ok().filter(|&width| width > 0)),
        include_folders: super::include_folders(arguments),
    }
}

/// Puts translations in the place of the sources. They last as long as the folder that is returned.
pub fn translate(arguments: &mut Vec<OsString>, sources: &[usize]) -> Result<TempDir> {
    let (layout, scratch) = (layout(arguments), tempfile::tempdir().context("cannot create a temporary folder")?);
    for &index in sources {
        let path = Path::new(&arguments[index]);
        let contents = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        // flang names its output after the input, so only the extension changes.
        let folder = scratch.path().join(index.to_string());
        let translation = folder.join(path.with_extension("f").file_name().unwrap_or(OsStr::new("source.f")));
        std::fs::create_dir(folder)?;
        std::fs::write(&translation, farfel::translate(path, &contents, &layout)?)?;
        arguments[index] = translation.into();
    }
    if !sources.is_empty() {
        arguments.splice(0..0, FLAGS.map(OsString::from));
    }
    Ok(scratch)
}
