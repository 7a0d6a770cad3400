//! Restates LLVM's intrinsics as operators, functions of the C library, and the helpers of `helpers.h`.

use super::library::spelling;
use crate::diagnostic::Diagnostic;
use crate::export::lift::{ALLOCATE, math_function};
use crate::ir::{Builder, FloatTest, Function, IntTest, Module, Op, Relation, Type, Update, Value};
use std::cmp::Ordering;

/// Starts the name of a declaration that stands for a helper.
pub const HELPER: &str = "adcc.helper.";

pub fn helper(builder: &Builder, name: &str, result: Type, arguments: &[Value]) -> Value {
    builder.call_named(&format!("{HELPER}{name}"), result, arguments)
}

pub fn pure_helper(builder: &Builder, name: &str, result: Type, arguments: &[Value]) -> Value {
    let call = helper(builder, name, result, arguments);
    for promise in ["memory", "nounwind", "willreturn", "speculatable"] {
        call.callee().expect("the call is direct").add_attribute(promise);
    }
    call
}

fn suffixed(name: &str, real: Value) -> String {
    format!("{name}{}", real.ty().real().map_or("", |format| spelling(format).1))
}

/// The factors of `(b == 0 ? 0 : a) * (a == 0 ? 0 : b)`.
fn guarded_factors(product: Value) -> Option<[Value; 2]> {
    let is_zero_test = |test: Value, factor: Value| {
        let compares = test.op() == Op::FCmp && test.float_predicate() == FloatTest::Equal as u32;
        compares && test.operand(0) == factor && test.operand(1).is_zero()
            || test.is_zero() && factor.as_number().is_some_and(|number| number != 0.0)
    };
    let mask =
        |index: usize| Some(product.operand(index)).filter(|it| it.op() == Op::Select && it.operand(1).is_zero());
    let masks = [mask(0)?, mask(1)?];
    let factors = masks.map(|mask| mask.operand(2));
    let is_guarded = (0..2).all(|index| is_zero_test(masks[index].operand(0), factors[1 - index]));
    (is_guarded && !product.ty().is_vector()).then_some(factors)
}

/// Gives the guarded products of a derivative a name.
pub fn name_products(function: Function) {
    for product in function.instructions().into_iter().filter(|at| at.op() == Op::FMul) {
        if let Some(factors) = guarded_factors(product) {
            let (builder, name) = (Builder::before(product), suffixed("times", product));
            product.replace(pure_helper(&builder, &name, product.ty(), &factors).label_after("", product));
        }
    }
}

/// A product with a constant needs no guard.
pub fn fold_products(function: Function) {
    let is_product =
        |call: &Value| call.callee().is_some_and(|callee| callee.name().starts_with(&format!("{HELPER}times")));
    for call in function.call_sites().into_iter().filter(is_product) {
        let factors = call.arguments();
        match factors.iter().find_map(|factor| factor.as_number().filter(|number| number.is_finite())) {
            Some(0.0) => call.replace(call.ty().zero()),
            Some(_) => {
                call.replace(Builder::before(call).binary(Op::FMul, factors[0], factors[1]).label_after("", call))
            }
            None => {}
        }
    }
}

fn with_overflow(builder: &Builder, call: Value, operation: &str) -> Option<Value> {
    let (left, right, is_signed) = (call.operand(0), call.operand(1), operation.starts_with('s'));
    let op = [("add", Op::Add), ("sub", Op::Sub), ("mul", Op::Mul)].into_iter().find(|row| operation[1..] == *row.0)?.1;
    let (result, zero) = (builder.binary(op, left, right), left.ty().zero());
    let differ = |one, other| builder.binary(Op::Xor, one, other);
    let both_negative = |one, other| builder.compare(IntTest::Less, builder.binary(Op::And, one, other), zero);
    let overflows = match (op, is_signed) {
        (Op::Add, false) => builder.compare(IntTest::Below, result, left),
        (Op::Sub, false) => builder.compare(IntTest::Below, left, right),
        (Op::Add, true) => both_negative(differ(result, left), differ(result, right)),
        (Op::Sub, true) => both_negative(differ(left, right), differ(left, result)),
        (_, false) => {
            let divisor = builder.select(builder.is_zero(right), left.ty().int(1), right);
            builder.compare(IntTest::Below, builder.binary(Op::UDiv, left.ty().int(-1), divisor), left)
        }
        (_, true) => {
            let wide = |value| builder.resize_int(value, builder.module.int(2 * left.ty().int_bits()), true);
            builder.compare(IntTest::Unequal, builder.binary(op, wide(left), wide(right)), wide(result))
        }
    };
    Some(builder.assemble(call.ty(), [result, overflows]))
}

