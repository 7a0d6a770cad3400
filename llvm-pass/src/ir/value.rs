//! What all values have in common, and constants and globals.

use super::shim::*;
use super::{Function, Linkage, Type, borrowed_text, c_string, linked, owned_text};
use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMLinkage, LLVMVisibility};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(pub(super) LLVMValueRef);

/// A place in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// `file:line:column`
    pub position: String,
    pub function: String,
}

pub fn demangle(name: &str) -> String {
    if let Some(name) = super::fortran_name(name).filter(|_| name.starts_with("_Q")) {
        return name.to_owned();
    }
    owned_text(unsafe { adcc_demangle(name.as_ptr().cast(), name.len()) })
}

/// The unqualified name of a mangled function.
pub fn base_name(mangled: &str) -> Option<String> {
    Some(owned_text(unsafe { adcc_base_name(c_string(mangled).as_ptr()) })).filter(|name| !name.is_empty())
}

/// The name of a mangled function with its scopes, or nothing.
pub fn qualified_name(mangled: &str) -> String {
    owned_text(unsafe { adcc_qualified_name(c_string(mangled).as_ptr()) })
}

impl Value {
    pub(super) fn nullable(raw: LLVMValueRef) -> Option<Value> {
        (!raw.is_null()).then_some(Value(raw))
    }

    pub(super) fn is(self, test: unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef) -> bool {
        !unsafe { test(self.0) }.is_null()
    }

    pub(super) fn context(self) -> LLVMContextRef {
        unsafe { LLVMGetValueContext(self.0) }
    }

    pub fn ty(self) -> Type {
        Type(unsafe { LLVMTypeOf(self.0) })
    }

    pub fn name(self) -> String {
        let mut length = 0;
        borrowed_text(unsafe { LLVMGetValueName2(self.0, &mut length) }, length)
    }

