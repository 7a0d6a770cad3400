//! Restates target intrinsics, idioms in assembly and formatted input in operations that have rules.

use super::callees::{Callee, Library};
use crate::ir::{Builder, FloatTest, Function, IntTest, Note, Op, Real, Type, Value, demangle};
use crate::rules::{Effect, Marker, Term, is_listed};
use crate::runtime::Operation;

pub(super) fn lanes(builder: &Builder, vector: Value) -> Vec<Value> {
    (0..vector.ty().count()).map(|lane| builder.extract(vector, lane)).collect()
}

/// Keeps a call's value, and takes its derivative from a formula of the result and the original arguments.
pub(super) fn restate<F: Into<Option<Value>>>(call: Value, formula: impl FnOnce(&Builder, Value, &[Value]) -> F) {
    let (builder, arguments) = (Builder::before(call), call.arguments());
    let is_real = |operand: Value| operand.ty().is_real();
    let value = builder.copy_with(call, |at| if is_real(at) { Marker::Stop.build(&builder, &[at]) } else { at });
    match formula(&builder, value, &arguments).into() {
        Some(formula) => call.replace(Marker::Like.build(&builder, &[value, formula])),
        None => value.erase(),
    }
}

/// A conversion to half precision that returns the bits, with zeros in any spare lanes.
pub(super) fn restate_halving(call: Value) {
    let (builder, source) = (Builder::before(call), call.operand(0));
    let half = builder.module.real(Real::Half);
    let bits = builder.copy_with(call, |at| if at == source { Marker::Stop.build(&builder, &[at]) } else { at });
    let (value, mut parts) = (builder.bitcast(bits, call.ty().with_lane(half)), lanes(&builder, source));
    parts.resize(call.ty().count() as usize, half.zero());
    let formula =
        builder.assemble(value.ty(), Vec::from_iter(parts.into_iter().map(|it| builder.resize_real(it, half))));
    call.replace(builder.bitcast(Marker::Like.build(&builder, &[value, formula]), call.ty()));
}

/// The formula of a minimum or maximum: whichever operand it equals, and half of each on a tie.
pub(super) fn chosen(builder: &Builder, value: Value, operands: &[Value]) -> Value {
    let [value, first, second] = [value, operands[0], operands[1]].map(|it| Term::new(builder, it));
    let chosen = value.test(FloatTest::Equal, second).choose(second, first);
    first.test(FloatTest::Equal, second).choose(0.5 * first + 0.5 * second, chosen).value
}

pub(super) fn restate_reduction(call: Value, name: &str) {
    restate(call, |builder, value, operands| {
        let (&vector, start) = operands.split_last().expect("a reduction has a vector");
        let combine = |so_far, lane| match name.split('.').next() {
            Some("fadd") => builder.binary(Op::FAdd, so_far, lane),
            Some("fmul") => builder.binary(Op::FMul, so_far, lane),
            _ => chosen(builder, value, &[so_far, lane]),
        };
        start.iter().copied().chain(lanes(builder, vector)).reduce(combine).expect("a vector has lanes")
    });
}

/// The intrinsics that return two values.
fn restate_pair(call: Value, name: &str) {
    let (builder, x) = (Builder::before(call), call.operand(0));
    let apply = |name: &str, overloads: &[Type], operands: &[Value]| {
        builder.call(builder.module.intrinsic(name, overloads), operands)
    };
    let pair = builder.copy_with(call, |at| if at == x { Marker::Stop.build(&builder, &[x]) } else { at });
    let [first, second] = [0, 1].map(|index| builder.extract(pair, index));
    let like = |value, formula| Marker::Like.build(&builder, &[value, formula]);
    let members = match name {
        "modf" => [like(first, x), second],
        "frexp" => [
            like(
                first,
                apply("llvm.ldexp", &[x.ty(), second.ty()], &[x, builder.binary(Op::Sub, second.ty().zero(), second)]),
            ),
            second,
        ],
        _ => ["llvm.sin", "llvm.cos"].map(|name| apply(name, &[x.ty()], &[x])),
    };
    call.replace(builder.assemble(call.ty(), members));
}

