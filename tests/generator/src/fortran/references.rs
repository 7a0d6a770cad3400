//! Elements and sections of arrays. The shape of a scalar is empty.

use super::Writer;
use super::scope::{Array, Scope, WHOLE};
use crate::choose::Choose;
use crate::sizes::{Bound, FEW, SIZE, shifted};

const LARGEST_OFFSET: i32 = 9;

/// Whether the array has a part of this shape here.
fn has_part(scope: &Scope, array: &Array, shape: &[Bound]) -> bool {
    match (shape, &array.shape[..]) {
        ([], extents) => extents.iter().all(|&extent| scope.can_index(extent)),
        ([_], [WHOLE]) => true,
        (&[wanted], &[rows, columns]) => {
            (wanted == rows && scope.can_index(columns)) || (wanted == columns && scope.can_index(rows))
        }
        _ => shape == array.shape,
    }
}

pub fn holders(scope: &Scope, shape: &[Bound], must_be_writable: bool) -> Vec<Array> {
    scope.arrays_that(|array| has_part(scope, array, shape) && (array.is_writable || !must_be_writable))
}

impl Writer {
    fn position_in_whole(&mut self, scope: &Scope) -> String {
        if scope.counters.is_empty() || self.chance(8) {
            return self.pick(&["1", "2", "3", "n + 1", "m + 1"]).to_owned();
        }
        let (first, second) = (self.pick(&scope.counters), self.pick_recent(&scope.counters));
        let (i, j) = (&first.name, &second.name);
        match self.rng.u8(..10) {
            0..3 if i != j && first.bound.largest * second.bound.largest <= SIZE => {
                format!("({i} - 1) * {} + {j}", second.bound.name)
            }
            3 => format!("order({j})"),
            4 if 2 * second.bound.largest < SIZE => format!("2 * {j} + 1"),
            _ => shifted(j, self.pick(&[0, 0, 1, 2])),
        }
    }

    /// Counts from 1.
    fn position(&mut self, scope: &Scope, extent: Bound) -> String {
        let counters = scope.counters_of(extent);
        if extent == WHOLE {
            return self.position_in_whole(scope);
        } else if counters.is_empty() {
            return self.rng.usize(1..=FEW.largest).to_string();
        }
        let (i, end) = (self.pick_recent(&counters).name, extent.name);
        match self.rng.u8(..10) {
            0 => format!("{end} + 1 - {i}"),
            1 => format!("mod({i}, {end}) + 1"),
            2 => format!("max({i} - 1, 1)"),
            _ => i,
        }
    }

    fn any_subscript(&mut self, scope: &Scope, array: &Array, extent: Bound) -> String {
        array.subscript(&self.position(scope, extent))
    }

    /// The subscripts of so many elements of a whole array.
    pub(super) fn triplet(&mut self, extent: Bound) -> String {
        let (offset, count) = (self.pick(&[0, 0, 0, 1, 1, 2, LARGEST_OFFSET]), extent.name);
        let (first, stride) = (offset + 1, self.rng.usize(2..=4));
        match self.rng.u8(..8) {
            0 => format!("{}:{first}:-1", shifted(count, offset)),
            1 | 2 if stride * extent.largest + LARGEST_OFFSET as usize <= SIZE => {
                format!("{first}:{}:{stride}", shifted(&format!("{stride} * {count}"), offset))
            }
            _ => format!("{first}:{}", shifted(count, offset)),
        }
    }

    /// A part of one of the `holders` of this shape.
    pub(super) fn part(&mut self, scope: &Scope, array: &Array, shape: &[Bound]) -> String {
        let subscripts = match (shape, &array.shape[..]) {
            ([], extents) => {
                extents.iter().map(|&extent| self.any_subscript(scope, array, extent)).collect::<Vec<_>>().join(", ")
            }
            _ if shape == array.shape && self.chance(70) => return array.all(),
            _ if shape == array.shape => array.bounds(),
            (&[wanted], &[rows, columns]) if wanted == rows && scope.can_index(columns) => {
                format!(":, {}", self.any_subscript(scope, array, columns))
            }
            (_, &[rows, columns]) => format!("{}, {}", self.any_subscript(scope, array, rows), array.range(columns)),
            _ => self.triplet(shape[0]),
        };
        format!("{}({subscripts})", array.name)
    }

    /// A part of any array that has one.
    pub(super) fn any_part(&mut self, scope: &Scope, shape: &[Bound], must_be_writable: bool) -> Option<String> {
        let arrays = holders(scope, shape, must_be_writable);
        let array = (!arrays.is_empty()).then(|| self.pick_recent(&arrays))?;
        Some(self.part(scope, &array, shape))
    }

    /// A variable or an element that may be assigned.
    pub(super) fn place(&mut self, scope: &Scope) -> String {
        let element = if self.chance(55) { self.any_part(scope, &[], true) } else { None };
        element.unwrap_or_else(|| self.pick_recent(&scope.scalars))
    }
}
