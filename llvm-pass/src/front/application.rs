//! `ad_apply(f, forward, reverse, arguments...)`: checks the three signatures, and makes the call an `ArrayRule`.
//!
//! A rule knows only arrays, so a real that is passed or returned by value travels as an array of one.

use super::header::is_marker;
use super::marked_array::MarkedArray;
use super::origins::origin;
use super::position_of;
use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, Function, Module, Real, Value, declared_parameters, demangle};
use crate::request::{Array, ArrayRule, Part, flags};

/// The parameters of the three functions, as the marker's name spells them.
fn signatures(marker: Function, name: &str) -> Vec<Vec<String>> {
    let text = demangle(&marker.name());
    let list = text.split_once(name).map_or("", |(_, list)| &list[1..]);
    let of = |pointer: &String| pointer.split_once("(*)(").map_or(Vec::new(), |(_, list)| declared_parameters(list));
    declared_parameters(list).iter().map(of).collect()
}

fn spelling(format: Option<Real>) -> &'static str {
    match format {
        Some(Real::Single) => "float",
        Some(Real::Extended | Real::Quad) => "long double",
        _ => "double",
    }
}

pub(super) fn without_const(declared: &str) -> String {
    declared.replace(" const", "")
}

/// The parameters that a rule must have. `has_shadow` is by parameter of the function.
fn expected(part: Part, declared: &[String], has_shadow: &[bool], result: Option<Real>) -> Vec<String> {
    let mut expected = Vec::new();
    for (declared, &has_shadow) in declared.iter().zip(has_shadow) {
        let is_by_value = !declared.ends_with(['*', '&']);
        let shadow =
            if is_by_value && part == Part::Reverse { format!("{declared}*") } else { without_const(declared) };
        expected.extend([declared.clone()].into_iter().chain(has_shadow.then_some(shadow)));
    }
    match (result.map(|_| spelling(result)), part) {
        (Some(real), Part::Forward) => expected.push(format!("{real}*")),
        (Some(real), _) => expected.extend([real.to_owned(), real.to_owned()]),
        (None, _) => {}
    }
    expected
}

fn check_rule(
    part: Part,
    rule: Function,
    of: Function,
    given: &[String],
    expected: &[String],
) -> Result<(), Diagnostic> {
    let what = format!("`{}`, the {} rule of `{}`,", rule.source_name(), part.name(), of.source_name());
    let differs = given.iter().zip(expected).position(|(given, wanted)| without_const(given) != without_const(wanted));
    let fault = match differs {
        Some(index) => format!("has `{}` as parameter {index}, and needs `{}`", given[index], expected[index]),
        None if given.len() != expected.len() => {
            format!("has {} parameters, and needs {}", given.len(), expected.len())
        }
        None if part == Part::Forward && rule.result_type() != of.result_type() => {
            "runs in place of the function, so it must return the same type".to_owned()
        }
        None => return Ok(()),
    };
    let help = format!("a shadow follows each real and each marked array of reals: ({})", expected.join(", "));
    Err(Diagnostic::new(format!("{what} {fault}")).help(help))
}

