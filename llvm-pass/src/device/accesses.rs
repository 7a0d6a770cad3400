//! Which memory a flattened function reads and writes, and how that depends on the index of its thread.

use crate::ir::{Cfg, Function, GepStep, Limits, Module, Op, OrderedSet, Value};

/// Where a pointer may come from: parameters, variables, and pointers that were loaded or made from integers.
pub fn roots(pointer: Value) -> Vec<Value> {
    let (mut seen, mut found, mut next) = (OrderedSet::from_iter([pointer]), Vec::new(), 0);
    while let Some(&value) = seen.get_index(next) {
        match value.op() {
            Op::Gep | Op::AddrSpaceCast | Op::Freeze => _ = seen.insert(value.operand(0)),
            Op::Phi => seen.extend(value.operands()),
            Op::Select => seen.extend(value.operands().skip(1)),
            _ if value.is_zero() || value.is_undefined() => {}
            _ => found.push(value),
        }
        next += 1;
    }
    found
}

#[derive(Clone, Copy)]
pub struct Access {
    pub instruction: Value,
    pub address: Value,
    /// An integer.
    pub bytes: Value,
    pub reads: bool,
    pub writes: bool,
}

pub fn is_transfer(call: Value) -> bool {
    call.callee()
        .is_some_and(|callee| ["llvm.memcpy.", "llvm.memmove."].iter().any(|name| callee.name().starts_with(name)))
}

pub fn is_fill(call: Value) -> bool {
    call.callee().is_some_and(|callee| callee.name().starts_with("llvm.memset."))
}

pub fn accesses(function: Function) -> Vec<Access> {
    let (module, mut found) = (function.module(), Vec::new());
    for instruction in function.instructions() {
        let size = |value: Value| module.i64(module.size_of(value.ty()) as i64);
        let mut add = |address: usize, bytes: Value, reads: bool, writes: bool| {
            found.push(Access { instruction, address: instruction.operand(address), bytes, reads, writes })
        };
        match instruction.op() {
            Op::Load => add(0, size(instruction), true, false),
            Op::Store => add(1, size(instruction.operand(0)), false, true),
            Op::AtomicRmw | Op::CmpXchg => add(0, size(instruction.operand(1)), true, true),
            Op::Call if is_fill(instruction) => add(0, instruction.operand(2), false, true),
            Op::Call if is_transfer(instruction) => {
                add(0, instruction.operand(2), false, true);
                add(1, instruction.operand(2), true, false);
            }
            _ => {}
        }
    }
    found
}

/// Whether the program keeps a pointer where `roots` cannot see it.
pub fn escapes(pointer: Value) -> bool {
    let (mut seen, mut next) = (OrderedSet::from_iter([pointer]), 0);
    while let Some(&value) = seen.get_index(next) {
        for user in value.users() {
            match user.op() {
                Op::Gep | Op::AddrSpaceCast | Op::Freeze | Op::Phi | Op::Select => _ = seen.insert(user),
                Op::Load | Op::ICmp => {}
                Op::Store if user.operand(0) != value => {}
                Op::AtomicRmw | Op::CmpXchg if user.operands().skip(1).all(|operand| operand != value) => {}
                Op::Call if is_fill(user) || is_transfer(user) => {}
                _ => return true,
            }
        }
        next += 1;
    }
    false
}

/// The numbers from `stride * index + first` to `stride * index + last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub stride: i64,
    pub first: i64,
    pub last: i64,
}

/// Larger offsets only mean that nothing is known.
const LARGEST_OFFSET: i64 = 1 << 28;
const DEEPEST_EXPRESSION: usize = 12;

impl Window {
    fn new(stride: i64, one: i64, other: i64) -> Option<Window> {
        let is_small = [stride, one, other].iter().all(|number| (-LARGEST_OFFSET..LARGEST_OFFSET).contains(number));
        is_small.then_some(Window { stride, first: one.min(other), last: one.max(other) })
    }

    fn plus(self, other: Window) -> Option<Window> {
        Window::new(self.stride + other.stride, self.first + other.first, self.last + other.last)
    }

    fn times(self, factor: i64) -> Option<Window> {
        Window::new(self.stride.checked_mul(factor)?, self.first.checked_mul(factor)?, self.last.checked_mul(factor)?)
    }

