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
    /// Declares the arrays in `block`, in any order and with gaps that move them off every boundary.
    fn carve(&mut self, block: &str, pool: &Pool) -> String {
        let (count, [one, other]) = (&pool.count, &pool.reals);
        let mut parts = [("real ", one), ("real ", other), ("int ", &pool.indices), ("real *", &pool.pointers)];
        self.rng.shuffle(&mut parts);
        let (mut text, mut end) = (String::new(), block.to_owned());
        for (element, name) in parts {
            text += &format!("{element}*{name} = ({element}*)({end}) + {};\n", self.pick(&["0", "1", "3", "m"]));
            // What follows the integers must be aligned for a real.
            let length = if *name == pool.indices {
                format!("{count} + ({name} + {count} - (int *){block}) % 2")
            } else {
                count.clone()
            };
            end = format!("{name} + {length}");
        }
        text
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

    /// The block is new, or it is the unmarked work memory that was allocated before the request.
    pub(super) fn pool(&mut self, scope: &Scope) -> String {
        if scope.repeats > MOST_REPEATS_OF_POOL {
            return self.borrowed_or_owned(scope);
        }
        let [block, count, one, other, indices, pointers] =
            ["block", "count", "u", "v", "indices", "pointers"].map(|stem| self.fresh(stem));
        let size = format!("(4 * {count} + 32) * sizeof(real)");
        let (origin, release) = if self.chance(40) && !std::mem::replace(&mut self.has_used_workspace, true) {
            ("workspace".to_owned(), String::new())
        } else {
            (self.pick(&[format!("malloc({size})"), format!("calloc(1, {size})")]), format!("free({block});\n"))
        };
        let start = format!("int {count} = {};\nchar *{block} = (char *){origin};\n", LONG.name);
        let pool = Pool { count, reals: [one, other], indices, pointers };
        let (arrays, work) = (self.carve(&block, &pool), self.work_in_pool(&scope.without_exits(), &pool));
        format!("{{\n{start}{arrays}{work}{release}}}\n")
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
