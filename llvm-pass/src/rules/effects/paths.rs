//! The names by which the table knows the functions of C++'s and Rust's libraries.

use crate::ir::{Real, demangle, qualified_name};
use crate::rules::rust;

/// A string may also be made of reals, or of the program's own type.
fn holds_characters(name: &str) -> bool {
    let element = ["basic_string<", "basic_string_view<", "char_traits<"].iter().find_map(|it| name.strip_prefix(it));
    element.is_none_or(|element| ["char", "wchar_t", "unsigned char"].iter().any(|it| element.starts_with(it)))
}

/// The size of the number that a function's last parameter refers to.
pub(super) fn referent_bytes(symbol: &str, long_double: Real) -> Option<i64> {
    let sizes = [
        ("float", 4),
        ("double", 8),
        ("long double", long_double.size() as i64),
        ("int", 4),
        ("long", 8),
        ("unsigned long", 8),
    ];
    let whole = demangle(symbol);
    sizes.into_iter().find(|(ty, _)| whole.ends_with(&format!("({ty}&)"))).map(|(_, bytes)| bytes)
}

/// Operators and some methods of streams are told apart by their parameters, so they get names of their own.
fn in_cxx(symbol: &str) -> Option<String> {
    let qualified = qualified_name(symbol);
    let name = qualified.strip_prefix("std::")?;
    let (name, whole) = (name.strip_prefix("__cxx11::").unwrap_or(name), demangle(symbol));
    let signature =
        whole.split_once(&qualified).map_or(name.to_owned(), |(_, parameters)| format!("{name}{parameters}"));
    let starts_with = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    let is_on_text = signature.contains("std::char_traits<char>") && !signature.contains("iterator");
    let is_output = starts_with(&["operator<<"]);
    let name = match () {
        // These templates run the program's own code or move its reals, so their bodies count.
        () if starts_with(&[
            "istream_iterator<",
            "ostream_iterator<",
            "char_traits<char>::copy",
            "char_traits<char>::move",
        ]) || name.contains("::resize_and_overwrite")
            || (is_output && ["&&", "_distribution<"].iter().any(|part| signature.contains(part))) =>
        {
            return None;
        }
        () if is_on_text && starts_with(&["operator>>"]) && signature.contains(", std::complex<") => "complex_input",
        () if is_on_text && is_output => "text_output",
        () if is_on_text && starts_with(&["operator+", "operator=="]) => "text_operator",
        () if starts_with(&["istream::", "basic_istream<"]) && referent_bytes(symbol, Real::Extended).is_some() => {
            "stream_input"
        }
        () if starts_with(&["basic_ios<"]) && whole.ends_with("() const") => "stream_test",
        () => name,
    };
    holds_characters(name).then(|| format!("std::{name}"))
}

fn in_rust(symbol: &str) -> Option<String> {
    let (path, of_trait) = rust::path_and_trait(&rust::name_of(symbol)?);
    Some(if of_trait.starts_with("core::fmt::") { of_trait } else { path })
}

pub(super) fn path_of(symbol: &str) -> Option<String> {
    if symbol.starts_with("_Z") { in_cxx(symbol) } else { in_rust(symbol) }
}
