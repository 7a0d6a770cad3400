//! The loop nests of numerical code, which the reverse planner transforms, and their near misses.

use super::Writer;
use super::scope::{Array, Scope, WHOLE, writable};
use crate::choose::Choose;
use crate::sizes::{Bound, M, N, STEPS, shifted};
use crate::text::optional;

impl Writer {
    /// An array to read and one to write, which are the same only by mischief or for want of another.
    fn source_and_target(&mut self, scope: &Scope, length: Bound) -> Option<(String, String)> {
        let (mut sources, targets) = (scope.at_least(length), writable(scope.at_least(length)));
        let target = (!targets.is_empty()).then(|| self.pick_recent(&targets).name)?;
        if sources.len() > 1 && !self.chance(self.mischief) {
            sources.retain(|source| source.name != target);
        }
        Some((self.pick_recent(&sources).name, target))
    }

    /// The heart of a nest: a store that is linear in the leaves, or not.
    fn update(&mut self, scope: &Scope, target: &str, leaves: &[String]) -> String {
        let mut terms = format!("0.3 * {}", leaves[0]);
        for leaf in &leaves[1..] {
            terms += &optional(&format!(" {} * {leaf}", self.pick(&["+ 0.25", "- 0.125", "+ 0.25 * s"])));
        }
        if self.chance(70) {
            terms += &optional(&format!(" + {}", self.damped(scope, leaves)));
        }
        let guard = self.guard(scope);
        let store = format!("{guard}{target} {} {terms};\n", self.pick(&["=", "=", "=", "+=", "-="]));
        self.disturbance(scope) + &optional(&store) + &self.disturbance(scope)
    }

    fn sweep(&mut self, scope: &Scope, source: &str, target: &str) -> String {
        let margin = self.pick(&[0, 1, 1, 1, 2]);
        let (head, inner) = self.open_loop(scope, N, margin);
        let i = inner.counter();
        let mut leaves: Vec<_> = (-margin..=margin).map(|shift| format!("{source}[{}]", shifted(i, shift))).collect();
        if margin == 0 {
            leaves.push(format!("({i} > 0 ? {source}[{i} - 1] : s)"));
            leaves.push(
                self.pick(&[format!("({i} + 1 < n ? {source}[{i} + 1] : s)"), format!("{source}[({i} + 1) % n]")]),
            );
        }
        self.rng.shuffle(&mut leaves);
        leaves.truncate(self.rng.usize(2..=5));
        if self.chance(40) {
            leaves.push(format!("{}[{i}]", self.pick(&scope.at_least(N)).name));
        }
        let shift = if self.chance(self.mischief) { self.rng.i32(-margin..=margin) } else { 0 };
        format!("{head}{}}}\n", self.update(&inner, &format!("{target}[{}]", shifted(i, shift)), &leaves))
    }

    /// Two loops over n and m in either order, their scopes, and the counters of n and m.
    fn open_nest(&mut self, scope: &Scope, margin: i32) -> ([(String, Scope); 2], [String; 2]) {
        let bounds = self.pick(&[[N, M], [N, M], [M, N]]);
        let outer = self.open_loop(scope, bounds[0], margin);
        let inner = self.open_loop(&outer.1, bounds[1], margin);
        let mut counters = [outer.1.counter().to_owned(), inner.1.counter().to_owned()];
        counters.rotate_left(usize::from(bounds[0] == M));
        ([outer, inner], counters)
    }

    fn grid_sweep(&mut self, scope: &Scope, source: &str, target: &str) -> String {
        let ([(rows, outer), (columns, inner)], [i, j]) = self.open_nest(scope, 1);
        // With a stride that is too small, the rows overlap.
        let stride = if self.chance(self.mischief) {
            self.pick(&["2", "(m - 1)", "steps"])
        } else {
            self.pick(&["m", "m", "8"])
        };
        let at = |array, down, right| format!("{array}[({}) * {stride} + {}]", shifted(&i, down), shifted(&j, right));
        let mut leaves: Vec<_> = (0..9).map(|point| at(source, point / 3 - 1, point % 3 - 1)).collect();
        self.rng.shuffle(&mut leaves);
        leaves.truncate(self.rng.usize(2..=5));
        format!(
            "{rows}{columns}{}}}\n{}}}\n",
            self.update(&inner, &at(target, 0, 0), &leaves),
            self.disturbance(&outer)
        )
    }

