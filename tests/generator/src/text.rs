//! C text in which some parts are marked as ones that the program stays well defined without.

const OPEN: char = '«';
const OTHERWISE: char = '¦';
const CLOSE: char = '»';

pub fn optional(text: &str) -> String {
    replaceable(text, "")
}

/// The stand-in holds no marks.
pub fn replaceable(text: &str, stand_in: &str) -> String {
    format!("{OPEN}{stand_in}{OTHERWISE}{text}{CLOSE}")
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

/// The C that the text stands for, indented.
pub fn render(text: &str) -> String {
    let pieces = text.split(OPEN).map(|piece| piece.split_once(OTHERWISE).map_or(piece, |(_, kept)| kept));
    let plain = pieces.collect::<String>().replace(CLOSE, "");
    let (mut indented, mut depth) = (String::new(), 0);
    for line in plain.lines().map(str::trim).filter(|line| !line.is_empty()) {
        depth -= usize::from(line.starts_with('}'));
        indented += &format!("{}{line}\n", "  ".repeat(depth));
        depth += usize::from(line.ends_with('{'));
    }
    indented
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_are_replaced_from_the_outside_in() {
        let text = optional(&format!("x = {};", replaceable("y", "1"))) + "z;";
        let without = |number| without_part(&text, number).map(|text| render(&text));
        assert_eq!(render(&text), "x = y;z;\n");
        assert_eq!([without(0), without(1), without(2)], [Some("z;\n".into()), Some("x = 1;z;\n".into()), None]);
    }
}
