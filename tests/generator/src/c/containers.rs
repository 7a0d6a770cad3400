//! Memory whose shape the program decides as it runs: tables of rows, growing stacks, sorted lists, and pointers at rest.

use super::Writer;
use super::scope::{Array, Counter, Scope, WHOLE, writable};
use crate::choose::Choose;
use crate::sizes::{FEW, M, N, STEPS};
use crate::text::optional;

impl Writer {
    /// A statement that points `pointer` at room for `count` reals.
    fn allocate(&mut self, pointer: &str, count: &str) -> String {
        match self.rng.u8(..4) {
            0 => format!("{}({count}, &{pointer});\n", {
                self.define("void", "int count, real **out", "*out = (real *)malloc(count * sizeof(real));\n")
            }),
            1 => format!("{pointer} = {}({count});\n", {
                self.define("real *", "int count", "return (real *)calloc(count, sizeof(real));\n")
            }),
            _ => format!("{pointer} = (real *)malloc({count} * sizeof(real));\n"),
        }
    }

    /// Each row is made from the one before, and all are read later.
    pub(super) fn table_of_rows(&mut self, scope: &Scope) -> String {
        let [rows, i, j] = ["rows", "i", "j"].map(|stem| self.fresh(stem));
        let (height, width) = self.pick(&[(M, N), (STEPS, N), (N, M), (M, FEW), (FEW, FEW)]);
        let (count, source) = (height.name, self.pick(&scope.at_least(WHOLE)).name);
        let (declaration, release) = match self.rng.u8(..3) {
            0 => (format!("real *{rows}[{}];\n", height.largest), String::new()),
            _ => (format!("real **{rows} = (real **)malloc({count} * sizeof(real *));\n"), format!("free({rows});\n")),
        };
        let head = format!("for (int {i} = 0; {i} < {count}; {i}++) {{\n");
        let each = scope.in_loop(Counter { name: i.clone(), bound: height, margin: 0 }).without_exits();
        let fill = each.in_loop(Counter { name: j.clone(), bound: width, margin: 0 });
        let (row, other) = (format!("{rows}[{i}]"), format!("{rows}[{i} / 2]"));
        let leaves = [format!("({i} ? {rows}[{i} - 1] : {source})[{j}]"), self.leaf(&fill)];
        let mut text = format!("{{\n{declaration}{head}{}", self.allocate(&row, width.name));
        text +=
            &format!("for (int {j} = 0; {j} < {}; {j}++) {row}[{j}] = {};\n", width.name, self.damped(&fill, &leaves));
        let with_rows = each.with_array(Array::new(&other, width)).with_array(Array::new(&row, width));
        if self.chance(60) {
            text += &format!("}}\n{head}");
        }
        if self.chance(40) {
            let swap = format!("real *old = {row};\n{row} = {other}, {other} = old;\n");
            text += &optional(&format!("if ({}) {{\n{swap}}}\n", self.condition(&with_rows)));
        }
        text += &self.block(&with_rows);
        let result = self.reduction(scope, &row, width.name);
        format!("{text}}}\n{head}{result}free({row});\n}}\n{release}}}\n")
    }

    /// Each step makes a new state and frees the old one.
    pub(super) fn fresh_states(&mut self, scope: &Scope) -> String {
        let (now, next, source) = (self.fresh("now"), self.fresh("next"), self.pick(&scope.at_least(N)).name);
        let scope = scope.without_exits().with_array(Array::new(&now, N));
        let mut text = format!("{{\nreal *{now}, *{next};\n{}", self.allocate(&now, "n"));
        text += &format!("memcpy({now}, {source}, n * sizeof(real));\n");
        let (head, inner) = self.open_loop(&scope, STEPS, 0);
        text += &format!("{head}{}{}", self.disturbance(&inner), self.allocate(&next, "n"));
        let leaves = [format!("{now}[k]"), format!("{now}[(k + 1) % n]"), "s".to_owned()];
        text += &format!("for (int k = 0; k < n; k++) {next}[k] = {};\n", self.damped(&inner, &leaves));
        if self.chance(50) {
            text += &self.block(&inner.without_exits().with_array(Array::new(&next, N)));
        }
        text += &format!("free({now}), {now} = {next};\n{}}}\n", self.disturbance(&inner));
        format!("{text}{}free({now});\n}}\n", self.reduction(&scope, &now, "n"))
    }

