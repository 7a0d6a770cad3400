//! Work memory as real programs manage it: one block carved into long arrays, and arrays that are borrowed or empty.

use super::Writer;
use super::scope::{Array, Scope, WHOLE, writable};
use crate::choose::Choose;
use crate::sizes::{LONG, M, N, OFTEN_NONE};
use crate::text::optional;

/// Keeps the oracle's run short.
const MOST_REPEATS_OF_POOL: usize = 6;

/// The arrays of a pool, and the variable that holds the length of each.
struct Pool {
    count: String,
    reals: [String; 2],
    indices: String,
    pointers: String,
}

impl Writer {
    /// A block with these arrays in it, at gaps that move them off every boundary, and the statement that frees it.
    /// The block is new, or it is the unmarked work memory that was allocated before the request.
    fn carve(&mut self, count: &str, parts: &[(&str, &String)]) -> [String; 2] {
        let (block, size) = (self.fresh("block"), format!("{} * ({count} + 8) * sizeof(real)", parts.len()));
        let (origin, release) = if self.chance(30) && !std::mem::replace(&mut self.has_used_workspace, true) {
            ("workspace".to_owned(), String::new())
        } else {
            (self.pick(&[format!("malloc({size})"), format!("calloc(1, {size})")]), format!("free({block});\n"))
        };
        let (mut text, mut end) = (format!("void *{block} = {origin};\n"), block);
        for &(element, name) in parts {
            // What follows the integers must be aligned for a real.
            let (gap, length) = match element {
                "int " => (self.pick(&["0", "2"]), format!("({count} + 1) / 2 * 2")),
                _ => (self.pick(&["0", "1", "3", "m"]), count.to_owned()),
            };
            text += &format!("{element}*{name} = ({element}*)({end}) + {gap};\n");
            end = format!("{name} + {length}");
        }
        [text, release]
    }

    /// A loop over the pool that changes `target`, mostly an element at a time.
    fn long_loop(&mut self, pool: &Pool, source: &str, target: &str) -> String {
        let Pool { count, indices, pointers, .. } = pool;
        let own = format!("{target}[k]");
        let mut leaves = vec!["s".to_owned(), format!("{source}[{indices}[k]]"), format!("{source}[k]")];
        let far = [format!("*{pointers}[k]"), format!("{source}[{count} - 1 - k]"), own.clone()];
        leaves.extend(self.chance(40).then(|| self.pick(&far)));
        let mut body = format!("{own} = {};\n", self.rational(&leaves));
        for _ in 0..self.rng.usize(..=3) {
            body += &optional(&match self.rng.u8(..6) {
                0 => format!("if (fabs({own}) < 0.01) {own} = 0;\n"),
                1 => format!("if ({own} < -0.2) {own} = -0.2;\n"),
                2 => format!("if ({source}[{indices}[k]] > 0.4) {own} = 0.5 * s;\n"),
                3 => format!("if ({indices}[k] % 3) {own} += {};\n", self.rational(&leaves)),
                4 => format!("for (int j = 0; j < m; j++) {own} += 0.125 * {};\n", self.rational(&leaves)),
                _ => format!("{} *= 0.75;\n", self.pick(&[own.clone(), format!("*{pointers}[k]")])),
            });
        }
        optional(&format!("for (int k = 0; k < {count}; k++) {{\n{body}}}\n"))
    }

    fn work_in_pool(&mut self, scope: &Scope, pool: &Pool) -> String {
        let Pool { count, reals: [one, other], indices, pointers } = pool;
        let (each, data) = (format!("for (int k = 0; k < {count}; k++)"), self.pick(&scope.at_least(WHOLE)).name);
        let mut text =
            format!("{each} {{\n{one}[k] = {data}[k % SIZE], {other}[k] = 0.001 * k * {};\n", self.leaf(scope));
        text += &format!("{indices}[k] = (7 * k + 3) % {count}, {pointers}[k] = {one} + {count} - 1 - k;\n}}\n");
        let inner = scope.with_array(Array::whole(one)).with_array(Array::whole(other));
        for [source, target] in &[[one, other], [other, one]][..self.rng.usize(1..=2)] {
            text += &self.long_loop(pool, source, target);
            text += &optional(&match self.rng.u8(..8) {
                0 => format!("memmove({target} + m, {target}, ({count} - m) * sizeof(real));\n"),
                1 => format!("memcpy({source}, {target}, {count} * sizeof(real));\n"),
                2 => self.compound(&inner),
                _ => String::new(),
            });
        }
        let sum = self.pick_recent(&scope.scalars);
        text + &format!("{each} {sum} += 0.002 * (k % 5) * (*{pointers}[k] + {other}[k]);\n")
    }

    /// The arrays share one block, or two, between which a compiler knows that nothing overlaps.
    pub(super) fn pool(&mut self, scope: &Scope) -> String {
        if scope.repeats > MOST_REPEATS_OF_POOL {
            return self.borrowed_or_owned(scope);
        }
        let [count, one, other, indices, pointers] =
            ["count", "u", "v", "indices", "pointers"].map(|stem| self.fresh(stem));
        let mut parts = [("real *", &pointers), ("real ", &other), ("int ", &indices), ("real ", &one)];
        let in_one_block = self.pick(&[2, 2, 4]);
        let (mut arrays, mut releases) = (format!("int {count} = {};\n", LONG.name), String::new());
        for parts in parts.chunks_mut(in_one_block) {
            self.rng.shuffle(parts);
            let [declarations, release] = self.carve(&count, parts);
            arrays += &declarations;
            releases += &release;
        }
        let work = self.work_in_pool(&scope.without_exits(), &Pool { count, reals: [one, other], indices, pointers });
        format!("{{\n{arrays}{work}{releases}}}\n")
    }

    /// An array, often of no elements, that is allocated and freed unless the caller's will do.
    pub(super) fn borrowed_or_owned(&mut self, scope: &Scope) -> String {
        let ([owns, p], length) =
            (["owns", "p"].map(|stem| self.fresh(stem)), self.pick(&[OFTEN_NONE, OFTEN_NONE, N, M]));
        let (count, data) = (length.name, self.pick(&scope.at_least(WHOLE)).name);
        let lender = self.rng.choice(writable(scope.at_least(WHOLE))).filter(|_| self.chance(80));
        let (condition, otherwise) = match lender {
            Some(lender) => (self.pick(&["m != 1", "steps % 2", "order[n] > 2"]).to_owned(), lender.name),
            None => (format!("{count} > 0"), "0".to_owned()),
        };
        let (allocation, release) = self.pick(&[
            (format!("(real *)malloc({count} * sizeof(real))"), "free"),
            (format!("(real *)calloc({count}, sizeof(real))"), "free"),
            (format!("NEW_REALS({count})"), "DELETE_REALS"),
        ]);
        let mut text = format!("{{\nint {owns} = {condition};\nreal *{p} = {owns} ? {allocation} : {otherwise};\n");
        text += &format!("for (int k = 0; k < {count}; k++) {p}[k] = {data}[k + 1] * {};\n", self.leaf(scope));
        let inner = scope.without_exits().with_array(Array::new(&p, length));
        if self.chance(50) {
            let (head, each) = self.open_loop(&inner, length, 0);
            text += &optional(&format!("{head}{}}}\n", self.block(&each)));
        }
        text + &self.reduction(scope, &p, count) + &format!("if ({owns}) {release}({p});\n}}\n")
    }
}