fn restate_assembly(call: Value, text: &str, constraints: &str) {
    let (builder, arguments) = (Builder::before(call), call.arguments());
    let fence = |x: Value| builder.call(builder.module.intrinsic("llvm.arithmetic.fence", &[x.ty()]), &[x]);
    let mnemonic = text.split_whitespace().next().unwrap_or_default().trim_start_matches('v');
    // One instruction, which names no register or address of its own.
    let is_plain = !text.trim().contains([';', '\n', '%', '[', '(']) && !text.contains("mm");
    let chooses = ["minpd", "minps", "maxpd", "maxps"].contains(&mnemonic) && is_plain;
    let is_fused = ["pd", "ps"].iter().any(|kind| text.trim() == format!("vfmadd231{kind} $1, $2, $0"))
        && constraints.split(',').nth(3) == Some("0");
    match arguments[..] {
        [_, _, ..] if text.trim_start().starts_with("lea rcx, [rip + 2f]") => _ = super::masked::restate_jump(call),
        [_] if mnemonic == "prfm" && !text.trim().contains([';', '\n']) && call.ty().is_void() => call.erase(),
        [x] if ["sqrtsd", "sqrtss"].contains(&mnemonic) && x.ty() == call.ty() && is_plain => {
            call.replace(builder.call(builder.module.intrinsic("llvm.sqrt", &[x.ty()]), &[x]))
        }
        // An empty statement that takes a real and gives it back only keeps the optimiser away.
        [x] if mnemonic.is_empty() && x.ty().is_real() && x.ty() == call.ty() => call.replace(fence(x)),
        [to, x] if mnemonic.is_empty() && x.ty().is_real() && constraints.starts_with("=*") => {
            builder.store(fence(x), to).set_alignment(1);
            call.erase();
        }
        [a, b] if chooses && a.ty().is_real() && [a.ty(), b.ty()] == [call.ty(); 2] => restate(call, chosen),
        [a, b, c]
            if is_fused && a.ty().is_real() && a.ty().is_vector() && [a.ty(), b.ty(), c.ty()] == [call.ty(); 3] =>
        {
            call.replace(builder.call(builder.module.intrinsic("llvm.fma", &[a.ty()]), &arguments))
        }
        _ => {}
    }
}

/// PTX's loads and stores of reals with a hint for the cache, such as `ld.global.cg.v2.f32 {$0,$1}, [$2];`.
fn restate_cached_access(call: Value, text: &str) -> Option<()> {
    let (name, operands) = text.trim().strip_suffix(';').filter(|it| !it.contains([';', '+']))?.split_once(' ')?;
    let (words, arguments) = (Vec::from_iter(name.split('.')), call.arguments());
    let is_known = |word: &&str| is_listed(word, "global ca cg cs cv lu nc wb wt v2 v4");
    let (is_load, address) = (words[0] == "ld", *arguments.first().filter(|it| it.ty().is_pointer())?);
    let parts = if call.ty().is_aggregate() { call.ty().members().collect() } else { vec![call.ty()] };
    let parts = if is_load { parts } else { Vec::from_iter(arguments[1..].iter().map(|it| it.ty())) };
    let numbers = operands.split('$').skip(1).map(|it| it.bytes().next().map_or(0, |digit| usize::from(digit - b'0')));
    let is_plain = matches!(words[..], ["ld" | "st", ref hints @ .., "f32" | "f64"] if hints.iter().all(is_known));
    (is_plain && numbers.eq(0..=parts.len()) && parts.iter().all(|ty| ty.is_real())).then(|| {
        let builder = Builder::before(call);
        let place = |index: usize| builder.element(parts[0], address, builder.module.i64(index as i64));
        // These two are used to see what other blocks have written.
        let is_fresh = words.iter().any(|word| ["cg", "cv"].contains(word));
        let load =
            |index| Some(builder.load(parts[0], place(index))).map(|it| if is_fresh { it.make_volatile() } else { it });
        match Vec::from_iter((0..parts.len()).filter(|_| is_load).filter_map(load))[..] {
            [] => {
                (
                    arguments[1..].iter().enumerate().for_each(|(index, &it)| _ = builder.store(it, place(index))),
                    call.erase(),
                )
                    .1
            }
            [one] => call.replace(one),
            ref several => call.replace(builder.assemble(call.ty(), several.to_vec())),
        }
    })
}

