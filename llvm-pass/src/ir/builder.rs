//! Making instructions.

use super::shim::adcc_as_instruction;
use super::{Block, Flags, Function, Map, Module, NO_NAME, Op, Type, Value};
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMIntPredicate::*, LLVMRealPredicate::*};

pub struct Builder {
    pub(super) raw: LLVMBuilderRef,
    pub module: Module,
}

#[derive(Clone, Copy)]
pub enum IntTest {
    Equal,
    Unequal,
    Below,
    Less,
}

/// Each is false if an operand is NaN, unless it allows for `Unordered` ones.
#[derive(Clone, Copy)]
pub enum FloatTest {
    Equal = 1,
    Greater = 2,
    AtLeast = 3,
    Less = 4,
    Unordered = 8,
    EqualOrUnordered = 9,
}

impl Builder {
    pub fn at_end(block: Block) -> Builder {
        let module = block.function().module();
        let builder = Builder { raw: unsafe { LLVMCreateBuilderInContext(module.context()) }, module };
        builder.move_to(block);
        builder
    }

    /// Builds before an instruction, with its location.
    pub fn before(instruction: Value) -> Builder {
        let builder = Builder::at_end(instruction.block());
        unsafe { LLVMPositionBuilderBefore(builder.raw, instruction.0) };
        builder.locate(instruction);
        builder
    }

    /// Builds at the first point where a value is known. The normal edge of an invoke must be its own.
    pub fn after(value: Value) -> Builder {
        let next = match value.op() {
            _ if value.is_parameter() => return Builder::before(value.function().entry().first()),
            Op::Phi | Op::LandingPad => value.block().first_ordinary(),
            Op::Invoke => value.successors()[0].first_ordinary(),
            _ => value.next().expect("a terminator follows"),
        };
        let builder = Builder::before(next);
        builder.locate(value);
        builder
    }

    pub fn move_to(&self, block: Block) {
        unsafe { LLVMPositionBuilderAtEnd(self.raw, block.0) }
    }

    pub fn move_before(&self, instruction: Value) {
        unsafe { LLVMPositionBuilderBefore(self.raw, instruction.0) }
    }

    /// Gives what is built next the location of an instruction.
    pub fn locate(&self, instruction: Value) {
        unsafe { LLVMSetCurrentDebugLocation2(self.raw, LLVMInstructionGetDebugLoc(instruction.0)) }
    }

    pub fn block(&self) -> Block {
        Block(unsafe { LLVMGetInsertBlock(self.raw) })
    }

    /// Runs `build`, and returns with its result the instructions that it put here.
    pub fn recording<T>(&self, build: impl FnOnce() -> T) -> (T, Vec<Value>) {
        let nothing = self.module.int(1).poison();
        let (start, result, end) = (self.freeze(nothing), build(), self.freeze(nothing));
        let built = std::iter::successors(start.next(), |at| at.next()).take_while(|&at| at != end).collect();
        [start, end].into_iter().for_each(Value::erase);
        (result, built)
    }

    /// A copy of an instruction or constant expression, with the same operands.
    pub fn copy(&self, original: Value) -> Value {
        let is_instruction = original.is_instruction();
        let copy = Value(unsafe {
            if is_instruction { LLVMInstructionClone(original.0) } else { adcc_as_instruction(original.0) }
        });
        unsafe { LLVMInsertIntoBuilder(self.raw, copy.0) };
        if is_instruction {
            copy.copy_location(original);
            copy.label_after("", original);
        }
        copy
    }

    pub fn copy_with(&self, original: Value, mut map: impl FnMut(Value) -> Value) -> Value {
        let operands: Vec<Value> = original.operands().map(&mut map).collect();
        let copy = self.copy(original);
        operands.into_iter().enumerate().for_each(|(index, operand)| copy.set_operand(index, operand));
        copy
    }

    pub fn binary(&self, op: Op, left: Value, right: Value) -> Value {
        Value(unsafe { LLVMBuildBinOp(self.raw, op.to_llvm(), left.0, right.0, NO_NAME) })
    }

    /// Arithmetic on derivatives, whose sums may be reordered.
    pub fn loose(&self, op: Op, left: Value, right: Value) -> Value {
        self.binary(op, left, right).with_flags(if op == Op::FMul { Flags::SCALING } else { Flags::DERIVATIVE })
    }

