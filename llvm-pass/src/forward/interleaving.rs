//! Lays the lanes of an array's shadow side by side, so that one vector access serves all of them.
//!
//! Such a shadow is k times as large, and every offset into it k times as far. It has one pointer for all lanes.
//! Shadow pointers that can meet form a *family*, which is interleaved if:
//! 1. each comes from one of the request's own allocations, or from a driver that can choose its layout;
//! 2. they are only offset, passed on, and used to load, store, copy or clear reals of one type.
//!
//! Any other family keeps an ordinary shadow for each lane, which is always right.

use super::Linear;
use super::signatures::Draft;
use crate::ir::{Builder, Function, GepStep, Map, Op, Real, Set, Tag, Type, Value};
use crate::runtime::Operation;

/// The functions that may be given a shadow, with its places among their arguments and those of the byte offsets.
/// The argument after each such place says whether the shadow is in the map.
const BULK_OPERATIONS: [(Operation, &[usize], &[usize]); 4] = [
    (Operation::Clear, &[2], &[4]),
    (Operation::Move, &[2, 5], &[7]),
    (Operation::PullFloat, &[2, 5], &[7, 9]),
    (Operation::PullDouble, &[2, 5], &[7, 9]),
];
const PULL_STRIDE: usize = 8;

fn bulk_operation(call: Value) -> Option<(&'static [usize], &'static [usize])> {
    BULK_OPERATIONS.iter().find(|row| call.performs(row.0)).map(|&(_, shadows, offsets)| (shadows, offsets))
}

fn is_fill(call: Value) -> bool {
    call.callee().is_some_and(|callee| callee.name().starts_with("llvm.memset."))
}

/// The arguments of a call that count bytes of its shadows.
fn byte_counts(call: Value) -> &'static [usize] {
    match bulk_operation(call) {
        Some((_, offsets)) => offsets,
        None if call.performs(Operation::ShadowNew) => &[1],
        None if call.performs(Operation::ShadowFree) => &[],
        None => &[2],
    }
}

/// A forest of families.
#[derive(Default)]
struct Families {
    parents: Map<Value, Value>,
    formats: Vec<(Value, Real)>,
    apart: Vec<Value>,
}

impl Families {
    fn root(&mut self, mut pointer: Value) -> Value {
        while let Some(&parent) = self.parents.get(&pointer) {
            self.parents.get(&parent).copied().inspect(|&above| _ = self.parents.insert(pointer, above));
            pointer = parent;
        }
        pointer
    }

    /// A null pointer belongs to any family.
    fn join(&mut self, one: Value, other: Value) {
        let (one, other) = (self.root(one), self.root(other));
        if one != other && !one.is_constant() && !other.is_constant() {
            self.parents.insert(one, other);
        }
    }

    fn allows_source(&mut self, draft: &Draft, pointer: Value, twins: &Set<Value>) -> bool {
        let (shadows, others): (Vec<Value>, Vec<Value>) = pointer.operands().partition(|at| at.ty().is_pointer());
        match pointer.op() {
            Op::Gep | Op::Phi | Op::Select => {
                shadows.iter().for_each(|&shadow| self.join(pointer, shadow));
                shadows.iter().all(|shadow| twins.contains(shadow) || shadow.is_zero())
                    && others.iter().all(|other| !twins.contains(other))
            }
            Op::Alloca => true,
            Op::Freeze => draft.received().any(|twin| twin == pointer),
            _ => {
                (pointer.performs(Operation::ShadowNew) || pointer.performs(Operation::Push))
                    && shadows[0] == draft.added[0]
            }
        }
    }

    fn allows_bulk_operation(&mut self, pointer: Value, call: Value, twins: &Set<Value>) -> bool {
        let Some((places, _)) = bulk_operation(call) else { return false };
        places.iter().for_each(|&place| self.join(pointer, call.operand(place)));
        let formats = [(Operation::PullFloat, Real::Single), (Operation::PullDouble, Real::Double)];
        let format = formats.into_iter().find(|&(pull, _)| call.performs(pull)).map(|(_, format)| format);
        self.formats.extend(format.map(|format| (pointer, format)));
        format.is_none_or(|format| call.operand(PULL_STRIDE).as_int() == Some(format.size() as i64))
            && places.iter().all(|&place| call.operand(place + 1).is_zero())
            && (1..call.arguments().len()).all(|at| places.contains(&at) || !twins.contains(&call.operand(at)))
    }

    fn allows_use(&mut self, pointer: Value, user: Value, twins: &Set<Value>) -> bool {
        let ty = match user.op() {
            Op::Gep | Op::Phi | Op::Select => return user.ty().is_pointer(),
            Op::Load => user.ty(),
            Op::Store => user.operand(0).ty(),
            _ if is_fill(user) || user.performs(Operation::ShadowFree) => return true,
            _ => return self.allows_bulk_operation(pointer, user, twins),
        };
        self.formats.extend(ty.real().map(|format| (pointer, format)));
        super::lanes::fits_vectors(ty) && [Tag::Shared, Tag::Adds].into_iter().all(|tag| user.tag(tag).is_none())
    }

