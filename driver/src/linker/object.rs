//! One object, archive member or shared library: its symbols, and the records that adcc left in it.

use crate::section::{self, StoredRecord};
use anyhow::{Context, Result};
use object::elf::{DT_NEEDED, DT_RPATH, DT_RUNPATH};
use object::read::elf::Dyn;
use object::{Object as _, ObjectKind, ObjectSection, ObjectSymbol, SymbolKind, SymbolScope};
use std::borrow::Cow;
use std::cell::OnceCell;
use std::path::{Path, PathBuf};

pub const BITCODE_MAGIC: &[u8] = b"BC\xC0\xDE";

/// A stronger definition replaces a weaker one. Among equals the first stays.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    Shared,
    Weak,
    Common,
    Strong,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Definition(Strength),
    Reference,
    /// Takes no member out of an archive.
    WeakReference,
}

pub struct Symbol {
    pub name: Cow<'static, str>,
    pub role: Role,
    pub is_hidden: bool,
}

pub struct Object {
    /// As linkers print it: `libmodel.a(step.o)`.
    pub name: String,
    pub records: Vec<StoredRecord<'static>>,
    /// What `-flto` makes in place of ELF. It has no records or symbols until `describe` gives it some.
    pub bitcode: Option<&'static [u8]>,
    elf: Option<object::File<'static>>,
    symbols: OnceCell<Vec<Symbol>>,
}

impl Object {
    /// `None` for anything else than an object, which is the linker's to judge.
    pub fn read(name: String, bytes: &'static [u8]) -> Result<Option<Self>> {
        let mut object = Self { name, records: Vec::new(), bitcode: None, elf: None, symbols: OnceCell::new() };
        if bytes.starts_with(BITCODE_MAGIC) {
            object.bitcode = Some(bytes);
            return Ok(Some(object));
        }
        let Ok(elf) = object::File::parse(bytes) else { return Ok(None) };
        if let Some(section) = elf.section_by_name(section::NAME) {
            object.read_records(section.data().context(section::DAMAGED).context(object.name.clone())?)?;
        }
        object.elf = Some(elf);
        Ok(Some(object))
    }

    /// Gives bitcode what only LLVM can read from it.
    pub fn describe(&mut self, section: &'static [u8], symbols: Vec<Symbol>) -> Result<()> {
        self.symbols = symbols.into();
        self.read_records(section)
    }

    fn read_records(&mut self, section: &'static [u8]) -> Result<()> {
        self.records = StoredRecord::all_in(section).with_context(|| self.name.clone())?;
        Ok(())
    }

    pub fn has_entries(&self) -> bool {
        self.records.iter().any(|record| record.entries().next().is_some())
    }

    /// Whether it has entries to define, or to check.
    pub fn needs_link_step(&self) -> bool {
        self.has_entries() || self.records.iter().any(|record| !record.outcome.tentative.is_empty())
    }

    pub fn section(&self, name: &str) -> Option<&'static [u8]> {
        self.elf.as_ref()?.section_by_name(name)?.data().ok()
    }

    pub fn is_shared_library(&self) -> bool {
        self.elf.as_ref().is_some_and(|elf| elf.kind() == ObjectKind::Dynamic)
    }

    /// For a shared library: the names of the libraries that it needs, and the folders that it names for them.
    pub fn dependencies(&self) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let Some(object::File::Elf64(elf)) = &self.elf else { return Default::default() };
        let (endian, sections) = (elf.endian(), elf.elf_section_table());
        let Ok(Some((entries, names))) = sections.dynamic(endian, elf.data()) else { return Default::default() };
        let names = sections.strings(endian, elf.data(), names).unwrap_or_default();
        let texts = |tags: &'static [u32]| {
            let tagged = entries.iter().filter(move |it| it.tag32(endian).is_some_and(|tag| tags.contains(&tag)));
            tagged.filter_map(move |entry| entry.string(endian, names).ok()).map(String::from_utf8_lossy)
        };
        let origin = Path::new(&self.name).with_file_name(".").display().to_string();
        let lists =
            texts(&[DT_RUNPATH, DT_RPATH]).map(|it| it.replace("${ORIGIN}", &origin).replace("$ORIGIN", &origin));
        let folders = lists.flat_map(|list| Vec::from_iter(std::env::split_paths(&list))).collect();
        (texts(&[DT_NEEDED]).map(|name| PathBuf::from(&*name)).collect(), folders)
    }

    /// Whether some of its code has no bitcode. `ld -r` can join such code with adcc's.
    pub fn has_foreign_code(&self) -> bool {
        let source_files = self.elf.iter().flat_map(|elf| elf.symbols()).filter(|s| s.kind() == SymbolKind::File);
        self.records.is_empty() || source_files.count() > self.records.len()
    }

    /// Its global symbols.
    pub fn symbols(&self) -> &[Symbol] {
        self.symbols.get_or_init(|| {
            let Some(elf) = &self.elf else { return Vec::new() };
            let is_shared = self.is_shared_library();
            let table = if is_shared { elf.dynamic_symbols() } else { elf.symbols() };
            table.filter_map(|symbol| elf_symbol(&symbol, is_shared)).collect()
        })
    }

    /// Whether it defines two symbols at different places, as when `ld -r` has chosen among weak definitions.
    pub fn keeps_apart(&self, one: &str, other: &str) -> bool {
        let place = |name| self.elf.as_ref()?.symbol_by_name(name).map(|symbol| (symbol.section(), symbol.address()));
        place(one).zip(place(other)).is_some_and(|(one, other)| one != other)
    }

    pub fn defined_names(&self) -> impl Iterator<Item = &str> {
        self.symbols().iter().filter(|symbol| matches!(symbol.role, Role::Definition(_))).map(|symbol| &*symbol.name)
    }
}

fn elf_symbol(symbol: &object::Symbol<'static, '_>, is_shared: bool) -> Option<Symbol> {
    let role = match (symbol.is_undefined(), symbol.is_weak()) {
        _ if symbol.is_local() => return None,
        (true, false) => Role::Reference,
        (true, true) => Role::WeakReference,
        (false, _) if is_shared => Role::Definition(Strength::Shared),
        (false, _) if symbol.is_common() => Role::Definition(Strength::Common),
        (false, true) => Role::Definition(Strength::Weak),
        (false, false) => Role::Definition(Strength::Strong),
    };
    // The default version of a symbol, `name@@VERSION`, is what its plain name means.
    let name = symbol.name_bytes().ok()?;
    let name = String::from_utf8_lossy(&name[..name.windows(2).position(|pair| pair == b"@@").unwrap_or(name.len())]);
    Some(Symbol { name, role, is_hidden: symbol.scope() == SymbolScope::Linkage })
}
