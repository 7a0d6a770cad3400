//! Exports the functions under a module's requests as XAIF, and compiles what a transformation module makes of them.
//!
//! What comes back does not replace the user's functions. It becomes their *twins*, which only this file's requests
//! call, so the activity that was exported holds for every call of a twin.

mod activity;
mod export;
mod expressions;
mod import;
mod symbols;
mod vocabulary;

use super::{Emitted, lift};
use crate::diagnostic::{Checked, Diagnostic};
use crate::ir::{
    Builder, Flags, Function, Map, Module, Note, Op, OrderedMap, OrderedSet, Passes, Set, Value, base_name,
};
use crate::request::Request;
use crate::rules::{Marker, UserRules};
use adcc_xaif::Element;

/// A request, and the stub that calls its function.
struct Root {
    target: Function,
    request: Request,
}

fn roots(module: Module) -> Vec<Root> {
    let entries = module.functions().into_iter().filter(|at| at.is_entry() && !at.is_declaration());
    let root = |(call, request): (Value, Request)| Some(Root { target: call.operand(0).as_function()?, request });
    entries.filter_map(Request::in_entry).filter_map(root).collect()
}

/// The functions that have a rule, which wins over a body.
fn ruled(module: Module) -> Checked<Set<Value>> {
    let rules = UserRules::read(module)?;
    let has_rule = |&at: &Function| {
        rules.partials(at).is_some() || rules.replacement(at).is_some() || rules.inactive(at).is_some()
    };
    Ok(module.functions().into_iter().filter(has_rule).map(|function| *function).collect())
}

/// The user's functions that the requests call directly, at any depth.
fn under_requests(roots: &[Root], ruled: &Set<Value>) -> Vec<Function> {
    let has_own_body = |function: &Function| {
        let is_special = function.is_entry() || function.note(Note::Runtime).is_some() || ruled.contains(function);
        !(function.is_declaration() || function.is_replaceable() || function.is_compiled_elsewhere() || is_special)
    };
    let (mut found, mut next): (OrderedSet<Function>, _) = (roots.iter().map(|root| root.target).collect(), 0);
    let stubs = found.len();
    while let Some(&function) = found.get_index(next) {
        found.extend(function.call_sites().into_iter().filter_map(Value::callee).filter(has_own_body));
        next += 1;
    }
    found.into_iter().skip(stubs).collect()
}

fn first_located(function: Function) -> Option<Value> {
    function.instructions().into_iter().find(|at| !at.frames().is_empty())
}

fn obstacle(at: Value) -> Option<&'static str> {
    let is_record = |value: Value| value.ty().is_aggregate() || value.ty().is_vector();
    let is_copied = |index| at.by_value_argument_type(index).is_some();
    let is_declared = |index: usize| at.callee().is_some_and(|callee| index < callee.parameters().len());
    Some(match at.op() {
        _ if at.operands().chain([at]).any(is_record) => {
            "a struct, a complex number or a vector that is held as one value"
        }
        Op::Load | Op::Store if at.is_volatile() => "a volatile access",
        Op::Call if at.callee().is_some_and(|callee| callee.global_type() != at.call_type()) => {
            "a call that does not match its function"
        }
        Op::Call if at.callee().is_none() && at.call_type().is_variadic() => "a variadic call through a pointer",
        Op::Call if (0..at.arguments().len()).any(|index| is_copied(index) && !is_declared(index)) => {
            "how this call passes a struct"
        }
        Op::Call if at.arguments().iter().any(|argument| !argument.ty().is_sized()) => "this intrinsic",
        Op::Call if at.callee().is_some_and(|callee| callee.has_attribute("returns_twice")) => "`setjmp`",
        _ if at.operands().chain([at]).any(|value| value.ty().is_int() && value.ty().int_bits() > 64) => {
            "an integer of 128 bits"
        }
        _ => return None,
    })
}

/// A simplified copy with the slopes of the original. An error's message names what stands in the way.
fn simplify(copy: Function, passes: &Passes) -> Result<(), Diagnostic> {
    for at in copy.instructions() {
        at.with_flags(Flags::STRICT);
        match at.op() {
            Op::Invoke => return Err(Diagnostic::new("the clean-up after an exception").trail([at])),
            Op::FCmp => at.replace(
                Marker::Compare(at.float_predicate()).build(&Builder::before(at), &[at.operand(0), at.operand(1)]),
            ),
            _ => {}
        }
    }
    lift::simplify(copy, passes)?;
    for at in copy.instructions() {
        if let Some(Marker::Compare(test)) = Marker::called_by(at) {
            at.replace(Builder::before(at).compare_reals(test, at.operand(0), at.operand(1)));
        }
    }
    // A module cannot know that an addition rounds.
    crate::prepare::stop_at_roundings(copy);
    let refuse = |at: Value| Some(Diagnostic::new(obstacle(at)?).trail([at]));
    copy.instructions().into_iter().find_map(refuse).map_or(Ok(()), Err)
}