    pub(super) fn growing_stack(&mut self, scope: &Scope) -> String {
        let (stack, scope) = (self.fresh("stack"), &scope.without_exits());
        let grow = match self.chance(50) {
            true => "to->data = (real *)realloc(to->data, to->room * sizeof(real));\n",
            false => concat!(
                "real *larger = (real *)malloc(to->room * sizeof(real));\n",
                "for (int k = 0; k < to->size; k++) larger[k] = to->data[k];\nfree(to->data), to->data = larger;\n"
            ),
        };
        let body = format!(
            "if (to->size == to->room) {{\nto->room = 2 * to->room + 1;\n{grow}}}\nto->data[to->size++] = x;\n"
        );
        let push = self.define("void", "struct stack *to, real x", &body);
        let (head, inner) = self.open_loop(scope, N, 0);
        let mut text = format!("{{\nstruct stack {stack} = {{0, 0, 0}};\n{head}");
        text += &format!("{}{push}(&{stack}, {});\n", self.guard(&inner), self.damped(&inner, &[]));
        let on_top = inner.with_scalar(&format!("{stack}.data[{stack}.size - 1]"));
        let pop =
            if self.chance(40) { format!("if ({}) {stack}.size--;\n", self.condition(&on_top)) } else { String::new() };
        text += &format!("if ({stack}.size) {{\n{}{}}}\n}}\n", self.block(&on_top), optional(&pop));
        let result = self.reduction(scope, &format!("{stack}.data"), &format!("{stack}.size"));
        format!("{text}{result}free({stack}.data);\n}}\n")
    }

    pub(super) fn sorted_list(&mut self, scope: &Scope) -> String {
        let (head, scope) = (self.fresh("head"), &scope.without_exits());
        let (opening, inner) = self.open_loop(scope, M, 0);
        let mut text = format!("{{\nstruct node *{head} = 0;\n{opening}");
        text += &format!("struct node *added = (struct node *)malloc(sizeof *added), **at = &{head};\n");
        text += &format!("added->value = {};\n", self.expression(&inner, 1));
        text += "while (*at && (*at)->value < added->value) at = &(*at)->next;\nadded->next = *at, *at = added;\n";
        text += &format!("{}}}\n", self.disturbance(&inner.with_scalar(&format!("{head}->value"))));
        text += &format!("for (struct node *rest; {head}; {head} = rest) {{\n");
        text += &format!("{0} = 0.5 * {0} + sin({head}->value);\n", self.pick_recent(&scope.scalars));
        text + &format!("rest = {head}->next, free({head});\n}}\n}}\n")
    }

    /// A number and a pointer that rest in static variables.
    pub(super) fn statics(&mut self, scope: &Scope) -> String {
        let targets = writable(scope.at_least(WHOLE));
        if targets.is_empty() {
            return self.local_array(scope);
        }
        let pointer = format!("(*{}())", self.define("real **", "void", "static real *kept;\nreturn &kept;\n"));
        let number = format!("(*{}())", self.define("real *", "void", "static real kept;\nreturn &kept;\n"));
        let start = format!("{pointer} = {}, {number} = {};\n", self.pick(&targets).name, self.leaf(scope));
        let inner = scope.with_array(Array::whole(&pointer)).with_scalar(&number);
        let (head, each) = self.open_loop(&inner, M, 0);
        let change = optional(&format!("if ({}) {pointer} = {};\n", self.condition(&each), self.pick(&targets).name));
        format!("{start}{head}{}{change}}}\n{}", self.block(&each), self.block(&inner))
    }
}
