//! A call that brings its own derivatives, as `ad_apply` and the models of libraries make it.
//!
//! It is a call of a function with the note `adcc-array-rule`, which takes the operands and then the bytes of each
//! array among them. The function's body is the plain call, so nothing has to lower it. A block of it that never runs
//! names the rules. They take the operands, and then a shadow for each array of reals. Objects store all this.

use crate::ir::{Builder, Function, Note, Real, Type, Value};

/// What is done with an array, as `adcc/arrays.h` numbers it.
pub mod flags {
    pub const READS: i64 = 1;
    pub const WRITES: i64 = 2;
    /// Its contents count as constant, whatever they depend on.
    pub const CONSTANT: i64 = 4;
    /// Its shadow is null if it does not vary.
    pub const OPTIONAL: i64 = 8;
    /// The engine provides it, and keeps it for the reverse rule.
    pub const STATE: i64 = 16;
    /// The reverse rule sees it as on exit, even though it is read.
    pub const AFTER: i64 = 32;
    /// It is exchanged with another process, so the rule runs whatever is active here.
    pub const REMOTE: i64 = 64;
    /// The reverse rule looks at it.
    pub const KEPT: i64 = 128;
    /// A pointer with no length. If it has a shadow, that must not lie in the map.
    pub const HANDLE: i64 = 256;
    /// Its elements may hold pointers.
    pub const POINTERS: i64 = 512;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Primal,
    /// Computes the values and the tangents.
    Forward,
    Reverse,
    /// Runs in place of the primal in reverse mode, and is given the shadows. Only Enzyme's rules have one.
    Record,
}

impl Part {
    /// Those that `ad_apply` takes.
    pub const ALL: [Part; 3] = [Part::Primal, Part::Forward, Part::Reverse];

    pub fn name(self) -> &'static str {
        ["primal", "forward", "reverse", "record"][self as usize]
    }
}

#[derive(Clone, Copy)]
pub struct Array {
    /// Its index among the operands.
    pub index: usize,
    pub start: Value,
    pub bytes: Value,
    pub flags: i64,
    /// That of its reals, if it has a shadow.
    pub format: Option<Real>,
}

impl Array {
    /// A new stack slot for a value.
    pub fn of_one(builder: &Builder, index: usize, ty: Type, flags: i64) -> Array {
        let bytes = builder.module.i64(builder.module.stride_of(ty) as i64);
        Array { index, start: builder.slot(ty), bytes, flags, format: ty.real() }
    }

    pub fn is(&self, flag: i64) -> bool {
        self.flags & flag != 0
    }

    pub fn is_overwritten(&self) -> bool {
        self.is(flags::WRITES) && !self.is(flags::READS)
    }

    /// Whether the reverse rule sees it as the call left it, rather than as the call found it.
    pub fn is_seen_after(&self) -> bool {
        self.is_overwritten() || self.is(flags::AFTER | flags::HANDLE)
    }

    pub fn known_bytes(&self) -> Option<u64> {
        self.bytes.as_int().and_then(|bytes| u64::try_from(bytes).ok()).filter(|&bytes| bytes > 0)
    }
}

pub struct ArrayRule {
    /// The function that is applied, for messages.
    pub name: String,
    pub operands: Vec<Value>,
    pub arrays: Vec<Array>,
    function: Function,
}

const FORMATS: [Option<Real>; 5] =
    [None, Some(Real::Single), Some(Real::Double), Some(Real::Extended), Some(Real::Quad)];

/// Whether a value can make any difference, in code that no pass has simplified.
fn matters(value: Value, seen: &mut crate::ir::Set<Value>) -> bool {
    use crate::ir::Op;
    let has_effect = |user: Value, seen: &mut crate::ir::Set<Value>| match (user.op(), user.callee()) {
        (Op::Store, _) if user.operand(1).op() == Op::Alloca => {
            user.operand(0) == value && matters(user.operand(1), seen)
        }
        (Op::Load, _) if value.op() == Op::Alloca => matters(user, seen),
        (Op::Gep | Op::InsertValue, _) => matters(user, seen),
        (_, Some(callee)) if callee.name().starts_with("llvm.lifetime") => false,
        // Its own rules may read what its function does not.
        (_, Some(callee)) if ArrayRule::is_stated_by(callee) => true,
        (_, Some(callee)) if !callee.is_declaration() && callee.global_type() == user.call_type() => {
            let passes = |(index, passed): (usize, Value)| {
                passed == value && callee.parameters().get(index).is_none_or(|&next| matters(next, seen))
            };
            callee.is_replaceable() || user.arguments().into_iter().enumerate().any(passes)
        }
        _ => true,
    };
    seen.insert(value) && value.users().into_iter().any(|user| has_effect(user, seen))
}

