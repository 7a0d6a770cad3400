//! Enzyme's spelling. Each call becomes a `Request`, each registration a rule of `ad.h`, and the rest an error.

mod arguments;
mod custom_rules;
mod late;
mod markers;
mod registrations;
mod results;
mod site;
mod split;
mod unneeded;

use super::origins::{LONGEST_CHAIN, dissolve, origin};
use super::{Entries, position_of};
use crate::diagnostic::Diagnostic;
use crate::ir::{Function, Module, OrderedSet, Set, Value, base_name};
use crate::request::Mode;

const PREFIX: &str = "__enzyme_";

/// What a function of the protocol is for.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Request(Mode),
    /// The halves of a split request, and the size of its tape.
    Augment,
    Reverse,
    TapeSize,
    /// Tells Enzyme a type, which adcc does not need to be told.
    TypeHint,
    /// Gives the shadow of a function, or of a table of them. adcc follows the original, so that serves.
    ShadowCode,
    /// With what to do instead.
    Unsupported(&'static str),
}

impl Role {
    fn is_request(self) -> bool {
        matches!(self, Role::Request(_) | Role::Augment | Role::Reverse)
    }
}

/// A name has a role if it contains the prefix and then this word.
const ROLES: &[(&str, Role)] = &[
    ("autodiff", Role::Request(Mode::Reverse)),
    ("fwddiff", Role::Request(Mode::Forward)),
    ("float", Role::TypeHint),
    ("double", Role::TypeHint),
    ("integer", Role::TypeHint),
    ("pointer", Role::TypeHint),
    ("augmentfwd", Role::Augment),
    ("augmentsize", Role::TapeSize),
    ("reverse", Role::Reverse),
    ("fwdsplit", Role::Unsupported("only reverse mode splits: make one __enzyme_fwddiff call")),
    ("virtualreverse", Role::ShadowCode),
    ("ignore_derivatives", Role::Unsupported("use ad_stop from <ad.h>")),
];

fn protocol_name(function: Function) -> Option<String> {
    let symbol = Some(function.name()).filter(|symbol| symbol.contains(PREFIX))?;
    let name = base_name(&symbol).unwrap_or_else(|| symbol.trim_start_matches('\u{1}').to_owned());
    Some(name).filter(|name| name.contains(PREFIX))
}

fn role_of(function: Function) -> Option<Role> {
    let name = protocol_name(function)?;
    match ROLES.iter().find(|(word, _)| name.contains(&format!("{PREFIX}{word}"))) {
        // A request may have a dummy body, for builds without Enzyme.
        Some(&(_, role)) if role.is_request() => Some(role),
        _ if !function.is_declaration() => None,
        Some(&(_, role)) => Some(role),
        None => Some(Role::Unsupported(
            "of Enzyme's requests, adcc has __enzyme_autodiff, __enzyme_fwddiff and split reverse mode",
        )),
    }
}

fn calls_with_roles(module: Module) -> Vec<(Value, Role)> {
    let functions = module.functions().into_iter().filter_map(|function| Some((function, role_of(function)?)));
    functions.flat_map(|(function, role)| function.callers().into_iter().rev().map(move |call| (call, role))).collect()
}

/// Whether only the callers of a request's function can say what it asks for.
fn depends_on_callers(request: Value) -> bool {
    origin(arguments::function_argument(request).unwrap_or(request)).is_parameter()
        || request.arguments().into_iter().any(markers::is_passed_in)
}

/// Enzyme sees requests after inlining, so sources pass the function and the markers through wrappers.
fn dissolve_wrappers(module: Module) {
    let mut kept = Set::default();
    for _ in 0..LONGEST_CHAIN {
        let requests = calls_with_roles(module).into_iter().filter(|&(_, role)| role.is_request());
        let open = requests.filter(|&(call, _)| !kept.contains(&call.function()) && depends_on_callers(call));
        let wrappers: OrderedSet<Function> = open.map(|(call, _)| call.function()).collect();
        if wrappers.is_empty() {
            return;
        }
        kept.extend(wrappers.into_iter().filter(|&wrapper| !dissolve(wrapper)));
    }
}

fn declare_call(call: Value, role: Role, entries: &mut Entries, late: &late::Late) -> Result<(), Diagnostic> {
    match role {
        Role::Request(mode) => site::replace(call, &arguments::read(call, mode, false)?, entries),
        Role::Augment | Role::Reverse => {
            let reading = arguments::read(call, Mode::Reverse, true)?;
            site::replace_with(call, |builder| match role {
                Role::Augment => split::augment(builder, call, &reading, entries, late),
                _ => split::reverse(builder, call, &reading, late),
            })
        }
        Role::TapeSize if call.ty().is_int() => {
            call.replace(call.ty().int(split::TAPE_BYTES));
            Ok(())
        }
        Role::ShadowCode if call.arguments().first().is_some_and(|code| code.ty() == call.ty()) => {
            call.replace(call.operand(0));
            Ok(())
        }
        Role::TypeHint if call.ty().is_void() => {
            call.replace(call);
            Ok(())
        }
        _ => {
            let name = call.callee().and_then(protocol_name).unwrap_or_default();
            let error = Diagnostic::new(format!("`{name}` is not supported"));
            Err(if let Role::Unsupported(help) = role { error.help(help) } else { error })
        }
    }
}

/// The use of a function of the protocol as a value, which no linker could resolve.
fn address_taken(function: Function) -> Option<Diagnostic> {
    let name = protocol_name(function).filter(|_| role_of(function).is_some() && function.is_used())?;
    let user = function.users().into_iter().find(|user| user.is_instruction());
    let position = user.map_or_else(|| format!("{}:1:1", function.module().source_file()), position_of);
    Some(Diagnostic::new(format!("`{name}` must be called directly")).at(position))
}

pub(super) fn declare(entries: &mut Entries) -> Vec<Diagnostic> {
    let module = entries.module;
    let mut errors = registrations::declare(entries);
    dissolve_wrappers(module);
    let (calls, late) = (calls_with_roles(module), late::find(entries));
    for &(call, role) in &calls {
        let position = position_of(call);
        errors.extend(declare_call(call, role, entries, &late).err().map(|error| error.at(position)));
    }
    if errors.is_empty() {
        errors.extend(module.functions().into_iter().filter_map(address_taken));
    }
    if errors.is_empty() && !calls.is_empty() {
        errors.extend(markers::retire(module));
    }
    errors.dedup();
    errors
}
