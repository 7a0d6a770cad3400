//! Sequences and maps of differentiable values.

use crate::Differentiable;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::hash::{BuildHasher, Hash};

#[inline]
fn require_length(shadow: usize, value: usize) {
    assert!(shadow == value, "the shadow has length {shadow}, and the value has length {value}");
}

macro_rules! sequence {
    () => {
        fn read(&self, shape: &Self, visit: &mut impl FnMut(f64, f64)) {
            require_length(self.len(), shape.len());
            for index in 0..shape.len() {
                self[index].read(&shape[index], visit);
            }
        }

        fn update(&mut self, shape: &Self, change: &mut impl FnMut(f64) -> f64) {
            require_length(self.len(), shape.len());
            for index in 0..shape.len() {
                self[index].update(&shape[index], change);
            }
        }
    };
}

macro_rules! row {
    ($from_vector:expr) => {
        fn as_row(&self) -> Option<&[f64]> {
            T::slice_as_row(self)
        }

        fn as_row_mut(&mut self) -> Option<&mut [f64]> {
            T::slice_as_row_mut(self)
        }

        fn from_row(row: &Vec<f64>) -> Option<&Self> {
            T::vector_from_row(row).map($from_vector)
        }
    };
}

impl<T: Differentiable + Clone> Differentiable for [T] {
    sequence!();
    row!(Vec::as_slice);
}

impl<T: Differentiable + Clone> Differentiable for Vec<T> {
    sequence!();
    row!(|vector| vector);
}

impl<T: Differentiable + Clone, const N: usize> Differentiable for [T; N] {
    sequence!();
    row!(|vector| vector.first_chunk().expect("the row came from such an array"));
}

impl<T: Differentiable + Clone> Differentiable for VecDeque<T> {
    sequence!();
}

const UNLIKE_KEYS: &str = "the shadow lacks a key of the value";

macro_rules! map {
    () => {
        fn read(&self, shape: &Self, visit: &mut impl FnMut(f64, f64)) {
            require_length(self.len(), shape.len());
            for (key, shape) in shape {
                self.get(key).expect(UNLIKE_KEYS).read(shape, visit);
            }
        }

        fn update(&mut self, shape: &Self, change: &mut impl FnMut(f64) -> f64) {
            require_length(self.len(), shape.len());
            for (key, shape) in shape {
                self.get_mut(key).expect(UNLIKE_KEYS).update(shape, change);
            }
        }
    };
}

impl<K: Ord + Clone, V: Differentiable + Clone> Differentiable for BTreeMap<K, V> {
    map!();
}

impl<K: Hash + Eq + Clone, V: Differentiable + Clone, S: BuildHasher + Clone> Differentiable for HashMap<K, V, S> {
    map!();
}