    pub(super) fn stencil(&mut self, scope: &Scope) -> String {
        match self.source_and_target(scope, N) {
            Some((source, target)) => self.sweep(scope, &source, &target),
            None => self.local_array(scope),
        }
    }

    pub(super) fn grid_stencil(&mut self, scope: &Scope) -> String {
        match self.source_and_target(scope, WHOLE) {
            Some((source, target)) => self.grid_sweep(scope, &source, &target),
            None => self.local_array(scope),
        }
    }

    pub(super) fn time_loop(&mut self, scope: &Scope) -> String {
        let is_grid = self.chance(30);
        let (length, count) = if is_grid { (WHOLE, "n * m") } else { (N, "n") };
        let sweep = if is_grid { Self::grid_sweep } else { Self::sweep };
        self.with_new_array(scope, length, |writer, scope, fresh| {
            let mut others = writable(scope.at_least(length));
            others.retain(|other| other.name != fresh);
            let evolve = |writer: &mut Self, scope: &Scope, other: &str| {
                let (u, v) = (writer.fresh("u"), writer.fresh("v"));
                let scope = scope.with_array(Array::new(&v, length)).with_array(Array::new(&u, length));
                let (head, inner) = writer.open_loop(&scope, STEPS, 0);
                let there = optional(&sweep(writer, &inner, &u, &v)) + &writer.disturbance(&inner);
                let back = optional(&match writer.rng.u8(..5) {
                    0 => sweep(writer, &inner, &v, &u),
                    1 => format!("memcpy({u}, {v}, {count} * sizeof(real));\n"),
                    2 => format!(
                        "for (int k = 0; k < {count}; k++) {u}[k] {} {v}[k];\n",
                        writer.pick(&["=", "+= 0.25 *"])
                    ),
                    _ => format!("real *old = {u};\n{u} = {v};\n{v} = old;\n"),
                });
                let result = writer.reduction(&scope, &u, count);
                format!("real *{u} = {other}, *{v} = {fresh};\n{head}{there}{back}}}\n{result}")
            };
            if others.is_empty() || writer.chance(40) {
                return writer.with_new_array(scope, length, evolve);
            }
            let other = writer.pick(&others).name;
            evolve(writer, scope, &other)
        })
    }

    /// Makes the function's result depend on an array.
    pub(super) fn reduction(&mut self, scope: &Scope, array: &str, count: &str) -> String {
        let factor = self.pick(&["(k % 3 + 1)".to_owned(), format!("{array}[k]")]);
        let sum = self.pick_recent(&scope.scalars);
        optional(&format!("for (int k = 0; k < {count}; k++) {sum} += 0.125 * {array}[k] * {factor};\n"))
    }

    pub(super) fn matrix_vector(&mut self, scope: &Scope) -> String {
        let Some((vector, target)) = self.source_and_target(scope, WHOLE) else { return self.local_array(scope) };
        let ([(rows, outer), (columns, inner)], [i, j]) = self.open_nest(scope, 0);
        let matrix = self.pick_recent(&scope.at_least(WHOLE)).name;
        let entry = format!(
            "{matrix}[{}]",
            self.pick(&[format!("{i} * m + {j}"), format!("{j} * n + {i}"), format!("{i} + {j}")])
        );
        let (row, column) = (outer.counter(), inner.counter());
        let (is_transposed, sum) = (self.chance(25), self.fresh("sum"));
        let leaves = [entry, format!("{vector}[{}]", if is_transposed { row } else { column })];
        let term = if self.chance(70) {
            format!("0.25 * {} * {}", leaves[0], leaves[1])
        } else {
            self.damped(&inner, &leaves)
        };
        let (inside, between) = (self.disturbance(&inner), self.disturbance(&outer));
        if is_transposed || self.chance(30) {
            let index = if is_transposed { column } else { row };
            return format!("{rows}{columns}{target}[{index}] += {term};\n{inside}}}\n{between}}}\n");
        }
        let finish = self.update(&outer, &format!("{target}[{row}]"), std::slice::from_ref(&sum));
        format!("{rows}real {sum} = {};\n{columns}{sum} += {term};\n{inside}}}\n{finish}}}\n", self.leaf(&outer))
    }