fn restate_scan(call: Value, format_index: usize) {
    let Some(assignments) = crate::rules::scanned(call, format_index) else { return };
    let call = if call.op() == Op::Invoke { call.into_call() } else { call };
    let (builder, targets) = (Builder::after(call), call.arguments().split_off(format_index + 1));
    for ((assignment, target), number) in assignments.into_iter().zip(targets).filter(|it| it.0.counts).zip(0..) {
        let Some(size) = assignment.bytes else { continue };
        let was_read = builder.compare(IntTest::Less, call.ty().int(number), call);
        Operation::Forget
            .build(&builder, &[target, builder.select(was_read, builder.module.i64(size), builder.module.i64(0))]);
    }
    call.set_call_note(Note::ConstantCall, "");
}

/// A stream that has ended leaves a real as it is, derivative and all. So the real is read into a copy that starts as
/// a NaN which no text spells.
fn extract_through_copy(call: Value, bytes: i64) {
    let (builder, target) = (Builder::before(call), call.operand(1));
    let (module, unread) = (builder.module, builder.module.int(8 * bytes as u32).int(-1));
    let copy = builder.slot(module.int(128).array(2));
    builder.store(unread, copy);
    call.set_operand(1, copy);
    let builder = Builder::after(call);
    let read = builder.load(unread.ty(), copy);
    let is_unread = builder.compare(IntTest::Equal, read, unread);
    builder.store(read, builder.select(is_unread, copy, target)).set_alignment(1);
}

/// What a stream reads into a real or a buffer is constant.
fn restate_extraction(call: Value, name: &str) {
    let name = demangle(name);
    let sizes = [("float", 4), ("double", 8), ("long double", call.function().module().long_double().size() as i64)];
    let bytes_of = |(real, bytes)| {
        let plain = name.ends_with(&format!("({real}&)")).then_some(bytes);
        plain.or((name.contains("operator>>") && name.ends_with(&format!("complex<{real}>&)"))).then_some(2 * bytes))
    };
    let size = sizes.into_iter().find_map(bytes_of).filter(|_| call.arguments().len() == 2);
    let reads_bytes = [
        "::read(char*, long)",
        "::readsome(char*, long)",
        "::sgetn(char*, long)",
        "::copy(char*, unsigned long, unsigned long) const",
    ];
    if size.is_none() && !reads_bytes.iter().any(|method| name.ends_with(method)) {
        return;
    }
    if call.op() == Op::Invoke {
        super::own_normal_edge(call);
    }
    if let Some(bytes) = size {
        return extract_through_copy(call, bytes);
    }
    let builder = Builder::after(call);
    // `read` leaves its count, which is `gcount()`, in the stream's first member.
    let left = || builder.load(call.operand(2).ty(), builder.offset(call.operand(0), builder.module.i64(8)));
    Operation::Forget.build(&builder, &[call.operand(1), if call.ty().is_pointer() { left() } else { call }]);
}

pub fn restate_operations(function: Function, library: &Library) {
    for call in function.call_sites() {
        let name = call.callee().map(|callee| callee.name()).unwrap_or_default();
        if let Some((text, constraints)) = call.called_value().as_assembly() {
            restate_cached_access(call, &text).unwrap_or_else(|| restate_assembly(call, &text, &constraints));
        } else if name.starts_with("llvm.") && super::masked::restate_access(call, &name) {
            continue;
        } else if name.starts_with("llvm.is.constant.f") {
            // Later it could become a constant whose derivative is not 0.
            call.replace(function.module().bool(call.operand(0).as_number().is_some()));
        } else if let Some(name) = name.strip_prefix("llvm.x86.") {
            super::x86::restate_intrinsic(call, name);
        } else if let Some(name) = name.strip_prefix("llvm.aarch64.neon.").or(name.strip_prefix("llvm.aarch64.sisd.")) {
            super::neon::restate_intrinsic(call, name);
        } else if let Some(name) = name.strip_prefix("llvm.vector.reduce.").filter(|_| call.ty().is_real()) {
            restate_reduction(call, name);
        } else if let Some(name) =
            ["modf", "frexp", "sincos"].iter().find(|stem| name.starts_with(&format!("llvm.{stem}.")))
        {
            restate_pair(call, name);
        } else {
            match library.callee(call) {
                Callee::Known(Effect::Scan(format)) => restate_scan(call, format),
                Callee::Known(Effect::WriteObject) => restate_extraction(call, &name),
                _ => {}
            }
        }
    }
}
