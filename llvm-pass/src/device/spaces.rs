//! Moves a flattened kernel from the host's single address space to those of AMDGPU or SPIR-V.
//!
//! A pointer takes the space of what it points into. Only one that is stored, or could point into two, is generic.

use super::accesses::{is_fill, is_transfer};
use crate::ir::{Builder, Function, Map, Module, Op, Value};

pub struct Spaces {
    pub private: u32,
    pub constant: u32,
    pub generic: u32,
}

pub const GLOBAL: u32 = 1;

impl Spaces {
    /// `None` if all are null, or not yet known.
    fn join(&self, pointers: impl Iterator<Item = Value>, known: &Map<Value, u32>) -> Option<u32> {
        let spaces = pointers.filter_map(|pointer| known.get(&pointer).copied());
        spaces.reduce(|one, other| if one == other { one } else { self.generic })
    }

    fn infer(&self, kernel: Function, pointers: &[Value]) -> Map<Value, u32> {
        let mut known: Map<Value, u32> = kernel.parameters().into_iter().map(|parameter| (parameter, GLOBAL)).collect();
        known.retain(|parameter, _| parameter.ty().is_pointer());
        known.extend(kernel.module().globals().into_iter().map(|constant| (constant, self.constant)));
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &pointer in pointers {
                let space = match pointer.op() {
                    Op::Alloca => Some(self.private),
                    Op::Gep | Op::Freeze | Op::Phi | Op::Select => self.join(pointer.operands(), &known),
                    _ => Some(self.generic),
                };
                changed |= space.is_some_and(|space| known.insert(pointer, space) != Some(space));
            }
        }
        known
    }

    fn convert_operand(user: Value, index: usize, space: u32) {
        let (operand, ty) = (user.operand(index), user.function().module().pointer_in(space));
        if operand.ty() == ty {
            return;
        }
        let converted = match operand {
            _ if operand.is_undefined() => ty.poison(),
            _ if operand.is_zero() => ty.zero(),
            _ if user.op() != Op::Phi => Builder::before(user).cast(Op::AddrSpaceCast, operand, ty),
            // A phi must agree with itself about a predecessor that it lists twice.
            _ => match user.incoming() {
                sources if let Some(&(same, _)) = sources[..index].iter().find(|it| it.1 == sources[index].1) => same,
                sources => Builder::before(sources[index].1.terminator()).cast(Op::AddrSpaceCast, operand, ty),
            },
        };
        user.set_operand(index, converted);
    }

    /// The kernels' pointer parameters are already global ones.
    pub fn assign(&self, module: Module, kernels: &[Function]) {
        module.globals().into_iter().for_each(Value::expand_constant_users);
        module.globals().into_iter().for_each(|constant| constant.set_type(module.pointer_in(self.constant)));
        kernels.iter().for_each(|&kernel| self.assign_in(kernel));
    }

    fn assign_in(&self, kernel: Function) {
        let module = kernel.module();
        let instructions = kernel.instructions();
        let pointers: Vec<Value> = instructions.iter().copied().filter(|value| value.ty().is_pointer()).collect();
        let known = self.infer(kernel, &pointers);
        for pointer in pointers {
            pointer.set_type(module.pointer_in(known.get(&pointer).copied().unwrap_or(self.generic)));
        }
        for user in instructions {
            let count = if user.is_call() { user.arguments().len() } else { user.operand_count() };
            for index in (0..count).filter(|&index| user.operand(index).ty().is_pointer()) {
                let own = known.get(&user.operand(index)).copied();
                let space = match (user.op(), index) {
                    (Op::Gep | Op::Freeze | Op::Phi | Op::Select, _) => Some(user.ty().address_space()),
                    (Op::Load | Op::AtomicRmw | Op::CmpXchg, 0) | (Op::Store, 1) | (Op::Call, _) => own,
                    (Op::ICmp, _) => self
                        .join(user.operands(), &known)
                        .filter(|_| index == 0)
                        .or(Some(user.operand(0).ty().address_space())),
                    (Op::PtrToInt, _) if self.private == 0 => own,
                    _ => None,
                };
                Self::convert_operand(user, index, space.unwrap_or(self.generic));
            }
            if is_fill(user) || is_transfer(user) {
                let name = user.called_value().name().split('.').take(2).collect::<Vec<_>>().join(".");
                let overloads: Vec<_> = [0, 1, 2]
                    .into_iter()
                    .filter(|&at| at != 1 || is_transfer(user))
                    .map(|at| user.operand(at).ty())
                    .collect();
                Builder::before(user)
                    .call(module.intrinsic(&name, &overloads), &user.arguments())
                    .copy_abi_attributes(user);
                user.erase();
            }
        }
    }
}