/// Reverses the order of groups of bits.
fn mirror(builder: &Builder, value: Value, group: i64) -> Value {
    let (ty, bits) = (value.ty(), i64::from(value.ty().int_bits()));
    let moved = |at: i64| {
        let part = builder.binary(Op::And, builder.binary(Op::LShr, value, ty.int(at)), ty.int((1 << group) - 1));
        builder.binary(Op::Shl, part, ty.int(bits - group - at))
    };
    (0..bits).step_by(group as usize).map(moved).fold(ty.zero(), |all, part| builder.binary(Op::Or, part, all))
}

fn integer_operation(builder: &Builder, call: Value, name: &str) -> Option<Value> {
    let (module, ty, first) = (builder.module, call.ty(), *call.arguments().first()?);
    let exceeds = |left, right| {
        builder.relate(
            Relation { order: Ordering::Greater, is_negated: false, is_signed: name.starts_with('s') },
            left,
            right,
        )
    };
    let count = |helper: &str, word: Value| {
        let count = pure_helper(builder, helper, module.int(64), &[builder.resize_int(word, module.int(64), false)]);
        builder.resize_int(count, ty, false)
    };
    let (second, width) = (|| call.operand(1), || ty.int(ty.int_bits().into()));
    Some(match name {
        "smax" | "umax" => builder.select(exceeds(first, second()), first, second()),
        "smin" | "umin" => builder.select(exceeds(first, second()), second(), first),
        "scmp" | "ucmp" => {
            let [above, below] =
                [exceeds(first, second()), exceeds(second(), first)].map(|is| builder.cast(Op::ZExt, is, ty));
            builder.binary(Op::Sub, above, below)
        }
        "abs" => builder.select(
            builder.compare(IntTest::Less, first, ty.zero()),
            builder.binary(Op::Sub, ty.zero(), first),
            first,
        ),
        "usub.sat" => builder.select(exceeds(first, second()), builder.binary(Op::Sub, first, second()), ty.zero()),
        "uadd.sat" => {
            let sum = builder.binary(Op::Add, first, second());
            builder.select(exceeds(first, sum), ty.int(-1), sum)
        }
        "ctpop" if ty.int_bits() <= 64 => count("count_ones", first),
        "ctlz" if ty.int_bits() <= 64 => builder.binary(Op::Sub, width(), count("count_digits", first)),
        "cttz" if ty.int_bits() <= 64 => {
            count("count_ones", builder.binary(Op::And, builder.not(first), builder.binary(Op::Sub, first, ty.int(1))))
        }
        "bswap" => mirror(builder, first, 8),
        "bitreverse" => mirror(builder, first, 1),
        "fshl" | "fshr" => {
            let shift = builder.binary(Op::URem, call.operand(2), width());
            let rest = builder.binary(Op::URem, builder.binary(Op::Sub, width(), shift), width());
            let (up, down, unshifted) = if name == "fshl" { (shift, rest, first) } else { (rest, shift, second()) };
            let joined =
                builder.binary(Op::Or, builder.binary(Op::Shl, first, up), builder.binary(Op::LShr, second(), down));
            builder.select(builder.is_zero(shift), unshifted, joined)
        }
        "ptrmask" => builder.cast(Op::IntToPtr, builder.binary(Op::And, builder.address_bits(first), second()), ty),
        _ => with_overflow(builder, call, name.strip_suffix(".with.overflow")?)?,
    })
}

