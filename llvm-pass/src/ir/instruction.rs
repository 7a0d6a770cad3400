//! Reading and editing instructions.

use super::shim::*;
use super::{Block, Builder, Function, Module, Note, Tag, Type, Value, borrowed_text};
use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMInstructionGetDebugLoc, LLVMInstructionSetDebugLoc};
use llvm_sys::{LLVMAtomicOrdering, LLVMAttributeFunctionIndex, LLVMOpcode};

macro_rules! opcodes {
    ($($ours:ident = $theirs:ident),* $(,)?) => {
        /// An opcode. `Other` is any other instruction, and anything that is no instruction.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op { $($ours,)* Other }

        impl Op {
            fn from_llvm(opcode: LLVMOpcode) -> Op {
                match opcode { $(LLVMOpcode::$theirs => Op::$ours,)* _ => Op::Other }
            }

            pub(super) fn to_llvm(self) -> LLVMOpcode {
                match self { $(Op::$ours => LLVMOpcode::$theirs,)* Op::Other => unreachable!("not an opcode") }
            }
        }
    };
}

opcodes! {
    Ret = LLVMRet, Br = LLVMBr, Switch = LLVMSwitch, IndirectBr = LLVMIndirectBr, Invoke = LLVMInvoke,
    CallBr = LLVMCallBr, Resume = LLVMResume, Unreachable = LLVMUnreachable, LandingPad = LLVMLandingPad,
    FNeg = LLVMFNeg, FAdd = LLVMFAdd, FSub = LLVMFSub, FMul = LLVMFMul, FDiv = LLVMFDiv, FRem = LLVMFRem,
    Add = LLVMAdd, Sub = LLVMSub, Mul = LLVMMul, UDiv = LLVMUDiv, SDiv = LLVMSDiv, URem = LLVMURem, SRem = LLVMSRem,
    Shl = LLVMShl, LShr = LLVMLShr, AShr = LLVMAShr, And = LLVMAnd, Or = LLVMOr, Xor = LLVMXor,
    Alloca = LLVMAlloca, Load = LLVMLoad, Store = LLVMStore, Gep = LLVMGetElementPtr,
    AtomicRmw = LLVMAtomicRMW, CmpXchg = LLVMAtomicCmpXchg, VaArg = LLVMVAArg,
    Trunc = LLVMTrunc, ZExt = LLVMZExt, SExt = LLVMSExt, FpTrunc = LLVMFPTrunc, FpExt = LLVMFPExt,
    SiToFp = LLVMSIToFP, UiToFp = LLVMUIToFP, FpToSi = LLVMFPToSI, FpToUi = LLVMFPToUI,
    PtrToInt = LLVMPtrToInt, IntToPtr = LLVMIntToPtr, BitCast = LLVMBitCast, AddrSpaceCast = LLVMAddrSpaceCast,
    ICmp = LLVMICmp, FCmp = LLVMFCmp, Phi = LLVMPHI, Select = LLVMSelect, Call = LLVMCall, Freeze = LLVMFreeze,
    ExtractElement = LLVMExtractElement, InsertElement = LLVMInsertElement, Shuffle = LLVMShuffleVector,
    ExtractValue = LLVMExtractValue, InsertValue = LLVMInsertValue,
}

/// Fast-math flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flags(pub u32);

impl Flags {
    pub const STRICT: Flags = Flags(0);
    /// Sums of derivatives may be reordered and fused, and the sign of a zero derivative means nothing.
    pub const DERIVATIVE: Flags = Flags(
        llvm_sys::LLVMFastMathAllowReassoc | llvm_sys::LLVMFastMathNoSignedZeros | llvm_sys::LLVMFastMathAllowContract,
    );
    /// Products keep their order, since that of two slopes may be out of range where no derivative is.
    pub const SCALING: Flags = Flags(Flags::DERIVATIVE.0 & !llvm_sys::LLVMFastMathAllowReassoc);
}

/// What one index of a `getelementptr` adds to the address.
pub enum GepStep {
    Bytes(i64),
    Scaled { index: Value, size: i64 },
}

impl Value {
    /// The opcode of an instruction or constant expression.
    pub fn op(self) -> Op {
        if self.is_instruction() {
            Op::from_llvm(unsafe { LLVMGetInstructionOpcode(self.0) })
        } else if self.is_constant_expression() {
            Op::from_llvm(unsafe { LLVMGetConstOpcode(self.0) })
        } else {
            Op::Other
        }
    }

