//! The safe face of what the driver needs beyond inkwell. All of the driver's `unsafe` lives in this folder.

mod global;
mod shim;

pub use global::{Global, Kind};

use anyhow::{Result, anyhow, bail};
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use llvm_sys::prelude::LLVMModuleRef;
use memmap2::Mmap;
use std::ffi::{CStr, CString, OsStr, OsString, c_char, c_void};
use std::fs::File;
use std::mem::ManuallyDrop;
use std::os::unix::ffi::OsStrExt;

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
    step(&module).inspect_err(crate::error::report).is_ok()
}

fn c_string(text: &str) -> CString {
    CString::new(text).expect("a symbol's name holds no NUL")
}

/// Replaces each `@file` by the words in that file, exactly as clang does.
pub fn expand_response_files(words: &[OsString]) -> Result<Vec<OsString>> {
    unsafe extern "C" fn receive(receiver: *mut c_void, word: *const c_char) {
        // SAFETY: the shim hands back the vector below, and a C string.
        let (words, word) = unsafe { (&mut *receiver.cast::<Vec<OsString>>(), CStr::from_ptr(word)) };
        words.push(OsStr::from_bytes(word.to_bytes()).to_owned());
    }
    let words = words.iter().map(|word| CString::new(word.as_bytes())).collect::<Result<Vec<_>, _>>()?;
    let pointers: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
    let mut received: Vec<OsString> = Vec::new();
    let receiver = (&raw mut received).cast();
    if !unsafe { shim::adcc_driver_expand_response_files(pointers.as_ptr(), pointers.len(), receiver, receive) } {
        bail!("{}", received[0].display());
    }
    Ok(received)
}

pub fn map_file(file: &File) -> std::io::Result<Mmap> {
    // SAFETY: like the linker itself, we rely on a link's inputs not changing while it runs.
    unsafe { Mmap::map(file) }
}

pub fn parse_bitcode<'ctx>(bitcode: &[u8], context: &'ctx Context) -> Result<Module<'ctx>> {
    // SAFETY: LLVM copies the bytes into a buffer that is ours to own.
    let buffer = unsafe {
        let copy = LLVMCreateMemoryBufferWithMemoryRangeCopy(bitcode.as_ptr().cast(), bitcode.len(), c"".as_ptr());
        MemoryBuffer::new(copy)
    };
    Module::parse_bitcode_from_buffer(&buffer, context).map_err(|error| anyhow!("{}", error.to_string_lossy()))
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

/// Removes what only the module's own object may hold: its assembly, and the debug information of its data.
pub fn strip_for_import(module: &Module<'_>) {
    unsafe { shim::adcc_driver_strip_for_import(module.as_mut_ptr()) }
}

pub fn erase_module_flags(module: &Module<'_>) {
    unsafe { shim::adcc_driver_erase_module_flags(module.as_mut_ptr()) }
}