    pub fn join(self, other: Window) -> Option<Window> {
        let joined = Window::new(self.stride, self.first.min(other.first), self.last.max(other.last));
        joined.filter(|_| self.stride == other.stride)
    }

    /// Whether no two indices have a number in common.
    pub fn is_own(self) -> bool {
        self.last - self.first < self.stride
    }
}

/// Finds the windows of addresses. The index is never negative, and fits its type as a signed number.
pub struct Windows<'a> {
    module: Module,
    limits: Limits,
    cfg: Cfg,
    is_index: &'a dyn Fn(Value) -> bool,
}

impl<'a> Windows<'a> {
    pub fn new(function: Function, is_index: &'a dyn Fn(Value) -> bool) -> Windows<'a> {
        Windows { module: function.module(), limits: Limits::new(function), cfg: Cfg::new(function), is_index }
    }

    fn of_arithmetic(&self, value: Value, at: Value, depth: usize) -> Option<Window> {
        let operand = |index: usize| self.of_integer(value.operand(index), at, depth.checked_sub(1)?);
        // An address is taken modulo 2^64 too.
        let is_exact = || value.ty().int_bits() == 64 || value.has_no_signed_wrap();
        match value.op() {
            Op::Or if value.is_disjoint_or() => operand(0)?.plus(operand(1)?),
            Op::Add if is_exact() => operand(0)?.plus(operand(1)?),
            Op::Sub if is_exact() => operand(0)?.plus(operand(1)?.times(-1)?),
            Op::Mul if is_exact() => operand(0)?.times(value.operand(1).as_int()?),
            Op::Shl if is_exact() => {
                operand(0)?.times(1 << value.operand(1).as_int().filter(|bits| (0..32).contains(bits))?)
            }
            Op::SExt => operand(0),
            Op::ZExt => operand(0).filter(|window| window.stride >= 0 && window.first >= 0),
            _ => None,
        }
    }

    fn of_integer(&self, value: Value, at: Value, depth: usize) -> Option<Window> {
        if (self.is_index)(value) {
            return Window::new(1, 0, 0);
        }
        let bounded = || {
            let [least, most] =
                (value.ty().is_int() && value.ty().int_bits() <= 64).then(|| self.limits.bounds_at(value, at))?;
            Window::new(0, least, most)
        };
        Some(value)
            .filter(|value| value.is_instruction())
            .and_then(|value| self.of_arithmetic(value, at, depth))
            .or_else(bounded)
    }

    fn of_address(&self, address: Value, root: Value, at: Value) -> Option<Window> {
        match address.op() {
            _ if address == root => Window::new(0, 0, 0),
            Op::AddrSpaceCast => self.of_address(address.operand(0), root, at),
            Op::Gep => address.gep_steps(self.module).into_iter().try_fold(
                self.of_address(address.operand(0), root, at)?,
                |sum, step| {
                    sum.plus(match step {
                        GepStep::Bytes(bytes) => Window::new(0, bytes, bytes)?,
                        GepStep::Scaled { index, size } => {
                            self.of_integer(index, at, DEEPEST_EXPRESSION)?.times(size)?
                        }
                    })
                },
            ),
            _ => None,
        }
    }

    /// The bytes after `root` that an access may touch.
    pub fn of(&self, access: &Access, root: Value) -> Option<Window> {
        let bytes = self
            .of_integer(access.bytes, access.instruction, 0)
            .filter(|bytes| bytes.stride == 0 && bytes.first >= 0)?;
        let window = self.of_address(access.address, root, access.instruction)?;
        window.plus(Window::new(0, 0, (bytes.last - 1).max(0))?).filter(|window| window.stride >= 0)
    }

    /// Its window, if every run that returns touches all of it.
    pub fn certain(&self, access: &Access, root: Value) -> Option<Window> {
        let mut ends = self.cfg.live_blocks().filter(|block| block.terminator().op() == Op::Ret);
        let always_runs = ends.all(|end| self.cfg.dominates(access.instruction.block(), end));
        self.of(access, root)
            .filter(|window| always_runs && access.bytes.as_int() == Some(window.last - window.first + 1))
    }

    /// The window of several accesses.
    pub fn of_all(&self, accesses: &[Access], root: Value) -> Option<Window> {
        accesses.iter().map(|access| self.of(access, root)).reduce(|all, next| all?.join(next?))?
    }
}
