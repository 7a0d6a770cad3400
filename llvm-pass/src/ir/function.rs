//! Functions and their blocks.

use super::shim::*;
use super::{Module, NO_NAME, Note, Op, Type, Value, borrowed_text, linked, owned_text, source_name};
use llvm_sys::LLVMAttributeFunctionIndex;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Block(pub(super) LLVMBasicBlockRef);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Function(pub(super) Value);

impl Block {
    pub fn function(self) -> Function {
        Function(Value(unsafe { LLVMGetBasicBlockParent(self.0) }))
    }

    pub fn as_value(self) -> Value {
        Value(unsafe { LLVMBasicBlockAsValue(self.0) })
    }

    fn walk(self) -> impl Iterator<Item = Value> {
        linked(unsafe { LLVMGetFirstInstruction(self.0) }, LLVMGetNextInstruction).map(Value)
    }

    pub fn instructions(self) -> Vec<Value> {
        self.walk().collect()
    }

    pub fn phis(self) -> Vec<Value> {
        self.walk().take_while(|instruction| instruction.op() == Op::Phi).collect()
    }

    pub fn first(self) -> Value {
        self.walk().next().expect("the block is not empty")
    }

    pub fn address(self) -> Value {
        Value(unsafe { LLVMBlockAddress(self.function().raw(), self.0) })
    }

    /// For a latch: declares the iterations of a loop of one block independent, or else keeps a loop as it is.
    pub fn hint_loop(self, is_parallel: bool) {
        unsafe { adcc_hint_loop(self.0, is_parallel) }
    }

    pub fn first_non_phi(self) -> Value {
        self.walk().find(|at| at.op() != Op::Phi).expect("the block has a terminator")
    }

    /// The first instruction before which ordinary code can stand.
    pub fn first_ordinary(self) -> Value {
        self.walk().find(|at| !matches!(at.op(), Op::Phi | Op::LandingPad)).expect("the block has a terminator")
    }

    pub fn terminator(self) -> Value {
        Value(unsafe { LLVMGetLastInstruction(self.0) })
    }

    pub fn successors(self) -> Vec<Block> {
        self.terminator().successors()
    }

    /// One entry for each edge.
    pub fn predecessors(self) -> Vec<Block> {
        self.as_value().users().into_iter().filter(|user| user.is_instruction()).map(Value::block).collect()
    }

    /// Sends the edges from this block to `old` to `new` instead. Leaves phis alone.
    pub fn redirect(self, old: Block, new: Block) {
        for (index, _) in self.successors().into_iter().enumerate().filter(|&(_, successor)| successor == old) {
            self.terminator().set_successor(index, new);
        }
    }
}

impl std::ops::Deref for Function {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

pub(super) fn attribute_kind(name: &str) -> u32 {
    unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
}

impl Function {
    fn raw(self) -> LLVMValueRef {
        self.0.0
    }

    pub fn module(self) -> Module {
        Module(unsafe { LLVMGetGlobalParent(self.raw()) })
    }

    /// The name as the user wrote it.
    pub fn source_name(self) -> String {
        if self.is_intrinsic() { self.name() } else { source_name(&self.name()) }
    }

    pub fn is_intrinsic(self) -> bool {
        unsafe { LLVMGetIntrinsicID(self.raw()) != 0 }
    }

    pub fn result_type(self) -> Type {
        self.global_type().result()
    }

    pub fn parameters(self) -> Vec<Value> {
        linked(unsafe { LLVMGetFirstParam(self.raw()) }, LLVMGetNextParam).map(Value).collect()
    }

    pub fn entry(self) -> Block {
        Block(unsafe { LLVMGetFirstBasicBlock(self.raw()) })
    }

    pub fn blocks(self) -> Vec<Block> {
        linked(self.entry().0, LLVMGetNextBasicBlock).map(Block).collect()
    }

    pub fn instructions(self) -> Vec<Value> {
        self.blocks().into_iter().flat_map(Block::walk).collect()
    }

    pub fn call_sites(self) -> Vec<Value> {
        self.blocks().into_iter().flat_map(Block::walk).filter(|instruction| instruction.is_call()).collect()
    }

    pub fn size(self) -> usize {
        self.blocks().into_iter().flat_map(Block::walk).count()
    }

    /// The calls of this function.
    pub fn callers(self) -> Vec<Value> {
        self.users().into_iter().filter(|user| user.callee() == Some(self)).collect()
    }

    pub fn add_block(self) -> Block {
        Block(unsafe { LLVMAppendBasicBlockInContext(self.context(), self.raw(), NO_NAME) })
    }

    /// An internal copy in the same module, with locations but no other debug information.
    pub fn duplicate(self) -> Function {
        Function(Value(unsafe { adcc_clone_function(self.raw()) }))
    }

    /// A new internal function, compiled for the same target and with the same options as this one.
    pub fn sibling(self, suffix: &str, ty: Type) -> Function {
        let sibling = self.module().add_function(&format!("{}.{suffix}", self.name()), ty);
        sibling.inherit(self);
        sibling
    }

    /// A sibling for this function to call, on the same thread.
    pub fn helper(self, suffix: &str, ty: Type) -> Function {
        let helper = self.sibling(suffix, ty);
        helper.remove_note(Note::Team);
        helper
    }

    /// Takes the target and options of another function, but none of the promises about what it does.
    pub fn inherit(self, from: Function) {
        unsafe { adcc_copy_function_attributes(from.raw(), self.raw()) };
        self.forget_promises();
    }

