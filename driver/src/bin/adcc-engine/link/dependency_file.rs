//! Takes the files that last no longer than the link out of the linker's `--dependency-file`.

use adcc::process::InheritedFile;
use anyhow::{Context, Result};
use std::path::Path;

pub fn keep_lasting_files(path: &Path) -> Result<()> {
    let rewrite = || {
        let text = std::fs::read(path)?;
        let words = text.split_inclusive(u8::is_ascii_whitespace);
        let is_passing = |word: &[u8]| word.starts_with(InheritedFile::FOLDER.as_bytes());
        let kept = words.map(|word| if is_passing(word) { &word[word.trim_ascii_end().len()..] } else { word });
        std::fs::write(path, Vec::from_iter(kept).concat())
    };
    rewrite().with_context(|| format!("cannot rewrite {}", path.display()))
}
