//! The modules `mpi` and `mpi_f08`, for a library whose own are gfortran's, which flang cannot read.
//!
//! Their constants are those of `mpif.h`, and their routines those of `mpi.h`. They hold interfaces only: the engine turns
//! each call of `mpi_f08` into one of the routine that `mpif.h` would call, in `front/fortran/mpi.rs`.

use crate::toolchain::{self, Language};
use anyhow::{Context, Result, ensure};
use regex_lite::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

const HANDLES: [&str; 11] =
    ["Comm", "Datatype", "Errhandler", "File", "Group", "Info", "Message", "Op", "Request", "Session", "Win"];
const GZIP: &[u8] = b"\x1f\x8b";

const STATUS: &str = "type :: MPI_Status\nsequence\ninteger :: before(MPI_SOURCE - 1)\n\
    integer :: MPI_SOURCE, MPI_TAG, MPI_ERROR\ninteger :: after(MPI_STATUS_SIZE - MPI_ERROR)\nend type\n";
const USER_FUNCTION: &str = "abstract interface\nsubroutine MPI_User_function(invec, inoutvec, len, datatype)\n\
    use iso_c_binding\nimport\ntype(c_ptr), value :: invec, inoutvec\ninteger :: len\ntype(MPI_Datatype) :: datatype\n\
    end subroutine\nend interface\n";
/// What Fortran has and C lacks.
const EXTRAS: &str = "interface MPI_Sizeof\nsubroutine adcc_mpi_sizeof(x, size, ierror)\ntype(*) :: x(..)\ninteger :: size\n\
    integer, optional :: ierror\nend subroutine\nend interface\n\
    interface MPI_F_sync_reg\nsubroutine adcc_mpi_sync(buf)\ntype(*) :: buf(..)\nend subroutine\nend interface\n";

pub struct Library {
    /// `mpif.h` with what it includes.
    constants: String,
    /// `mpi.h`, preprocessed, with its macros.
    header: String,
}

struct Parameter<'a> {
    /// Without qualifiers and stars.
    ty: &'a str,
    name: String,
    is_address: bool,
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("it is valid")
}

/// flang rejects the interfaces of Open MPI's `MPI_Sizeof`, and has no use for comments.
fn expand(file: &Path) -> Result<String> {
    let text = std::fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
    let include = pattern(r"(?i)^\s*include\s+'(.*)'");
    let expand_line = |line: &str| match include.captures(line) {
        Some(found) if &found[1] == "mpif-sizeof.h" => Ok(String::new()),
        Some(found) => expand(&file.with_file_name(&found[1])),
        None => Ok(if line.starts_with('!') { String::new() } else { format!("{line}\n") }),
    };
    text.lines().map(expand_line).collect()
}

impl Parameter<'_> {
    fn read(text: &str, position: usize) -> Parameter<'_> {
        let words = text.split('[').next().unwrap_or_default().split([' ', '\t', '\n', '*']);
        let words = Vec::from_iter(words.filter(|word| !["", "const"].contains(word)));
        let name = words.get(1).map_or(format!("a{position}"), |&name| name.to_owned());
        Parameter { ty: words.first().copied().unwrap_or_default(), name, is_address: text.contains(['*', '[']) }
    }

    fn is_handle(&self) -> bool {
        self.ty.strip_prefix("MPI_").is_some_and(|ty| HANDLES.contains(&ty))
    }

    /// C does not tell a logical from an integer, nor an array from a result, so those are not checked.
    fn declaration(&self, is_typed: bool) -> String {
        let Parameter { ty, name, is_address } = self;
        let is_logical = ["commute", "flag", "high", "reorder"].contains(&name.as_str());
        match *ty {
            _ if ty.ends_with("function") || ty.ends_with("_fn") => format!("external :: {name}\n"),
            "char" => format!("character(*) :: {name}(*)\n!dir$ ignore_tkr(r) {name}\n"),
            _ if self.is_handle() && is_typed && !is_address => format!("type({ty}) :: {name}\n"),
            _ if (self.is_handle() || *ty == "int") && !is_address && !is_logical => format!("integer :: {name}\n"),
            "MPI_Aint" | "MPI_Count" | "MPI_Offset" if is_typed && !is_address => format!("integer(8) :: {name}\n"),
            _ => format!("type(*) :: {name}(*)\n!dir$ ignore_tkr {name}\n"),
        }
    }
}

fn plain_interface(name: &str, parameters: &[Parameter]) -> String {
    let names: String = parameters.iter().map(|it| format!("{}, &\n", it.name)).collect();
    let declarations: String = parameters.iter().map(|it| it.declaration(false)).collect();
    format!(
        "interface\nsubroutine MPI_{name}({names}ierror)\n{declarations}integer :: ierror\nend subroutine\nend interface\n"
    )
}

/// A buffer that outlasts the call goes with its descriptor, since it must not be copied. The name has a bit for each.
fn typed_interface(name: &str, parameters: &[Parameter]) -> String {
    let outlasts = name.ends_with("_begin") || parameters.last().is_some_and(|it| it.ty == "MPI_Request");
    let is_described = |it: &Parameter| outlasts && it.ty == "void" && it.name != "extra_state";
    let mask: u32 = parameters.iter().enumerate().map(|(index, it)| u32::from(is_described(it)) << index).sum();
    let declare =
        |it: &Parameter| if is_described(it) { format!("type(*) :: {}(..)\n", it.name) } else { it.declaration(true) };
    let names: String = parameters.iter().map(|it| format!("{}, &\n", it.name)).collect();
    let declarations: String = parameters.iter().map(declare).collect();
    format!(
        "interface MPI_{name}\nsubroutine adcc_mpi_{mask}_{name}({names}ierror)\nimport\n{declarations}\
         integer, optional :: ierror\nend subroutine\nend interface\n"
    )
}

