//! LLVM's scalar evolution: integers and addresses as functions of loop iterations.

use super::shim::*;
use super::{Block, Function, Value};

/// Valid while the function's blocks and edges stay as they are.
pub struct Evolution(Opaque);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Scev(Opaque);

impl Scev {
    fn nullable(raw: Opaque) -> Option<Scev> {
        (!raw.is_null()).then_some(Scev(raw))
    }

    pub fn as_int(self) -> Option<i64> {
        Value::nullable(unsafe { adcc_scev_constant(self.0) })?.as_int()
    }
}

impl Evolution {
    pub fn new(function: Function) -> Evolution {
        Evolution(unsafe { adcc_evolution_new(function.0.0) })
    }

    /// The expression of a scalar integer or pointer.
    pub fn of(&self, value: Value) -> Scev {
        Scev(unsafe { adcc_scev_of(self.0, value.0) })
    }

    /// The least and greatest signed value of an integer of at most 64 bits, and a number that divides it.
    pub fn bounds(&self, value: Value) -> [i64; 3] {
        let mut bounds = [0; 3];
        unsafe { adcc_scev_bounds(self.0, self.of(value).0, bounds.as_mut_ptr()) };
        bounds
    }

    /// How often a loop that ends at its latch goes back to its header.
    pub fn back_edges(&self, header: Block) -> Option<Scev> {
        Scev::nullable(unsafe { adcc_scev_back_edges(self.0, header.0) })
    }

    /// The start and step of an expression that is affine in the iterations of a loop.
    pub fn affine(&self, expression: Scev, header: Block) -> Option<(Scev, Scev)> {
        let mut parts = [std::ptr::null_mut(); 2];
        unsafe { adcc_scev_affine(self.0, expression.0, header.0, parts.as_mut_ptr()) }
            .then_some((Scev(parts[0]), Scev(parts[1])))
    }

    pub fn pointer_base(&self, address: Scev) -> Option<Value> {
        Value::nullable(unsafe { adcc_scev_pointer_base(self.0, address.0) })
    }

    pub fn minus(&self, left: Scev, right: Scev) -> Option<Scev> {
        Scev::nullable(unsafe { adcc_scev_minus(self.0, left.0, right.0) })
    }

    pub fn can_expand(&self, expression: Scev, before: Value) -> bool {
        unsafe { adcc_scev_can_expand(self.0, expression.0, before.0) }
    }

    /// Computes an expression before an instruction, if that is safe.
    pub fn expand(&self, expression: Scev, before: Value) -> Option<Value> {
        self.can_expand(expression, before).then(|| Value(unsafe { adcc_scev_expand(self.0, expression.0, before.0) }))
    }
}

impl Drop for Evolution {
    fn drop(&mut self) {
        unsafe { adcc_evolution_free(self.0) }
    }
}