fn check_arguments(function: Function, declared: &[String], call: Value) -> Result<(), Diagnostic> {
    let name = function.source_name();
    let is_whole = |parameter: &Value| {
        parameter.by_value_type().is_none() && !parameter.ty().is_vector() && !parameter.ty().is_aggregate()
    };
    let is_plain = declared.len() == function.parameters().len()
        && function.parameters().iter().all(is_whole)
        && !function.global_type().is_variadic()
        && !function.result_type().is_aggregate()
        && !function.result_type().is_vector();
    if !is_plain {
        let error = Diagnostic::new(format!("`{name}` takes or returns something other than numbers and pointers"));
        return Err(error.help("apply a function that takes the members, or the struct's address, and calls it"));
    }
    for (index, argument) in call.arguments().into_iter().enumerate() {
        let fault = |fault: &str| Diagnostic::new(format!("argument {index} of `{name}` {fault}"));
        let pointee = without_const(&declared[index]).strip_suffix('*').map(str::to_owned).unwrap_or_default();
        let points_at_reals = ["float", "double", "long double"].contains(&pointee.as_str());
        match MarkedArray::behind(argument) {
            None if points_at_reals && !argument.is_zero() => {
                return Err(
                    fault("is an array with no length").help("mark it with AD_IN, AD_OUT, AD_INOUT or AD_CONST")
                );
            }
            Some(array) if array.format.is_none() && !array.is_of_integers && array.flags & flags::CONSTANT == 0 => {
                let help = "cast it to a pointer to its reals, or mark it with AD_CONST if it has no derivative";
                return Err(fault("is no array of real, complex or whole numbers").help(help));
            }
            Some(array) if points_at_reals && array.format.is_some() && spelling(array.format) != pointee => {
                return Err(fault(&format!("points at `{pointee}`, and is given `{}`", spelling(array.format))));
            }
            _ => {}
        }
    }
    Ok(())
}

/// The format of an argument's shadow.
fn format_of(argument: Value) -> Option<Real> {
    match MarkedArray::behind(argument) {
        Some(array) => array.format.filter(|_| array.flags & flags::CONSTANT == 0),
        None => argument.ty().real(),
    }
}

/// Calls one of the user's three functions, from the operands of the rule. The last is the result, if there is one.
pub(super) fn call_part(
    builder: &Builder,
    part: Part,
    callee: Function,
    of: Function,
    operands: &[(Value, Option<Value>)],
) {
    let (types, result) = (of.global_type().parameters(), of.result_type());
    let mut arguments = Vec::new();
    for (&(operand, shadow), &ty) in operands.iter().zip(&types) {
        let read = |address: Value| if ty.is_real() { builder.load(ty, address) } else { address };
        arguments.push(read(operand));
        arguments.extend(shadow.map(|shadow| if part == Part::Forward { read(shadow) } else { shadow }));
    }
    match (operands.get(types.len()), part) {
        (Some(&(_, Some(shadow))), Part::Forward) => arguments.push(shadow),
        (Some(&(value, Some(seed))), _) => arguments.extend([value, seed].map(|address| builder.load(result, address))),
        _ => {}
    }
    let returned = builder.call(callee, &arguments);
    returned.copy_abi_attributes(*callee);
    operands
        .get(types.len())
        .filter(|_| part != Part::Reverse)
        .inspect(|(place, _)| _ = builder.store(returned, *place));
}

/// Fills in a function that takes the arguments of `call`, and then the bytes of those that are marked.
fn define_site(site: Function, call: Value, make_call: impl FnOnce(&Builder, &[Value], &[Array])) {
    let (builder, module) = (Builder::at_end(site.add_block()), site.module());
    let (mut operands, mut arrays) = (site.parameters(), Vec::new());
    let mut lengths = operands.split_off(call.arguments().len()).into_iter();
    for (index, argument) in call.arguments().into_iter().enumerate() {
        let (start, format) = (operands[index], format_of(argument));
        if let Some(marked) = MarkedArray::behind(argument) {
            let of_others = if marked.format.is_none() { flags::POINTERS } else { 0 };
            let flags = marked.flags | if marked.is_of_integers { flags::CONSTANT } else { of_others };
            arrays.push(Array { index, start, bytes: lengths.next().expect("one for each"), flags, format });
        } else if start.ty().is_real() {
            arrays.push(Array::of_one(&builder, index, start.ty(), flags::READS));
            operands[index] = arrays[arrays.len() - 1].start;
            builder.store(start, operands[index]);
        } else if start.ty().is_pointer() {
            arrays.push(Array { index, start, bytes: module.i64(0), flags: flags::HANDLE, format });
        }
    }
    let result = (!call.ty().is_void()).then(|| Array::of_one(&builder, operands.len(), call.ty(), flags::WRITES));
    operands.extend(result.map(|result| result.start));
    arrays.extend(result);
    make_call(&builder, &operands, &arrays);
    builder.ret(result.map(|result| builder.load(call.ty(), result.start)));
}

