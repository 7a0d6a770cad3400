//! Writes random Fortran procedures, over the names of `support/fortran/shared.f90`.
//!
//! Invariant: whatever marked parts are taken out, every subscript is in range, every value is set before it is read,
//! every loop ends, and no argument that changes has a second name. Every real expression names a variable, so that
//! it is a dual number in the oracle.

mod calls;
mod expressions;
pub mod files;
mod libraries;
mod memory;
mod references;
mod request;
mod scope;
mod statements;
mod ties;

use crate::choose::Choose;
use crate::text::BETWEEN_FUNCTIONS;
use fastrand::Rng;
pub use request::program;
use scope::{Array, Scope, WHOLE};
use std::mem::take;

struct Writer {
    rng: Rng,
    program: String,
    names: usize,
    /// The procedures written so far, callees first.
    helpers: Vec<String>,
    /// The local variables of the procedure that is being written.
    declarations: String,
    /// The procedures that it contains.
    contained: String,
    /// How many more compound statements the program may have.
    budget: usize,
    kinds: Vec<statements::Kind>,
    /// The percentage of procedures that cannot be inlined.
    opacity: u8,
    has_ties: bool,
    /// The percentage of operands that are results of transformational intrinsics.
    intrinsics: u8,
    /// The arrays of the module `shared` that one statement at most may have, so that no two uses overlap.
    unused_globals: Vec<&'static str>,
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

    fn declare(&mut self, attributes: &str, stem: &str, bounds: &str) -> String {
        let name = self.fresh(stem);
        self.declarations += &format!("{attributes} :: {name}{bounds}\n");
        name
    }

    fn integer(&mut self) -> String {
        self.declare("integer", "i", "")
    }

    fn real(&mut self, stem: &str) -> String {
        self.declare("real(8)", stem, "")
    }

    fn take_global(&mut self, name: &str) -> bool {
        let position = self.unused_globals.iter().position(|unused| *unused == name);
        position.map(|position| self.unused_globals.remove(position)).is_some()
    }

    /// The statements of a new procedure, between their variables and the procedures that they need.
    fn with_own_variables(&mut self, statements: impl FnOnce(&mut Self) -> String) -> [String; 2] {
        let outer = (take(&mut self.declarations), take(&mut self.contained));
        let mut body = statements(self);
        if !self.contained.is_empty() {
            body += &format!("contains\n{}", self.contained);
        }
        let declarations = take(&mut self.declarations);
        (self.declarations, self.contained) = outer;
        [declarations, body]
    }

    /// Statements between two new variables and the assignment of their mixture to `r`.
    fn body(&mut self, scope: &Scope, statements: usize) -> String {
        let (x, y) = (self.real("x"), self.real("y"));
        let start = format!("r = s\n{x} = {}\n{y} = {}\n", self.value(scope, &[], 1), self.constant());
        let scope = scope.with_scalar(&x).with_scalar(&y);
        let mut body: String = (0..statements).map(|_| self.compound(&scope)).collect();
        if self.has_ties {
            body += &self.tie(&scope);
        }
        format!("{start}{body}r = {x} + 0.5d0 * {y} + {}\n", self.value(&scope, &[], 1))
    }
}

/// The subroutine `name`, then the procedures that it calls.
fn procedures(name: &str, has_ties: bool, mut rng: Rng) -> String {
    let mut writer = Writer {
        program: name.to_owned(),
        names: 0,
        helpers: Vec::new(),
        declarations: String::new(),
        contained: String::new(),
        budget: rng.usize(1..6),
        kinds: rng.some_of(statements::KINDS),
        opacity: rng.pick(&[0, 30, 100]),
        intrinsics: rng.pick(&[0, 10, 30]),
        unused_globals: vec!["workspace", "kept"],
        has_ties,
        rng,
    };
    let mut arrays = [("w", 90), ("c", 70), ("b", 40), ("a", 25)].map(|(name, percent_written)| Array {
        is_writable: writer.chance(percent_written),
        ..Array::new(name, &[WHOLE])
    });
    let dummies: String = arrays.iter_mut().map(|array| writer.dummy(array, true)).collect();
    let scope = writer.callee_scope(&Scope { repeats: 1, can_name_globals: true, ..Scope::default() }, &arrays);
    let statements = writer.pick(&[1, 1, 2, 2, 3]);
    let [locals, body] = writer.with_own_variables(|writer| writer.body(&scope, statements));
    let head = format!("subroutine {name}(a, b, c, w, s, n, m, steps, r)\n{}", calls::SCALAR_DUMMIES);
    writer.helpers.push(format!("{head}{dummies}real(8), intent(out) :: r\n{locals}{body}end subroutine\n"));
    writer.helpers.reverse();
    writer.helpers.join(BETWEEN_FUNCTIONS)
}
