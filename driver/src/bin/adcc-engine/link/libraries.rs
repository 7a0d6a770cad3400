//! A derivative may call routines that its function does not, such as those of BLAS behind a routine of LAPACK. This
//! has the linker find them wherever it could have found them for the program.

use super::resolution::Resolution;
use adcc::linker::inputs::{Inputs, map_file};
use adcc::linker::object::{Object, Role};
use anyhow::Result;
use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

#[derive(Default)]
pub struct Needs {
    /// What only archive members define that the linker would pass over before it sees the derivatives.
    pub symbols: Vec<String>,
    /// Shared libraries that are in the program only because others need them.
    pub libraries: Vec<PathBuf>,
}

impl Needs {
    pub fn of(derivatives: &[Object], resolution: &Resolution<'_>) -> Result<Self> {
        let defined: HashSet<&str> = derivatives.iter().flat_map(Object::defined_names).collect();
        let references = derivatives.iter().flat_map(Object::symbols).filter(|symbol| symbol.role == Role::Reference);
        let names = references.map(|symbol| &*symbol.name).filter(|name| !defined.contains(name));
        let (in_archives, mut missing): (BTreeSet<&str>, BTreeSet<&str>) =
            names.filter(|name| !resolution.is_defined(name)).partition(|name| resolution.is_left_in_archive(name));
        let mut needs = Self { symbols: in_archives.into_iter().map(str::to_owned).collect(), ..Self::default() };
        for object in resolution.inputs.objects.iter().filter(|object| object.is_shared_library()) {
            object.defined_names().for_each(|name| _ = missing.remove(name));
        }
        // The linker defines some symbols itself, and their names are reserved.
        missing.retain(|name| !name.starts_with('_'));
        let mut pending = Vec::from_iter(resolution.taken_objects().flat_map(|it| needed_by(it.1, resolution.inputs)));
        let mut seen = HashSet::new();
        while let Some(path) = pending.pop().filter(|_| !missing.is_empty()) {
            let bytes = seen.insert(path.clone()).then(|| map_file(&path).ok()).flatten();
            let Some(library) = Object::read(path.display().to_string(), bytes.unwrap_or_default())? else { continue };
            if library.defined_names().filter(|&name| missing.remove(name)).count() > 0 {
                needs.libraries.push(path);
            }
            pending.extend(needed_by(&library, resolution.inputs));
        }
        Ok(needs)
    }
}

fn needed_by(library: &Object, inputs: &Inputs) -> Vec<PathBuf> {
    let (names, own_folders) = library.dependencies();
    let find = |name| own_folders.iter().chain(&inputs.folders).map(|it| it.join(&name)).find(|path| path.is_file());
    names.into_iter().filter_map(find).collect()
}
