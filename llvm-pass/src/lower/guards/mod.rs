//! Lowers the guards that keep 0 times infinity at 0, and takes them off the fast path where it can.
//!
//! A guard changes a product only where the product would be NaN. So it may be left out, if a test shows beforehand that
//! this cannot happen, or afterwards that it has not.
//!
//! | Code | Is tested | In |
//! | --- | --- | --- |
//! | a small request | at its end | `requests.rs` |
//! | a loop that may run in vectors | before and after it | `loops.rs` |
//! | a stretch of a block | before its stores | `stretches.rs` |
//! | the rest | at each product, or tree of products | `masks.rs` |

mod loops;
mod masks;
mod requests;
mod stretches;

pub use loops::unguard_loops;
pub use masks::lower_products;
pub use requests::drop_guards;
pub use stretches::unguard_stretches;

use crate::ir::{Builder, FloatTest, Function, Op, Tag, Value};
use crate::rules::{Guard, Marker};

/// LLVM's flag `nnan`.
const NO_NANS: i64 = 2;

pub fn is_guarded(instruction: Value) -> bool {
    matches!(Marker::called_by(instruction), Some(Marker::Scale(_)))
}

/// Whether a product may go unguarded without raising an exception that anyone sees and the function does not raise.
fn is_tame(product: Value) -> bool {
    Marker::called_by(product) == Some(Marker::Scale(Guard::Derivative)) || product.tag(Tag::Tame).is_some()
}

fn has_nans(function: Function) -> bool {
    function.text_attribute("no-nans-fp-math").as_deref() != Some("true")
}

fn keeps_nans(instruction: Value) -> bool {
    instruction.tag(Tag::SetAsideFlags).is_none_or(|flags| flags & NO_NANS == 0)
}

/// Whether an instruction gives NaN for an operand that is NaN, unless that operand makes no difference.
fn passes_nans(user: Value) -> bool {
    let is_fused = user.callee().is_some_and(|callee| callee.name().starts_with("llvm.fmuladd"));
    let computes = matches!(user.op(), Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FNeg | Op::FpExt | Op::FpTrunc);
    (is_guarded(user) || is_fused || computes || user.op() == Op::Select) && keeps_nans(user)
}

fn make_plain(product: Value) -> Value {
    let plain = Builder::before(product).loose(Op::FMul, product.operand(0), product.operand(1));
    product.replace(plain);
    plain
}

/// Builds whether any of these reals is NaN. One comparison serves two of a type.
fn has_nan(builder: &Builder, reals: &[Value]) -> Value {
    let mut by_type = crate::ir::OrderedMap::<_, Vec<Value>>::default();
    reals.iter().for_each(|&real| by_type.entry(real.ty()).or_default().push(real));
    let either = |one: Value, other: Value| builder.binary(Op::Or, one, other);
    let test = |pair: &[Value]| builder.compare_reals(FloatTest::Unordered as u32, pair[0], pair[pair.len() - 1]);
    let tests = by_type.values().filter_map(|alike| alike.chunks(2).map(test).reduce(either));
    // A slope may be undefined where nothing depends on it.
    builder.freeze(tests.map(|lanes| builder.any(lanes)).reduce(either).expect("there is a real"))
}
