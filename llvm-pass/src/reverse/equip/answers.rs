//! Leaves out, in every run but the first, the calls that print, read input, or ask a clock or a generator. Those that
//! give something are given the first run's answers, which `runtime/answers.c` keeps.

use super::replay::touch;
use crate::ir::{Builder, Value};
use crate::rules::{World, Written, written_by};
use crate::runtime;

/// Calls a function that does nothing in place of this one.
pub fn silence(call: Value, context: Value) {
    let (builder, silent) = (Builder::before(call), call.function().helper("silent", call.call_type()));
    Builder::at_end(silent.add_block()).ret(Some(call.ty()).filter(|ty| !ty.is_void()).map(|ty| ty.zero()));
    let is_rerunning = runtime::call(&builder, "replay_is_rerunning", &[context]);
    call.set_operand(call.operand_count() - 1, builder.select(is_rerunning, *silent, call.called_value()));
}

/// Reports what a call is about to write.
pub fn announce(builder: &Builder, call: Value, context: Value) -> Vec<Written> {
    let all = written_by(call, builder).unwrap_or_default();
    for written in &all {
        match *written {
            Written::Range([start, bytes]) | Written::Line([start, bytes]) => {
                touch(builder, context, [start, builder.select(builder.is_zero(start), bytes.ty().zero(), bytes)])
            }
            Written::Elements(array) => runtime::call(builder, "answer_into_elements", &[context, array]),
        };
    }
    all
}

/// The branch round the call lies in a function of its own, since the sweep's blocks must stay as they are.
pub fn answer_again(call: Value, world: World, context: Value) {
    let written = announce(&Builder::before(call), call, context);
    let operands = written.iter().flat_map(|written| match *written {
        Written::Range(range) | Written::Line(range) => range.to_vec(),
        Written::Elements(array) => vec![array],
    });
    let (arity, given) =
        (call.arguments().len(), Vec::from_iter(call.arguments().into_iter().chain(operands).chain([context])));
    let once = call.function().helper("once", call.ty().function(&Vec::from_iter(given.iter().map(|it| it.ty()))));
    let ([entry, calling, answering], parameters) = ([(); 3].map(|()| once.add_block()), once.parameters());
    let parameter = |value: Value| parameters[given.iter().position(|&it| it == value).expect("it is given")];

    let (builder, context) = (Builder::at_end(entry), parameter(context));
    builder.branch(runtime::call(&builder, "replay_is_rerunning", &[context]), answering, calling);
    builder.move_to(calling);
    let made = builder.call_as(call.call_type(), call.called_value(), &parameters[..arity]);
    made.copy_abi_attributes(call);
    let slot = (!call.ty().is_void()).then(|| builder.slot(call.ty()));
    slot.inspect(|&slot| _ = builder.store(made, slot));
    builder.jump(answering);

    builder.move_to(answering);
    let answer = |start: Value, bytes: Value| runtime::call(&builder, "answer", &[context, start, bytes]);
    if matches!(world, World::File | World::Input) {
        runtime::call(&builder, "answer_errno", &[context]);
    }
    let result = slot.map(|slot| {
        answer(slot, builder.module.i64(builder.module.size_of(call.ty()) as i64));
        builder.load(call.ty(), slot)
    });
    for written in written {
        match written {
            Written::Range([start, bytes]) => answer(parameter(start), parameter(bytes)),
            Written::Line(_) => {
                runtime::call(&builder, "answer_line", &[context, result.expect("it returns the line")])
            }
            Written::Elements(array) => runtime::call(&builder, "answer_elements", &[context, parameter(array)]),
        };
    }
    builder.ret(result);
    call.supersede(call.similar_call(once.global_type(), *once, &given));
}
