//! Reads `__ad_offload`. Each becomes a call of a *launcher*, which has no definition yet, and a *body* for one index.
//!
//! A launcher takes the count, then each scalar, and each array with its size in bytes. A body takes the index, then
//! the same without the sizes. A struct that is passed by value becomes scalars.

use super::marked_array::MarkedArray;
use super::origins::origin;
use super::{Entries, position_of};
use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, Function, Linkage, Module, Note, Op, Real, Type, Value};

pub(super) const MARKER: &str = "__ad_kernel";
/// OpenCL promises 1024 bytes of parameters, and an array takes two words.
const MOST_WORDS: usize = 120;

#[derive(Clone)]
pub struct Offload {
    pub body: Function,
    pub launcher: String,
    /// A name for the kernel that its source suggests. Others may have the same.
    pub name: String,
    /// How each array is marked.
    pub marks: Vec<i64>,
    pub position: String,
}

impl Offload {
    pub fn all(module: Module) -> Vec<Offload> {
        let read = |body: Function| {
            let note = body.note(Note::Offload)?;
            let [launcher, name, marks, position] =
                note.splitn(4, ';').map(str::to_owned).collect::<Vec<_>>().try_into().ok()?;
            let marks = marks.split_terminator(',').filter_map(|flags| flags.parse().ok()).collect();
            Some(Offload { body, launcher, name, marks, position })
        };
        module.functions().into_iter().filter_map(read).collect()
    }
}

fn holds(ty: Type, test: &impl Fn(Type) -> bool) -> bool {
    match ty.is_aggregate() {
        true if ty.is_array() => holds(ty.element(), test),
        true => ty.members().any(|member| holds(member, test)),
        false => test(ty),
    }
}

fn is_scalar(ty: Type) -> bool {
    !ty.is_vector()
        && (matches!(ty.real(), Some(Real::Single | Real::Double))
            || ty.is_int() && [8, 16, 32, 64].contains(&ty.int_bits()))
}

/// How one argument of the user's call travels.
enum Passing {
    /// A function, or null.
    Code(Value),
    Scalar(Value),
    Array(MarkedArray),
    /// The bytes of a value, or of the object behind a `byval` pointer.
    Words {
        value: Value,
        ty: Type,
        is_in_memory: bool,
    },
}

impl Passing {
    fn of(call: Value, index: usize) -> Result<Passing, Diagnostic> {
        let (value, in_memory) = (call.operand(index), call.by_value_argument_type(index));
        let (ty, known) = (in_memory.unwrap_or(value.ty()), origin(value));
        match MarkedArray::behind(value) {
            Some(array) => Ok(Passing::Array(array)),
            None if in_memory.is_none() && ty.is_pointer() && (known.is_zero() || known.as_function().is_some()) => {
                Ok(Passing::Code(known))
            }
            None if holds(ty, &Type::is_pointer) => {
                let error = Diagnostic::new("a device cannot follow a pointer or reference whose length is not known");
                Err(error.help("pass each array as an argument of its own, marked AD_IN(p, count), AD_OUT or AD_INOUT"))
            }
            None if in_memory.is_none() && is_scalar(ty) => Ok(Passing::Scalar(value)),
            None => Ok(Passing::Words { value, ty, is_in_memory: in_memory.is_some() }),
        }
    }

    /// The launcher's arguments.
    fn send(&self, builder: &Builder) -> Vec<Value> {
        match *self {
            Passing::Code(_) => Vec::new(),
            Passing::Scalar(value) => vec![value],
            Passing::Array(array) => vec![array.pointer(), array.bytes(builder)],
            Passing::Words { value, ty, is_in_memory } => {
                let (slot, words) = word_slot(builder, ty);
                builder.clear(slot, builder.module.i64(8 * words.len() as i64));
                match is_in_memory {
                    true => builder.copy_bytes(slot, value, builder.module.i64(builder.module.size_of(ty) as i64)),
                    false => builder.store(value, slot),
                };
                words.into_iter().map(|word| builder.load(builder.module.int(64), word)).collect()
            }
        }
    }

    fn receive(&self, builder: &Builder, parameters: &mut impl Iterator<Item = Value>) -> Value {
        match *self {
            Passing::Code(value) => value,
            // A constant may bound a loop. It keeps its parameter, so that a kernel's signature follows from the types.
            Passing::Scalar(value) => {
                let parameter = parameters.next().expect("it was sent");
                Some(origin(value))
                    .filter(|known| known.as_int().is_some() || known.as_number().is_some())
                    .unwrap_or(parameter)
            }
            Passing::Array(_) => parameters.next().expect("it was sent"),
            Passing::Words { ty, is_in_memory, .. } => {
                let (slot, words) = word_slot(builder, ty);
                words.into_iter().zip(parameters).for_each(|(word, part)| _ = builder.store(part, word));
                if is_in_memory { slot } else { builder.load(ty, slot) }
            }
        }
    }
}

