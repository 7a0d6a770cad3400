//! Finds the source files whose code one file's entries can reach.

use super::resolution::Resolution;
use super::unit::{ORIGINAL, Unit};
use crate::llvm::{Global, Kind, Signature};
use adcc::linker::inputs::ObjectId;
use adcc::options::Settings;
use adcc::section::{self, StoredRecord, UnitId};
use adcc_pass::device::Kernels;
use anyhow::{Context as _, Result};
use inkwell::context::Context;
use inkwell::module::Linkage;
use std::collections::{BTreeSet, HashMap, HashSet};

/// One file's entries that wait for the link.
pub struct Job<'a> {
    pub object: ObjectId,
    pub record: &'a StoredRecord<'static>,
    pub entries: Vec<String>,
    /// Among the jobs of the link.
    pub number: usize,
}

/// An index into [`Reach::units`].
type UnitIndex = usize;

pub struct Reach<'a, 'ctx> {
    /// The requesting file comes first.
    pub units: Vec<Unit<'ctx>>,
    /// The units that hold the request or code that it reaches, so that their rules apply.
    pub ruling: BTreeSet<UnitIndex>,
    /// Reached symbols that the linker would leave in an archive, since only the bitcode refers to them.
    pub left_in_archives: BTreeSet<String>,
    prefers_source: bool,
    context: &'ctx Context,
    resolution: &'a Resolution<'a>,
    units_of_object: HashMap<ObjectId, Vec<UnitIndex>>,
    indices: HashMap<UnitId, UnitIndex>,
    visited: HashSet<Global<'ctx>>,
    indirect_calls: HashSet<Signature>,
}

impl<'a, 'ctx> Reach<'a, 'ctx> {
    pub fn of(job: &Job<'_>, context: &'ctx Context, resolution: &'a Resolution<'a>) -> Result<Self> {
        let prefers_source = job.record.settings.own_options()?.prefers_source
            || Settings::from_environment().own_options()?.prefers_source;
        let mut reach = Self {
            units: vec![Unit::read(context, resolution, job.object, job.record, prefers_source)?],
            prefers_source,
            ruling: BTreeSet::new(),
            left_in_archives: BTreeSet::new(),
            context,
            resolution,
            units_of_object: HashMap::new(),
            indices: HashMap::from([(job.record.id, 0)]),
            visited: HashSet::new(),
            indirect_calls: HashSet::new(),
        };
        let named = |name: &str| Global::named(&reach.units[0].module, name);
        let entries =
            job.entries.iter().map(|name| Some((0, named(&format!("{name}{}", Kernels::BODY)).or(named(name))?)));
        let entries = entries.collect::<Option<_>>().context(section::DAMAGED)?;
        reach.walk(entries)?;

        if !reach.indirect_calls.is_empty() || !job.record.outcome.provisional.is_empty() {
            // What is only a possible target must not add members to the link.
            let surely_needed = reach.left_in_archives.clone();
            reach.walk_indirect_targets()?;
            reach.left_in_archives = surely_needed;
        }
        Ok(reach)
    }

    /// Any file may have made the pointer that an indirect call goes through.
    fn walk_indirect_targets(&mut self) -> Result<()> {
        for &object in &self.resolution.taken {
            self.read_units_of(object)?;
        }
        let mut candidates = Vec::new();
        for (index, unit) in self.units.iter().enumerate() {
            let taken = Global::all(&unit.module).into_iter().filter(|global| global.is_address_taken_function());
            candidates.extend(taken.map(|function| (index, function)));
        }
        loop {
            let is_callable = |(_, function): &mut (_, Global<'_>)| {
                self.indirect_calls.contains(&function.signature()) || function.is_closure()
            };
            let targets: Vec<_> = candidates.extract_if(.., is_callable).collect();
            if targets.is_empty() {
                return Ok(());
            }
            self.walk(targets)?;
        }
    }

    fn walk(&mut self, mut pending: Vec<(UnitIndex, Global<'ctx>)>) -> Result<()> {
        while let Some((unit, global)) = pending.pop() {
            if !self.visited.insert(global) {
                continue;
            }
            if global.is_declaration() {
                pending.extend(self.find_definition(global)?);
                continue;
            }
            if global.kind() == Kind::Function && self.ruling.insert(unit) {
                pending.extend(self.units[unit].rules.iter().map(|&rule| (unit, rule)));
            }
            let mentions = global.mentions();
            pending.extend(mentions.globals.into_iter().map(|mentioned| (unit, mentioned)));
            self.indirect_calls.extend(mentions.indirect_calls);
        }
        Ok(())
    }

    fn find_definition(&mut self, declaration: Global<'ctx>) -> Result<Option<(UnitIndex, Global<'ctx>)>> {
        let (name, symbol) = (declaration.name(), declaration.symbol());
        let Some(definition) = self.resolution.definition(&symbol) else {
            if declaration.linkage() != Linkage::ExternalWeak && self.resolution.is_left_in_archive(&symbol) {
                self.left_in_archives.insert(symbol);
            }
            return Ok(None);
        };
        self.read_units_of(definition.object)?;
        Ok(self.units_of_object[&definition.object].iter().find_map(|&index| {
            let global = Global::named(&self.units[index].module, &name)?;
            (!global.is_declaration() && !global.is_local()).then_some((index, global))
        }))
    }

    /// The symbols whose definitions are reached, each with the unit that it is taken from.
    pub fn definitions(&self) -> impl Iterator<Item = (String, &Unit<'ctx>)> {
        self.units.iter().flat_map(|unit| {
            let is_reached = |global: &Global<'ctx>| self.visited.contains(global) && global.linkage() == ORIGINAL;
            Global::all(&unit.module).into_iter().filter(is_reached).map(move |global| (global.symbol(), unit))
        })
    }

    fn read_units_of(&mut self, object: ObjectId) -> Result<()> {
        if self.units_of_object.contains_key(&object) {
            return Ok(());
        }
        let mut indices = Vec::new();
        for record in &self.resolution.inputs.objects[object].records {
            let index = *self.indices.entry(record.id).or_insert(self.units.len());
            indices.push(index);
            if index == self.units.len() {
                self.units.push(Unit::read(self.context, self.resolution, object, record, self.prefers_source)?);
            }
        }
        self.units_of_object.insert(object, indices);
        Ok(())
    }
}