    pub fn block(self) -> Block {
        Block(unsafe { LLVMGetInstructionParent(self.0) })
    }

    /// The function of an instruction or parameter.
    pub fn function(self) -> Function {
        if self.is_parameter() {
            Function(Value(unsafe { LLVMGetParamParent(self.0) }))
        } else {
            self.block().function()
        }
    }

    pub fn next(self) -> Option<Value> {
        Value::nullable(unsafe { LLVMGetNextInstruction(self.0) })
    }

    pub fn previous(self) -> Option<Value> {
        Value::nullable(unsafe { LLVMGetPreviousInstruction(self.0) })
    }

    pub fn erase(self) {
        unsafe { LLVMInstructionEraseFromParent(self.0) }
    }

    /// Replaces an instruction by a value and erases it. An invoke leaves a branch behind.
    pub fn replace(self, with: Value) {
        let call = if self.op() == Op::Invoke { self.into_call() } else { self };
        if !call.ty().is_void() {
            call.replace_uses(with);
        }
        call.erase();
    }

    /// Erases a call or invoke in favour of its `similar_call`.
    pub fn supersede(self, with: Value) {
        if !self.ty().is_void() {
            self.replace_uses(with);
        }
        self.erase();
    }

    pub fn move_before(self, next: Value) {
        unsafe { adcc_move_before(self.0, next.0) }
    }

    /// Starts a new block at this instruction, and returns that block.
    pub fn split_before(self) -> Block {
        Block(unsafe { adcc_split_before(self.0) })
    }

    /// Passes the value to its users through a stack slot.
    pub fn demote(self) {
        unsafe { adcc_demote_value(self.0) }
    }

    /// Replaces a phi by stores in its predecessors and a load.
    pub fn demote_phi(self) {
        unsafe { adcc_demote_phi(self.0) }
    }

    /// The type that type-based alias analysis gives a load or store, or nothing.
    pub fn accessed_type_name(self) -> String {
        super::owned_text(unsafe { adcc_accessed_type_name(self.0) })
    }

    /// Whether that analysis knows a load or store as one of a struct's member.
    pub fn accesses_member(self) -> bool {
        unsafe { adcc_accesses_member(self.0) }
    }

    /// Whether two loads or stores may touch the same bytes, going by the types and members that they name.
    pub fn may_alias_by_type(self, other: Value) -> bool {
        unsafe { adcc_may_alias_by_type(self.0, other.0) }
    }

    /// Whether two instructions differ only in their operands.
    pub fn is_same_operation(self, other: Value) -> bool {
        unsafe { adcc_is_same_operation(self.0, other.0) }
    }

    pub fn is_speculatable(self) -> bool {
        unsafe { adcc_is_speculatable(self.0) }
    }

    pub fn may_write(self) -> bool {
        unsafe { adcc_may_write(self.0) }
    }

    pub fn may_read(self) -> bool {
        unsafe { adcc_may_read(self.0) }
    }

    /// Where a load or store goes.
    pub fn address(self) -> Value {
        self.operand(self.operand_count() - 1)
    }

    /// What a load or store moves.
    pub fn accessed_type(self) -> Type {
        if self.op() == Op::Store { self.operand(0).ty() } else { self.ty() }
    }

    /// Whether a load or store is neither volatile nor atomic.
    pub fn is_plain_access(self) -> bool {
        unsafe {
            LLVMGetVolatile(self.0) == 0 && LLVMGetOrdering(self.0) == LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic
        }
    }

    pub fn has_no_signed_wrap(self) -> bool {
        unsafe { LLVMGetNSW(self.0) != 0 }
    }

    pub fn has_no_unsigned_wrap(self) -> bool {
        unsafe { LLVMGetNUW(self.0) != 0 }
    }

    pub fn allow_unsigned_wrap(self) {
        unsafe { LLVMSetNUW(self.0, 0) }
    }

    /// Promises that an instruction does not overflow; a folded constant needs no promise.
    pub fn without_signed_wrap(self) -> Value {
        if self.is_instruction() {
            unsafe { LLVMSetNSW(self.0, 1) };
        }
        self
    }

    pub fn flags(self) -> Flags {
        let has_flags = self.is_instruction() && unsafe { LLVMCanValueUseFastMathFlags(self.0) != 0 };
        if has_flags { Flags(unsafe { LLVMGetFastMathFlags(self.0) }) } else { Flags::STRICT }
    }

    pub fn with_flags(self, flags: Flags) -> Value {
        if self.is_instruction() && unsafe { LLVMCanValueUseFastMathFlags(self.0) != 0 } {
            unsafe { adcc_set_flags(self.0, flags.0) };
        }
        self
    }

