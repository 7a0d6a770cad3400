//! The ways to spell a loop.

use super::Writer;
use super::scope::{Counter, Scope};
use crate::choose::Choose;
use crate::sizes::{Bound, FEW, M, N, STEPS, shifted};

impl Writer {
    /// The line that opens a loop over most of `margin..bound - margin`, and the scope of its body.
    pub(super) fn open_loop(&mut self, scope: &Scope, bound: Bound, margin: i32) -> (String, Scope) {
        let (i, end) = (self.fresh("i"), shifted(bound.name, -margin));
        let outer = scope.counters.iter().rfind(|outer| outer.bound == bound && outer.margin >= margin);
        let integer = self.pick(&["int", "int", "int", "long"]);
        let is_irregular = self.chance(10 + self.mischief);
        let range = match (self.rng.u8(..8), outer) {
            (0..3, Some(outer)) => {
                format!("{integer} {i} = {margin}; {i} {} {}; {i}++", self.pick(&["<", "<="]), outer.name)
            }
            (3, Some(outer)) => format!("{integer} {i} = {} + 1; {i} < {end}; {i}++", outer.name),
            (0..4, _) if is_irregular => format!("{integer} {i} = {end} - 1; {i} >= {margin}; {i}--"),
            (4 | 5, _) if is_irregular => {
                format!("{integer} {i} = {margin}; {i} < {end}; {i} += {}", self.rng.u8(2..4))
            }
            (6, _) if is_irregular => {
                format!("{integer} {i} = {margin}; {i} < {end} && {} < 0.8; {i}++", self.leaf(scope))
            }
            (7, _) => format!("unsigned long {i} = {margin}; {} < {}; {i}++", shifted(&i, margin), bound.name),
            _ => format!("{integer} {i} = {margin}; {i} < {end}; {i}++"),
        };
        (format!("for ({range}) {{\n"), scope.in_loop(Counter { name: i, bound, margin }))
    }

    pub(super) fn any_loop(&mut self, scope: &Scope) -> String {
        let bound = self.pick(&[N, N, N, M, M, STEPS, FEW]);
        if self.chance(10) {
            let i = self.fresh("i");
            let body = self.block(&scope.in_loop(Counter { name: i.clone(), bound, margin: 0 }));
            return format!("if ({0} > 0) {{\nint {i} = 0;\ndo {{\n{body}}} while (++{i} < {0});\n}}\n", bound.name);
        }
        let margin = self.pick(&[0, 0, 1]);
        let (head, inner) = self.open_loop(scope, bound, margin);
        format!("{head}{}}}\n", self.block(&inner))
    }

    /// Variables that trail each other by a step, and are all read after the loop.
    pub(super) fn recurrence(&mut self, scope: &Scope) -> String {
        let place = self.place(scope);
        let [now, before, oldest] = ["now", "before", "oldest"].map(|stem| self.fresh(stem));
        let start = [&now, &before, &oldest].map(|name| format!("{name} = {}", self.leaf(scope))).join(", ");
        let scope = scope.with_scalar(&oldest).with_scalar(&before).with_scalar(&now);
        let bound = self.pick(&[STEPS, STEPS, N]);
        let (head, inner) = self.open_loop(&scope, bound, 0);
        let step = format!("{oldest} = {before}, {before} = {now};\n{now} = {};\n", self.damped(&inner, &[]));
        let (rest, result) = (self.disturbance(&inner), format!("{now} * 0.5 + {before} * 0.25 - sin({oldest})"));
        format!("{{\nreal {start};\n{head}{step}{rest}}}\n{place} += 0.3 * ({result});\n}}\n")
    }

    pub(super) fn pointer_walk(&mut self, scope: &Scope) -> String {
        let (array, p) = (self.pick(&scope.at_least(N)), self.fresh("p"));
        let mut inner = scope.with_exit("break");
        inner.repeats *= N.largest;
        let gather = format!("{} += 0.25 * *{p} * {};\n", self.place(&inner), self.damped(&inner, &[]));
        if array.is_writable {
            inner = inner.with_scalar(&format!("(*{p})"));
        }
        let (pointer, start) = (array.pointer_type(), &array.name);
        format!("for ({pointer}{p} = {start}; {p} != {start} + n; {p}++) {{\n{gather}{}}}\n", self.block(&inner))
    }
}