/// Room for a value, and the address of each of its words.
fn word_slot(builder: &Builder, ty: Type) -> (Value, Vec<Value>) {
    let (module, count) = (builder.module, builder.module.size_of(ty).div_ceil(8));
    let slot = builder.slot(module.int(64).array(count));
    slot.set_alignment(module.alignment_of(ty).max(16));
    (slot, (0..count).map(|word| builder.offset(slot, module.i64(8 * word as i64))).collect())
}

fn kernel_name(function: Function, position: &str) -> String {
    let name = function.source_name();
    let name = name.split('(').next().unwrap_or_default();
    let is_plain = !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    let line = || format!("line_{}", position.rsplit(':').nth(1).unwrap_or_default());
    format!("{}_kernel", if is_plain { name.to_owned() } else { line() })
}

/// `__ad_kernel(count, f)(0, arguments...)`
fn declare_call(marker: Value, entries: &mut Entries) -> Result<(), Diagnostic> {
    let function = origin(marker.operand(1)).as_function();
    let function = function.ok_or_else(|| Diagnostic::new("the function to offload must be known at compile time"))?;
    let call = marker.users().into_iter().find(|user| user.is_call() && user.called_value() == marker);
    let call = call.ok_or_else(|| Diagnostic::new("cannot follow this offload to its arguments"))?;
    if call.hidden_result_type().is_some() || !(call.ty().is_void() || call.ty().is_real() && is_scalar(call.ty())) {
        return Err(Diagnostic::new("an offloaded function returns a float or a double, which is summed, or nothing"));
    }
    let index = call.operand(0).ty();
    if !index.is_int() || ![32, 64].contains(&index.int_bits()) {
        return Err(Diagnostic::new(
            "the first parameter of an offloaded function is its index: an int, a long or a size_t",
        ));
    }
    let passings = (1..call.arguments().len()).map(|index| Passing::of(call, index)).collect::<Result<Vec<_>, _>>()?;

    let (builder, module, position) = (Builder::before(call), entries.module, position_of(call));
    let (mut operands, mut types) = (vec![marker.operand(0)], vec![index]);
    for passing in &passings {
        let sent = passing.send(&builder);
        let is_array = matches!(passing, Passing::Array(_));
        types.extend(sent.iter().take(if is_array { 1 } else { usize::MAX }).map(|value| value.ty()));
        operands.extend(sent);
    }
    if operands.len() > MOST_WORDS {
        let error = Diagnostic::new(format!("the arguments of an offload may take {} bytes at most", 8 * MOST_WORDS));
        return Err(error.help("pass a large object as AD_IN(&object, 1)"));
    }

    let body = call.function().sibling("offloaded", call.ty().function(&types));
    let (inside, mut parameters) = (Builder::at_end(body.add_block()), body.parameters().into_iter());
    let mut arguments: Vec<Value> = parameters.next().into_iter().collect();
    arguments.extend(passings.iter().map(|passing| passing.receive(&inside, &mut parameters)));
    let result = inside.call_as(call.call_type(), *function, &arguments);
    result.copy_abi_attributes(call);
    inside.ret(Some(result));

    entries.count += 1;
    let sum = module.real(Real::Double).function(&operands.iter().map(|value| value.ty()).collect::<Vec<_>>());
    let launcher = module.declare(&format!("__ad_offload.{}.{}", entries.unit, entries.count), sum);
    launcher.inherit(call.function());
    launcher.remove_personality();
    launcher.set_linkage(Linkage::External);
    launcher.hide();
    body.set_name(&format!("{}.body", launcher.name()));
    let arrays =
        || passings.iter().filter_map(|passing| if let Passing::Array(array) = passing { Some(*array) } else { None });
    let marks: String = arrays().map(|array| format!("{},", array.flags)).collect();
    body.set_note(
        Note::Offload,
        &format!("{};{};{marks};{position}", launcher.name(), kernel_name(function, &position)),
    );

    let sum = builder.call(launcher, &operands);
    call.replace(if call.ty().real() == Some(Real::Single) { builder.cast(Op::FpTrunc, sum, call.ty()) } else { sum });
    arrays().for_each(MarkedArray::retire);
    marker.replace(marker.operand(1));
    Ok(())
}

pub(super) fn declare(entries: &mut Entries) -> Vec<Diagnostic> {
    let calls = entries.module.function(MARKER).map_or(Vec::new(), Function::callers);
    let declare = |marker: Value| {
        let position = position_of(marker);
        declare_call(marker, entries).err().map(|error| error.at(position))
    };
    calls.into_iter().rev().filter_map(declare).collect()
}
