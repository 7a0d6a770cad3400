//! Reads the calls of the Fortran module `ad`, as flang left them.

mod actual;
mod application;
mod arguments;
mod by_reference;
mod derivative_function;
mod interface;
mod matrices;
mod mpi;
mod rules;
mod sweep;

pub use sweep::is_miscalled;

use super::matrices::Matrix;
use super::{Entries, position_of};
use crate::diagnostic::{Checked, Diagnostic};
use crate::ir::{Builder, Function, Module, Op, Value, types_of};
use crate::request::{Mode, Part, Width};
use crate::rules::Marker;
use application::Form;

/// Starts the names of the module's specific procedures: `adcc_WHAT_DETAILS`.
const PREFIX: &str = "adcc_ad_";

/// A procedure that is known by name. An internal one may come with the address of its host's variables.
#[derive(Clone, Copy)]
struct Procedure {
    function: Function,
    host: Option<Value>,
}

impl Procedure {
    /// Looks through trampolines, and through procedure pointers that are assigned once.
    fn behind(value: Value) -> Option<Procedure> {
        if let Some((function, host)) = crate::ir::closure_behind(value) {
            return Some(Procedure { function, host: Some(host) });
        }
        if value.op() != Op::Load {
            return value.as_function().map(|function| Procedure { function, host: None });
        }
        let pointer = value.operand(0);
        let is_private = pointer.op() == Op::Alloca || (pointer.is_global_variable() && pointer.is_local());
        let assigns = |user: &Value| user.op() != Op::Load && !(user.op() == Op::Store && user.operand(0).is_zero());
        match pointer.users().into_iter().filter(assigns).collect::<Vec<_>>()[..] {
            [store] if is_private && store.op() == Op::Store && store.operand(0) != value => {
                Procedure::behind(store.operand(0))
                    .filter(|found| found.host.is_none() || store.function() == value.function())
            }
            _ => None,
        }
    }

    fn named_in(value: Value, request: &str) -> Result<Procedure, Diagnostic> {
        Procedure::behind(value)
            .ok_or_else(|| Diagnostic::new(format!("{request} needs a procedure that is known at compile time")))
    }
}

fn is_marker(function: Function) -> bool {
    function.is_declaration() && function.name().starts_with(PREFIX)
}

fn declare(call: Value, name: &str, entries: &mut Entries) -> Result<(), Diagnostic> {
    let words: Vec<&str> = name[PREFIX.len()..].split('_').collect();
    let number = words.iter().find_map(|word| word.parse().ok()).unwrap_or(0);
    let is_named = |&(_, what): &(Matrix, &str)| name[PREFIX.len()..] == format!("{what}_{number}_");
    if let Some((matrix, _)) = Matrix::ALL.into_iter().find(is_named) {
        return matrices::declare(call, matrix, number, entries);
    }
    let width = || match words.get(1) {
        Some(&"lanes") => Width::counted(call.operand(0).as_int(), "the count of lanes"),
        _ => Ok(Width::Scalar),
    };
    match words[0] {
        "forward" => sweep::declare(call, Mode::Forward, width()?, number, entries),
        "reverse" => sweep::declare(call, Mode::Reverse, width()?, number, entries),
        "sparse" => {
            matrices::declare_free(call);
            Ok(())
        }
        "tangents" => by_reference::declare(call, Mode::Forward, number, entries),
        "cotangents" => by_reference::declare(call, Mode::Reverse, number, entries),
        "differentiate" => derivative_function::declare(call, entries),
        "partial" => rules::declare_partial(call),
        "rule" => rules::declare_replacement(call),
        "apply" => match words[1] {
            "forward" => application::declare(call, Form::Rules(&[Part::Primal, Part::Forward]), entries),
            "reverse" => application::declare(call, Form::Rules(&[Part::Primal, Part::Reverse]), entries),
            _ => application::declare(call, Form::Rules(&Part::ALL), entries),
        },
        "at" => application::declare(call, Form::Solution { is_fixed_point: words[1] == "fixed" }, entries),
        "record" => sweep::declare_record(call, number, entries),
        "pull" | "release" => {
            let (builder, message) = (Builder::before(call), sweep::located(call, "this pullback holds no record"));
            call.replace(match words[0] {
                "pull" => crate::runtime::call(&builder, "argument_pull_back", &[call.operand(0), message]),
                _ => crate::runtime::call(&builder, "argument_release", &[call.operand(0)]),
            });
            Ok(())
        }
        "checkpoint" => {
            let builder = Builder::before(call);
            let marker = builder.call_named(crate::runtime::CHECKPOINT, builder.module.void(), &call.arguments());
            ["noduplicate", "nounwind"]
                .into_iter()
                .for_each(|it| marker.callee().expect("it is direct").add_attribute(it));
            call.replace(marker);
            Ok(())
        }
        "inactive" => rules::declare_inactive(call),
        "accept" => rules::declare_acceptance(call),
        "stop" => {
            call.replace(Marker::Stop.build(&Builder::before(call), &call.arguments()));
            Ok(())
        }
        _ => Err(Diagnostic::new(format!("names that start with `{PREFIX}` are reserved"))),
    }
}

/// Turns each request into a call of an entry, and each rule into a record.
pub fn declare_requests(module: Module, unit: &str) -> Checked<()> {
    mpi::use_plain_routines(module);
    let markers: Vec<Function> = module.functions().into_iter().filter(|&function| is_marker(function)).collect();
    if markers.is_empty() {
        return Ok(());
    }
    let (mut entries, mut errors) = (Entries { module, unit: &format!("{unit}f"), count: 0 }, Vec::new());
    for call in module.functions().into_iter().flat_map(Function::call_sites).collect::<Vec<_>>() {
        if let Some(marker) = call.callee().filter(|callee| markers.contains(callee)) {
            let position = position_of(call);
            errors.extend(declare(call, &marker.name(), &mut entries).err().map(|error| error.at(position)));
        }
    }
    actual::define_marks(module);
    markers.into_iter().filter(|marker| !marker.is_used()).for_each(Function::erase_function);
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}
