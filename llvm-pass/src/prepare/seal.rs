//! Readies a fresh copy for LLVM's passes, which preserve values but not slopes.

use super::callees::CONSTANT_CALL;
use crate::ir::{Block, Builder, Flags, Function, IntTest, Op, Value};
use crate::rules::Marker;
use crate::runtime::MODEL_PREFIX;

/// The tag that keeps an instruction's fast-math flags until the derivative is finished.
pub const SET_ASIDE_FLAGS: &str = "adcc.flags";

/// Hints about lifetimes would be false, since the reverse sweep reads memory after its function is done with it.
fn is_hint(instruction: Value) -> bool {
    let hints = ["llvm.lifetime.", "llvm.dbg.", "llvm.fake.use", "llvm.var.annotation"];
    instruction.callee().is_some_and(|callee| hints.iter().any(|hint| callee.name().starts_with(hint)))
}

/// Makes the hidden copy of a struct argument an ordinary variable.
fn copy_arguments_by_value(function: Function) {
    for (index, parameter) in function.parameters().into_iter().enumerate() {
        if let Some(ty) = parameter.by_value_type() {
            let builder = Builder::before(function.entry().first());
            let copy = builder.slot(ty);
            copy.set_alignment(copy.alignment().max(64));
            parameter.replace_uses(copy);
            builder.copy_bytes(copy, parameter, builder.module.i64(builder.module.size_of(ty) as i64), false);
            function.remove_parameter_attribute(index, "byval");
            function.remove_parameter_attribute(index, "align");
        }
    }
}

/// A computed `goto` becomes comparisons with the original's labels, which are what the program's tables hold.
fn expand_computed_gotos(copy: Function, original: Function) {
    let gotos: Vec<Value> =
        copy.blocks().into_iter().map(Block::terminator).filter(|end| end.op() == Op::IndirectBr).collect();
    for goto in gotos {
        let (builder, targets) = (Builder::before(goto), goto.successors());
        for (target, label) in
            copy.blocks().into_iter().zip(original.blocks()).filter(|(block, _)| targets.contains(block))
        {
            target.phis().into_iter().for_each(Value::demote_phi);
            target.address().replace_uses(label.address());
            let next = copy.add_block();
            builder.branch(builder.compare(IntTest::Equal, goto.operand(0), label.address()), target, next);
            builder.move_to(next);
        }
        builder.unreachable();
        goto.erase();
    }
}

pub fn seal(copy: Function, original: Function) {
    copy.forget_promises();
    if original.has_attribute("nounwind") {
        copy.add_attribute("nounwind");
    }
    expand_computed_gotos(copy, original);
    copy_arguments_by_value(copy);
    let modelled = original.name().strip_prefix(MODEL_PREFIX).map(str::to_owned);
    for instruction in copy.instructions() {
        instruction.remove_metadata("adcc.class");
        if instruction.op() == Op::FCmp {
            let operands: Vec<Value> = instruction.operands().collect();
            instruction.replace(
                Marker::Compare(instruction.float_predicate()).build(&Builder::before(instruction), &operands),
            );
        } else if is_hint(instruction) {
            instruction.erase();
        } else if instruction.flags() != Flags::STRICT {
            instruction.set_tag(SET_ASIDE_FLAGS, instruction.flags().0.into());
            instruction.with_flags(Flags::STRICT);
        }
    }
    for call in copy.call_sites() {
        call.make_inlinable();
        let Some(callee) = call.callee().filter(|callee| callee.is_declaration()) else { continue };
        callee.infer_library_attributes();
        if modelled == Some(callee.name()) {
            call.set_call_note(CONSTANT_CALL, "");
        }
    }
}
