//! Restates what rustc writes in terms that the analyses follow.

use super::hidden_tests::{NORMALS, has_class};
use crate::ir::{Builder, FloatTest, Function, IntTest, Op, Real, Value};
use crate::rules::rust::{ALLOCATE, ASIDE, FREE, REALLOCATE, make_plain_call, name_of};
use std::num::FpCategory;

/// The allocator's function with this name, given the symbol of the one that reallocates.
fn beside(reallocate: Function, name: &str) -> String {
    let spelled =
        |name: &str| name.split_once("::").map(|(_, last)| format!("{}_{last}", last.len())).unwrap_or_default();
    reallocate.name().replace(&spelled(REALLOCATE), &spelled(name))
}

/// `(block, old size, alignment, new size)` becomes a new block and a copy.
fn expand_reallocation(call: Value, reallocate: Function) {
    let call = if call.op() == Op::Invoke { call.into_call() } else { call };
    let [old, old_size, alignment, size] = call.arguments()[..] else { return };
    let (head, rest, moving) = (call.block(), call.split_before(), call.function().add_block());
    head.terminator().erase();
    let builder = Builder::at_end(head);
    builder.locate(call);
    let fresh = builder.call_named(&beside(reallocate, ALLOCATE), old.ty(), &[size, alignment]);
    builder.branch(builder.is_zero(fresh), rest, moving);
    builder.move_to(moving);
    builder.copy_bytes(fresh, old, builder.select(builder.compare(IntTest::Below, size, old_size), size, old_size));
    builder.call_named(&beside(reallocate, FREE), builder.module.void(), &[old, old_size, alignment]);
    builder.jump(rest);
    call.replace(fresh);
}

/// The result of a method of reals that works on their bits, by comparisons whose ties can be seen.
fn by_comparisons(builder: &Builder, method: &str, arguments: &[Value], result: Value) -> Option<Value> {
    let (real, method) = method.strip_prefix("<f")?.split_at_checked(2)?;
    let real = builder.module.real([("32", Real::Single), ("64", Real::Double)].iter().find(|it| it.0 == real)?.1);
    let test = |test: FloatTest, left: Value, right: Value| builder.compare_reals(test as u32, left, right);
    let choose = |condition: Value, code: i64, other: Value| builder.select(condition, result.ty().int(code), other);
    Some(match (method, arguments) {
        // `vec![x; n]` takes memory that is zeroed already, which has no slope.
        (" as alloc::vec::is_zero::IsZero>::is_zero", &[x]) => {
            let is_constant = builder.module.intrinsic("llvm.is.constant", &[real]);
            builder.binary(Op::And, builder.call(is_constant, &[builder.load(real, x)]), result)
        }
        (">::is_normal", &[x]) => has_class(builder, x, NORMALS),
        (">::classify", &[x]) if result.ty().is_int() => {
            let [zero, normal] = [FpCategory::Zero, FpCategory::Normal].map(|it| it as i64);
            let others = [FpCategory::Nan, FpCategory::Infinite, FpCategory::Subnormal].map(|it| it as i64);
            let keep = |rest, code| choose(builder.compare(IntTest::Equal, result, result.ty().int(code)), code, rest);
            choose(test(FloatTest::Equal, x, real.zero()), zero, others.into_iter().fold(result.ty().int(normal), keep))
        }
        (">::total_cmp", &[a, b]) => {
            let ([a, b], zero) = ([a, b].map(|it| builder.load(real, it)), result.ty().zero());
            let by_bits =
                choose(builder.compare(IntTest::Less, result, zero), -1, choose(builder.any(result), 1, zero));
            choose(test(FloatTest::Greater, a, b), 1, choose(test(FloatTest::Less, a, b), -1, by_bits))
        }
        _ => return None,
    })
}

pub fn restate(copy: Function) {
    if let Some(method) = name_of(&copy.name()).filter(|name| name.starts_with("<f")) {
        for end in copy.instructions().into_iter().filter(|at| at.op() == Op::Ret && at.operand_count() == 1) {
            let restated = by_comparisons(&Builder::before(end), &method, &copy.parameters(), end.operand(0));
            restated.inspect(|&result| end.set_operand(0, result));
        }
    }
    for call in copy.call_sites() {
        let Some(callee) = call.callee() else { continue };
        let symbol = callee.name();
        if symbol == ASIDE[0] {
            let met = copy.module().declare(ASIDE[1], callee.global_type());
            met.add_attribute("nounwind");
            call.set_callee(met);
        } else if symbol == ASIDE[1] {
            make_plain_call(call);
        } else if symbol.contains("___rust_realloc") && name_of(&symbol).is_some_and(|name| name == REALLOCATE) {
            expand_reallocation(call, callee);
        } else if symbol.contains("18precondition_check") && symbol.starts_with("_R") && call.ty().is_void() {
            // A debug build's checks for undefined behaviour only read, and would use up the budget for inlining.
            call.replace(*callee);
        }
    }
}