/// The document for the functions that XAIF can express, and an error for each other.
fn document(
    module: Module,
    roots: &[Root],
    all: &[Function],
    ruled: Set<Value>,
    is_picked: impl Fn(Function) -> bool,
) -> (Element, Vec<Function>, Vec<Diagnostic>) {
    let (passes, mut copies, mut errors) = (Passes::default(), OrderedMap::default(), Vec::new());
    let mut made = Vec::new();
    for function in all.iter().copied().filter(|&function| is_picked(function)) {
        made.push(function.duplicate());
        match simplify(made[made.len() - 1], &passes) {
            Ok(()) => _ = copies.insert(function, made[made.len() - 1]),
            Err(error) => errors
                .push(error.reworded(|what| format!("XAIF cannot express {what}")).or_at(&roots[0].request.position)),
        }
    }
    let others = all.iter().copied().filter(|function| !copies.contains_key(function)).collect();
    let program = export::program(module, &copies, &activity::varied(roots, &copies, &others), ruled);
    made.into_iter().for_each(Function::erase_function);
    (program, copies.into_keys().collect(), errors)
}

/// The module's requests are declared, and not yet met.
pub fn emit(module: Module) -> Checked<Emitted> {
    lift::label_values(module);
    let roots = roots(module);
    let ruled = ruled(module)?;
    let functions = under_requests(&roots, &ruled);
    if functions.is_empty() {
        let error =
            Diagnostic::new("no request of this file names a function with a body, so there is no XAIF to write");
        return Err(error
            .at(roots.first().map_or(format!("{}:1:1", module.source_file()), |root| root.request.position.clone()))
            .into());
    }
    let (program, _, errors) = document(module, &roots, &functions, ruled, |_| true);
    if errors.is_empty() { Ok(Emitted { text: program.to_document(), messages: Vec::new() }) } else { Err(errors) }
}

/// Fortran's names have no case, and C++'s may leave out their scope and parameters.
fn is_named(function: Function, name: &str) -> bool {
    let (symbol, source) = (function.name(), function.source_name());
    let is_fortran = crate::ir::fortran_name(&symbol).is_some();
    [Some(symbol.clone()), base_name(&symbol), source.split('(').next().map(str::to_owned)]
        .contains(&Some(name.to_owned()))
        || is_fortran && source.eq_ignore_ascii_case(name)
}

/// Takes a document and returns the transformed one, or why it could not.
pub type Transformation<'a> = &'a (dyn Fn(String) -> Result<Vec<u8>, String> + Sync);

/// Makes the requests of a module use what a transformation makes of the functions with these names, or of all.
/// Returns warnings.
pub fn transform(module: Module, names: &[String], transformation: Transformation) -> Checked<Vec<String>> {
    let roots = roots(module);
    let Some(position) = roots.first().map(|root| root.request.position.clone()) else { return Ok(Vec::new()) };
    lift::label_values(module);
    let ruled = ruled(module)?;
    let all = under_requests(&roots, &ruled);
    let is_picked = |function: Function| names.is_empty() || names.iter().any(|name| is_named(function, name));
    let unknown = names.iter().filter(|name| !all.iter().any(|&function| is_named(function, name)));
    let absent = |name| {
        Diagnostic::new(format!("no request of this file calls a function `{name}` whose body is here"))
            .at(position.clone())
    };
    let mut warnings: Vec<Diagnostic> = unknown.map(absent).collect();

    let (program, exported, errors) = document(module, &roots, &all, ruled, is_picked);
    if !names.is_empty() && !errors.is_empty() {
        return Err(errors);
    }
    warnings.extend(errors.into_iter().map(|error| error.help("the built-in engine differentiates this function")));
    if !exported.is_empty() {
        let answer =
            transformation(program.to_document()).map_err(|failure| Diagnostic::new(failure).at(position.clone()))?;
        let located = |fault| Diagnostic::new(format!("in the XAIF from the module, {fault}")).at(position.clone());
        let mut twins: Map<Function, Function> =
            Element::parse(&answer).and_then(|answer| import::program(module, &answer, &exported)).map_err(located)?;
        let mut callers: Vec<Function> = roots.iter().map(|root| root.target).collect();
        for &function in &all {
            let twin = *twins.entry(function).or_insert_with(|| function.duplicate());
            twin.adopt_locations();
            callers.push(twin);
        }
        for call in callers.into_iter().flat_map(Function::call_sites) {
            call.callee().and_then(|callee| twins.get(&callee)).inspect(|&&twin| call.set_callee(twin));
        }
    }
    Ok(warnings.iter().map(Diagnostic::to_warning).collect())
}
