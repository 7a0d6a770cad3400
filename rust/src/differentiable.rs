//! The types that a request can vary or return.

use std::borrow::BorrowMut;

/// A value that holds reals. Its *shape* is all the rest that decides where they lie: lengths, variants and keys.
///
/// [`differentiable!`](crate::differentiable) implements this for a struct or an enum. By hand, each method calls
/// itself on the parts, in one order. Parts that it leaves out are constants.
#[allow(clippy::ptr_arg)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the argument or the result of a request",
    note = "for a type of your own, derive `Clone` and write `ad::differentiable!(Type {{ field, ... }})`"
)]
pub trait Differentiable: ToOwned<Owned: BorrowMut<Self>> {
    /// Visits each real, with the one in the same place of `shape`, in the order of `shape`.
    ///
    /// # Panics
    /// If the shapes differ.
    fn read(&self, shape: &Self, visit: &mut impl FnMut(f64, f64));

    /// Replaces each real by what `change` makes of it, in the order of `shape`.
    ///
    /// # Panics
    /// If the shapes differ.
    fn update(&mut self, shape: &Self, change: &mut impl FnMut(f64) -> f64);

    // The rest lets slices and vectors of `f64` go into a request without a copy.

    #[doc(hidden)]
    fn as_row(&self) -> Option<&[f64]> {
        None
    }

    #[doc(hidden)]
    fn as_row_mut(&mut self) -> Option<&mut [f64]> {
        None
    }

    #[doc(hidden)]
    fn from_row(_: &Vec<f64>) -> Option<&Self> {
        None
    }

    #[doc(hidden)]
    fn slice_as_row(_: &[Self]) -> Option<&[f64]>
    where
        Self: Sized,
    {
        None
    }

    #[doc(hidden)]
    fn slice_as_row_mut(_: &mut [Self]) -> Option<&mut [f64]>
    where
        Self: Sized,
    {
        None
    }

    #[doc(hidden)]
    fn vector_from_row(_: &Vec<f64>) -> Option<&Vec<Self>>
    where
        Self: Sized,
    {
        None
    }
}

/// `f32` or `f64`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not `f32` or `f64`",
    note = "for several results, use `ad::pullback`, `ad::forward` or `ad::jacobian`"
)]
pub trait Real: Differentiable + Copy + Sealed {}

pub trait Sealed: Sized {
    fn to_f64(self) -> f64;
    fn from_f64(real: f64) -> Self;
}

macro_rules! reals {
    ($($real:ty { $($shortcuts:item)* })*) => {$(
        impl Real for $real {}

        impl Sealed for $real {
            #[inline]
            fn to_f64(self) -> f64 {
                self.into()
            }

            #[inline]
            fn from_f64(real: f64) -> Self {
                real as _
            }
        }

        impl Differentiable for $real {
            fn read(&self, shape: &Self, visit: &mut impl FnMut(f64, f64)) {
                visit(self.to_f64(), shape.to_f64());
            }

            fn update(&mut self, _: &Self, change: &mut impl FnMut(f64) -> f64) {
                *self = Self::from_f64(change(self.to_f64()));
            }

            $($shortcuts)*
        }
    )*};
}
reals! {
    f32 {}
    f64 {
        #[inline]
        fn slice_as_row(slice: &[f64]) -> Option<&[f64]> {
            Some(slice)
        }

        #[inline]
        fn slice_as_row_mut(slice: &mut [f64]) -> Option<&mut [f64]> {
            Some(slice)
        }

        #[inline]
        fn vector_from_row(row: &Vec<f64>) -> Option<&Vec<f64>> {
            Some(row)
        }
    }
}

macro_rules! constants {
    ($($constant:ty)*) => {$(
        impl Differentiable for $constant {
            fn read(&self, _: &Self, _: &mut impl FnMut(f64, f64)) {}
            fn update(&mut self, _: &Self, _: &mut impl FnMut(f64) -> f64) {}
        }
    )*};
}
constants!(() bool char String u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

macro_rules! tuples {
    ($(($($part:ident $index:tt),*))*) => {$(
        impl<$($part: Differentiable + Clone),*> Differentiable for ($($part,)*) {
            fn read(&self, shape: &Self, visit: &mut impl FnMut(f64, f64)) {
                $(self.$index.read(&shape.$index, visit);)*
            }

            fn update(&mut self, shape: &Self, change: &mut impl FnMut(f64) -> f64) {
                $(self.$index.update(&shape.$index, change);)*
            }
        }
    )*};
}
tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}

/// Panics for a shadow that holds the wrong variant of an enum.
#[cold]
pub fn unlike_variants(name: &str) -> ! {
    panic!("the shadow holds another variant of `{name}` than the value")
}

impl<T: Differentiable + Clone> Differentiable for Option<T> {
    fn read(&self, shape: &Self, visit: &mut impl FnMut(f64, f64)) {
        match (self, shape) {
            (Some(own), Some(shape)) => own.read(shape, visit),
            (None, None) => {}
            _ => unlike_variants("Option"),
        }
    }

    fn update(&mut self, shape: &Self, change: &mut impl FnMut(f64) -> f64) {
        match (self, shape) {
            (Some(own), Some(shape)) => own.update(shape, change),
            (None, None) => {}
            _ => unlike_variants("Option"),
        }
    }
}

impl<T: Differentiable + ?Sized> Differentiable for Box<T>
where
    Self: Clone,
{
    fn read(&self, shape: &Self, visit: &mut impl FnMut(f64, f64)) {
        T::read(self, shape, visit);
    }

    fn update(&mut self, shape: &Self, change: &mut impl FnMut(f64) -> f64) {
        T::update(self, shape, change);
    }
}
