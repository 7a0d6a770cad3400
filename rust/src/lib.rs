//! Exact derivatives of ordinary Rust, made by the compiler adcc.
//!
//! ```
//! let data = [1.0, 2.0];
//! let loss = |w: &[f64; 2]| (w[0] * data[0] + w[1] * data[1]).powi(2);
//! assert_eq!(ad::gradient(loss, &[1.0, 1.0]), (9.0, [6.0, 12.0]));
//! ```
//!
//! A request differentiates a function with respect to its one argument. What a closure captures is constant.
//! Programs that make requests are built through `adrustc`; `adrustc --ad-init` sets a package up.

#![deny(missing_docs, unsafe_code)]

#[allow(unsafe_code)]
mod attempt;
mod collections;
mod differentiable;
mod flat;
#[allow(unsafe_code)]
mod markers;
#[doc(hidden)]
pub mod rules;
mod user_types;

pub use attempt::{Error, attempt};
#[doc(hidden)]
pub use differentiable::unlike_variants;
pub use differentiable::{Differentiable, Real};

use std::borrow::{Borrow, BorrowMut};

const RUNS_ONCE: &str = "a request runs its function once";

/// The derivative of a function of one real. It can be differentiated again.
///
/// ```
/// let area = |r: f64, h: f64| r * r * h;
/// assert_eq!(ad::derivative(|r| area(r, 5.0))(3.0), 30.0);
/// assert_eq!(ad::derivative(ad::derivative(|r| area(r, 5.0)))(3.0), 10.0);
/// ```
pub fn derivative<X: Real, Y: Real>(f: impl Fn(X) -> Y) -> impl Fn(X) -> Y {
    move |x| Y::from_f64(markers::slope(|x| f(X::from_f64(x)).to_f64(), x.to_f64()))
}

/// The value of `f` at `x`, and its derivative in the direction `dx`. Runs `f` once.
///
/// ```
/// let polar = |&(r, angle): &(f64, f64)| [r * angle.cos(), r * angle.sin()];
/// assert_eq!(ad::forward(polar, &(2.0, 0.0), &(0.0, 1.0)), ([2.0, 0.0], [0.0, 2.0]));
/// ```
///
/// # Panics
/// If `dx` has another shape than `x`.
pub fn forward<X, Y>(f: impl FnMut(&X) -> Y, x: &X, dx: &X) -> (Y, Y)
where
    X: Differentiable + ?Sized,
    Y: Differentiable + Clone,
{
    let (y, tangents) = sweep_forward(f, x, &flat::reals_of(x, x), &flat::reals_of(dx, x));
    let mut dy = y.clone();
    flat::assign(&mut dy, &y, &tangents);
    (y, dy)
}

/// The value of `f` at `x`. Adds its gradient to `dx`. Runs `f` once.
///
/// ```
/// let mut dx = [10.0, 10.0];
/// assert_eq!(ad::reverse(|x| x[0] * x[1], &[2.0, 3.0], &mut dx), 6.0);
/// assert_eq!(dx, [13.0, 12.0]);
/// ```
///
/// # Panics
/// If `dx` has another shape than `x`.
pub fn reverse<X, Y>(mut f: impl FnMut(&X) -> Y, x: &X, dx: &mut X) -> Y
where
    X: Differentiable + ?Sized,
    Y: Real,
{
    let at = flat::reals_of(x, x);
    let value = flat::edit_reals(dx, x, |adjoints| {
        markers::reverse(move |reals| flat::with_reals(x, reals, &mut f).to_f64(), &at, adjoints)
    });
    Y::from_f64(value)
}

/// The value of `f` at `x`, and its gradient: a copy of `x` with each real replaced by its partial derivative.
pub fn gradient<X, Y>(f: impl FnMut(&X) -> Y, x: &X) -> (Y, X::Owned)
where
    X: Differentiable + ?Sized,
    Y: Real,
{
    let mut dx = zeros_like(x);
    (reverse(f, x, dx.borrow_mut()), dx)
}

