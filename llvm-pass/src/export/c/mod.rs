//! Writes the derivatives of a module as one file of C99.
//!
//! The engine meets the requests as usual. Whatever the exported functions then reach, the runtime included, is
//! simplified, lifted and printed.

mod data;
mod expressions;
mod file;
mod gfortran;
mod lanes;
mod library;
mod names;
mod portable;
mod selection;
mod signatures;
mod statements;
mod types;

use super::{Emitted, lift};
use crate::derive;
use crate::diagnostic::{Checked, Diagnostic};
use crate::ir::{Builder, Function, Linkage, Map, Module, Note, OrderedSet, Passes, Set, Value};
use crate::options::{Options, Stage};
use crate::request::{Mode, Request};
use selection::Selection;

/// What gcc cannot do for itself, since the knowledge that tape, shadows and data lie apart does not survive in C.
const OPTIMISE: &str =
    "simplifycfg,correlated-propagation,loop-mssa(licm<no-allowspeculation>),early-cse<memssa>,dse,adce";

/// The function that an entry differentiates.
fn subject_of(entry: Function) -> Option<(Function, Request)> {
    let (call, request) = Request::in_entry(entry)?;
    let calls = call.operand(0).as_function()?.call_sites();
    Some((calls.into_iter().rev().filter_map(Value::callee).find(|callee| !callee.is_intrinsic())?, request))
}

/// Makes one function of an entry, the set-up of its context, and its root.
fn flatten(entry: Function) {
    let is_part = |callee: Function| callee.note(Note::Root).is_some() || callee.name().contains(".request");
    for _ in 0..2 {
        entry
            .call_sites()
            .into_iter()
            .filter(|call| call.callee().is_some_and(is_part))
            .for_each(|call| _ = call.inline());
    }
}

struct Emitter {
    passes: Passes,
    entries: Set<Function>,
    originals: Set<Function>,
}

impl Emitter {
    fn prepare(&self, function: Function) -> Result<(), Diagnostic> {
        if self.entries.contains(&function) {
            flatten(function);
        }
        let catching = "catching a run-time error";
        for (name, what) in [("__kmpc_fork_call", "a parallel region"), ("ad_try", catching), ("adcc_try_", catching)] {
            if let Some(call) = function.call_sites().into_iter().find(|call| call.calls(name)) {
                return Err(Diagnostic::new(what).trail([call]));
            }
        }

        if function.note(Note::Runtime).is_some() {
            portable::restate_runtime_atomics(function);
        } else if self.entries.contains(&function) || !self.originals.contains(&function) {
            portable::name_products(function);
            self.passes.run(function, "sroa,instsimplify");
            portable::fold_products(function);
            self.passes.run(function, OPTIMISE);
            lanes::restate_vectors(function, &self.passes);
        }
        lift::simplify(function, &self.passes)?;
        portable::restate_intrinsics(function)?;
        self.passes.run(function, "instsimplify,adce");
        signatures::check_conventions(function)
    }
}

/// Whether the emitted file defines a symbol.
fn is_defined(symbol: Value) -> bool {
    let is_borrowed = symbol.as_function().is_none() || library::header_of(&symbol.name()).is_some();
    !(symbol.is_declaration() || symbol.is_compiled_elsewhere() && is_borrowed)
}

/// Completes an error that only names an obstacle. Code with no place of its own takes that of a request.
fn inexpressible(error: Diagnostic, fallback: &str) -> Diagnostic {
    let error = error.reworded(|what| format!("portable C cannot express {what}"));
    error
        .or_at(fallback)
        .help("move it into a file of its own, if it needs no derivative, or compile this file to an object")
}

