//! Meets the requests of a module, and decides which must wait for the link.

mod engine;
mod entry;
mod pullback;

use crate::crash::bug;
use crate::diagnostic::{Checked, Diagnostic};
use crate::ir::{Function, Linkage, Module, Set, Target};
use crate::lower;
use crate::options::{Options, Outcome, Stage};
use crate::prepare::{Library, Templates};
use crate::request::Request;
use crate::rules::UserRules;
use engine::Engine;

/// A copy of the entry with its request met, and whether that is provisional. Other requests still need the entry.
fn meet_copy(engine: &Engine, entry: Function) -> Checked<(Function, bool)> {
    let copy = entry.duplicate();
    let (call, request) = Request::in_entry(copy).expect("an entry makes a request");
    let calls = engine.templates.closures.dispatch(entry, call);
    let calls = calls.into_iter().flat_map(|call| engine.templates.copy_scalars(call, true));
    let meet_all =
        || calls.into_iter().try_fold(false, |is_provisional, call| engine.meet(call).map(|met| met | is_provisional));
    Ok((copy, blaming(request.position, meet_all)??))
}

/// Turns a panic into an error at a request.
fn blaming<T>(position: String, work: impl FnOnce() -> T) -> Checked<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
        .map_err(|_| crate::crash::last_panic().at(position).into())
}

fn erase_if_unused(function: Function) {
    if !function.is_used() {
        function.erase_function();
    }
}

fn erase_rules(module: Module) {
    for record in UserRules::records(module) {
        let signature = record.initializer().and_then(|fields| fields.constant_member(2)?.as_function());
        module.erase_global(record);
        signature.into_iter().for_each(erase_if_unused);
    }
}

pub fn meet_requests(module: Module, options: &Options, target: Target) -> Checked<Outcome> {
    let rules = UserRules::read(module)?;
    let mut originals: Set<Function> = module.functions().into_iter().collect();
    let all: Vec<Function> = module.functions().into_iter().filter(|f| f.is_entry() && !f.is_declaration()).collect();
    let is_wanted = |entry: &Function| match &options.stage {
        Stage::Compile => true,
        Stage::Link { entries, .. } => entries.contains(&entry.name()),
    };
    if all.is_empty() {
        erase_rules(module);
        lower::lower_markers(module);
        return Ok(Outcome::default());
    }
    let first = all.iter().find_map(|&entry| Request::in_entry(entry)).map(|(_, request)| request.position);
    crate::runtime::expect_known_processor(module).map_err(|error| error.at(first.unwrap_or_default()))?;
    let library = Library::new(module, rules, &options.stage);
    let templates = Templates::new(&library, options, target);
    let engine = Engine::new(options, &templates);
    let results: Vec<_> = all.iter().map(|entry| is_wanted(entry).then(|| meet_copy(&engine, *entry))).collect();

    let (mut outcome, mut errors) = (Outcome::default(), Vec::new());
    outcome.assumed.extend(library.assumed.take().into_iter().filter(|_| !module.is_for_device()));
    let position = all
        .iter()
        .filter(|entry| is_wanted(entry))
        .find_map(|&entry| Request::in_entry(entry))
        .map(|(_, request)| request.position)
        .unwrap_or_default();
    for (entry, result) in all.into_iter().zip(results) {
        let (stub, is_weak) =
            (Request::in_entry(entry).and_then(|(call, _)| call.operand(0).as_function()), entry.is_replaceable());
        entry.delete_body();
        // A deferred entry's target keeps the differentiated code in the object.
        stub.filter(|_| !matches!(result, Some(Err(_)))).inspect(|stub| _ = originals.remove(stub));
        match (result, &options.stage) {
            (Some(Ok((copy, is_provisional))), stage) => {
                entry.take_body(copy, &entry.parameters());
                let is_open = matches!(stage, Stage::Compile) && (is_provisional || is_weak);
                let is_tentative = !outcome.assumed.is_empty();
                entry.set_linkage(if is_open || is_tentative { Linkage::Weak } else { Linkage::External });
                match is_open && is_provisional {
                    true => outcome.provisional.push(entry.name()),
                    false => outcome.tentative.extend(is_tentative.then(|| entry.name())),
                }
            }
            (Some(Err(faults)), Stage::Compile) if faults.iter().all(|fault| fault.awaits_link) => {
                outcome.deferred.push(entry.name())
            }
            (Some(Err(faults)), stage) => {
                let stands = |fault: &Diagnostic| !fault.awaits_link || !matches!(stage, Stage::Compile);
                for fault in faults.into_iter().filter(stands) {
                    errors.extend((!errors.iter().any(|known: &Diagnostic| known.repeats(&fault))).then_some(fault));
                }
            }
            (None, _) => {}
        }
    }
    outcome.report = engine.report.take();
    erase_rules(module);
    let made = blaming(position.clone(), || lower::lower(module, &originals, options, target, &templates.passes))?;
    module.function(crate::request::CALLEE).into_iter().for_each(erase_if_unused);
    if errors.is_empty() {
        let faults = made.into_iter().filter_map(|function| function.verify().err());
        errors.extend(faults.take(1).map(|fault| bug(&format!("it made invalid code: {fault}")).at(position.clone())));
    }
    crate::runtime::libraries::hook_mpi(module, library.is_open_mpi);
    if errors.is_empty() { Ok(outcome) } else { Err(errors) }
}