fn real_operation(builder: &Builder, call: Value, name: &str) -> Option<Value> {
    let (module, ty, arguments) = (builder.module, call.ty(), call.arguments());
    let first = *arguments.first().filter(|first| first.ty().is_real() && !first.ty().is_vector())?;
    let library = |name: &str, ty: Type, arguments: &[Value]| builder.call_named(&suffixed(name, first), ty, arguments);
    Some(match name {
        "powi" => pure_helper(
            builder,
            &suffixed(name, first),
            ty,
            &[first, builder.resize_int(arguments[1], module.int(64), true)],
        ),
        "is.fpclass" => {
            let class = pure_helper(builder, &suffixed("class_of", first), module.int(32), &[first]);
            builder.not(builder.is_zero(builder.binary(Op::And, class, arguments[1])))
        }
        "frexp" | "modf" => {
            let slot = builder.slot(ty.member(1));
            let part = library(name, first.ty(), &[first, slot]);
            builder.assemble(ty, [part, builder.load(ty.member(1), slot)])
        }
        "sincos" => builder.assemble(ty, ["sin", "cos"].map(|name| library(name, first.ty(), &[first]).make_pure())),
        "lround" | "llround" | "lrint" | "llrint" => {
            builder.resize_int(library(name, module.int(64), &[first]).make_pure(), ty, true)
        }
        "roundeven" => library("nearbyint", ty, &[first]).make_pure(),
        "maximum" | "minimum" => {
            let either = library(&format!("f{}", &name[..3]), ty, &arguments).make_pure();
            let is_nan = builder.compare_reals(FloatTest::Unordered as u32, first, arguments[1]);
            builder.select(is_nan, builder.binary(Op::FAdd, first, arguments[1]), either)
        }
        _ if name.contains('.') => return None,
        _ => library(&math_function(call)?, ty, &arguments).make_pure(),
    })
}

fn copy_bytes(builder: &Builder, name: &str, to: Value, from: Value, bytes: Value) -> Value {
    builder.call_named(name, to.ty(), &[to, from, builder.resize_int(bytes, builder.module.int(64), false)])
}

/// The list of the arrays of variable length, which is freed at each return.
fn stack_of(function: Function) -> Value {
    let (module, start) = (function.module(), Builder::before(function.entry().first()));
    let stack = start.slot(module.pointer());
    stack.set_label("stack");
    start.store(module.pointer().zero(), stack);
    for end in function.instructions().into_iter().filter(|at| at.op() == Op::Ret) {
        helper(&Builder::before(end), "stack_pop", module.void(), &[stack, module.pointer().zero()]);
    }
    stack
}

/// An intrinsic's name without `llvm.` and the types at its end.
fn operation_of(callee: Function) -> Option<String> {
    let is_type = |word: &&str| word.len() > 1 && "ifpv".contains(&word[..1]) && word.as_bytes()[1].is_ascii_digit();
    let name = callee.name();
    let words = name.strip_prefix("llvm.")?.split('.');
    Some(words.take_while(|word| !is_type(word)).collect::<Vec<_>>().join("."))
}

fn restate_call(call: Value, name: &str, stack: &mut impl FnMut() -> Value) -> Option<Value> {
    let (builder, operand) = (Builder::before(call), |index: usize| call.operand(index));
    let module = builder.module;
    Some(match name.strip_suffix(".inline").unwrap_or(name) {
        name @ ("memcpy" | "memmove") => copy_bytes(&builder, name, operand(0), operand(1), operand(2)),
        "memset" => {
            copy_bytes(&builder, "memset", operand(0), builder.cast(Op::ZExt, operand(1), module.int(32)), operand(2))
        }
        "trap" | "ubsantrap" => builder.call_named("abort", module.void(), &[]),
        "va_start" => helper(&builder, "START_ARGUMENTS", module.void(), &[operand(0)]),
        "va_copy" => copy_bytes(&builder, "memcpy", operand(0), operand(1), module.i64(24)),
        "va_end" => call,
        "frameaddress" if operand(0).is_zero() => helper(&builder, "FRAME", module.pointer(), &[]),
        "stacksave" => builder.load(module.pointer(), stack()),
        "stackrestore" => helper(&builder, "stack_pop", module.void(), &[stack(), operand(0)]),
        _ if call.ty().is_vector() => return None,
        _ => real_operation(&builder, call, name).or_else(|| integer_operation(&builder, call, name))?,
    })
}

