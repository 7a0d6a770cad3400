//! Where stored values lie on the tape.
//!
//! A block pushes one record at its end. In a counted loop that holds no other to reverse, a value has an array instead,
//! reserved before the loop, which leaves the loop free to vectorise. Arrays that only some iterations fill may at most
//! double the loop's tape.

use super::{LoopPlan, Plan};
use crate::forward::{Linear, TapeSites};
use crate::ir::{Block, Map, Module, Set, Type, Value};
use crate::reverse::linear::LinearCode;

pub struct Record {
    pub site: Value,
    pub bytes: Value,
    pub fields: Vec<(Value, i64)>,
}

pub struct Array {
    pub site: Value,
    pub home: Block,
    pub value: Value,
    /// If the loop pushes too, the array's address is pushed after it, at this site.
    pub address_site: Option<Value>,
}

#[derive(Default)]
pub struct Layout {
    pub records: Map<Block, Record>,
    /// By header.
    pub arrays: Map<Block, Vec<Array>>,
}

/// Single bits are stored as bytes.
pub fn stored_type(module: Module, ty: Type) -> Type {
    if ty.lane().is_int() && ty.int_bits() == 1 { ty.with_lane(module.int(8)) } else { ty }
}

impl Layout {
    pub fn new(code: &LinearCode, plan: &Plan, sites: &TapeSites) -> Layout {
        let (cfg, module, mut layout) = (&code.cfg, code.sweep.function.module(), Layout::default());
        let outer = Set::from_iter(plan.loops.values().filter_map(|each| cfg[each.id].parent));
        let mut in_arrays = Map::default();
        for each in plan.loops.values().filter(|each| each.is_counted && !outer.contains(&each.id)) {
            let own = cfg[each.id].blocks.iter().copied().filter(|&block| cfg.loop_of(block) == Some(each.id));
            let (always, sometimes): (Vec<Block>, Vec<Block>) = own.partition(|&block| !cfg.is_conditional(block));
            let bytes = |blocks: &[Block]| -> u64 {
                blocks.iter().flat_map(|&block| plan.stored_at(block)).map(|value| module.size_of(value.ty())).sum()
            };
            let sometimes = if bytes(&sometimes) <= bytes(&always) { sometimes } else { Vec::new() };
            in_arrays.extend(always.into_iter().chain(sometimes).map(|block| (block, each)));
        }
        let with_arrays = |block: Block| in_arrays.get(&block).copied();
        for &block in plan.route.keys().filter(|&&block| with_arrays(block).is_none()) {
            let mut sized: Vec<(Value, i64)> = plan
                .stored_at(block)
                .map(|value| (value, module.stride_of(stored_type(module, value.ty())) as i64))
                .collect();
            sized.sort_by_key(|&(_, size)| std::cmp::Reverse(size.trailing_zeros()));
            let mut end = 0;
            let place = |(value, size)| {
                end += size;
                (value, end - size)
            };
            let fields: Vec<(Value, i64)> = sized.into_iter().map(place).collect();
            if !fields.is_empty() {
                layout.records.insert(block, Record { site: sites.fresh(module), bytes: module.i64(end), fields });
            }
        }
        let pushes = |each: &LoopPlan| {
            let calls = |block: Block| {
                code.linear_in(block).any(|at| matches!(code.role(at), Some(Linear::Backward | Linear::Call(_))))
            };
            cfg[each.id].blocks.iter().any(|&block| layout.records.contains_key(&block) || calls(block))
        };
        for (&home, each) in plan.route.keys().filter_map(|block| Some((block, with_arrays(*block)?))) {
            for value in plan.stored_at(home) {
                let array = Array {
                    site: sites.fresh(module),
                    home,
                    value,
                    address_site: pushes(each).then(|| sites.fresh(module)),
                };
                layout.arrays.entry(cfg[each.id].header).or_default().push(array);
            }
        }
        layout
    }

    pub fn arrays_of(&self, header: Block) -> &[Array] {
        self.arrays.get(&header).map_or(&[], Vec::as_slice)
    }
}