    fn survey(&mut self, draft: &Draft, twins: &[Value], drafts: &Map<Function, &Draft>) {
        let all: Set<Value> = twins.iter().copied().collect();
        for &pointer in twins.iter().filter(|twin| twin.ty().is_pointer()) {
            let uses =
                pointer.users().into_iter().fold(true, |all_fit, user| self.allows_use(pointer, user, &all) & all_fit);
            if !(self.allows_source(draft, pointer, &all) && uses) {
                self.apart.push(pointer);
            }
        }
        for call in &draft.calls {
            let callee = drafts[&call.callee];
            let returned = call.twin.zip(callee.returned.map(|(_, twin)| twin));
            let passed = call.added[2..].iter().copied().zip(callee.added[2..].iter().copied());
            passed.chain(returned).for_each(|(one, other)| self.join(one, other));
        }
    }

    /// The roots of the families that cannot be interleaved.
    fn rejected(&mut self) -> Set<Value> {
        let mut known = Map::default();
        for (pointer, format) in std::mem::take(&mut self.formats) {
            if *known.entry(self.root(pointer)).or_insert(format) != format {
                self.apart.push(pointer);
            }
        }
        std::mem::take(&mut self.apart).into_iter().map(|pointer| self.root(pointer)).collect()
    }
}

fn stretched(address: Value, count: u64) -> Value {
    let builder = Builder::before(address);
    let step = |base: Value, step: GepStep| match step {
        GepStep::Bytes(bytes) => builder.offset(base, builder.module.i64(bytes.wrapping_mul(count as i64))),
        GepStep::Scaled { index, size } => {
            builder.element(builder.module.int(8).array(size as u64 * count), base, index)
        }
    };
    address.gep_steps(builder.module).into_iter().fold(address.operand(0), step)
}

fn multiply_operand(instruction: Value, index: usize, count: u64) {
    let (builder, operand) = (Builder::before(instruction), instruction.operand(index));
    instruction.set_operand(index, builder.binary(Op::Mul, operand, operand.ty().int(count as i64)));
}

/// Makes these pointers, and all that is done with them apart from loads and stores, serve all lanes.
fn interleave_pointers(draft: &mut Draft, pointers: &[Value], count: u64) {
    let is_push = |pointer: &&Value| pointer.performs(Operation::Push);
    let sites: Set<Value> = pointers.iter().filter(is_push).map(|push| push.operand(1)).collect();
    let is_pop = |(call, role): &(&Value, &Linear)| {
        matches!(role, Linear::Backward) && call.performs(Operation::Pop) && sites.contains(&call.operand(1))
    };
    let pops: Vec<Value> = draft.linear.iter().filter(is_pop).map(|(&pop, _)| pop).collect();
    let users = pointers.iter().flat_map(|pointer| pointer.users());
    let mut replaced = Map::default();
    for instruction in pointers.iter().copied().chain(users).chain(pops).collect::<crate::ir::OrderedSet<_>>() {
        match instruction.op() {
            Op::Load | Op::Store => _ = draft.interleaved.insert(instruction),
            Op::Gep => {
                replaced.insert(instruction, stretched(instruction, count));
                instruction.replace_uses(replaced[&instruction]);
            }
            op => {
                let sizes = if op == Op::Alloca {
                    &[0]
                } else if op == Op::Call {
                    byte_counts(instruction)
                } else {
                    &[]
                };
                sizes.iter().for_each(|&index| multiply_operand(instruction, index, count));
                draft.common.insert(instruction);
            }
        }
    }
    draft.retire(replaced);
}

/// The root comes first. Returns whether the shadows of its arguments are interleaved, which needs `may_choose`.
pub(super) fn interleave(drafts: &mut [Draft], count: u64, may_choose: bool) -> bool {
    let (mut families, twins) = (Families::default(), drafts.iter().map(Draft::twins).collect::<Vec<_>>());
    let by_function = drafts.iter().map(|draft| (draft.function, draft)).collect();
    drafts.iter().zip(&twins).for_each(|(draft, twins)| families.survey(draft, twins, &by_function));
    let given = drafts[0].added[2..].to_vec();
    match may_choose {
        true => given.windows(2).for_each(|pair| families.join(pair[0], pair[1])),
        false => families.apart.extend(&given),
    }
    let rejected = families.rejected();
    let mut is_chosen = |twin: &Value| twin.ty().is_pointer() && !rejected.contains(&families.root(*twin));
    for (draft, twins) in drafts.iter_mut().zip(twins) {
        interleave_pointers(draft, &twins.into_iter().filter(&mut is_chosen).collect::<Vec<_>>(), count);
    }
    given.first().is_some_and(is_chosen)
}

/// The vector access that stands for an interleaved load, or for a store of `stored`.
pub(super) fn access(builder: &Builder, scalar: Value, ty: Type, stored: Option<Value>) -> Value {
    let made =
        stored.map_or_else(|| builder.load(ty, scalar.operand(0)), |lanes| builder.store(lanes, scalar.operand(1)));
    made.set_alignment(scalar.alignment());
    scalar.tag(Tag::MemoryClass).inspect(|&class| made.set_tag(Tag::MemoryClass, class));
    made
}
