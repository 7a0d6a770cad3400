//! Loops without branches over several strided streams, whose reversals are reordered and vectorised.

use super::Writer;
use super::scope::{Scope, WHOLE, writable};
use crate::choose::Choose;
use crate::sizes::{M, N};
use crate::text::optional;

impl Writer {
    /// Takes at most 6 * 8 + 3 * 19 + 11 elements.
    fn stream(&mut self, array: &str, stride: &str, row: &str) -> String {
        let shift = if self.chance(15) { self.rng.u8(..12) } else { self.rng.u8(..3) };
        format!("{array}[{row}{stride} + {shift}]")
    }

    fn strided_loop(&mut self, scope: &Scope, sources: &[String], targets: &[String]) -> String {
        let (mut text, mut scope, mut row) = (String::new(), scope.clone(), String::new());
        let is_nest = self.chance(40);
        if is_nest {
            (text, scope) = self.open_loop(&scope, M, 0);
            row = self.pick(&["", "@ + ", "8 * @ + ", "m * @ + ", "(m - @) + "]).replace('@', scope.counter());
        }
        let (head, inner) = self.open_loop(&scope, N, 0);
        let strides = ["@", "@", "@", "@", "2 * @", "3 * @", "n - @", "2 * (n - @)", "(m % 3) * @", "0"];
        let strides = [(); 2].map(|()| self.pick(&strides).replace('@', inner.counter()));
        text += &head;
        for _ in 0..self.rng.usize(1..=3) {
            let mut access = |arrays: &[String]| {
                let (array, stride) = (self.pick(arrays), &strides[usize::from(self.chance(15))]);
                let row = if self.chance(80) { &row } else { "" };
                self.stream(&array, stride, row)
            };
            let leaves = [(); 3].map(|()| format!("(real){}", access(sources)));
            let target = if targets.is_empty() { String::new() } else { access(targets) };
            let target = if target.is_empty() || self.chance(25) { self.pick_recent(&scope.scalars) } else { target };
            let value = self.pick(&["0.25 * (A + B - C)", "0.5 * A * B + 0.25 * C", "0.25 * s * (A - B) * C", "A"]);
            let value = value.replace('A', &leaves[0]).replace('B', &leaves[1]).replace('C', &leaves[2]);
            text += &optional(&format!("{target} {} {value};\n", self.pick(&["=", "=", "+=", "-="])));
        }
        text + if is_nest { "}\n}\n" } else { "}\n" }
    }

    pub(super) fn streams(&mut self, scope: &Scope) -> String {
        let (mut sources, mut targets) = (Vec::new(), Vec::new());
        for _ in 0..self.rng.usize(1..=2) {
            sources.push(self.pick(&scope.at_least(WHOLE)).name);
            targets.extend(self.rng.choice(writable(scope.at_least(WHOLE))).map(|array| array.name));
        }
        if !self.chance(2 * self.mischief) {
            targets.retain(|target| !sources.contains(target));
        }
        if !self.uses_single {
            return self.strided_loop(scope, &sources, &targets);
        }
        let narrow = [self.fresh("narrow")];
        let (name, first) = (&narrow[0], &sources[0]);
        let declaration = format!("single {name}[SIZE];\nfor (int k = 0; k < SIZE; k++) {name}[k] = {first}[k];\n");
        let there = optional(&self.strided_loop(scope, &sources, &narrow));
        let back = optional(&self.strided_loop(scope, &narrow, &targets));
        format!("{{\n{declaration}{there}{back}{name}[1] = 0.5;\n}}\n")
    }
}
