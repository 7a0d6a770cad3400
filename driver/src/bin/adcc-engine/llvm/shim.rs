//! The functions of `shim/shim.cpp` and `shim/signatures.cpp`.

use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef, LLVMTypeRef, LLVMValueRef};
use std::ffi::{c_char, c_void};

unsafe extern "C" {
    pub fn adcc_driver_read_bitcode(
        context: LLVMContextRef,
        bytes: *const u8,
        length: usize,
        with_bodies: bool,
    ) -> LLVMModuleRef;
    pub fn adcc_driver_describe_functions(module: LLVMModuleRef) -> *mut c_char;
    pub fn adcc_driver_import(global: LLVMValueRef);
    pub fn adcc_driver_structural_hash(module: LLVMModuleRef) -> u64;
    pub fn adcc_driver_has_address_taken(function: LLVMValueRef) -> bool;
    pub fn adcc_driver_is_only_read(variable: LLVMValueRef) -> bool;
    pub fn adcc_driver_has_attribute(global: LLVMValueRef, name: *const u8, length: usize) -> bool;
    pub fn adcc_driver_add_attribute(variable: LLVMValueRef, name: *const u8, length: usize);
    pub fn adcc_driver_retain(global: LLVMValueRef);
    pub fn adcc_driver_add_excluded_section(
        module: LLVMModuleRef,
        symbol: *const c_char,
        section: *const c_char,
        bytes: *const u8,
        length: usize,
    );
    pub fn adcc_driver_add_weak_alias(global: LLVMValueRef, name: *const c_char) -> LLVMValueRef;
    pub fn adcc_driver_erase(global: LLVMValueRef);
    pub fn adcc_driver_drop_definition(global: LLVMValueRef);
    pub fn adcc_driver_strip_for_import(module: LLVMModuleRef);
    pub fn adcc_driver_list_structs(
        module: LLVMModuleRef,
        receiver: *mut c_void,
        receive: unsafe extern "C" fn(*mut c_void, LLVMTypeRef),
    );
    pub fn adcc_driver_name_struct(ty: LLVMTypeRef, name: *const c_char);
    pub fn adcc_driver_erase_module_flags(module: LLVMModuleRef);
}
