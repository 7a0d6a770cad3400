//! Finds the engine, and the compiler and the linker that adcc stands in for.

use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const LINKER_PATH_FLAG: &str = "--ld-path=";

/// Where the LLVM that adcc was built against keeps its tools.
const LLVM_TOOLS: &str = env!("ADCC_LLVM_BINDIR");
pub const LLVM_MAJOR: &str = "22";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
    Fortran,
}

impl Language {
    /// The command without its version, and the Debian package that holds it.
    fn compiler_and_package(self) -> (&'static str, &'static str) {
        match self {
            Self::C => ("clang", "clang"),
            Self::Cxx => ("clang++", "clang"),
            Self::Fortran => ("flang", "flang"),
        }
    }
}

/// What clang runs to link CUDA's relocatable device code. It looks in the folders of `COMPILER_PATH` first.
pub const DEVICE_LINKER: &str = "clang-nvlink-wrapper";
/// Tells the plugin that device code will be linked with that of other files.
pub const RELOCATABLE_VARIABLE: &str = "ADCC_RELOCATABLE";

pub fn this_command() -> Result<PathBuf> {
    std::env::current_exe().context("cannot find adcc's own file")
}

pub fn find_engine() -> Result<PathBuf> {
    let engine = this_command()?.with_file_name("adcc-engine");
    ensure!(engine.is_file(), "{} is missing; it must be installed beside adcc", engine.display());
    Ok(engine)
}

pub fn find_compiler(language: Language) -> Result<PathBuf> {
    let (compiler, package) = language.compiler_and_package();
    let remedy = || format!("install the package {package}-{LLVM_MAJOR}");
    let name = format!("{compiler}-{LLVM_MAJOR}");
    let path = which::which(&name).ok().with_context(|| format!("{name} is not on PATH; {}", remedy()))?;

    // Asking for the version costs as much as a small compile. LLVM's own installation is spared it, and so is one that
    // a package manager has put beside adcc.
    let real = path.canonicalize()?;
    if !real.starts_with(LLVM_TOOLS) && real.parent() != this_command()?.parent() {
        let answer = Command::new(&path).arg("-dumpversion").output();
        let version = answer.with_context(|| format!("cannot run {}; {}", path.display(), remedy()))?.stdout;
        ensure!(
            version.starts_with(format!("{LLVM_MAJOR}.").as_bytes()),
            "{} reports version '{}', but adcc works with LLVM {LLVM_MAJOR} only; {}",
            path.display(),
            String::from_utf8_lossy(&version).trim(),
            remedy()
        );
    }
    Ok(path)
}

/// The linker that the compiler would run for this command line: a path, or a name to look for on PATH.
pub fn choose_linker(compiler: &Path, words: &[OsString]) -> PathBuf {
    let words: Vec<_> = words.iter().filter_map(|word| word.to_str()).collect();
    let last_value = |flag| words.iter().rev().find_map(|word| word.strip_prefix(flag));
    let name = match (last_value(LINKER_PATH_FLAG), last_value("-fuse-ld=")) {
        (Some(path), _) => path.to_owned(),
        (None, None | Some("" | "ld")) => "ld".to_owned(),
        (None, Some(path)) if path.starts_with('/') => path.to_owned(),
        (None, Some(flavour)) => format!("ld.{flavour}"),
    };
    if name.contains('/') {
        return name.into();
    }

    let prefixes = words.iter().enumerate().filter_map(|(index, word)| match word.strip_prefix("-B")? {
        "" => words.get(index + 1).copied(),
        joined => Some(joined),
    });
    let target = last_value("--target=").or(words.windows(2).rfind(|pair| pair[0] == "-target").map(|pair| pair[1]));
    let cross_linker = target.and_then(|target| which::which(format!("{target}-{name}")).ok());
    let mut candidates = prefixes
        .map(|prefix| Path::new(prefix).join(&name))
        .chain(cross_linker)
        .chain(compiler.canonicalize().map(|real| real.with_file_name(&name)));
    candidates.find(|path| path.is_file()).unwrap_or_else(|| name.clone().into())
}