/// A call through one of the markers of `adcc/rules.h`.
pub(super) struct Application {
    pub marker: Value,
    pub call: Value,
    pub function: Function,
    /// The parameters of each function that the marker names.
    pub declared: Vec<Vec<String>>,
}

impl Application {
    fn read(marker: Value, name: &str) -> Result<Application, Diagnostic> {
        let call = marker.function().call_sites().into_iter().find(|call| origin(call.called_value()) == marker);
        let call = call.ok_or_else(|| Diagnostic::new("cannot follow this call to its arguments"))?;
        let (function, declared) = (known(marker.operand(0))?, signatures(marker.callee().expect("direct"), name));
        check_arguments(function, &declared[0], call)?;
        Ok(Application { marker, call, function, declared })
    }

    /// Has `declare` deal with each call through a marker.
    pub fn each(
        module: Module,
        name: &str,
        mut declare: impl FnMut(Application) -> Result<(), Diagnostic>,
    ) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        for marker in module.functions().into_iter().filter(|&function| is_marker(function, name)) {
            for call in marker.callers().into_iter().rev() {
                let position = position_of(call);
                errors.extend(Application::read(call, name).and_then(&mut declare).err().map(|it| it.at(position)));
            }
            if !marker.is_used() {
                marker.erase_function();
            }
        }
        errors
    }

    /// `make_call` gets the operands of a rule, and the arrays among them.
    pub fn replace(&self, make_call: impl FnOnce(&Builder, &[Value], &[Array])) {
        let (builder, call) = (Builder::before(self.call), self.call);
        let marked: Vec<MarkedArray> = call.arguments().into_iter().filter_map(MarkedArray::behind).collect();
        let arguments = [call.arguments(), marked.iter().map(|array| array.bytes(&builder)).collect()].concat();
        let ty = call.ty().function(&arguments.iter().map(|argument| argument.ty()).collect::<Vec<_>>());
        let site = call.function().sibling("site", ty);
        define_site(site, call, make_call);
        if !call.may_unwind() {
            site.add_attribute("nounwind");
        }
        call.supersede(call.similar_call(ty, *site, &arguments));
        marked.into_iter().for_each(MarkedArray::retire);
        self.marker.replace(self.marker.operand(0));
    }
}

pub(super) fn known(function: Value) -> Result<Function, Diagnostic> {
    origin(function)
        .as_function()
        .ok_or_else(|| Diagnostic::new("a rule needs functions that are known at compile time"))
}

fn declare(application: Application) -> Result<(), Diagnostic> {
    let Application { marker, call, function, ref declared } = application;
    let has_shadow: Vec<bool> = call.arguments().into_iter().map(|argument| format_of(argument).is_some()).collect();
    let parts: Vec<Part> = Part::ALL.into_iter().filter(|&part| !marker.operand(part as usize).is_zero()).collect();
    let mut callees = [function; 3];
    for &part in &parts[1..] {
        callees[part as usize] = known(marker.operand(part as usize))?;
        let expected = expected(part, &declared[0], &has_shadow, call.ty().real());
        check_rule(part, callees[part as usize], function, &declared[part as usize], &expected)?;
    }
    application.replace(|builder, operands, arrays| {
        ArrayRule::build(builder, &function.source_name(), operands, arrays, &parts, |part, builder, operands| {
            call_part(builder, part, callees[part as usize], function, operands);
        });
    });
    Ok(())
}

/// Reads each `ad_apply` of a module, or of the part of the runtime that has just been linked into it.
pub fn declare_applications(module: Module) -> Vec<Diagnostic> {
    Application::each(module, "__ad_apply", declare)
}
