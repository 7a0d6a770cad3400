//! Reads the markers of `ad.h`, as the front end left them.

use super::origins::origin;
use super::{Entries, derivative_function, enzyme, layer, position_of, wide};
use crate::diagnostic::{Checked, Diagnostic};
use crate::ir::{Builder, Function, Linkage, Map, Module, Op, Real, Type, Value, base_name};
use crate::request::{Marked, Mode, Request, Width, variable_type_at};

/// The codes of `ad.h` for what a marked argument or a shadow is.
pub(super) const POINTER: i64 = 4;
const VOID_POINTER: i64 = 8;

pub(super) fn is_marker(function: Function, name: &str) -> bool {
    let symbol = function.name();
    symbol == name || (symbol.contains(name) && base_name(&symbol).is_some_and(|base| base == name))
}

/// One `AD_WRT`.
pub(super) struct Pair {
    pub marker: Value,
    pub value: Value,
    pub shadow: Value,
    pub value_code: i64,
    pub shadow_code: i64,
}

impl Pair {
    /// The marker behind an argument, which may have been converted to the parameter's precision.
    pub fn behind(argument: Value) -> Option<Pair> {
        let marker = if matches!(argument.op(), Op::FpExt | Op::FpTrunc) { argument.operand(0) } else { argument };
        marker.callee().filter(|&callee| is_marker(callee, "__ad_wrt"))?;
        let [value_code, shadow_code, value, shadow] = marker.arguments()[..] else { return None };
        Some(Pair { marker, value, shadow, value_code: value_code.as_int()?, shadow_code: shadow_code.as_int()? })
    }

    pub fn check(&self, mode: Mode) -> Result<(), &'static str> {
        let (value, shadow) = (self.value_code, self.shadow_code);
        match mode {
            _ if value == 0 => Err("is neither a real number nor a pointer, so it has no derivative"),
            _ if value >= POINTER && shadow < POINTER => Err("is a pointer, so its shadow must be a pointer too"),
            _ if value >= POINTER && self.has_short_shadow() => Err("is an array, and its shadow is a shorter one"),
            _ if value >= POINTER && (value == shadow || value.max(shadow) == VOID_POINTER) => Ok(()),
            _ if value >= POINTER => Err("and its shadow point to different types"),
            Mode::Forward if self.shadow.ty().is_real() || self.shadow.ty().is_int() => Ok(()),
            Mode::Forward => Err("is a real number, so in forward mode its shadow is a tangent, not a pointer"),
            Mode::Reverse if shadow == value + POINTER => Ok(()),
            Mode::Reverse => {
                Err("is a real number, so in reverse mode its shadow is the address of a variable of the same type")
            }
        }
    }

    /// Whether both are whole arrays of one type, and the shadow is the shorter.
    fn has_short_shadow(&self) -> bool {
        let arrays =
            [self.value, self.shadow].map(|it| variable_type_at(it).filter(|ty| ty.is_array() && ty.count() > 0));
        matches!(arrays, [Some(value), Some(shadow)] if value.element() == shadow.element() && shadow.count() < value.count())
    }

    pub fn pointee(&self) -> Option<Real> {
        self.marker.function().module().coded_real(self.value_code.min(self.shadow_code) - POINTER)
    }

    /// The value and the shadow, without the promotions of a variadic call.
    pub fn operands(&self, builder: &Builder, mode: Mode) -> (Value, Value) {
        let (ty, shadow) = (self.marker.ty(), self.shadow);
        match mode {
            _ if ty.is_pointer() => (self.value, shadow),
            Mode::Reverse => (builder.resize_real(self.value, ty), shadow),
            Mode::Forward if shadow.ty().is_int() => {
                (builder.resize_real(self.value, ty), builder.cast(Op::SiToFp, shadow, ty))
            }
            Mode::Forward => (builder.resize_real(self.value, ty), builder.resize_real(shadow, ty)),
        }
    }
}

/// The function that an argument is, perhaps as part of a pointer to a member. Knowing it saves an indirect call.
fn known_code(argument: Value) -> Option<Value> {
    let known = Some(origin(argument)).filter(|known| known.is_constant())?;
    let address = if known.op() == Op::PtrToInt { known.operand(0) } else { known };
    address.as_function().map(|_| known)
}

/// A function of `types` that makes `call` with its own parameters. The last is the callee, unless that is known.
pub(super) fn target_for(call: Value, callee: Option<Function>, types: &[Type]) -> Function {
    let target = call.function().sibling("target", call.ty().function(types));
    let (builder, parameters) = (Builder::at_end(target.add_block()), target.parameters());
    let convert = |(&parameter, argument): (&Value, Value)| match argument.ty().is_real() {
        true => builder.resize_real(parameter, argument.ty()),
        false => known_code(argument).unwrap_or(parameter),
    };
    let arguments: Vec<Value> = parameters.iter().zip(call.arguments()).map(convert).collect();
    let result =
        builder.call_as(call.call_type(), callee.map_or_else(|| parameters[arguments.len()], |f| *f), &arguments);
    result.copy_abi_attributes(call);
    callee.inspect(|&callee| result.set_callee(callee));
    builder.ret(Some(result));
    target
}

