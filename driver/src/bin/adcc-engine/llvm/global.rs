//! A module's global values. inkwell cannot list aliases, and panics on some operands of valid code.

use super::{c_string, shim};
use inkwell::GlobalVisibility;
use inkwell::module::{Linkage, Module};
use inkwell::values::{AsValueRef, GlobalValue};
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMTypeRef, LLVMValueRef};
use llvm_sys::{LLVMValueKind, comdat};
use std::borrow::Cow;
use std::collections::HashSet;
use std::marker::PhantomData;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Function,
    Variable,
    Alias,
    Ifunc,
}

/// A function's type, comparable within one context.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Signature(LLVMTypeRef);

/// What a body or an initialiser mentions.
#[derive(Default)]
pub struct Mentions<'ctx> {
    pub globals: Vec<Global<'ctx>>,
    pub indirect_calls: Vec<Signature>,
    pub has_label_address: bool,
}

/// Like inkwell's values, it must not be used after it is erased or its module is dropped.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Global<'ctx>(LLVMValueRef, PhantomData<&'ctx ()>);

impl<'ctx> From<GlobalValue<'ctx>> for Global<'ctx> {
    fn from(value: GlobalValue<'ctx>) -> Self {
        Self(value.as_value_ref(), PhantomData)
    }
}

fn list<T>(first: *mut T, next: unsafe extern "C" fn(*mut T) -> *mut T) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(present(first), move |&item| present(unsafe { next(item) }))
}

fn operands(user: LLVMValueRef) -> impl Iterator<Item = LLVMValueRef> {
    (0..unsafe { LLVMGetNumOperands(user) } as u32).map(move |index| unsafe { LLVMGetOperand(user, index) })
}

impl<'ctx> Global<'ctx> {
    pub fn all(module: &Module<'ctx>) -> Vec<Self> {
        let module = module.as_mut_ptr();
        unsafe {
            list(LLVMGetFirstFunction(module), LLVMGetNextFunction)
                .chain(list(LLVMGetFirstGlobal(module), LLVMGetNextGlobal))
                .chain(list(LLVMGetFirstGlobalAlias(module), LLVMGetNextGlobalAlias))
                .chain(list(LLVMGetFirstGlobalIFunc(module), LLVMGetNextGlobalIFunc))
                .map(|value| Self(value, PhantomData))
                .collect()
        }
    }

    pub fn named(module: &Module<'ctx>, name: &str) -> Option<Self> {
        let lookups = [
            LLVMGetNamedFunctionWithLength,
            LLVMGetNamedGlobalWithLength,
            LLVMGetNamedGlobalAlias,
            LLVMGetNamedGlobalIFunc,
        ];
        let mut found =
            lookups.iter().map(|find| unsafe { find(module.as_mut_ptr(), name.as_ptr().cast(), name.len()) });
        found.find(|value| !value.is_null()).map(|value| Self(value, PhantomData))
    }

