//! Writes random functions in the common subset of C and C++, over the names of `support/c/shared.h`.
//!
//! Invariant: whatever marked parts are taken out, every index is in range, every value is set before it is read,
//! every loop ends, and no expression has a side effect.

mod calls;
mod containers;
mod expressions;
pub mod files;
mod items;
mod kernels;
mod libraries;
mod loops;
mod memory;
mod objectives;
mod pools;
mod request;
mod scope;
mod searches;
mod statements;
mod streams;
mod ties;

use crate::choose::Choose;
use crate::text::BETWEEN_FUNCTIONS;
use fastrand::Rng;
pub use request::program;
use scope::{Array, Scope};

struct Writer {
    rng: Rng,
    program: String,
    names: usize,
    /// The functions written so far, callees first.
    helpers: Vec<String>,
    /// How many more compound statements the program may have.
    budget: usize,
    kinds: Vec<statements::Kind>,
    /// The percentage with which a regular loop nest is given something that forbids a transformation.
    mischief: u8,
    /// The percentage of functions that cannot be inlined.
    opacity: u8,
    has_ties: bool,
    uses_single: bool,
    /// One statement at most has it, so that no two uses overlap.
    has_used_workspace: bool,
}

impl Choose for Writer {
    fn rng(&mut self) -> &mut Rng {
        &mut self.rng
    }
}

impl Writer {
    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// Statements between two new variables and the return of their mixture.
    fn function_body(&mut self, scope: &Scope, statements: usize) -> String {
        let (x, y) = (self.fresh("x"), self.fresh("y"));
        let start = format!("real {x} = {}, {y} = {};\n", self.expression(scope, 1), self.constant());
        let scope = scope.with_scalar(&x).with_scalar(&y);
        let mut body: String = (0..statements).map(|_| self.compound(&scope)).collect();
        if self.has_ties {
            body += &self.tie(&scope);
        }
        format!("{start}{body}return {x} + 0.5 * {y} + {};\n", self.expression(&scope, 2))
    }
}

/// The function `name`, then those that it calls.
fn functions(name: &str, is_restricted: bool, has_ties: bool, mut rng: Rng) -> String {
    let mut writer = Writer {
        program: name.to_owned(),
        names: 0,
        helpers: Vec::new(),
        budget: rng.usize(2..12),
        kinds: rng.some_of(statements::KINDS),
        mischief: [0, 5, 15, 30][rng.usize(..4)],
        opacity: rng.pick(&[0, 30, 100]),
        uses_single: rng.u8(..8) == 0,
        has_used_workspace: false,
        has_ties,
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
    writer.helpers.join(BETWEEN_FUNCTIONS)
}
