//! The types of parameters: the user's own where they are known, and else what their use suggests.

use super::names::is_identifier;
use super::portable::HELPER;
use super::types::{Pointer, Types};
use crate::diagnostic::Diagnostic;
use crate::export::lift::{is_only_read, pointee_of};
use crate::export::tree::Ty;
use crate::ir::{Function, Map, Module, Real, Type, Value};

#[derive(Clone)]
pub enum Parameter {
    Value(Ty),
    Pointer(Pointer),
    /// The name of a struct, which IR passes by its address.
    Copied(String),
}

/// The declared type of each pointer parameter, in the words of `Function::declared_types`. Also marks the unsigned ones.
pub fn declared(functions: &[Function], subject_of: impl Fn(Function) -> Option<Function>) -> Map<Value, String> {
    let mut found = Map::default();
    for &function in functions {
        let subjects = std::iter::successors(Some(function), |&function| subject_of(function)).take(32);
        let subject = subjects.last().unwrap_or(function);
        let (types, parameters) = (subject.declared_types(), function.parameters());
        // The calling convention has split or added parameters if the counts differ. An entry's shadows come last.
        if types.len() != subject.parameters().len() + 1 {
            continue;
        }
        for (index, (parameter, words)) in parameters.into_iter().zip(types.into_iter().skip(1)).enumerate() {
            if parameter.ty().is_int() && words.contains("base:unsigned") && !words.contains("pointer") {
                function.add_parameter_attribute(index, "zeroext");
            }
            found.insert(parameter, words);
        }
    }
    found
}

fn declared_pointer(words: &str, types: &Types) -> Option<Pointer> {
    let target = words.trim_start_matches("const ").strip_prefix("pointer ")?;
    let bare = target.trim_start_matches("const ");
    let pointer = match bare {
        "base:double" => types.pointer_to(Ty::Real(Real::Double)),
        "base:float" => types.pointer_to(Ty::Real(Real::Single)),
        "base:long double" => types.pointer_to(Ty::Real(Real::Extended)),
        "base:int" => types.pointer_to(Ty::int(32)),
        "base:long" => types.pointer_to(Ty::INDEX),
        "base:char" => types.pointer_to(Ty::BYTE),
        "void" => Pointer::opaque("void"),
        _ => {
            let tag = bare.strip_prefix("struct:").filter(|tag| is_identifier(tag) && !tag.starts_with("values"))?;
            types.define(format!("struct {tag};"));
            Pointer::opaque(&format!("struct {tag}"))
        }
    };
    Some(pointer.with_const(bare != target))
}

fn copied(module: Module, ty: Type, types: &Types) -> Parameter {
    Parameter::Copied(types.by_value(module.stride_of(ty), module.alignment_of(ty)))
}

fn plain(ty: Type, is_unsigned: bool) -> Parameter {
    if ty.is_pointer() {
        Parameter::Pointer(Pointer::opaque("void"))
    } else {
        Parameter::Value(Ty::of(ty).with_sign(!is_unsigned))
    }
}

pub fn of_function(function: Function, declared: &Map<Value, String>, types: &Types) -> Vec<Parameter> {
    // <stdlib.h> declares this one too, unless the compiler keeps strictly to C99.
    let takes_sizes = function.name() == "aligned_alloc";
    let describe = |(index, parameter): (usize, Value)| match parameter.by_value_type() {
        Some(ty) => copied(function.module(), ty, types),
        None if !parameter.ty().is_pointer() => {
            plain(parameter.ty(), takes_sizes || function.parameter_has(index, "zeroext"))
        }
        None if function.name() == "main" => Parameter::Pointer(Pointer::opaque("char *")),
        None => {
            let own = declared.get(&parameter).and_then(|words| declared_pointer(words, types));
            Parameter::Pointer(own.unwrap_or_else(|| {
                types
                    .pointer_to(pointee_of(&[parameter]))
                    .with_const(!function.is_declaration() && is_only_read(&[parameter]))
            }))
        }
    };
    function.parameters().into_iter().enumerate().map(describe).collect()
}

/// The parameters as a call through a pointer sees them, with those that `...` takes.
pub fn of_call(call: Value, types: &Types) -> Vec<Parameter> {
    let describe = |(index, argument): (usize, Value)| match call.by_value_argument_type(index) {
        Some(ty) => copied(call.function().module(), ty, types),
        None => plain(argument.ty(), call.argument_has(index, "zeroext")),
    };
    call.arguments().into_iter().enumerate().map(describe).collect()
}

impl Parameter {
    pub fn declare(&self, name: &str, types: &Types) -> String {
        match self {
            Parameter::Value(ty) => types.declare(*ty, name),
            Parameter::Pointer(pointer) => pointer.declare(name),
            Parameter::Copied(ty) => format!("{ty} {name}"),
        }
        .trim_end()
        .to_owned()
    }
}

/// `(int, double *, ...)`
pub fn list(parameters: impl IntoIterator<Item = String>, is_variadic: bool) -> String {
    let parameters: Vec<String> = parameters.into_iter().collect();
    match (parameters.is_empty(), is_variadic) {
        (true, _) => if is_variadic { "()" } else { "(void)" }.to_owned(),
        (false, _) => format!("({}{})", parameters.join(", "), if is_variadic { ", ..." } else { "" }),
    }
}

/// Whether the struct that stands for a type travels in the same registers.
fn travels_alike(module: Module, ty: Type, is_copied: bool) -> bool {
    let bytes = module.stride_of(ty);
    let is_wide = |member: Type| module.stride_of(member) > 8;
    match () {
        () if is_copied => bytes > 16,
        () if ty.is_vector() => bytes <= 8,
        () => !ty.is_aggregate() || bytes <= 16 && !ty.members().any(is_wide),
    }
}

/// Refuses what other compilers' code, or `va_arg`, would be passed differently. The message names what stands in the way.
pub fn check_conventions(function: Function) -> Result<(), Diagnostic> {
    let module = function.module();
    let is_foreign = |call: &Value| {
        call.call_type().is_variadic()
            || call.callee().is_some_and(|callee| callee.is_declaration() && !callee.name().starts_with(HELPER))
    };
    for call in function.call_sites().into_iter().filter(is_foreign) {
        let passed = call.arguments().into_iter().enumerate().map(|(index, argument)| {
            call.by_value_argument_type(index).map_or((argument.ty(), false), |ty| (ty, true))
        });
        if !passed.chain([(call.ty(), false)]).all(|(ty, is_copied)| travels_alike(module, ty, is_copied)) {
            return Err(Diagnostic::new("how this call passes a vector or a small struct").trail([call]));
        }
    }
    Ok(())
}

/// The same for an exported function.
pub fn check_export(function: Function) -> Result<(), Diagnostic> {
    let taken =
        function.parameters().into_iter().map(|at| at.by_value_type().map_or((at.ty(), false), |ty| (ty, true)));
    let mut all = taken.chain([(function.result_type(), false)]);
    let what = format!("how `{}` takes or returns a vector or a small struct", function.source_name());
    let place = function.instructions().into_iter().find(|at| !at.frames().is_empty());
    all.all(|(ty, is_copied)| travels_alike(function.module(), ty, is_copied))
        .then_some(())
        .ok_or_else(|| Diagnostic::new(what).trail(place))
}
