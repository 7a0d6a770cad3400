//! Local arrays of every storage class, pointers, and derived types.

use super::Writer;
use super::scope::{Array, Scope, WHOLE};
use crate::choose::Choose;
use crate::sizes::{Bound, FEW, N, STEPS};
use crate::text::optional;

impl Writer {
    fn fill_array(&mut self, scope: &Scope, array: &Array) -> String {
        let name = &array.name;
        match (&array.shape[..], self.rng.u8(..8)) {
            (_, 0) => format!("{name} = {}\n", self.constant()),
            ([WHOLE], _) => format!("{name} = {} * {}\n", self.any_whole(scope).all(), self.leaf(scope, &[])),
            (&[extent], 1) => {
                let i = self.integer();
                let value = self.leaf(&scope.in_loop(&i, extent), &[]);
                format!(
                    "do concurrent ({i} = 1:{})\n{name}({}) = s * {value}\nend do\n",
                    extent.name,
                    array.subscript(&i)
                )
            }
            (shape, _) => format!("{name} = {}\n", self.value(scope, shape, 1)),
        }
    }

    /// Declares and fills an array around the statements that `body` writes.
    pub(super) fn with_new_array(
        &mut self,
        scope: &Scope,
        shape: &[Bound],
        body: impl FnOnce(&mut Self, &Scope, &Array) -> String,
    ) -> String {
        let lower = if shape == [WHOLE] { 1 } else { self.pick(&[1, 1, 1, 0, -2]) };
        let mut array = Array { lower, is_sequence: true, ..Array::new(&self.fresh("t"), shape) };
        let storage = self.rng.u8(..10);
        if storage == 9 && shape.len() == 1 && self.take_global("kept") {
            (array.name, array.is_global) = ("kept".to_owned(), true);
        }
        let (name, bounds) = (&array.name, array.bounds());
        let (start, end, inner) = match storage {
            0..4 => {
                self.declarations += &format!("real(8) :: {name}({bounds})\n");
                (String::new(), String::new(), scope.clone())
            }
            4 => (format!("block\nreal(8) :: {name}({bounds})\n"), "end block\n".to_owned(), scope.in_construct()),
            5 => {
                let start = format!("block\nreal(8), allocatable :: {name}({})\n", array.deferred_bounds());
                (format!("{start}allocate ({name}({bounds}))\n"), "end block\n".to_owned(), scope.in_construct())
            }
            _ => {
                if !array.is_global {
                    let kind = if storage == 6 { "pointer, contiguous" } else { "allocatable" };
                    self.declarations += &format!("real(8), {kind} :: {name}({})\n", array.deferred_bounds());
                }
                (format!("allocate ({name}({bounds}))\n"), format!("deallocate ({name})\n"), scope.without_exits())
            }
        };
        array.is_sequence = storage != 6;
        [start, self.fill_array(scope, &array), body(self, &inner.with_array(&array), &array), end].concat()
    }

    pub(super) fn local_array(&mut self, scope: &Scope) -> String {
        let shape = if self.chance(35) { self.matrix_shape() } else { vec![self.extent()] };
        self.with_new_array(scope, &shape, |writer, scope, array| {
            writer.compound(scope) + &writer.block(scope) + &writer.reduction(scope, &array.name)
        })
    }

    /// Each step makes a new state and frees the old one.
    pub(super) fn fresh_states(&mut self, scope: &Scope) -> String {
        let shape = [self.extent()];
        let [now, next] = ["now", "next"].map(|stem| self.declare("real(8), allocatable", stem, "(:)"));
        let start = format!("allocate ({now}({}))\n{now} = {}\n", shape[0].name, self.value(scope, &shape, 1));
        let scope = scope.without_exits().with_array(&Array::new(&now, &shape));
        let (head, inner) = self.open_loop(&scope, STEPS);
        let value = format!("0.5d0 * {now} + {}", self.damped(&inner, &shape));
        let step = match self.chance(50) {
            true => format!("{next} = {value}\n"),
            false => format!("allocate ({next}, mold={now})\n{next}(:) = {value}\n"),
        };
        let (rest, result) = (self.block(&inner), self.reduction(&scope, &now));
        format!("{start}{head}{step}call move_alloc({next}, {now})\n{rest}end do\n{result}deallocate ({now})\n")
    }

