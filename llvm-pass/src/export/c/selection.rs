//! What an emitted file exports, which constructors it runs, and whether its copies of `static` variables can mislead.

use super::library;
use crate::diagnostic::Diagnostic;
use crate::ir::{Function, Map, Module, Note, Op, OrderedSet, Set, Value, demangle};
use crate::request;
use crate::rules::Row;

/// Adds the functions and variables that a constant names.
fn add_symbols(constant: Value, found: &mut OrderedSet<Value>) {
    if constant.is_global() {
        found.insert(constant.resolved());
    } else if constant.is_constant() {
        constant.operands().filter(|part| part.as_block().is_none()).for_each(|part| add_symbols(part, found));
    }
}

/// The functions and variables that the body or the first value of one names.
pub fn mentions(symbol: Value) -> OrderedSet<Value> {
    let mut found = OrderedSet::default();
    match symbol.as_function() {
        Some(function) if function.is_declaration() => {}
        Some(function) => {
            function.instructions().into_iter().flat_map(Value::operands).for_each(|at| add_symbols(at, &mut found))
        }
        None if symbol.is_global_variable() => {
            symbol.initializer().into_iter().for_each(|at| add_symbols(at, &mut found))
        }
        None => {}
    }
    found
}

fn closure(start: impl IntoIterator<Item = Value>, edges: &Map<Value, Vec<Value>>) -> OrderedSet<Value> {
    let (mut found, mut next): (OrderedSet<Value>, _) = (start.into_iter().collect(), 0);
    while let Some(symbol) = found.get_index(next) {
        found.extend(edges.get(symbol).into_iter().flatten());
        next += 1;
    }
    found
}

/// Whether one of the functions that pass a test may change the memory at an address.
fn may_be_written(address: Value, by: &dyn Fn(Function) -> bool) -> bool {
    address.users().into_iter().any(|user| match user.op() {
        Op::Load | Op::ICmp => false,
        Op::Gep => may_be_written(user, by),
        _ => !user.is_instruction() || by(user.function()),
    })
}

/// The functions that run before `main`, in order. C++ has one for each variable, and one that calls those of a file.
fn constructors(module: Module) -> Vec<Function> {
    let list = module.global("llvm.global_ctors").and_then(Value::initializer);
    let mut rows = Vec::from_iter(list.iter().flat_map(|list| list.operands()));
    rows.sort_by_key(|row| row.constant_member(0).and_then(Value::as_int));
    let parts = |whole: Function| match whole.name().starts_with("_GLOBAL__") {
        true => whole.call_sites().into_iter().filter_map(Value::callee).collect(),
        false => vec![whole],
    };
    rows.into_iter().filter_map(|row| row.constant_member(1)?.as_function()).flat_map(parts).collect()
}

fn is_state(symbol: Value, by: &dyn Fn(Function) -> bool) -> bool {
    symbol.is_global_variable() && !symbol.is_declaration() && !symbol.is_read_only() && may_be_written(symbol, by)
}

fn is_from(variable: Value, file: &str) -> bool {
    variable.has_global_attribute(&format!("{}-{file}", Note::SourceFile.spelling()))
}

/// Whether a function is one that a model's files cannot define.
fn is_of_library(function: Function) -> bool {
    function.is_intrinsic()
        || function.is_ours()
        || function.name() == request::CALLEE
        || Row::of(function).is_some()
        || library::header_of(&function.name()).is_some()
}

pub struct Selection {
    pub exports: OrderedSet<Function>,
    /// For each `static` variable that may change: a function outside the emitted file that has its own copy, and
    /// whether the emitted code calls that function too.
    rivals: Map<Value, (Function, bool)>,
    /// Those that the file may have to run, each with the variables that it sets.
    constructors: Vec<(Function, Vec<Value>)>,
    /// The variables that the model's own constructors set, so that only the model can define them.
    pub left_to_model: Vec<String>,
}

