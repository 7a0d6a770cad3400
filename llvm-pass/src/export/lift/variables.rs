//! Gives a variable to each value that has a statement.
//!
//! A phi shares its variable with the values that flow into it, wherever their lifetimes do not overlap. What is left
//! is copied on the edge. A parameter keeps its own.

use super::placement::Placement;
use crate::export::tree::{Ty, Variable, VariableId};
use crate::ir::{Block, Cfg, Function, GepStep, Map, Module, Note, Op, OrderedMap, OrderedSet, Set, Type, Value};

/// These keep the work linear: the values that one variable may hold, and the pointers searched for a pointee.
const LARGEST_SHARE: usize = 48;
const WIDEST_SEARCH: usize = 200;

pub struct Variables {
    pub list: Vec<Variable>,
    pub ids: Map<Value, VariableId>,
}

/// Where each value is read. A position counts the statements of a block, and its edges come last.
struct Lifetimes {
    positions: Map<Value, usize>,
    last_reads: Map<Value, Map<Block, usize>>,
    live_out: Map<Value, Set<Block>>,
}

impl Lifetimes {
    fn new(cfg: &Cfg, placement: &Placement) -> Lifetimes {
        let (mut positions, mut last_reads) = (Map::default(), Map::<Value, Map<Block, usize>>::default());
        for &block in &cfg.blocks {
            let mut read = |values: Vec<Value>, position: usize| {
                let mut leaves = Vec::new();
                values.into_iter().for_each(|value| placement.leaves(value, &mut leaves));
                leaves.into_iter().for_each(|leaf| _ = last_reads.entry(leaf).or_default().insert(block, position));
            };
            for (at, position) in block.instructions().into_iter().zip(1..) {
                positions.insert(at, if at.op() == Op::Phi { 0 } else { position });
                if at.op() != Op::Phi && !placement.is_inlined(at) {
                    read(at.operands().collect(), position);
                }
            }
            let phis = block.successors().into_iter().flat_map(Block::phis);
            read(phis.map(|phi| phi.incoming_from(block)).collect(), usize::MAX);
        }
        Lifetimes { positions, last_reads, live_out: Map::default() }
    }

    /// Whether `value` is still needed where `other` is set.
    fn outlives(&mut self, value: Value, other: Value, cfg: &Cfg) -> bool {
        let (home, block, position) = (value.block(), other.block(), self.positions[&other]);
        if !cfg.dominates(home, block) || home == block && self.positions[&value] > position {
            return false;
        }
        let reads = self.last_reads.entry(value).or_default();
        let live_out = self.live_out.entry(value).or_insert_with(|| {
            let (mut pending, mut found): (Vec<Block>, _) = (reads.keys().copied().collect(), Set::default());
            while let Some(block) = pending.pop() {
                pending
                    .extend(block.predecessors().into_iter().filter(|&before| block != home && found.insert(before)));
            }
            found
        });
        live_out.contains(&block) || reads.get(&block).is_some_and(|&read| read > position)
    }
}

/// The first scalar in a type.
fn innermost(ty: Type) -> Type {
    if (ty.is_aggregate() || ty.is_vector()) && ty.count() > 0 { innermost(ty.member(0)) } else { ty }
}

/// The type that is most often loaded or stored through these pointers and those made from them, or `Void`.
pub fn pointee_of(pointers: &[Value]) -> Ty {
    let (mut seen, mut votes) = (OrderedSet::from_iter(pointers.iter().copied()), OrderedMap::<Ty, usize>::default());
    let mut next = 0;
    while let Some(&pointer) = seen.get_index(next).filter(|_| next < WIDEST_SEARCH) {
        for user in pointer.users().into_iter().take(WIDEST_SEARCH) {
            match user.op() {
                Op::Load => *votes.entry(Ty::of(user.ty())).or_default() += 1,
                Op::Store if user.operand(1) == pointer => *votes.entry(Ty::of(user.operand(0).ty())).or_default() += 1,
                Op::Gep | Op::Phi | Op::Select => _ = seen.insert(user),
                Op::Call if let Some(callee) = user.callee().filter(|callee| callee.note(Note::Runtime).is_none()) => {
                    let passed = user.arguments().into_iter().zip(callee.parameters());
                    seen.extend(passed.filter(|&(argument, _)| argument == pointer).map(|(_, parameter)| parameter));
                }
                _ => {}
            }
        }
        next += 1;
    }
    let best =
        votes.into_iter().rev().filter(|(ty, _)| !matches!(ty, Ty::Record(_) | Ty::Bool)).max_by_key(|vote| vote.1);
    best.map_or(Ty::Void, |(ty, _)| ty)
}

/// Whether nothing is written through these pointers or those made from them, and none of them is kept.
pub fn is_only_read(pointers: &[Value]) -> bool {
    let (mut seen, mut next) = (OrderedSet::from_iter(pointers.iter().copied()), 0);
    while let Some(&pointer) = seen.get_index(next) {
        for user in pointer.users() {
            let passed =
                || user.arguments().into_iter().enumerate().filter(|pair| pair.1 == pointer).map(|pair| pair.0);
            match (user.op(), user.callee()) {
                _ if next == WIDEST_SEARCH => return false,
                (Op::Load | Op::ICmp | Op::PtrToInt, _) => {}
                (Op::Gep | Op::Phi | Op::Select, _) => _ = seen.insert(user),
                (_, Some(callee)) if !callee.is_declaration() && !callee.global_type().is_variadic() => {
                    seen.extend(passed().filter_map(|index| callee.parameters().get(index).copied()))
                }
                (_, Some(callee)) if ["memcpy", "memmove"].contains(&&*callee.name()) && passed().eq([1]) => {}
                _ => return false,
            }
        }
        next += 1;
    }
    true
}

