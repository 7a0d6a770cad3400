//! Works out which archive members the linker will take, and whose definition each symbol will get.
//!
//! A derivative must be that of the function which the program really calls, so this follows the linkers' rules.
//! `confirmation.rs` has the linker check the result.

use adcc::linker::command::LinkCommand;
use adcc::linker::inputs::{Inputs, ObjectId, Step};
use adcc::linker::object::{Object, Role, Strength, Symbol};
use adcc_pass::Foreign;
use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

/// A file without bitcode that defines one of these is a C library, or stands in for part of one, as the runtimes of
/// the sanitizers and of Rust do.
const SIGNS_OF_C_LIBRARY: [&str; 3] = ["sin", "malloc", "__udivti3"];

/// The one point on which linkers disagree.
#[derive(Clone, Copy, PartialEq)]
pub enum ArchiveSearch {
    /// gold: an archive serves only the files before it, and those in its group.
    InOrder,
    /// GNU ld: the same, and it also takes a member that has the value of a common symbol.
    InOrderForCommons,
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
    c_library: OnceCell<HashSet<ObjectId>>,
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
            c_library: OnceCell::new(),
        };
        resolution.follow(&inputs.steps);
        resolution
    }

    /// The definition in one of the output's own objects.
    pub fn definition(&self, symbol: &str) -> Option<Definition> {
        self.definitions.get(symbol).copied().filter(|definition| definition.strength != Strength::Shared)
    }

    /// Whether `--wrap`, `--defsym` or a script makes references to this symbol lead elsewhere.
    pub fn is_redirected(&self, symbol: &str) -> bool {
        self.command.redirected.iter().chain(&self.inputs.assigned).any(|redirected| redirected == symbol)
    }

    /// Whether only an archive member that is not taken defines this symbol.
    pub fn is_left_in_archive(&self, symbol: &str) -> bool {
        self.offers.contains_key(symbol) && !self.definitions.contains_key(symbol)
    }

    pub fn is_defined(&self, symbol: &str) -> bool {
        self.definitions.contains_key(symbol)
    }

    pub fn is_unresolved(&self, symbol: &str) -> bool {
        self.wanted.contains(symbol)
    }

    pub fn taken_objects(&self) -> impl Iterator<Item = (ObjectId, &'a Object)> {
        self.taken.iter().map(|&id| (id, &self.inputs.objects[id]))
    }

    /// Whether a symbol comes from somewhere else than a C library.
    pub fn is_programs_own(&self, symbol: &str) -> bool {
        let chosen = self.definitions.get(symbol);
        self.is_redirected(symbol) || chosen.is_some_and(|chosen| !self.in_c_library().contains(&chosen.object))
    }

    fn in_c_library(&self) -> &HashSet<ObjectId> {
        let objects = &self.inputs.objects;
        let is_telling = |id: ObjectId| {
            objects[id].records.is_empty() && objects[id].defined_names().any(|name| SIGNS_OF_C_LIBRARY.contains(&name))
        };
        let files = self.inputs.steps.iter().filter_map(|step| match *step {
            Step::Take(id) | Step::TakeIfNeeded(id) => Some(id..id + 1),
            Step::Search(ref members) => Some(members.clone()),
            Step::StartGroup | Step::EndGroup => None,
        });
        self.c_library.get_or_init(|| files.filter(|members| members.clone().any(is_telling)).flatten().collect())
    }

    pub fn foreign(&self) -> Foreign {
        let is_foreign = |name: &&str| {
            let object = &self.inputs.objects[self.definitions[name].object];
            self.is_programs_own(name) && (object.has_foreign_code() || self.is_redirected(name))
        };
        let definitions = self.definitions.keys().copied().filter(is_foreign).map(str::to_owned).collect();
        let has_open_mpi = self.definitions.contains_key("ompi_mpi_comm_world");
        Foreign { references: self.foreign_references(), definitions, has_open_mpi }
    }

    /// The symbols that code without bitcode may refer to, in this link or at run time.
    fn foreign_references(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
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
        let object = &self.inputs.objects[id];
        let fills_common = |symbol: &Symbol| {
            symbol.role == Role::Definition(Strength::Strong)
                && self.definitions.get(&*symbol.name).is_some_and(|known| known.strength == Strength::Common)
        };
        !self.is_taken[id]
            && (object.defined_names().any(|name| self.wanted.contains(name))
                || (self.search == ArchiveSearch::InOrderForCommons && object.symbols().iter().any(fills_common)))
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
