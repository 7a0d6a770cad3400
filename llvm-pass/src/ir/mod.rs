//! The safe face of LLVM. All `unsafe` of the engine lives here.
//!
//! A handle is a plain copy of LLVM's pointer. Every `unsafe` block below relies on the same two conditions: the
//! handle's object has not been erased, and a method that names a kind of instruction is called on that kind.
#![allow(unsafe_code)]

mod atomics;
mod builder;
mod cfg;
mod device;
mod evolution;
mod function;
mod hints;
mod instruction;
mod module;
mod names;
mod notes;
mod passes;
mod shim;
mod source;
mod symbols;
mod target;
mod trampolines;
mod types;
mod value;
pub mod workarounds;

pub use atomics::Update;
pub use builder::{Builder, FloatTest, IntTest, block_of, copy_blocks, types_of};
pub use cfg::{Cfg, LoopId, version_loop};
pub use device::{Limits, OwnedModule};
pub use evolution::{Evolution, Scev};
pub use function::{Block, Function};
pub use instruction::{Flags, GepStep, Op};
pub use module::{EVIDENCE_PREFIX, Linkage, Module};
pub use names::{fortran_name, source_name};
pub use notes::{Note, Tag};
pub use passes::{Caution, Passes};
pub use source::Relation;
pub use symbols::declared_parameters;
pub use target::{SpentList, Target};
pub use trampolines::{ADJUST_TRAMPOLINE, INIT_TRAMPOLINE, build_closure, closure_behind};
pub use types::{Real, Type};
pub use value::{Frame, Value, base_name, demangle, qualified_name};

use std::ffi::{CStr, CString, c_char};

/// A map that iterates in the order of insertion, so that output does not depend on addresses.
pub type OrderedMap<K, V> = indexmap::IndexMap<K, V, rustc_hash::FxBuildHasher>;
pub type OrderedSet<T> = indexmap::IndexSet<T, rustc_hash::FxBuildHasher>;
pub type Map<K, V> = rustc_hash::FxHashMap<K, V>;
pub type Set<T> = rustc_hash::FxHashSet<T>;

const NO_NAME: *const c_char = c"".as_ptr();

fn c_string(text: &str) -> CString {
    CString::new(text).expect("names hold no NUL")
}

fn borrowed_text(start: *const c_char, length: usize) -> String {
    if length == 0 {
        return String::new();
    }
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length) }).into_owned()
}

fn owned_text(message: *mut c_char) -> String {
    let text = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
    unsafe { llvm_sys::core::LLVMDisposeMessage(message) };
    text
}

/// Walks one of LLVM's linked lists.
fn linked<T>(first: *mut T, next: unsafe extern "C" fn(*mut T) -> *mut T) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(present(first), move |&item| present(unsafe { next(item) }))
}