/// The type and the number of the elements that cover a variable in memory, and are as aligned as it needs.
pub fn storage(module: Module, address: Value, ty: Type, count: u64) -> (Ty, u64) {
    let is_bytes = innermost(ty) == module.int(8) && pointee_of(&[address]) != Ty::BYTE && ty.count() > 1;
    let alignment = if is_bytes { address.alignment() } else { 1 }.max(module.alignment_of(ty)).min(8);
    let fits =
        |element: &Ty| !matches!(element, Ty::Void | Ty::Bool | Ty::Record(_)) && element.size() >= alignment.into();
    let element =
        [pointee_of(&[address]), Ty::of(innermost(ty))].into_iter().find(fits).unwrap_or(Ty::int(8 * alignment));
    (element, (module.stride_of(ty) * count).div_ceil(element.size() as u64).max(1))
}

fn is_unsigned(value: Value) -> bool {
    if value.is_parameter() {
        let index = value.function().parameters().iter().position(|&parameter| parameter == value);
        return index.is_some_and(|index| value.function().parameter_has(index, "zeroext"));
    }
    matches!(value.op(), Op::UDiv | Op::URem | Op::LShr | Op::PtrToInt | Op::FpToUi | Op::Xor | Op::BitCast)
}

fn indexes(value: Value, module: Module) -> bool {
    let is_step = |step: GepStep| matches!(step, GepStep::Scaled { index, .. } if index == value);
    value.users().into_iter().any(|user| user.op() == Op::Gep && user.gep_steps(module).into_iter().any(is_step))
}

fn variable_for(module: Module, values: Vec<Value>) -> Variable {
    let (first, label) = (values[0], values.iter().find_map(|value| value.label()));
    let is_signed = !values.iter().any(|&value| is_unsigned(value))
        || !first.is_parameter() && values.iter().any(|&at| indexes(at, module));
    let ty = Ty::of(first.ty()).with_sign(is_signed);
    if first.is_static_alloca() {
        let (pointee, count) =
            storage(module, first, first.allocated_type(), first.operand(0).as_int().unwrap_or(1) as u64);
        return Variable { label, ty, pointee, storage: Some((count, first.alignment())), values };
    }
    Variable {
        label,
        ty,
        pointee: if ty == Ty::Pointer { pointee_of(&values) } else { Ty::Void },
        storage: None,
        values,
    }
}

impl Variables {
    pub fn new(function: Function, cfg: &Cfg, placement: &Placement) -> Variables {
        let instructions = || cfg.blocks.iter().flat_map(|block| block.instructions());
        let stated = instructions().filter(|&at| !at.ty().is_void() && at.is_used() && !placement.is_inlined(at));
        let mut groups: Vec<Vec<Value>> = function.parameters().into_iter().chain(stated).map(|at| vec![at]).collect();
        let mut group_of: Map<Value, usize> = groups.iter().enumerate().map(|(id, group)| (group[0], id)).collect();

        let mut lifetimes = Lifetimes::new(cfg, placement);
        let mut flows: Vec<(Value, Value, Block)> = Vec::new();
        for phi in instructions().filter(|at| at.op() == Op::Phi) {
            flows.extend(phi.incoming().into_iter().map(|(value, from)| (phi, value, from)));
        }
        flows.retain(|&(_, value, _)| value.is_instruction() && value.op() != Op::Alloca);
        flows.sort_by_key(|&(_, _, from)| std::cmp::Reverse(cfg.depth(from)));
        for (phi, value, _) in flows {
            let (Some(&one), Some(&other)) = (group_of.get(&phi), group_of.get(&value)) else { continue };
            let mut overlap = |a: Value, b: Value| {
                let are_set_together = a.op() == Op::Phi && b.op() == Op::Phi && a.block() == b.block();
                are_set_together || lifetimes.outlives(a, b, cfg) || lifetimes.outlives(b, a, cfg)
            };
            let may_join = one != other && groups[one].len() + groups[other].len() <= LARGEST_SHARE;
            if may_join && !groups[one].iter().any(|&a| groups[other].iter().any(|&b| overlap(a, b))) {
                let moved = std::mem::take(&mut groups[one.max(other)]);
                group_of.extend(moved.iter().map(|&value| (value, one.min(other))));
                groups[one.min(other)].extend(moved);
            }
        }

        groups.retain(|group| !group.is_empty());
        let ids = groups.iter().enumerate().flat_map(|(id, group)| group.iter().map(move |&at| (at, id))).collect();
        Variables { ids, list: groups.into_iter().map(|group| variable_for(function.module(), group)).collect() }
    }

    /// A new variable like another.
    pub fn add_like(&mut self, id: VariableId) -> VariableId {
        let Variable { ty, pointee, values, .. } = &self.list[id];
        self.list.push(Variable { label: None, ty: *ty, pointee: *pointee, storage: None, values: values.clone() });
        self.list.len() - 1
    }
}