    pub fn negate(&self, value: Value) -> Value {
        Value(unsafe { LLVMBuildFNeg(self.raw, value.0, NO_NAME) })
    }

    pub fn not(&self, value: Value) -> Value {
        Value(unsafe { LLVMBuildNot(self.raw, value.0, NO_NAME) })
    }

    pub fn cast(&self, op: Op, value: Value, to: Type) -> Value {
        Value(unsafe { LLVMBuildCast(self.raw, op.to_llvm(), value.0, to.0, NO_NAME) })
    }

    pub fn bitcast(&self, value: Value, to: Type) -> Value {
        let cast = self.cast(Op::BitCast, value, to);
        // LLVM's builder alone cannot regroup the lanes of a constant.
        if cast.is_constant() { Value(unsafe { super::shim::adcc_fold(cast.0, self.module.0) }) } else { cast }
    }

    pub fn resize_real(&self, value: Value, to: Type) -> Value {
        Value(unsafe { LLVMBuildFPCast(self.raw, value.0, to.0, NO_NAME) })
    }

    pub fn resize_int(&self, value: Value, to: Type, signed: bool) -> Value {
        Value(unsafe { LLVMBuildIntCast2(self.raw, value.0, to.0, signed.into(), NO_NAME) })
    }

    pub fn compare(&self, test: IntTest, left: Value, right: Value) -> Value {
        let predicate = match test {
            IntTest::Equal => LLVMIntEQ,
            IntTest::Unequal => LLVMIntNE,
            IntTest::Below => LLVMIntULT,
            IntTest::Less => LLVMIntSLT,
        };
        Value(unsafe { LLVMBuildICmp(self.raw, predicate, left.0, right.0, NO_NAME) })
    }

    pub fn is_zero(&self, value: Value) -> Value {
        if value.ty().is_real() {
            self.compare_reals(FloatTest::Equal as u32, value, value.ty().zero())
        } else {
            self.compare(IntTest::Equal, value, value.ty().zero())
        }
    }

    /// Whether any bit is set, in any lane.
    pub fn any(&self, value: Value) -> Value {
        let bits = self.module.bits_of(value.ty());
        let whole = self.module.int(bits.int_bits() * bits.count() as u32);
        let value = if value.ty().is_pointer() { self.cast(Op::PtrToInt, value, whole) } else { value };
        self.compare(IntTest::Unequal, self.bitcast(value, whole), whole.zero())
    }

    /// An `fcmp` with a predicate as LLVM numbers it, in the low four bits.
    pub fn compare_reals(&self, predicate: u32, left: Value, right: Value) -> Value {
        #[rustfmt::skip]
        let predicates = [
            LLVMRealPredicateFalse, LLVMRealOEQ, LLVMRealOGT, LLVMRealOGE, LLVMRealOLT, LLVMRealOLE, LLVMRealONE,
            LLVMRealORD, LLVMRealUNO, LLVMRealUEQ, LLVMRealUGT, LLVMRealUGE, LLVMRealULT, LLVMRealULE, LLVMRealUNE,
            LLVMRealPredicateTrue,
        ];
        Value(unsafe {
            LLVMBuildFCmp(self.raw, predicates[predicate as usize % predicates.len()], left.0, right.0, NO_NAME)
        })
    }

    /// Whether two ranges of addresses, each a start and an end, have no byte in common.
    pub fn are_apart(&self, one: [Value; 2], other: [Value; 2]) -> Value {
        let meet = [(one, other), (other, one)].map(|([start, _], [_, end])| self.compare(IntTest::Below, start, end));
        self.not(self.binary(Op::And, meet[0], meet[1]))
    }

