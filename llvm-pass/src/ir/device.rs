//! What making code for a GPU needs: modules of its own, address spaces, and bounds on loops.

use super::shim::Opaque;
use super::{Block, Builder, Function, Linkage, Module, Op, Type, Value, c_string};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::transforms::pass_builder::*;
use std::ffi::{CStr, c_char};

unsafe extern "C" {
    fn adcc_limits_new(function: LLVMValueRef) -> Opaque;
    fn adcc_limits_free(limits: Opaque);
    fn adcc_most_iterations(limits: Opaque, header: LLVMBasicBlockRef) -> u64;
    fn adcc_bounds_at(limits: Opaque, value: LLVMValueRef, at: LLVMValueRef, bounds: *mut i64);
    fn adcc_retarget(module: LLVMModuleRef, triple: *const c_char);
    fn adcc_link_needed(module: LLVMModuleRef, bytes: *const u8, length: usize) -> bool;
    fn adcc_close_module(module: LLVMModuleRef, keeps_used: bool);
    fn adcc_variable_note(variable: LLVMValueRef, key: *const c_char) -> *const c_char;
    fn adcc_set_variable_note(variable: LLVMValueRef, key: *const c_char, text: *const c_char);
    fn adcc_set_type(value: LLVMValueRef, ty: LLVMTypeRef);
    fn adcc_expand_constant_users(constant: LLVMValueRef);
}

/// The named metadata of a module for the host whose code will go to a device.
const FOR_DEVICE: &CStr = c"adcc.device";

/// A module that ends with this value.
pub struct OwnedModule(Module);

// As for `Module`.
unsafe impl Sync for OwnedModule {}
unsafe impl Send for Function {}
unsafe impl Sync for Function {}

impl std::ops::Deref for OwnedModule {
    type Target = Module;

    fn deref(&self) -> &Module {
        &self.0
    }
}

impl Drop for OwnedModule {
    fn drop(&mut self) {
        unsafe { LLVMDisposeModule(self.0.0) }
    }
}

impl Module {
    pub fn copy_for_device(self) -> OwnedModule {
        let copy = unsafe { LLVMCloneModule(self.0) };
        unsafe { LLVMGetOrInsertNamedMetadata(copy, FOR_DEVICE.as_ptr(), FOR_DEVICE.count_bytes()) };
        OwnedModule(Module(copy))
    }

    pub fn triple(self) -> String {
        unsafe { CStr::from_ptr(LLVMGetTarget(self.0)) }.to_string_lossy().into_owned()
    }

    /// Whether the module's code runs as one of many threads, with no heap.
    pub fn is_for_device(self) -> bool {
        ["nvptx", "amdgcn"].iter().any(|target| self.triple().starts_with(target))
            || !unsafe { LLVMGetNamedMetadata(self.0, FOR_DEVICE.as_ptr(), FOR_DEVICE.count_bytes()) }.is_null()
    }

    pub fn set_triple(self, triple: &str) {
        unsafe { LLVMSetTarget(self.0, c_string(triple).as_ptr()) }
    }

    /// Also takes the target's data layout, and forgets the module's flags.
    pub fn retarget(self, triple: &str) {
        unsafe { adcc_retarget(self.0, c_string(triple).as_ptr()) }
    }

    /// Sets the data layout, and returns the old one.
    pub fn exchange_layout(self, change: impl FnOnce(&str) -> String) -> String {
        let old = unsafe { CStr::from_ptr(LLVMGetDataLayoutStr(self.0)) }.to_string_lossy().into_owned();
        unsafe { LLVMSetDataLayout(self.0, c_string(&change(&old)).as_ptr()) };
        old
    }

    pub fn bitcode(self) -> Vec<u8> {
        unsafe {
            let buffer = llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer(self.0);
            let bytes =
                std::slice::from_raw_parts(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer)).to_vec();
            LLVMDisposeMemoryBuffer(buffer);
            bytes
        }
    }

    /// Says whether the library could be read.
    pub fn link_needed(self, library: &[u8]) -> bool {
        unsafe { adcc_link_needed(self.0, library.as_ptr(), library.len()) }
    }

    /// Erases all that these functions do not reach, apart from what `llvm.used` lists if `keeps_used`.
    pub fn keep_only(self, roots: &[Function], keeps_used: bool) {
        unsafe { adcc_close_module(self.0, keeps_used) };
        roots.iter().for_each(|root| root.set_linkage(Linkage::External));
        self.erase_unreachable();
    }

    pub fn erase_unreachable(self) {
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            let failure = LLVMRunPasses(self.0, c"globaldce".as_ptr(), std::ptr::null_mut(), options);
            LLVMDisposePassBuilderOptions(options);
            assert!(failure.is_null(), "LLVM knows this pass");
        }
    }

    pub fn strip_locations(self) {
        unsafe { llvm_sys::debuginfo::LLVMStripModuleDebugInfo(self.0) };
    }

    pub fn pointer_in(self, space: u32) -> Type {
        Type(unsafe { LLVMPointerTypeInContext(self.context(), space) })
    }

    /// A new internal variable that the program may write.
    pub fn add_variable(self, name: &str, contents: Value, space: u32) -> Value {
        let variable = unsafe { LLVMAddGlobalInAddressSpace(self.0, contents.ty().0, c_string(name).as_ptr(), space) };
        unsafe { LLVMSetInitializer(variable, contents.0) };
        Value(variable).set_linkage(Linkage::Internal);
        Value(variable)
    }

    pub fn add_thread_variable(self, name: &str, contents: Value) -> Value {
        let variable = self.add_variable(name, contents, 0);
        unsafe { LLVMSetThreadLocal(variable.0, 1) };
        variable
    }

    pub fn constant_fields(self, fields: &[Value]) -> Value {
        Value(unsafe { LLVMConstStructInContext(self.context(), fields.as_ptr() as *mut _, fields.len() as u32, 0) })
    }

    /// The bytes, and a NUL.
    pub fn constant_bytes(self, bytes: &[u8]) -> Value {
        Value(unsafe { LLVMConstStringInContext2(self.context(), bytes.as_ptr().cast(), bytes.len(), 0) })
    }
}

