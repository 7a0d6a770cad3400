//! Source text in which some parts are marked as ones that the program stays well defined without.

const OPEN: char = '«';
const OTHERWISE: char = '¦';
const CLOSE: char = '»';
const EITHER: [char; 3] = ['⟦', '∥', '⟧'];
/// Callers come first, so that shrinking drops a call before it tries the callee.
pub const BETWEEN_FUNCTIONS: &str = "\n\x0c\n";

pub fn optional(text: &str) -> String {
    replaceable(text, "")
}

/// The stand-in holds no marks.
pub fn replaceable(text: &str, stand_in: &str) -> String {
    format!("{OPEN}{stand_in}{OTHERWISE}{text}{CLOSE}")
}

#[derive(Clone, Copy)]
pub enum Reader {
    Subject,
    Oracle,
}

/// Two spellings of the same function. Neither holds marks.
pub fn either(for_subject: &str, for_oracle: &str) -> String {
    let [open, between, close] = EITHER;
    format!("{open}{for_subject}{between}{for_oracle}{close}")
}

/// The text with one spelling wherever it has two.
pub fn spelt_for(reader: Reader, text: &str) -> String {
    // The pieces go round: common text, the subject's, the oracle's.
    let is_kept = [true, matches!(reader, Reader::Subject), matches!(reader, Reader::Oracle)];
    text.split(EITHER).zip(is_kept.iter().cycle()).filter(|(_, is_kept)| **is_kept).map(|(piece, _)| piece).collect()
}

/// The text with its marked part of this number replaced. Parts count in the order in which they open.
pub fn without_part(text: &str, number: usize) -> Option<String> {
    let (start, _) = text.match_indices(OPEN).nth(number)?;
    let (stand_in, rest) = text[start + OPEN.len_utf8()..].split_once(OTHERWISE)?;
    let mut depth = 1;
    let (_, after) = rest.split_once(|character| {
        depth += i32::from(character == OPEN) - i32::from(character == CLOSE);
        depth == 0
    })?;
    Some([&text[..start], stand_in, after].concat())
}

/// A function's name is the word before its first parenthesis.
pub fn without_unused_helpers(functions: &str) -> String {
    let mut kept: Vec<&str> = Vec::new();
    for function in functions.split(BETWEEN_FUNCTIONS) {
        let name = function.split('(').next().and_then(|head| head.rsplit(' ').next()).unwrap_or_default();
        if kept.is_empty() || kept.iter().any(|caller| caller.contains(name)) {
            kept.push(function);
        }
    }
    kept.join(BETWEEN_FUNCTIONS)
}

/// The source that the text stands for, indented. `nesting` tells whether a line closes a block, and opens one.
pub fn render(text: &str, nesting: fn(&str) -> (bool, bool)) -> String {
    let pieces = text.split(OPEN).map(|piece| piece.split_once(OTHERWISE).map_or(piece, |(_, kept)| kept));
    let plain = pieces.collect::<String>().replace(CLOSE, "");
    let (mut indented, mut depth) = (String::new(), 0);
    for line in plain.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (closes, opens) = nesting(line);
        depth -= usize::from(closes);
        indented += &format!("{}{line}\n", "  ".repeat(depth));
        depth += usize::from(opens);
    }
    indented
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_are_replaced_from_the_outside_in() {
        let text = optional(&format!("x = {};", replaceable("y", "1"))) + "z;";
        let render = |text: &str| render(text, |_| (false, false));
        let without = |number| without_part(&text, number).map(|text| render(&text));
        assert_eq!(render(&text), "x = y;z;\n");
        assert_eq!([without(0), without(1), without(2)], [Some("z;\n".into()), Some("x = 1;z;\n".into()), None]);
    }

    #[test]
    fn each_reader_gets_its_own_spelling() {
        let text = format!("a{}d{}", either("b", "c"), either("", "e"));
        assert_eq!([Reader::Subject, Reader::Oracle].map(|reader| spelt_for(reader, &text)), ["abd", "acde"]);
    }
}