/// Has `main` call the constructors. Without one, returns a function that does, which needs an extension of C.
fn run_constructors(module: Module, selection: &Selection, constructors: &[Function]) -> Option<Function> {
    let main = selection.main();
    let start = (main.is_none() && !constructors.is_empty()).then(|| {
        let start = module.add_function("run_constructors", module.void().function(&[]));
        Builder::at_end(start.add_block()).ret(None);
        start
    });
    let builder = Builder::before(main.or(start)?.entry().first());
    constructors.iter().for_each(|&constructor| _ = builder.call(constructor, &[]));
    start
}

/// The module's requests are declared, and not yet met.
pub fn emit(module: Module, options: &Options) -> Checked<Emitted> {
    lift::label_values(module);
    let functions = module.functions();
    let is_entry = |function: &Function| function.is_entry() && !function.is_declaration();
    let entries: Vec<Function> = functions.iter().copied().filter(is_entry).collect();
    let subjects: Map<Function, (Function, Request)> =
        entries.iter().filter_map(|&entry| Some((entry, subject_of(entry)?))).collect();
    let start = format!("{}:1:1", module.source_file());
    let position =
        entries.iter().find_map(|&entry| Request::in_entry(entry)).map_or(start, |(_, first)| first.position);
    let selection = Selection::new(module);
    if selection.exports.is_empty() {
        return Err(Diagnostic::new(
            "no external function of this file requests a derivative, so there is no C to write",
        )
        .at(position)
        .into());
    }
    let declared = signatures::declared(&functions, |entry| subjects.get(&entry).map(|subject| subject.0));
    let suggest = |(subject, request): &(Function, Request)| {
        format!(
            "{}_{}",
            names::suggestion(**subject),
            if request.mode == Mode::Forward { "forward" } else { "reverse" }
        )
    };
    let suggestions = subjects.iter().map(|(&entry, subject)| (*entry, suggest(subject))).collect();

    // Any other file may be built by another compiler.
    let symbols = functions.iter().map(|function| **function).chain(module.globals());
    let references = symbols.filter(|symbol| !symbol.is_local()).map(Value::name).collect();
    let foreign = crate::options::Foreign { references, ..Default::default() };
    let stage = Stage::Link { entries: entries.iter().map(|entry| entry.name()).collect(), foreign };
    let mut messages =
        derive::meet_requests(module, &Options { stage, ..options.clone() }, module.target().portable())?.report;
    module.functions().into_iter().for_each(|function| gfortran::share_variables(function, &position));
    crate::runtime::drop_catching(module);
    selection.left_to_model.iter().filter_map(|name| module.global(name)).for_each(|it| it.undefine(Linkage::External));

    let emitter = Emitter {
        passes: Passes::default(),
        entries: entries.into_iter().collect(),
        originals: functions.into_iter().collect(),
    };
    let (mut needed, mut next): (OrderedSet<Value>, _) =
        (selection.exports.iter().map(|function| **function).collect(), 0);
    while let Some(&symbol) = needed.get_index(next) {
        next += 1;
        if symbol.as_function().is_none() && !symbol.is_global_variable() {
            let error = Diagnostic::new("a function whose body is chosen when the program loads");
            let call = symbol.users().into_iter().find(|user| user.is_instruction());
            return Err(inexpressible(error.trail(call), &position).into());
        } else if is_defined(symbol) {
            symbol
                .as_function()
                .map_or(Ok(()), |function| emitter.prepare(function))
                .map_err(|error| inexpressible(error, &position))?;
            needed.extend(selection::mentions(symbol));
        }
        if let Some(verdict) = selection.judge_copy(symbol) {
            messages.push(verdict?.to_warning());
        }
        if next == needed.len() {
            needed.extend(selection.constructors_for(&needed).into_iter().map(|constructor| *constructor));
        }
    }
    let start = run_constructors(module, &selection, &selection.constructors_for(&needed));
    needed.extend(start.map(|start| *start));
    let contents = file::Contents { module, needed, exports: selection.exports, start, suggestions, declared };
    Ok(Emitted { text: contents.write().map_err(|error| inexpressible(error, &position))?, messages })
}
