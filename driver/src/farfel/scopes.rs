//! What each name means, and which of its hosts' variables each unit needs.

use super::Result;
use super::declarations::{Class, Declared, Symbol};
use super::lists::{self, Step};
use super::statement::Kind;
use super::text::{self, Mention};
use super::units::{Form, Item, Unit, UnitId};
use std::collections::BTreeSet;

/// The subprogram that owns a name, and the name.
pub type SymbolId = (UnitId, String);

/// Follows the name of an outermost function, where it stands for the procedure rather than the result.
const ITSELF: &str = "()";

pub struct Program {
    pub units: Vec<Unit>,
    pub declared: Vec<Declared>,
    /// What the text of each unit mentions.
    pub mentioned: Vec<BTreeSet<SymbolId>>,
    /// The variables and dummy procedures of its hosts that each unit takes as arguments.
    pub shared: Vec<BTreeSet<SymbolId>>,
}

impl Program {
    pub fn new(units: Vec<Unit>) -> Result<Program> {
        let (mentioned, shared) = (vec![BTreeSet::new(); units.len()], vec![BTreeSet::new(); units.len()]);
        let mut program = Program { units, declared: Vec::new(), mentioned, shared };
        for id in 0..program.units.len() {
            program.declare(id)?;
        }
        // A host's own statements come first, since they decide what its nested subprograms see.
        let mut order: Vec<UnitId> = (0..program.units.len()).collect();
        let is_own_text = |id: UnitId| program.units[id].header().is_none() || program.units[id].is_statement_function;
        order.sort_by_key(|&id| program.hosts(id).find(|&host| !is_own_text(host)));
        for id in order {
            for text in program.texts(id)? {
                text::mentions(&text).into_iter().for_each(|mention| program.mention(id, mention));
            }
        }
        while (0..program.units.len()).rev().filter(|&id| program.share(id)).count() > 0 {}
        Ok(program)
    }

    /// A unit, and those around it from the inside out.
    pub fn hosts(&self, id: UnitId) -> impl Iterator<Item = UnitId> {
        std::iter::successors(Some(id), |&id| self.units[id].host)
    }

    pub fn subprogram_of(&self, id: UnitId) -> UnitId {
        self.hosts(id).find(|&host| self.units[host].header().is_some()).unwrap_or(id)
    }

    pub fn symbol(&self, (owner, name): &SymbolId) -> &Symbol {
        &self.declared[*owner].symbols[name]
    }

    pub fn type_of(&self, id: &SymbolId) -> String {
        self.symbol(id).declared_type.clone().unwrap_or_else(|| self.declared[id.0].implicit.type_of(&id.1))
    }

    fn declare(&mut self, id: UnitId) -> Result<()> {
        let unit = &self.units[id];
        let inherited = unit.host.map(|host| self.declared[host].implicit.clone()).unwrap_or_default();
        let mut declared = Declared::of(unit, inherited)?;
        if let Some((header, host)) = unit.header().zip(unit.host) {
            for (name, symbol) in declared.symbols.iter_mut().filter(|_| unit.is_statement_function) {
                symbol.declared_type =
                    self.find(host, name).and_then(|outer| self.symbol(&outer).declared_type.clone());
            }
            let outer = self.declared[host].symbol(&header.name);
            if outer.is_dummy || !outer.bounds.is_empty() || !matches!(outer.class, Class::Variable | Class::External) {
                return unit.position.error(format!("{} already means something else in the host", header.name));
            }
            outer.class = Class::Nested(id);
            if let Some(result) = declared.symbols.get_mut(&header.name) {
                result.declared_type = result.declared_type.take().or(outer.declared_type.clone());
            }
        } else if let Some(header) = unit.header().filter(|header| header.keyword == "function") {
            let itself = Symbol { class: Class::External, is_function: true, ..declared.symbols[&header.name].clone() };
            declared.symbols.insert([&header.name, ITSELF].concat(), itself);
        }
        self.declared.push(declared);
        Ok(())
    }

    /// The texts that end up in a unit: its statements, and the lists of the blocks that it holds.
    fn texts(&self, id: UnitId) -> Result<Vec<String>> {
        let (unit, mut texts) = (&self.units[id], Vec::new());
        for statement in unit.declarations.iter().chain(&unit.data_and_formats) {
            match &statement.kind {
                Kind::Declaration(keyword) if keyword == "implicit" => {}
                // Bounds and values are expressions, but an array that is being declared is not being called.
                Kind::Declaration(keyword) => texts.push(format!("{keyword},{}", statement.text).replace('(', ",")),
                _ => texts.push(statement.text.clone()),
            }
        }
        for item in &unit.body {
            match item {
                Item::Statement(entry) if entry.kind == Kind::Entry => texts.push(entry.text.replace('(', ",")),
                Item::Statement(statement) => texts.push(statement.text.clone()),
                Item::Block(block) => texts.extend(self.steps(*block)?.iter().flatten().flat_map(Step::texts)),
            }
        }
        let steps = self.steps(id)?;
        texts.extend(steps.iter().flatten().filter_map(Step::variable).map(|variable| variable.name.clone()));
        Ok(texts)
    }

