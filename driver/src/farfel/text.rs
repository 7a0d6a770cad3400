//! The text of a statement, without blanks.
//!
//! Names are in upper case, and keywords in lower case once they are known. A character or Hollerith constant is its
//! spelling in hexadecimal between quotes, so that no search can stumble over its contents.

pub fn encode_constant(spelling: &[u8]) -> String {
    format!("'{}'", spelling.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
}

pub fn decode(text: &str) -> Vec<u8> {
    let piece = |(index, piece): (usize, &str)| match index % 2 {
        0 => piece.as_bytes().to_vec(),
        _ => (0..piece.len()).step_by(2).filter_map(|at| u8::from_str_radix(&piece[at..at + 2], 16).ok()).collect(),
    };
    text.split('\'').enumerate().flat_map(piece).collect()
}

/// The characters outside all parentheses, the outermost parentheses included.
fn outermost(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut depth = 0;
    text.char_indices().filter(move |&(_, character)| {
        depth -= i32::from(character == ')');
        let is_outside = depth == 0;
        depth += i32::from(character == '(');
        is_outside
    })
}

pub fn split(text: &str, separator: char) -> Vec<&str> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    for (at, _) in outermost(text).filter(|&(_, character)| character == separator) {
        pieces.push(&text[start..at]);
        start = at + 1;
    }
    pieces.extend((!text.is_empty()).then(|| &text[start..]));
    pieces
}

/// What stands before and after the `=` of an assignment.
pub fn sides(text: &str) -> Option<(&str, &str)> {
    let (at, _) = outermost(text).find(|&(_, character)| character == '=')?;
    let (left, right) = (&text[..at], &text[at + 1..]);
    (!left.ends_with(['<', '>', '/']) && !right.starts_with('=')).then_some((left, right))
}

/// The contents of the parentheses that a text starts with, and the rest.
pub fn group(text: &str) -> Option<(&str, &str)> {
    let (end, _) = outermost(text).nth(1).filter(|_| text.starts_with('('))?;
    Some((&text[1..end], &text[end + 1..]))
}

/// The name that a text starts with, and the rest.
pub fn name(text: &str) -> Option<(&str, &str)> {
    let is_part = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || "_$".contains(c);
    let end = text.find(|c| !is_part(c)).unwrap_or(text.len());
    text.starts_with(|c: char| c.is_ascii_uppercase()).then(|| text.split_at(end))
}

pub fn is_name(text: &str) -> bool {
    name(text).is_some_and(|(_, rest)| rest.is_empty())
}

pub fn digits(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()))
}

fn after_operator(text: &str) -> Option<&str> {
    let rest = text.strip_prefix('.')?.trim_start_matches(|c: char| c.is_ascii_uppercase());
    rest.strip_prefix('.').filter(|_| rest.len() + 1 < text.len())
}

fn after_number(text: &str) -> &str {
    let mut rest = digits(text).1;
    if rest.starts_with('.') && after_operator(rest).is_none() {
        rest = digits(&rest[1..]).1;
    }
    let exponent = rest.strip_prefix(['E', 'D', 'Q']).map(|signed| digits(signed.trim_start_matches(['+', '-'])));
    exponent.filter(|(digits, _)| !digits.is_empty()).map_or(rest, |(_, rest)| rest)
}

/// A name in a text.
#[derive(Clone, Copy)]
pub struct Mention<'a> {
    pub name: &'a str,
    /// It has arguments or subscripts, rather than a substring's range.
    pub has_arguments: bool,
    pub follows_call: bool,
}

pub fn rename<'a>(text: &'a str, mut replacement: impl FnMut(Mention<'a>) -> String) -> String {
    let (mut renamed, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let after = match name(rest) {
            Some((name, after)) if !after.starts_with('\'') => {
                let has_arguments = group(after).is_some_and(|(inside, _)| split(inside, ':').len() < 2);
                renamed += &replacement(Mention { name, has_arguments, follows_call: renamed.ends_with("call") });
                rest = after;
                continue;
            }
            _ if first == '\'' => rest[1..].split_once('\'').map_or("", |(_, after)| after),
            _ if first == '.' || first.is_ascii_digit() => after_operator(rest).unwrap_or_else(|| after_number(rest)),
            _ => &rest[first.len_utf8()..],
        };
        renamed += &rest[..rest.len() - after.len()];
        rest = after;
    }
    renamed
}

pub fn mentions(text: &str) -> Vec<Mention<'_>> {
    let mut all = Vec::new();
    rename(text, |mention| {
        all.push(mention);
        String::new()
    });
    all
}