    pub fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        Value(unsafe { LLVMBuildSelect(self.raw, condition.0, then.0, otherwise.0, NO_NAME) })
    }

    pub fn freeze(&self, value: Value) -> Value {
        Value(unsafe { LLVMBuildFreeze(self.raw, value.0, NO_NAME) })
    }

    pub fn phi(&self, ty: Type) -> Value {
        Value(unsafe { LLVMBuildPhi(self.raw, ty.0, NO_NAME) })
    }

    /// A stack slot in the function's entry block.
    pub fn slot(&self, ty: Type) -> Value {
        let entry = self.block().function().entry();
        let builder = Builder::at_end(entry);
        unsafe {
            LLVMPositionBuilder(builder.raw, entry.0, LLVMGetFirstInstruction(entry.0));
            Value(LLVMBuildAlloca(builder.raw, ty.0, NO_NAME))
        }
    }

    pub fn allocated_bytes(&self, slot: Value) -> Value {
        let count = self.resize_int(slot.operand(0), self.module.int(64), false);
        self.binary(Op::Mul, count, self.module.i64(self.module.stride_of(slot.allocated_type()) as i64))
    }

    pub fn member_address(&self, record: Value, ty: Type, index: u64) -> Value {
        self.offset(record, self.module.i64(self.module.offset_of(ty, index) as i64))
    }

    pub fn load(&self, ty: Type, address: Value) -> Value {
        Value(unsafe { LLVMBuildLoad2(self.raw, ty.0, address.0, NO_NAME) })
    }

    pub fn store(&self, value: Value, address: Value) -> Value {
        Value(unsafe { LLVMBuildStore(self.raw, value.0, address.0) })
    }

    /// The address of an element of an array.
    pub fn element(&self, ty: Type, array: Value, mut index: Value) -> Value {
        Value(unsafe { LLVMBuildGEP2(self.raw, ty.0, array.0, &mut index.0, 1, NO_NAME) })
    }

    pub fn offset(&self, address: Value, bytes: Value) -> Value {
        if bytes.is_zero() { address } else { self.element(self.module.int(8), address, bytes) }
    }

    pub fn address_bits(&self, pointer: Value) -> Value {
        self.cast(Op::PtrToInt, pointer, self.module.int(64))
    }

    pub fn clear(&self, address: Value, bytes: Value) -> Value {
        Value(unsafe { LLVMBuildMemSet(self.raw, address.0, self.module.int(8).zero().0, bytes.0, 1) })
    }

    pub fn copy_bytes(&self, to: Value, from: Value, bytes: Value) -> Value {
        Value(unsafe { LLVMBuildMemCpy(self.raw, to.0, 1, from.0, 1, bytes.0) })
    }

    /// A member of an aggregate, or a lane of a vector.
    pub fn extract(&self, from: Value, index: u64) -> Value {
        if from.ty().is_vector() {
            return self.extract_lane(from, self.module.i64(index as i64));
        }
        Value(unsafe { LLVMBuildExtractValue(self.raw, from.0, index as u32, NO_NAME) })
    }

    pub fn insert(&self, into: Value, member: Value, index: u64) -> Value {
        if into.ty().is_vector() {
            return self.insert_lane(into, member, self.module.i64(index as i64));
        }
        Value(unsafe { LLVMBuildInsertValue(self.raw, into.0, member.0, index as u32, NO_NAME) })
    }

    /// An aggregate or vector with these members.
    pub fn assemble(&self, ty: Type, members: impl IntoIterator<Item = Value>) -> Value {
        members.into_iter().zip(0..).fold(ty.zero(), |whole, (member, index)| self.insert(whole, member, index))
    }

    pub fn extract_lane(&self, vector: Value, lane: Value) -> Value {
        Value(unsafe { LLVMBuildExtractElement(self.raw, vector.0, lane.0, NO_NAME) })
    }

    pub fn insert_lane(&self, vector: Value, value: Value, lane: Value) -> Value {
        Value(unsafe { LLVMBuildInsertElement(self.raw, vector.0, value.0, lane.0, NO_NAME) })
    }

    pub fn shuffle(&self, first: Value, second: Value, mask: &[u64]) -> Value {
        let mut lanes: Vec<_> = mask.iter().map(|&lane| self.module.i32(lane as i64).0).collect();
        let mask = unsafe { LLVMConstVector(lanes.as_mut_ptr(), lanes.len() as u32) };
        Value(unsafe { LLVMBuildShuffleVector(self.raw, first.0, second.0, mask, NO_NAME) })
    }

    pub fn call(&self, function: Function, arguments: &[Value]) -> Value {
        let call = self.call_as(function.global_type(), *function, arguments);
        call.set_callee(function);
        call
    }

    pub fn call_as(&self, ty: Type, callee: Value, arguments: &[Value]) -> Value {
        let (start, count) = (arguments.as_ptr() as *mut _, arguments.len() as u32);
        Value(unsafe { LLVMBuildCall2(self.raw, ty.0, callee.0, start, count, NO_NAME) })
    }

    /// Calls an external function, declaring it with the types given here.
    pub fn call_named(&self, name: &str, result: Type, arguments: &[Value]) -> Value {
        let ty = result.function(&arguments.iter().map(|argument| argument.ty()).collect::<Vec<_>>());
        self.call_as(ty, *self.module.declare(name, ty), arguments)
    }

    pub fn invoke(&self, ty: Type, callee: Value, arguments: &[Value], normal: Block, pad: Block) -> Value {
        let (start, count) = (arguments.as_ptr() as *mut _, arguments.len() as u32);
        Value(unsafe { LLVMBuildInvoke2(self.raw, ty.0, callee.0, start, count, normal.0, pad.0, NO_NAME) })
    }

    /// A landing pad that catches nothing.
    pub fn cleanup_pad(&self, personality: Function) -> Value {
        let ty = self.module.structure(&[self.module.pointer(), self.module.int(32)]);
        let pad = unsafe { LLVMBuildLandingPad(self.raw, ty.0, personality.0.0, 0, NO_NAME) };
        unsafe { LLVMSetCleanup(pad, 1) };
        Value(pad)
    }

    pub fn resume(&self, exception: Value) {
        unsafe { LLVMBuildResume(self.raw, exception.0) };
    }

    pub fn jump(&self, to: Block) -> Value {
        Value(unsafe { LLVMBuildBr(self.raw, to.0) })
    }

    pub fn branch(&self, condition: Value, then: Block, otherwise: Block) -> Value {
        Value(unsafe { LLVMBuildCondBr(self.raw, condition.0, then.0, otherwise.0) })
    }

    /// Goes to the block that `index` numbers. An `i1` numbers two.
    pub fn dispatch(&self, index: Value, targets: &[Block]) {
        if let [only] = targets {
            self.jump(*only);
        } else if index.ty().int_bits() == 1 {
            self.branch(index, targets[1], targets[0]);
        } else {
            let switch = unsafe { LLVMBuildSwitch(self.raw, index.0, targets[0].0, targets.len() as u32) };
            for (number, target) in targets.iter().enumerate().skip(1) {
                unsafe { LLVMAddCase(switch, index.ty().int(number as i64).0, target.0) };
            }
        }
    }

    /// Returns the value, or nothing if it is `None` or void.
    pub fn ret(&self, value: Option<Value>) -> Value {
        Value(match value.filter(|value| !value.ty().is_void()) {
            Some(value) => unsafe { LLVMBuildRet(self.raw, value.0) },
            None => unsafe { LLVMBuildRetVoid(self.raw) },
        })
    }

    pub fn unreachable(&self) {
        unsafe { LLVMBuildUnreachable(self.raw) };
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}