/// C can only reach a value that is not aligned by copying its bytes.
fn align_access(access: Value, module: Module) {
    let (builder, is_load) = (Builder::before(access), access.op() == Op::Load);
    let (ty, address) =
        if is_load { (access.ty(), access.operand(0)) } else { (access.operand(0).ty(), access.operand(1)) };
    let is_whole = !ty.is_int() || module.size_of(ty).is_power_of_two();
    if is_whole && access.alignment() >= module.alignment_of(ty).min(8) {
        return;
    }
    let (slot, bytes) = (builder.slot(ty), module.i64(module.size_of(ty) as i64));
    let held = if is_whole { ty } else { module.int(ty.int_bits().next_power_of_two()) };
    if is_load {
        copy_bytes(&builder, "memcpy", slot, address, bytes);
        let loaded = builder.load(held, slot);
        access.replace(if is_whole { loaded } else { builder.resize_int(loaded, ty, false) });
    } else {
        builder
            .store(if is_whole { access.operand(0) } else { builder.resize_int(access.operand(0), held, false) }, slot);
        copy_bytes(&builder, "memcpy", address, slot, bytes);
        access.erase();
    }
}

/// Without threads a request's context is its own. What requests share is a spare tape, whose exchange has a fallback.
pub fn restate_runtime_atomics(function: Function) {
    for at in function.instructions().into_iter().filter(|at| at.is_atomic()) {
        let (builder, pointer) = (Builder::before(at), function.module().pointer());
        let convert = |op, value: Value, to: Type| if value.ty() == to { value } else { builder.cast(op, value, to) };
        at.replace(match (at.op(), at.update()) {
            (Op::Load, _) => builder.load(at.ty(), at.operand(0)),
            (Op::Store, _) => builder.store(at.operand(0), at.operand(1)),
            (_, Some(Update::Exchange)) if at.operand(0).is_global() => {
                let arguments = [at.operand(0), convert(Op::IntToPtr, at.operand(1), pointer)];
                convert(Op::PtrToInt, helper(&builder, "exchange", pointer, &arguments), at.ty())
            }
            (_, Some(Update::Exchange)) => {
                let old = builder.load(at.ty(), at.operand(0));
                builder.store(at.operand(1), at.operand(0));
                old
            }
            _ => continue,
        });
    }
}

/// The function must have been simplified. An error's message names what stands in the way.
pub fn restate_intrinsics(function: Function) -> Result<(), Diagnostic> {
    let (module, mut list) = (function.module(), None);
    let mut stack = || *list.get_or_insert_with(|| stack_of(function));
    for at in function.instructions() {
        match at.callee() {
            None if matches!(at.op(), Op::Load | Op::Store) => align_access(at, module),
            Some(callee) if callee.name() == ALLOCATE => {
                let arguments = [stack(), at.operand(0)];
                at.replace(
                    helper(&Builder::before(at), "stack_push", module.pointer(), &arguments).label_after("", at),
                );
            }
            Some(callee) if callee.has_attribute("returns_twice") => {
                return Err(Diagnostic::new("`setjmp`").trail([at]));
            }
            Some(callee) if let Some(name) = operation_of(callee) => {
                let what = if name.starts_with("threadlocal") {
                    "a thread-local variable".to_owned()
                } else {
                    format!("the operation `{name}`")
                };
                let restated = restate_call(at, &name, &mut stack).ok_or_else(|| Diagnostic::new(what).trail([at]))?;
                at.replace(restated.label_after("", at));
            }
            _ => {}
        }
    }
    Ok(())
}
