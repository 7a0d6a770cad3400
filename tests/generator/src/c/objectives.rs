//! Functions that return a sum over independent iterations, which can be reversed one at a time, and near misses.

use super::Writer;
use super::scope::{Array, Scope, WHOLE};
use crate::choose::Choose;
use crate::sizes::{FEW, M, N, STEPS};
use crate::text::optional;

impl Writer {
    pub(super) fn objective_body(&mut self, scope: &Scope) -> String {
        let mut body = format!("real sum = {};\n", self.expression(scope, 1));
        if self.chance(30) {
            body += &self.compound(scope);
        }
        for _ in 0..self.pick(&[1, 1, 2]) {
            let terms = match self.chance(50) {
                true => self.summing_loop(scope, None),
                false => {
                    let length = self.pick(&[M, M, FEW]);
                    self.with_new_array(scope, length, |writer, scope, _| {
                        let scratch = scope.arrays.last();
                        let last_values = writer.disturbance(&scope.with_scalar("sum"));
                        writer.summing_loop(scope, scratch) + &last_values
                    })
                }
            };
            body += &(optional(&terms) + &self.disturbance(scope));
        }
        let result = self.pick(&["sum", "sum", "-sum", "sum / (n + 1)", "0.5 * sum + s", "sum * s", "sum + sum"]);
        format!("{body}return {result};\n")
    }

    fn summing_loop(&mut self, scope: &Scope, scratch: Option<&Array>) -> String {
        let bound = if scope.counters.is_empty() { N } else { self.pick(&[M, STEPS, FEW]) };
        let (head, outer) = self.open_loop(scope, bound, 0);
        let z = self.fresh("z");
        let mut body = format!("real {z} = {};\n", self.expression(&outer, 1));
        let own = if self.chance(self.mischief) { outer.with_scalar("sum") } else { outer.read_only() }.with_scalar(&z);
        body += &match scratch {
            Some(scratch) => self.through_scratch(&own, scratch),
            None if self.chance(30) => {
                self.with_new_array(&own, M, |writer, scope, name| writer.through_scratch(scope, &Array::new(name, M)))
            }
            None => String::new(),
        };
        if self.chance(40) {
            body += &self.block(&own);
        }
        if scope.counters.len() < 2 && self.chance(25) {
            body += &optional(&self.summing_loop(&own, scratch));
        }
        let term = self.damped(&own, &[z.clone(), z, "s".to_owned()]);
        let addition = match self.rng.u8(..12) {
            0 => format!("if ({}) sum += {term};\n", self.condition(&own)),
            1 => format!("if ({}) sum += {term};\nelse sum -= {};\n", self.condition(&own), self.leaf(&own)),
            2 => format!("sum = {} ? sum : {term} + sum;\n", self.condition(&own)),
            3 => format!("sum = {};\n", self.pick(&["@ - sum", "0.5 * sum + @", "@", "sum - @"]).replace('@', &term)),
            _ => format!("sum += {term};\n"),
        };
        format!("{head}{body}{}{}}}\n", optional(&addition), self.disturbance(&own))
    }

    /// Fills the array, or some of it, and reads it into the newest variable.
    fn through_scratch(&mut self, scope: &Scope, scratch: &Array) -> String {
        let (z, name) = (scope.scalars.last().expect("an iteration has a variable"), &scratch.name);
        let (fill_head, fill) = self.open_loop(scope, scratch.length, 0);
        let mut readable = fill.clone();
        if !self.chance(self.mischief) {
            readable.arrays.retain(|array| array.length == WHOLE);
        }
        let guard = self.guard(&fill);
        let filling = format!("{guard}{name}[{}] = {};\n", fill.counter(), self.damped(&readable, &[]));
        let (read_head, read) = self.open_loop(scope, scratch.length, 0);
        let leaves = [format!("{name}[{}]", read.counter()), self.element(&read, scratch)];
        let reading = format!("{z} += {};\n", self.damped(&read, &leaves));
        let mut loops = [format!("{fill_head}{filling}}}\n"), format!("{read_head}{reading}}}\n")];
        if self.chance(self.mischief / 2) {
            loops.reverse();
        }
        optional(&loops[0]) + &self.disturbance(&scope.with_array(scratch.clone())) + &optional(&loops[1])
    }
}
