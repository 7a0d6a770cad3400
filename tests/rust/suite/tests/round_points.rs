//! Functions of `std` and `num-complex` at the points where their code takes a shortcut or loses a slope.

use num_complex::{Complex32, Complex64};
use std::hint::black_box;
use std::num::FpCategory;
use suite::{assert_close, check};

#[track_caller]
fn assert_digits(got: f64, want: f64, tolerance: f64) {
    assert!((got / want - 1.0).abs() < tolerance, "got {got:e}, and wanted {want:e}");
}

#[test]
fn inverse_hyperbolic_functions_over_their_range() {
    for x in [0.0, 1e-200, 1e-30, 0.5, -1e25, 1e200] {
        let want = 1.0 / f64::hypot(1.0, x);
        assert_digits(ad::derivative(f64::asinh)(black_box(x)), want, 1e-15);
        assert_digits(ad::gradient(|x: &f64| x.asinh(), &black_box(x)).1, want, 1e-15);
        assert_eq!(ad::gradient(|x: &f64| x.asinh(), &black_box(x)).0, black_box(x).asinh());
    }
    for x in [0.0f32, 1e-25, 0.5, 1e25] {
        assert_digits(ad::derivative(|x: f32| x.asinh())(black_box(x)).into(), 1.0 / f64::hypot(1.0, x.into()), 1e-6);
    }
    assert_digits(ad::derivative(|x: f64| x.acosh())(black_box(1e200)), 1e-200, 1e-15);
    assert_digits(ad::derivative(|x: f64| x.atanh())(black_box(0.0)), 1.0, 1e-15);
    assert_close(ad::derivative(ad::derivative(ad::derivative(f64::asinh)))(black_box(0.0)), -1.0);
}

#[test]
fn other_methods_of_reals() {
    let all = |x: &[f64]| {
        let (a, b) = (x[0], x[1]);
        let arithmetic = a.powi(0) + a.powi(1) + a.powf(2.0) + b.powf(a) + a.mul_add(b, a) + a.midpoint(b) + b.recip();
        let roots = b.cbrt() + a.hypot(b) + b.log(2.0 + a) + a.exp_m1() + a.ln_1p() + a.exp2();
        arithmetic + roots + a.atan2(b) + a.tanh() + a.sin_cos().0 + a.to_degrees() + (a + 0.5).rem_euclid(b)
    };
    check(all, &[0.0, 1.0]);
}

#[test]
fn complex_root_on_the_axes() {
    assert_digits(ad::derivative(|t: f64| Complex64::new(4.0, t).sqrt().im)(black_box(0.0)), 0.25, 1e-14);
    assert_digits(ad::gradient(|t: &f64| Complex64::new(*t, 2.0).sqrt().re, &black_box(0.0)).1, 0.25, 1e-14);
    assert_digits(ad::derivative(|t: f32| Complex32::new(4.0, t).sqrt().im)(black_box(0.0)).into(), 0.25, 1e-6);
    // On the cut, the sign of the zero picks the side.
    for side in [1.0, -1.0] {
        assert_digits(ad::derivative(|t: f64| Complex64::new(-4.0, t).sqrt().re)(side * 0.0), side * 0.25, 1e-14);
    }
}

fn two_orders(f: impl Fn(Complex64) -> Complex64, points: &[[f64; 2]]) {
    let mixed = |x: &[f64]| {
        let w = f(Complex64::new(x[0], x[1]));
        w.re + 0.375 * w.im
    };
    for point in points {
        check(mixed, point);
        check(|x| ad::forward(mixed, x, &[1.0, 0.5][..]).1, point);
    }
}

#[test]
fn complex_functions_on_the_axes() {
    let axes = [[0.0, 0.0], [-0.5, 0.0], [0.5, 0.0], [0.0, 0.5], [0.0, -0.5]];
    two_orders(|z| z.sqrt() + z.cbrt() + z.ln() + z.powf(2.5) + z.powc(z) + z.finv(), &axes[2..]);
    two_orders(|z| z.asin() + 2.0 * z.acos() + z.asinh() + z.atan() + z.atanh(), &axes);
    two_orders(|z| z.exp() + z.tan() + z.tanh() + z.powi(2) + z.expf(2.0), &axes);
    two_orders(|z| z.acosh(), &[[2.0, 0.0], [0.0, 0.5], [1.0, 1.0]]);
}

#[test]
fn complex_powers_with_a_zero() {
    let base = Complex64::new(1.5, -0.5);
    two_orders(|z| base.powc(z) + (base + z.im).powf(z.re), &[[0.0, 0.0], [0.0, 1.0], [1.0, 0.0]]);
    two_orders(|z| z.powf(1.0) + z.powf(2.0) + z.powc(Complex64::new(2.0, 0.0)), &[[0.0, 0.0]]);
}

#[test]
fn a_vector_filled_with_an_active_zero() {
    check(
        |x: &[f64]| vec![x[0]; 3].iter().chain(vec![[x[1], 0.0]; 2].as_flattened()).map(|y| y.exp()).sum(),
        &[0.0, 0.0],
    );
}

#[test]
fn ties_in_orders_and_classes() {
    fn line(knots: Result<usize, usize>, x: f64) -> f64 {
        let heights = [0.0, 3.0, 6.0];
        knots.map_or_else(|i| heights[i - 1] + 3.0 * (x - (i - 1) as f64), |i| heights[i])
    }
    const KNOTS: [f64; 3] = [0.0, 1.0, 2.0];
    check(|x: &[f64]| line(KNOTS.binary_search_by(|it| it.partial_cmp(&x[0]).unwrap()), x[0]), &[1.0]);
    check(|x: &[f64]| if x[0].total_cmp(&1.0).is_eq() { 1.0 } else { x[0] * x[0] }, &[1.0]);
    check(|x: &[f64]| if x[0].is_normal() { x[0].sin() } else { 0.0 }, &[0.0]);
    check(|x: &[f64]| if x[0].to_bits() == 0 { 0.0 } else { x[0].sin() }, &[0.0]);
    check(|x: &[f64]| if x[0].classify() == FpCategory::Zero { 0.0 } else { x[0].sin() }, &[0.0]);
}

#[test]
fn equal_keys_are_no_tie() {
    let ranked = |x: &[f64; 3]| {
        let mut order = [0, 1, 2];
        order.sort_by(|&a, &b| x[a].total_cmp(&x[b]).then(a.cmp(&b)));
        let least = (0..3).min_by(|&a, &b| x[a].total_cmp(&x[b])).unwrap();
        x[order[1]] * order[1] as f64 + x[least] * least as f64
    };
    assert_eq!(ad::gradient(ranked, &black_box([2.0, 1.0, 1.0])).1, [0.0, 1.0, 2.0]);
}