    /// Whether this is an `icmp eq`.
    pub fn is_equality(self) -> bool {
        self.op() == Op::ICmp && unsafe { LLVMGetICmpPredicate(self.0) } == llvm_sys::LLVMIntPredicate::LLVMIntEQ
    }

    /// Whether this is an `icmp ult`.
    pub fn is_below(self) -> bool {
        self.op() == Op::ICmp && unsafe { LLVMGetICmpPredicate(self.0) } == llvm_sys::LLVMIntPredicate::LLVMIntULT
    }

    /// The predicate of an `fcmp`, as LLVM numbers it.
    pub fn float_predicate(self) -> u32 {
        unsafe { LLVMGetFCmpPredicate(self.0) as u32 }
    }

    pub fn allocated_type(self) -> Type {
        Type(unsafe { LLVMGetAllocatedType(self.0) })
    }

    /// Of an `alloca`, if that is a constant.
    pub fn allocated_bytes(self) -> Option<u64> {
        Some(self.operand(0).as_int()? as u64 * self.function().module().stride_of(self.allocated_type()))
    }

    /// Whether an `alloca` runs once, with a constant size.
    pub fn is_static_alloca(self) -> bool {
        self.op() == Op::Alloca && self.operand(0).as_int().is_some() && self.block() == self.function().entry()
    }

    /// Drops the promise that a `getelementptr` stays within an object.
    pub fn unbounded(self) -> Value {
        unsafe { LLVMGEPSetNoWrapFlags(self.0, 0) };
        self
    }

    pub fn gep_source_type(self) -> Type {
        Type(unsafe { LLVMGetGEPSourceElementType(self.0) })
    }

    /// The steps of a `getelementptr`.
    pub fn gep_steps(self, module: Module) -> Vec<GepStep> {
        let mut ty = self.gep_source_type().array(0);
        let step = |index: Value| {
            let (container, constant) = (ty, index.as_int());
            ty = container.member(constant.unwrap_or(0) as u64);
            match constant {
                Some(field) if container.is_struct() => {
                    GepStep::Bytes(module.offset_of(container, field as u64) as i64)
                }
                Some(count) => GepStep::Bytes(count.wrapping_mul(module.stride_of(ty) as i64)),
                None => GepStep::Scaled { index, size: module.stride_of(ty) as i64 },
            }
        };
        self.operands().skip(1).map(step).collect()
    }

    /// The bytes that a `getelementptr` adds, if they are constant.
    pub fn constant_offset(self, module: Module) -> Option<i64> {
        let bytes = |step| if let GepStep::Bytes(bytes) = step { Some(bytes) } else { None };
        self.gep_steps(module).into_iter().map(bytes).sum()
    }

    /// What a `getelementptr` points at.
    pub fn gep_result_type(self) -> Type {
        self.operands().skip(2).fold(self.gep_source_type(), |ty, index| ty.member(index.as_int().unwrap_or(0) as u64))
    }

    /// The pointer that a chain of `getelementptr` starts from.
    pub fn gep_base(self) -> Value {
        if self.op() == Op::Gep { self.operand(0).gep_base() } else { self }
    }

    /// The indices of an `extractvalue` or `insertvalue`.
    pub fn indices(self) -> Vec<u32> {
        unsafe { std::slice::from_raw_parts(LLVMGetIndices(self.0), LLVMGetNumIndices(self.0) as usize) }.to_vec()
    }

    /// The source of each lane of a shuffle.
    pub fn shuffle_mask(self) -> Vec<Option<u64>> {
        let lanes = 0..unsafe { LLVMGetNumMaskElements(self.0) };
        lanes.map(|lane| u64::try_from(unsafe { LLVMGetMaskValue(self.0, lane) }).ok()).collect()
    }

    pub fn incoming(self) -> Vec<(Value, Block)> {
        let source = |index: u32| Block(unsafe { LLVMGetIncomingBlock(self.0, index) });
        self.operands().zip((0..).map(source)).collect()
    }

    pub fn incoming_from(self, block: Block) -> Value {
        self.incoming().into_iter().find(|&(_, from)| from == block).expect("the block is a predecessor").0
    }

    pub fn add_incoming(self, mut value: Value, mut from: Block) {
        unsafe { LLVMAddIncoming(self.0, &mut value.0, &mut from.0, 1) }
    }

