//! The link step: makes the derivatives that span files, adds them to the link, and becomes the real linker.

mod confirmation;
mod dependency_file;
mod derive;
pub mod device;
mod libraries;
mod lto;
mod reach;
mod resolution;
mod rust;
mod source;
mod unit;

use crate::backend::Backend;
use crate::refusal::Refusal;
use adcc::linker::command::LinkCommand;
use adcc::linker::inputs::Inputs;
use adcc::linker::object::{Object, Strength};
use adcc::options::Settings;
use adcc::process::{self, InheritedFile};
use adcc::response_file;
use anyhow::{Result, bail};
use confirmation::Assertions;
use libraries::Needs;
use reach::{Job, Reach};
use resolution::{ArchiveSearch, Resolution};
use std::collections::HashSet;
use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::process::Command;

pub fn run(real_linker: &OsStr, given: &[OsString]) -> Result<Infallible> {
    let backend = Backend::from_environment()?;
    let mut words = response_file::expand(given)?;
    let settings = Settings::from_environment();
    let own = settings.own_options()?;
    if let Some(target) = own.emit {
        source::write(&words, target, &settings)?;
        std::process::exit(0);
    }
    process::allow_many_open_files();
    let _rust_open_until_linked = rust::compile_bitcode(&mut words, &backend)?;
    let bodies = Vec::from_iter(own.bodies.into_iter().map(OsString::from));
    words.splice(
        ..0,
        bodies.iter().flat_map(|file| ["--whole-archive".into(), file.clone(), "--no-whole-archive".into()]),
    );
    // mold reads no assertions, and no linker can confirm what it does not link.
    let linker = name_of(real_linker);
    let _open_until_linked =
        add_derivatives(&mut words, &linker, !linker.contains("mold") && bodies.is_empty(), &backend)?;
    words.retain(|word| !bodies.contains(word));
    let Some(dependencies) = LinkCommand::parse(&words).dependency_file else {
        return process::become_command(Command::new(real_linker), &words);
    };
    let status = process::wait_with_arguments(Command::new(real_linker), &words)?;
    if status == 0 {
        dependency_file::keep_lasting_files(&dependencies)?;
    }
    std::process::exit(status)
}

fn add_derivatives(
    words: &mut Vec<OsString>,
    linker: &str,
    confirms: bool,
    backend: &Backend,
) -> Result<Vec<InheritedFile>> {
    let mut command = LinkCommand::parse(words);
    let mut inputs = Inputs::open(&command)?;
    for object in &mut inputs.objects {
        let is_readable = lto::describe(object)?;
        inputs.damaged.extend((!is_readable).then(|| object.name.clone()));
    }
    if !inputs.objects.iter().any(Object::needs_link_step) {
        return Ok(Vec::new());
    }

    let given_undefined = command.undefined.len();
    loop {
        let resolution = Resolution::new(&command, &inputs, archive_search_of(linker));
        match attempt(&resolution, &command.undefined, backend)? {
            Attempt::NeedsSymbols(symbols) => command.undefined.extend(symbols),
            Attempt::Made(contents, assertions) => {
                let files = contents.iter().map(|object| InheritedFile::holding("derivatives.o", object));
                let mut objects = files.collect::<Result<Vec<_>>>()?;
                let read = contents.into_iter().filter_map(|it| Object::read(String::new(), it.leak()).transpose());
                let needs = Needs::of(&read.collect::<Result<Vec<_>>>()?, &resolution)?;
                // After all of adcc's objects, ours changes neither which members nor which weak definitions win.
                let with_records = resolution.taken_objects().filter(|(_, object)| !object.records.is_empty());
                let position = with_records.filter_map(|(id, _)| inputs.ends.get(id).copied()).max().unwrap_or(0);
                let libraries = needs.libraries.into_iter().map(OsString::from);
                words.splice(position..position, objects.iter().map(|object| object.path().into()).chain(libraries));
                let added = command.undefined[given_undefined..].iter().chain(&needs.symbols);
                words.splice(..0, added.map(|symbol| format!("--undefined={symbol}").into()));
                if let Some(text) = assertions.script().filter(|_| confirms) {
                    let script = InheritedFile::holding("definitions.ld", text.as_bytes())?;
                    words.push(script.path().into());
                    objects.push(script);
                }
                return Ok(objects);
            }
        }
    }
}

