//! `AD_IN(p, count)` and its kin, as the front end left them.

use super::position_of;
use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, IntTest, Module, Op, Real, Value};

const MARKER: &str = "__ad_array";
/// The code of `adcc/arrays.h` for elements that are integers.
const INTEGERS: i64 = 4;

#[derive(Clone, Copy)]
pub struct MarkedArray {
    marker: Value,
    pub flags: i64,
    /// The format of its real or complex elements.
    pub format: Option<Real>,
    pub is_of_integers: bool,
}

impl MarkedArray {
    pub fn behind(argument: Value) -> Option<MarkedArray> {
        let marker = Some(argument).filter(|argument| argument.calls(MARKER))?;
        let (flags, elements) = (marker.operand(0).as_int()?, marker.operand(1).as_int()?);
        let format = marker.function().module().coded_real(elements);
        Some(MarkedArray { marker, flags, format, is_of_integers: elements == INTEGERS })
    }

    pub fn pointer(self) -> Value {
        self.marker.operand(4)
    }

    /// An `i64`. A negative count is 0.
    pub fn count(self, builder: &Builder) -> Value {
        let count = self.marker.operand(3);
        let is_negative = builder.compare(IntTest::Below, builder.module.i64(i64::MAX), count);
        builder.select(is_negative, count.ty().zero(), count)
    }

    /// The count of its reals as an `i64`, which is -1 if the user's count is negative or does not fit an `int`.
    pub fn reals(self, builder: &Builder) -> Value {
        let size = builder.module.i64(self.format.map_or(1, |format| format.size() as i64));
        let count = self.marker.operand(3);
        let fits = builder.compare(IntTest::Below, count, builder.module.i64(i32::MAX.into()));
        builder.select(fits, builder.binary(Op::UDiv, self.bytes(builder), size), builder.module.i64(-1))
    }

    pub fn bytes(self, builder: &Builder) -> Value {
        builder.binary(Op::Mul, self.count(builder), self.marker.operand(2))
    }

    /// Leaves the plain pointer in place of the mark.
    pub fn retire(self) {
        self.marker.replace(self.pointer());
    }
}

/// Refuses the marks that nothing has read.
pub(super) fn strays(module: Module) -> Vec<Diagnostic> {
    let stray = Diagnostic::new("a mark such as AD_IN must be a whole argument of a call that takes arrays");
    let calls = module.function(MARKER).into_iter().flat_map(|marker| marker.callers());
    calls.map(|call| stray.clone().at(position_of(call))).collect()
}
