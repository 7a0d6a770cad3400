//! `adrustc --ad-init`: makes a package build through adcc, and depend on the crate `ad`.

use anyhow::{Context, Result, ensure};
use include_dir::{Dir, include_dir};
use std::fs;
use std::path::Path;
use std::process::Command;
use toml_edit::{DocumentMut, table, value};

static SOURCES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../rust/src");
const MANIFEST: &str = include_str!("../../../rust/Cargo.toml");

const CONFIGURATION: &str = ".cargo/config.toml";
const CRATE_FOLDER: &str = ".cargo/ad";
const SETTINGS: [(&str, &str); 2] = [("rustc-wrapper", "adrustc"), ("rustdoc", "adrustdoc")];

/// The user's configuration with adcc's settings in it.
fn configuration() -> Result<DocumentMut> {
    let text = if Path::new(CONFIGURATION).exists() { fs::read_to_string(CONFIGURATION)? } else { String::new() };
    let mut document: DocumentMut = text.parse()?;
    let build = document.entry("build").or_insert(table()).as_table_like_mut().context("`build` is no table")?;
    for (key, command) in SETTINGS {
        let setting = build.entry(key).or_insert(value(command));
        ensure!(setting.as_str() == Some(command), "`build.{key}` is already set; adcc needs it to be \"{command}\"");
    }
    Ok(document)
}

pub fn set_up_package() -> Result<()> {
    ensure!(Path::new("Cargo.toml").is_file(), "there is no Cargo.toml here; run this in the folder of a package");
    let configuration = configuration().context(CONFIGURATION)?;

    let folder = Path::new(CRATE_FOLDER);
    let write_crate = || {
        fs::create_dir_all(folder.join("src"))?;
        SOURCES.extract(folder.join("src"))?;
        fs::write(folder.join("Cargo.toml"), MANIFEST)
    };
    write_crate().with_context(|| format!("cannot write {CRATE_FOLDER}"))?;
    fs::write(CONFIGURATION, configuration.to_string()).with_context(|| format!("cannot write {CONFIGURATION}"))?;

    let added = Command::new("cargo").args(["add", "--quiet", "--path", CRATE_FOLDER]).status();
    ensure!(added.context("cannot run cargo")?.success(), "cargo could not add the dependency on {CRATE_FOLDER}");
    println!("Wrote {CONFIGURATION} and the crate `ad` in {CRATE_FOLDER}, and added that to Cargo.toml.");
    Ok(())
}
