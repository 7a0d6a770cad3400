//! Stands in for Enzyme's clang plugin, which teaches the front end its attributes. clang alone would drop them.
//!
//! `__attribute__((enzyme_x))` becomes an annotation, which the engine honours or refuses. No macro can catch
//! `[[enzyme::x]]`, so a build whose sources hold that text makes unknown attributes an error.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

const VERSION: [(&str, u32); 3] = [("MAJOR", 0), ("MINOR", 0), ("PATCH", 79)];
const SOURCE_EXTENSIONS: [&str; 11] = ["c", "cc", "cp", "cpp", "cxx", "c++", "C", "cu", "hip", "h", "hpp"];

/// The end of each macro. It is valid within `__attribute__(( ))`, and a syntax error within `[[ ]]`.
const ONLY_GNU_SYNTAX: &str = ")) __attribute__((";

fn macros() -> impl Iterator<Item = String> {
    let plain = ["inactive", "inactive_noblock", "sparse_accumulate"];
    let annotations = plain.map(|name| format!("-Denzyme_{name}=__annotate__(\"enzyme_{name}\"){ONLY_GNU_SYNTAX}"));
    let others = [
        format!("-Denzyme_function_like(name)=__annotate__(\"enzyme_function_like\", name){ONLY_GNU_SYNTAX}"),
        format!("-Denzyme_shadow(shadow)=__annotate__(\"enzyme_shadow\"){ONLY_GNU_SYNTAX}"),
        // A promise that adcc does not need. Sources also declare a marker of this name, so it must stay one word.
        "-Denzyme_nofree=__unused__".to_owned(),
    ];
    annotations
        .into_iter()
        .chain(others)
        .chain(VERSION.map(|(part, number)| format!("-DENZYME_VERSION_{part}={number}")))
}

fn has_scoped_attribute(text: &str) -> bool {
    let lists = text.split("[[").skip(1).filter_map(|rest| rest.split_once("]]"));
    lists.into_iter().any(|(list, _)| list.contains("enzyme::") || list.contains("using enzyme"))
}

fn included_names(text: &str) -> impl Iterator<Item = &str> {
    let directives = text.lines().filter_map(|line| line.trim_start().strip_prefix('#'));
    directives.filter_map(|rest| rest.trim_start().strip_prefix("include")?.split(['"', '<', '>']).nth(1))
}

/// The values of a flag, joined to it or not.
fn paths_after<'a>(flag: &'a str, words: &'a [OsString]) -> impl Iterator<Item = &'a Path> {
    words.iter().enumerate().filter_map(move |(index, word)| match word.to_str()?.strip_prefix(flag)? {
        "" => words.get(index + 1).map(Path::new),
        joined => Some(Path::new(joined)),
    })
}

/// Searches the sources, and the headers next to them or under `-I`, whatever conditions they stand under.
fn sources_have_scoped_attribute(words: &[OsString]) -> bool {
    let folders: Vec<&Path> = paths_after("-I", words).chain(paths_after("-iquote", words)).collect();
    let is_source =
        |path: &PathBuf| path.extension().is_some_and(|end| SOURCE_EXTENSIONS.iter().any(|known| end == *known));
    let mut pending: Vec<PathBuf> = words.iter().map(PathBuf::from).filter(is_source).collect();
    let mut seen = HashSet::new();
    while let Some(path) = pending.pop() {
        let is_new = path.is_file() && path.canonicalize().is_ok_and(|real| seen.insert(real));
        let Some(Ok(bytes)) = is_new.then(|| std::fs::read(&path)) else { continue };
        let text = String::from_utf8_lossy(&bytes);
        if has_scoped_attribute(&text) {
            return true;
        }
        for name in included_names(&text) {
            let places = path.parent().into_iter().chain(folders.iter().copied());
            pending.extend(places.map(|folder| folder.join(name)).find(|header| header.is_file()));
        }
    }
    false
}

/// The flags to put before the user's.
pub fn flags(words: &[OsString]) -> impl Iterator<Item = OsString> {
    let refusal = sources_have_scoped_attribute(words).then(|| "-Werror=unknown-attributes".to_owned());
    macros().chain(refusal).map(OsString::from)
}