pub fn types_of(values: &[Value]) -> Vec<Type> {
    values.iter().map(|value| value.ty()).collect()
}

pub fn block_of(copies: &Map<Value, Value>, block: Block) -> Block {
    copies[&block.as_value()].as_block().expect("a block's copy is a block")
}

/// Copies blocks into a function, with the instructions that pass the filter. `copies` maps values and blocks to their
/// copies; what it does not hold is used as it is.
pub fn copy_blocks(blocks: &[Block], into: Function, copies: &mut Map<Value, Value>, filter: impl Fn(Value) -> bool) {
    let mut made = Vec::new();
    for &block in blocks {
        let builder = Builder::at_end(into.add_block());
        copies.insert(block.as_value(), builder.block().as_value());
        for instruction in block.instructions().into_iter().filter(|&instruction| filter(instruction)) {
            made.push(builder.copy(instruction));
            copies.insert(instruction, made[made.len() - 1]);
        }
    }
    for copy in made {
        for (index, operand) in copy.operands().enumerate() {
            copies.get(&operand).inspect(|&&operand| copy.set_operand(index, operand));
        }
        for (index, (_, source)) in
            if copy.op() == Op::Phi { copy.incoming() } else { Vec::new() }.into_iter().enumerate()
        {
            copies
                .get(&source.as_value())
                .and_then(|source| source.as_block())
                .inspect(|&source| copy.set_incoming_block(index, source));
        }
    }
}
