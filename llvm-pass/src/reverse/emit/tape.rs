//! Where stored values lie on the tape.
//!
//! A block pushes one record at its end. In an innermost counted loop, a value that every iteration stores has an
//! array instead, reserved before the loop, which leaves the loop free to vectorise.

use crate::forward::{Linear, MEMORY_CLASS, Sites, TAPE_CLASS};
use crate::ir::{Block, Builder, Map, Op, Type, Value};
use crate::reverse::linear::LinearCode;
use crate::reverse::plan::{LoopPlan, Plan};
use crate::runtime;

pub struct Record {
    site: Value,
    bytes: Value,
    pub fields: Vec<(Value, i64)>,
}

pub struct Array {
    site: Value,
    pub home: Block,
    pub value: Value,
    /// If the loop pushes too, the array's address is pushed after it, at this site.
    address_site: Option<Value>,
}

#[derive(Default)]
pub struct Layout {
    pub records: Map<Block, Record>,
    /// By header.
    pub arrays: Map<Block, Vec<Array>>,
}

/// Single bits are stored as bytes.
fn stored_type(builder: &Builder, ty: Type) -> Type {
    if ty.lane().is_int() && ty.int_bits() == 1 { ty.with_lane(builder.module.int(8)) } else { ty }
}

fn describe(access: Value) -> Value {
    access.set_alignment(access.alignment().min(8));
    access.set_tag(MEMORY_CLASS, TAPE_CLASS);
    access
}

pub fn write(builder: &Builder, value: Value, address: Value) {
    let ty = stored_type(builder, value.ty());
    describe(builder.store(if ty == value.ty() { value } else { builder.cast(Op::ZExt, value, ty) }, address));
}

pub fn read(builder: &Builder, ty: Type, address: Value) -> Value {
    let stored = describe(builder.load(stored_type(builder, ty), address));
    if stored.ty() == ty { stored } else { builder.not(builder.is_zero(stored)) }
}

impl Record {
    /// Pushes or pops the record, and returns each field with its address.
    pub fn addresses(&self, builder: &Builder, operation: &str, context: Value) -> Vec<(Value, Value)> {
        let start = runtime::call(builder, operation, &[context, self.site, self.bytes]);
        self.fields.iter().map(|&(value, offset)| (value, builder.offset(start, builder.module.i64(offset)))).collect()
    }
}

impl Array {
    pub fn element(&self, builder: &Builder, start: Value, counter: Value) -> Value {
        builder.element(stored_type(builder, self.value.ty()), start, counter)
    }

    /// Pushes or pops the array.
    pub fn transfer(&self, builder: &Builder, operation: &str, context: Value, back_edges: Value) -> Value {
        let module = builder.module;
        let size = module.i64(module.stride_of(stored_type(builder, self.value.ty())) as i64);
        let bytes = builder.binary(Op::Mul, builder.binary(Op::Add, back_edges, module.i64(1)), size);
        runtime::call(builder, operation, &[context, self.site, bytes])
    }

    /// Pushes or pops the record of the array's address, if there is one.
    pub fn address_record(&self, builder: &Builder, operation: &str, context: Value) -> Option<Value> {
        self.address_site.map(|site| runtime::call(builder, operation, &[context, site, builder.module.i64(8)]))
    }

    pub fn lies_deeper(&self) -> bool {
        self.address_site.is_some()
    }
}

impl Layout {
    pub fn new(code: &LinearCode, plan: &Plan, sites: &Sites) -> Layout {
        let (cfg, module, mut layout) = (&code.cfg, code.sweep.function.module(), Layout::default());
        let sizer = Builder::at_end(code.sweep.function.entry());
        let with_arrays = |block: Block| {
            let each = plan.loops.get(&cfg[cfg.loop_of(block)?].header)?;
            (each.is_counted && cfg.is_innermost(each.id) && cfg.dominates(block, cfg.latch(each.id))).then_some(each)
        };
        for &block in plan.route.keys().filter(|&&block| with_arrays(block).is_none()) {
            let mut sized: Vec<(Value, i64)> = plan
                .stored_at(block)
                .map(|value| (value, module.stride_of(stored_type(&sizer, value.ty())) as i64))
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
