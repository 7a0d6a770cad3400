//! Readies a fresh copy for LLVM's passes, which preserve values but not slopes.

use crate::ir::{Block, Builder, Flags, Function, Note, Op, OrderedSet, Tag, Value};
use crate::rules::Marker;
use crate::runtime::MODEL_PREFIX;

/// Stands before a computed `goto` that cannot be copied.
pub const COMPUTED_GOTO: &str = "adcc.computed_goto";

/// Hints about lifetimes would be false, since the reverse sweep reads memory after its function is done with it.
fn is_hint(instruction: Value) -> bool {
    let hints = ["llvm.lifetime.", "llvm.dbg.", "llvm.fake.use", "llvm.var.annotation", crate::rules::TURN];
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
            builder.copy_bytes(copy, parameter, builder.module.i64(builder.module.size_of(ty) as i64));
            function.remove_parameter_attribute(index, "byval");
            function.remove_parameter_attribute(index, "align");
        }
    }
}

/// Makes a function's labels small numbers and its computed `goto`s switches, so that its tables suit a copy too.
/// At link time the tables already hold addresses in the compiled original, and the `goto` is refused later.
pub fn number_labels(function: Function) {
    let gotos: Vec<Value> =
        function.blocks().into_iter().map(Block::terminator).filter(|end| end.op() == Op::IndirectBr).collect();
    let labels: OrderedSet<Block> = gotos.iter().flat_map(|goto| goto.successors()).collect();
    labels.iter().flat_map(|label| label.phis()).for_each(Value::demote_phi);
    for goto in gotos {
        let builder = Builder::before(goto);
        let numbered: Vec<Block> = labels.iter().take(1).chain(&labels).copied().collect();
        builder.dispatch(builder.address_bits(goto.operand(0)), &numbered);
        for (label, number) in labels.iter().zip(1..) {
            label.address().replace_uses(builder.cast(
                Op::IntToPtr,
                builder.module.i64(number),
                builder.module.pointer(),
            ));
        }
        goto.erase();
    }
}

pub fn seal(copy: Function, original: Function) {
    copy.forget_promises();
    copy.remove_note(Note::FromXaif);
    if original.has_attribute("nounwind") {
        copy.add_attribute("nounwind");
    }
    copy_arguments_by_value(copy);
    super::rust::restate(copy);
    let modelled = original.name().strip_prefix(MODEL_PREFIX).map(str::to_owned);
    // The runtime's models are written to be right at their ties.
    let is_settled = original.note(Note::Runtime).is_some();
    let compare = if is_settled { Marker::settled } else { Marker::Compare };
    for instruction in copy.instructions() {
        Tag::OF_ONE_REQUEST.into_iter().for_each(|tag| instruction.remove_tag(tag));
        // Iterations that are independent in the function share adjoints in its derivative.
        instruction.remove_metadata("llvm.access.group");
        // LLVM warns of a loop that must vectorise and cannot, as one with derivatives in it often cannot.
        if instruction.op() == Op::Br && instruction.has_loop_hint("llvm.loop.vectorize.enable") {
            instruction.remove_metadata("llvm.loop");
        }
        if instruction.op() == Op::FCmp {
            let operands: Vec<Value> = instruction.operands().collect();
            instruction.replace(compare(instruction.float_predicate()).build(&Builder::before(instruction), &operands));
        } else if instruction.op() == Op::IndirectBr {
            // Simplifying would hide the `goto` and keep the copy's labels.
            let builder = Builder::before(instruction);
            builder.call_named(COMPUTED_GOTO, builder.module.void(), &[]);
        } else if Marker::is_like_once(instruction) && original.note(Note::FromXaif).is_none() {
            instruction.replace(instruction.operand(0));
        } else if instruction.op() == Op::Load
            && instruction.operand(0).op() == Op::AddrSpaceCast
            && instruction.has_metadata("invariant.load")
        {
            // CUDA's `__ldg`, whose promise does not hold for a shadow.
            instruction.set_operand(0, instruction.operand(0).operand(0));
            instruction.remove_metadata("invariant.load");
        } else if is_hint(instruction) {
            instruction.erase();
        } else if instruction.flags() != Flags::STRICT {
            instruction.set_tag(Tag::SetAsideFlags, instruction.flags().0.into());
            instruction.with_flags(Flags::STRICT);
        }
    }
    for call in copy.call_sites() {
        call.make_inlinable();
        let Some(callee) = call.callee().filter(|callee| callee.is_declaration()) else { continue };
        callee.infer_library_attributes();
        if is_settled {
            call.set_call_note(Note::Settled, "");
        }
        if modelled == Some(callee.name()) {
            call.set_call_note(Note::ConstantCall, "");
        }
    }
}
