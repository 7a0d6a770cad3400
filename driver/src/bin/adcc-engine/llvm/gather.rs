//! Builds one module from others, or from chosen parts of them without reading the rest.

use super::Global;
use anyhow::{Result, anyhow};
use inkwell::module::Module;
use inkwell::values::AsValueRef;
use llvm_sys::core::{LLVMDisposeMessage, LLVMGetModuleInlineAsm};
use llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};
use std::ffi::{CStr, c_char, c_void};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;

// The functions of `shim/gather.cpp`.
unsafe extern "C" {
    fn adcc_driver_producer(bytes: *const u8, length: usize) -> *mut c_char;
    fn adcc_driver_materialise(global: LLVMValueRef) -> *mut c_char;
    fn adcc_driver_join(into: LLVMModuleRef, modules: *const LLVMModuleRef, count: usize) -> *mut c_char;
    fn adcc_driver_mover_new(into: LLVMModuleRef) -> *mut c_void;
    fn adcc_driver_mover_free(mover: *mut c_void);
    fn adcc_driver_move(
        mover: *mut c_void,
        from: LLVMModuleRef,
        globals: *const LLVMValueRef,
        count: usize,
    ) -> *mut c_char;
}

unsafe fn owned_text(message: *mut c_char) -> String {
    let text = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
    unsafe { LLVMDisposeMessage(message) };
    text
}

unsafe fn outcome(failure: *mut c_char) -> Result<()> {
    if failure.is_null() { Ok(()) } else { Err(anyhow!(unsafe { owned_text(failure) })) }
}

/// What wrote some bitcode, such as `LLVM22.1.2-rust-1.95.0-stable`.
pub fn producer(bitcode: &[u8]) -> String {
    unsafe { owned_text(adcc_driver_producer(bitcode.as_ptr(), bitcode.len())) }
}

pub fn has_assembly(module: &Module<'_>) -> bool {
    let mut length = 0;
    unsafe { LLVMGetModuleInlineAsm(module.as_mut_ptr(), &mut length) };
    length > 0
}

impl Global<'_> {
    /// Reads a body that was skipped.
    pub fn read_body(self) -> Result<()> {
        unsafe { outcome(adcc_driver_materialise(self.value().as_value_ref())) }
    }
}

pub fn join<'ctx>(into: &Module<'ctx>, modules: Vec<Module<'ctx>>) -> Result<()> {
    let modules = Vec::from_iter(modules.into_iter().map(|module| ManuallyDrop::new(module).as_mut_ptr()));
    unsafe { outcome(adcc_driver_join(into.as_mut_ptr(), modules.as_ptr(), modules.len())) }
}

pub struct Mover<'a, 'ctx>(*mut c_void, PhantomData<&'a Module<'ctx>>);

impl<'a, 'ctx> Mover<'a, 'ctx> {
    pub fn new(into: &'a Module<'ctx>) -> Self {
        Self(unsafe { adcc_driver_mover_new(into.as_mut_ptr()) }, PhantomData)
    }

    pub fn take(&mut self, from: Module<'ctx>, globals: &[Global<'ctx>]) -> Result<()> {
        let globals: Vec<_> = globals.iter().map(|global| global.value().as_value_ref()).collect();
        unsafe {
            outcome(adcc_driver_move(self.0, ManuallyDrop::new(from).as_mut_ptr(), globals.as_ptr(), globals.len()))
        }
    }
}

impl Drop for Mover<'_, '_> {
    fn drop(&mut self) {
        unsafe { adcc_driver_mover_free(self.0) }
    }
}