fn handle_type(handle: &str) -> String {
    let operator = |(sign, name): (&str, &str)| {
        format!(
            "interface operator({sign})\nelemental logical function adcc_mpi_{name}_{handle}(a, b)\nimport\n\
             type(MPI_{handle}), intent(in) :: a, b\nend function\nend interface\n"
        )
    };
    let operators = [("==", "equal"), ("/=", "unequal")].map(operator).concat();
    format!("type, bind(c) :: MPI_{handle}\ninteger(4) :: MPI_VAL\nend type\n{operators}")
}

impl Library {
    /// The library in these folders, if flang would otherwise find gfortran's `mpi.mod` there.
    pub fn among(folders: &[PathBuf]) -> Result<Option<Library>> {
        let find = |name: &str| folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file());
        let (Some(module), Some(constants), Some(header)) = (find("mpi.mod"), find("mpif.h"), find("mpi.h")) else {
            return Ok(None);
        };
        if !std::fs::read(module)?.starts_with(GZIP) {
            return Ok(None);
        }
        let mut clang = Command::new(toolchain::find_compiler(Language::C)?);
        clang.args(["-E", "-P", "-dD"]).args(folders.iter().flat_map(|folder| [Path::new("-I"), folder])).arg(&header);
        let run = clang.output()?;
        ensure!(run.status.success(), "cannot read {}:\n{}", header.display(), String::from_utf8_lossy(&run.stderr));
        Ok(Some(Library { constants: expand(&constants)?, header: String::from_utf8_lossy(&run.stdout).into() }))
    }

    fn routines(&self) -> BTreeMap<&str, Vec<Parameter<'_>>> {
        let only_for_c = pattern("^T_|_c$|2|^Pcontrol$|_FN");
        let routine =
            |found: regex_lite::Captures<'_>| (found.get(1).map(|it| it.range()), found.get(2).map(|it| it.range()));
        let prototypes = pattern(r"(?m)^[^#\n]*\bint\s+MPI_(\w+)\s*\(([^()]*)\)");
        let mut routines = BTreeMap::new();
        for (name, list) in
            prototypes.captures_iter(&self.header).map(routine).filter_map(|(name, list)| name.zip(list))
        {
            let (name, texts) = (&self.header[name], self.header[list].split(',').filter(|text| text.trim() != "void"));
            let skipped = if ["Init", "Init_thread", "Info_create_env"].contains(&name) { 2 } else { 0 };
            let parameters = texts.skip(skipped).enumerate().map(|(position, text)| Parameter::read(text, position));
            routines.extend((!only_for_c.is_match(name)).then(|| (name, parameters.collect())));
        }
        routines
    }

    /// The constants that are handles, with the types that `mpi.h` gives them.
    fn handles(&self) -> BTreeMap<String, String> {
        let macros =
            BTreeMap::from_iter(self.header.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' ')));
        let cast = pattern(&format!(r"\bMPI_({})\b", HANDLES.join("|")));
        let handle = |name: String| {
            let text = *macros.get(name.as_str())?;
            Some((name, cast.find(macros.get(text.trim()).unwrap_or(&text))?.as_str().to_owned()))
        };
        let defined = pattern(r"(?i)parameter\s*\(\s*(MPI_\w+)\s*=");
        BTreeSet::from_iter(defined.captures_iter(&self.constants).map(|found| found[1].to_uppercase()))
            .into_iter()
            .filter_map(handle)
            .collect()
    }

    pub fn files(&self) -> [(&'static str, String); 2] {
        let (routines, handles) = (self.routines(), self.handles());
        let all = |interface: fn(&str, &[Parameter]) -> String| -> String {
            routines.iter().map(|(name, parameters)| interface(name, parameters)).collect()
        };
        let is_missing = |name: &&str| !self.constants.to_uppercase().contains(name);
        let functions = ["MPI_AINT_ADD", "MPI_AINT_DIFF"].into_iter().filter(is_missing);
        let functions: String = functions.map(|name| format!("integer(8), external :: {name}\n")).collect();
        let renamed: String = handles.keys().map(|name| format!("use adcc_mpi, plain_{name} => {name}\n")).collect();
        let typed = |(name, ty): (&String, &String)| {
            format!("type({ty}), parameter :: {name} = {ty}(plain_{name})\nprivate :: plain_{name}\n")
        };
        let source = format!(
            "module adcc_mpi\ninclude 'mpif.h'\n{functions}{EXTRAS}end module\n\
             module mpi\nuse adcc_mpi\n{}end module\n\
             module mpi_f08_types\n{renamed}{}{STATUS}{}end module\n\
             module mpi_f08\nuse mpi_f08_types\n{USER_FUNCTION}{}end module\n",
            all(plain_interface),
            HANDLES.map(handle_type).concat(),
            handles.iter().map(typed).collect::<String>(),
            all(typed_interface),
        );
        [("mpif.h", self.constants.clone()), ("mpi.f90", source)]
    }
}