impl Type {
    pub fn address_space(self) -> u32 {
        unsafe { LLVMGetPointerAddressSpace(self.0) }
    }
}

impl Value {
    /// Changes the address space of a pointer in place. The caller makes its users agree.
    pub fn set_type(self, ty: Type) {
        unsafe { adcc_set_type(self.0, ty.0) }
    }

    pub fn cast_constant_pointer(self, to: Type) -> Value {
        Value(unsafe { LLVMConstPointerCast(self.0, to.0) })
    }

    /// Turns the constant expressions around a variable into instructions.
    pub fn expand_constant_users(self) {
        unsafe { adcc_expand_constant_users(self.0) }
    }

    /// For a function or a call.
    pub fn set_convention(self, number: u32) {
        let set = if self.is_call() { LLVMSetInstructionCallConv } else { LLVMSetFunctionCallConv };
        unsafe { set(self.0, number) }
    }

    /// A string attribute of a global variable.
    pub fn variable_note(self, key: &str) -> Option<String> {
        let text = unsafe { adcc_variable_note(self.0, c_string(key).as_ptr()) };
        (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
    }

    pub fn set_variable_note(self, key: &str, text: &str) {
        unsafe { adcc_set_variable_note(self.0, c_string(key).as_ptr(), c_string(text).as_ptr()) }
    }

    pub fn is_volatile_access(self) -> bool {
        matches!(self.op(), Op::Load | Op::Store) && unsafe { LLVMGetVolatile(self.0) } != 0
    }

    /// Whether this is a fence among the threads of one of AMDGPU's blocks.
    pub fn is_block_fence(self) -> bool {
        unsafe {
            !LLVMIsAFenceInst(self.0).is_null() && LLVMGetAtomicSyncScopeID(self.0) == block_scope(self.context())
        }
    }

    pub fn is_atomic_real_add(self) -> bool {
        self.update() == Some(super::Update::Arithmetic(Op::FAdd))
    }

    pub fn relax(self) {
        unsafe { LLVMSetOrdering(self.0, llvm_sys::LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic) }
    }

    /// Whether an `or` is also an `add`.
    pub fn is_disjoint_or(self) -> bool {
        self.op() == Op::Or && self.is_instruction() && unsafe { LLVMGetIsDisjoint(self.0) } != 0
    }
}

fn block_scope(context: LLVMContextRef) -> u32 {
    unsafe { LLVMGetSyncScopeID(context, c"workgroup".as_ptr(), c"workgroup".count_bytes()) }
}

impl Builder {
    pub fn block_fence(&self) {
        let ordering = llvm_sys::LLVMAtomicOrdering::LLVMAtomicOrderingAcquireRelease;
        unsafe { LLVMBuildFenceSyncScope(self.raw, ordering, block_scope(self.module.context()), super::NO_NAME) };
    }
}

impl Function {
    pub fn remove_personality(self) {
        unsafe { LLVMSetPersonalityFn(self.0.0, std::ptr::null_mut()) }
    }

    pub fn convention(self) -> u32 {
        unsafe { LLVMGetFunctionCallConv(self.0.0) }
    }
}

/// Bounds that hold for every run. Valid while the function stays as it is.
pub struct Limits(Opaque);

impl Limits {
    pub fn new(function: Function) -> Limits {
        Limits(unsafe { adcc_limits_new(function.0.0) })
    }

    pub fn most_iterations(&self, header: Block) -> Option<u64> {
        Some(unsafe { adcc_most_iterations(self.0, header.0) }).filter(|&count| count > 0)
    }

    /// The least and greatest signed value that an integer of at most 64 bits has at an instruction.
    pub fn bounds_at(&self, value: Value, at: Value) -> [i64; 2] {
        let mut bounds = [0; 2];
        unsafe { adcc_bounds_at(self.0, value.0, at.0, bounds.as_mut_ptr()) };
        bounds
    }
}

impl Drop for Limits {
    fn drop(&mut self) {
        unsafe { adcc_limits_free(self.0) }
    }
}
