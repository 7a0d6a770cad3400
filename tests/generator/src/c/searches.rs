//! Loops whose course depends on the values: sorts, pivots, iterations to convergence, and cycles with two entries.

use super::Writer;
use super::scope::{Counter, Scope, WHOLE, writable};
use crate::choose::Choose;
use crate::sizes::{M, N};
use crate::text::optional;

impl Writer {
    pub(super) fn insertion_sort(&mut self, scope: &Scope) -> String {
        let sort = |writer: &mut Self, scope: &Scope, a: &str| {
            let mut text = format!("for (int k = 1; k < m; k++) {{\nreal held = {a}[k];\nint gap = k;\n");
            text += &format!("for (; gap > 0 && held < {a}[gap - 1]; gap--) {a}[gap] = {a}[gap - 1];\n");
            text + &format!("{a}[gap] = held;\n}}\n") + &writer.reduction(scope, a, "m")
        };
        match writable(scope.at_least(M)).pop() {
            Some(array) if self.chance(60) => sort(self, scope, &array.name),
            _ => self.with_new_array(scope, M, sort),
        }
    }

    /// Finds the largest element, as an index or as a pointer, and then works on it.
    pub(super) fn pivot(&mut self, scope: &Scope) -> String {
        let (array, best) = (self.pick(&scope.at_least(WHOLE)), self.fresh("best"));
        let ((head, inner), a) = (self.open_loop(scope, N, 0), &array.name);
        let i = inner.counter();
        let (start, found, element) = match self.chance(50) {
            true => (format!("int {best} = 0"), i.to_owned(), format!("{a}[{best}]")),
            false => (format!("{}{best} = {a}", array.pointer_type()), format!("&{a}[{i}]"), format!("(*{best})")),
        };
        let search = format!("{head}if ({element} < {a}[{i}]) {best} = {found};\n{}}}\n", self.disturbance(&inner));
        let after = if array.is_writable { scope.with_scalar(&element) } else { scope.clone() };
        let result = format!("{} += {};\n", self.place(scope), self.damped(scope, &[element, "s".to_owned()]));
        format!("{{\n{start};\n{search}{}{result}}}\n", self.block(&after))
    }

    pub(super) fn until_converged(&mut self, scope: &Scope) -> String {
        let [z, last, i] = ["z", "last", "i"].map(|stem| self.fresh(stem));
        let inner = scope.with_scalar(&z).in_loop(Counter { name: i.clone(), bound: M, margin: 0 });
        let mut text = format!("{{\nreal {z} = {}, {last} = 2;\n", self.leaf(scope));
        text += &format!("for (int {i} = 0; {i} < m && square({z} - {last}) > 0.003; {i}++) {{\n{last} = {z};\n");
        text += &format!("{z} = 0.3 * {z} + {};\n{}}}\n", self.damped(&inner, &[]), self.block(&inner));
        text + &format!("{} += {z} * {last};\n}}\n", self.place(scope))
    }

    pub(super) fn jump_into_loop(&mut self, scope: &Scope) -> String {
        let (i, middle) = (self.fresh("i"), self.fresh("middle"));
        let inner = scope.in_loop(Counter { name: i.clone(), bound: M, margin: 0 });
        let jump = optional(&format!("if (m > 0 && {}) goto {middle};\n", self.condition(scope)));
        let [first, second] = [(); 2].map(|()| self.block(&inner));
        format!("{{\nint {i} = 0;\n{jump}for (; {i} < m; {i}++) {{\n{{\n{first}}}\n{middle}:;\n{second}}}\n}}\n")
    }
}