    pub(super) fn matrix_product(&mut self, scope: &Scope) -> String {
        let Some((left, target)) = self.source_and_target(scope, WHOLE) else { return self.local_array(scope) };
        let right = self.pick(&scope.at_least(WHOLE)).name;
        let (mut roles, mut counters) = ([0, 1, 2], [const { String::new() }; 3]);
        self.rng.shuffle(&mut roles);
        let (mut text, mut inner) = (String::new(), scope.clone());
        for role in roles {
            let head;
            (head, inner) = self.open_loop(&inner, [N, M, M][role], 0);
            counters[role] = inner.counter().to_owned();
            text += &(head + &self.disturbance(&inner));
        }
        let [i, j, k] = counters;
        format!("{text}{target}[{i} * m + {j}] += 0.25 * {left}[{i} * m + {k}] * {right}[{k} * m + {j}];\n}}\n}}\n}}\n")
    }

    /// Each iteration fills a scratch array, reduces it, and adds to a sum.
    pub(super) fn sum_of_iterations(&mut self, scope: &Scope) -> String {
        let nest = |writer: &mut Self, scope: &Scope, scratch: &str| {
            let (sum, part) = (writer.fresh("sum"), writer.fresh("part"));
            let (head, outer) = writer.open_loop(scope, N, 0);
            let outer = if writer.chance(writer.mischief) { outer.with_scalar(&sum) } else { outer };
            let (fill_head, fill) = writer.open_loop(&outer, M, 0);
            let (i, j) = (outer.counter(), fill.counter());
            let [data, weights] = [(); 2].map(|()| writer.pick(&scope.at_least(WHOLE)).name);
            let leaves = [format!("{data}[{i} * m + {j}]"), format!("{weights}[{j}]")];
            let operator = if writer.chance(writer.mischief) { "+=" } else { "=" };
            let filling = format!("{fill_head}{scratch}[{j}] {operator} {};\n}}\n", writer.damped(&fill, &leaves));

            let (reduce_head, reduce) = writer.open_loop(&outer, M, 0);
            let term = writer.damped(&reduce, &[format!("{scratch}[{}]", reduce.counter())]);
            let reducing = format!("{reduce_head}{part} += {term};\n{}}}\n", writer.disturbance(&reduce));
            let operator = if writer.chance(writer.mischief) { writer.pick(&["=", "*= 1 +"]) } else { "+=" };
            let adding = format!("{sum} {operator} {};\n", writer.damped(&outer, std::slice::from_ref(&part)));
            let body = [optional(&filling), writer.disturbance(&outer), optional(&reducing), adding].concat();
            let finish = writer.pick(&[
                sum.clone(),
                format!("0.5 * {sum} / (n + 1)"),
                format!("sin({sum})"),
                format!("{sum} * s"),
            ]);
            let place = writer.pick_recent(&scope.scalars);
            format!("real {sum} = 0.25;\n{head}real {part} = 0;\n{body}}}\n{place} += {finish};\n")
        };
        let arrays = writable(scope.at_least(M));
        if arrays.is_empty() || self.chance(60) {
            return self.with_new_array(scope, M, nest);
        }
        let scratch = self.pick(&arrays).name;
        nest(self, scope, &scratch)
    }
}
