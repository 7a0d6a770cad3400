//! Atomic accesses.

use super::{Builder, Op, Value};
use llvm_sys::LLVMAtomicOrdering::{LLVMAtomicOrderingMonotonic, LLVMAtomicOrderingNotAtomic};
use llvm_sys::LLVMAtomicRMWBinOp::{self, *};
use llvm_sys::core::*;

/// What an `atomicrmw` does with a real.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Update {
    Arithmetic(Op),
    /// The name of the intrinsic that makes the choice.
    Choice(&'static str),
    Exchange,
}

impl Value {
    pub fn is_atomic(self) -> bool {
        match self.op() {
            Op::Load | Op::Store => (unsafe { LLVMGetOrdering(self.0) }) != LLVMAtomicOrderingNotAtomic,
            op => matches!(op, Op::AtomicRmw | Op::CmpXchg) || unsafe { !LLVMIsAFenceInst(self.0).is_null() },
        }
    }

    /// Whether an `atomicrmw` orders no other access.
    pub fn is_relaxed(self) -> bool {
        unsafe { LLVMGetOrdering(self.0) == LLVMAtomicOrderingMonotonic }
    }

    pub fn update(self) -> Option<Update> {
        match (self.op() == Op::AtomicRmw).then(|| unsafe { LLVMGetAtomicRMWBinOp(self.0) })? {
            LLVMAtomicRMWBinOpFAdd => Some(Update::Arithmetic(Op::FAdd)),
            LLVMAtomicRMWBinOpFSub => Some(Update::Arithmetic(Op::FSub)),
            LLVMAtomicRMWBinOpFMax => Some(Update::Choice("llvm.maxnum")),
            LLVMAtomicRMWBinOpFMin => Some(Update::Choice("llvm.minnum")),
            LLVMAtomicRMWBinOpXchg => Some(Update::Exchange),
            _ => None,
        }
    }

    pub fn make_volatile(self) -> Value {
        unsafe { LLVMSetVolatile(self.0, 1) };
        self
    }
}

impl Builder {
    fn atomic_update(&self, operation: LLVMAtomicRMWBinOp, address: Value, value: Value) -> Value {
        let place = self.freeze(value);
        let update = unsafe {
            let raw = LLVMCreateBuilderInContext(place.context());
            LLVMPositionBuilderBefore(raw, place.0);
            let update = LLVMBuildAtomicRMW(raw, operation, address.0, value.0, LLVMAtomicOrderingMonotonic, 0);
            LLVMDisposeBuilder(raw);
            update
        };
        place.erase();
        Value(update)
    }

    pub fn atomic_add(&self, address: Value, term: Value) -> Value {
        self.atomic_update(LLVMAtomicRMWBinOpFAdd, address, term)
    }

    /// Stores a value and returns the old one.
    pub fn exchange(&self, address: Value, value: Value) -> Value {
        self.atomic_update(LLVMAtomicRMWBinOpXchg, address, value)
    }
}