fn name_of(linker: &OsStr) -> String {
    let file = which::which(linker).ok().and_then(|path| path.canonicalize().ok()).unwrap_or_default();
    file.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn archive_search_of(linker: &str) -> ArchiveSearch {
    match () {
        () if linker.contains("lld") || linker.contains("mold") => ArchiveSearch::Remembering,
        () if linker.contains("gold") => ArchiveSearch::InOrder,
        () => ArchiveSearch::InOrderForCommons,
    }
}

enum Attempt {
    Made(Vec<Vec<u8>>, Assertions),
    /// The link must take the archive members that define these, though no object refers to them.
    NeedsSymbols(Vec<String>),
}

fn attempt(resolution: &Resolution<'_>, already_undefined: &[String], backend: &Backend) -> Result<Attempt> {
    let needs = |mut symbols: Vec<String>| {
        symbols.retain(|symbol| !already_undefined.contains(symbol));
        (!symbols.is_empty()).then_some(Attempt::NeedsSymbols(symbols))
    };
    if let Some(incomplete) = needs(members_with_wanted_entries(resolution)) {
        return Ok(incomplete);
    }

    let (mut objects, mut refusals, mut assertions) = (Vec::new(), Vec::new(), Assertions::default());
    let foreign = resolution.foreign();
    for job in jobs(resolution) {
        let context = crate::llvm::lean_context();
        let reach = Reach::of(&job, &context, resolution)?;
        if let Some(incomplete) = needs(reach.left_in_archives.iter().cloned().collect()) {
            return Ok(incomplete);
        }
        assertions.add(&reach, resolution);
        match derive::objects_for(&job, reach, &foreign, backend) {
            Ok(made) => objects.extend(made),
            Err(failure) => refusals.push(failure.downcast::<Refusal>()?),
        }
    }
    match resolution.inputs.damaged.first() {
        _ if refusals.is_empty() => Ok(Attempt::Made(objects, assertions)),
        // What seems to have no body may well have been in there.
        Some(file) => bail!("{file}: it is cut short or damaged; build it again"),
        None => Err(Refusal::join(refusals).into()),
    }
}

/// No archive's index lists a deferred entry such as `area_darg0`, so its member is asked for by another symbol.
fn members_with_wanted_entries(resolution: &Resolution<'_>) -> Vec<String> {
    let taken = resolution.taken_objects().flat_map(|(_, object)| &object.records);
    let mut provided: HashSet<_> = taken.flat_map(|record| record.entries()).collect();
    let mut symbols = Vec::new();
    for record in resolution.inputs.objects.iter().flat_map(|object| &object.records) {
        let deferred = &record.outcome.deferred;
        if deferred.iter().any(|entry| resolution.is_unresolved(entry) && !provided.contains(entry)) {
            provided.extend(deferred);
            symbols.push(record.id.requests_symbol());
        }
    }
    symbols
}

/// Each file has a job of its own, since its settings and its rules must not reach other files' requests.
fn jobs<'a>(resolution: &Resolution<'a>) -> Vec<Job<'a>> {
    let is_defined = |entry: &str| resolution.definition(entry).is_some_and(|it| it.strength == Strength::Strong);
    let mut claimed = HashSet::new();
    let mut jobs = Vec::new();
    for (id, object) in resolution.taken_objects() {
        for record in &object.records {
            let is_mistaken = record.outcome.assumed.iter().any(|name| resolution.is_programs_own(name));
            let entries = record.entries().chain(record.outcome.tentative.iter().filter(|_| is_mistaken));
            let entries = entries.filter(|&entry| !is_defined(entry) && claimed.insert(entry));
            let job = Job { object: id, record, entries: entries.cloned().collect(), number: jobs.len() };
            jobs.extend((!job.entries.is_empty()).then_some(job));
        }
    }
    jobs
}