impl Selection {
    /// The module's requests are declared, and not yet met.
    pub fn new(module: Module) -> Selection {
        let symbols = module.functions().into_iter().map(|function| *function).chain(module.globals());
        let uses: Map<Value, Vec<Value>> =
            symbols.map(|symbol| (symbol, mentions(symbol).into_iter().collect())).collect();
        let mut users: Map<Value, Vec<Value>> = Map::default();
        for (&user, used) in &uses {
            used.iter().for_each(|&symbol| users.entry(symbol).or_default().push(user));
        }
        let defined: Vec<Function> =
            module.functions().into_iter().filter(|function| !function.is_declaration()).collect();
        let entries = defined.iter().filter(|function| function.is_entry());
        let requesting = closure(entries.map(|entry| **entry), &users);
        let is_external = |function: &Function| !function.is_discardable() && !function.is_ours();
        let (exports, mut others): (Vec<Function>, Vec<Function>) =
            defined.into_iter().filter(is_external).partition(|function| requesting.contains(&**function));

        let called: Set<Value> = closure(exports.iter().map(|function| **function), &uses).into_iter().collect();
        let file_of = |function: &Function| function.note(Note::SourceFile);
        let main = exports.iter().find(|function| function.name() == "main");
        // Nothing else of `main`'s file runs. Nor does the rest of the model, unless unseen code may call it.
        let mut reached = called.iter().filter_map(|symbol| symbol.as_function());
        let is_closed = reached.all(|function| !function.is_declaration() || is_of_library(function));
        others.retain(|other| main.is_none_or(|main| !is_closed && file_of(main) != file_of(other)));

        let (mut own_constructors, mut left_to_model) = (Vec::new(), Vec::new());
        for constructor in constructors(module) {
            let reached = closure([*constructor], &uses);
            let state =
                Vec::from_iter(reached.iter().copied().filter(|&it| is_state(it, &|by| reached.contains(&*by))));
            let is_replaced = exports.iter().any(|export| file_of(export) == file_of(&constructor));
            if is_replaced || state.iter().all(|it| it.is_local()) {
                own_constructors.push((constructor, state));
            } else {
                let is_models =
                    |it: &Value| !it.is_local() && exports.iter().filter_map(file_of).all(|file| !is_from(*it, &file));
                left_to_model.extend(state.into_iter().filter(is_models).map(Value::name));
                others.push(constructor);
            }
        }
        others.sort_by_key(|function| called.contains(&**function));
        let (mut rivals, mut unseen) = (Map::default(), uses);
        for other in others {
            for symbol in closure([*other], &unseen) {
                if unseen.remove(&symbol).is_some() && symbol.is_local() && is_state(symbol, &|_| true) {
                    rivals.insert(symbol, (other, called.contains(&*other)));
                }
            }
        }
        Selection { exports: exports.into_iter().collect(), rivals, constructors: own_constructors, left_to_model }
    }

    pub fn main(&self) -> Option<Function> {
        self.exports.iter().copied().find(|function| function.name() == "main")
    }

    /// The constructors that a file with these symbols must run.
    pub fn constructors_for(&self, needed: &OrderedSet<Value>) -> Vec<Function> {
        let is_due = |state: &[Value]| self.main().is_some() || state.iter().any(|it| needed.contains(it));
        self.constructors.iter().filter(|it| is_due(&it.1)).map(|it| it.0).collect()
    }

    /// Judges the emitted file's own copy of a variable. Returns a warning or an error.
    pub fn judge_copy(&self, variable: Value) -> Option<Result<Diagnostic, Diagnostic>> {
        let &(rival, is_called) = self.rivals.get(&variable)?;
        let name = demangle(variable.name().rsplit('.').find(|part| part.parse::<u64>().is_err()).unwrap_or_default());
        let complaint = Diagnostic::new(format!(
            "the C file has its own copy of the static variable `{name}`, apart from the one that `{}` uses",
            rival.source_name()
        ));
        let users =
            variable.users().into_iter().flat_map(|user| if user.is_instruction() { vec![user] } else { user.users() });
        let place =
            users.filter(|user| user.is_instruction()).chain(rival.instructions()).find(|at| !at.frames().is_empty());
        let complaint = complaint.trail(place).help("give the variable external linkage, and the two files share it");
        Some(if is_called { Ok(complaint) } else { Err(complaint) })
    }
}
