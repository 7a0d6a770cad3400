//! Conditions and real expressions of any shape. None has a side effect or leaves the domain of a function.

use super::Writer;
use super::scope::{Array, Scope};
use crate::choose::Choose;
use crate::sizes::{Bound, FEW, M, MANY, N, OFTEN_NONE};
use crate::text::replaceable;

/// `@` stands for an operand.
const ARITHMETIC: &[&str] =
    &["(@ + @)", "(@ - @)", "@ * @", "@ * @", "(@ * @ + @)", "(0.5d0 * @ - s * @)", "square(@)", "(@)**2", "(@)**3"];
const FUNCTIONS: &[&str] = &[
    "sin(@)",
    "cos(@)",
    "tanh(@)",
    "atan(@)",
    "(-(@))",
    "exp(-square(@))",
    "log(1.5d0 + sin(@))",
    "sqrt(0.5d0 + square(@))",
    "(@ / (1.5d0 + square(@)))",
    "(1.5d0 + cos(@))**sin(@)",
];
const KINKS: &[&str] = &["abs(@)", "max(@, @)", "min(@, @)", "ad_stop(@)"];
/// Each is defined for a vector of no elements.
const REDUCTIONS: &[&str] = &[
    "0.25d0 * sum(@)",
    "0.25d0 * sum(@)",
    "0.25d0 * dot_product(@, @)",
    "0.25d0 * dot_product(@, @)",
    "product(1d0 + 0.25d0 * sin(@))",
    "0.25d0 * norm2(1.5d0 + sin(@))",
    "max(maxval(@), s)",
    "min(minval(@), s)",
];

/// The plainest expression of this shape.
fn plain(whole: &Array, shape: &[Bound]) -> String {
    match shape {
        [] => "s".to_owned(),
        [extent] => format!("{}(1:{})", whole.name, extent.name),
        [rows, columns, ..] => format!("reshape({}(1:{1} * {2}), [{1}, {2}])", whole.name, rows.name, columns.name),
    }
}

impl Writer {
    pub(super) fn constant(&mut self) -> String {
        if self.chance(10) { self.pick(&["0d0", "1d0"]).to_owned() } else { format!("0.{}d0", self.rng.u8(11..99)) }
    }

    pub(super) fn extent(&mut self) -> Bound {
        self.pick(&[N, N, N, M, M, FEW, OFTEN_NONE])
    }

    pub(super) fn matrix_shape(&mut self) -> Vec<Bound> {
        self.pick(&[[N, M], [N, M], [M, N], [M, M], [FEW, M], [OFTEN_NONE, FEW]]).to_vec()
    }

    /// Mostly that of an array in scope.
    pub(super) fn array_shape(&mut self, scope: &Scope) -> Vec<Bound> {
        Some(self.pick_recent(&scope.arrays))
            .filter(|array| !array.is_whole())
            .map_or_else(|| vec![self.extent()], |it| it.shape)
    }

    pub(super) fn any_whole(&mut self, scope: &Scope) -> Array {
        self.pick(&scope.arrays_that(Array::is_whole))
    }

    pub(super) fn leaf(&mut self, scope: &Scope, shape: &[Bound]) -> String {
        let whole = self.any_whole(scope);
        match (shape, self.rng.u8(..20)) {
            ([], 0..2) => "s".to_owned(),
            ([], 2..7) if !scope.scalars.is_empty() => self.pick_recent(&scope.scalars),
            ([extent], 0) => format!("{}(order(1:{}))", whole.name, extent.name),
            _ => self.any_part(scope, shape, false).unwrap_or_else(|| plain(&whole, shape)),
        }
    }

    /// A logical expression of this shape.
    pub(super) fn condition(&mut self, scope: &Scope, shape: &[Bound]) -> String {
        let integer = if scope.counters.is_empty() { "n".to_owned() } else { self.pick_recent(&scope.counters).name };
        match (shape, self.rng.u8(..10)) {
            ([], 0) => format!("mod({integer}, {}) == 1", self.rng.u8(2..4)),
            ([], 1) => format!("{integer} {} m", self.pick(&["<", "==", ">"])),
            ([], 2) => {
                let extent = self.extent();
                format!("{}({})", self.pick(&["any", "all"]), self.condition(scope, &[extent]))
            }
            ([extent], 0 | 1) => format!("order(1:{}) > 4", extent.name),
            (_, 3) => format!("({} .and. {})", self.condition(scope, shape), self.condition(scope, shape)),
            (_, 4) => format!("{} < {} + 0.01d0", self.leaf(scope, shape), self.leaf(scope, shape)),
            _ => format!("{} > 0.{}d0", self.leaf(scope, shape), self.rng.u8(11..60)),
        }
    }

