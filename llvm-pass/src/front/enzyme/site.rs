//! Replaces a request by a call of a *site*: a function that prepares the shadows, calls an entry and fits the results.

use super::arguments::{Passed, Reading};
use super::markers::{self, Activity};
use super::{results, unneeded};
use crate::diagnostic::Diagnostic;
use crate::front::origins::origin;
use crate::front::{Entries, position_of};
use crate::ir::{Builder, Function, Op, Real, Type, Value};
use crate::request::{Marked, Mode, Request, Width};
use crate::rules::mangled_parameters;

/// What becomes of the value of the differentiated function.
struct Returned {
    ty: Type,
    is_active: bool,
    /// The target takes one more pointer, and leaves the value there.
    is_stored: bool,
    /// What the target returns: the value, the sum that gives each of its reals the seed 1, or nothing.
    of_target: Type,
}

impl Returned {
    fn new(reading: &Reading, is_read: bool) -> Result<Returned, Diagnostic> {
        let (function, module, mode) = (reading.function, reading.function.module(), reading.mode);
        let in_memory = function.hidden_result_type();
        let ty = in_memory.unwrap_or(function.result_type());
        let holds = |test: fn(Type) -> bool| results::fields(module, ty).into_iter().any(|(_, field)| test(field));
        let (has_reals, has_pointers) = (holds(Type::is_real), holds(Type::is_pointer));
        let is_constant = reading.result == Some(Activity::Constant);
        let fault = match (mode, reading.result) {
            (Mode::Forward, Some(Activity::Out)) => Some("is in forward mode, which has no `enzyme_active_return`"),
            (_, Some(Activity::Out)) if !has_reals => Some("has `enzyme_active_return`, but no real is returned"),
            (Mode::Reverse, Some(Activity::Duplicated)) => Some("is in reverse mode, which has no `enzyme_dup_return`"),
            _ if in_memory.is_some() && has_pointers => Some("cannot return an object that holds pointers"),
            (Mode::Forward, _) if has_pointers && is_read && !is_constant => Some("cannot return a shadow pointer"),
            (Mode::Reverse, _) if in_memory.is_some() && has_reals && !is_constant => {
                Some("has no seeds for a struct that is returned in memory")
            }
            _ => None,
        };
        if let Some(fault) = fault {
            let error = Diagnostic::new(format!("this request for `{}` {fault}", function.source_name()));
            return Err(error.help("return a real number, or write the results through a pointer that has a shadow"));
        }
        let is_active = has_reals && !is_constant;
        let is_direct = is_active && ty.is_real() && !ty.is_vector() && !(mode == Mode::Forward && reading.keeps_value);
        let is_wanted = reading.keeps_value || is_active && mode == Mode::Forward;
        let of_target = match mode {
            _ if is_direct => ty,
            Mode::Reverse if is_active => module.real(Real::Double),
            _ => module.void(),
        };
        Ok(Returned {
            ty,
            is_active,
            is_stored: in_memory.is_some() || is_wanted && !is_direct && !ty.is_void(),
            of_target,
        })
    }

    fn target(&self, function: Function, caller: Function, types: &[Type]) -> Function {
        let target = caller.sibling("target", self.of_target.function(types));
        let (builder, mut arguments) = (Builder::at_end(target.add_block()), target.parameters());
        let is_in_memory = function.hidden_result_type().is_some();
        let place = arguments.pop_if(|_| self.is_stored && !is_in_memory);
        arguments.rotate_right(is_in_memory.into());
        let value = builder.call(function, &arguments);
        value.copy_abi_attributes(*function);
        let scalars = results::scalars(&builder, value);
        place.inspect(|&place| results::store_scalars(&builder, self.ty, &scalars, place));
        let seeded = scalars.into_iter().filter(|scalar| scalar.ty().is_real() && !self.of_target.is_void());
        let terms = seeded.map(|real| builder.resize_real(real, self.of_target));
        builder.ret(terms.reduce(|sum, term| builder.binary(Op::FAdd, sum, term)));
        target
    }
}

/// Whether a shadow is only there because Enzyme wants one for every pointer, even to integers or to code.
pub(super) fn is_placeholder(passed: &Passed, value: Value, shadow: Value) -> bool {
    let (value, shadow) = (origin(value), origin(shadow));
    let is_address = passed.ty.is_pointer() && !passed.is_by_reference;
    passed.ty.is_int() || is_address && (shadow == value || shadow.is_zero() || value.as_function().is_some())
}

