//! Cuts a module into parts that are compiled apart, so that an edit of one function changes few of them.
//!
//! For that, no name and no cut may depend on code far away. A local symbol is named after its source function and
//! numbered only among its namesakes. The definitions are sorted by name, and a hash of the name decides whether a part
//! ends there. Small functions and literals are copied to each part that uses them, so that LLVM can inline them.

use crate::llvm::{self, Global, Kind};
use adcc::cache::compiled::Key;
use inkwell::module::{Linkage, Module};
use std::collections::{HashMap, HashSet};

/// In instructions. Starting clang costs as much as compiling some hundreds.
const USUAL_PART: usize = 4000;
const LARGEST_COPIED: usize = 100;
/// Up to here a module stays whole, and LLVM sees all of it.
const LARGEST_UNCUT: usize = 8000;

pub struct Part {
    pub bitcode: Vec<u8>,
    /// The symbols of the source functions that it was made from, and their instructions here.
    pub functions: Vec<(String, usize)>,
}

impl Part {
    fn of<'ctx>(module: &Module<'ctx>, definitions: &[Global<'ctx>]) -> Self {
        let source = |global: &Global<'_>| global.symbol().split('.').next().unwrap_or_default().to_owned();
        let functions = definitions.iter().map(|global| (source(global), global.instruction_count())).collect();
        Self { bitcode: module.write_bitcode_to_memory().as_slice().to_vec(), functions }
    }

    pub fn whole(module: &Module<'_>) -> Self {
        Self::of(module, &Global::all(module))
    }
}

/// A name without the numbers that LLVM adds to a copy, and without the checksum of its file.
fn stem(global: Global<'_>) -> String {
    let is_number =
        |word: &str| word.bytes().all(|byte| byte.is_ascii_digit() || (word.len() == 16 && byte.is_ascii_hexdigit()));
    let symbol = global.symbol();
    Vec::from_iter(symbol.split('.').filter(|word| !is_number(word) && *word != "adcc")).join(".")
}

/// `job` keeps the names apart from those of the link's other modules.
fn name_locals(definitions: &[Global<'_>], job: &str) {
    let locals = Vec::from_iter(definitions.iter().filter(|global| global.is_local()).map(|&it| (it, stem(it))));
    locals.iter().for_each(|(local, _)| local.set_name(""));
    let mut namesakes: HashMap<&str, usize> = HashMap::new();
    for (local, stem) in &locals {
        let number = namesakes.entry(stem).and_modify(|count| *count += 1).or_default();
        local.set_name(&format!("{stem}.{number}.{job}"));
    }
}

/// Whether each part can have its own, since nothing can tell them apart.
fn is_copied(global: Global<'_>) -> bool {
    match global.kind() {
        _ if global.linkage() == Linkage::AvailableExternally => true,
        Kind::Function if global.is_local() && !global.is_address_taken_function() => {
            let is_small = global.instruction_count() <= LARGEST_COPIED && !global.has_promise("noinline");
            is_small || global.has_promise("alwaysinline")
        }
        Kind::Variable => global.is_local() && global.is_constant() && global.has_no_identity(),
        _ => false,
    }
}

/// Whether something ties definitions together that `llvm::extract` does not know of.
fn is_tied(global: Global<'_>, mentions_label: bool) -> bool {
    matches!(global.kind(), Kind::Alias | Kind::Ifunc) || mentions_label || global.has_comdat()
}

/// Sorts the definitions, and cuts them where their names say.
fn groups<'ctx>(mut owned: Vec<Global<'ctx>>) -> Vec<Vec<Global<'ctx>>> {
    owned.sort_by_cached_key(|global| global.name());
    let ends_part =
        |global: &Global<'_>| (Key::of(&global.name()).0 % USUAL_PART as u128) < global.instruction_count() as u128;
    owned.split_inclusive(ends_part).map(<[_]>::to_vec).collect()
}

/// Lets other parts refer to a definition, and keeps it from being dropped where it is unused.
fn share(global: Global<'_>) {
    match global.linkage() {
        Linkage::Internal | Linkage::Private => {
            global.value().set_linkage(Linkage::External);
            global.hide();
        }
        Linkage::LinkOnceAny => global.value().set_linkage(Linkage::WeakAny),
        Linkage::LinkOnceODR => global.value().set_linkage(Linkage::WeakODR),
        _ => {}
    }
}

/// The largest parts come first. Each is made when it is asked for.
pub fn cut<'a>(module: &'a Module<'_>, job: &str) -> Box<dyn ExactSizeIterator<Item = Part> + 'a> {
    llvm::forget_numbering(module);
    let definitions = Vec::from_iter(Global::all(module).into_iter().filter(|global| !global.is_declaration()));
    let mentions: HashMap<_, _> = definitions.iter().map(|&global| (global, global.mentions())).collect();
    let size = |group: &[Global<'_>]| group.iter().map(|global| global.instruction_count()).sum::<usize>();
    let is_tied =
        definitions.iter().any(|it| is_tied(*it, mentions[it].has_label_address)) || llvm::has_assembly(module);
    if is_tied || size(&definitions) <= LARGEST_UNCUT {
        return Box::new([Part::whole(module)].into_iter());
    }
    name_locals(&definitions, job);
    let (copied, owned): (Vec<_>, Vec<_>) = definitions.into_iter().partition(|&global| is_copied(global));
    let (copied, mut groups) = (HashSet::<_>::from_iter(copied), groups(owned));
    for group in &mut groups {
        let (mut present, mut next) = (HashSet::<_>::from_iter(group.iter().copied()), 0);
        while let Some(global) = group.get(next) {
            for &mentioned in mentions[global].globals.iter().filter(|&&it| present.insert(it) && !it.is_declaration())
            {
                if copied.contains(&mentioned) { group.push(mentioned) } else { share(mentioned) }
            }
            next += 1;
        }
    }
    groups.sort_by_cached_key(|group| std::cmp::Reverse(size(group)));
    Box::new(groups.into_iter().map(|group| Part::of(&llvm::extract(module, &group), &group)))
}
