//! The functions of `shim/*.cpp`.

use llvm_sys::prelude::*;
use std::ffi::{c_char, c_void};

type V = LLVMValueRef;
type B = LLVMBasicBlockRef;
pub type Opaque = *mut c_void;

unsafe extern "C" {
    pub fn adcc_passes_new() -> Opaque;
    pub fn adcc_passes_free(passes: Opaque);
    pub fn adcc_passes_run(passes: Opaque, function: V, text: *const c_char, length: usize) -> bool;
    pub fn adcc_clone_function(function: V) -> V;
    pub fn adcc_delete_body(function: V);
    pub fn adcc_limit_effects(function: V, reads: bool);
    pub fn adcc_expect_rarely(branch: V);
    pub fn adcc_remove_incoming(phi: V, index: u32);
    pub fn adcc_is_same_operation(instruction: V, other: V) -> bool;
    pub fn adcc_copy_function_attributes(from: V, to: V);
    pub fn adcc_copy_abi_attributes(from: V, to: V);
    pub fn adcc_infer_library_attributes(function: V);
    pub fn adcc_inline(call: V) -> bool;
    pub fn adcc_promote_call(call: V, target: V) -> V;
    pub fn adcc_call_to_invoke(call: V, pad: B) -> V;
    pub fn adcc_invoke_to_call(invoke: V) -> V;
    pub fn adcc_split_before(instruction: V) -> B;
    pub fn adcc_set_incoming_block(phi: V, index: u32, block: B);
    pub fn adcc_move_before(instruction: V, next: V);
    pub fn adcc_demote_phi(phi: V);
    pub fn adcc_demote_value(instruction: V);
    pub fn adcc_set_flags(instruction: V, flags: u32);
    pub fn adcc_drop_metadata(instruction: V);
    pub fn adcc_forget_used(global: V, module: LLVMModuleRef);
    pub fn adcc_drop_dead_constant_users(constant: V);
    pub fn adcc_as_instruction(expression: V) -> V;
    pub fn adcc_make_portable(runtime: LLVMModuleRef, host: LLVMModuleRef);
    pub fn adcc_separate_accesses(accesses: *const V, classes: *const u32, count: usize, class_count: u32);
    pub fn adcc_hint_loop(block: B, is_parallel: bool);
    pub fn adcc_settle_locations(function: V);
    pub fn adcc_adopt_locations(function: V, name: *const c_char);

    pub fn adcc_flow(function: V, blocks: *const B, count: usize, facts: *mut B);
    pub fn adcc_evolution_new(function: V) -> Opaque;
    pub fn adcc_evolution_free(evolution: Opaque);
    pub fn adcc_scev_of(evolution: Opaque, value: V) -> Opaque;
    pub fn adcc_scev_bounds(evolution: Opaque, scev: Opaque, bounds: *mut i64);
    pub fn adcc_scev_back_edges(evolution: Opaque, header: B) -> Opaque;
    pub fn adcc_scev_affine(evolution: Opaque, scev: Opaque, header: B, parts: *mut Opaque) -> bool;
    pub fn adcc_scev_pointer_base(evolution: Opaque, scev: Opaque) -> V;
    pub fn adcc_scev_minus(evolution: Opaque, a: Opaque, b: Opaque) -> Opaque;
    pub fn adcc_scev_constant(scev: Opaque) -> V;
    pub fn adcc_scev_can_expand(evolution: Opaque, scev: Opaque, before: V) -> bool;
    pub fn adcc_scev_expand(evolution: Opaque, scev: Opaque, before: V) -> V;
    pub fn adcc_is_speculatable(instruction: V) -> bool;
    pub fn adcc_may_write(instruction: V) -> bool;
    pub fn adcc_may_read(instruction: V) -> bool;
    pub fn adcc_may_unwind(call: V) -> bool;
    pub fn adcc_only_reads_argument(call: V, index: u32) -> bool;
    pub fn adcc_dereferenceable_bytes(call: V, index: u32) -> u64;
    pub fn adcc_by_value_type(parameter: V) -> LLVMTypeRef;
    pub fn adcc_by_value_argument_type(call: V, index: u32) -> LLVMTypeRef;
    pub fn adcc_global_has_attribute(global: V, name: *const c_char, length: usize) -> bool;
    pub fn adcc_fold(constant: V, module: LLVMModuleRef) -> V;
    pub fn adcc_has_features(function: V, needed: *const c_char) -> bool;
    pub fn adcc_may_have_byte(constant: V, byte: u32) -> bool;
    pub fn adcc_accessed_type_name(access: V) -> *mut c_char;
    pub fn adcc_accesses_member(access: V) -> bool;
    pub fn adcc_may_alias_by_type(one: V, other: V) -> bool;
    pub fn adcc_demangle(name: *const c_char, length: usize) -> *mut c_char;
    pub fn adcc_base_name(name: *const c_char) -> *mut c_char;
    pub fn adcc_qualified_name(name: *const c_char) -> *mut c_char;
    pub fn adcc_scope_function(scope: LLVMMetadataRef) -> *mut c_char;
    pub fn adcc_verify(function: V) -> *mut c_char;
}