    pub fn forget_promises(self) {
        let promises = ["memory", "nofree", "nosync", "noreturn", "nounwind", "speculatable", "norecurse", "allocsize"];
        let wishes = ["optnone", "noinline", "alwaysinline", "allockind", "naked", "cold", "willreturn"];
        for name in promises.into_iter().chain(wishes) {
            unsafe { LLVMRemoveEnumAttributeAtIndex(self.raw(), LLVMAttributeFunctionIndex, attribute_kind(name)) };
        }
        self.remove_text_attribute("alloc-family");
        Note::OF_ONE_FUNCTION.into_iter().for_each(|note| self.remove_note(note));
    }

    /// Moves the blocks of another function here. Its parameters become these values.
    pub fn take_body(self, from: Function, parameters: &[Value]) {
        for block in from.blocks() {
            unsafe {
                LLVMRemoveBasicBlockFromParent(block.0);
                LLVMAppendExistingBasicBlock(self.raw(), block.0);
            }
        }
        for (old, &new) in from.parameters().into_iter().zip(parameters) {
            old.replace_uses(new);
        }
    }

    pub fn delete_body(self) {
        unsafe { adcc_delete_body(self.raw()) }
    }

    pub fn erase_function(self) {
        unsafe { LLVMDeleteFunction(self.raw()) }
    }

    pub fn has_attribute(self, name: &str) -> bool {
        !unsafe { LLVMGetEnumAttributeAtIndex(self.raw(), LLVMAttributeFunctionIndex, attribute_kind(name)) }.is_null()
    }

    pub fn add_attribute(self, name: &str) {
        unsafe { LLVMAddAttributeAtIndex(self.raw(), LLVMAttributeFunctionIndex, self.enum_attribute(name)) }
    }

    /// One that holds at every instruction.
    pub fn add_unwind_table(self) {
        const ASYNCHRONOUS: u64 = 2;
        let table = unsafe { LLVMCreateEnumAttribute(self.context(), attribute_kind("uwtable"), ASYNCHRONOUS) };
        unsafe { LLVMAddAttributeAtIndex(self.raw(), LLVMAttributeFunctionIndex, table) }
    }

    /// Promises that it returns, and writes none of the program's memory. Its calls still stay where they are.
    pub fn limit_effects(self, reads: bool) {
        unsafe { adcc_limit_effects(self.raw(), reads) };
        ["nounwind", "willreturn"].into_iter().for_each(|promise| self.add_attribute(promise));
    }

    pub fn parameter_has(self, index: usize, name: &str) -> bool {
        !unsafe { LLVMGetEnumAttributeAtIndex(self.raw(), index as u32 + 1, attribute_kind(name)) }.is_null()
    }

    pub fn remove_parameter_attribute(self, index: usize, name: &str) {
        unsafe { LLVMRemoveEnumAttributeAtIndex(self.raw(), index as u32 + 1, attribute_kind(name)) }
    }

    pub fn note(self, note: Note) -> Option<String> {
        self.text_attribute(note.spelling())
    }

    pub fn set_note(self, note: Note, text: &str) {
        self.set_text_attribute(note.spelling(), text);
    }

    pub fn remove_note(self, note: Note) {
        self.remove_text_attribute(note.spelling());
    }

    pub fn text_attribute(self, key: &str) -> Option<String> {
        let (index, mut length) = (LLVMAttributeFunctionIndex, 0);
        let note = unsafe { LLVMGetStringAttributeAtIndex(self.raw(), index, key.as_ptr().cast(), key.len() as u32) };
        (!note.is_null())
            .then(|| borrowed_text(unsafe { LLVMGetStringAttributeValue(note, &mut length) }, length as usize))
    }

    pub fn set_text_attribute(self, key: &str, text: &str) {
        unsafe { LLVMAddAttributeAtIndex(self.raw(), LLVMAttributeFunctionIndex, self.string_attribute(key, text)) }
    }

    fn remove_text_attribute(self, key: &str) {
        let index = LLVMAttributeFunctionIndex;
        unsafe { LLVMRemoveStringAttributeAtIndex(self.raw(), index, key.as_ptr().cast(), key.len() as u32) }
    }

    pub fn personality(self) -> Option<Function> {
        (unsafe { LLVMHasPersonalityFn(self.raw()) } != 0)
            .then(|| Value(unsafe { LLVMGetPersonalityFn(self.raw()) }).as_function())?
    }

    pub fn set_personality(self, personality: Function) {
        unsafe { LLVMSetPersonalityFn(self.raw(), personality.raw()) }
    }

    /// Adds what LLVM knows of a C library function to its declaration.
    pub fn infer_library_attributes(self) {
        unsafe { adcc_infer_library_attributes(self.raw()) }
    }

    /// Gives a function that was assembled from others valid debug information.
    pub fn adopt_locations(self) {
        let name = super::c_string(&format!("{}.derivative", self.source_name()));
        unsafe { adcc_adopt_locations(self.raw(), name.as_ptr()) }
    }

    /// Drops its locations, or shows them all if `-g` has asked for debug information anywhere in the module.
    pub fn settle_locations(self) {
        unsafe { adcc_settle_locations(self.raw()) }
    }

    pub fn verify(self) -> Result<(), String> {
        let complaint = unsafe { adcc_verify(self.raw()) };
        if complaint.is_null() { Ok(()) } else { Err(owned_text(complaint)) }
    }
}