    /// The result of an intrinsic or a constructor that changes the shape or the order of its operands.
    fn transformation(&mut self, scope: &Scope, shape: &[Bound], depth: usize) -> String {
        let (other, choice, shift) =
            (self.pick(&[M, M, FEW, OFTEN_NONE]), self.rng.u8(..8), self.pick(&["1", "-1", "m"]));
        let (pattern, shapes) = match (shape, choice) {
            // No array could hold a matrix with so many rows.
            ([MANY], _) => (format!("cshift(@, {shift})"), vec![shape.to_vec()]),
            ([], 0) => ("0.125d0 * sum(@)".to_owned(), vec![self.matrix_shape()]),
            ([], 1 | 2) => {
                let extent = self.extent();
                let pattern = self.pick(&["0.25d0 * sum(@, mask=?)", "0.25d0 * sum(pack(@, ?))"]);
                (pattern.replace('?', &self.condition(scope, &[extent])), vec![vec![extent]])
            }
            ([], _) => (self.pick(REDUCTIONS).to_owned(), vec![vec![self.extent()]; 2]),
            (&[extent], 0 | 1) => ("0.25d0 * matmul(@, @)".to_owned(), vec![vec![extent, other], vec![other]]),
            (&[extent], 2) => ("0.25d0 * matmul(@, @)".to_owned(), vec![vec![other], vec![other, extent]]),
            (&[extent], 3) => ("0.25d0 * sum(@, dim=2)".to_owned(), vec![vec![extent, other]]),
            (&[extent], 4) => ("0.25d0 * sum(@, dim=1)".to_owned(), vec![vec![other, extent]]),
            (&[extent], 5) => {
                let i = self.integer();
                return format!("[({}, {i} = 1, {})]", self.value(&scope.in_loop(&i, extent), &[], 1), extent.name);
            }
            ([_], 6) => (format!("eoshift(@, {shift}, s)"), vec![shape.to_vec()]),
            (&[rows, columns], 0..3) => {
                ("0.25d0 * matmul(@, @)".to_owned(), vec![vec![rows, other], vec![other, columns]])
            }
            (&[rows, columns], 3 | 4) => ("transpose(@)".to_owned(), vec![vec![columns, rows]]),
            (&[rows, columns], 5) => (format!("spread(@, 2, {})", columns.name), vec![vec![rows]]),
            (&[rows, columns], 6) => (format!("spread(@, 1, {})", rows.name), vec![vec![columns]]),
            _ => (format!("cshift(@, {shift}, {})", self.rng.usize(1..=shape.len())), vec![shape.to_vec()]),
        };
        let mut shapes = shapes.into_iter();
        self.fill(&pattern, |writer| writer.value(scope, &shapes.next().expect("each operand has a shape"), depth))
    }

    pub(super) fn value(&mut self, scope: &Scope, shape: &[Bound], depth: usize) -> String {
        if depth == 0 || self.chance(15) {
            return self.leaf(scope, shape);
        }
        let text = if self.chance(self.intrinsics) {
            self.transformation(scope, shape, depth - 1)
        } else {
            let pattern = match self.rng.u8(..20) {
                0 => format!("merge(@, @, {})", self.condition(scope, shape)),
                1 | 2 => self.pick(KINKS).to_owned(),
                3..8 => self.pick(FUNCTIONS).to_owned(),
                _ => self.pick(ARITHMETIC).to_owned(),
            };
            self.fill(&pattern, |writer| writer.value(scope, shape, depth - 1))
        };
        replaceable(&text, &plain(&self.any_whole(scope), shape))
    }

    /// An expression that does not grow when a loop feeds it its own results.
    pub(super) fn damped(&mut self, scope: &Scope, shape: &[Bound]) -> String {
        let depth = self.pick(&[1, 1, 2]);
        format!("{}({})", self.pick(&["sin", "tanh", "0.3d0 * ", "0.3d0 * "]), self.value(scope, shape, depth))
    }
}