    pub fn set_incoming_block(self, index: usize, from: Block) {
        unsafe { adcc_set_incoming_block(self.0, index as u32, from.0) }
    }

    pub fn retain_incoming(self, keeps: impl Fn(Block) -> bool) {
        let dropped = self.incoming().into_iter().enumerate().rev().filter(|(_, (_, from))| !keeps(*from));
        dropped.for_each(|(index, _)| unsafe { adcc_remove_incoming(self.0, index as u32) });
    }

    /// Says that a two-way branch hardly ever goes its first way.
    pub fn expect_rarely(self) {
        unsafe { adcc_expect_rarely(self.0) }
    }

    pub fn successors(self) -> Vec<Block> {
        (0..unsafe { LLVMGetNumSuccessors(self.0) }).map(|at| Block(unsafe { LLVMGetSuccessor(self.0, at) })).collect()
    }

    pub fn set_successor(self, index: usize, block: Block) {
        unsafe { LLVMSetSuccessor(self.0, index as u32, block.0) }
    }

    /// The condition of a two-way branch.
    pub fn branch_condition(self) -> Option<Value> {
        (self.op() == Op::Br && self.operand_count() == 3).then(|| Value(unsafe { LLVMGetCondition(self.0) }))
    }

    pub fn as_block(self) -> Option<Block> {
        self.is(LLVMIsABasicBlock).then(|| Block(unsafe { LLVMValueAsBasicBlock(self.0) }))
    }

    pub fn is_call(self) -> bool {
        matches!(self.op(), Op::Call | Op::Invoke)
    }

    pub fn called_value(self) -> Value {
        Value(unsafe { LLVMGetCalledValue(self.0) })
    }

    /// The function that this value calls, if it is a direct call.
    pub fn callee(self) -> Option<Function> {
        if self.is_call() { self.called_value().as_function() } else { None }
    }

    pub fn calls(self, name: &str) -> bool {
        self.callee().is_some_and(|callee| callee.name() == name)
    }

    pub fn set_callee(self, callee: Function) {
        self.set_operand(self.operand_count() - 1, *callee);
        unsafe { LLVMSetInstructionCallConv(self.0, LLVMGetFunctionCallConv(callee.0.0)) }
    }

    pub fn call_type(self) -> Type {
        Type(unsafe { LLVMGetCalledFunctionType(self.0) })
    }

    pub fn arguments(self) -> Vec<Value> {
        self.operands().take(unsafe { LLVMGetNumArgOperands(self.0) } as usize).collect()
    }

    pub fn may_unwind(self) -> bool {
        unsafe { adcc_may_unwind(self.0) }
    }

    pub fn only_reads_argument(self, index: usize) -> bool {
        unsafe { adcc_only_reads_argument(self.0, index as u32) }
    }

    pub fn dereferenceable_bytes(self, index: usize) -> Option<u64> {
        Some(unsafe { adcc_dereferenceable_bytes(self.0, index as u32) }).filter(|&bytes| bytes > 0)
    }

    /// The type that a parameter receives a hidden copy of.
    pub fn by_value_type(self) -> Option<Type> {
        Some(unsafe { adcc_by_value_type(self.0) }).filter(|ty| !ty.is_null()).map(Type)
    }

    pub fn by_value_argument_type(self, index: usize) -> Option<Type> {
        Some(unsafe { adcc_by_value_argument_type(self.0, index as u32) }).filter(|ty| !ty.is_null()).map(Type)
    }

    /// A string attribute of a call.
    pub fn call_note(self, note: Note) -> Option<String> {
        let (key, index, mut length) = (note.spelling(), LLVMAttributeFunctionIndex, 0);
        let note = unsafe { LLVMGetCallSiteStringAttribute(self.0, index, key.as_ptr().cast(), key.len() as u32) };
        (!note.is_null())
            .then(|| borrowed_text(unsafe { LLVMGetStringAttributeValue(note, &mut length) }, length as usize))
    }

    pub fn set_call_note(self, note: Note, text: &str) {
        let key = note.spelling();
        unsafe { LLVMAddCallSiteAttribute(self.0, LLVMAttributeFunctionIndex, self.string_attribute(key, text)) }
    }

    pub(super) fn string_attribute(self, key: &str, text: &str) -> llvm_sys::prelude::LLVMAttributeRef {
        let (key_length, length) = (key.len() as u32, text.len() as u32);
        unsafe {
            LLVMCreateStringAttribute(self.context(), key.as_ptr().cast(), key_length, text.as_ptr().cast(), length)
        }
    }

