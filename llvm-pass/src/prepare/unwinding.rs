//! Makes unwinding an ordinary edge, for requests within which an exception can be caught.

use crate::ir::{Block, Builder, Cfg, Function, Op, Value};

/// Whether a function can return normally after an exception has reached it.
pub fn catches(function: Function) -> bool {
    function.personality().is_some()
        && Cfg::new(function).live_blocks().any(|block| block.first_non_phi().op() == Op::LandingPad)
}

/// A landing pad that catches nothing and passes the exception on.
pub fn cleanup_block(function: Function) -> Block {
    let module = function.module();
    let of_c = || module.declare("__gcc_personality_v0", module.int(32).function(&[]));
    let personality = function.personality().or(module.function("__gxx_personality_v0")).unwrap_or_else(of_c);
    function.set_personality(personality);
    let builder = Builder::at_end(function.add_block());
    builder.resume(builder.cleanup_pad(personality));
    builder.block()
}

/// Every way out of the function then passes one block, which decides between `ret` and `resume`.
/// `replaced` is told of each call and the invoke that takes its place.
pub fn make_ordinary(function: Function, mut replaced: impl FnMut(Value, Value)) {
    if function.has_attribute("nounwind") {
        return;
    }
    let throwing: Vec<Value> =
        function.call_sites().into_iter().filter(|call| call.op() == Op::Call && call.may_unwind()).collect();
    if !throwing.is_empty() {
        let pad = cleanup_block(function);
        for call in throwing.into_iter().filter(|call| call.called_value().as_assembly().is_none()) {
            replaced(call, call.into_invoke(pad));
        }
    }
    let ends: Vec<Value> = function.blocks().into_iter().map(Block::terminator).collect();
    let Some(exception_type) = ends.iter().find(|end| end.op() == Op::Resume).map(|end| end.operand(0).ty()) else {
        return;
    };
    let [exit, returning, resuming] = [(); 3].map(|()| function.add_block());
    let (builder, module) = (Builder::at_end(exit), function.module());
    let (threw, exception) = (builder.phi(module.int(1)), builder.phi(exception_type));
    let result = Some(function.result_type()).filter(|ty| !ty.is_void()).map(|ty| builder.phi(ty));
    builder.branch(threw, resuming, returning);
    Builder::at_end(returning).ret(result);
    Builder::at_end(resuming).resume(exception);
    for end in ends.into_iter().filter(|end| matches!(end.op(), Op::Ret | Op::Resume)) {
        let (block, is_resume) = (end.block(), end.op() == Op::Resume);
        threw.add_incoming(module.bool(is_resume), block);
        exception.add_incoming(if is_resume { end.operand(0) } else { exception_type.poison() }, block);
        result
            .inspect(|result| result.add_incoming(if is_resume { result.ty().zero() } else { end.operand(0) }, block));
        Builder::before(end).jump(exit);
        end.erase();
    }
}
