//! Reads the linker's command line, as far as it decides which definition each symbol gets.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// The options whose value may be the next word, which is then no input file.
#[rustfmt::skip]
const OPTIONS_WITH_VALUE: &[&str] = &[
    "F", "L", "Map", "R", "T", "audit", "auxiliary", "b", "defsym", "dependency-file", "dynamic-linker",
    "dynamic-list", "e", "entry", "exclude-libs", "f", "filter", "format", "h", "just-symbols", "l", "library",
    "library-path", "m", "mllvm", "o", "out-implib", "output", "plugin", "plugin-opt", "require-defined",
    "retain-symbols-file", "rpath", "rpath-link", "script", "soname", "sysroot", "trace-symbol", "u", "undefined",
    "version-script", "wrap", "y", "z",
];

/// Their value may follow with no `=`, as in `-lm`.
const JOINED_OPTIONS: &[&str] = &["L", "T", "l", "u"];

/// The switches that apply to the inputs after them.
#[derive(Clone, Copy, Default)]
pub struct Mode {
    pub only_static: bool,
    pub whole_archive: bool,
    pub as_needed: bool,
}

pub enum Argument {
    File(PathBuf),
    /// What follows `-l`.
    Library(OsString),
    StartGroup,
    EndGroup,
    /// The objects up to `EndLibrary` are linked like the members of an archive.
    StartLibrary,
    EndLibrary,
}

pub struct Placed {
    pub argument: Argument,
    pub mode: Mode,
    /// The index of the word after it.
    pub end: usize,
}

#[derive(Default)]
pub struct LinkCommand {
    pub arguments: Vec<Placed>,
    pub library_folders: Vec<PathBuf>,
    pub sysroot: PathBuf,
    /// Symbols that are looked for though no object refers to them.
    pub undefined: Vec<String>,
    /// Symbols that the linker sends somewhere other than their definition.
    pub redirected: Vec<String>,
    pub dependency_file: Option<PathBuf>,
    /// The linker looks in no folder of its own.
    pub has_only_given_folders: bool,
    /// The output is an object for a later link.
    pub is_partial: bool,
    /// Code outside this link can refer to the output's symbols.
    pub exports_symbols: bool,
}

impl LinkCommand {
    pub fn parse(words: &[OsString]) -> Self {
        let mut command = Self::default();
        let (mut mode, mut saved_modes) = (Mode::default(), Vec::new());
        let mut rest = words.iter();
        while let Some(word) = rest.next() {
            let argument = match split_option(word) {
                None => Some(Argument::File(word.into())),
                Some((name, value)) if OPTIONS_WITH_VALUE.contains(&name) => {
                    let value = value.or_else(|| rest.next().map(OsString::as_os_str));
                    value.and_then(|value| command.read_option(name, value))
                }
                Some((name, _)) => command.read_switch(name, &mut mode, &mut saved_modes),
            };
            let end = words.len() - rest.len();
            command.arguments.extend(argument.map(|argument| Placed { argument, mode, end }));
        }
        command
    }

    fn read_option(&mut self, name: &str, value: &OsStr) -> Option<Argument> {
        let text = value.to_string_lossy();
        match name {
            "l" | "library" => return Some(Argument::Library(value.into())),
            "T" | "script" => return Some(Argument::File(value.into())),
            "L" | "library-path" => self.library_folders.push(value.into()),
            "dependency-file" => self.dependency_file = Some(value.into()),
            "sysroot" => self.sysroot = value.into(),
            "e" | "entry" | "u" | "undefined" | "require-defined" => self.undefined.push(text.into()),
            "wrap" | "defsym" => self.redirected.extend(text.split('=').next().map(str::to_owned)),
            _ => {}
        }
        None
    }

    fn read_switch(&mut self, name: &str, mode: &mut Mode, saved_modes: &mut Vec<Mode>) -> Option<Argument> {
        match name {
            "(" | "start-group" => return Some(Argument::StartGroup),
            ")" | "end-group" => return Some(Argument::EndGroup),
            "start-lib" => return Some(Argument::StartLibrary),
            "end-lib" => return Some(Argument::EndLibrary),
            "Bstatic" | "dn" | "non_shared" | "static" => mode.only_static = true,
            "Bdynamic" | "call_shared" | "dy" => mode.only_static = false,
            "whole-archive" | "no-whole-archive" => mode.whole_archive = name == "whole-archive",
            "as-needed" | "no-as-needed" => mode.as_needed = name == "as-needed",
            "push-state" => saved_modes.push(*mode),
            "pop-state" => *mode = saved_modes.pop().unwrap_or(*mode),
            "nostdlib" => self.has_only_given_folders = true,
            "Ur" | "i" | "r" | "relocatable" => self.is_partial = true,
            "Bshareable" | "E" | "export-dynamic" | "shared" => self.exports_symbols = true,
            _ => {}
        }
        None
    }
}

/// An option's name without its dashes, and the value in the same word. Linkers take long options with one dash too.
fn split_option(word: &OsStr) -> Option<(&str, Option<&OsStr>)> {
    let after_dash = word.as_bytes().strip_prefix(b"-")?;
    let body = after_dash.strip_prefix(b"-").unwrap_or(after_dash);
    let mut halves = body.splitn(2, |&byte| byte == b'=');
    let name = halves.next().and_then(|name| str::from_utf8(name).ok()).unwrap_or_default();
    let joined = JOINED_OPTIONS.iter().find(|letter| after_dash.starts_with(letter.as_bytes()));
    match joined {
        Some(letter) if after_dash.len() > 1 && (name == *letter || !OPTIONS_WITH_VALUE.contains(&name)) => {
            Some((letter, Some(OsStr::from_bytes(&after_dash[1..]))))
        }
        _ => Some((name, halves.next().map(OsStr::from_bytes))),
    }
}
