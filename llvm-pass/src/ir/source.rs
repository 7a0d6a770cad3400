//! What writing IR as source needs to know of it: the user's names and types, and the details of instructions.

use super::{Block, Builder, Function, Module, NO_NAME, Type, Value, borrowed_text, owned_text};
use llvm_sys::LLVMIntPredicate::{self, *};
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;
use std::cmp::Ordering;
use std::ffi::{c_char, c_void};

type Receive = unsafe extern "C" fn(*mut c_void, LLVMValueRef, *const c_char, usize);

unsafe extern "C" {
    fn adcc_list_variables(function: LLVMValueRef, receiver: *mut c_void, receive: Receive);
    fn adcc_declared_type(function: LLVMValueRef, index: u32, count: *mut u32) -> *mut c_char;
}

/// Encloses the user's name in a value's name, to which LLVM's passes add suffixes of their own.
const QUOTE: char = '\'';

/// What an `icmp` tests: that the order of its operands is this one, or that it is not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Relation {
    pub order: Ordering,
    pub is_negated: bool,
    pub is_signed: bool,
}

const RELATIONS: [(LLVMIntPredicate, Ordering, bool, bool); 10] = [
    (LLVMIntEQ, Ordering::Equal, false, true),
    (LLVMIntNE, Ordering::Equal, true, true),
    (LLVMIntSLT, Ordering::Less, false, true),
    (LLVMIntSGE, Ordering::Less, true, true),
    (LLVMIntSGT, Ordering::Greater, false, true),
    (LLVMIntSLE, Ordering::Greater, true, true),
    (LLVMIntULT, Ordering::Less, false, false),
    (LLVMIntUGE, Ordering::Less, true, false),
    (LLVMIntUGT, Ordering::Greater, false, false),
    (LLVMIntULE, Ordering::Greater, true, false),
];

impl Module {
    /// Compilers drop the names of values unless they are told otherwise.
    pub fn keep_labels(self) {
        unsafe { LLVMContextSetDiscardValueNames(self.context(), 0) }
    }

    /// The variable or function of this name.
    pub fn global(self, name: &str) -> Option<Value> {
        let variable = unsafe { LLVMGetNamedGlobalWithLength(self.0, name.as_ptr().cast(), name.len()) };
        Value::nullable(variable).or_else(|| self.function(name).map(|function| *function))
    }
}

impl Function {
    /// The address and the name of each of the user's variables. Empty without debug information.
    pub fn variables(self) -> Vec<(Value, String)> {
        unsafe extern "C" fn receive(found: *mut c_void, address: LLVMValueRef, name: *const c_char, length: usize) {
            unsafe { &mut *found.cast::<Vec<(Value, String)>>() }.push((Value(address), borrowed_text(name, length)));
        }
        let mut found = Vec::new();
        unsafe { adcc_list_variables(self.0.0, (&raw mut found).cast(), receive) };
        found
    }

    pub fn add_parameter_attribute(self, index: usize, name: &str) {
        unsafe { LLVMAddAttributeAtIndex(self.0.0, index as u32 + 1, self.enum_attribute(name)) }
    }

    /// The types of the result and of each parameter in the source, as `shim/query.cpp` spells them.
    pub fn declared_types(self) -> Vec<String> {
        let mut count = 0;
        owned_text(unsafe { adcc_declared_type(self.0.0, 0, &mut count) });
        (0..count).map(|index| owned_text(unsafe { adcc_declared_type(self.0.0, index, &mut count) })).collect()
    }
}

impl Value {
    /// The name that a reader should see for an instruction or a parameter.
    pub fn label(self) -> Option<String> {
        Some(self.name().split(QUOTE).nth(1)?.to_owned())
    }

    pub fn set_label(self, label: &str) {
        if (self.is_instruction() || self.is_parameter()) && !self.ty().is_void() {
            self.set_name(&format!("{QUOTE}{}{QUOTE}", label.replace(QUOTE, "_")));
        }
    }

    /// Gives a value that has no label that of another, after a prefix.
    pub fn label_after(self, prefix: &str, other: Value) -> Value {
        if let Some(label) = other.label().filter(|_| self.label().is_none()) {
            self.set_label(&format!("{prefix}{label}"));
        }
        self
    }

    pub fn relation(self) -> Relation {
        let predicate = unsafe { LLVMGetICmpPredicate(self.0) };
        let row = RELATIONS.into_iter().find(|row| row.0 == predicate).expect("the table is complete");
        Relation { order: row.1, is_negated: row.2, is_signed: row.3 }
    }

    /// Whether the operand of a `zext` or `uitofp` is known not to be negative.
    pub fn is_non_negative(self) -> bool {
        self.is_instruction() && unsafe { LLVMGetNNeg(self.0) != 0 }
    }

    pub fn is_volatile(self) -> bool {
        unsafe { LLVMGetVolatile(self.0) != 0 }
    }

    /// Whether an access lies in a loop whose iterations were declared independent.
    pub fn is_parallel_access(self) -> bool {
        self.has_metadata("llvm.access.group")
    }

    /// The cases of a `switch`. Its first successor is the default.
    pub fn cases(self) -> Vec<(Value, Block)> {
        let case = |(index, block)| (Value(unsafe { LLVMGetSwitchCaseValue(self.0, index as u32) }), block);
        self.successors().into_iter().enumerate().skip(1).map(case).collect()
    }

    /// A constant integer of at most 128 bits, sign-extended.
    pub fn as_wide_int(self) -> Option<i128> {
        let printed = || format!("{self:?}").rsplit(' ').next()?.parse().ok();
        self.is(LLVMIsAConstantInt).then(|| self.as_int().map(i128::from).or_else(printed))?
    }

    /// The 80 bits of a constant `long double`.
    pub fn extended_bits(self) -> Option<u128> {
        u128::from_str_radix(format!("{self:?}").split_once("0xK")?.1, 16).ok()
    }
}

impl Type {
    /// An integer of any width.
    pub fn wide_int(self, number: i128) -> Value {
        let words = [number as u64, (number >> 64) as u64];
        Value(unsafe { LLVMConstIntOfArbitraryPrecision(self.0, 2, words.as_ptr()) })
    }
}

impl Builder {
    pub fn relate(&self, Relation { order, is_negated, is_signed }: Relation, left: Value, right: Value) -> Value {
        let wanted = (order, is_negated, is_signed || order == Ordering::Equal);
        let row = RELATIONS.into_iter().find(|row| (row.1, row.2, row.3) == wanted).expect("the table is complete");
        Value(unsafe { LLVMBuildICmp(self.raw, row.0, left.0, right.0, NO_NAME) })
    }

    /// Stack memory for a number of values that is known here.
    pub fn slots(&self, ty: Type, count: Value) -> Value {
        Value(unsafe { LLVMBuildArrayAlloca(self.raw, ty.0, count.0, NO_NAME) })
    }
}
