//! Assignments, loops and branches, and the choice among all kinds of statement.

use super::Writer;
use super::scope::Scope;
use crate::choose::Choose;
use crate::sizes::{Bound, MANY, STEPS};
use crate::text::optional;
use crate::ties;

pub type Kind = fn(&mut Writer, &Scope) -> String;

/// Each with the percentage of programs that may use it.
pub const KINDS: &[(u8, Kind)] = &[
    (70, Writer::do_loop),
    (50, Writer::array_assignment),
    (30, Writer::masked_assignment),
    (10, Writer::forall),
    (20, Writer::branch),
    (8, Writer::select_case),
    (15, Writer::early_exit),
    (50, Writer::local_array),
    (15, Writer::fresh_states),
    (8, Writer::growing_array),
    (15, Writer::alias_of_section),
    (15, Writer::cells),
    (10, Writer::fields),
    (40, Writer::call),
    (20, Writer::contained_call),
    (12, Writer::array_function),
    (20, Writer::unrolled_kernel),
    (15, Writer::carved_workspace),
    (12, Writer::other_units),
];

/// Keeps the oracle's run short.
const MOST_REPEATS: usize = 100;

impl Writer {
    /// One line.
    fn store(&mut self, scope: &Scope, target: &str, shape: &[Bound]) -> String {
        let value = if self.chance(8) { self.leaf(scope, shape) } else { self.damped(scope, shape) };
        match self.rng.u8(..12) {
            0 => format!("{target} = {target} * (1d0 + 0.25d0 * sin({value}))\n"),
            1 => format!("{target} = {}\n", self.constant()),
            2..7 => format!("{target} = {target} {} {value}\n", self.pick(&["+", "+", "-"])),
            _ => format!("{target} = {value}\n"),
        }
    }

    pub(super) fn assignment(&mut self, scope: &Scope) -> String {
        let place = self.place(scope);
        optional(&self.store(scope, &place, &[]))
    }

    /// The target may overlap the operands.
    fn array_assignment(&mut self, scope: &Scope) -> String {
        let shape = if self.chance(8) { vec![MANY] } else { self.array_shape(scope) };
        match self.any_part(scope, &shape, true) {
            Some(target) => optional(&self.store(scope, &target, &shape)),
            None => self.assignment(scope),
        }
    }

    fn masked_assignment(&mut self, scope: &Scope) -> String {
        let shape = self.array_shape(scope);
        let [Some(one), Some(other)] = [(); 2].map(|()| self.any_part(scope, &shape, true)) else {
            return self.local_array(scope);
        };
        let (mask, taken) = (self.condition(scope, &shape), self.store(scope, &one, &shape));
        if self.chance(40) {
            return format!("where ({mask}) {taken}");
        }
        let second_mask = if self.chance(30) { format!(" ({})", self.condition(scope, &shape)) } else { String::new() };
        let otherwise = optional(&format!("elsewhere{second_mask}\n{}", self.store(scope, &other, &shape)));
        format!("where ({mask})\n{}{otherwise}end where\n", optional(&taken))
    }

    fn forall(&mut self, scope: &Scope) -> String {
        let Some(target) = self.rng.choice(scope.arrays_that(|array| array.is_whole() && array.is_writable)) else {
            return self.local_array(scope);
        };
        let (i, bound) = (self.integer(), self.extent());
        let inner = scope.in_loop(&i, bound);
        let [a, b] = [(); 2].map(|()| self.leaf(&inner, &[]));
        let mask = if self.chance(40) { format!(", order({i}) > 2") } else { String::new() };
        format!("forall ({i} = 1:{}{mask}) {}({i} + 1) = sin({a}) * {b}\n", bound.name, target.name)
    }

    pub(super) fn compound(&mut self, scope: &Scope) -> String {
        if self.has_ties && self.chance(ties::PERCENT) {
            return self.tie(scope);
        }
        if self.budget == 0 || scope.repeats > MOST_REPEATS {
            return if scope.counters.is_empty() { self.array_assignment(scope) } else { self.assignment(scope) };
        }
        self.budget -= 1;
        let kind = self.pick(&self.kinds.clone());
        optional(&kind(self, scope))
    }

    pub(super) fn block(&mut self, scope: &Scope) -> String {
        let count = self.rng.usize(1..=2);
        (0..count).map(|_| if self.chance(60) { self.compound(scope) } else { self.assignment(scope) }).collect()
    }

    /// The lines that open a loop over some of `1..=bound`, and the scope of its body.
    pub(super) fn open_loop(&mut self, scope: &Scope, bound: Bound) -> (String, Scope) {
        let (i, end) = (self.integer(), bound.name);
        let head = match (self.rng.u8(..14), scope.counters_of(bound).pop()) {
            (0, _) => format!("do {i} = {end}, 1, -{}", self.rng.u8(1..3)),
            (1 | 2, _) => format!("do {i} = {}, {end}, {}", self.rng.u8(1..3), self.rng.u8(2..4)),
            (3, _) => format!("do {i} = 1, {end}, m + 1"),
            (4, _) => format!("do {i} = 2, {end} - 1"),
            (5, _) => format!("{i} = 0\ndo while ({i} < {end} .and. {} < 0.8d0)\n{i} = {i} + 1", self.leaf(scope, &[])),
            (6..10, Some(outer)) => format!("do {i} = {}, {end}", outer.name),
            _ => format!("do {i} = 1, {end}"),
        };
        (head + "\n", scope.in_loop(&i, bound))
    }

    fn do_loop(&mut self, scope: &Scope) -> String {
        let bounds = if self.chance(15) { vec![STEPS] } else { self.array_shape(scope) };
        let (mut heads, mut inner) = (String::new(), scope.clone());
        for &bound in bounds.iter().rev().take(self.rng.usize(1..=3)) {
            let head;
            (head, inner) = self.open_loop(&inner, bound);
            heads += &head;
        }
        format!("{heads}{}{}", self.block(&inner), "end do\n".repeat(inner.counters.len() - scope.counters.len()))
    }

    fn branch(&mut self, scope: &Scope) -> String {
        let taken = format!("if ({}) then\n{}", self.condition(scope, &[]), self.block(scope));
        if self.chance(50) { format!("{taken}else\n{}end if\n", self.block(scope)) } else { taken + "end if\n" }
    }

    fn select_case(&mut self, scope: &Scope) -> String {
        let integer = scope.counters.last().map_or("n", |counter| &counter.name);
        let cases = ["(0)", "(2:3)", "default"].map(|label| optional(&format!("case {label}\n{}", self.block(scope))));
        format!("select case (mod({integer}, 5))\n{}end select\n", cases.concat())
    }

    fn early_exit(&mut self, scope: &Scope) -> String {
        if scope.exits.is_empty() {
            return self.assignment(scope);
        }
        format!("if ({}) {}\n", self.condition(scope, &[]), self.pick_recent(&scope.exits))
    }

    /// Makes the procedure's result depend on an array.
    pub(super) fn reduction(&mut self, scope: &Scope, array: &str) -> String {
        let sum = self.pick_recent(&scope.scalars);
        optional(&format!("{sum} = {sum} + 0.125d0 * sum({array} * ({array} + 0.5d0))\n"))
    }
}
