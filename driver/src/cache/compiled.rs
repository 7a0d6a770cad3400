//! Keeps compiled derivatives between links, each in a file that is named by a hash of all that it was made from.
//!
//! A file appears in one atomic step and starts with a checksum, so builds may share the folder or be killed at any
//! time. A cache that cannot be read or written only makes a link slower.

use anyhow::{Context, Result};
use std::env;
use std::fs::{self, File};
use std::hash::Hash;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use xxhash_rust::xxh3::Xxh3;

const FOLDER_VARIABLE: &str = "ADCC_CACHE_DIR";
const SIZE_VARIABLE: &str = "ADCC_CACHE_SIZE";
const DEFAULT_BYTES: u64 = 1 << 30;

/// Ends the name of every file of ours, finished or not. The folder may hold others.
const SUFFIX: &str = ".adcc-cache";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key(pub u128);

impl Key {
    pub fn of(ingredients: &impl Hash) -> Self {
        let mut hasher = Xxh3::new();
        ingredients.hash(&mut hasher);
        Self(hasher.digest128())
    }

    fn checksum(self, contents: &[u8]) -> [u8; 16] {
        Self::of(&(self, contents)).0.to_le_bytes()
    }
}

pub struct Cache {
    /// `None` if the cache is off.
    folder: Option<PathBuf>,
    most_bytes: u64,
}

fn variable(name: &str) -> Option<std::ffi::OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn folder() -> Option<PathBuf> {
    variable(FOLDER_VARIABLE).map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("adcc/derivatives")))
}

/// Deletes the files that have gone unused for longest, until the others fit.
fn shrink(folder: &Path, most_bytes: u64) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let ours = entries.filter(|entry| entry.file_name().as_encoded_bytes().ends_with(SUFFIX.as_bytes()));
    let described = |entry: fs::DirEntry| {
        let metadata = entry.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len().max(1), entry.path()))
    };
    let (mut files, mut bytes) = (Vec::from_iter(ours.filter_map(described)), 0);
    files.sort();
    for (_, size, path) in files.into_iter().rev() {
        bytes += size;
        if bytes > most_bytes {
            _ = fs::remove_file(path);
        }
    }
}

pub fn clear() {
    folder().inspect(|folder| shrink(folder, 0));
}

impl Cache {
    pub fn from_environment() -> Result<Self> {
        let most_bytes = match variable(SIZE_VARIABLE).map(|size| size.to_string_lossy().into_owned()).as_deref() {
            None => DEFAULT_BYTES,
            Some("0") => 0,
            Some(size) => crate::options::parse_size(size)
                .map_err(anyhow::Error::msg)
                .with_context(|| format!("{SIZE_VARIABLE} is '{size}'"))?,
        };
        Ok(Self { folder: folder().filter(|_| most_bytes > 0), most_bytes })
    }

    fn path(&self, key: Key) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{:032x}{SUFFIX}", key.0)))
    }

    pub fn get(&self, key: Key) -> Option<Vec<u8>> {
        let path = self.path(key)?;
        let stored = fs::read(&path).ok()?;
        let (checksum, contents) = stored.split_first_chunk()?;
        _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
        (*checksum == key.checksum(contents)).then(|| contents.to_vec())
    }

    pub fn put(&self, key: Key, contents: &[u8]) {
        let write = |(folder, path): (&PathBuf, PathBuf)| -> Result<File> {
            fs::create_dir_all(folder)?;
            let mut file = tempfile::Builder::new().prefix("unfinished-").suffix(SUFFIX).tempfile_in(folder)?;
            file.write_all(&[&key.checksum(contents), contents].concat())?;
            Ok(file.persist(path)?)
        };
        _ = self.folder.as_ref().zip(self.path(key)).map(write);
    }

    /// Brings the cache back within its size.
    pub fn trim(&self) {
        self.folder.iter().for_each(|folder| shrink(folder, self.most_bytes));
    }
}
