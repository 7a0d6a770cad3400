//! The shape that the analyses and both modes expect. `Program` states it.

use crate::diagnostic::Diagnostic;
use crate::ir::{Block, Builder, Cfg, Function, GepStep, LoopId, Op, Passes, Set, Value};

/// Each use of a computed address becomes an instruction, which can have a shadow. Most of LLVM's passes undo this.
pub fn expand_addresses(function: Function) {
    function.instructions().into_iter().for_each(expand_constant_expressions);
}

fn expand_constant_expressions(instruction: Value) {
    for (index, operand) in instruction.operands().enumerate().filter(|(_, operand)| operand.is_constant_expression()) {
        if instruction.op() == Op::LandingPad {
            continue;
        }
        let sources = if instruction.op() == Op::Phi { instruction.incoming() } else { Vec::new() };
        let user = sources.get(index).map_or(instruction, |(_, source)| source.terminator());
        // A phi must agree with itself about a predecessor that it lists twice.
        let earlier = sources.iter().take(index).find(|(_, source)| *source == user.block());
        let expanded = earlier.map_or_else(|| Builder::before(user).copy(operand), |&(value, _)| value);
        instruction.set_operand(index, expanded);
        expand_constant_expressions(expanded);
    }
}

fn split_aggregate_access(access: Value) {
    let ty = match access.op() {
        Op::Load => access.ty(),
        Op::Store => access.operand(0).ty(),
        _ => return,
    };
    if !ty.is_aggregate() {
        return;
    }
    let (builder, address) = (Builder::before(access), access.address());
    let part = |index: u64| {
        let offset = builder.module.offset_of(ty, index);
        let at = builder.offset(address, builder.module.i64(offset as i64));
        let part = match access.op() {
            Op::Load => builder.load(ty.member(index), at),
            _ => builder.store(builder.extract(access.operand(0), index), at),
        };
        part.set_alignment(1 << (offset | u64::from(access.alignment())).trailing_zeros());
        part
    };
    let parts: Vec<Value> = (0..ty.count()).map(part).collect();
    if access.op() == Op::Load {
        access.replace_uses(builder.assemble(ty, parts.iter().copied()));
    }
    access.erase();
    parts.into_iter().for_each(split_aggregate_access);
}

/// Gives an invoke's result a block in which it alone is new.
pub fn own_normal_edge(invoke: Value) {
    let (normal, edge) = (invoke.successors()[0], invoke.function().add_block());
    Builder::at_end(edge).jump(normal);
    invoke.set_successor(0, edge);
    for phi in normal.phis() {
        let index = phi.incoming().iter().position(|&(_, source)| source == invoke.block());
        phi.set_incoming_block(index.expect("the invoke leads here"), edge);
    }
}

/// Turns a pointer that advances by a constant into a base and an index, whose shadow is as simple.
fn index_pointer_inductions(cfg: &Cfg, id: LoopId) {
    let (header, preheader, latch) = (cfg[id].header, cfg.preheader(id), cfg.latch(id));
    for phi in header.phis().into_iter().filter(|phi| phi.ty().is_pointer()) {
        let (next, module) = (phi.incoming_from(latch), header.function().module());
        let advance = Some(next).filter(|next| next.op() == Op::Gep && next.operand(0) == phi);
        let Some(&[GepStep::Bytes(step)]) = advance.map(|next| next.gep_steps(module)).as_deref() else { continue };
        let index = Builder::before(header.first()).phi(module.int(64));
        index.add_incoming(module.i64(0), preheader);
        let following = Builder::before(latch.terminator()).binary(Op::Add, index, module.i64(step.signum()));
        index.add_incoming(following.without_signed_wrap(), latch);
        let element = module.int(8).array(step.unsigned_abs());
        phi.replace(Builder::before(header.first_ordinary()).element(element, phi.incoming_from(preheader), index));
    }
}

/// Repeats a constant offset where a loop indexes from it, as from an array section. A reversed loop would otherwise
/// get each section's start on its own, and lose sight of their distances.
fn sink_constant_offset(cfg: &Cfg, address: Value) {
    let start = address.operand(0);
    let is_offset = start.is_instruction() && start.op() == Op::Gep && start.operands().skip(1).all(Value::is_constant);
    if is_offset && cfg.loop_of(address.block()).is_some_and(|id| cfg.is_invariant(start, id)) {
        address.set_operand(0, Builder::before(address).copy(start));
        sink_constant_offset(cfg, address.operand(0));
    }
}

