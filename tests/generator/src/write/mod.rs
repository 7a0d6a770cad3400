//! Writes random functions in the common subset of C and C++, over the names of `support/shared.h`.
//!
//! Invariant: whatever marked parts are taken out, every index is in range, every value is set before it is read,
//! every loop ends, and no expression has a side effect.

mod calls;
mod containers;
mod expressions;
mod items;
mod kernels;
mod loops;
mod memory;
mod objectives;
mod scope;
mod searches;
mod statements;
mod streams;

use fastrand::Rng;
use scope::{Array, Scope};
pub use scope::{LARGEST_M, LARGEST_N, LARGEST_STEPS, SIZE};

/// Stands between functions.
const SEPARATOR: &str = "\n\x0c\n";

struct Writer {
    rng: Rng,
    program: String,
    names: usize,
    /// The functions written so far, callees first.
    helpers: Vec<String>,
    /// How many more compound statements the program may have.
    budget: usize,
    /// Each program leaves out most kinds of statement, so that the others meet often.
    kinds: Vec<statements::Kind>,
    /// The percentage with which a regular loop nest is given something that forbids a transformation.
    mischief: u8,
    uses_single: bool,
}

impl Writer {
    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// Favours the end of a list, where the innermost names of a scope are.
    fn pick_recent<T: Clone>(&mut self, choices: &[T]) -> T {
        let skipped = self.rng.usize(..choices.len());
        self.pick(&choices[skipped..])
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// Statements between two new variables and the return of their mixture.
    fn function_body(&mut self, scope: &Scope, statements: usize) -> String {
        let (x, y) = (self.fresh("x"), self.fresh("y"));
        let start = format!("real {x} = {}, {y} = {};\n", self.expression(scope, 1), self.constant());
        let scope = scope.with_scalar(&x).with_scalar(&y);
        let body: String = (0..statements).map(|_| self.compound(&scope)).collect();
        format!("{start}{body}return {x} + 0.5 * {y} + {};\n", self.expression(&scope, 2))
    }
}

/// The function `name`, then those that it calls. In this order, shrinking drops a call before it tries the callee.
pub fn functions(name: &str, is_restricted: bool, mut rng: Rng) -> String {
    let mut writer = Writer {
        program: name.to_owned(),
        names: 0,
        helpers: Vec::new(),
        budget: rng.usize(2..12),
        kinds: statements::some_kinds(&mut rng),
        mischief: [0, 5, 15, 30][rng.usize(..4)],
        uses_single: rng.u8(..8) == 0,
        rng,
    };
    let mut scope = Scope::of_function(writer.chance(25));
    let mut parameters = String::new();
    for (array, percent_written) in [("w", 80), ("c", 70), ("b", 40), ("a", 25)] {
        let array = Array { is_writable: writer.chance(percent_written), ..Array::whole(array) };
        let qualifier = if is_restricted { "restrict " } else { "" };
        parameters.insert_str(0, &format!("{}{qualifier}{}, ", array.pointer_type(), array.name));
        scope.arrays.push(array);
    }
    let statements = writer.pick(&[1, 1, 2, 2, 3, 4]);
    let body = if writer.chance(30) { writer.objective_body(&scope) } else { writer.function_body(&scope, statements) };
    writer.helpers.push(format!("static real {name}({parameters}real s, int n, int m, int steps) {{\n{body}}}"));
    writer.helpers.reverse();
    writer.helpers.join(SEPARATOR)
}

/// The functions in an order that C accepts.
pub fn callees_first(functions: &str) -> String {
    functions.rsplit(SEPARATOR).collect::<Vec<_>>().join("\n")
}

pub fn without_unused_helpers(functions: &str) -> String {
    let mut kept: Vec<&str> = Vec::new();
    for function in functions.split(SEPARATOR) {
        let name = function.split('(').next().and_then(|head| head.rsplit(' ').next()).unwrap_or_default();
        if kept.is_empty() || kept.iter().any(|caller| caller.contains(name)) {
            kept.push(function);
        }
    }
    kept.join(SEPARATOR)
}
