//! Abstract operations. They stay calls, which LLVM's passes cannot see through, until all nesting is done.

use crate::ir::{Builder, Function, Type, Value};

const LIKE_ONCE: &str = "__adcc_like_once";

/// `(tested value, doubt)`: the program must stop if the second is a doubt, and the first moves with the inputs.
pub const DOUBT: &str = "__adcc_tie_doubt";

/// `(tested value)`: whether its tangent is not 0. Only a forward request in one direction asks.
pub const MOVES: &str = "__adcc_tie_moves";

/// What the model of a library asks of the engine. `runtime/libraries/library.h` describes each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asked {
    Jumps,
    Error,
    Place,
    Tangents,
    Keepsakes,
    Marked,
}

impl Asked {
    pub fn by(call: Value) -> Option<Asked> {
        // Each unit has its own copy, which linking numbers.
        match call.callee()?.name().strip_prefix("__adcc_")?.split('.').next()? {
            "tie_jumps" => Some(Asked::Jumps),
            "tie_error" => Some(Asked::Error),
            "library_place" => Some(Asked::Place),
            "library_tangents" => Some(Asked::Tangents),
            "library_keepsakes" => Some(Asked::Keepsakes),
            "library_marked" => Some(Asked::Marked),
            _ => None,
        }
    }
}

/// A call after which its function computes nothing but derivatives.
pub const TURN: &str = "__adcc_turn";

pub fn turn_back(builder: &Builder) {
    builder.call_named(TURN, builder.module.void(), &[]).callee().inspect(|callee| callee.add_attribute("nounwind"));
}

/// When a product with a derivative is 0 whatever its other factor is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    /// If the derivative is 0. One test serves a whole tree of such products.
    Derivative,
    /// If either factor is 0.
    Either,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    /// An `fcmp`. Seeing that two reals are equal, LLVM would swap one for the other, and with it the slope.
    Compare(u32),
    /// `(x)`: its value, with derivative 0.
    Stop,
    /// `(value, formula)`: the first, with the derivatives of the second.
    Like,
    /// `(x, invalid)`: x, which has no derivative if the flag is set.
    Require,
    /// `(derivative, slope)`: their guarded product.
    Scale(Guard),
}

impl Marker {
    /// Set in the predicate of a comparison whose ties have been seen to.
    pub const SETTLED: u32 = 16;

    pub fn settled(predicate: u32) -> Marker {
        Marker::Compare(predicate | Marker::SETTLED)
    }

    pub fn of(function: Function) -> Option<Marker> {
        let name = function.name();
        if name.starts_with("__ad_stop_") {
            return Some(Marker::Stop);
        }
        let mut words = name.strip_prefix("__adcc_")?.split(['_', '.']);
        match words.next()? {
            "compare" => words.next()?.parse().ok().map(Marker::Compare),
            "like" => Some(Marker::Like),
            "require" => Some(Marker::Require),
            "scale" => Some(Marker::Scale(Guard::Derivative)),
            "product" => Some(Marker::Scale(Guard::Either)),
            _ => None,
        }
    }

    pub fn called_by(call: Value) -> Option<Marker> {
        Marker::of(call.callee()?)
    }

    /// A `Like` that holds for the innermost request alone. Outer ones see only its first operand.
    pub fn build_like_once(builder: &Builder, value: Value, formula: Value) -> Value {
        call_marker(builder, LIKE_ONCE, value.ty(), &[value, formula])
    }

    pub fn is_like_once(call: Value) -> bool {
        call.callee().is_some_and(|callee| callee.name().starts_with(LIKE_ONCE))
    }

    pub fn build(self, builder: &Builder, arguments: &[Value]) -> Value {
        let operand = arguments[0].ty();
        let (stem, result) = match self {
            Marker::Compare(test) => (format!("__adcc_compare_{test}"), operand.with_lane(builder.module.int(1))),
            Marker::Stop => ("__ad_stop".to_owned(), operand),
            Marker::Like => ("__adcc_like".to_owned(), operand),
            Marker::Require => ("__adcc_require".to_owned(), operand),
            Marker::Scale(Guard::Derivative) => ("__adcc_scale".to_owned(), operand),
            Marker::Scale(Guard::Either) => ("__adcc_product".to_owned(), operand),
        };
        call_marker(builder, &stem, result, arguments)
    }
}

fn call_marker(builder: &Builder, stem: &str, result: Type, arguments: &[Value]) -> Value {
    let operand = arguments[0].ty();
    let types: Vec<Type> = arguments.iter().map(|argument| argument.ty()).collect();
    let function = builder.module.declare(&format!("{stem}_{operand:?}"), result.function(&types));
    for promise in ["memory", "nounwind", "willreturn", "speculatable"] {
        function.add_attribute(promise);
    }
    builder.call(function, arguments)
}