    /// Declares that a call is a function of its arguments alone, which is safe to make anywhere.
    pub fn make_pure(self) -> Value {
        for name in ["memory", "nounwind", "willreturn"] {
            unsafe { LLVMAddCallSiteAttribute(self.0, LLVMAttributeFunctionIndex, self.enum_attribute(name)) };
        }
        self
    }

    pub fn keep_as_call(self) {
        unsafe { LLVMAddCallSiteAttribute(self.0, LLVMAttributeFunctionIndex, self.enum_attribute("noinline")) }
    }

    /// Removes what would keep a call as it is written.
    pub fn make_inlinable(self) {
        let noinline = super::function::attribute_kind("noinline");
        unsafe { LLVMRemoveCallSiteEnumAttribute(self.0, LLVMAttributeFunctionIndex, noinline) };
        if self.op() == Op::Call {
            unsafe { LLVMSetTailCall(self.0, 0) };
        }
    }

    pub(super) fn enum_attribute(self, name: &str) -> llvm_sys::prelude::LLVMAttributeRef {
        unsafe { LLVMCreateEnumAttribute(self.context(), super::function::attribute_kind(name), 0) }
    }

    /// Takes the attributes of the result and parameters of another function or call.
    pub fn copy_abi_attributes(self, from: Value) {
        unsafe { adcc_copy_abi_attributes(from.0, self.0) }
    }

    /// Erases the call, unless LLVM cannot inline it.
    pub fn inline(self) -> bool {
        unsafe { adcc_inline(self.0) }
    }

    /// Tests an indirect call's target, and returns the direct call made where it matches.
    pub fn promote(self, target: Function) -> Value {
        Value(unsafe { adcc_promote_call(self.0, target.0.0) })
    }

    pub fn into_invoke(self, pad: Block) -> Value {
        Value(unsafe { adcc_call_to_invoke(self.0, pad.0) })
    }

    pub fn into_call(self) -> Value {
        Value(unsafe { adcc_invoke_to_call(self.0) })
    }

    /// Inserts, before this call or invoke, one of the same kind. The caller erases this one.
    pub fn similar_call(self, ty: Type, callee: Value, arguments: &[Value]) -> Value {
        let builder = Builder::before(self);
        match self.op() {
            Op::Invoke => builder.invoke(ty, callee, arguments, self.successors()[0], self.successors()[1]),
            _ => builder.call_as(ty, callee, arguments),
        }
    }

    pub(super) fn metadata_kind(self, name: &str) -> u32 {
        unsafe { LLVMGetMDKindIDInContext(self.context(), name.as_ptr().cast(), name.len() as u32) }
    }

    pub fn tag(self, tag: Tag) -> Option<i64> {
        self.attached(tag)?.as_int()
    }

    pub fn set_tag(self, tag: Tag, number: i64) {
        self.attach(tag, Type(unsafe { LLVMInt64TypeInContext(self.context()) }).int(number));
    }

    pub fn remove_tag(self, tag: Tag) {
        if self.has_any_metadata() {
            self.remove_metadata(&tag.spelling());
        }
    }

    fn has_any_metadata(self) -> bool {
        self.is_instruction() && unsafe { LLVMHasMetadata(self.0) } != 0
    }

    pub fn attached(self, tag: Tag) -> Option<Value> {
        let find = || unsafe { LLVMGetMetadata(self.0, self.metadata_kind(&tag.spelling())) };
        Some(Value::nullable(self.has_any_metadata().then(find)?)?.operand(0))
    }

    pub fn attach(self, tag: Tag, constant: Value) {
        let context = self.context();
        unsafe {
            let node = LLVMMDNodeInContext2(context, &mut LLVMValueAsMetadata(constant.0), 1);
            LLVMSetMetadata(self.0, self.metadata_kind(&tag.spelling()), LLVMMetadataAsValue(context, node));
        }
    }

    pub fn has_metadata(self, name: &str) -> bool {
        !unsafe { LLVMGetMetadata(self.0, self.metadata_kind(name)) }.is_null()
    }

    pub fn remove_metadata(self, name: &str) {
        unsafe { LLVMSetMetadata(self.0, self.metadata_kind(name), std::ptr::null_mut()) }
    }

    /// Keeps the location alone.
    pub fn drop_metadata(self) {
        unsafe { adcc_drop_metadata(self.0) }
    }

    pub fn copy_location(self, from: Value) {
        unsafe { LLVMInstructionSetDebugLoc(self.0, LLVMInstructionGetDebugLoc(from.0)) }
    }
}
