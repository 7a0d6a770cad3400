//! What `adfc` does that `adcc` does not.

mod module;
pub mod sources;

use anyhow::Result;
use std::ffi::OsString;
use std::path::Path;

/// flang has no `--ld-path`, but takes a path here.
pub const LINKER_FLAG: &str = "-fuse-ld=";

/// The flags that make flang find the module `ad`, after any of the user's own.
pub fn added_flags(flang: &Path) -> Result<Vec<OsString>> {
    Ok(vec!["-Qunused-arguments".into(), "-fintrinsic-modules-path".into(), module::folder(flang)?.into()])
}
