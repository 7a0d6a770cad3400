//! Tells an iteration that has converged from one that a 0 has cut short, by how its test came to be 0.
//!
//! If what is tested has dwindled, the slopes have settled with the values. If it is 0 at once or all of a sudden, as at
//! an exact first guess or in a series with a factor of 0, they have not.

use super::sites::Site;
use crate::ir::{Builder, Cfg, FloatTest, Real, Value};
use crate::rules::{Marker, Term};

/// Whether the iteration has converged, if it is at a tie.
#[derive(Clone, Copy)]
pub struct Convergence {
    pub is_sure: Value,
    pub is_likely: Value,
}

/// The share of its largest size that the tested value had in the round before.
fn bounds(format: Option<Real>) -> [f64; 2] {
    if format == Some(Real::Single) { [1e-3, 3e-2] } else { [1e-7, 1e-3] }
}

pub fn watch(cfg: &Cfg, site: &Site) -> Option<Convergence> {
    let (tie, id) = (site.test_of_convergence()?, cfg.loop_of(site.first.block())?);
    let (ty, builder) = (tie.tested.ty(), Builder::before(site.first));
    // Variables carry the sizes, since a round may pass the test by.
    let [last, largest] = [(); 2].map(|()| builder.slot(ty));
    let start = Builder::before(cfg.preheader(id).terminator());
    [last, largest].into_iter().for_each(|variable| _ = start.store(ty.zero(), variable));

    let term = |value: Value| Term::new(&builder, value);
    let [before, most] = [last, largest].map(|variable| term(builder.load(ty, variable)));
    let distance = Marker::Stop.build(&builder, &[(term(tie.tested) - term(tie.against)).value]);
    let size = Term::call("fabs", &[term(distance)]);
    builder.store(size.value, last);
    builder.store(size.test(FloatTest::Greater, most).choose(size, most).value, largest);

    let [is_sure, is_likely] = bounds(ty.real()).map(|share| before.test(FloatTest::Less, share * most).value);
    Some(Convergence { is_sure, is_likely })
}