    pub fn value(self) -> GlobalValue<'ctx> {
        unsafe { GlobalValue::new(self.0) }
    }

    pub fn kind(self) -> Kind {
        match unsafe { LLVMGetValueKind(self.0) } {
            LLVMValueKind::LLVMFunctionValueKind => Kind::Function,
            LLVMValueKind::LLVMGlobalVariableValueKind => Kind::Variable,
            LLVMValueKind::LLVMGlobalAliasValueKind => Kind::Alias,
            _ => Kind::Ifunc,
        }
    }

    pub fn name(self) -> String {
        let mut length = 0;
        let start = unsafe { LLVMGetValueName2(self.0, &mut length) };
        let name = if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start.cast(), length) } };
        String::from_utf8_lossy(name).into_owned()
    }

    /// The name in an object file. A leading 1 only tells LLVM not to mangle an `asm("name")`.
    pub fn symbol(self) -> String {
        self.name().trim_start_matches('\u{1}').to_owned()
    }

    pub fn set_name(self, name: &str) {
        unsafe { LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()) }
    }

    pub fn linkage(self) -> Linkage {
        self.value().get_linkage()
    }

    pub fn is_local(self) -> bool {
        matches!(self.linkage(), Linkage::Internal | Linkage::Private)
    }

    pub fn is_declaration(self) -> bool {
        self.value().is_declaration()
    }

    pub fn is_constant(self) -> bool {
        self.kind() == Kind::Variable && self.value().is_constant()
    }

    pub fn is_mutable(self) -> bool {
        self.kind() == Kind::Variable && !self.value().is_constant()
    }

    /// Does nothing to a function.
    pub fn make_constant(self) {
        if self.kind() == Kind::Variable {
            self.value().set_constant(true);
        }
    }

    /// Whether this is a variable that its module only ever loads from.
    pub fn is_only_read(self) -> bool {
        self.kind() == Kind::Variable && unsafe { shim::adcc_driver_is_only_read(self.0) }
    }

    pub fn is_address_taken_function(self) -> bool {
        self.kind() == Kind::Function && unsafe { shim::adcc_driver_has_address_taken(self.0) }
    }

    /// Whether it is called through a trampoline, which supplies its last argument.
    pub fn is_closure(self) -> bool {
        unsafe {
            let nest = LLVMGetEnumAttributeKindForName(c"nest".as_ptr(), 4);
            !LLVMGetEnumAttributeAtIndex(self.0, LLVMCountParams(self.0), nest).is_null()
        }
    }

    pub fn signature(self) -> Signature {
        Signature(unsafe { LLVMGlobalGetValueType(self.0) })
    }

    pub fn section(self) -> Option<Cow<'ctx, str>> {
        let name = unsafe { LLVMGetSection(self.0) };
        (!name.is_null()).then(|| unsafe { std::ffi::CStr::from_ptr(name) }.to_string_lossy())
    }

    /// The contents of a variable that is an array of bytes.
    pub fn bytes(self) -> Option<Vec<u8>> {
        let initialiser = (self.kind() == Kind::Variable).then(|| self.value().get_initializer())??;
        initialiser.is_array_value().then(|| initialiser.into_array_value().as_const_string().map(<[u8]>::to_vec))?
    }

    pub fn has_attribute(self, name: &str) -> bool {
        unsafe { shim::adcc_driver_has_attribute(self.0, name.as_ptr(), name.len()) }
    }

    /// Whether a function has one of LLVM's own attributes.
    pub fn has_promise(self, name: &str) -> bool {
        let kind = unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) };
        self.kind() == Kind::Function
            && !unsafe { LLVMGetEnumAttributeAtIndex(self.0, llvm_sys::LLVMAttributeFunctionIndex, kind) }.is_null()
    }

    /// Whether its address means nothing, as that of a literal does not.
    pub fn has_no_identity(self) -> bool {
        self.value().get_unnamed_address() == inkwell::values::UnnamedAddress::Global
    }

    pub fn add_variable_attribute(self, name: &str) {
        assert!(self.kind() == Kind::Variable);
        unsafe { shim::adcc_driver_add_attribute(self.0, name.as_ptr(), name.len()) }
    }

    pub fn has_comdat(self) -> bool {
        matches!(self.kind(), Kind::Function | Kind::Variable) && !unsafe { comdat::LLVMGetComdat(self.0) }.is_null()
    }

    pub fn leave_comdat(self) {
        if self.has_comdat() {
            unsafe { comdat::LLVMSetComdat(self.0, std::ptr::null_mut()) }
        }
    }

    pub fn hide(self) {
        self.value().set_visibility(GlobalVisibility::Hidden);
    }

    /// Lets another shared library define it.
    pub fn import(self) {
        unsafe { shim::adcc_driver_import(self.0) }
    }

    /// Keeps the optimiser and the linker from dropping it.
    pub fn retain(self) {
        unsafe { shim::adcc_driver_retain(self.0) }
    }

    pub fn add_weak_alias(self, name: &str) -> Self {
        Self(unsafe { shim::adcc_driver_add_weak_alias(self.0, c_string(name).as_ptr()) }, PhantomData)
    }

    /// Leaves a declaration, which for an alias or an ifunc is a new value.
    pub fn drop_definition(self) {
        unsafe { shim::adcc_driver_drop_definition(self.0) }
    }

    /// Replaces an alias by what it stands for.
    pub fn dissolve_alias(self) {
        assert!(self.kind() == Kind::Alias);
        unsafe { LLVMReplaceAllUsesWith(self.0, LLVMAliasGetAliasee(self.0)) };
        self.erase();
    }

    pub fn erase(self) {
        unsafe { shim::adcc_driver_erase(self.0) }
    }

    pub fn mentions(self) -> Mentions<'ctx> {
        let mut mentions = Mentions::default();
        let mut pending: Vec<_> = operands(self.0).collect();
        if self.kind() == Kind::Function {
            let blocks = list(unsafe { LLVMGetFirstBasicBlock(self.0) }, LLVMGetNextBasicBlock);
            let code = blocks.flat_map(|block| list(unsafe { LLVMGetFirstInstruction(block) }, LLVMGetNextInstruction));
            for instruction in code {
                pending.extend(operands(instruction));
                mentions.indirect_calls.extend(indirect_call_signature(instruction));
            }
        }
        let mut seen = HashSet::new();
        while let Some(value) = pending.pop() {
            if value.is_null() || unsafe { LLVMIsAConstant(value) }.is_null() || !seen.insert(value) {
                continue;
            }
            if !unsafe { LLVMIsAGlobalValue(value) }.is_null() {
                mentions.globals.push(Self(value, PhantomData));
            } else {
                mentions.has_label_address |= !unsafe { LLVMIsABlockAddress(value) }.is_null();
                pending.extend(operands(value));
            }
        }
        mentions
    }
}

fn indirect_call_signature(instruction: LLVMValueRef) -> Option<Signature> {
    unsafe {
        if LLVMIsACallInst(instruction).is_null() && LLVMIsAInvokeInst(instruction).is_null() {
            return None;
        }
        let callee = LLVMGetCalledValue(instruction);
        let is_indirect = LLVMIsAGlobalValue(callee).is_null() && LLVMIsAInlineAsm(callee).is_null();
        is_indirect.then(|| Signature(LLVMGetCalledFunctionType(instruction)))
    }
}
