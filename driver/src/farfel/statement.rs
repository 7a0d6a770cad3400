//! Tells what a statement is, and its keywords from its names.

use super::source::Line;
use super::text::{digits, group, is_name, name, sides, split};
use super::{Position, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Forward,
    Reverse,
}

impl Mode {
    pub fn keyword(self) -> &'static str {
        if self == Mode::Forward { "ADF" } else { "ADR" }
    }
}

#[derive(Clone, PartialEq, Eq)]
pub struct Header {
    /// `program`, `subroutine`, `function` or `blockdata`.
    pub keyword: &'static str,
    pub name: String,
    pub ty: Option<String>,
    pub dummies: Vec<String>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Kind {
    Header(Header),
    End,
    /// With its keyword or its type.
    Declaration(String),
    Data,
    Format,
    Entry,
    Assignment,
    Open(Mode),
    Close(Mode),
    /// With the label of its last statement.
    Do(Option<u32>),
    EndDo,
    IfThen,
    Else,
    EndIf,
    Return,
    /// EXIT or CYCLE.
    LoopJump,
    /// Any other executable statement.
    Action,
}

#[derive(Clone)]
pub struct Statement {
    pub position: Position,
    pub label: Option<u32>,
    pub kind: Kind,
    pub text: String,
    /// The labels that it may jump to.
    pub jumps: Vec<u32>,
}

const TYPES: [&str; 7] = ["INTEGER", "REAL", "DOUBLEPRECISION", "DOUBLECOMPLEX", "COMPLEX", "LOGICAL", "CHARACTER"];
const DECLARATIONS: [&str; 9] =
    ["IMPLICIT", "DIMENSION", "COMMON", "EQUIVALENCE", "EXTERNAL", "INTRINSIC", "SAVE", "PARAMETER", "NAMELIST"];
const TRANSFERS: [&str; 10] =
    ["READ", "WRITE", "PRINT", "OPEN", "CLOSE", "INQUIRE", "REWIND", "BACKSPACE", "ENDFILE", "FLUSH"];

fn keyword<'a>(text: &'a str, keywords: &[&'static str]) -> Option<(String, &'a str)> {
    keywords.iter().find_map(|keyword| Some((keyword.to_lowercase(), text.strip_prefix(keyword)?)))
}

/// A length such as `*8` or `*(N+1)`, and the rest.
pub fn length(text: &str) -> (&str, &str) {
    let rest = text.strip_prefix('*').map_or(text, |length| group(length).map_or(digits(length).1, |(_, rest)| rest));
    text.split_at(text.len() - rest.len())
}

/// The type that a text starts with, and the rest.
pub fn type_of(text: &str) -> Option<(String, &str)> {
    let (base, rest) = keyword(text, &TYPES)?;
    let (size, rest) = match group(rest).filter(|(_, after)| !after.is_empty() && !after.starts_with(',')) {
        Some((inside, after)) => (format!("({})", inside.replace("KIND=", "kind=").replace("LEN=", "len=")), after),
        None => (length(rest).0.to_owned(), length(rest).1),
    };
    Some((base + &size, rest))
}

fn header(text: &str) -> Option<Header> {
    let text = text.strip_prefix("RECURSIVE").unwrap_or(text);
    let (ty, text) = type_of(text).map_or((None, text), |(ty, rest)| (Some(ty), rest));
    let keywords = ["function", "subroutine", "program", "blockdata"];
    let (keyword, rest) =
        keywords.into_iter().find_map(|word| Some((word, text.strip_prefix(&word.to_uppercase())?)))?;
    let (name, rest) = name(rest).unwrap_or(("", rest));
    let (size, rest) = length(rest);
    let (dummies, rest) = group(rest).unwrap_or(("", rest));
    let dummies: Vec<String> = split(dummies, ',').into_iter().map(str::to_owned).collect();
    let is_function = keyword == "function" && text.ends_with(')');
    let is_whole = rest.is_empty() && dummies.iter().all(|dummy| is_name(dummy) || dummy == "*");
    (is_whole
        && (is_function || (ty.is_none() && keyword != "function"))
        && (!name.is_empty() || keyword == "blockdata"))
        .then(|| Header { keyword, name: name.to_owned(), ty: ty.map(|ty| ty + size), dummies })
}

fn is_assignment(text: &str) -> bool {
    let Some((left, right)) = sides(text) else { return false };
    let after_group = |text| group(text).map_or(text, |(_, rest)| rest);
    split(right, ',').len() == 1 && name(left).is_some_and(|(_, rest)| after_group(after_group(rest)).is_empty())
}

fn labels(list: &str) -> impl Iterator<Item = u32> {
    split(list, ',').into_iter().filter_map(|label| label.parse().ok())
}

/// Puts what stands between slashes in lower case.
fn hide_block_names(list: &str) -> String {
    let piece = |(index, piece): (usize, &str)| if index % 2 == 1 { piece.to_lowercase() } else { piece.to_owned() };
    split(list, '/').into_iter().enumerate().map(piece).collect::<Vec<_>>().join("/")
}

fn transfer(rest: &str, jumps: &mut Vec<u32>) -> String {
    let Some((controls, items)) = group(rest) else { return rest.to_owned() };
    let control = |control: &str| match sides(control) {
        Some((key, value)) => {
            jumps.extend(labels(value).filter(|_| ["END", "ERR", "EOR"].contains(&key)));
            format!("{}={value}", key.to_lowercase())
        }
        None => control.to_owned(),
    };
    format!("({}){items}", split(controls, ',').into_iter().map(control).collect::<Vec<_>>().join(","))
}

fn conditional(condition: &str, rest: &str, jumps: &mut Vec<u32>) -> Option<(Kind, String)> {
    let (kind, then) = match rest {
        "THEN" => (Kind::IfThen, "then".to_owned()),
        _ if rest.starts_with(|c: char| c.is_ascii_digit()) => {
            jumps.extend(labels(rest));
            (Kind::Action, rest.to_owned())
        }
        _ => match executable(rest, jumps)? {
            (Kind::Assignment | Kind::Action, text) => (Kind::Action, text),
            (kind @ (Kind::Return | Kind::LoopJump), text) => (kind, text),
            _ => return None,
        },
    };
    Some((kind, format!("if({condition}){then}")))
}

fn executable(text: &str, jumps: &mut Vec<u32>) -> Option<(Kind, String)> {
    if is_assignment(text) {
        return Some((Kind::Assignment, text.to_owned()));
    }
    if let Some((word, rest)) = keyword(text, &TRANSFERS) {
        return Some((Kind::Action, word + &transfer(rest, jumps)));
    }
    let others = ["CALL", "GOTO", "IF", "ELSEIF", "ELSE", "ENDIF", "ENDDO", "DO", "CONTINUE", "RETURN", "STOP"];
    let (word, rest) = keyword(text, &others).or_else(|| keyword(text, &["PAUSE", "ASSIGN", "EXIT", "CYCLE"]))?;
    let (kind, rest) = match word.as_str() {
        "if" => return group(rest).and_then(|(condition, rest)| conditional(condition, rest, jumps)),
        "elseif" => (Kind::Else, format!("{}then", rest.strip_suffix("THEN")?)),
        "do" => {
            let (label, control) = digits(rest);
            let control = control.trim_start_matches(',');
            let control =
                if sides(control).is_some() { control.to_owned() } else { control.replacen("WHILE", "while", 1) };
            (Kind::Do(label.parse().ok()), if label.is_empty() { control } else { format!("{label},{control}") })
        }
        "assign" => {
            jumps.extend(labels(digits(rest).0));
            (Kind::Action, rest.replacen("TO", "to", 1))
        }
        "goto" | "call" => {
            let list = rest.find('(').and_then(|at| group(&rest[at..])).map_or(rest, |(list, _)| list);
            let returns = split(list, ',').into_iter().filter_map(|argument| argument.strip_prefix(['*', '&']));
            jumps.extend(if word == "goto" { vec![list] } else { returns.collect() }.into_iter().flat_map(labels));
            (Kind::Action, rest.to_owned())
        }
        "else" => (Kind::Else, rest.to_owned()),
        "endif" => (Kind::EndIf, rest.to_owned()),
        "enddo" => (Kind::EndDo, rest.to_owned()),
        "return" => (Kind::Return, rest.to_owned()),
        "exit" | "cycle" => (Kind::LoopJump, rest.to_owned()),
        _ => (Kind::Action, rest.to_owned()),
    };
    Some((kind, word + &rest))
}

fn block_statement(text: &str) -> Option<(Kind, String)> {
    let (is_close, text) = text.strip_prefix("END").map_or((false, text), |rest| (true, rest));
    let mode = [Mode::Forward, Mode::Reverse].into_iter().find(|mode| text.starts_with(mode.keyword()))?;
    let list = group(&text[3..]).filter(|(_, rest)| rest.is_empty()).map_or("", |(list, _)| list);
    Some((if is_close { Kind::Close(mode) } else { Kind::Open(mode) }, list.to_owned()))
}

fn nonexecutable(text: &str) -> Option<(Kind, String)> {
    if let Some(header) = header(text) {
        return Some((Kind::Header(header), String::new()));
    }
    if text == "END" || keyword(text, &["ENDPROGRAM", "ENDSUBROUTINE", "ENDFUNCTION", "ENDBLOCKDATA"]).is_some() {
        return Some((Kind::End, "end".to_owned()));
    }
    if let Some((ty, rest)) = type_of(text) {
        let entities = rest.strip_prefix("::").unwrap_or(rest.trim_start_matches(','));
        return (!entities.contains("::")).then(|| (Kind::Declaration(ty), entities.to_owned()));
    }
    let (word, rest) = keyword(text, &DECLARATIONS).or_else(|| keyword(text, &["DATA", "FORMAT", "ENTRY"]))?;
    Some(match word.as_str() {
        "data" => (Kind::Data, word + rest),
        "format" => (Kind::Format, text.to_lowercase()),
        "entry" => (Kind::Entry, word + rest),
        "common" | "save" => (Kind::Declaration(word), hide_block_names(rest)),
        _ => (Kind::Declaration(word), rest.to_owned()),
    })
}

impl Statement {
    pub fn parse(Line { position, label, text }: Line) -> Result<Statement> {
        if text.matches('(').count() != text.matches(')').count() {
            return position
                .error("the parentheses of this statement do not match; text past its last column is ignored");
        }
        let mut jumps = Vec::new();
        let is_loop = text.starts_with("DO") && sides(&text).is_some();
        let other = || block_statement(&text).or_else(|| nonexecutable(&text));
        let other = (!is_assignment(&text) && !is_loop).then(other).flatten();
        match other.or_else(|| executable(&text, &mut jumps)) {
            Some((kind, text)) => Ok(Statement { position, label, kind, text, jumps }),
            None => position.error("this is not a statement of FORTRAN 77 or Farfel"),
        }
    }
}
