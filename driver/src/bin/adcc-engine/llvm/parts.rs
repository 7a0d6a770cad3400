//! Copies some definitions of a module to a new one.

use super::{Global, Kind};
use inkwell::module::Module;
use inkwell::values::AsValueRef;
use llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};

// The functions of `shim/parts.cpp`.
unsafe extern "C" {
    fn adcc_driver_extract(whole: LLVMModuleRef, definitions: *const LLVMValueRef, count: usize) -> LLVMModuleRef;
    fn adcc_driver_forget_numbering(module: LLVMModuleRef);
    fn adcc_driver_instruction_count(function: LLVMValueRef) -> usize;
}

/// A module with these functions and variables, and declarations of what they mention, none of which is an alias.
/// No definition may lie in a comdat.
pub fn extract<'ctx>(whole: &Module<'ctx>, definitions: &[Global<'ctx>]) -> Module<'ctx> {
    let definitions = Vec::from_iter(definitions.iter().map(|global| global.value().as_value_ref()));
    unsafe { Module::new(adcc_driver_extract(whole.as_mut_ptr(), definitions.as_ptr(), definitions.len())) }
}

/// Removes what an edit of one function would change in others, and what no object holds.
pub fn forget_numbering(module: &Module<'_>) {
    unsafe { adcc_driver_forget_numbering(module.as_mut_ptr()) }
}

impl Global<'_> {
    pub fn instruction_count(self) -> usize {
        if self.kind() == Kind::Function {
            unsafe { adcc_driver_instruction_count(self.value().as_value_ref()) }
        } else {
            0
        }
    }
}
