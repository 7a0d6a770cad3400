//! Turns Rust's iterators into counted loops.
//!
//! That takes the passes which other languages are spared, for the sake of their types; Rust's IR has none to lose.
//! They keep slopes too, since comparisons of reals are opaque here and no operation has fast-math flags.

use crate::ir::{Builder, Cfg, Function, IntTest, LoopId, Op, Passes};

const SIMPLIFY: &str = "lower-expect,instcombine<no-verify-fixpoint>,jump-threading,correlated-propagation,\
    simplifycfg,sroa,instcombine<no-verify-fixpoint>";
const SIMPLIFY_LOOPS: &str = "gvn<no-pre;no-load-pre>,constraint-elimination,jump-threading,correlated-propagation,\
    instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm,loop-rotate)";
const FINISH_LOOPS: &str = "loop(indvars,loop-deletion),adce,simplifycfg";

fn is_rust(function: Function) -> bool {
    function.name().starts_with("_R")
}

pub fn simplify(function: Function, passes: &Passes) {
    if is_rust(function) {
        passes.run(function, SIMPLIFY);
    }
}

/// `chunks_exact` takes `size` from what is left until less remains, and LLVM cannot count that unless it knows `size`.
fn count_chunks(cfg: &Cfg, id: LoopId) -> Option<()> {
    let (header, end, preheader) = (cfg[id].header, cfg.latch(id).terminator(), cfg.preheader(id));
    let test = end.branch_condition().filter(|test| test.is_below() && end.successors()[1] == header)?;
    let (rest, size) = (test.operand(0), test.operand(1));
    let takes_chunk =
        rest.is_instruction() && rest.op() == Op::Sub && rest.has_no_unsigned_wrap() && rest.operand(1) == size;
    let left = (takes_chunk && cfg.is_invariant(size, id)).then(|| rest.operand(0))?;
    (header.phis().contains(&left) && left.incoming_from(end.block()) == rest).then_some(())?;

    let (before, ty) = (Builder::before(preheader.terminator()), size.ty());
    let is_endless = before.is_zero(size);
    let chunks = before.binary(Op::UDiv, left.incoming_from(preheader), before.select(is_endless, ty.int(1), size));
    let chunks = before.select(is_endless, ty.int(-1), chunks);
    let (done, builder) = (Builder::before(header.first()).phi(ty), Builder::before(end));
    let next = builder.binary(Op::Add, done, ty.int(1));
    done.add_incoming(ty.int(0), preheader);
    done.add_incoming(next, end.block());
    end.set_operand(0, builder.compare(IntTest::Equal, next, chunks));
    Some(())
}

pub fn simplify_loops(function: Function, passes: &Passes) {
    if is_rust(function) {
        passes.run(function, SIMPLIFY_LOOPS);
        let cfg = Cfg::new(function);
        cfg.loops().for_each(|id| _ = count_chunks(&cfg, id));
        passes.run(function, FINISH_LOOPS);
    }
}
