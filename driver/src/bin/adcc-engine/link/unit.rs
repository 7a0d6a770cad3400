//! Reads one source file's bitcode, and decides what each of its definitions is to the linked program.

use super::resolution::Resolution;
use crate::llvm::{self, Bodies, Global, Kind};
use crate::plugin::locals::{self, SHARED_STATE_ATTRIBUTE};
use adcc::cache::compiled::Key;
use adcc::linker::inputs::ObjectId;
use adcc::linker::object::Strength;
use adcc::section::{self, StoredRecord, UnitId};
use adcc_pass::ENTRY_ATTRIBUTE;
use anyhow::{Context as _, Result};
use inkwell::context::Context;
use inkwell::module::{Linkage, Module};

#[derive(Clone, Copy, PartialEq, Hash)]
enum Fate {
    /// The program holds this very thing, and link-time code must refer to it.
    Original,
    /// No object holds it, as when it was inlined everywhere. Link-time code brings its own if it needs one.
    Copy,
    /// The linker prefers another definition, or the engine a rule.
    Overridden,
}

/// Until the units are joined, an original has the linkage `weak_odr`, and nothing else has.
pub const ORIGINAL: Linkage = Linkage::WeakODR;

pub struct Unit<'ctx> {
    pub id: UnitId,
    pub object: ObjectId,
    pub module: Module<'ctx>,
    pub rules: Vec<Global<'ctx>>,
    /// Of all that the module now holds.
    pub key: Key,
}

impl<'ctx> Unit<'ctx> {
    pub fn read(
        context: &'ctx Context,
        resolution: &Resolution<'_>,
        object: ObjectId,
        record: &StoredRecord<'static>,
        prefers_source: bool,
    ) -> Result<Self> {
        let module = record
            .checked_bitcode()
            .and_then(|bitcode| llvm::read_bitcode(bitcode, context, Bodies::Read).context(section::DAMAGED))
            .with_context(|| resolution.inputs.objects[object].name.clone())?;
        llvm::strip_for_import(&module);
        for list in ["llvm.used", "llvm.compiler.used"] {
            Global::named(&module, list).into_iter().for_each(Global::erase);
        }

        let globals = Global::all(&module);
        let rules = globals.iter().copied().filter(|&global| locals::is_rule(global)).collect();
        let judge = Judge { resolution, object, unit: record.id, prefers_source };
        let is_ordinary = |global: &Global<'_>| !global.is_declaration() && global.linkage() != Linkage::Appending;
        let fates: Vec<_> =
            globals.into_iter().filter(is_ordinary).map(|global| (global, judge.fate(global))).collect();
        let key = Key::of(&(record.id, Vec::from_iter(fates.iter().map(|&(_, fate)| fate))));
        for (global, fate) in fates {
            apply(fate, global, record.id);
        }
        Ok(Self { id: record.id, object, module, rules, key })
    }
}

struct Judge<'a> {
    resolution: &'a Resolution<'a>,
    object: ObjectId,
    unit: UnitId,
    prefers_source: bool,
}

impl Judge<'_> {
    fn fate(&self, global: Global<'_>) -> Fate {
        match global.kind() {
            _ if locals::is_rule(global) => Fate::Copy,
            // An alias needs the body that it stands for.
            Kind::Alias if global.mentions().globals.iter().any(|&it| self.fate(it) == Fate::Overridden) => {
                Fate::Overridden
            }
            _ if global.is_local() => self.fate_of_local(global),
            // Which body it stands for only shows at run time.
            Kind::Ifunc => Fate::Overridden,
            _ => self.fate_of_symbol(global),
        }
    }

    fn fate_of_local(&self, local: Global<'_>) -> Fate {
        let has_alias = || self.resolution.definition(&self.unit.alias_of(&local.symbol())).is_some();
        // A table of labels belongs to one copy of its function.
        let holds_labels = || local.kind() == Kind::Variable && local.mentions().has_label_address;
        let is_original = local.has_attribute(SHARED_STATE_ATTRIBUTE) || has_alias() && !holds_labels();
        if is_original { Fate::Original } else { Fate::Copy }
    }

    /// The true routines of BLAS and LAPACK report bad arguments to `xerbla` under their own names. Their rules need the rest
    /// of the library.
    fn gives_way_to_rule(&self, function: Global<'_>, symbol: &str) -> bool {
        let Some(mut routines) = adcc_pass::routines_behind(symbol).filter(|_| !self.prefers_source) else {
            return false;
        };
        let (mentioned, name) =
            (function.mentions().globals, symbol.split('_').next().unwrap_or_default().to_uppercase());
        let is_name = |text: Vec<u8>| text.split(|byte| !byte.is_ascii_alphanumeric()).next() == Some(name.as_bytes());
        mentioned.iter().any(|it| it.name().starts_with("xerbla_"))
            && mentioned.iter().filter(|it| it.kind() == Kind::Variable).filter_map(|it| it.bytes()).any(is_name)
            && routines.all(|it| self.resolution.is_defined(&it) || self.resolution.is_left_in_archive(&it))
    }

    fn fate_of_symbol(&self, global: Global<'_>) -> Fate {
        let (symbol, linkage) = (global.symbol(), global.linkage());
        if self.resolution.is_redirected(&symbol) || self.gives_way_to_rule(global, &symbol) {
            return Fate::Overridden;
        }
        if global.has_attribute(ENTRY_ATTRIBUTE) {
            return Fate::Original;
        }
        let Some(chosen) = self.resolution.definition(&symbol) else {
            return match linkage {
                Linkage::AvailableExternally | Linkage::LinkOnceAny | Linkage::LinkOnceODR => Fate::Copy,
                // A tool such as objcopy has hidden or renamed the symbol.
                _ => Fate::Overridden,
            };
        };
        let is_chosen = match linkage {
            // An inline body stands in for a definition that has no bitcode.
            Linkage::AvailableExternally => self.resolution.inputs.objects[chosen.object].records.is_empty(),
            // The language promises that all the weak definitions are the same.
            Linkage::LinkOnceODR | Linkage::WeakODR => chosen.strength != Strength::Strong,
            Linkage::External => chosen.object == self.object,
            _ => {
                let object = &self.resolution.inputs.objects[self.object];
                chosen.object == self.object
                    && chosen.strength != Strength::Strong
                    && !object.keeps_apart(&symbol, &self.unit.alias_of(&symbol))
            }
        };
        if is_chosen { Fate::Original } else { Fate::Overridden }
    }
}

fn apply(fate: Fate, global: Global<'_>, unit: UnitId) {
    global.leave_comdat();
    if global.is_local() && !locals::is_rule(global) && !global.has_attribute(SHARED_STATE_ATTRIBUTE) {
        global.make_constant();
    }
    match fate {
        Fate::Original if global.is_local() => {
            global.set_name(&unit.alias_of(&global.symbol()));
            global.value().set_linkage(ORIGINAL);
            global.hide();
        }
        Fate::Original => global.value().set_linkage(ORIGINAL),
        Fate::Copy if locals::is_rule(global) => global.value().set_linkage(Linkage::Internal),
        Fate::Copy => {}
        Fate::Overridden => global.drop_definition(),
    }
}
