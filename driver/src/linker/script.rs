//! Finds the files that a linker script adds to the link, and the symbols that it sets. `libc.so` and `libm.so` are such scripts.

use super::command::Argument;
use std::path::PathBuf;

pub fn arguments_in(script: &str) -> Vec<Argument> {
    let mut arguments = Vec::new();
    let mut tokens = tokens(script).into_iter();
    while let Some(command) = tokens.next() {
        if command == "INCLUDE" {
            arguments.extend(tokens.next().map(|file| Argument::File(file.into())));
        }
        if command != "INPUT" && command != "GROUP" {
            continue;
        }
        arguments.extend((command == "GROUP").then_some(Argument::StartGroup));
        let mut depth = 0;
        for token in tokens.by_ref() {
            match (token, token.strip_prefix("-l")) {
                ("(", _) => depth += 1,
                (")", _) => depth -= 1,
                ("AS_NEEDED", _) => {}
                (_, Some(library)) => arguments.push(Argument::Library(library.into())),
                (file, None) => arguments.push(Argument::File(file.into())),
            }
            if depth <= 0 {
                break;
            }
        }
        arguments.extend((command == "GROUP").then_some(Argument::EndGroup));
    }
    arguments
}

/// The folders that a script adds to the search for libraries.
pub fn folders_in(script: &str) -> Vec<PathBuf> {
    tokens(script).windows(3).filter(|words| words[0] == "SEARCH_DIR").map(|words| words[2].into()).collect()
}

/// The symbols that a script gives a value, in place of any definition. `PROVIDE` gives way to one.
pub fn assigned_in(script: &str) -> Vec<String> {
    let spaced = script.replace("==", " ").replace('=', " = ").replace(['{', '}'], " ");
    let tokens = [vec![""; 2], tokens(&spaced)].concat();
    let assignments = tokens.windows(4).filter(|words| words[3] == "=" && !words[0].starts_with("PROVIDE"));
    assignments.map(|words| words[2].to_owned()).collect()
}

fn tokens(mut text: &str) -> Vec<&str> {
    let is_blank = |c: char| c.is_whitespace() || c == ',' || c == ';';
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start_matches(is_blank);
        let (token, rest) = match text.as_bytes() {
            [] => return tokens,
            [b'/', b'*', ..] => ("", text.split_once("*/").unwrap_or_default().1),
            [b'"', ..] => text[1..].split_once('"').unwrap_or_default(),
            [b'(' | b')', ..] => text.split_at(1),
            _ => text.split_at(text.find(|c| is_blank(c) || c == '(' || c == ')').unwrap_or(text.len())),
        };
        tokens.extend((!token.is_empty()).then_some(token));
        text = rest;
    }
}
