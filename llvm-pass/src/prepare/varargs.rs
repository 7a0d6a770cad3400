//! Passes variable arguments in a buffer that the analyses can see, instead of in registers.
//!
//! The buffer has the layout of the arguments on the stack, and `va_start` says that no register is left.

use crate::ir::{Builder, Function, SpentList, Value};

/// A copy of a variadic function that takes the buffer as its last parameter.
pub fn with_buffer(variadic: Function, spent: SpentList) -> Function {
    let module = variadic.module();
    let parameters = [variadic.global_type().parameters(), vec![module.pointer()]].concat();
    let (copy, fixed) = (variadic.duplicate(), variadic.sibling("fixed", variadic.result_type().function(&parameters)));
    fixed.copy_abi_attributes(*variadic);
    fixed.take_body(copy, &fixed.parameters());
    copy.erase_function();
    let buffer = fixed.parameters()[parameters.len() - 1];
    for start in fixed.call_sites().into_iter().filter(|call| call.calls("llvm.va_start.p0")) {
        let (builder, list) = (Builder::before(start), start.operand(0));
        let counts = spent.counts.map(|(offset, count)| (offset, module.i32(count)));
        for (offset, value) in counts.into_iter().chain(spent.pointers.iter().map(|&offset| (offset, buffer))) {
            builder.store(value, builder.offset(list, module.i64(offset)));
        }
        start.erase();
    }
    fixed
}

/// `va_copy` is a plain copy, in whichever function it stands.
pub fn expand_copies(function: Function) {
    for copy in function.call_sites().into_iter().filter(|call| call.calls("llvm.va_copy.p0")) {
        let Some(list) = function.module().target().spent_list() else { return };
        Builder::before(copy).copy_bytes(copy.operand(0), copy.operand(1), function.module().i64(list.bytes));
        copy.erase();
    }
}

/// Replaces a variadic call by one of `fixed`.
pub fn pack_arguments(call: Value, fixed: Function) -> Value {
    let (builder, module) = (Builder::before(call), fixed.module());
    let mut arguments = call.arguments();
    let named = fixed.parameters().len() - 1;
    let (mut size, mut places) = (0u64, Vec::new());
    for (index, argument) in arguments.iter().enumerate().skip(named) {
        let ty = call.by_value_argument_type(index).unwrap_or(argument.ty());
        size = size.next_multiple_of(module.alignment_of(ty).max(8).into());
        places.push((index, size));
        size += module.stride_of(ty);
    }
    let buffer = builder.slot(module.int(8).array(size));
    buffer.set_alignment(64);
    for (index, offset) in places {
        let place = builder.offset(buffer, module.i64(offset as i64));
        match call.by_value_argument_type(index) {
            Some(ty) => builder.copy_bytes(place, arguments[index], module.i64(module.size_of(ty) as i64)),
            None => builder.store(arguments[index], place),
        };
    }
    arguments.splice(named.., [buffer]);
    let packed = call.similar_call(fixed.global_type(), *fixed, &arguments);
    packed.copy_abi_attributes(*fixed);
    call.supersede(packed);
    packed
}
