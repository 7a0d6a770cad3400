//! Identifiers: as close to the user's as C allows, and never two alike where both are visible.

use super::library;
use crate::ir::{Map, Set, Value, base_name};

pub fn is_identifier(name: &str) -> bool {
    let is_letter = |letter: char| letter.is_ascii_alphabetic() || letter == '_';
    name.starts_with(is_letter) && name.chars().all(|letter| is_letter(letter) || letter.is_ascii_digit())
}

fn identifier(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("_");
    if is_identifier(&name) { name } else { format!("v{name}") }
}

/// A name for a symbol that no other file sees.
pub fn suggestion(symbol: Value) -> String {
    let name = symbol.name();
    let mut parts = name.split('.').map(|part| part.to_owned());
    let first = parts.next().unwrap_or_default();
    let first = base_name(&first).or(crate::ir::fortran_name(&first).map(str::to_owned)).unwrap_or(first);
    // The engine's copies have numbers in their names, which tell a reader nothing.
    let rest = parts.map(|part| part.trim_end_matches(|letter: char| letter.is_ascii_digit()).to_owned());
    identifier(&[first].into_iter().chain(rest).collect::<Vec<_>>().join("_"))
}

#[derive(Default)]
pub struct Names {
    taken: Set<String>,
    /// For each stem, a number below which all are taken.
    numbers: Map<String, usize>,
}

impl Names {
    pub fn reserve(&mut self, name: &str) {
        self.taken.insert(name.to_owned());
    }

    pub fn release(&mut self, name: &str) {
        self.taken.remove(name);
    }

    pub fn is_free(&self, name: &str) -> bool {
        !self.taken.contains(name) && !library::is_reserved(name)
    }

    /// The stem with the next number after it.
    pub fn numbered(&mut self, stem: &str) -> String {
        loop {
            let number = self.numbers.entry(stem.to_owned()).or_default();
            *number += 1;
            let name = format!("{stem}{number}");
            if self.is_free(&name) {
                self.reserve(&name);
                return name;
            }
        }
    }

    pub fn fresh(&mut self, wish: &str) -> String {
        let name = identifier(wish);
        if !self.is_free(&name) {
            let stem = if library::is_reserved(&format!("{name}_1")) {
                format!("v_{}_", name.to_lowercase())
            } else {
                format!("{name}_")
            };
            return self.numbered(&stem);
        }
        self.reserve(&name);
        name
    }

    /// The next function numbers its variables afresh.
    pub fn restart(&mut self) {
        self.numbers.clear();
    }
}
