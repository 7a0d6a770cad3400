//! Calls of new functions: direct, recursive, through pointers, and as inner requests.

use super::Writer;
use super::scope::{Array, Scope, WHOLE, writable};
use crate::choose::Choose;
use crate::sizes::FEW;
use crate::text::optional;

/// The infinitesimals of `support/dual.hpp`, less that of the outermost request.
const MOST_INNER_REQUESTS: usize = 2;

/// Keeps a function from being inlined, whatever a compiler makes of flags and attributes.
fn recursion_that_never_runs(parameters: &str) -> String {
    let names = parameters.split(", ").filter(|&it| it != "void").filter_map(|it| it.rsplit([' ', '*']).next());
    let arguments = names.collect::<Vec<_>>().join(", ");
    format!("if (order[0] < 0) $({arguments}), $({arguments});\n")
}

impl Writer {
    /// The name of a new function. `$` in its body stands for that name.
    pub(super) fn define(&mut self, result: &str, parameters: &str, body: &str) -> String {
        let name = format!("{}_{}_", self.program.clone(), self.fresh("f"));
        let attribute = self.pick(&["", "NOINLINE ", "NOINLINE "]);
        let body = if self.chance(self.opacity) {
            optional(&recursion_that_never_runs(parameters)) + body
        } else {
            body.into()
        };
        self.helpers
            .push(format!("{attribute}static {result} {name}({parameters}) {{\n{}}}", body.replace('$', &name)));
        name
    }

    pub(super) fn callee_scope(&mut self, caller: &Scope, arrays: &[Array], calls: usize) -> Scope {
        let mut scope = Scope::of_function(self.chance(20));
        scope.arrays.extend_from_slice(arrays);
        Scope { repeats: caller.repeats * calls, requests: caller.requests, ..scope }
    }

    /// A function of two arrays like these.
    fn array_function(&mut self, caller: &Scope, arrays: &[Array; 2]) -> String {
        let arrays =
            [("a", &arrays[0]), ("b", &arrays[1])].map(|(name, like)| Array { name: name.into(), ..like.clone() });
        let is_recursive = self.chance(30);
        let scope = self.callee_scope(caller, &arrays, if is_recursive { 6 } else { 2 });
        let mut body = String::new();
        if is_recursive {
            let can_swap = arrays[0].is_writable == arrays[1].is_writable && arrays[1].length == WHOLE;
            let passed = if can_swap && self.chance(50) { "b, a" } else { "a, b" };
            let again = format!("real r = $({passed}, {}, n, m, steps / 2);\n", self.damped(&scope, &[]));
            body = optional(&format!("if (steps > 0) {{\n{}{again}s += sin(r);\n}}\n", self.assignment(&scope)));
        }
        let statements = self.rng.usize(1..=2);
        body += &self.function_body(&scope, statements);
        let [a, b] = arrays.map(|array| array.pointer_type());
        self.define("real", &format!("{a}a, {b}b, real s, int n, int m, int steps"), &body)
    }

    pub(super) fn call(&mut self, scope: &Scope) -> String {
        let arrays = [self.pick(&scope.at_least(WHOLE)), self.pick_recent(&scope.arrays)];
        let mut callee = self.array_function(scope, &arrays);
        let mut text = "{\n".to_owned();
        if self.chance(30) {
            let (other, table) = (self.array_function(scope, &arrays), self.fresh("callees"));
            let storage = self.pick(&["", "static "]);
            text += &format!("{storage}__typeof__(&{callee}) {table}[2] = {{{callee}, {other}}};\n");
            callee = format!("{table}[{}]", self.condition(scope));
        }
        // A second call has other arguments, which may differ in what is active.
        let mut others = scope.at_least(WHOLE);
        others.retain(|other| other.is_writable || !arrays[0].is_writable);
        let firsts = [arrays[0].name.clone(), self.pick(&others).name];
        for first in &firsts[..self.rng.usize(1..=2)] {
            let (r, scalar) = (self.fresh("r"), self.expression(scope, 1));
            let call = format!("real {r} = {callee}({first}, {}, {scalar}, n, m, steps);\n", arrays[1].name);
            let taken = optional(&format!("{} += 0.5 * sin({r});\n", self.place(scope)));
            text += &optional(&(call + &taken));
        }
        text + "}\n"
    }

    pub(super) fn call_by_value(&mut self, scope: &Scope) -> String {
        let array = self.pick(&scope.at_least(WHOLE));
        let mut inner = self.callee_scope(scope, &[Array { name: "a".into(), ..array.clone() }], 1);
        inner = inner.without_exits().with_scalar("(*out)").with_scalar("p.x").with_scalar("p.y");
        let parameters =
            format!("struct point p, {}a, real *out, real s, int n, int m, int steps", array.pointer_type());
        let body = self.block(&inner) + "return p;\n";
        let callee = self.define("struct point", &parameters, &body);
        let (p, [x, y, s]) = (self.fresh("q"), [(); 3].map(|()| self.leaf(scope)));
        let call = format!("{p} = {callee}({p}, {}, &{}, {s}, n, m, steps);\n", array.name, self.place(scope));
        format!("{{\nstruct point {p} = {{{x}, {y}}};\n{call}{} += sin({p}.x * {p}.y);\n}}\n", self.place(scope))
    }

    pub(super) fn request(&mut self, scope: &Scope) -> String {
        let unmarked = writable(scope.at_least(WHOLE));
        if scope.requests == MOST_INNER_REQUESTS || unmarked.is_empty() {
            return self.local_array(scope);
        }
        let w = Array { is_writable: self.chance(40), ..Array::whole("w") };
        let a = Array { is_writable: self.chance(50), ..Array::new("a", FEW) };
        let inner = Scope { requests: scope.requests + 1, ..self.callee_scope(scope, &[w, a], 5) };
        let statements = self.rng.usize(1..=2);
        let body = "int steps = m / 2;\n".to_owned() + &self.function_body(&inner, statements);
        let callee = self.define("real", "real *a, real *w, real s, int n, int m", &body);

        let [a, da, ds, r] = ["at", "da", "ds", "r"].map(|stem| self.fresh(stem));
        let [point, seeds] = [(); 2].map(|()| [(); FEW.largest].map(|()| self.leaf(scope)).join(", "));
        let mut text =
            format!("{{\nreal {a}[FEW] = {{{point}}}, {da}[FEW] = {{{seeds}}}, {ds} = {};\n", self.leaf(scope));
        let (mode, w, s) = (self.pick(&["FORWARD", "REVERSE"]), self.pick(&unmarked).name, self.leaf(scope));
        text += &format!("real {r} = {mode}({callee}, {a}, {da}, {w}, (real)({s}), {ds});\n");
        let results = format!("{r} + {ds} * {a}[1] + {da}[0] - {da}[1] * {da}[2] + 0.5 * {da}[3]");
        text + &format!("{} += sin({results});\n}}\n", self.place(scope))
    }
}
