//! The engine's modules use each other in one direction only.

use std::path::{Path, PathBuf};

/// Each may use those before it.
const LAYERS: &str = "ir diagnostic options crash runtime rules request front prepare analysis ties watch \
    restructure forward reverse lower derive export device";

fn sources_in(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| sources_in(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

#[test]
fn imports_run_one_way() {
    let rank = |module: &str| LAYERS.split(' ').position(|layer| layer == module);
    let (root, mut faults) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Vec::new());
    for file in sources_in(&root).into_iter().filter(|file| *file != root.join("lib.rs")) {
        let within = file.strip_prefix(&root).unwrap();
        let module = within.with_extension("").iter().next().unwrap().to_str().unwrap().to_owned();
        let own = rank(&module).unwrap_or_else(|| panic!("`{module}` is not among the layers"));
        let text = std::fs::read_to_string(&file).unwrap();
        let depth = within.iter().count() - usize::from(within.ends_with("mod.rs"));
        let to_root = format!(" {}", "super::".repeat(depth));
        let after_crate = text.split("crate::").skip(1);
        let uses = after_crate.map(|rest| rest.split(|c: char| !c.is_alphanumeric()).next().unwrap());
        let upward = uses.filter(|used| rank(used).is_none_or(|rank| rank > own));
        faults.extend(upward.map(|used| format!("{} uses crate::{used}", within.display())));
        let code = text.split("#[cfg(test)]").next().unwrap();
        faults.extend(code.contains(&to_root).then(|| format!("{} reaches the root by `super`", within.display())));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
