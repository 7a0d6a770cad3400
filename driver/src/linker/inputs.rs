//! Opens the files of a link. One that is missing or makes no sense is skipped here, since the link may not need it.

use super::command::{Argument, LinkCommand, Mode};
use super::object::{BITCODE_MAGIC, Object};
use super::{script, thin};
use anyhow::Result;
use memmap2::Mmap;
use object::read::archive::{ArchiveFile, ArchiveOffset};
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// An index into [`Inputs::objects`].
pub type ObjectId = usize;

pub enum Step {
    Take(ObjectId),
    /// A shared library under `--as-needed`.
    TakeIfNeeded(ObjectId),
    /// The members of an archive.
    Search(Range<ObjectId>),
    StartGroup,
    EndGroup,
}

#[derive(Default)]
pub struct Inputs {
    pub objects: Vec<Object>,
    /// For each object, the first place on the command line where another could follow it.
    pub ends: Vec<usize>,
    pub steps: Vec<Step>,
    /// Where libraries are looked for, in order.
    pub folders: Vec<PathBuf>,
    /// The symbols that scripts set.
    pub assigned: Vec<String>,
    /// The objects and archives that start as such, and cannot be read.
    pub damaged: Vec<String>,
}

impl Inputs {
    pub fn open(command: &LinkCommand) -> Result<Self> {
        let mut opener = Opener {
            command,
            inputs: Self::default(),
            library_start: None,
            open_scripts: Vec::new(),
            knows_all_folders: command.has_only_given_folders,
        };
        opener.add_folders(command.library_folders.clone());
        for placed in &command.arguments {
            opener.add(&placed.argument, placed.mode)?;
            if opener.library_start.is_none() {
                opener.inputs.ends.resize(opener.inputs.objects.len(), placed.end);
            }
        }
        Ok(opener.inputs)
    }
}

struct Opener<'a> {
    command: &'a LinkCommand,
    inputs: Inputs,
    /// The first object after `--start-lib`.
    library_start: Option<ObjectId>,
    open_scripts: Vec<PathBuf>,
    knows_all_folders: bool,
}

