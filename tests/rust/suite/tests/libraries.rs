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