    /// Starts with no elements, and is reallocated by assignment.
    pub(super) fn growing_array(&mut self, scope: &Scope) -> String {
        let (list, bound) = (self.declare("real(8), allocatable", "list", "(:)"), self.extent());
        let (head, inner) = self.open_loop(&scope.without_exits(), bound);
        let growth = format!("if ({}) {list} = [{list}, {}]\n", self.condition(&inner, &[]), self.damped(&inner, &[]));
        let thinning = optional(&format!("{list} = pack({list}, {list} < 0.21d0)\n"));
        let result = self.reduction(scope, &list) + &thinning + &self.reduction(scope, &list);
        format!("allocate ({list}(0))\n{head}{growth}end do\n{result}deallocate ({list})\n")
    }

    /// A section under the name of a pointer or of an `associate`, while its array is not named.
    pub(super) fn alias_of_section(&mut self, scope: &Scope) -> String {
        let base = Array::new(&self.declare("real(8), target", "t", "(length)"), &[WHOLE]);
        let (name, extent) = (&base.name, self.extent());
        let [one, other] = [(); 2].map(|()| format!("{name}({})", self.triplet(extent)));
        let (alias, start, end, inner) = match self.rng.u8(..3) {
            0 => {
                let alias = Array::new(&self.fresh("v"), &[extent]);
                let start = format!("associate ({} => {one})\n", alias.name);
                (alias, start, "end associate\n", scope.in_construct())
            }
            1 => {
                let p = self.declare("real(8), pointer", "p", "(:)");
                let start = format!("{p} => {one}\nif ({}) {p} => {other}\n", self.condition(scope, &[]));
                (Array::new(&p, &[extent]), start, "", scope.clone())
            }
            _ => {
                let alias = Array::new(&self.declare("real(8), pointer", "p", "(:, :)"), &self.matrix_shape());
                let start = format!("{}({}) => {name}(2:)\n", alias.name, alias.bounds());
                (alias, start, "", scope.clone())
            }
        };
        let (fill, inner) = (self.fill_array(scope, &base), inner.with_array(&alias));
        [fill, start, self.compound(&inner), self.block(&inner), end.to_owned(), self.reduction(scope, &one)].concat()
    }

    /// An array of a derived type, whose components are strided arrays. It is given no `cshift`, which flang 22
    /// itself compiles wrongly at `-O2`.
    pub(super) fn cells(&mut self, scope: &Scope) -> String {
        let (extent, i) = (self.extent(), self.integer());
        let (count, each) = (extent.name, scope.in_loop(&i, extent));
        let cells = self.declare("type(cell)", "cells", &format!("({count})"));
        let [value, first, second] = [(); 3].map(|()| self.leaf(&each, &[]));
        let mut text = format!("do {i} = 1, {count}\n{cells}({i}) = cell({i}, {value}, [{first}, {second}])\nend do\n");
        let components = [format!("{cells}%value"), format!("{cells}%pair(2)")];
        let (target, source) = (self.pick(&components), self.pick(&components));
        text += &optional(&format!("{target} = {source} * {}\n", self.damped(scope, &[extent])));
        text +=
            &optional(&self.pick(&[
                format!("{cells}(2:) = {cells}(:{count} - 1)\n"),
                format!("{cells} = {cells}({count}:1:-1)\n"),
            ]));
        let (head, inner) = self.open_loop(scope, extent);
        let cell = format!("{cells}({})", inner.counters[scope.counters.len()].name);
        let pair = format!("{cell}%pair(1 + mod({cell}%tag, 2))");
        text += &optional(&format!(
            "{head}{}end do\n",
            self.block(&inner.with_scalar(&pair).with_scalar(&format!("{cell}%value")))
        ));
        text + &self.reduction(scope, &components[0]) + &self.reduction(scope, &components[1])
    }

    /// Variables with an allocatable component, which assignment copies.
    pub(super) fn fields(&mut self, scope: &Scope) -> String {
        let ([one, other], extent) =
            ([(); 2].map(|()| self.declare("type(field)", "field", "")), self.pick(&[FEW, STEPS, N]));
        let mut text = format!("allocate ({one}%values({}))\n{one}%count = m\n", extent.name);
        text +=
            &format!("{one}%weight = {}\n{one}%values = {}\n", self.leaf(scope, &[]), self.value(scope, &[extent], 1));
        let mut inner = scope.without_exits();
        for field in [&one, &other] {
            inner = inner
                .with_scalar(&format!("{field}%weight"))
                .with_array(&Array::new(&format!("{field}%values"), &[extent]));
        }
        text += &format!("{other} = {one}\n{}", self.block(&inner));
        text += &optional(&format!("if ({}) {one} = {other}\n", self.condition(&inner, &[])));
        text += &self.reduction(scope, &format!("({one}%weight * {one}%values + {other}%values)"));
        text + &format!("deallocate ({one}%values)\n")
    }
}
