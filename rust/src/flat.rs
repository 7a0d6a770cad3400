//! Turns values into rows of `f64` and back.
//!
//! The engine only ever gets such rows as shadows. So it never writes to an object of the user's, and no length, key
//! or discriminant can be damaged. Inside a request these conversions are differentiated like any other code.

use crate::{Differentiable, markers};
use std::borrow::{Borrow, BorrowMut, Cow};

/// The reals of `value`, in the order of `shape`.
pub fn reals_of<'a, X: Differentiable + ?Sized>(value: &'a X, shape: &X) -> Cow<'a, [f64]> {
    if let Some(row) = value.as_row() {
        value.read(shape, &mut |_, _| ());
        return row.into();
    }
    let mut count = 0;
    value.read(shape, &mut |_, _| count += 1);
    let mut reals = vec![0.0; count];
    let mut slots = reals.iter_mut();
    value.read(shape, &mut |real, _| *slots.next().expect(INCONSISTENT) = real);
    reals.into()
}

const INCONSISTENT: &str = "an implementation of ad::Differentiable visits a changing number of reals";

/// Replaces the reals of `value`, in the order of `shape`.
pub fn assign<X: Differentiable + ?Sized>(value: &mut X, shape: &X, reals: &[f64]) {
    let mut reals = reals.iter();
    value.update(shape, &mut |_| *reals.next().expect(INCONSISTENT));
}

pub fn edit_reals<X: Differentiable + ?Sized, R>(value: &mut X, shape: &X, edit: impl FnOnce(&mut [f64]) -> R) -> R {
    value.read(shape, &mut |_, _| ());
    let mut copy = None;
    let row = match value.as_row_mut() {
        Some(row) => row,
        None => copy.insert(reals_of(value, shape).into_owned()),
    };
    let result = edit(row);
    copy.inspect(|reals| assign(value, shape, reals));
    result
}

/// Calls `f` on a value like `shape` that holds these reals.
pub fn with_reals<X: Differentiable + ?Sized, Y>(shape: &X, reals: &[f64], f: &mut impl FnMut(&X) -> Y) -> Y {
    let (row, copy);
    row = markers::BorrowedVec::new(reals);
    let value = match X::from_row(&row) {
        Some(value) => value,
        None => {
            let mut owned = shape.to_owned();
            assign(owned.borrow_mut(), shape, reals);
            copy = owned;
            copy.borrow()
        }
    };
    f(value)
}
