//! `@file` arguments, as clang and the linkers read them.

use anyhow::{Result, ensure};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
const MAX_NESTING: usize = 64;

/// A word that names no readable file stays as it is.
pub fn expand(words: &[OsString]) -> Result<Vec<OsString>> {
    let mut expanded = Vec::new();
    expand_into(&mut expanded, words, 0)?;
    Ok(expanded)
}

fn expand_into(expanded: &mut Vec<OsString>, words: &[OsString], nesting: usize) -> Result<()> {
    for word in words {
        match word.as_bytes().strip_prefix(b"@").and_then(|name| std::fs::read(OsStr::from_bytes(name)).ok()) {
            Some(text) => {
                ensure!(nesting < MAX_NESTING, "the response file {} includes itself", word.display());
                expand_into(expanded, &split(text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&text)), nesting + 1)?;
            }
            None => expanded.push(word.clone()),
        }
    }
    Ok(())
}

/// Unlike a shell's, this syntax has no comments, and a backslash escapes any byte even inside quotes.
fn split(text: &[u8]) -> Vec<OsString> {
    let (mut words, mut word, mut open_quote) = (Vec::new(), None::<Vec<u8>>, None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        if open_quote.is_none() && byte.is_ascii_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match byte {
            b'\\' => word.push(bytes.next().unwrap_or(byte)),
            b'"' | b'\'' if open_quote.is_none() => open_quote = Some(byte),
            _ if open_quote == Some(byte) => open_quote = None,
            _ => word.push(byte),
        }
    }
    words.into_iter().chain(word).map(OsString::from_vec).collect()
}

pub fn quote(words: &[OsString]) -> Vec<u8> {
    let mut text = Vec::new();
    for word in words {
        text.push(b'"');
        for &byte in word.as_encoded_bytes() {
            if matches!(byte, b'"' | b'\\') {
                text.push(b'\\');
            }
            text.push(byte);
        }
        text.extend(b"\"\n");
    }
    text
}