/// The reals that a pointer points at, if a mangled signature or the variable behind it says so.
pub(super) fn pointee(call: Value, reading: &Reading, index: usize) -> Option<Real> {
    let passed = Some(&reading.parameters[index]).filter(|passed| passed.ty.is_pointer() && !passed.is_by_reference)?;
    let lowered = index + usize::from(reading.function.hidden_result_type().is_some());
    let declared = mangled_parameters(reading.function).into_iter().find(|parameter| parameter.index == Some(lowered));
    declared.and_then(|parameter| parameter.pointee()).or_else(|| {
        let variable = origin(call.operand(passed.value)).gep_base();
        let ty = match variable.op() {
            Op::Alloca => variable.allocated_type(),
            _ => variable.is_global_variable().then(|| variable.global_type())?,
        };
        let innermost = std::iter::successors(Some(ty), |ty| ty.is_array().then(|| ty.element())).last()?;
        innermost
            .real()
            .filter(|format| [Real::Single, Real::Double, reading.function.module().long_double()].contains(format))
    })
}

pub(super) fn convert(builder: &Builder, argument: Value, passed: &Passed) -> Value {
    match passed.ty {
        ty if passed.is_by_reference => builder.load(ty, argument),
        ty if ty == argument.ty() => argument,
        ty if ty == builder.module.int(1) => builder.not(builder.is_zero(argument)),
        ty if ty.is_int() => builder.resize_int(argument, ty, false),
        ty => ty.zero(),
    }
}

/// Makes a target take some of its pointers from *boxes*. In marked memory, a pointer that is its own shadow is constant.
pub(super) fn unbox(target: Function, boxed: &[usize]) {
    let builder = Builder::before(target.entry().first());
    for parameter in boxed.iter().map(|&index| target.parameters()[index]) {
        let (users, pointer) = (parameter.users(), builder.load(parameter.ty(), parameter));
        users.into_iter().for_each(|user| user.replace_operand(parameter, pointer));
    }
}

fn zeroed_slot(builder: &Builder, ty: Type) -> Value {
    let slot = builder.slot(ty);
    // A struct's type does not show `alignas`.
    slot.set_alignment(if ty.is_aggregate() { 64 } else { slot.alignment() });
    match ty.is_aggregate() {
        true => builder.clear(slot, builder.module.i64(builder.module.size_of(ty) as i64)),
        false => builder.store(ty.zero(), slot),
    };
    slot
}

/// The shadow of a parameter in each lane, or none.
fn shadows_of(builder: &Builder, call: Value, passed: &Passed, width: Width) -> Result<Vec<Value>, Diagnostic> {
    let (given, module) = (builder.block().function().parameters(), builder.module);
    let is_idle = |&&shadow: &&usize| is_placeholder(passed, call.operand(passed.value), call.operand(shadow));
    let shadows = match (passed.shadows.iter().filter(is_idle).count(), passed.stride) {
        _ if passed.activity == Activity::Out => {
            return Ok((0..width.lanes()).map(|_| zeroed_slot(builder, passed.ty)).collect());
        }
        (idle, _) if idle == passed.shadows.len() => Vec::new(),
        (0, None) => passed.shadows.iter().map(|&shadow| given[shadow]).collect(),
        (0, Some(stride)) => {
            width.strided(builder, given[passed.shadows[0]], builder.resize_int(given[stride], module.int(64), true))
        }
        _ => return Err(Diagnostic::new("a pointer has a shadow in some lanes only").help("give each lane its own")),
    };
    Ok(shadows.into_iter().map(|shadow| convert(builder, shadow, passed)).collect())
}

