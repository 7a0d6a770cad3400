//! Restates target intrinsics, idioms in assembly and formatted input in operations that have rules.

use super::callees::{CONSTANT_CALL, Callee, Library};
use crate::ir::{Builder, FloatTest, Function, IntTest, Op, Type, Value, demangle};
use crate::rules::{Effect, Marker};

fn lanes(builder: &Builder, vector: Value) -> Vec<Value> {
    (0..vector.ty().count()).map(|lane| builder.extract(vector, lane)).collect()
}

/// Keeps a call's value, and takes its derivative from a formula of the result and the original arguments.
fn restate(call: Value, formula: impl FnOnce(&Builder, Value, &[Value]) -> Value) {
    let (builder, arguments) = (Builder::before(call), call.arguments());
    let is_real = |operand: Value| operand.ty().is_real();
    let value = builder.copy_with(call, |at| if is_real(at) { Marker::Stop.build(&builder, &[at]) } else { at });
    call.replace(Marker::Like.build(&builder, &[value, formula(&builder, value, &arguments)]));
}

/// The formula of a minimum or maximum: whichever operand it equals, the second on a tie.
fn chosen(builder: &Builder, value: Value, operands: &[Value]) -> Value {
    let is_second = Marker::Compare(FloatTest::Equal as u32).build(builder, &[value, operands[1]]);
    builder.select(is_second, operands[1], operands[0])
}

/// Sums or differences of neighbouring lanes, within each 128 bits.
fn horizontal(builder: &Builder, op: Op, operands: &[Value]) -> Value {
    let ty = operands[0].ty();
    let (count, group) = (ty.count(), 16 / builder.module.size_of(ty.lane()));
    let source = |lane: u64| lane / group * group + lane % (group / 2) * 2 + lane % group / (group / 2) * count;
    let side =
        |odd| builder.shuffle(operands[0], operands[1], &(0..count).map(|lane| source(lane) + odd).collect::<Vec<_>>());
    builder.binary(op, side(0), side(1))
}

fn restate_x86(call: Value, name: &str) {
    let words: Vec<&str> = name.split('.').collect();
    let is_scalar = words.iter().any(|word| ["ss", "sd"].contains(word));
    // The scalar forms work on lane 0, and pass the other lanes of their first operand.
    let first_lane_only = move |builder: &Builder, formula: Value, operands: &[Value]| match is_scalar {
        true => builder.insert(operands[0], builder.extract(formula, 0), 0),
        false => formula,
    };
    match words.get(1).copied().unwrap_or_default() {
        "min" | "max" => restate(call, |builder, value, operands| {
            first_lane_only(builder, chosen(builder, value, operands), operands)
        }),
        "cmp" | "round" => restate(call, |builder, value, operands| first_lane_only(builder, value, operands)),
        "hadd" => restate(call, |builder, _, operands| horizontal(builder, Op::FAdd, operands)),
        "hsub" => restate(call, |builder, _, operands| horizontal(builder, Op::FSub, operands)),
        "addsub" => restate(call, |builder, value, operands| {
            let count = value.ty().count();
            let [difference, sum] = [Op::FSub, Op::FAdd].map(|op| builder.binary(op, operands[0], operands[1]));
            builder.shuffle(difference, sum, &(0..count).map(|lane| lane + lane % 2 * count).collect::<Vec<_>>())
        }),
        "vfmaddsub" => restate(call, |builder, value, operands| {
            let (count, product) = (value.ty().count(), builder.binary(Op::FMul, operands[0], operands[1]));
            let [difference, sum] = [Op::FSub, Op::FAdd].map(|op| builder.binary(op, product, operands[2]));
            builder.shuffle(difference, sum, &(0..count).map(|lane| lane + lane % 2 * count).collect::<Vec<_>>())
        }),
        "cvtsd2ss" => restate(call, |builder, value, operands| {
            builder.insert(operands[0], builder.resize_real(builder.extract(operands[1], 0), value.ty().lane()), 0)
        }),
        "blendv" | "blendvpd" | "blendvps" => restate(call, |builder, value, operands| {
            let mask = builder.bitcast(operands[2], builder.module.bits_of(value.ty()));
            builder.select(builder.compare(IntTest::Less, mask, mask.ty().zero()), operands[1], operands[0])
        }),
        "cvtpd2ps" | "cvt" if call.operand(0).ty().is_real() => restate(call, |builder, value, operands| {
            builder.assemble(
                value.ty(),
                lanes(builder, operands[0]).into_iter().map(|x| builder.resize_real(x, value.ty().lane())),
            )
        }),
        _ => {}
    }
}

