//! Crates that know nothing of adcc.

use nalgebra::{DMatrix, DVector, Matrix3, Vector3};
use ndarray::{Array2, ArrayView1, Axis, s};
use num_complex::Complex64;
use suite::check;

const X: [f64; 6] = [0.7, -1.3, 2.1, 0.4, 1.6, -0.9];

#[test]
fn nalgebra_solves_by_lu() {
    check(
        |x| {
            let matrix =
                DMatrix::from_fn(5, 5, |i, j| x[(i + 2 * j) % 6] * x[(i * j) % 6] + if i + j == 4 { 3.0 } else { 0.0 });
            matrix.lu().solve(&DVector::from_column_slice(&x[..5])).unwrap().norm_squared()
        },
        &X,
    );
}

#[test]
fn nalgebra_with_fixed_sizes() {
    check(
        |x| {
            let (u, v) = (Vector3::from_column_slice(&x[..3]), Vector3::from_column_slice(&x[3..]));
            let matrix: Matrix3<f64> = u * v.transpose() + Matrix3::from_diagonal_element(4.0);
            matrix.try_inverse().unwrap().trace() + matrix.lu().solve(&u.cross(&v).normalize()).unwrap().dot(&u)
        },
        &X,
    );
}

#[test]
fn ndarray_broadcasts_and_multiplies() {
    let data = Array2::from_shape_fn((4, 6), |(i, j)| (i as f64 - 0.3 * j as f64).sin());
    check(
        |x| {
            let weights = ArrayView1::from(x);
            let scaled = &data * &weights;
            let hidden = scaled.dot(&weights).mapv(f64::tanh);
            let gram = scaled.t().dot(&scaled.slice(s![.., ..;2]));
            hidden.sum() + gram.sum_axis(Axis(0)).fold(1.0, |product, a| product * a)
        },
        &X,
    );
}

#[test]
fn complex_numbers() {
    check(
        |x| {
            let z: Vec<Complex64> = x.chunks(2).map(|parts| Complex64::new(parts[0], parts[1])).collect();
            let w = (z[0] * z[1]).exp() / z[2].sqrt() + z[0].powc(z[1]) + z.iter().sum::<Complex64>().ln().conj();
            w.norm() + w.arg() * z[2].powi(3).im
        },
        &X,
    );
}

#[test]
fn glam_with_sse() {
    use glam::{Mat4, Quat, Vec3A, Vec4};
    let moved = |x: &[f64]| {
        let [a, b, c, d, e, f] = std::array::from_fn(|i| x[i] as f32);
        let (turn, v) = (Quat::from_xyzw(a, b, c, d).normalize(), Vec3A::new(d, e, f));
        let matrix = Mat4::from_quat(turn.conjugate()) * Mat4::from_diagonal(Vec4::new(a, b, c, 1.0));
        let turned = turn.slerp(Quat::from_rotation_x(e), 0.3) * v.cross(Vec3A::new(a, b, c)).abs();
        let chosen = Vec3A::select(v.cmplt(turned), -v, turned.copysign(v)).clamp_length_max(1.5);
        let rest = (matrix.inverse() * v.extend(1.0)).max_element()
            + matrix.determinant()
            + (v.floor() + v.round() + v.signum()).dot(v);
        f64::from(chosen.length() + chosen.x + rest)
    };
    let gradient = ad::gradient(moved, &X[..]).1;
    for (i, slope) in gradient.into_iter().enumerate() {
        let at = |step: f64| moved(&std::array::from_fn::<_, 6, _>(|j| X[j] + if i == j { step } else { 0.0 }));
        let want = (at(2e-3) - at(-2e-3)) / 4e-3;
        assert!((slope - want).abs() < 3e-3 * (1.0 + want.abs()), "{i}: got {slope}, want {want}");
    }
}

#[test]
#[rustfmt::skip]
fn every_function_of_libm() {
    use libm::*;
    check(
        |x| {
            let (a, b, c) = (x[0], x[1], x[2]);
            let unary = [
                acos(a), acosh(c), asin(a), asinh(b), atan(b), atanh(a), cbrt(b), ceil(c) * a, cos(b), cosh(b), erf(a), erfc(b), exp(b),
                exp2(b), exp10(b), expm1(a), fabs(b), floor(c) * a, j0(c), j1(c), y0(c), y1(c), lgamma(c), log(c), log1p(a), log2(c),
                log10(c), rint(c) * a, round(c) * a, roundeven(c) * a, sin(c), sinh(b), sqrt(c), tan(a), tanh(b), tgamma(a), trunc(c) * a,
            ];
            let others = [
                atan2(a, b), copysign(a, b), fdim(a, b), fma(a, b, c), fmax(a, b), fmin(a, b), fmaximum(a, b), fminimum_num(a, b),
                fmod(c, b), hypot(a, b), jn(3, c), yn(2, c), ldexp(a, 3), scalbn(a, -1), nextafter(a, b), pow(c, b), remainder(c, b),
                frexp(c).0, modf(c).0, remquo(c, b).0, lgamma_r(a).0, sincos(b).0, sincos(a).1, f64::from(ilogb(c)) * a,
            ];
            unary.into_iter().chain(others).zip(1..).map(|(term, weight)| term * f64::from(weight).sqrt()).sum()
        },
        &X,
    );
    let slopes = [sinf, logf, sqrtf, cbrtf, |x| sincosf(x).0, |x| powf(x, 2.0)].map(|f: fn(f32) -> f32| ad::derivative(f)(1.0));
    let want = [1f32.cos(), 1.0, 0.5, 1.0 / 3.0, 1f32.cos(), 2.0];
    assert!(slopes.iter().zip(want).all(|(got, want)| (got - want).abs() < 1e-6), "got {slopes:?}");
}
