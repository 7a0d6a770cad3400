//! Stack and heap arrays, pointers, copies, structs, unions and lists.

use super::Writer;
use super::scope::{Array, Counter, Scope, WHOLE, writable};
use crate::choose::Choose;
use crate::sizes::{Bound, FEW, M, N};
use crate::text::optional;

impl Writer {
    /// Declares and fills an array around the statements that `body` writes.
    pub(super) fn with_new_array(
        &mut self,
        scope: &Scope,
        length: Bound,
        body: impl FnOnce(&mut Self, &Scope, &str) -> String,
    ) -> String {
        let (name, count) = (self.fresh("t"), length.name);
        let (bytes, source) = (format!("{count} * sizeof(real)"), self.pick(&scope.at_least(WHOLE)).name);
        let fill = match self.rng.u8(..4) {
            0 => format!("memset({name}, 0, {bytes});\n"),
            1 => format!("memcpy({name}, {source}, {bytes});\n"),
            _ => format!("for (int k = 0; k < {count}; k++) {name}[k] = {source}[k] * {};\n", self.leaf(scope)),
        };
        let (declaration, is_on_heap) = match self.rng.u8(..10) {
            0..3 => (format!("real {name}[{}];\n{fill}", length.largest), false),
            3 | 4 => (format!("real {name}[{count} + 1];\n{fill}"), false),
            5..8 => (format!("real *{name} = (real *)malloc({bytes});\n{fill}"), true),
            8 => (format!("real *{name} = (real *)calloc({count}, sizeof(real));\n"), true),
            _ => {
                let grow = optional(&format!("{name} = (real *)realloc({name}, 2 * {bytes} + 64);\n"));
                (format!("real *{name} = (real *)malloc({bytes});\n{fill}{grow}"), true)
            }
        };
        let inner = if is_on_heap { scope.without_exits() } else { scope.clone() };
        let body = body(self, &inner.with_array(Array::new(&name, length)), &name);
        let release = if is_on_heap { format!("free({name});\n") } else { String::new() };
        format!("{{\n{declaration}{body}{release}}}\n")
    }

    pub(super) fn local_array(&mut self, scope: &Scope) -> String {
        let length = self.pick(&[WHOLE, WHOLE, N, N, M, FEW]);
        self.with_new_array(scope, length, |writer, scope, name| {
            let count = if length == WHOLE { "n" } else { length.name };
            writer.compound(scope) + &writer.block(scope) + &writer.reduction(scope, name, count)
        })
    }

    pub(super) fn chosen_pointer(&mut self, scope: &Scope) -> String {
        let [first, second] = [(); 2].map(|()| self.pick(&scope.at_least(WHOLE)));
        let (length, shift) = self.pick(&[(WHOLE, ""), (N, " + m"), (M, " + 1")]);
        let array = Array { name: self.fresh("p"), length, is_writable: first.is_writable && second.is_writable };
        let choice = format!("{} ? {}{shift} : {}", self.condition(scope), first.name, second.name);
        let declaration = format!("{}{} = {choice};\n", array.pointer_type(), array.name);
        let inner = scope.with_array(array);
        format!("{{\n{declaration}{}{}}}\n", self.compound(&inner), self.block(&inner))
    }

    pub(super) fn bulk_write(&mut self, scope: &Scope) -> String {
        let targets = writable(scope.at_least(WHOLE));
        if targets.is_empty() {
            return self.local_array(scope);
        }
        let arrays = [self.pick(&targets), self.pick(&scope.at_least(WHOLE))];
        let [to, from] = arrays.map(|array| self.element(scope, &array));
        let bytes = format!("{} * sizeof(real)", self.pick(&["1", "2", "5", "n", "m"]));
        if self.chance(25) {
            format!("memset(&{to}, 0, {bytes});\n")
        } else {
            format!("memmove(&{to}, &{from}, {bytes});\n")
        }
    }

    pub(super) fn records(&mut self, scope: &Scope) -> String {
        let (r, targets) = (self.fresh("r"), writable(scope.at_least(WHOLE)));
        if targets.is_empty() {
            return self.local_array(scope);
        }
        let mut text = format!("{{\nstruct record {r}[3];\nfor (int k = 0; k < 3; k++) {{\n");
        let [value, first, second] = [(); 3].map(|()| self.expression(scope, 1));
        text += &format!("{r}[k].count = k + m, {r}[k].tag = 'a', {r}[k].value = (k + 1) * {value};\n");
        text += &format!("{r}[k].pair[0] = {first}, {r}[k].pair[1] = {second};\n");
        text += &format!("{r}[k].link = k == 1 ? {} : {};\n", self.pick(&targets).name, self.pick(&targets).name);
        if self.uses_single {
            text += &format!("{r}[k].weight = {};\n", self.expression(scope, 1));
        }
        let [one, other] = [(); 2].map(|()| format!("{r}[{}]", self.pick(&["0", "2", "n % 3"])));
        let inner = scope.with_array(Array::whole(&format!("{one}.link")));
        let inner = inner.with_scalar(&format!("{other}.pair[m % 2]")).with_scalar(&format!("{one}.value"));
        let copy = self.pick(&[
            format!("{one} = {r}[1];\n"),
            format!("memcpy(&{other}, &{r}[1], sizeof {r}[1]);\n"),
            format!("memmove({r} + 1, {r}, (m % 2 + 1) * sizeof {r}[0]);\n"),
        ]);
        let weight = if self.uses_single { format!("{other}.weight") } else { "0.5".to_owned() };
        let result =
            format!("{} += 0.1 * {one}.value * {one}.count + {other}.pair[1] * {weight};\n", self.place(scope));
        [text, "}\n".into(), self.block(&inner), optional(&copy), self.block(&inner), result, "}\n".into()].concat()
    }

    pub(super) fn union_round_trip(&mut self, scope: &Scope) -> String {
        let (from, to, value) = (self.fresh("from"), self.fresh("to"), self.expression(scope, 1));
        let copy = self.pick(&[
            format!("{to}[m % 2].raw = {from}.raw;\n"),
            format!("{to}[m % 2] = {from};\n"),
            format!("memcpy(&{to}[m % 2].raw, &{from}.number, sizeof(real));\n"),
        ]);
        let between = self.block(&scope.with_scalar(&format!("{from}.number")));
        let result = format!("{} += {to}[m % 2].number;\n", self.place(scope));
        format!("{{\nunion word {from}, {to}[2];\n{from}.number = {value};\n{between}{copy}{result}}}\n")
    }

    pub(super) fn linked_list(&mut self, scope: &Scope) -> String {
        let (head, i) = (self.fresh("head"), self.fresh("i"));
        let mut inner = scope.in_loop(Counter { name: i.clone(), bound: M, margin: 0 }).without_exits();
        let mut text = format!("{{\nstruct node *{head} = 0;\nfor (int {i} = 0; {i} < m; {i}++) {{\n");
        text += "struct node *added = (struct node *)malloc(sizeof *added);\n";
        text += &format!("added->next = {head}, added->key = {i}, added->value = {};\n", self.expression(&inner, 1));
        text += &format!("{head} = added;\n}}\nwhile ({head}) {{\nint {i} = {head}->key;\n");
        inner = inner.with_scalar(&format!("{head}->value"));
        text += &self.block(&inner);
        text += &format!("{} += 0.5 * sin({head}->value);\n", self.place(scope));
        text + &format!("struct node *rest = {head}->next;\nfree({head});\n{head} = rest;\n}}\n}}\n")
    }
}