/// `__ad_request(mode, f)(arguments...)`
fn declare_call(marker: Value, entries: &mut Entries) -> Result<(), Diagnostic> {
    let mode = if marker.operand(0).is_zero() { Mode::Forward } else { Mode::Reverse };
    let callee = derivative_function::known_function(marker.operand(1));
    let name = callee.map_or("the function".to_owned(), |callee| format!("`{}`", callee.source_name()));
    let call = marker.users().into_iter().find(|user| user.is_call() && user.called_value() == marker);
    let call = call.ok_or_else(|| Diagnostic::new("cannot follow this request to its arguments"))?;
    let pairs: Vec<Option<Pair>> = call.arguments().into_iter().map(Pair::behind).collect();
    for (index, pair) in pairs.iter().enumerate() {
        let checked = pair.as_ref().map_or(Ok(()), |pair| pair.check(mode));
        checked.map_err(|fault| Diagnostic::new(format!("argument {index} of {name} {fault}")))?;
    }
    if call.ty().is_aggregate() || call.ty().is_vector() {
        let error = Diagnostic::new(format!("{name} returns several numbers, and a request returns one"));
        return Err(error.help("write the results through a pointer marked with AD_WRT"));
    }

    let builder = Builder::before(call);
    let (mut operands, mut shadows, mut marked) = (call.arguments(), Vec::new(), Vec::new());
    for (index, pair) in pairs.iter().enumerate().filter_map(|(index, pair)| Some((index, pair.as_ref()?))) {
        let shadow;
        (operands[index], shadow) = pair.operands(&builder, mode);
        shadows.push(shadow);
        marked.push(Marked { index, pointee: pair.pointee() });
    }
    operands.extend(callee.is_none().then(|| marker.operand(1)));
    let types = |values: &[Value]| values.iter().map(|value| value.ty()).collect::<Vec<_>>();
    let target = target_for(call, callee, &types(&operands));
    let recording = Some(marker.operand(0)).filter(|mode| mode.calls("__ad_recording"));
    operands.extend(shadows.into_iter().chain(recording.map(|recording| recording.operand(0))));

    let entry = entries.add(call.function(), call.ty().function(&types(&operands)));
    Request { mode, width: Width::Scalar, marked, position: position_of(call) }.define(
        entry,
        target,
        &entry.parameters(),
    );
    recording.inspect(|_| super::split::split(entry));
    call.supersede(call.similar_call(entry.global_type(), *entry, &operands));
    pairs.into_iter().flatten().for_each(|pair| pair.marker.replace(pair.marker.ty().poison()));
    marker.replace(marker.operand(1));
    recording.into_iter().for_each(Value::erase);
    Ok(())
}

/// Turns each request into a call of an entry.
pub fn declare_requests(module: Module, unit: &str) -> Checked<()> {
    layer::inline(module);
    let markers =
        |name: &'static str| module.functions().into_iter().filter(move |&function| is_marker(function, name));
    // In the order of the source, so that an inner `__ad_differentiate` is met before the one around it.
    let calls = |name: &'static str| {
        let callers: crate::ir::OrderedSet<Function> =
            markers(name).flat_map(|marker| marker.callers().into_iter().rev().map(Value::function)).collect();
        let all = callers.into_iter().flat_map(Function::call_sites);
        all.filter(|call| call.callee().is_some_and(|callee| is_marker(callee, name))).collect::<Vec<_>>()
    };
    let (mut entries, mut derivatives, mut errors) = (Entries { module, unit, count: 0 }, Map::default(), Vec::new());
    let mut report =
        |position, result: Result<(), Diagnostic>| errors.extend(result.err().map(|error| error.at(position)));
    for call in calls("__ad_derivative") {
        report(position_of(call), derivative_function::declare(call, &mut entries, &mut derivatives));
    }
    let misplaced = super::globals::declare_globals(module);
    if !misplaced.is_empty() {
        return Err(misplaced);
    }
    for call in calls("__ad_request") {
        report(position_of(call), declare_call(call, &mut entries));
    }
    for call in calls(wide::REQUEST) {
        report(position_of(call), wide::declare(call, &mut entries));
    }
    errors.extend(enzyme::declare(&mut entries));
    errors.extend(super::offload::declare(&mut entries));
    errors.extend(super::implicit::declare_equations(&mut entries));
    errors.extend(super::declare_applications(module));
    if errors.is_empty() {
        errors.extend(super::marked_array::strays(module));
        let stray = Diagnostic::new("AD_WRT must be a whole argument of __ad_forward or __ad_reverse")
            .help("its parameter must be a real, a pointer or a reference to an object; <ad.hpp> takes any other");
        errors.extend(calls("__ad_wrt").into_iter().map(|call| stray.clone().at(position_of(call))));
        let stray = Diagnostic::new("AD_LANES must be a whole argument of __ad_forward_lanes or __ad_reverse_lanes");
        errors.extend(calls(wide::MARK).into_iter().map(|call| stray.clone().at(position_of(call))));
    }
    for marker in
        ["__ad_derivative", "__ad_request", "__ad_wrt", wide::REQUEST, wide::MARK].into_iter().flat_map(markers)
    {
        if !marker.is_used() {
            marker.erase_function();
        } else if marker.is_declaration() && errors.is_empty() {
            // `-fsanitize=function` reads the bytes before a callee, so the marker needs an address.
            Builder::at_end(marker.add_block()).unreachable();
            marker.set_linkage(Linkage::Internal);
        }
    }
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}
