//! `__ad_differentiate(f, k)`: the function `f_dargk`, whose body is a forward request along argument k.

use super::origins::origin;
use super::{Entries, position_of};
use crate::diagnostic::Diagnostic;
use crate::ir::{Function, Linkage, Map, Value, base_name};
use crate::request::{Marked, Mode, Request, Width};
use crate::rules::{real_parameter, source_parameters};

pub(super) fn known_function(value: Value) -> Option<Function> {
    origin(value).as_function()
}

/// The symbols that a declaration of `f_dargk` would have, the one in the language of `f` first.
fn exported_names(name: &str, number: i64) -> Vec<String> {
    let Some(base) = base_name(name) else { return vec![format!("{name}_darg{number}")] };
    let (old, new) = (format!("{}{base}", base.len()), format!("{base}_darg{number}"));
    let external = name.replacen(&format!("L{old}"), &old, 1);
    let mangled = external.contains(&old).then(|| external.replacen(&old, &format!("{}{new}", new.len()), 1));
    mangled.into_iter().chain([new]).collect()
}

/// The function to define: the user's declaration, a new exported one, or a hidden one where the name is not free.
fn function_to_define(of: Function, name: &str, number: i64, caller: Function, entries: &mut Entries) -> Function {
    let (module, ty, names) = (entries.module, of.global_type(), exported_names(name, number));
    let exported = match names.iter().find_map(|name| module.function(name)) {
        Some(declared) => Some(declared).filter(|declared| declared.is_declaration() && declared.global_type() == ty),
        None if of.is_local() || of.name() != name => None,
        None => Some(module.declare(&names[0], ty)),
    };
    let Some(exported) = exported else { return entries.add(caller, ty) };
    exported.inherit(caller);
    exported.set_linkage(Linkage::Weak);
    exported
}

/// The derivative functions made so far: by function and argument, and the name that each would have.
pub(super) type Derivatives = Map<(Function, i64), (Function, String)>;

pub(super) fn declare(call: Value, entries: &mut Entries, known: &mut Derivatives) -> Result<(), Diagnostic> {
    let of = known_function(call.operand(0)).ok_or_else(|| {
        Diagnostic::new("__ad_differentiate needs a function that is known at compile time")
            .help("for a pointer that is chosen at run time, use __ad_forward")
    })?;
    let number = origin(call.operand(1)).as_int();
    let number =
        number.ok_or_else(|| Diagnostic::new("the argument number of __ad_differentiate must be a constant"))?;
    if !known.contains_key(&(of, number)) {
        let name = known.values().find(|(function, _)| *function == of).map_or(of.name(), |(_, name)| name.clone());
        let derivative = define(call, of, &name, number, entries)?;
        known.insert((of, number), (derivative, exported_names(&name, number).swap_remove(0)));
    }
    call.replace(*known[&(of, number)].0);
    Ok(())
}

fn define(call: Value, of: Function, name: &str, number: i64, entries: &mut Entries) -> Result<Function, Diagnostic> {
    let index = real_parameter(of, &source_parameters(of, call.callee().expect("a marker")), number)?;
    let result = of.result_type();
    let holds_reals = result.is_real() || (result.is_struct() && result.members().all(|member| member.is_real()));
    if !holds_reals || of.global_type().is_variadic() {
        let fault = if holds_reals { "takes a variable number of arguments" } else { "does not return a real number" };
        let error = Diagnostic::new(format!("`{}` {fault}", of.source_name()));
        return Err(error.help("use __ad_forward or __ad_reverse, with AD_WRT on the arguments and results"));
    }
    let target = crate::front::plain_target(call, of);

    let derivative = function_to_define(of, name, number, call.function(), entries);
    derivative.copy_abi_attributes(*of);
    let mut operands = derivative.parameters();
    operands.push(operands[index].ty().number(1.0));
    let marked = vec![Marked { index, pointee: None }];
    Request { mode: Mode::Forward, width: Width::Scalar, marked, position: position_of(call) }
        .define(derivative, target, &operands);
    Ok(derivative)
}
