//! The names that users know flang's runtime by, and its calls that may read back what was written.

const PREFIX: &str = "_FortranA";

pub const REAL_INPUT: &[&str] = &[
    "_FortranAioInputDescriptor",
    "_FortranAioInputReal32",
    "_FortranAioInputReal64",
    "_FortranAioInputComplex32",
    "_FortranAioInputComplex64",
];
pub const REAL_OUTPUT: &[&str] = &[
    "_FortranAioOutputDescriptor",
    "_FortranAioOutputNamelist",
    "_FortranAioOutputReal32",
    "_FortranAioOutputReal64",
    "_FortranAioOutputComplex32",
    "_FortranAioOutputComplex64",
];

/// Whether code can get back to what it wrote: by moving in a file or reopening it, or through a character variable.
pub fn may_revisit_output(calls_any: impl Fn(&[&str]) -> bool) -> bool {
    let calls = |names: &str| names.split(' ').any(|name| calls_any(&[&format!("{PREFIX}io{name}")]));
    let is_internal = |way: &str| {
        ["List", "Formatted", "ArrayList", "ArrayFormatted"]
            .iter()
            .any(|form| calls(&format!("BeginInternal{form}{way}")))
    };
    calls("BeginRewind BeginBackspace BeginClose SetRec SetPos") || (is_internal("Output") && is_internal("Input"))
}

/// The intrinsic or statement behind a function of the runtime: `erfc_scaled` for `_FortranAErfcScaled8`.
pub fn intrinsic_behind(symbol: &str) -> Option<String> {
    let name = symbol.strip_prefix(PREFIX)?;
    let name = name.strip_prefix("Cpp").unwrap_or(name).replace("ioInput", "Read");
    let is_suffix = |at: usize| ["Real", "Complex", "Integer", "Dim", "_"].iter().any(|it| name[at..].starts_with(it));
    let stem = &name[..(1..name.len()).find(|&at| is_suffix(at)).unwrap_or(name.len())];
    let stem = if stem.starts_with("Norm2") { "Norm2" } else { stem.trim_end_matches(|c: char| c.is_ascii_digit()) };
    let spell =
        |(at, c): (usize, char)| (at > 0 && c.is_uppercase()).then_some('_').into_iter().chain(c.to_lowercase());
    Some(stem.char_indices().flat_map(spell).collect())
}
