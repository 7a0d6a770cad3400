//! The safe face of what the driver needs beyond inkwell. All `unsafe` use of LLVM lives in this folder.

mod gather;
mod global;
mod parts;
mod shim;
mod structs;

pub use gather::{Mover, has_assembly, join, producer};
pub use global::{Global, Kind, Signature};
pub use parts::{extract, forget_numbering};
pub use structs::NamedStruct;

use anyhow::Result;
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use llvm_sys::prelude::LLVMModuleRef;
use llvm_sys::transforms::pass_builder::LLVMRunPasses;
use std::ffi::{CStr, CString};
use std::mem::ManuallyDrop;
use std::ptr::null_mut;

#[unsafe(no_mangle)]
unsafe extern "C" fn adcc_driver_before_optimisation(module: LLVMModuleRef) -> bool {
    unsafe { run_step(module, crate::plugin::before_optimisation) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn adcc_driver_after_optimisation(module: LLVMModuleRef) -> bool {
    unsafe { run_step(module, crate::plugin::after_optimisation) }
}

unsafe fn run_step(module: LLVMModuleRef, step: fn(&Module<'_>) -> Result<()>) -> bool {
    // SAFETY: the compiler lends the module for this call, and keeps owning it.
    let module = ManuallyDrop::new(unsafe { Module::new(module) });
    step(&module).inspect_err(crate::refusal::report).is_ok()
}

fn c_string(text: &str) -> CString {
    CString::new(text).expect("a symbol's name holds no NUL")
}

#[derive(PartialEq)]
pub enum Bodies {
    Read,
    Skip,
}

pub fn read_bitcode<'ctx>(bitcode: &'static [u8], context: &'ctx Context, bodies: Bodies) -> Option<Module<'ctx>> {
    let (start, length) = (bitcode.as_ptr(), bitcode.len());
    let module = unsafe { shim::adcc_driver_read_bitcode(context.raw(), start, length, bodies == Bodies::Read) };
    (!module.is_null()).then(|| unsafe { Module::new(module) })
}

pub fn remove_unused_globals(module: &Module<'_>) {
    let options = PassBuilderOptions::create();
    // inkwell asks for a target machine, which this pass does not need.
    let failure =
        unsafe { LLVMRunPasses(module.as_mut_ptr(), c"globaldce".as_ptr(), null_mut(), options.as_mut_ptr()) };
    assert!(failure.is_null(), "LLVM knows this pass");
}

/// As JSON. The module is of no use afterwards.
pub fn describe_functions(module: &Module<'_>) -> CString {
    unsafe {
        let text = shim::adcc_driver_describe_functions(module.as_mut_ptr());
        (CStr::from_ptr(text).to_owned(), llvm_sys::core::LLVMDisposeMessage(text)).0
    }
}

/// A hash of the module's code that is much cheaper than writing it out.
pub fn structural_hash(module: &Module<'_>) -> u64 {
    unsafe { shim::adcc_driver_structural_hash(module.as_mut_ptr()) }
}

/// Adds a section that objects and archives keep, and that linkers leave out of programs.
pub fn add_excluded_section(module: &Module<'_>, symbol: &str, section: &str, bytes: &[u8]) {
    let (module, symbol, section) = (module.as_mut_ptr(), c_string(symbol), c_string(section));
    let (start, length) = (bytes.as_ptr(), bytes.len());
    unsafe { shim::adcc_driver_add_excluded_section(module, symbol.as_ptr(), section.as_ptr(), start, length) }
}

/// Removes what only the module's own object may hold: assembly, profile counts, and debug information on data.
pub fn strip_for_import(module: &Module<'_>) {
    unsafe { shim::adcc_driver_strip_for_import(module.as_mut_ptr()) }
}

pub fn erase_module_flags(module: &Module<'_>) {
    unsafe { shim::adcc_driver_erase_module_flags(module.as_mut_ptr()) }
}

/// A context that keeps no names for local values, as clang's does not.
pub fn lean_context() -> Context {
    let context = Context::create();
    unsafe { llvm_sys::core::LLVMContextSetDiscardValueNames(context.raw(), 1) };
    context
}
