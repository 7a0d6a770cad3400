//! What reading a request needs to know of calls and symbols beyond their types.

use super::function::attribute_kind;
use super::{Linkage, Module, Type, Value, c_string};
use llvm_sys::LLVMLinkage::{LLVMAvailableExternallyLinkage, LLVMLinkOnceODRLinkage};
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMAttributeRef;

impl Value {
    fn argument_attribute(self, index: usize, name: &str) -> Option<LLVMAttributeRef> {
        let read = if self.is_call() { LLVMGetCallSiteEnumAttribute } else { LLVMGetEnumAttributeAtIndex };
        Some(unsafe { read(self.0, index as u32 + 1, attribute_kind(name)) }).filter(|found| !found.is_null())
    }

    /// Whether an argument of a call has an attribute.
    pub fn argument_has(self, index: usize, name: &str) -> bool {
        self.argument_attribute(index, name).is_some()
    }

    /// What a call promises of a pointer that it passes.
    pub fn argument_alignment(self, index: usize) -> u64 {
        self.argument_attribute(index, "align").map_or(1, |found| unsafe { LLVMGetEnumAttributeValue(found) })
    }

    /// The type that a call or function returns through a hidden first argument.
    pub fn hidden_result_type(self) -> Option<Type> {
        self.argument_attribute(0, "sret").map(|found| Type(unsafe { LLVMGetTypeAttributeValue(found) }))
    }

    /// Whether no other file can count on this definition.
    pub fn is_discardable(self) -> bool {
        self.is_local()
            || matches!(unsafe { LLVMGetLinkage(self.0) }, LLVMLinkOnceODRLinkage | LLVMAvailableExternallyLinkage)
    }
}

impl Module {
    /// A new internal variable that holds a struct of these constants.
    pub fn add_record(self, name: &str, fields: &[Value]) -> Value {
        let record = unsafe {
            let contents = LLVMConstStructInContext(self.context(), fields.as_ptr() as *mut _, fields.len() as u32, 0);
            let record = LLVMAddGlobal(self.0, LLVMTypeOf(contents), c_string(name).as_ptr());
            LLVMSetInitializer(record, contents);
            LLVMSetGlobalConstant(record, 1);
            Value(record)
        };
        record.set_linkage(Linkage::Internal);
        record
    }
}

/// Splits a demangled parameter list, from after its opening parenthesis.
pub fn declared_parameters(list: &str) -> Vec<String> {
    let (mut depth, mut parameters) = (0, vec![String::new()]);
    for character in list.chars() {
        match character {
            ')' | '>' if depth == 0 => break,
            ',' if depth == 0 => parameters.push(String::new()),
            _ => parameters.last_mut().expect("never empty").push(character),
        }
        depth += i32::from("(<[".contains(character)) - i32::from(")>]".contains(character));
    }
    parameters.iter().map(|parameter| parameter.trim().to_owned()).filter(|parameter| !parameter.is_empty()).collect()
}
