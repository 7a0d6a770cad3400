//! The names that users know their functions by.

use super::{base_name, demangle};

/// The name that the user wrote for a symbol, or for the function that it was made from.
pub fn source_name(symbol: &str) -> String {
    let name = symbol.split('.').next().unwrap_or(symbol);
    if base_name(name).is_some() || name.starts_with("_R") {
        demangle(name)
    } else {
        fortran_name(name).unwrap_or(name).to_owned()
    }
}

/// The name that the source gives a procedure or a variable: `step` for `_QMoceanPstep` or `step_`.
pub fn fortran_name(symbol: &str) -> Option<&str> {
    match symbol.strip_prefix("_Q") {
        Some(path) => path.rsplit(|c: char| c.is_ascii_uppercase()).next(),
        None => symbol.strip_suffix('_').filter(|name| !name.starts_with('_') && !name.ends_with('_')),
    }
}

/// Whether a function, named as in debug information, belongs to the standard library or to the crate `ad`.
pub(super) fn is_rusts_library(function: &str) -> bool {
    function.split_once("::").is_some_and(|(root, _)| ["ad", "alloc", "core", "hashbrown", "std"].contains(&root))
}
