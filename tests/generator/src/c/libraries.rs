//! What numerical libraries do: loops unrolled by hand, `restrict`, and physical units.

use super::Writer;
use super::scope::{Array, Scope, WHOLE, writable};
use crate::choose::Choose;
use crate::sizes::{MANY, N, OFTEN_NONE, shifted};
use crate::text::optional;
use crate::units;
use crate::unrolled::Unrolled;

impl Writer {
    /// Works on `count` elements of `x` and `y`.
    fn unrolled_loops(&mut self, kernel: &Unrolled) -> String {
        let (factor, integer) = (kernel.factor, self.pick(&["int", "long"]));
        let step = |index: &str| kernel.step(&format!("x[{index}]"), &format!("y[{index}]"), ";\n");
        let turn: String = (0..factor).map(|shift| step(&shifted("i", shift))).collect();
        let (single, several) = (format!("i++) {{\n{}}}\n", step("i")), format!("i += {factor}) {{\n{turn}}}\n"));
        if kernel.has_remainder_first {
            let remainder = optional(&format!("for (int i = 0; i < count % {factor}; {single}"));
            format!("{remainder}for ({integer} i = count % {factor}; i < count; {several}")
        } else {
            let remainder = optional(&format!("for (; i < count; {single}"));
            format!("{integer} i = 0;\nfor (; i + {factor} <= count; {several}{remainder}")
        }
    }

    fn with_new_arrays(&mut self, scope: &Scope, body: impl FnOnce(&mut Self, &Scope, [&str; 2]) -> String) -> String {
        self.with_new_array(scope, WHOLE, |writer, scope, one| {
            writer.with_new_array(scope, WHOLE, |writer, scope, other| body(writer, scope, [one, other]))
        })
    }

    pub(super) fn unrolled_kernel(&mut self, scope: &Scope) -> String {
        let kernel = Unrolled::new(self);
        let (constant, restrict) =
            (if kernel.writes_x() { "" } else { "const " }, self.pick(&["restrict ", "restrict ", ""]));
        let parameters = format!("int count, real s, {constant}real *{restrict}x, real *{restrict}y");
        let body = format!("real r = 0;\n{}return r;\n", self.unrolled_loops(&kernel));
        let callee = self.define("real", &parameters, &body);
        let count = self.pick(&[MANY, MANY, MANY, N, OFTEN_NONE]).name;
        let calls = |writer: &mut Self, scope: &Scope, [one, other]: [&str; 2]| {
            let mut text = String::new();
            for [x, y] in &[[one, other], [other, one]][..writer.rng.usize(1..=2)] {
                // Without `restrict`, the arrays may overlap.
                let x = if restrict.is_empty() && writer.chance(40) { y } else { x };
                let (r, factor, shift) =
                    (writer.fresh("r"), writer.leaf(scope), writer.pick(&["", "", " + 1", " + m"]));
                let call = format!("real {r} = {callee}({count}, sin({factor}), {x}{shift}, {y});\n");
                text += &optional(&format!("{call}{} += 0.05 * {r};\n", writer.place(scope)));
                text += &writer.disturbance(scope);
            }
            text + &writer.reduction(scope, one, count) + &writer.reduction(scope, other, count)
        };
        match self.rng.choice(writable(scope.at_least(WHOLE))).filter(|_| self.chance(50)) {
            Some(old) => self.with_new_array(scope, WHOLE, |writer, scope, new| calls(writer, scope, [&old.name, new])),
            None => self.with_new_arrays(scope, calls),
        }
    }

    /// Any statements, in a function whose arrays are `restrict`.
    pub(super) fn restricted_call(&mut self, scope: &Scope) -> String {
        let mut inner = self.callee_scope(scope, &[], 1);
        let a = Array { is_writable: self.chance(40), ..Array::whole("a") };
        let parameters = format!("{}restrict a, real *restrict b, real s, int n, int m, int steps", a.pointer_type());
        inner.arrays.extend([a, Array::whole("b")]);
        let body = self.function_body(&inner, 1);
        let callee = self.define("real", &parameters, &body);
        // An older array could be a global that the callee names.
        self.with_new_arrays(scope, |writer, scope, [a, b]| {
            let (r, s) = (writer.fresh("r"), writer.leaf(scope));
            let call = format!("real {r} = {callee}({a}, {b}, {s}, n, m, steps);\n");
            format!("{call}{} += sin({r});\n{}", writer.place(scope), writer.reduction(scope, b, "n"))
        })
    }

    /// Numbers go to very large or very small units and back, in a variable or through an array.
    pub(super) fn other_units(&mut self, scope: &Scope) -> String {
        let [a, b, quantity, result] = ["a", "b", "quantity", "result"].map(|stem| self.fresh(stem));
        let is_single = self.uses_single && self.chance(50);
        let power = self.pick(match (is_single, scope.requests) {
            (true, _) => &[7, 8, -7],
            (false, 0) => units::POWERS,
            _ => units::MODEST_POWERS,
        });
        let operands =
            format!("real {a} = sin({}), {b} = cos({}), {result} = 0;\n", self.expression(scope, 1), self.leaf(scope));
        let work = if is_single {
            let sum = format!("(single)3e{power} + (single)1e{power} * (single){a}");
            format!("single {quantity} = {sum};\n{result} = (real){quantity} * 1e{};\n", -power)
        } else if self.chance(60) {
            let [there, back] = units::round_trip(self, power, 'e', [&a, &b, &quantity]);
            format!("real {quantity} = {there};\n{result} = {back};\n")
        } else {
            let (element, each) = (format!("{quantity}[k]"), "for (int k = 0; k < n; k++)");
            let [there, back] = units::round_trip(self, power, 'e', [&format!("({a} / (k + 1))"), &b, &element]);
            format!(
                "real {quantity}[{}];\n{each} {element} = {there};\n{each} {result} += 0.1 * ({back});\n",
                N.largest
            )
        };
        let (enter, leave, place) = (units::ENTER, units::LEAVE, self.place(scope));
        format!("{{\n{operands}// {enter}\n{work}// {leave}\n{place} += 0.25 * {result};\n}}\n")
    }
}
