//! Writes and reads the tape.

use crate::forward::TAPE_CLASS;
use crate::ir::{Builder, Op, Tag, Type, Value};
use crate::reverse::plan::tape::{Array, Record, stored_type};
use crate::runtime::Operation;

fn describe(access: Value) -> Value {
    access.set_alignment(access.alignment().min(8));
    access.set_tag(Tag::MemoryClass, TAPE_CLASS);
    access
}

pub fn write(builder: &Builder, value: Value, address: Value) {
    let ty = stored_type(builder.module, value.ty());
    describe(builder.store(if ty == value.ty() { value } else { builder.cast(Op::ZExt, value, ty) }, address));
}

pub fn read(builder: &Builder, ty: Type, address: Value) -> Value {
    let stored = describe(builder.load(stored_type(builder.module, ty), address));
    if stored.ty() == ty { stored } else { builder.not(builder.is_zero(stored)) }
}

impl Record {
    /// Pushes or pops the record, and returns each field with its address.
    pub fn addresses(&self, builder: &Builder, operation: Operation, context: Value) -> Vec<(Value, Value)> {
        let start = operation.build(builder, &[context, self.site, self.bytes]);
        self.fields.iter().map(|&(value, offset)| (value, builder.offset(start, builder.module.i64(offset)))).collect()
    }
}

impl Array {
    pub fn element(&self, builder: &Builder, start: Value, counter: Value) -> Value {
        builder.element(stored_type(builder.module, self.value.ty()), start, counter)
    }

    /// Pushes or pops the array.
    pub fn transfer(&self, builder: &Builder, operation: Operation, context: Value, back_edges: Value) -> Value {
        let module = builder.module;
        let size = module.i64(module.stride_of(stored_type(builder.module, self.value.ty())) as i64);
        let bytes = builder.binary(Op::Mul, builder.binary(Op::Add, back_edges, module.i64(1)), size);
        operation.build(builder, &[context, self.site, bytes])
    }

    /// Pushes or pops the record of the array's address, if there is one.
    pub fn address_record(&self, builder: &Builder, operation: Operation, context: Value) -> Option<Value> {
        self.address_site.map(|site| operation.build(builder, &[context, site, builder.module.i64(8)]))
    }

    pub fn lies_deeper(&self) -> bool {
        self.address_site.is_some()
    }
}
