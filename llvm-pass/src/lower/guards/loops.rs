//! Gives an innermost loop a copy without guards, if each of its guarded products has a factor that it does not change.
//!
//! A guard only matters where zero meets infinity or NaN. So one test before the loop, that a fixed derivative is not
//! zero or that a fixed slope is finite, stands for all of them. Where the test fails because the one derivative is
//! zero, LLVM finds that the guarded loop adds nothing.

use super::{is_guarded, make_plain};
use crate::ir::{
    Block, Builder, Cfg, FloatTest, Function, LoopId, Map, Op, OrderedSet, Passes, Tag, Value, copy_blocks,
};
use crate::rules::{Guard, Marker, Term};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Hazard {
    Zero(Value),
    NotFinite(Value),
}

fn hazards(cfg: &Cfg, id: LoopId, product: Value) -> Option<Vec<Hazard>> {
    let fixed = |index: usize| {
        let mut negations =
            std::iter::successors(Some(product.operand(index)), |at| (at.op() == Op::FNeg).then(|| at.operand(0)));
        negations.find(|&factor| cfg.is_invariant(factor, id))
    };
    match (Marker::called_by(product)?, fixed(0), fixed(1)) {
        (Marker::Scale(Guard::Derivative), Some(derivative), _) => Some(vec![Hazard::Zero(derivative)]),
        (Marker::Scale(Guard::Derivative), _, Some(slope)) => Some(vec![Hazard::NotFinite(slope)]),
        (_, derivative, slope) => {
            derivative.or(slope).map(|factor| vec![Hazard::Zero(factor), Hazard::NotFinite(factor)])
        }
    }
}

fn is_met(builder: &Builder, hazard: Hazard) -> Value {
    let lanes = match hazard {
        Hazard::Zero(factor) => builder.is_zero(factor),
        Hazard::NotFinite(factor) => {
            let size = Term::call("fabs", &[Term::new(builder, factor)]).value;
            builder.compare_reals(FloatTest::EqualOrUnordered as u32, size, size.ty().number(f64::INFINITY))
        }
    };
    if lanes.ty().is_vector() { builder.any(lanes) } else { lanes }
}

fn unguard(cfg: &Cfg, id: LoopId) -> Option<()> {
    let (&[body], preheader) = (&cfg[id].blocks[..], cfg.preheader(id)) else { return None };
    let products: Vec<Value> = body.instructions().into_iter().filter(|&at| is_guarded(at)).collect();
    let all = products.iter().map(|&product| hazards(cfg, id, product)).collect::<Option<Vec<_>>>()?;
    let (all, entering): (OrderedSet<Hazard>, _) = (all.into_iter().flatten().collect(), preheader.terminator());
    let builder = Builder::before(entering);
    let needs_guards =
        all.iter().map(|&hazard| is_met(&builder, hazard)).reduce(|any, next| builder.binary(Op::Or, any, next))?;

    let mut copies = Map::default();
    copy_blocks(&[body], body.function(), &mut copies, |_| true);
    let fast: Block = copies[&body.as_value()].as_block()?;
    for phi in cfg.exits(id).into_iter().flat_map(Block::phis) {
        phi.add_incoming(copies.get(&phi.incoming_from(body)).copied().unwrap_or(phi.incoming_from(body)), fast);
    }
    products.iter().for_each(|product| _ = make_plain(copies[product]));
    // A slope may be undefined where nothing depends on it.
    let is_plain = matches!(all.first(), Some(Hazard::Zero(_))) && all.len() == 1;
    builder.branch(if is_plain { needs_guards } else { builder.freeze(needs_guards) }, body, fast);
    entering.erase();
    if all.iter().all(|hazard| matches!(hazard, Hazard::NotFinite(_))) {
        body.terminator().set_tag(Tag::Rare, 1);
        body.hint_loop(false);
    }
    Some(())
}

pub fn unguard_loops(function: Function, passes: &Passes) {
    if function.call_sites().into_iter().any(is_guarded) {
        passes.run(function, "simplifycfg,instsimplify,loop-simplify,lcssa");
        let cfg = Cfg::new(function);
        cfg.loops().for_each(|id| _ = unguard(&cfg, id));
    }
}
