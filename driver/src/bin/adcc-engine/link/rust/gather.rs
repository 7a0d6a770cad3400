//! Gathers the Rust code that a program reaches into one module.
//!
//! The standard library is already compiled. Its collections move reals about, so their bodies are lent to the engine
//! from the bitcode that its objects carry.

use super::is_rust;
use crate::link::resolution::Resolution;
use crate::llvm::{self, Bodies, Global, Kind, Mover};
use adcc::linker::inputs::ObjectId;
use adcc::linker::object::Role;
use adcc::toolchain::LLVM_MAJOR;
use anyhow::{Context as _, Result};
use inkwell::GlobalVisibility;
use inkwell::context::Context;
use inkwell::module::{Linkage, Module};
use std::collections::{BTreeMap, HashSet};

struct Source<'ctx> {
    module: Module<'ctx>,
    /// The symbols to take from it.
    wanted: Vec<Global<'ctx>>,
}

struct Gatherer<'a, 'ctx> {
    context: &'ctx Context,
    resolution: &'a Resolution<'a>,
    own: BTreeMap<ObjectId, Source<'ctx>>,
    lenders: BTreeMap<ObjectId, Source<'ctx>>,
    /// The symbols that have been looked for, and those that are still to be.
    known: HashSet<String>,
    pending: Vec<String>,
    visited: HashSet<Global<'ctx>>,
    /// The symbols whose definitions are compiled already.
    compiled: Vec<(String, ObjectId)>,
}

fn read<'ctx>(context: &'ctx Context, name: &str, bitcode: &'static [u8]) -> Result<Source<'ctx>> {
    let module = llvm::read_bitcode(bitcode, context, Bodies::Skip).with_context(|| {
        format!("{name} holds bitcode of {}, which LLVM {LLVM_MAJOR} cannot read", llvm::producer(bitcode))
    })?;
    Ok(Source { module, wanted: Vec::new() })
}

/// The local symbols that a definition reaches without passing one of `visited`, and the other symbols that they name.
fn explore<'ctx>(start: Global<'ctx>, visited: &mut HashSet<Global<'ctx>>) -> Result<(Vec<Global<'ctx>>, Vec<String>)> {
    let (mut pending, mut locals, mut names) = (vec![start], Vec::new(), Vec::new());
    while let Some(global) = pending.pop() {
        global.read_body()?;
        for mentioned in global.mentions().globals.into_iter().filter(|&mentioned| visited.insert(mentioned)) {
            if mentioned.is_local() {
                locals.push(mentioned);
                pending.push(mentioned);
            } else {
                names.push(mentioned.symbol());
            }
        }
    }
    Ok((locals, names))
}

impl<'ctx> Gatherer<'_, 'ctx> {
    fn look_for(&mut self, names: impl IntoIterator<Item = String>) {
        self.pending.extend(names.into_iter().filter(|name| self.known.insert(name.clone())));
    }

    fn take(&mut self, object: ObjectId, global: Global<'ctx>) -> Result<()> {
        let (_, names) = explore(global, &mut self.visited)?;
        self.own.get_mut(&object).expect("it was read").wanted.push(global);
        self.look_for(names);
        Ok(())
    }

    fn take_pending(&mut self) -> Result<()> {
        while let Some(name) = self.pending.pop() {
            let Some(object) = self.resolution.definition(&name).map(|definition| definition.object) else { continue };
            let spelled = |source: &Source<'ctx>| {
                Global::named(&source.module, &name).or_else(|| Global::named(&source.module, &format!("\u{1}{name}")))
            };
            match self.own.get(&object).and_then(spelled) {
                Some(global) => self.take(object, global)?,
                None => self.compiled.push((name, object)),
            }
        }
        Ok(())
    }

    /// Says whether the body could be lent. One that uses private state cannot, since a copy would have its own.
    fn borrow(&mut self, name: &str, id: ObjectId) -> Result<bool> {
        let object = &self.resolution.inputs.objects[id];
        let Some(bitcode) = object.section(".llvmbc").filter(|_| adcc_pass::needs_rust_body(name)) else {
            return Ok(false);
        };
        if !self.lenders.contains_key(&id) {
            let lender = read(self.context, &object.name, bitcode)?;
            lender.module.set_inline_assembly("");
            self.lenders.insert(id, lender);
        }
        let lender = self.lenders.get_mut(&id).expect("it was read");
        let Some(function) = Global::named(&lender.module, name).filter(|it| it.kind() == Kind::Function) else {
            return Ok(false);
        };
        let (locals, names) = explore(function, &mut HashSet::new())?;
        let is_stateless = !locals.into_iter().any(Global::is_mutable);
        if is_stateless {
            lender.wanted.push(function);
            self.look_for(names);
        }
        Ok(is_stateless)
    }
}

/// Also returns the symbols that code outside the module refers to.
pub fn program<'ctx>(
    context: &'ctx Context,
    resolution: &Resolution<'_>,
    exports: bool,
) -> Result<(Module<'ctx>, HashSet<String>)> {
    let (own, lenders, known, pending, visited, compiled) = Default::default();
    let mut gatherer = Gatherer { context, resolution, own, lenders, known, pending, visited, compiled };
    let mut public = HashSet::new();
    for (id, object) in resolution.inputs.objects.iter().enumerate() {
        let is_taken = resolution.taken.contains(&id);
        if !is_rust(object) {
            let references = object.symbols().iter().filter(|symbol| !matches!(symbol.role, Role::Definition(_)));
            public.extend(references.filter(|_| is_taken).map(|symbol| symbol.name.to_string()));
            continue;
        }
        let source = read(context, &object.name, object.bitcode.unwrap_or_default())?;
        // What assembly defines is not among a module's symbols.
        if is_taken || llvm::has_assembly(&source.module) {
            let is_exported = |name: &&str| exports && !name.starts_with("_R");
            public.extend(object.defined_names().filter(is_exported).map(str::to_owned));
            let lists: Vec<_> =
                source.module.get_globals().filter(|it| it.get_linkage() == Linkage::Appending).collect();
            gatherer.own.insert(id, source);
            lists.into_iter().try_for_each(|list| gatherer.take(id, list.into()))?;
        }
    }
    gatherer.look_for(public.iter().cloned().collect::<std::collections::BTreeSet<_>>());
    gatherer.take_pending()?;

    let makes_requests = gatherer.known.iter().any(|name| name.starts_with("__adcc_rust_"))
        || resolution.taken_objects().any(|(_, object)| object.has_entries());
    let mut borrowed = HashSet::new();
    while let Some((name, object)) = gatherer.compiled.pop().filter(|_| makes_requests) {
        if gatherer.borrow(&name, object)? {
            borrowed.insert(name);
            gatherer.take_pending()?;
        }
    }

    let module = context.create_module("Rust code");
    let mut mover = Mover::new(&module);
    for source in gatherer.own.into_values().chain(gatherer.lenders.into_values()) {
        mover.take(source.module, &source.wanted)?;
    }
    drop(mover);
    for global in Global::all(&module).into_iter().filter(|global| !global.is_declaration()) {
        if borrowed.contains(&global.symbol()) {
            global.value().set_linkage(Linkage::AvailableExternally);
        } else if global.linkage() == Linkage::External
            && global.symbol().starts_with("_R")
            && !public.contains(&global.symbol())
        {
            global.value().set_visibility(GlobalVisibility::Default);
            global.value().set_linkage(Linkage::Internal);
        }
    }
    Ok((module, public))
}
