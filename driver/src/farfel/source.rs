//! Reads fixed form: joins continuation lines, drops comments and blanks, and follows INCLUDE.

use super::{Position, Result, text};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const TEXT_COLUMN: usize = 6;
const DEEPEST_INCLUDE: usize = 32;

/// What the command line says about the source.
pub struct Layout {
    /// The last column of a statement, if there is one.
    pub width: Option<usize>,
    pub include_folders: Vec<PathBuf>,
}

/// A statement with its continuation lines.
pub struct Line {
    pub position: Position,
    pub label: Option<u32>,
    pub text: String,
}

/// The label field, whether the line continues another, and the text field. A tab skips to the text.
fn fields(line: &[u8], width: Option<usize>) -> (&[u8], bool, Vec<u8>) {
    let (label, continues, text) = match line.iter().take(TEXT_COLUMN).position(|&byte| byte == b'\t') {
        Some(tab) => {
            let continues = matches!(line.get(tab + 1), Some(b'1'..=b'9'));
            (&line[..tab], continues, &line[tab + 1 + usize::from(continues)..])
        }
        None => {
            let continues = !matches!(line.get(TEXT_COLUMN - 1), None | Some(b' ' | b'0'));
            (&line[..line.len().min(TEXT_COLUMN - 1)], continues, line.get(TEXT_COLUMN..).unwrap_or_default())
        }
    };
    let mut text = text.to_vec();
    width.inspect(|width| text.resize(width.saturating_sub(TEXT_COLUMN), b' '));
    (label, continues, text)
}

/// The length that the digits at the end of `text` give a Hollerith constant, if an `H` would start one there.
fn hollerith_length(text: &str) -> Option<(&str, usize)> {
    let before = text.trim_end_matches(|c: char| c.is_ascii_digit());
    let may_start = before.ends_with(['(', ',', '/', '='])
        || (text.starts_with("DATA") && before.ends_with('*'))
        || (text.starts_with("FORMAT(") && before.ends_with(['X', '\'', ':']));
    Some((before, text[before.len()..].parse().ok().filter(|_| may_start)?))
}

/// Brings the text fields of a statement, each ending in a newline, into the form of `text`.
fn squeeze(fields: &[u8], position: &Position) -> Result<String> {
    let (mut squeezed, mut bytes) = (String::new(), fields.iter().copied());
    while let Some(byte) = bytes.next() {
        let hollerith = hollerith_length(&squeezed).filter(|_| byte.eq_ignore_ascii_case(&b'H'));
        match (byte, hollerith) {
            (_, Some((before, length))) => {
                let contents = bytes.by_ref().filter(|&byte| byte != b'\n').take(length);
                let spelling: Vec<u8> = format!("{length}H").bytes().chain(contents).collect();
                squeezed = before.to_owned() + &text::encode_constant(&spelling);
            }
            (b'\'' | b'"', _) => {
                let mut spelling = vec![byte];
                while spelling.len() < 2 || spelling.last() != Some(&byte) {
                    match bytes.find(|&next| next != b'\n') {
                        Some(next) => spelling.push(next),
                        None => return position.error("this character constant has no closing quote"),
                    }
                }
                squeezed += &text::encode_constant(&spelling);
            }
            (b'!', _) => _ = bytes.find(|&next| next == b'\n'),
            _ if byte.is_ascii_whitespace() => {}
            _ if byte.is_ascii_graphic() => squeezed.push(byte.to_ascii_uppercase().into()),
            _ => return position.error("this statement has a character that is not ASCII outside a constant"),
        }
    }
    Ok(squeezed)
}

fn include(name: &[u8], from: &Path, position: &Position, layout: &Layout, depth: usize) -> Result<Vec<Line>> {
    let name = Path::new(std::ffi::OsStr::from_bytes(&name[1..name.len() - 1]));
    let folders = from.parent().into_iter().chain(layout.include_folders.iter().map(PathBuf::as_path));
    let mut paths = folders.map(|folder| folder.join(name));
    match paths.find_map(|path| Some((std::fs::read(&path).ok()?, path))) {
        _ if depth == DEEPEST_INCLUDE => position.error(format!("{} includes itself", name.display())),
        Some((contents, path)) => read(&path, &contents, layout, depth + 1),
        None => position.error(format!("cannot find the file {} to include", name.display())),
    }
}

pub fn read(path: &Path, contents: &[u8], layout: &Layout, depth: usize) -> Result<Vec<Line>> {
    let file: std::rc::Rc<str> = path.to_string_lossy().into();
    let contents = contents.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(contents);
    let mut joined: Vec<(Position, Option<u32>, Vec<u8>)> = Vec::new();
    let ending = if contents.contains(&b'\n') { b'\n' } else { b'\r' };
    for (line, number) in contents.split(|&byte| byte == ending).zip(1..) {
        let line = line.strip_suffix(b"\x1A").unwrap_or(line).trim_ascii_end();
        let (label, continues, mut text) = fields(line, layout.width);
        let is_empty = matches!(text.trim_ascii().first(), None | Some(b'!')) && label.trim_ascii().is_empty();
        if matches!(line.first(), Some(b'C' | b'c' | b'*')) || label.trim_ascii().starts_with(b"!") || is_empty {
            continue;
        }
        let indent = text.len() - text.trim_ascii_start().len();
        let position = Position { file: file.clone(), line: number, column: TEXT_COLUMN + 1 + indent };
        let label: String =
            label.iter().filter(|byte| !byte.is_ascii_whitespace()).map(|&byte| char::from(byte)).collect();
        text.push(b'\n');
        match (joined.last_mut(), label.parse().ok()) {
            (_, None) if !label.is_empty() => {
                return Position { column: 1, ..position }
                    .error("columns 1 to 5 are for a label; Farfel is in fixed form");
            }
            (Some((_, _, earlier)), None) if continues => earlier.extend(text),
            _ if continues => return position.error("a continuation line must follow a statement, and have no label"),
            (_, label) => joined.push((position, label, text)),
        }
    }
    let mut lines = Vec::new();
    for (position, label, fields) in joined {
        let text = squeeze(&fields, &position)?;
        match text.strip_prefix("INCLUDE").filter(|name| name.starts_with('\'')) {
            Some(name) => lines.extend(include(&text::decode(name), path, &position, layout, depth)?),
            None => lines.push(Line { position, label, text }),
        }
    }
    Ok(lines)
}