/// The value `y` of `f` at `x`, and the gradient of the inner product of `y` with `dy`. Runs `f` once.
///
/// ```
/// let squares = |x: &[f64]| x.iter().map(|x| x * x).collect::<Vec<_>>();
/// assert_eq!(ad::pullback(squares, &[2.0, 3.0], &vec![1.0, 10.0]), (vec![4.0, 9.0], vec![4.0, 60.0]));
/// ```
///
/// # Panics
/// If `dy` has another shape than `y`.
pub fn pullback<X, Y>(mut f: impl FnMut(&X) -> Y, x: &X, dy: &Y) -> (Y, X::Owned)
where
    X: Differentiable + ?Sized,
    Y: Differentiable,
{
    let mut result = None;
    let weighted = |x: &X| {
        let (y, mut sum) = (f(x), 0.0);
        dy.read(&y, &mut |weight, real| sum += weight * real);
        markers::aside(|| result = Some(y));
        sum
    };
    let (_, dx) = gradient(weighted, x);
    (result.expect(RUNS_ONCE), dx)
}

/// The value `y` of `f` at `x`, and its Jacobian: a row for each real of `y`, with a column for each real of `x`.
///
/// Runs `f` once for each real of `x` or of `y`, whichever has fewer.
///
/// ```
/// let (y, rows) = ad::jacobian(|&[a, b]: &[f64; 2]| [a * b, a + b, b], &[2.0, 3.0]);
/// assert_eq!(y, [6.0, 5.0, 3.0]);
/// assert_eq!(rows, [[3.0, 2.0], [1.0, 1.0], [0.0, 1.0]]);
/// ```
pub fn jacobian<X, Y>(f: impl Fn(&X) -> Y, x: &X) -> (Y, Vec<Vec<f64>>)
where
    X: Differentiable + ?Sized,
    Y: Differentiable + Clone,
{
    let at = flat::reals_of(x, x);
    let unit = |index: usize, count: usize| (0..count).map(|at| f64::from(at == index)).collect::<Vec<_>>();
    let column = |index: usize| sweep_forward(&f, x, &at, &unit(index, at.len()));
    // The first column also shows how many rows there are.
    let (y, first) = column(0);
    let mut shadow = y.clone();
    let mut rows = vec![Vec::new(); first.len()];
    if rows.len() + 1 < at.len() {
        for (index, row) in rows.iter_mut().enumerate() {
            flat::assign(&mut shadow, &y, &unit(index, first.len()));
            row.extend_from_slice(&flat::reals_of(pullback(&f, x, &shadow).1.borrow(), x));
        }
    } else {
        for index in 0..at.len() {
            let (other, tangents) = if index == 0 { (y.clone(), first.clone()) } else { column(index) };
            // Two maps with the same keys need not list them in the same order.
            flat::assign(&mut shadow, &other, &tangents);
            rows.iter_mut().zip(flat::reals_of(&shadow, &y).iter()).for_each(|(row, &slope)| row.push(slope));
        }
    }
    (y, rows)
}

/// A copy of `x` with each real replaced by 0: a shadow for [`forward`] or [`reverse`] to start from.
pub fn zeros_like<X: Differentiable + ?Sized>(x: &X) -> X::Owned {
    let mut zeros = x.to_owned();
    zeros.borrow_mut().update(x, &mut |_| 0.0);
    zeros
}

/// The value of `x`, with derivative 0.
///
/// ```
/// assert_eq!(ad::derivative(|x: f64| x * ad::stop(x))(3.0), 3.0);
/// ```
pub fn stop<X: Real>(x: X) -> X {
    X::from_f64(markers::stop(x.to_f64()))
}

/// The value of `f` where `x` has the reals `at`, and the tangents of its reals.
fn sweep_forward<X, Y>(mut f: impl FnMut(&X) -> Y, x: &X, at: &[f64], direction: &[f64]) -> (Y, Vec<f64>)
where
    X: Differentiable + ?Sized,
    Y: Differentiable,
{
    let mut result = None;
    let flattened = |reals: &[f64], results: &mut markers::Results| {
        let y = flat::with_reals(x, reals, &mut f);
        y.read(&y, &mut |real, _| results.push(real));
        markers::aside(|| result = Some(y));
    };
    let tangents = markers::forward(flattened, at, direction);
    (result.expect(RUNS_ONCE), tangents)
}
