//! What a subprogram's own declarations say of its names.

use super::Result;
use super::statement::{self, Kind, Statement};
use super::text::{self, group, sides, split};
use super::units::{Unit, UnitId};
use std::collections::BTreeMap;

#[derive(Clone, Default, PartialEq, Eq)]
pub enum Class {
    #[default]
    Variable,
    /// A function's own result.
    Result,
    /// With its place among the subprogram's parameters, and its value.
    Parameter(usize, String),
    /// Declared EXTERNAL.
    External,
    Intrinsic,
    /// A procedure by use alone.
    Called,
    Nested(UnitId),
}

#[derive(Clone, Default)]
pub struct Symbol {
    pub class: Class,
    pub declared_type: Option<String>,
    /// Lower and upper.
    pub bounds: Vec<(String, String)>,
    pub is_dummy: bool,
    pub is_function: bool,
    pub is_equivalenced: bool,
}

#[derive(Clone, Default)]
pub struct Implicit {
    pub letters: BTreeMap<char, String>,
    pub is_none: bool,
}

impl Implicit {
    pub fn type_of(&self, name: &str) -> String {
        let first = name.chars().next().unwrap_or_default();
        let default = if ('I'..='N').contains(&first) { "integer" } else { "real" };
        self.letters.get(&first).map_or(default, String::as_str).to_owned()
    }

    fn read(&mut self, statement: &Statement) -> Result<()> {
        if statement.text == "NONE" {
            *self = Implicit { letters: BTreeMap::new(), is_none: true };
            return Ok(());
        }
        for rule in split(&statement.text, ',') {
            let Some((ty, (ranges, _))) = statement::type_of(rule).and_then(|(ty, rest)| Some((ty, group(rest)?)))
            else {
                return statement.position.error("IMPLICIT takes types, each with its letters in parentheses");
            };
            for (first, last) in
                split(ranges, ',').into_iter().filter_map(|it| it.chars().next().zip(it.chars().last()))
            {
                self.letters.extend((first..=last).map(|letter| (letter, ty.clone())));
            }
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Declared {
    pub symbols: BTreeMap<String, Symbol>,
    pub implicit: Implicit,
}

impl Declared {
    pub fn symbol(&mut self, name: &str) -> &mut Symbol {
        self.symbols.entry(name.to_owned()).or_default()
    }

    /// `NAME(bounds)*length`
    fn entity(&mut self, entity: &str, ty: Option<&str>) -> Option<&mut Symbol> {
        let (name, rest) = text::name(entity)?;
        let (early_length, rest) = statement::length(rest);
        let (bounds, rest) = group(rest).unwrap_or(("", rest));
        let symbol = self.symbol(name);
        symbol.bounds.extend(split(bounds, ',').into_iter().map(|dimension| match split(dimension, ':')[..] {
            [lower, upper] => (lower.to_owned(), upper.to_owned()),
            _ => ("1".to_owned(), dimension.to_owned()),
        }));
        if let Some(ty) = ty {
            let length = [early_length, statement::length(rest).0].concat();
            let base = if length.is_empty() { ty } else { ty.split(['*', '(']).next().unwrap_or(ty) };
            symbol.declared_type = Some([base, &length].concat());
        }
        Some(symbol)
    }

    /// The lists of objects in DATA, and those in an old-style initialisation, stand outside the slashes.
    fn objects(list: &str) -> Vec<&str> {
        split(list, '/').into_iter().step_by(2).flat_map(|objects| split(objects, ',')).collect()
    }

    fn initialised(&mut self, object: &str) {
        match (text::name(object), group(object)) {
            (Some((name, _)), _) => _ = self.symbol(name),
            (_, Some((items, _))) => split(items, ',')
                .into_iter()
                .take_while(|item| sides(item).is_none())
                .for_each(|item| self.initialised(item)),
            _ => {}
        }
    }

    fn read(&mut self, statement: &Statement, keyword: &str) -> Result<()> {
        let in_groups =
            || split(&statement.text, ',').into_iter().filter_map(group).flat_map(|(list, _)| split(list, ','));
        match keyword {
            "implicit" => self.implicit.read(statement)?,
            "namelist" => {}
            "parameter" => {
                for (name, value) in in_groups().filter_map(sides) {
                    let place = self.symbols.values().filter(|it| matches!(it.class, Class::Parameter(..))).count();
                    self.symbol(name).class = Class::Parameter(place, value.to_owned());
                }
            }
            "equivalence" => {
                in_groups().filter_map(text::name).for_each(|(name, _)| self.symbol(name).is_equivalenced = true)
            }
            _ => {
                let is_type = !["dimension", "common", "save", "external", "intrinsic"].contains(&keyword);
                for entity in Declared::objects(&statement.text) {
                    match (self.entity(entity, is_type.then_some(keyword)), keyword) {
                        (Some(symbol), "external") => symbol.class = Class::External,
                        (Some(symbol), "intrinsic") => symbol.class = Class::Intrinsic,
                        _ => {}
                    }
                }
            }
        }
        Ok(())
    }

    pub fn of(unit: &Unit, inherited: Implicit) -> Result<Declared> {
        let mut declared = Declared { symbols: BTreeMap::new(), implicit: inherited };
        let Some(header) = unit.header() else { return Ok(declared) };
        if header.keyword == "function" {
            *declared.symbol(&header.name) =
                Symbol { class: Class::Result, declared_type: header.ty.clone(), ..Symbol::default() };
        }
        let entries = unit.statements().filter(|statement| statement.kind == Kind::Entry);
        let of_entries = entries.flat_map(|entry| text::mentions(&entry.text).into_iter().skip(1)).map(|it| it.name);
        for dummy in header.dummies.iter().map(String::as_str).chain(of_entries).filter(|dummy| *dummy != "*") {
            declared.symbol(dummy).is_dummy = true;
        }
        for statement in unit.declarations.iter().chain(&unit.data_and_formats) {
            match &statement.kind {
                Kind::Declaration(keyword) => declared.read(statement, keyword)?,
                Kind::Data => Declared::objects(&statement.text["data".len()..])
                    .into_iter()
                    .for_each(|it| declared.initialised(it)),
                _ => {}
            }
        }
        Ok(declared)
    }
}