impl ArrayRule {
    pub fn is_stated_by(function: Function) -> bool {
        function.note(Note::ArrayRule).is_some()
    }

    pub fn of(call: Value) -> ArrayRule {
        let (function, mut operands) = (call.callee().expect("a direct call"), call.arguments());
        let note = function.note(Note::ArrayRule).expect("the call applies a rule");
        let (described, name) = note.split_once(';').expect("`build` wrote it");
        let described: Vec<&str> = described.split_terminator(',').collect();
        let lengths = operands.split_off(operands.len() - described.len());
        let decode = |(text, bytes): (&str, Value)| {
            let numbers: Vec<usize> = text.split(' ').filter_map(|number| number.parse().ok()).collect();
            let (index, flags, format) = (numbers[0], numbers[1] as i64, FORMATS[numbers[2]]);
            Array { index, start: operands[index], bytes, flags, format }
        };
        let arrays = described.into_iter().zip(lengths).map(decode).collect();
        ArrayRule { name: name.to_owned(), operands, arrays, function }
    }

    pub fn part(&self, part: Part) -> Option<Function> {
        self.function
            .call_sites()
            .into_iter()
            .find(|call| call.call_note(Note::RulePart).as_deref() == Some(part.name()))?
            .callee()
    }

    pub fn shadowed(&self) -> impl Iterator<Item = &Array> {
        self.arrays.iter().filter(|array| array.format.is_some())
    }

    pub fn has(&self, flag: i64) -> bool {
        self.arrays.iter().any(|array| array.is(flag))
    }

    /// Makes the call. `define` fills in each of the `parts`, given each operand with its shadow.
    pub fn build(
        builder: &Builder,
        name: &str,
        operands: &[Value],
        arrays: &[Array],
        parts: &[Part],
        define: impl Fn(Part, &Builder, &[(Value, Option<Value>)]),
    ) -> Value {
        let (module, caller) = (builder.module, builder.block().function());
        let shadowed: Vec<usize> =
            arrays.iter().filter(|array| array.format.is_some()).map(|array| array.index).collect();
        let types: Vec<Type> = operands.iter().map(|operand| operand.ty()).collect();
        let with = |ty: Type, count: usize| module.void().function(&[types.clone(), vec![ty; count]].concat());
        let function = caller.sibling("apply", with(module.int(64), arrays.len()));
        let [running, naming] = [(); 2].map(|()| Builder::at_end(function.add_block()));

        let mut given = function.parameters();
        let lengths = given.split_off(operands.len());
        let states = || arrays.iter().zip(&lengths).filter(|(array, _)| array.is(flags::STATE));
        states()
            .for_each(|(array, &bytes)| given[array.index] = running.call_named("malloc", module.pointer(), &[bytes]));
        let mut kept = Vec::new();
        for &part in parts {
            let shadow_count = if part == Part::Primal { 0 } else { shadowed.len() };
            let thunk = caller.sibling(part.name(), with(module.pointer(), shadow_count));
            let (inner, parameters) = (Builder::at_end(thunk.add_block()), thunk.parameters());
            let shadow = |index| parameters.get(operands.len() + shadowed.iter().position(|&at| at == index)?).copied();
            define(
                part,
                &inner,
                &(0..operands.len()).map(|index| (parameters[index], shadow(index))).collect::<Vec<_>>(),
            );
            inner.ret(None);
            let call = match part {
                Part::Primal => running.call(thunk, &given),
                _ => naming.call(thunk, &parameters.iter().map(|parameter| parameter.ty().zero()).collect::<Vec<_>>()),
            };
            call.set_call_note(Note::RulePart, part.name());
            if part == Part::Reverse {
                kept = parameters.into_iter().map(|parameter| matters(parameter, &mut Default::default())).collect();
            }
        }
        states().for_each(|(array, _)| _ = running.call_named("free", module.void(), &[given[array.index]]));
        running.ret(None);
        naming.unreachable();

        let encode = |array: &Array| {
            let flags = array.flags | if kept.get(array.index) == Some(&true) { flags::KEPT } else { 0 };
            let format = FORMATS.iter().position(|&format| format == array.format).unwrap_or(0);
            format!("{} {flags} {format},", array.index)
        };
        function.set_note(Note::ArrayRule, &format!("{};{name}", arrays.iter().map(encode).collect::<String>()));
        builder
            .call(function, &operands.iter().copied().chain(arrays.iter().map(|array| array.bytes)).collect::<Vec<_>>())
    }
}
