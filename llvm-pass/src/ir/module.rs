//! A module: its symbols, its types and their layout.

use super::shim::*;
use super::{Function, Real, Type, Value, borrowed_text, c_string, linked};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::*;

/// Starts the names of the constants that only show the engine the first values of the program's variables.
pub const EVIDENCE_PREFIX: &str = "adcc.evidence.";

#[derive(Clone, Copy)]
pub struct Module(pub(super) LLVMModuleRef);

// One thread at a time works on a module: the engine's, while its caller waits.
unsafe impl Send for Module {}

#[derive(Clone, Copy)]
pub enum Linkage {
    Internal,
    Weak,
    /// Declared, and null if nothing defines it.
    Optional,
    External,
}

impl From<&inkwell::module::Module<'_>> for Module {
    fn from(module: &inkwell::module::Module<'_>) -> Module {
        Module(module.as_mut_ptr())
    }
}

impl Module {
    pub(super) fn context(self) -> LLVMContextRef {
        unsafe { LLVMGetModuleContext(self.0) }
    }

    pub fn source_file(self) -> String {
        let mut length = 0;
        borrowed_text(unsafe { LLVMGetSourceFileName(self.0, &mut length) }, length)
    }

    pub fn functions(self) -> Vec<Function> {
        linked(unsafe { LLVMGetFirstFunction(self.0) }, LLVMGetNextFunction).map(|raw| Function(Value(raw))).collect()
    }

    pub fn globals(self) -> Vec<Value> {
        linked(unsafe { LLVMGetFirstGlobal(self.0) }, LLVMGetNextGlobal).map(Value).collect()
    }

    /// What a variable holds when the program starts, also if another object defines it.
    pub fn first_value(self, variable: Value) -> Option<Value> {
        self.global(&format!("{EVIDENCE_PREFIX}{}", variable.name())).unwrap_or(variable).initializer()
    }

    pub fn function(self, name: &str) -> Option<Function> {
        Value::nullable(unsafe { LLVMGetNamedFunctionWithLength(self.0, name.as_ptr().cast(), name.len()) })
            .map(Function)
    }

    /// A new internal function. A name that is taken gets a suffix.
    pub fn add_function(self, name: &str, ty: Type) -> Function {
        let function = Function(Value(unsafe { LLVMAddFunction(self.0, c_string(name).as_ptr(), ty.0) }));
        function.set_linkage(Linkage::Internal);
        function
    }

    /// The function of this name, declared if need be.
    pub fn declare(self, name: &str, ty: Type) -> Function {
        let add = || Function(Value(unsafe { LLVMAddFunction(self.0, c_string(name).as_ptr(), ty.0) }));
        self.function(name).unwrap_or_else(add)
    }

