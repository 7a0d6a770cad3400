//! What an emitted file exports, and whether its private copies of `static` variables can mislead.

use crate::diagnostic::Diagnostic;
use crate::ir::{Function, Map, Module, Op, OrderedSet, Set, Value, demangle};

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

/// Whether the memory at an address may change.
fn may_be_written(address: Value) -> bool {
    address.users().into_iter().any(|user| match user.op() {
        Op::Load | Op::ICmp => false,
        Op::Gep => may_be_written(user),
        _ => true,
    })
}

/// The functions that run before `main`.
pub fn constructors(module: Module) -> Vec<Function> {
    let list = module.global("llvm.global_ctors").and_then(Value::initializer);
    list.iter().flat_map(|list| list.operands()).filter_map(|row| row.constant_member(1)?.as_function()).collect()
}

pub struct Selection {
    pub exports: OrderedSet<Function>,
    /// For each `static` variable that may change: a function outside the emitted file that has its own copy, and
    /// whether the emitted code calls that function too.
    rivals: Map<Value, (Function, bool)>,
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
        let (exports, others): (Vec<Function>, Vec<Function>) =
            defined.into_iter().filter(is_external).partition(|function| requesting.contains(&**function));

        // A file with `main` stands for the whole of its source.
        let is_whole = exports.iter().any(|function| function.name() == "main");
        let called: Set<Value> = closure(exports.iter().map(|function| **function), &uses).into_iter().collect();
        let mut others: Vec<Function> = others.into_iter().chain(constructors(module)).filter(|_| !is_whole).collect();
        others.sort_by_key(|function| called.contains(&**function));
        let (mut rivals, mut unseen) = (Map::default(), uses);
        for other in others {
            for symbol in closure([*other], &unseen) {
                let is_state = symbol.is_global_variable() && symbol.is_local() && !symbol.is_read_only();
                if unseen.remove(&symbol).is_some() && is_state && may_be_written(symbol) {
                    rivals.insert(symbol, (other, called.contains(&*other)));
                }
            }
        }
        Selection { exports: exports.into_iter().collect(), rivals }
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
