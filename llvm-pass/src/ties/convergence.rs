//! Tells an iteration that has converged from one that a 0 has cut short, by how its test came to be 0.
//!
//! If what is tested has dwindled, the slopes have settled with the values. If it is 0 at once or all of a sudden, as at
//! an exact first guess or in a series with a factor of 0, they have not.

use super::sites::Site;
use crate::ir::{Builder, Cfg, Evolution, FloatTest, LoopId, Op, Real, Value};
use crate::prepare::Program;
use crate::rules::{Marker, Term};

/// Whether the iteration has converged, if it is at a tie.
#[derive(Clone, Copy)]
pub struct Convergence {
    pub is_sure: Value,
    pub is_likely: Value,
}

/// For each of those: the most that the last size before the tie may be of the largest.
fn bounds(format: Option<Real>) -> [f64; 2] {
    if format == Some(Real::Single) { [1e-3, 3e-2] } else { [1e-7, 1e-3] }
}

/// A test that does not end a loop may serve one in a caller, so it looks back over its own recent calls.
const FADING: f64 = 0.5;

fn is_index(value: Value, depth: usize) -> bool {
    let leads_on = |user: Value| user.op() != Op::Phi && user.ty().is_int() && depth > 0 && is_index(user, depth - 1);
    value.ty().is_int() && value.users().into_iter().any(|user| user.op() == Op::Gep || leads_on(user))
}

/// Builds whether a site is past the first round of a loop around it that runs until it is content, as an eigensolver
/// does. A 0 that first turns up there is its work, and not a round number that it was given.
fn is_in_later_round(cfg: &Cfg, evolution: &Evolution, site: &Site) -> Value {
    let (builder, module) = (Builder::before(site.first), site.first.function().module());
    let is_open = |id: &LoopId| {
        let header = cfg[*id].header;
        let walks = |&phi: &Value| {
            phi.ty().is_pointer() || (is_index(phi, 3) && evolution.affine(evolution.of(phi), header).is_some())
        };
        evolution.back_edges(header).is_none() && !header.phis().iter().any(walks)
    };
    let around = cfg.loops_around(site.first.block()).skip(site.test_of_convergence().is_some().into());
    around.filter(is_open).fold(module.bool(false), |any, id| {
        let is_later = Builder::before(cfg[id].header.first()).phi(module.int(1));
        cfg[id]
            .header
            .predecessors()
            .into_iter()
            .for_each(|from| is_later.add_incoming(module.bool(cfg.contains(id, from)), from));
        builder.binary(Op::Or, any, is_later)
    })
}

/// A solver may scan all its residuals in each round. Builds whether the first of them had dwindled in the scan before.
fn has_dwindled_first(builder: &Builder, start: Value, size: Term, is_first: Term) -> Value {
    let ty = size.value.ty();
    let [last, largest] = [(); 2].map(|()| Builder::before(start).store(ty.zero(), builder.slot(ty)).address());
    let [before, most] = [last, largest].map(|variable| Term::new(builder, builder.load(ty, variable)));
    builder.store(is_first.choose(size, before).value, last);
    builder.store(size.test(FloatTest::Greater, most).choose(size, most).value, largest);
    let is_small = before.test(FloatTest::Less, bounds(ty.real())[1] * most).value;
    builder.binary(Op::And, is_small, before.test(FloatTest::Greater, size).value)
}

pub fn watch(program: &Program, evolution: &Evolution, site: &Site) -> Option<Convergence> {
    let (function, module) = (site.first.function(), program.module);
    let (cfg, builder) = (program.cfg(function), Builder::before(site.first));
    let (tie, ends_loop) = (site.test_of_convergence().unwrap_or(&site.ties[0]), site.test_of_convergence().is_some());
    let (ty, id) = (tie.tested.ty(), cfg.loop_of(site.first.block()));
    let start = match cfg.loops_around(site.first.block()).last() {
        _ if ends_loop => id.map(|id| cfg.preheader(id).terminator()),
        _ if tie.against.as_number().is_some_and(|number| number != 0.0) => return None,
        None if function == program.root() || program.instances[&function].context.is_threaded => return None,
        outermost => outermost.map(|id| cfg.preheader(id).terminator()),
    };
    let [last, largest] = [(); 2].map(|()| match start {
        Some(start) => Builder::before(start).store(ty.zero(), builder.slot(ty)).address(),
        None => module.add_thread_variable("adcc.size", ty.zero()),
    });

    let term = |value: Value| Term::new(&builder, value);
    let [before, most] = [last, largest].map(|variable| term(builder.load(ty, variable)));
    let distance = if tie.against.is_zero() { term(tie.tested) } else { term(tie.tested) - term(tie.against) };
    let size = Term::call("fabs", &[term(Marker::Stop.build(&builder, &[distance.value]))]);
    let is_zero = size.test(FloatTest::Equal, size.constant(0.0));
    let faded = if ends_loop { most } else { is_zero.choose(most, FADING * most) };
    builder.store(is_zero.choose(before, size).value, last);
    builder.store(size.test(FloatTest::Greater, faded).choose(size, faded).value, largest);
    let [is_sure, is_likely] = bounds(ty.real()).map(|share| before.test(FloatTest::Less, share * most).value);
    let mut has_shrunk = most.test(FloatTest::Greater, size).value;
    if let Some(outer) = cfg.loops_around(site.first.block()).skip(1).last().filter(|_| ends_loop) {
        let is_first = most.test(FloatTest::Equal, size.constant(0.0));
        let dwindled = has_dwindled_first(&builder, cfg.preheader(outer).terminator(), size, is_first);
        has_shrunk = builder.binary(Op::Or, has_shrunk, dwindled);
    }
    let has_worked = builder.binary(Op::And, is_in_later_round(cfg, evolution, site), has_shrunk);
    let is_likely = builder.binary(Op::Or, is_likely, has_worked);
    // Unless it is exactly 0, a size within rounding only means a tie in the first round.
    let is_sure = match tie.ends_within_rounding() {
        true => {
            let is_later = most.test(FloatTest::Greater, size.constant(0.0)).value;
            builder.binary(
                Op::Or,
                is_sure,
                builder.binary(Op::And, is_later, builder.not(tie.is_met_exactly(&builder))),
            )
        }
        false => is_sure,
    };
    Some(Convergence { is_sure: if ends_loop { is_sure } else { module.bool(false) }, is_likely })
}
