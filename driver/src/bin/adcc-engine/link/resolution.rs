//! Works out which archive members the linker will take, and whose definition each symbol will get.
//!
//! A derivative must be that of the function which the program really calls, so this follows the linkers' rules.

use adcc::linker::command::LinkCommand;
use adcc::linker::inputs::{Inputs, ObjectId, Step};
use adcc::linker::object::{Object, Role, Strength};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// The one point on which linkers disagree.
#[derive(Clone, Copy, PartialEq)]
pub enum ArchiveSearch {
    /// GNU ld and gold: an archive serves only the files before it, and those in its group.
    InOrder,
    /// lld and mold: the first archive that offers a symbol serves any file.
    Remembering,
}

#[derive(Clone, Copy)]
pub struct Definition {
    pub object: ObjectId,
    pub strength: Strength,
}

pub struct Resolution<'a> {
    pub inputs: &'a Inputs,
    /// In the order in which the linker takes them.
    pub taken: Vec<ObjectId>,
    command: &'a LinkCommand,
    search: ArchiveSearch,
    is_taken: Vec<bool>,
    definitions: HashMap<&'a str, Definition>,
    wanted: HashSet<&'a str>,
    /// The first archive member that defines each symbol.
    offers: HashMap<&'a str, ObjectId>,
}

impl<'a> Resolution<'a> {
    pub fn new(command: &'a LinkCommand, inputs: &'a Inputs, search: ArchiveSearch) -> Self {
        let mut resolution = Self {
            inputs,
            taken: Vec::new(),
            command,
            search,
            is_taken: vec![false; inputs.objects.len()],
            definitions: HashMap::new(),
            wanted: command.undefined.iter().map(String::as_str).collect(),
            offers: HashMap::new(),
        };
        resolution.follow(&inputs.steps);
        resolution
    }

    /// The definition in one of the output's own objects.
    pub fn definition(&self, symbol: &str) -> Option<Definition> {
        self.definitions.get(symbol).copied().filter(|definition| definition.strength != Strength::Shared)
    }

    /// Whether `--wrap` or `--defsym` makes references to this symbol lead elsewhere.
    pub fn is_redirected(&self, symbol: &str) -> bool {
        self.command.redirected.iter().any(|redirected| redirected == symbol)
    }

    /// Whether only an archive member that is not taken defines this symbol.
    pub fn is_left_in_archive(&self, symbol: &str) -> bool {
        self.offers.contains_key(symbol) && !self.definitions.contains_key(symbol)
    }

    pub fn is_unresolved(&self, symbol: &str) -> bool {
        self.wanted.contains(symbol)
    }

    pub fn taken_objects(&self) -> impl Iterator<Item = (ObjectId, &'a Object)> {
        self.taken.iter().map(|&id| (id, &self.inputs.objects[id]))
    }

    /// The symbols that code without bitcode may refer to, in this link or at run time.
    pub fn foreign_references(&self) -> HashSet<String> {
        let mut names = HashSet::new();
        for (_, object) in self.taken_objects() {
            let is_foreign = object.has_foreign_code();
            let exposed = object.symbols().iter().filter(|symbol| match symbol.role {
                Role::Definition(Strength::Shared) => false,
                Role::Definition(_) => is_foreign || self.command.exports_symbols && !symbol.is_hidden,
                Role::Reference | Role::WeakReference => is_foreign,
            });
            names.extend(exposed.map(|symbol| symbol.name.to_string()));
        }
        names
    }

    fn follow(&mut self, steps: &[Step]) {
        let mut group_starts = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            match step {
                Step::StartGroup => group_starts.push(index + 1),
                Step::EndGroup => {
                    let group = &steps[group_starts.pop().unwrap_or(index)..index];
                    self.repeat(|resolution| group.iter().for_each(|step| resolution.apply(step)));
                }
                _ => self.apply(step),
            }
        }
    }

    fn apply(&mut self, step: &Step) {
        match *step {
            Step::Take(id) => self.take(id),
            Step::TakeIfNeeded(id) if self.search == ArchiveSearch::Remembering || self.is_needed(id) => self.take(id),
            Step::Search(ref members) => self.repeat(|resolution| resolution.search_archive(members.clone())),
            Step::TakeIfNeeded(_) | Step::StartGroup | Step::EndGroup => {}
        }
    }

    /// Runs `pass` until it takes nothing more.
    fn repeat(&mut self, pass: impl Fn(&mut Self)) {
        let mut taken_before = None;
        while taken_before.replace(self.taken.len()) != Some(self.taken.len()) {
            pass(self);
        }
    }

    fn search_archive(&mut self, members: Range<ObjectId>) {
        for id in members {
            for name in self.inputs.objects[id].defined_names() {
                self.offers.entry(name).or_insert(id);
            }
            if self.is_needed(id) {
                self.take(id);
            }
        }
    }

    fn is_needed(&self, id: ObjectId) -> bool {
        !self.is_taken[id] && self.inputs.objects[id].defined_names().any(|name| self.wanted.contains(name))
    }

    fn take(&mut self, object: ObjectId) {
        if std::mem::replace(&mut self.is_taken[object], true) {
            return;
        }
        self.taken.push(object);
        let symbols = self.inputs.objects[object].symbols();
        for symbol in symbols {
            if let Role::Definition(strength) = symbol.role {
                let known = self.definitions.entry(&symbol.name).or_insert(Definition { object, strength });
                if strength > known.strength {
                    *known = Definition { object, strength };
                }
                self.wanted.remove(&*symbol.name);
            }
        }
        for symbol in symbols.iter().filter(|symbol| symbol.role == Role::Reference) {
            if self.definitions.contains_key(&*symbol.name) {
                continue;
            }
            self.wanted.insert(&symbol.name);
            if let (ArchiveSearch::Remembering, Some(&member)) = (self.search, self.offers.get(&*symbol.name)) {
                self.take(member);
            }
        }
    }
}
