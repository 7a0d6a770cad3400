//! `adcc --ad-show`: the tables for what runs of a build with `--ad-inspect` have measured.

mod findings;
mod profile;
mod rounding;
mod symbols;

use anyhow::{Context, Result, ensure};
use findings::{Finding, Kind};
use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

/// The most rows of a table.
const ROWS: usize = 15;

/// The sum for each key, the largest first.
fn ranked<Key: Ord>(amounts: impl IntoIterator<Item = (Key, f64)>) -> Vec<(Key, f64)> {
    let mut sums = BTreeMap::new();
    amounts.into_iter().for_each(|(key, amount)| *sums.entry(key).or_default() += amount);
    let mut sums: Vec<(Key, f64)> = sums.into_iter().collect();
    sums.sort_by(|one, other| other.1.total_cmp(&one.1));
    sums
}

/// Several files, such as those of MPI's ranks, are added up.
pub fn show<'a>(files: impl Iterator<Item = &'a Path>) -> Result<()> {
    // What an earlier call wrote for flame graphs matches `adcc.out.*` too.
    let files = files.filter(|file| file.extension().is_none_or(|end| end != "folded"));
    let (files, mut all) = (Vec::from_iter(files), Vec::<Finding>::new());
    ensure!(!files.is_empty(), "--ad-show needs the files adcc.out.* that a build with --ad-inspect writes as it ends");
    for file in &files {
        all.extend(findings::read(file).with_context(|| format!("cannot show {}", file.display()))?);
    }
    let is_rounding = all.iter().any(|finding| finding.kind == Kind::Rounding);
    let tables = if is_rounding { rounding::tables(&all) } else { profile::tables(&all, files[0])? };
    Ok(std::io::stdout().write_all(tables.as_bytes())?)
}