    pub fn set_name(self, name: &str) {
        unsafe { LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()) }
    }

    pub fn operand_count(self) -> usize {
        unsafe { LLVMGetNumOperands(self.0) as usize }
    }

    pub fn operand(self, index: usize) -> Value {
        Value(unsafe { LLVMGetOperand(self.0, index as u32) })
    }

    pub fn operands(self) -> impl Iterator<Item = Value> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    pub fn set_operand(self, index: usize, value: Value) {
        unsafe { LLVMSetOperand(self.0, index as u32, value.0) }
    }

    pub fn replace_operand(self, old: Value, new: Value) {
        self.operands().enumerate().filter(|&(_, it)| it == old).for_each(|(index, _)| self.set_operand(index, new));
    }

    /// One entry for each use.
    pub fn users(self) -> Vec<Value> {
        // LLVM keeps no list of uses for plain data.
        if self.is_constant() && !self.is_global() && self.operand_count() == 0 {
            return Vec::new();
        }
        linked(unsafe { LLVMGetFirstUse(self.0) }, LLVMGetNextUse).map(|at| Value(unsafe { LLVMGetUser(at) })).collect()
    }

    pub fn is_used(self) -> bool {
        if self.is_global() {
            unsafe { adcc_drop_dead_constant_users(self.0) };
        }
        !unsafe { LLVMGetFirstUse(self.0) }.is_null()
    }

    pub fn replace_uses(self, with: Value) {
        unsafe { LLVMReplaceAllUsesWith(self.0, with.0) }
    }

    pub fn is_instruction(self) -> bool {
        self.is(LLVMIsAInstruction)
    }

    pub fn is_parameter(self) -> bool {
        self.is(LLVMIsAArgument)
    }

    pub fn is_constant(self) -> bool {
        self.is(LLVMIsAConstant)
    }

    pub fn is_constant_expression(self) -> bool {
        self.is(LLVMIsAConstantExpr)
    }

    pub fn is_global(self) -> bool {
        self.is(LLVMIsAGlobalValue)
    }

    pub fn is_global_variable(self) -> bool {
        self.is(LLVMIsAGlobalVariable)
    }

    pub fn is_alias(self) -> bool {
        self.is(LLVMIsAGlobalAlias)
    }

    pub fn is_zero(self) -> bool {
        unsafe { LLVMIsNull(self.0) != 0 }
    }

    pub fn is_undefined(self) -> bool {
        unsafe { LLVMIsUndef(self.0) != 0 }
    }

    /// What an alias stands for, or the value itself.
    pub fn resolved(self) -> Value {
        if self.is_alias() { Value(unsafe { LLVMAliasGetAliasee(self.0) }).resolved() } else { self }
    }

    pub fn as_function(self) -> Option<Function> {
        Some(self.resolved()).filter(|value| value.is(LLVMIsAFunction)).map(Function)
    }

    /// A member of a constant aggregate or vector.
    pub fn constant_member(self, index: u64) -> Option<Value> {
        Value::nullable(unsafe { LLVMGetAggregateElement(self.0, index as u32) })
    }

    /// The lane of a constant vector whose lanes are all equal, or the value itself.
    fn uniform_lane(self) -> Option<Value> {
        if !(self.is_constant() && self.ty().is_vector()) {
            return Some(self);
        }
        let lanes = (0..self.ty().count()).map(|lane| self.constant_member(lane));
        let mut defined = lanes.filter(|lane| !lane.is_some_and(|lane| lane.is(LLVMIsAPoisonValue)));
        let first = defined.next()?;
        defined.all(|lane| lane == first).then_some(first?)
    }

    /// The value of a constant integer of at most 64 bits, the same in every lane.
    pub fn as_int(self) -> Option<i64> {
        let lane = self.uniform_lane().filter(|lane| lane.is(LLVMIsAConstantInt) && lane.ty().int_bits() <= 64)?;
        Some(unsafe { LLVMConstIntGetSExtValue(lane.0) })
    }

    /// Whether one of the first 64 bytes of a constant integer may be other than zero.
    pub fn may_have_byte(self, byte: u32) -> bool {
        unsafe { adcc_may_have_byte(self.0, byte) }
    }

    /// The value of a constant real, the same in every lane.
    pub fn as_number(self) -> Option<f64> {
        let lane = self.uniform_lane().filter(|lane| lane.is(LLVMIsAConstantFP))?;
        Some(unsafe { LLVMConstRealGetDouble(lane.0, &mut 0) })
    }

    /// The C string that a constant global holds.
    pub fn as_text(self) -> Option<String> {
        let bytes = Some(self).filter(|global| global.is_global_variable() && global.is_read_only())?.initializer()?;
        let mut length = 0;
        (bytes.is(LLVMIsAConstantDataArray) && unsafe { LLVMIsConstantString(bytes.0) } != 0)
            .then(|| borrowed_text(unsafe { LLVMGetAsString(bytes.0, &mut length) }, length.saturating_sub(1)))
    }

    /// The text of inline assembly, and its constraints.
    pub fn as_assembly(self) -> Option<(String, String)> {
        self.is(LLVMIsAInlineAsm).then(|| {
            let (mut text, mut constraints) = (0, 0);
            (
                borrowed_text(unsafe { LLVMGetInlineAsmAsmString(self.0, &mut text) }, text),
                borrowed_text(unsafe { LLVMGetInlineAsmConstraintString(self.0, &mut constraints) }, constraints),
            )
        })
    }

    /// The type of a function, or of what a global variable holds.
    pub fn global_type(self) -> Type {
        Type(unsafe { LLVMGlobalGetValueType(self.0) })
    }

    pub fn initializer(self) -> Option<Value> {
        Value::nullable(unsafe { LLVMGetInitializer(self.0) })
    }

    pub fn is_read_only(self) -> bool {
        unsafe { LLVMIsGlobalConstant(self.0) != 0 }
    }

    pub fn is_thread_local(self) -> bool {
        unsafe { LLVMIsThreadLocal(self.0) != 0 }
    }

    pub fn is_declaration(self) -> bool {
        unsafe { LLVMIsDeclaration(self.0) != 0 }
    }

    pub fn is_local(self) -> bool {
        matches!(unsafe { LLVMGetLinkage(self.0) }, LLVMLinkage::LLVMInternalLinkage | LLVMLinkage::LLVMPrivateLinkage)
    }

    /// Whether this definition only shows what another object file holds.
    pub fn is_compiled_elsewhere(self) -> bool {
        (unsafe { LLVMGetLinkage(self.0) }) == LLVMLinkage::LLVMAvailableExternallyLinkage
    }

    /// Whether the linker may choose a different definition.
    pub fn is_replaceable(self) -> bool {
        matches!(
            unsafe { LLVMGetLinkage(self.0) },
            LLVMLinkage::LLVMWeakAnyLinkage | LLVMLinkage::LLVMLinkOnceAnyLinkage
        )
    }

    pub fn is_optional(self) -> bool {
        (unsafe { LLVMGetLinkage(self.0) }) == LLVMLinkage::LLVMExternalWeakLinkage
    }

    /// Leaves a variable for another file to define.
    pub fn undefine(self, linkage: Linkage) {
        unsafe { LLVMSetInitializer(self.0, std::ptr::null_mut()) };
        self.set_linkage(linkage);
    }

    pub fn set_linkage(self, linkage: Linkage) {
        let linkage = match linkage {
            Linkage::Internal => LLVMLinkage::LLVMInternalLinkage,
            Linkage::Weak => LLVMLinkage::LLVMWeakAnyLinkage,
            Linkage::Optional => LLVMLinkage::LLVMExternalWeakLinkage,
            Linkage::External => LLVMLinkage::LLVMExternalLinkage,
        };
        unsafe { LLVMSetLinkage(self.0, linkage) }
    }

    pub fn hide(self) {
        unsafe { LLVMSetVisibility(self.0, LLVMVisibility::LLVMHiddenVisibility) }
    }

    /// Whether a global variable has a string attribute.
    pub fn has_global_attribute(self, name: &str) -> bool {
        unsafe { adcc_global_has_attribute(self.0, name.as_ptr().cast(), name.len()) }
    }

    pub fn alignment(self) -> u32 {
        unsafe { LLVMGetAlignment(self.0) }
    }

    pub fn set_alignment(self, bytes: u32) {
        unsafe { LLVMSetAlignment(self.0, bytes) }
    }

    /// Where an instruction stands in the source, then the calls through which it was inlined.
    pub fn frames(self) -> Vec<Frame> {
        let frame = |at: LLVMMetadataRef| unsafe {
            let scope = LLVMDILocationGetScope(at);
            let mut length = 0;
            let file = borrowed_text(LLVMDIFileGetFilename(LLVMDIScopeGetFile(scope), &mut length), length as usize);
            let position = format!("{file}:{}:{}", LLVMDILocationGetLine(at), LLVMDILocationGetColumn(at));
            Frame { position, function: owned_text(adcc_scope_function(scope)) }
        };
        let chain = linked(unsafe { LLVMInstructionGetDebugLoc(self.0) }, LLVMDILocationGetInlinedAt);
        let frames = chain.filter(|&at| unsafe { LLVMDILocationGetLine(at) } != 0).map(frame);
        // Every `+` and `for` in Rust lies in its library, and messages should name the user's lines.
        frames.filter(|frame| !super::names::is_rusts_library(&frame.function)).collect()
    }
}

impl std::fmt::Debug for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(owned_text(unsafe { LLVMPrintValueToString(self.0) }).trim())
    }
}