/// Makes the request from the parameters of the site, and returns what it yields.
fn request(
    builder: &Builder,
    call: Value,
    reading: &Reading,
    returned: &Returned,
    entries: &mut Entries,
) -> Result<Vec<Value>, Diagnostic> {
    let (given, mode, width) = (builder.block().function().parameters(), reading.mode, reading.width);
    let (mut operands, mut shadows, mut marked, mut gradients) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    operands.extend(reading.parameters.iter().map(|passed| convert(builder, given[passed.value], passed)));
    let (scratch, mut boxed) = (unneeded::provide(builder, call, reading, &mut operands), Vec::new());
    for (index, passed) in reading.parameters.iter().enumerate() {
        let mut lanes = shadows_of(builder, call, passed, width)?;
        if lanes.is_empty() {
            continue;
        }
        let is_boxed = reading.has_runtime_activity && passed.ty.is_pointer();
        if is_boxed {
            for pointer in lanes.iter_mut().chain([&mut operands[index]]) {
                *pointer = builder.store(*pointer, builder.slot(passed.ty)).address();
            }
            boxed.push(index);
        }
        gradients.extend(lanes.iter().filter(|_| passed.activity == Activity::Out).map(|&slot| (passed.ty, slot)));
        shadows.push(width.gather(builder, lanes));
        marked.push(Marked { index, pointee: pointee(call, reading, index).filter(|_| !is_boxed) });
    }
    let has_tangents = returned.is_active && mode == Mode::Forward;
    let value = returned.is_stored.then(|| zeroed_slot(builder, returned.ty));
    let tangents: Option<Vec<Value>> =
        value.filter(|_| has_tangents).map(|_| (0..width.lanes()).map(|_| zeroed_slot(builder, returned.ty)).collect());
    if let Some(tangents) = &tangents {
        marked.push(Marked { index: operands.len(), pointee: returned.ty.real() });
        shadows.push(width.gather(builder, tangents.clone()));
    }
    operands.extend(value);

    let types = |values: &[Value]| values.iter().map(|value| value.ty()).collect::<Vec<_>>();
    let target = returned.target(reading.function, call.function(), &types(&operands));
    unbox(target, &boxed);
    operands.extend(shadows);
    let request = Request { mode, width, marked, position: position_of(call) };
    let result = request.make(builder, entries, target, &operands);
    unneeded::release(builder, scratch);

    let read = |slots: Option<Vec<Value>>| match slots {
        Some(slots) => slots.into_iter().flat_map(|slot| results::load_scalars(builder, returned.ty, slot)).collect(),
        None => results::scalars(builder, result),
    };
    let mut yielded = if reading.keeps_value { read(value.map(|slot| vec![slot])) } else { Vec::new() };
    if has_tangents {
        yielded.extend(read(tangents));
    }
    yielded.extend(gradients.into_iter().flat_map(|(ty, slot)| results::scalars(builder, builder.load(ty, slot))));
    Ok(yielded)
}

pub fn replace(call: Value, reading: &Reading, entries: &mut Entries) -> Result<(), Diagnostic> {
    let returned = Returned::new(reading, call.hidden_result_type().is_some() || call.is_used())?;
    replace_with(call, |builder| request(builder, call, reading, &returned, entries))
}

/// `make` builds the body of the site, and returns what it yields.
pub fn replace_with(
    call: Value,
    make: impl FnOnce(&Builder) -> Result<Vec<Value>, Diagnostic>,
) -> Result<(), Diagnostic> {
    let in_memory = call.hidden_result_type();
    // The address of the function would make it a possible target of every indirect call.
    let function = usize::from(in_memory.is_some());
    let blank = |(index, argument): (usize, Value)| match index == function || markers::behind(argument).is_some() {
        true => argument.ty().zero(),
        false => argument,
    };
    let arguments: Vec<Value> = call.arguments().into_iter().enumerate().map(blank).collect();
    let ty = call.ty().function(&arguments.iter().map(|argument| argument.ty()).collect::<Vec<_>>());
    let site = call.function().sibling("site", ty);
    let builder = Builder::at_end(site.add_block());
    let yielded = make(&builder)?;
    let result = match in_memory {
        Some(declared) => {
            let fitted = results::fit(&builder, &yielded, declared)?;
            results::store_scalars(&builder, declared, &fitted, site.parameters()[0]);
            None
        }
        None if call.is_used() => {
            Some(results::assemble(&builder, call.ty(), &mut results::fit(&builder, &yielded, call.ty())?.into_iter()))
        }
        None => (!call.ty().is_void()).then(|| call.ty().zero()),
    };
    builder.ret(result);
    call.supersede(call.similar_call(ty, *site, &arguments));
    Ok(())
}