/// Leads every live exit of a loop through a new latch, which then either goes round or picks the exit.
fn leave_at_latch(cfg: &Cfg, id: LoopId) {
    let (header, old_latch, exits) = (cfg[id].header, cfg.latch(id), cfg.exits(id));
    let function = header.function();
    let continuations: Vec<Block> = exits.iter().map(|exit| exit.first_ordinary().split_before()).collect();
    header.phis().into_iter().for_each(Value::demote_phi);
    let blocks: Vec<Block> = cfg[id].blocks.iter().chain(&exits).copied().collect();
    let inside: Set<Block> = blocks.iter().copied().collect();
    let escapes = |value: &Value| value.users().iter().any(|user| !inside.contains(&user.block()));
    blocks
        .iter()
        .flat_map(|block| block.instructions())
        .filter(escapes)
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(Value::demote);

    let [around, latch, after] = [(); 3].map(|()| function.add_block());
    let (builder, ty) = (Builder::at_end(latch), function.module().int(32));
    old_latch.redirect(header, around);
    Builder::at_end(around).jump(latch);
    let (leaves, which) = (builder.phi(builder.module.int(1)), builder.phi(ty));
    for (number, &source) in exits.iter().chain([&around]).enumerate() {
        source.terminator().set_successor(0, latch);
        leaves.add_incoming(builder.module.bool(source != around), source);
        which.add_incoming(ty.int(number as i64), source);
    }
    builder.branch(leaves, after, header);
    Builder::at_end(after).dispatch(which, &continuations);
}

fn leaves_only_at_latch(cfg: &Cfg, id: LoopId) -> bool {
    let latch = cfg.latch(id);
    let is_two_way = latch.terminator().branch_condition().is_some() && cfg.loop_of(latch) == Some(id);
    is_two_way && matches!(cfg.exits(id)[..], [exit] if exit.predecessors() == [latch])
}

pub fn normalise(function: Function, passes: &Passes, single_exits: bool) -> Result<(), Diagnostic> {
    if let Some(jump) = function.instructions().into_iter().find(|at| at.op() == Op::CallBr) {
        return Err(Diagnostic::new("`asm goto` cannot be differentiated").trail([jump]));
    }
    if let Some(jump) = function.call_sites().into_iter().find(|call| call.calls(super::seal::COMPUTED_GOTO)) {
        let error = Diagnostic::new("a computed `goto` can only be differentiated in the file that makes the request");
        return Err(error.trail([jump]));
    }
    for order in function.call_sites().into_iter().filter(|call| call.calls(crate::request::ORDER)) {
        order.set_operand(0, Builder::before(order).binary(Op::Add, order.operand(0), function.module().i32(1)));
    }
    let all = |op: Op| function.instructions().into_iter().filter(move |at| at.op() == op);
    function.instructions().into_iter().for_each(split_aggregate_access);
    passes.run(function, "mergereturn,loop-simplify");
    if Cfg::new(function).is_irreducible() {
        passes.run(function, "lower-switch,fix-irreducible,loop-simplify");
    }
    all(Op::Invoke).for_each(own_normal_edge);
    passes.run(function, "loop-simplify");
    let cfg = Cfg::new(function);
    if cfg.is_irreducible() {
        let error =
            Diagnostic::new("an exception handler here jumps into the middle of a loop, which is not supported");
        return Err(error.trail(all(Op::Invoke).take(1)));
    }
    cfg.loops().for_each(|id| index_pointer_inductions(&cfg, id));
    all(Op::Gep).for_each(|address| sink_constant_offset(&cfg, address));

    let deepest = cfg.loops().map(|id| cfg[id].depth).max().filter(|_| single_exits).unwrap_or(0);
    for depth in (1..=deepest).rev() {
        // Neighbouring loops share blocks, so each rewrite needs a new index.
        loop {
            let cfg = Cfg::new(function);
            let Some(id) = cfg.loops().find(|&id| cfg[id].depth == depth && !leaves_only_at_latch(&cfg, id)) else {
                break;
            };
            leave_at_latch(&cfg, id);
        }
    }
    passes.run(function, "mem2reg,loop-simplify,unreachableblockelim,lcssa");
    expand_addresses(function);
    Ok(())
}