    /// The seeds and the results of a block.
    pub fn steps(&self, id: UnitId) -> Result<[Vec<Step>; 2]> {
        match &self.units[id].form {
            Form::Block { open, close, .. } => Ok([lists::parse(open)?, lists::parse(close)?]),
            Form::Subprogram(_) => Ok(Default::default()),
        }
    }

    pub fn find(&self, unit: UnitId, name: &str) -> Option<SymbolId> {
        self.hosts(unit)
            .find(|&host| self.declared[host].symbols.contains_key(name))
            .map(|owner| (owner, name.to_owned()))
    }

    fn resolve(&self, unit: UnitId, mention: Mention) -> Option<SymbolId> {
        let found = self.find(unit, mention.name)?;
        Some(match self.units[found.0].host {
            _ if self.symbol(&found).class != Class::Result || !mention.has_arguments => found,
            Some(host) => (host, found.1),
            None => (found.0, found.1 + ITSELF),
        })
    }

    fn mention(&mut self, unit: UnitId, mention: Mention) {
        let id = self.resolve(unit, mention).unwrap_or_else(|| {
            let is_owner =
                |&host: &UnitId| self.units[host].header().is_some() && !self.units[host].is_statement_function;
            (self.hosts(unit).find(is_owner).unwrap_or(unit), mention.name.to_owned())
        });
        let symbol = self.declared[id.0].symbol(&id.1);
        if symbol.bounds.is_empty() && (mention.has_arguments || mention.follows_call) {
            symbol.is_function |= !mention.follows_call;
            if symbol.class == Class::Variable {
                symbol.class = Class::Called;
            }
        }
        self.note(unit, id);
    }

    /// A parameter brings along those that define it.
    fn note(&mut self, unit: UnitId, id: SymbolId) {
        if self.mentioned[unit].insert(id.clone())
            && let Class::Parameter(_, value) = &self.symbol(&id).class
        {
            let definition = format!("{},{value}", self.type_of(&id));
            let used: Vec<_> =
                text::mentions(&definition).into_iter().filter_map(|it| self.resolve(id.0, it)).collect();
            used.into_iter().for_each(|used| self.note(unit, used));
        }
    }

    /// The nested subprograms that a unit names.
    pub fn named_by(&self, unit: UnitId) -> impl Iterator<Item = UnitId> {
        self.mentioned[unit]
            .iter()
            .filter_map(|id| if let Class::Nested(nested) = self.symbol(id).class { Some(nested) } else { None })
    }

    pub fn blocks_in(&self, unit: UnitId) -> impl Iterator<Item = UnitId> {
        self.units[unit].body.iter().filter_map(|item| if let Item::Block(block) = item { Some(*block) } else { None })
    }

    /// Says whether the unit needs more than was known.
    fn share(&mut self, unit: UnitId) -> bool {
        let is_storage = |id: &&SymbolId| {
            self.symbol(id).is_dummy || matches!(self.symbol(id).class, Class::Variable | Class::Result)
        };
        let handed_on = self.named_by(unit).chain(self.blocks_in(unit)).flat_map(|inner| &self.shared[inner]);
        let needed = self.mentioned[unit].iter().filter(is_storage).chain(handed_on).filter(|id| id.0 != unit);
        let needed: BTreeSet<SymbolId> = needed.cloned().collect();
        std::mem::replace(&mut self.shared[unit], needed).len() < self.shared[unit].len()
    }

    /// The external name of a unit. No name of the user's has a `$`.
    pub fn external_name(&self, unit: UnitId) -> String {
        let name = |id: UnitId| self.units[id].header().map_or("BLOCK", |header| &header.name);
        match self.hosts(unit).last().filter(|&outermost| outermost != unit) {
            Some(outermost) => format!("{}${}${}", name(outermost), name(unit), unit - outermost),
            None => name(unit).to_owned(),
        }
    }

    /// What the output of a unit calls a symbol.
    pub fn name_in(&self, unit: UnitId, id: &SymbolId) -> String {
        let (name, symbol) = (id.1.trim_end_matches(ITSELF), self.symbol(id));
        match symbol.class {
            Class::Nested(nested) => format!("{name}$P{nested}"),
            Class::Result => format!("{name}${}", id.0),
            Class::External | Class::Intrinsic | Class::Called if !symbol.is_dummy => name.to_owned(),
            _ if self.find(unit, name).as_ref() == Some(id) => name.to_owned(),
            _ => format!("{name}${}", id.0),
        }
    }

    /// A text of `scope`, as it must be spelled in the output of `unit`.
    pub fn respell(&self, text: &str, scope: UnitId, unit: UnitId) -> String {
        text::rename(text, |mention| {
            self.resolve(scope, mention).map_or(mention.name.to_owned(), |id| self.name_in(unit, &id))
        })
    }
}
