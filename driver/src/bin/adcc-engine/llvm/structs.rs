//! A module's named struct types.

use super::{c_string, shim};
use inkwell::module::Module;
use llvm_sys::LLVMTypeKind;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMTypeRef;
use std::ffi::{CStr, c_void};
use std::marker::PhantomData;

#[derive(Clone, Copy)]
pub struct NamedStruct<'ctx>(LLVMTypeRef, PhantomData<&'ctx ()>);

/// A type without its names, comparable within one context.
#[derive(PartialEq, Eq, Hash)]
pub enum Shape {
    Struct { is_packed: bool, members: Vec<Shape> },
    Array { length: u64, element: Box<Shape> },
    Scalar(LLVMTypeRef),
}

impl<'ctx> NamedStruct<'ctx> {
    pub fn all(module: &Module<'ctx>) -> Vec<Self> {
        unsafe extern "C" fn receive(receiver: *mut c_void, ty: LLVMTypeRef) {
            // SAFETY: the shim hands back the vector below.
            unsafe { &mut *receiver.cast::<Vec<LLVMTypeRef>>() }.push(ty);
        }
        let mut types: Vec<LLVMTypeRef> = Vec::new();
        unsafe { shim::adcc_driver_list_structs(module.as_mut_ptr(), (&raw mut types).cast(), receive) };
        types.into_iter().map(|ty| Self(ty, PhantomData)).collect()
    }

    /// Only the name that clang gives a type says so.
    pub fn is_union(self) -> bool {
        let name = unsafe { LLVMGetStructName(self.0) };
        !name.is_null() && unsafe { CStr::from_ptr(name) }.to_bytes().starts_with(b"union")
    }

    pub fn set_name(self, name: &str) {
        unsafe { shim::adcc_driver_name_struct(self.0, c_string(name).as_ptr()) }
    }

    pub fn shape(self) -> Shape {
        unsafe { shape_of(self.0) }
    }
}

unsafe fn shape_of(ty: LLVMTypeRef) -> Shape {
    unsafe {
        match LLVMGetTypeKind(ty) {
            LLVMTypeKind::LLVMStructTypeKind => Shape::Struct {
                is_packed: LLVMIsPackedStruct(ty) != 0,
                members: (0..LLVMCountStructElementTypes(ty))
                    .map(|index| shape_of(LLVMStructGetTypeAtIndex(ty, index)))
                    .collect(),
            },
            LLVMTypeKind::LLVMArrayTypeKind => {
                Shape::Array { length: LLVMGetArrayLength2(ty), element: Box::new(shape_of(LLVMGetElementType(ty))) }
            }
            _ => Shape::Scalar(ty),
        }
    }
}