    pub fn intrinsic(self, name: &str, overloads: &[Type]) -> Function {
        let id = unsafe { LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()) };
        assert!(id != 0, "{name} is no intrinsic");
        Function(Value(unsafe {
            LLVMGetIntrinsicDeclaration(self.0, id, overloads.as_ptr() as *mut _, overloads.len())
        }))
    }

    /// A constant C string.
    pub fn text(self, text: &str) -> Value {
        unsafe {
            let bytes = LLVMConstStringInContext2(self.context(), text.as_ptr().cast(), text.len(), 0);
            let global = LLVMAddGlobal(self.0, LLVMTypeOf(bytes), c"adcc.message".as_ptr());
            LLVMSetInitializer(global, bytes);
            LLVMSetGlobalConstant(global, 1);
            LLVMSetLinkage(global, llvm_sys::LLVMLinkage::LLVMPrivateLinkage);
            LLVMSetUnnamedAddress(global, llvm_sys::LLVMUnnamedAddr::LLVMGlobalUnnamedAddr);
            Value(global)
        }
    }

    /// Erases a global variable that only `llvm.used` may still refer to.
    pub fn erase_global(self, global: Value) {
        unsafe { adcc_forget_used(global.0, self.0) };
        if !global.is_used() {
            unsafe { LLVMDeleteGlobal(global.0) };
        }
    }

    /// Gives a variable that is only declared another type.
    pub fn redeclare(self, global: Value, ty: Type) {
        let (name, new) = (global.name(), Value(unsafe { LLVMAddGlobal(self.0, ty.0, c"".as_ptr()) }));
        global.replace_uses(new);
        self.erase_global(global);
        new.set_name(&name);
    }

    /// Links in a part of the runtime. `respell` may give its external functions other names.
    pub fn link(self, bitcode: &[u8], respell: impl Fn(&str) -> Option<String>) {
        unsafe {
            let buffer =
                LLVMCreateMemoryBufferWithMemoryRange(bitcode.as_ptr().cast(), bitcode.len(), c"adcc".as_ptr(), 0);
            let mut runtime = std::ptr::null_mut();
            let unreadable = llvm_sys::bit_reader::LLVMParseBitcodeInContext2(self.context(), buffer, &mut runtime);
            LLVMDisposeMemoryBuffer(buffer);
            assert!(unreadable == 0, "the runtime is valid bitcode");
            adcc_make_portable(runtime, self.0);
            for function in Module(runtime).functions().into_iter().filter(|function| !function.is_local()) {
                respell(&function.name()).inspect(|name| function.set_name(name));
            }
            assert!(llvm_sys::linker::LLVMLinkModules2(self.0, runtime) == 0, "the runtime links");
        }
    }

    /// Tells LLVM that accesses of different classes touch different memory.
    pub fn separate<Class: Copy + Eq + std::hash::Hash>(self, accesses: &[(Value, Class)]) {
        /// Each scope lengthens the list on every access, so classes share them beyond this count.
        const MOST_SCOPES: usize = 32;
        let mut seen = super::OrderedSet::default();
        let scope = |&(at, class): &(Value, Class)| (at.0, (seen.insert_full(class).0 % MOST_SCOPES) as u32);
        let (instructions, classes): (Vec<_>, Vec<_>) = accesses.iter().map(scope).unzip();
        let class_count = classes.iter().max().map_or(0, |last| last + 1);
        unsafe { adcc_separate_accesses(instructions.as_ptr(), classes.as_ptr(), accesses.len(), class_count) }
    }

    pub fn void(self) -> Type {
        Type(unsafe { LLVMVoidTypeInContext(self.context()) })
    }

    pub fn pointer(self) -> Type {
        Type(unsafe { LLVMPointerTypeInContext(self.context(), 0) })
    }

    pub fn int(self, bits: u32) -> Type {
        Type(unsafe { LLVMIntTypeInContext(self.context(), bits) })
    }

    pub fn i64(self, number: i64) -> Value {
        self.int(64).int(number)
    }

    pub fn i32(self, number: i64) -> Value {
        self.int(32).int(number)
    }

    pub fn bool(self, truth: bool) -> Value {
        self.int(1).int(-i64::from(truth))
    }

    pub fn real(self, format: Real) -> Type {
        let make = match format {
            Real::Half => LLVMHalfTypeInContext,
            Real::Brain => LLVMBFloatTypeInContext,
            Real::Single => LLVMFloatTypeInContext,
            Real::Double => LLVMDoubleTypeInContext,
            Real::Extended => LLVMX86FP80TypeInContext,
            Real::Quad => LLVMFP128TypeInContext,
        };
        Type(unsafe { make(self.context()) })
    }

    pub fn structure(self, fields: &[Type]) -> Type {
        Type(unsafe { LLVMStructTypeInContext(self.context(), fields.as_ptr() as *mut _, fields.len() as u32, 0) })
    }

    /// The integers with the lanes of a scalar or vector.
    pub fn bits_of(self, ty: Type) -> Type {
        ty.with_lane(self.int(unsafe { LLVMSizeOfTypeInBits(self.layout(), ty.lane().0) } as u32))
    }

    fn layout(self) -> LLVMTargetDataRef {
        unsafe { LLVMGetModuleDataLayout(self.0) }
    }

    /// The bytes that a store writes.
    pub fn size_of(self, ty: Type) -> u64 {
        if ty.is_sized() { unsafe { LLVMStoreSizeOfType(self.layout(), ty.0) } } else { 0 }
    }

    /// The distance between the elements of an array.
    pub fn stride_of(self, ty: Type) -> u64 {
        if ty.is_sized() { unsafe { LLVMABISizeOfType(self.layout(), ty.0) } } else { 0 }
    }

    pub fn alignment_of(self, ty: Type) -> u32 {
        unsafe { LLVMABIAlignmentOfType(self.layout(), ty.0) }
    }

    pub fn offset_of(self, container: Type, member: u64) -> u64 {
        if container.is_struct() {
            assert!(member < container.count(), "the struct has that member");
            unsafe { LLVMOffsetOfElement(self.layout(), container.0, member as u32) }
        } else {
            member * self.stride_of(container.element())
        }
    }
}
