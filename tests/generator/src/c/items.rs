//! Loops that can be batched, fused or undone, and their near misses. Their arithmetic is cheap, or none would pay.

use super::Writer;
use super::scope::{Scope, WHOLE};
use crate::choose::Choose;
use crate::sizes::{M, N};
use crate::text::optional;

impl Writer {
    /// Stays between -1 and 1 times one of the leaves.
    pub(super) fn rational(&mut self, leaves: &[String]) -> String {
        let [a, b, c] = [(); 3].map(|()| self.pick_recent(leaves));
        match self.rng.u8(..5) {
            0 => format!("{a} / (1 + {b} * {b})"),
            1 => format!("{a} * {b} / (1 + {b} * {b} + {c} * {c})"),
            2 => format!("0.5 * ({a} - {b}) / sqrt(1 + {c} * {c})"),
            3 => format!("({a} < {b} + 0.01 ? 0.5 * {c} : 0.75 * {b})"),
            _ => format!("0.4 * {a} + 0.3 * {b} / (2 + fabs({c}))"),
        }
    }

    /// A statement of item `i`. It assigns to `z`, or to the work array.
    fn item_step(&mut self, [i, z, work]: [&str; 3], data: &str, leaves: &[String], depth: usize) -> String {
        let (j, mut inner) = (self.fresh("j"), leaves.to_vec());
        inner.extend([format!("{data}[{j}]"), format!("{data}[{i} * m + {j}]"), format!("{work}[{j}]")]);
        let end = if self.chance(self.mischief) {
            self.pick(&["m - 1".to_owned(), format!("{i} % 2 * m")])
        } else {
            "m".to_owned()
        };
        let (a, b) = (self.pick(leaves), self.pick(leaves));
        let conditions = [
            format!("{a} < {b} + 0.01"),
            format!("{a} > 0.1"),
            format!("order[{i}] > 3"),
            format!("{i} % 3"),
            "m > 2".to_owned(),
        ];
        let (condition, head) = (self.pick(&conditions), format!("for (int {j} = 0; {j} < {end}; {j}++)"));
        optional(&match self.rng.u8(..if depth < 2 { 9 } else { 1 }) {
            0 | 1 => format!("{z} = {};\n", self.rational(leaves)),
            2 | 3 => {
                let [then, otherwise] = [(); 2].map(|()| self.item_step([i, z, work], data, leaves, depth + 1));
                format!("if ({condition}) {{\n{then}}} else {{\n{otherwise}}}\n")
            }
            4 => format!("if ({condition}) {z} += {data}[order[{i}] + 1] * {};\n", self.rational(leaves)),
            5 => format!("{head} {work}[{j}] = {};\n", self.rational(&inner)),
            6 => format!(
                "{head} if ({}) {work}[{j}] = {};\n",
                self.pick(&[condition, format!("{work}[{j}] > 0.1")]),
                self.rational(&inner)
            ),
            _ => format!("{head} {z} += 0.25 * {};\n", self.rational(&inner)),
        })
    }

    pub(super) fn independent_items(&mut self, scope: &Scope) -> String {
        let (data, place) = (self.pick(&scope.at_least(WHOLE)).name, self.pick_recent(&scope.scalars));
        let items = |writer: &mut Self, scope: &Scope, out: &str, work: &str| {
            let (sum, z, k) = (writer.fresh("sum"), writer.fresh("z"), writer.fresh("k"));
            let (head, inner) = writer.open_loop(scope, N, 0);
            let i = inner.counter();
            let mut leaves = vec!["s".to_owned(), format!("{data}[order[{i}]]"), format!("{data}[{i}]"), z.clone()];
            leaves
                .extend(writer.chance(writer.mischief).then(|| writer.pick(&[sum.clone(), format!("{out}[{i} / 2]")])));
            let fill = format!("for (int {k} = 0; {k} < m; {k}++) {work}[{k}] = {data}[{i} + {k}] * {z};\n");
            let mut body = if writer.chance(writer.mischief) { String::new() } else { optional(&fill) };
            for _ in 0..writer.rng.usize(2..6) {
                body += &writer.item_step([i, &z, work], &data, &leaves, 0);
            }
            let term = writer.rational(&leaves);
            body += &match writer.rng.u8(..8) {
                0 => format!("if ({z} > 0.1) {sum} += {term};\n"),
                1 => format!("{out}[{i}] += {term};\n"),
                2 => format!("{out}[order[{i}] % n] += {term};\n{sum} = 0.5 * {sum} + {z};\n"),
                3 => format!("{sum} = {z};\n"),
                _ => format!("{sum} += {term};\n"),
            };
            let leftovers = [(work, "m"), (out, "n")].map(|(array, count)| match writer.chance(50) {
                true => writer.reduction(scope, array, count),
                false => String::new(),
            });
            format!(
                "real {sum} = 0.25;\n{head}real {z} = {data}[{i} + 1];\n{body}}}\n{place} += {sum};\n{}",
                leftovers.concat()
            )
        };
        self.with_new_array(scope, N, |writer, scope, out| {
            writer.with_new_array(scope, M, |writer, scope, work| items(writer, scope, out, work))
        })
    }

    /// Loops over the same range that pass arrays on.
    pub(super) fn pipeline(&mut self, scope: &Scope) -> String {
        self.with_new_array(scope, WHOLE, |writer, scope, one| {
            writer.with_new_array(scope, WHOLE, |writer, scope, other| {
                let mut text = String::new();
                for _ in 0..writer.rng.usize(2..5) {
                    let (i, source) = (writer.fresh("i"), writer.pick(&scope.at_least(WHOLE)).name);
                    let [ahead, end] = [(); 2].map(|()| if writer.chance(writer.mischief) { " + 1" } else { "" });
                    let leaves = [
                        "s".to_owned(),
                        format!("{source}[{i}]"),
                        format!("{one}[{i}]"),
                        format!("{other}[{i}{ahead}]"),
                    ];
                    let (target, value) = (writer.pick(&[one, other]), writer.rational(&leaves));
                    text += &optional(&format!("for (int {i} = 0; {i} < n{end}; {i}++) {target}[{i}] = {value};\n"));
                    text += &writer.disturbance(scope);
                }
                text + &writer.reduction(scope, one, "n") + &writer.reduction(scope, other, "n")
            })
        })
    }

    /// Each element is replaced after a sum over many others.
    pub(super) fn substitution(&mut self, scope: &Scope) -> String {
        self.with_new_array(scope, WHOLE, |writer, scope, array| {
            let ((rows, outer), sum) = (writer.open_loop(scope, N, 0), writer.fresh("sum"));
            let (columns, inner) = writer.open_loop(&outer, N, 0);
            let (i, j) = (outer.counter(), inner.counter());
            let leaves = [writer.leaf(&inner), format!("{array}[{i} + 2 * {j}]"), format!("{array}[order[{i} + {j}]]")];
            let (term, inside, between) = (writer.rational(&leaves), writer.disturbance(&inner), writer.disturbance(&outer));
            let nest = format!("{rows}real {sum} = 0;\n{columns}{sum} += 0.1 * {term};\n{inside}}}\n{between}{array}[{i}] = {sum};\n}}\n");
            nest + &writer.reduction(scope, array, "n")
        })
    }
}
