//! The names that export and import agree on. Stored documents hold them, so none may change.

use crate::export::tree::{Operator, Ty};
use crate::ir::Real;

/// The scope of functions and global variables.
pub const GLOBAL_SCOPE: usize = 1;
/// The annotation of the argument through which a function returns its value.
pub const RESULT: &str = "result";

/// `(value, result)`: the same bytes as another type.
pub const REINTERPRET: &str = "adcc.reinterpret";
/// `(a, b, result)`: `fmod`.
pub const REMAINDER: &str = "adcc.remainder";
/// `()`: is never called.
pub const UNREACHABLE: &str = "adcc.unreachable";

/// Each intrinsic's name has a `_scal` after it for each operand.
pub const OPERATORS: [(Operator, &str); 10] = [
    (Operator::Add, "add"),
    (Operator::Subtract, "sub"),
    (Operator::Multiply, "mul"),
    (Operator::Divide, "div"),
    (Operator::Remainder, "rem"),
    (Operator::ShiftLeft, "shift_left"),
    (Operator::ShiftRight, "shift_right"),
    (Operator::BitAnd, "bit_and"),
    (Operator::BitOr, "bit_or"),
    (Operator::BitXor, "bit_xor"),
];

pub const TESTS: [(Operator, &str); 8] = [
    (Operator::Equal, "equal"),
    (Operator::Unequal, "not_equal"),
    (Operator::Less, "less_than"),
    (Operator::AtMost, "less_or_equal"),
    (Operator::Greater, "greater_than"),
    (Operator::AtLeast, "greater_or_equal"),
    (Operator::And, "and"),
    (Operator::Or, "or"),
];

/// The functions of libm that are intrinsics; `fabs` is `abs`. Any other is a call.
pub const FUNCTIONS: [&str; 14] =
    ["fabs", "sqrt", "exp", "log", "pow", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"];

pub fn intrinsic(name: &str, operands: usize) -> String {
    format!("{}{}", if name == "fabs" { "abs" } else { name }, "_scal".repeat(operands))
}

const REALS: [(Real, &str); 3] = [(Real::Single, "f32"), (Real::Double, "f64"), (Real::Extended, "f80")];

/// The `feType` of a type.
pub fn type_name(ty: Ty) -> String {
    match ty {
        Ty::Int { bits, is_signed } => format!("{}{bits}", if is_signed { "i" } else { "u" }),
        Ty::Real(format) => REALS.iter().find(|row| row.0 == format).expect("other formats are refused").1.to_owned(),
        Ty::Bool => "bool".to_owned(),
        Ty::Pointer => "ptr".to_owned(),
        Ty::Void | Ty::Record(_) => "void".to_owned(),
    }
}

pub fn type_named(name: &str) -> Option<Ty> {
    let integers =
        [8, 16, 32, 64].into_iter().flat_map(|bits| [true, false].map(|is_signed| Ty::Int { bits, is_signed }));
    let mut all = integers.chain(REALS.map(|row| Ty::Real(row.0))).chain([Ty::Bool, Ty::Pointer, Ty::Void]);
    all.find(|&ty| type_name(ty) == name)
}

/// The schema's own word for a type.
pub fn class_of(ty: Ty) -> &'static str {
    match ty {
        Ty::Int { .. } => "integer",
        Ty::Real(_) => "real",
        Ty::Bool => "bool",
        _ => "opaque",
    }
}
