//! Finds where a program rounds by adding a constant that leaves no bits for a fraction, as in `(x + 0x1.8p52) -
//! 0x1.8p52`. Such a sum has the slope 0.
//!
//! The constant alone shows nothing, since a mass in kilograms is as large. It must have the usual form, and be taken
//! away again, or else the sum's last bits must be read as an integer.

use super::bits::uncast;
use crate::ir::{Builder, Function, Op, Real, Value};
use crate::rules::{Marker, ScalarRule};

/// Whether a number is 1 or 1.5 times a large enough power of two, apart from a bias in its lowest bits.
fn is_shifter(value: Value) -> bool {
    if let (Some(number), Some(format)) = (value.as_number().map(f64::abs), value.ty().real()) {
        let power = 2f64.powi(number.log2().floor() as i32);
        return power >= 2f64.powi(format.fraction_bits() as i32) && (number / power) % 0.5 < 2f64.powi(-15);
    }
    match value.op() {
        Op::Select => value.operands().skip(1).all(is_shifter),
        Op::Phi => value.operands().all(|side| side.is_constant() && is_shifter(side)),
        Op::Load => {
            let table = value.address().gep_base();
            let is_read = |user: Value| user.op() == Op::Load;
            let is_fixed =
                table.is_global_variable() && (table.is_read_only() || table.users().into_iter().all(is_read));
            is_fixed && table.initializer().is_some_and(holds_shifters)
        }
        // Vector code gives it a sign in this way.
        Op::BitCast if value.ty().is_real() && matches!(uncast(value).op(), Op::Or | Op::Xor) => {
            let constants = uncast(value).operands().filter(|bits| bits.is_constant());
            constants.map(|bits| Builder::before(value).bitcast(bits, value.ty())).any(is_shifter)
        }
        _ => ScalarRule::of(value).is_some_and(|rule| rule.name == "copysign") && is_shifter(value.operand(0)),
    }
}

fn holds_shifters(constant: Value) -> bool {
    match constant.ty().is_array() {
        true => {
            (0..constant.ty().count().max(1)).all(|index| constant.constant_member(index).is_some_and(holds_shifters))
        }
        false => constant.as_number().is_some() && is_shifter(constant),
    }
}

/// The adding or subtracting of a shifter.
#[derive(Clone, Copy)]
pub struct Shift {
    shifter: Value,
    is_subtracted: bool,
}

impl Shift {
    pub fn of(sum: Value) -> Option<Shift> {
        let addends = match sum.op() {
            Op::FAdd => 0..2,
            Op::FSub => 1..2,
            Op::Call if sum.ty().is_real() && ScalarRule::of(sum).is_some_and(|rule| rule.name == "fma") => 2..3,
            _ => return None,
        };
        let shifter = addends.map(|index| sum.operand(index)).find(|&addend| is_shifter(addend))?;
        Some(Shift { shifter, is_subtracted: sum.op() == Op::FSub })
    }

    pub fn undoes(self, other: Shift) -> bool {
        let amount = |it: Shift| it.shifter.as_number().map(|number| if it.is_subtracted { -number } else { number });
        let are_opposite = amount(self).zip(amount(other)).is_some_and(|(one, other)| one == -other);
        let source = |it: Shift| if it.shifter.op() == Op::Load { it.shifter.address() } else { it.shifter };
        are_opposite || (source(self) == source(other) && self.is_subtracted != other.is_subtracted)
    }
}

/// The uses of a value, also behind the fences and `volatile` variables that keep a compiler from simplifying.
fn real_uses(value: Value, depth: usize) -> Vec<Value> {
    let copies = |user: Value| match user.op() {
        Op::Store if user.address().op() == Op::Alloca => {
            user.address().users().into_iter().filter(|at| at.op() == Op::Load).collect()
        }
        Op::Phi | Op::Select | Op::Freeze => vec![user],
        _ => Vec::from_iter(ScalarRule::of(user).filter(|rule| rule.name == "same").map(|_| user)),
    };
    let users = value.users();
    let further = users.iter().filter(|_| depth > 0).flat_map(|&user| copies(user));
    further.flat_map(|copy| real_uses(copy, depth - 1)).chain(users.iter().copied()).collect()
}

/// Whether the last `count` bits of an integer are used. A test of a real's sign or exponent needs none.
fn uses_last_bits(integer: Value, count: i64) -> bool {
    let uses = |user: Value| match (user.op(), user.operands().nth(1).and_then(Value::as_int)) {
        (Op::ICmp, _) => false,
        (Op::Trunc, _) => uses_last_bits(user, count),
        (Op::LShr | Op::AShr, Some(by)) => by < count && uses_last_bits(user, count - by),
        (Op::And, Some(mask)) => i64::from(mask.trailing_zeros()) < count,
        _ => true,
    };
    integer.users().into_iter().any(uses)
}

pub fn stop_at_roundings(function: Function) {
    for (sum, shift) in function.instructions().into_iter().filter_map(|at| Some((at, Shift::of(at)?))) {
        let completes = |user: Value| {
            let reads_fraction = |format: Real| uses_last_bits(user, format.fraction_bits() as i64);
            let is_integer = user.op() == Op::BitCast && !user.ty().is_real();
            (is_integer && sum.ty().real().is_some_and(reads_fraction))
                || Shift::of(user).is_some_and(|other| other.undoes(shift))
        };
        if real_uses(sum, 3).into_iter().any(completes) {
            let stopped = Marker::Stop.build(&Builder::after(sum), &[sum]);
            sum.replace_uses(stopped);
            stopped.set_operand(0, sum);
        }
    }
}