fn restate_reduction(call: Value, name: &str) {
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
    let chooses = ["minpd", "minps", "maxpd", "maxps"].contains(&mnemonic) && !text.trim().contains([';', '\n']);
    let is_fused = ["pd", "ps"].iter().any(|kind| text.trim() == format!("vfmadd231{kind} $1, $2, $0"))
        && constraints.split(',').nth(3) == Some("0");
    match arguments[..] {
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

fn forget(builder: &Builder, address: Value, bytes: Value) {
    let call = builder.call_named("__adcc_forget", builder.module.void(), &[address, bytes]);
    call.callee().inspect(|callee| callee.add_attribute("nounwind"));
}

fn restate_scan(call: Value, format_index: usize) {
    let Some(assignments) = crate::rules::scanned(call, format_index) else { return };
    let call = if call.op() == Op::Invoke { call.into_call() } else { call };
    let (builder, targets) = (Builder::after(call), call.arguments().split_off(format_index + 1));
    for ((assignment, target), number) in assignments.into_iter().zip(targets).zip(0..) {
        let (Some(size), true) = assignment else { continue };
        let was_read = builder.compare(IntTest::Less, call.ty().int(number), call);
        forget(&builder, target, builder.select(was_read, builder.module.i64(size), builder.module.i64(0)));
    }
    call.set_call_note(CONSTANT_CALL, "");
}

/// A stream that has ended leaves a real as it is, derivative and all. So the real is read into a copy that starts as
/// a NaN which no text spells.
fn extract_through_copy(call: Value, bytes: i64) {
    let (builder, target) = (Builder::before(call), call.operand(1));
    let (module, unread) = (builder.module, builder.module.int(8 * bytes as u32).int(-1));
    let copy = builder.slot(module.int(128));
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
    let sizes = [("(float&)", 4), ("(double&)", 8), ("(long double&)", 10)];
    let size = sizes.iter().find(|(parameter, _)| name.ends_with(parameter)).filter(|_| call.arguments().len() == 2);
    let reads_bytes = ["::read(char*, long)", "::readsome(char*, long)", "::sgetn(char*, long)"];
    if size.is_none() && !reads_bytes.iter().any(|method| name.ends_with(method)) {
        return;
    }
    if call.op() == Op::Invoke {
        super::own_normal_edge(call);
    }
    if let Some(&(_, bytes)) = size {
        return extract_through_copy(call, bytes);
    }
    let builder = Builder::after(call);
    // `read` leaves its count, which is `gcount()`, in the stream's first member.
    let left = || builder.load(call.operand(2).ty(), builder.offset(call.operand(0), builder.module.i64(8)));
    forget(&builder, call.operand(1), if call.ty().is_pointer() { left() } else { call });
}

pub fn restate_operations(function: Function, library: &Library) {
    for call in function.call_sites() {
        let name = call.callee().map(|callee| callee.name()).unwrap_or_default();
        if let Some((text, constraints)) = call.called_value().as_assembly() {
            restate_assembly(call, &text, &constraints);
        } else if let Some(name) = name.strip_prefix("llvm.x86.").filter(|_| call.ty().is_real()) {
            restate_x86(call, name);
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