impl Opener<'_> {
    fn add(&mut self, argument: &Argument, mode: Mode) -> Result<()> {
        match argument {
            Argument::File(path) => return self.add_file(self.find_file(path), mode),
            Argument::Library(name) => {
                let path = self.find_library(name, mode).or_else(|| {
                    self.add_linkers_folders();
                    self.find_library(name, mode)
                });
                return self.add_file(path, mode);
            }
            Argument::StartGroup => self.inputs.steps.push(Step::StartGroup),
            Argument::EndGroup => self.inputs.steps.push(Step::EndGroup),
            Argument::StartLibrary => self.library_start = Some(self.inputs.objects.len()),
            Argument::EndLibrary => {
                let first = self.library_start.take().unwrap_or(self.inputs.objects.len());
                self.add_archive_steps(first, mode);
            }
        }
        Ok(())
    }

    fn add_folders(&mut self, folders: Vec<PathBuf>) {
        let sysroot = self.command.sysroot.as_path();
        let resolve = |folder: PathBuf| match folder.strip_prefix("=").or(folder.strip_prefix("$SYSROOT")) {
            Ok(within) => Path::new(if sysroot.as_os_str().is_empty() { "/".as_ref() } else { sysroot }).join(within),
            Err(_) => folder,
        };
        self.inputs.folders.extend(folders.into_iter().map(resolve));
    }

    /// GNU ld has folders of its own in its built-in script. Asking costs a process, so it waits for a need.
    fn add_linkers_folders(&mut self) {
        if !std::mem::replace(&mut self.knows_all_folders, true)
            && let Ok(answer) = Command::new(super::real_linker()).arg("--verbose").output()
        {
            self.add_folders(script::folders_in(&String::from_utf8_lossy(&answer.stdout)));
        }
    }

    fn library_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.inputs.folders.iter().cloned()
    }

    fn find_library(&self, name: &OsStr, mode: Mode) -> Option<PathBuf> {
        let named = |extension: &str| ["lib".as_ref(), name, extension.as_ref()].into_iter().collect::<OsString>();
        let files = match name.as_bytes().strip_prefix(b":") {
            Some(exact) => vec![OsStr::from_bytes(exact).to_owned()],
            None if mode.only_static => vec![named(".a")],
            None => vec![named(".so"), named(".a")],
        };
        self.library_folders().find_map(|folder| files.iter().map(|file| folder.join(file)).find(|path| path.is_file()))
    }

    /// A file that a script names is also looked for beside the script and among the libraries.
    fn find_file(&self, path: &Path) -> Option<PathBuf> {
        let Some(script) = self.open_scripts.last() else { return Some(path.to_owned()) };
        let folders = [script.with_file_name(""), PathBuf::new()].into_iter().chain(self.library_folders());
        folders.map(|folder| folder.join(path)).find(|path| path.is_file())
    }

    fn add_file(&mut self, path: Option<PathBuf>, mode: Mode) -> Result<()> {
        let Some(path) = path.filter(|path| path.is_file() && !self.open_scripts.contains(path)) else { return Ok(()) };
        let Ok(bytes) = map_file(&path) else { return Ok(()) };
        let id = self.inputs.objects.len();
        if bytes.starts_with(thin::MAGIC) {
            self.add_thin_members(&path, bytes)?;
            self.add_archive_steps(id, mode);
        } else if let Ok(archive) = ArchiveFile::parse(bytes) {
            self.add_members(&path, &archive, bytes)?;
            self.add_archive_steps(id, mode);
        } else if let Some(object) = Object::read(path.display().to_string(), bytes)? {
            let is_optional = mode.as_needed && object.is_shared_library();
            let step = if is_optional { Step::TakeIfNeeded(id) } else { Step::Take(id) };
            self.inputs.steps.extend(self.library_start.is_none().then_some(step));
            self.inputs.objects.push(object);
        } else if starts_as_object(bytes) {
            self.inputs.damaged.push(path.display().to_string());
        } else if let Ok(text) = str::from_utf8(bytes) {
            self.inputs.assigned.extend(script::assigned_in(text));
            self.add_folders(script::folders_in(text));
            self.open_scripts.push(path);
            script::arguments_in(text).iter().try_for_each(|argument| self.add(argument, mode))?;
            self.open_scripts.pop();
        }
        Ok(())
    }

    fn add_members(&mut self, path: &Path, archive: &ArchiveFile<'static>, bytes: &'static [u8]) -> Result<()> {
        for member in archive.members() {
            let Ok(member) = member else {
                self.inputs.damaged.push(path.display().to_string());
                break;
            };
            self.add_member(path, Path::new(OsStr::from_bytes(member.name())), member.data(bytes).ok())?;
        }
        Ok(())
    }

    fn add_thin_members(&mut self, path: &Path, bytes: &'static [u8]) -> Result<()> {
        let members = thin::members(bytes);
        self.inputs.damaged.extend(members.is_none().then(|| path.display().to_string()));
        for thin::Member { file, offset } in members.unwrap_or_default() {
            let within = |bytes| match offset {
                Some(offset) => ArchiveFile::parse(bytes).ok()?.member(ArchiveOffset(offset)).ok()?.data(bytes).ok(),
                None => Some(bytes),
            };
            self.add_member(path, file, map_file(&path.with_file_name(file)).ok().and_then(within))?;
        }
        Ok(())
    }

    fn add_member(&mut self, archive: &Path, name: &Path, contents: Option<&'static [u8]>) -> Result<()> {
        let full_name = format!("{}({})", archive.display(), name.display());
        match Object::read(full_name.clone(), contents.unwrap_or_default())? {
            Some(object) => self.inputs.objects.push(object),
            None => self.inputs.damaged.extend(contents.is_none_or(starts_as_object).then_some(full_name)),
        }
        Ok(())
    }

    fn add_archive_steps(&mut self, first: ObjectId, mode: Mode) {
        let members = first..self.inputs.objects.len();
        if mode.whole_archive {
            self.inputs.steps.extend(members.map(Step::Take));
        } else {
            self.inputs.steps.push(Step::Search(members));
        }
    }
}

/// What is left of a file that was cut short may be less than its magic number.
fn starts_as_object(bytes: &[u8]) -> bool {
    let magics: [&[u8]; _] = [b"\x7fELF", b"!<arch>", b"!<thin>", BITCODE_MAGIC];
    magics.into_iter().any(|magic| bytes.starts_with(magic) || magic.starts_with(bytes))
}

/// The file stays mapped until this process becomes the linker.
#[allow(unsafe_code)]
pub fn map_file(path: &Path) -> std::io::Result<&'static [u8]> {
    // SAFETY: like the linker itself, we rely on a link's inputs not changing while it runs.
    let mapping = unsafe { Mmap::map(&File::open(path)?) }?;
    Ok(Box::leak(Box::new(mapping)))
}
