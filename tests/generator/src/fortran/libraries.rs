//! What numerical libraries do: loops unrolled by hand, one work array carved into several, and physical units.

use super::Writer;
use super::calls::{Form, SCALAR_DUMMIES};
use super::scope::{Array, Scope, WHOLE};
use crate::choose::Choose;
use crate::sizes::{LONG, MANY, N, OFTEN_NONE, shifted};
use crate::text::optional;
use crate::units;
use crate::unrolled::Unrolled;

/// Keeps the oracle's run short.
const MOST_REPEATS_OF_WORKSPACE: usize = 6;

impl Writer {
    /// Works on `n` elements of `x` and `y`.
    fn unrolled_loops(&mut self, kernel: &Unrolled) -> String {
        let (factor, i) = (kernel.factor, self.integer());
        let step = |index: &str| kernel.step(&format!("x({index})"), &format!("y({index})"), "\n");
        let turn: String = (0..factor).map(|shift| step(&shifted(&i, shift))).collect();
        let single = |range: String| optional(&format!("do {i} = {range}\n{}end do\n", step(&i)));
        let (several, left) =
            (|range: String| format!("do {i} = {range}, {factor}\n{turn}end do\n"), format!("mod(n, {factor})"));
        match kernel.has_remainder_first {
            true => single(format!("1, {left}")) + &several(format!("{left} + 1, n")),
            false => several(format!("1, n - {left}")) + &single(format!("n - {left} + 1, n")),
        }
    }

    pub(super) fn unrolled_kernel(&mut self, scope: &Scope) -> String {
        let (kernel, form) = (Unrolled::new(self), self.pick(&[Form::External, Form::External, Form::Function]));
        let dummies = "integer :: n\nreal(8) :: s, x(*), y(*)\n";
        let callee =
            self.define(form, "n, s, x, y", dummies, |writer| "r = 0d0\n".to_owned() + &writer.unrolled_loops(&kernel));
        let count = self.pick(&[MANY, MANY, MANY, N, OFTEN_NONE]).name;
        let calls = |writer: &mut Self, scope: &Scope, one: &Array, other: &Array| {
            let mut text = String::new();
            for [x, y] in &[[one, other], [other, one]][..writer.rng.usize(1..=2)] {
                let start = writer.pick(&["1", "1", "2", "m + 1"]);
                let x = format!("{}({start}{})", x.name, if x.is_sequence { "" } else { ":length" });
                let (arguments, r) =
                    (format!("{count}, sin({}), {x}, {}", writer.leaf(scope, &[]), y.all()), writer.real("r"));
                text += &optional(&(form.call(&callee, &arguments, &r) + &writer.take_result(scope, &r)));
            }
            text + &[one, other].map(|array| writer.reduction(scope, &format!("{}(1:{count})", array.name))).concat()
        };
        let old = self.rng.choice(scope.arrays_that(|array| array.is_whole() && array.is_writable));
        self.with_new_array(scope, &[WHOLE], |writer, scope, new| match old {
            Some(old) => calls(writer, scope, &old, new),
            None => writer.with_new_array(scope, &[WHOLE], |writer, scope, newer| calls(writer, scope, new, newer)),
        })
    }

    /// A procedure is passed three parts of one long array, which is local or an unmarked module array.
    pub(super) fn carved_workspace(&mut self, scope: &Scope) -> String {
        if scope.repeats > MOST_REPEATS_OF_WORKSPACE {
            return self.call(scope);
        }
        let (long, is_global) = (LONG.name, self.chance(60) && self.take_global("workspace"));
        let work = if is_global {
            "workspace".to_owned()
        } else {
            self.declare("real(8)", "work", &format!("(2 * {long} + length)"))
        };
        let whole = self.any_whole(scope);
        let mut a = Array { name: "a".to_owned(), ..whole.clone() };
        let mut g = Array::new("grid", &self.matrix_shape());
        let [u, v] =
            ["u", "v"].map(|name| Array { has_assumed_size: true, is_sequence: true, ..Array::new(name, &[WHOLE]) });
        let dummies =
            [SCALAR_DUMMIES, &self.dummy(&mut a, false), &self.dummy(&mut g, false), "real(8) :: u(*), v(*)\n"]
                .concat();
        let fill = format!("{} = s\n", g.all());
        let inner = self.callee_scope(scope, &[a, g, u, v]).without_exits();
        let callee = self.define(Form::External, "a, u, v, grid, s, n, m, steps", &dummies, |writer| {
            let k = writer.integer();
            let each = format!("do {k} = 1, {long}\n");
            let start =
                format!("{each}u({k}) = a(mod({k}, length) + 1) * s\nv({k}) = 0.001d0 * {k} * a(1)\nend do\n{fill}");
            let limit = optional(&format!("if (v({k}) < -0.2d0) v({k}) = -0.2d0\n"));
            let source = writer.pick(&[
                format!("u({k})"),
                format!("u(order(mod({k}, length) + 1))"),
                format!("u({long} + 1 - {k})"),
            ]);
            let sweep = optional(&format!("{each}v({k}) = v({k}) * {source} / (1d0 + u({k})**2)\n{limit}end do\n"));
            let result = format!("r = r + 0.01d0 * dot_product(u(1:{long}), v(1:{long}))\n");
            [start, sweep, writer.body(&inner, 1), result].concat()
        });
        let (r, gap) = (self.real("r"), self.pick(&["1", "2", "4", "m + 1"]));
        let parts = format!("{work}({gap}), {work}({long} + {gap}), {work}(2 * {long} + 8)");
        let arguments = format!("{}, {parts}, sin({}), n, m, steps", whole.all(), self.leaf(scope, &[]));
        Form::External.call(&callee, &arguments, &r) + &self.take_result(scope, &r)
    }

    /// A number or an array goes to very large or very small units and back.
    pub(super) fn other_units(&mut self, scope: &Scope) -> String {
        let shape = if self.chance(50) { vec![self.extent()] } else { Vec::new() };
        let bounds: String = shape.iter().map(|extent| format!("({})", extent.name)).collect();
        let [a, quantity] = ["a", "quantity"].map(|stem| self.declare("real(8)", stem, &bounds));
        let (b, r, power) = (self.real("b"), self.real("r"), self.pick(units::POWERS));
        let operands = format!("{a} = sin({})\n{b} = cos({})\n", self.value(scope, &shape, 1), self.leaf(scope, &[]));
        let [there, back] = units::round_trip(self, power, 'd', [&a, &b, &quantity]);
        let back = if shape.is_empty() { back } else { format!("0.1d0 * sum({back})") };
        let (enter, leave) = (units::ENTER, units::LEAVE);
        format!("{operands}! {enter}\n{quantity} = {there}\n{r} = {back}\n! {leave}\n{}", self.take_result(scope, &r))
    }
}
