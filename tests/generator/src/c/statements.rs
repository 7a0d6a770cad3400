//! Assignments and branches, and the choice among all kinds of statement.

use super::Writer;
use super::scope::Scope;
use crate::choose::Choose;
use crate::text::optional;
use crate::ties;

pub type Kind = fn(&mut Writer, &Scope) -> String;

/// Each with the percentage of programs that may use it.
pub const KINDS: &[(u8, Kind)] = &[
    (60, Writer::any_loop),
    (30, Writer::any_loop),
    (25, Writer::stencil),
    (50, Writer::streams),
    (20, Writer::grid_stencil),
    (30, Writer::time_loop),
    (15, Writer::recurrence),
    (25, Writer::matrix_vector),
    (12, Writer::matrix_product),
    (30, Writer::sum_of_iterations),
    (40, Writer::independent_items),
    (15, Writer::pipeline),
    (15, Writer::substitution),
    (10, Writer::pointer_walk),
    (30, Writer::branch),
    (12, Writer::switch),
    (8, Writer::jump_ahead),
    (25, Writer::early_exit),
    (25, Writer::local_array),
    (15, Writer::chosen_pointer),
    (15, Writer::bulk_write),
    (12, Writer::records),
    (8, Writer::union_round_trip),
    (8, Writer::linked_list),
    (12, Writer::table_of_rows),
    (10, Writer::fresh_states),
    (8, Writer::growing_stack),
    (6, Writer::sorted_list),
    (8, Writer::statics),
    (6, Writer::insertion_sort),
    (10, Writer::pivot),
    (8, Writer::until_converged),
    (6, Writer::jump_into_loop),
    (30, Writer::call),
    (10, Writer::call_by_value),
    (15, Writer::request),
    (25, Writer::unrolled_kernel),
    (12, Writer::restricted_call),
    (20, Writer::other_units),
    (15, Writer::pool),
    (15, Writer::borrowed_or_owned),
];

/// Keeps the oracle's run short.
const MOST_REPEATS: usize = 150;

impl Writer {
    pub(super) fn assignment(&mut self, scope: &Scope) -> String {
        let place = self.place(scope);
        let value = if scope.repeats > 1 { self.damped(scope, &[]) } else { self.expression(scope, 2) };
        optional(&match self.rng.u8(..12) {
            0 => format!("{place} *= 1 + 0.25 * sin({value});\n"),
            1 => format!("{place} /= 1 + square({value});\n"),
            2 => format!("{place} = {};\n", self.leaf(scope)),
            3 => format!("{place} -= {value};\n"),
            4..8 => format!("{place} += {value};\n"),
            _ => format!("{place} = {value};\n"),
        })
    }

    pub(super) fn compound(&mut self, scope: &Scope) -> String {
        if self.has_ties && self.chance(ties::PERCENT) {
            return self.tie(scope);
        }
        if self.budget == 0 || scope.repeats > MOST_REPEATS {
            return self.assignment(scope);
        }
        self.budget -= 1;
        let kind = self.pick(&self.kinds.clone());
        optional(&kind(self, scope))
    }

    pub(super) fn block(&mut self, scope: &Scope) -> String {
        let count = self.rng.usize(1..=3);
        (0..count).map(|_| if self.chance(45) { self.compound(scope) } else { self.assignment(scope) }).collect()
    }

    /// Usually nothing; otherwise a statement that may spoil the regular loop nest around it.
    pub(super) fn disturbance(&mut self, scope: &Scope) -> String {
        match self.chance(self.mischief).then(|| self.rng.u8(..4)) {
            None => String::new(),
            Some(0) => optional(&self.early_exit(scope)),
            Some(1) => self.compound(scope),
            Some(_) => self.assignment(scope),
        }
    }

    /// Usually nothing; otherwise a condition for the statement that follows.
    pub(super) fn guard(&mut self, scope: &Scope) -> String {
        if self.chance(self.mischief) { optional(&format!("if ({}) ", self.condition(scope))) } else { String::new() }
    }

    fn branch(&mut self, scope: &Scope) -> String {
        let taken = format!("if ({}) {{\n{}}}", self.condition(scope), self.block(scope));
        if self.chance(50) { format!("{taken} else {{\n{}}}\n", self.block(scope)) } else { taken + "\n" }
    }

    fn switch(&mut self, scope: &Scope) -> String {
        let integer = if scope.counters.is_empty() { "n" } else { scope.counter() };
        let mut text = format!("switch (({integer} + ({})) % 5) {{\n", self.condition(scope));
        for label in ["case 0", "case 1: case 4", "default", "case 2"] {
            text += &optional(&format!("{label}: {{\n{}}}\n{}", self.block(scope), self.pick(&["break;\n", ""])));
        }
        text + "}\n"
    }

    fn jump_ahead(&mut self, scope: &Scope) -> String {
        let label = self.fresh("after");
        let scope = scope.with_exit(&format!("goto {label}"));
        format!("{{\n{}{}{}}}\n{label}:;\n", self.block(&scope), self.early_exit(&scope), self.block(&scope))
    }

    fn early_exit(&mut self, scope: &Scope) -> String {
        if scope.exits.is_empty() {
            return self.assignment(scope);
        }
        let exit = self.pick_recent(&scope.exits).replace("return s", &format!("return {}", self.expression(scope, 1)));
        format!("if ({}) {exit};\n", self.condition(scope))
    }
}
