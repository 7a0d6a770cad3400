//! Stands in for the linker of CUDA's relocatable device code, where a request may reach the functions of other files.
//!
//! Each such object holds its bitcode in a variable. If a request waits, all those objects are compiled again as one.

use super::derive::join_modules;
use crate::llvm::{self, Bodies, Global};
use crate::plugin::device;
use adcc::options::Settings;
use adcc::section::{DAMAGED, Record, StoredRecord};
use adcc::toolchain::{self, Language};
use adcc::{process, response_file};
use adcc_pass::device::Gpu;
use adcc_pass::{ENTRY_ATTRIBUTE, Outcome, Stage};
use anyhow::{Context as _, Result, ensure};
use inkwell::AddressSpace;
use inkwell::attributes::AttributeLoc;
use inkwell::context::Context;
use inkwell::module::Module;
use object::{Object, ObjectSection, ObjectSymbol};
use std::convert::Infallible;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

/// Starts the name of the variable.
const RECORD: &str = "__adcc_device_record_";

/// Meets a file's requests if it can alone, and leaves its record for the link.
pub fn compile(module: &Module<'_>, settings: Settings) -> Result<()> {
    let (bitcode, own) = (module.write_bitcode_to_memory(), settings.own_options()?);
    let entries = Global::all(module).into_iter().filter(|global| global.has_attribute(ENTRY_ATTRIBUTE));
    let mut deferred = Vec::from_iter(entries.map(Global::name));
    if deferred.is_empty() || !device::needs_other_files(module, &own) {
        deferred.clear();
        device::meet_requests(module, Gpu::Ptx, &own)?;
    } else {
        let none = own.for_engine(Stage::Link { entries: Default::default(), foreign: Default::default() });
        adcc_pass::meet_requests(module, &none).map_err(crate::refusal::Refusal::from)?;
    }
    let (id, bytes) =
        Record { settings, outcome: Outcome { deferred, ..Outcome::default() }, bitcode: bitcode.as_slice() }.encode();
    let contents = module.get_context().const_string(&bytes, false);
    let variable = module.add_global(contents.get_type(), Some(AddressSpace::from(1)), &format!("{RECORD}{:x}", id.0));
    variable.set_initializer(&contents);
    Ok(())
}

fn record_in(path: &Path) -> Option<&'static [u8]> {
    let file = object::File::parse(&*std::fs::read(path).ok()?.leak()).ok()?;
    let symbol = file.symbols().find(|symbol| symbol.name().is_ok_and(|name| name.starts_with(RECORD)))?;
    file.section_by_index(symbol.section_index()?).ok()?.data_range(symbol.address(), symbol.size()).ok()?
}

fn compile_as_one(
    records: &[StoredRecord<'static>],
    settings: &Settings,
    words: &[OsString],
    object: &Path,
) -> Result<()> {
    let context = Context::create();
    let read = |record: &StoredRecord<'static>| {
        llvm::read_bitcode(record.checked_bitcode()?, &context, Bodies::Read).context(DAMAGED)
    };
    let module = join_modules(records.iter().map(read).collect::<Result<Vec<_>>>()?.into_iter())?;
    device::meet_requests(&module, Gpu::Ptx, &settings.own_options()?)?;
    ensure!(module.write_bitcode_to_path(object.with_extension("bc")), "cannot write {}", object.display());
    let processor =
        words.iter().skip_while(|word| *word != "-arch").nth(1).context("the device's linker is given no -arch")?;
    let mut clang = Command::new(toolchain::find_compiler(Language::C)?);
    clang.arg(format!("--target={}", Gpu::Ptx.triple())).arg(format!("-march={}", processor.display()));
    clang.args(words.iter().filter(|word| word.as_encoded_bytes().starts_with(b"--cuda-path=")));
    let features =
        module.get_functions().filter_map(|it| it.get_string_attribute(AttributeLoc::Function, "target-features"));
    let features =
        Vec::from_iter(features.map(|list| list.get_string_value().to_string_lossy().into_owned())).join(",");
    clang
        .args(features.split(',').filter(|it| it.starts_with("+ptx")).max().map(|ptx| format!("--cuda-feature={ptx}")));
    clang.args(["-O3", "-w", "-c"]).arg(object.with_extension("bc")).arg("-o").arg(object);
    ensure!(process::wait_for(&mut clang)? == 0, "cannot compile the device code of this program");
    Ok(())
}

pub fn run(given: &[OsString]) -> Result<Infallible> {
    let (words, scratch) = (response_file::expand(given)?, tempfile::tempdir()?);
    let (mut records, mut others) = (Vec::new(), Vec::new());
    for word in &words {
        match record_in(word.as_ref()) {
            Some(bytes) => records.extend(StoredRecord::all_in(bytes)?),
            None => others.push(word.clone()),
        }
    }
    let waiting = records.iter().find(|record| !record.outcome.deferred.is_empty());
    others.push(scratch.path().join("joined.o").into());
    waiting.map(|it| compile_as_one(&records, &it.settings, &words, others[others.len() - 1].as_ref())).transpose()?;
    let linker = toolchain::find_compiler(Language::C)?.canonicalize()?.with_file_name(toolchain::DEVICE_LINKER);
    let status = process::wait_for(Command::new(linker).args(if waiting.is_some() { &others } else { &words }))?;
    drop(scratch);
    std::process::exit(status)
}
