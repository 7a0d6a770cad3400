//! Types, and the constants made from them.

use super::{Value, owned_text};
use llvm_sys::LLVMTypeKind::{self, *};
use llvm_sys::core::*;
use llvm_sys::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Type(pub(super) LLVMTypeRef);

/// A floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Real {
    Half,
    Brain,
    Single,
    Double,
    Extended,
    Quad,
}

impl Real {
    /// The bytes that a value occupies, without padding.
    pub fn size(self) -> u64 {
        match self {
            Real::Half | Real::Brain => 2,
            Real::Single => 4,
            Real::Double => 8,
            Real::Extended => 10,
            Real::Quad => 16,
        }
    }

    /// The power of two that is the smallest normal number.
    pub fn least_exponent(self) -> i32 {
        match self {
            Real::Half => -14,
            Real::Brain | Real::Single => -126,
            Real::Double => -1022,
            Real::Extended | Real::Quad => -16382,
        }
    }

    /// The bits of the significand after the point.
    pub fn fraction_bits(self) -> u32 {
        match self {
            Real::Half => 10,
            Real::Brain => 7,
            Real::Single => 23,
            Real::Double => 52,
            Real::Extended => 63,
            Real::Quad => 112,
        }
    }
}

impl Type {
    fn kind(self) -> LLVMTypeKind {
        unsafe { LLVMGetTypeKind(self.0) }
    }

    pub fn is_void(self) -> bool {
        self.kind() == LLVMVoidTypeKind
    }

    pub fn is_int(self) -> bool {
        self.kind() == LLVMIntegerTypeKind
    }

    pub fn holds_pointers(self) -> bool {
        self.is_pointer()
            || (self.is_array() && self.element().holds_pointers())
            || (self.is_struct() && self.members().any(Type::holds_pointers))
    }

    pub fn is_pointer(self) -> bool {
        self.kind() == LLVMPointerTypeKind
    }

    pub fn is_vector(self) -> bool {
        self.kind() == LLVMVectorTypeKind
    }

    pub fn is_struct(self) -> bool {
        self.kind() == LLVMStructTypeKind
    }

    pub fn is_array(self) -> bool {
        self.kind() == LLVMArrayTypeKind
    }

    pub fn is_aggregate(self) -> bool {
        self.is_struct() || self.is_array()
    }

    pub fn is_sized(self) -> bool {
        unsafe { LLVMTypeIsSized(self.0) != 0 }
    }

    /// The format of a floating-point scalar, or of a vector's lanes.
    pub fn real(self) -> Option<Real> {
        match self.lane().kind() {
            LLVMHalfTypeKind => Some(Real::Half),
            LLVMBFloatTypeKind => Some(Real::Brain),
            LLVMFloatTypeKind => Some(Real::Single),
            LLVMDoubleTypeKind => Some(Real::Double),
            LLVMX86_FP80TypeKind => Some(Real::Extended),
            LLVMFP128TypeKind => Some(Real::Quad),
            _ => None,
        }
    }

    pub fn is_real(self) -> bool {
        self.real().is_some()
    }

    /// The element of an array or vector.
    pub fn element(self) -> Type {
        Type(unsafe { LLVMGetElementType(self.0) })
    }

    /// A vector's element, or the type itself.
    pub fn lane(self) -> Type {
        if self.is_vector() { self.element() } else { self }
    }

    /// The number of lanes, elements or fields; 1 for a scalar.
    pub fn count(self) -> u64 {
        match self.kind() {
            LLVMVectorTypeKind => unsafe { LLVMGetVectorSize(self.0) }.into(),
            LLVMArrayTypeKind => unsafe { LLVMGetArrayLength2(self.0) },
            LLVMStructTypeKind => unsafe { LLVMCountStructElementTypes(self.0) }.into(),
            _ => 1,
        }
    }

    /// A member of a struct, array or vector.
    pub fn member(self, index: u64) -> Type {
        if self.is_struct() { Type(unsafe { LLVMStructGetTypeAtIndex(self.0, index as u32) }) } else { self.element() }
    }

    pub fn members(self) -> impl Iterator<Item = Type> {
        (0..self.count()).map(move |index| self.member(index))
    }

    /// The name that the front end gave a struct.
    pub fn struct_name(self) -> Option<String> {
        let name = if self.is_struct() { unsafe { LLVMGetStructName(self.0) } } else { std::ptr::null() };
        (!name.is_null()).then(|| unsafe { std::ffi::CStr::from_ptr(name) }.to_string_lossy().into_owned())
    }

    pub fn int_bits(self) -> u32 {
        unsafe { LLVMGetIntTypeWidth(self.lane().0) }
    }

    pub fn vector(self, lanes: u64) -> Type {
        Type(unsafe { LLVMVectorType(self.0, lanes as u32) })
    }

    pub fn array(self, length: u64) -> Type {
        Type(unsafe { LLVMArrayType2(self.0, length) })
    }

    /// A type with as many lanes as this one.
    pub fn with_lane(self, lane: Type) -> Type {
        if self.is_vector() { lane.vector(self.count()) } else { lane }
    }

    /// The type of a function that returns this type.
    pub fn function(self, parameters: &[Type]) -> Type {
        Type(unsafe { LLVMFunctionType(self.0, parameters.as_ptr() as *mut _, parameters.len() as u32, 0) })
    }

    pub fn result(self) -> Type {
        Type(unsafe { LLVMGetReturnType(self.0) })
    }

    pub fn parameters(self) -> Vec<Type> {
        let mut types = vec![self; unsafe { LLVMCountParamTypes(self.0) } as usize];
        unsafe { LLVMGetParamTypes(self.0, types.as_mut_ptr().cast()) };
        types
    }

    pub fn is_variadic(self) -> bool {
        unsafe { LLVMIsFunctionVarArg(self.0) != 0 }
    }

    pub fn zero(self) -> Value {
        Value(unsafe { LLVMConstNull(self.0) })
    }

    pub fn poison(self) -> Value {
        Value(unsafe { LLVMGetPoison(self.0) })
    }

    /// The integer in every lane.
    pub fn int(self, number: i64) -> Value {
        self.splat(Value(unsafe { LLVMConstInt(self.lane().0, number as u64, 1) }))
    }

    /// The number in every lane.
    pub fn number(self, number: f64) -> Value {
        self.splat(Value(unsafe { LLVMConstReal(self.lane().0, number) }))
    }

    /// A decimal in every lane, to the full precision of the format.
    pub fn decimal(self, digits: &str) -> Value {
        let length = digits.len() as u32;
        self.splat(Value(unsafe { LLVMConstRealOfStringAndSize(self.lane().0, digits.as_ptr().cast(), length) }))
    }

    fn splat(self, lane: Value) -> Value {
        if !self.is_vector() {
            return lane;
        }
        let mut lanes = vec![lane.0; self.count() as usize];
        Value(unsafe { LLVMConstVector(lanes.as_mut_ptr(), lanes.len() as u32) })
    }
}

impl std::fmt::Debug for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&owned_text(unsafe { LLVMPrintTypeToString(self.0) }))
    }
}
