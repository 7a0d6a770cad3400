//! Calls of new procedures: in the module, external and contained, with every kind of array argument.

use super::Writer;
use super::files::EXTERNAL;
use super::references::holders;
use super::scope::{Array, Scope, WHOLE};
use crate::choose::Choose;
use crate::text::optional;

pub const SCALAR_DUMMIES: &str = "integer, intent(in) :: n, m, steps\nreal(8), intent(in) :: s\n";

/// Each has the real result `r`.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Function,
    Subroutine,
    /// A subroutine with an implicit interface.
    External,
}

impl Form {
    pub fn call(self, name: &str, arguments: &str, result: &str) -> String {
        match self {
            Form::Function => format!("{result} = {name}({arguments})\n"),
            _ => format!("call {name}({arguments}, {result})\n"),
        }
    }
}

impl Writer {
    /// The name of a new procedure, whose `dummies` declare all but `r`.
    pub(super) fn define(
        &mut self,
        form: Form,
        arguments: &str,
        dummies: &str,
        statements: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let name = format!("{}_{}_", self.program.clone(), self.fresh("h"));
        let [locals, body] = self.with_own_variables(statements);
        // No compiler inlines a recursion, though this one never runs.
        let (prefix, recursion) = match self.chance(self.opacity) {
            true => (
                "recursive ",
                optional(&format!("if (order(1) < 0) then\n{}end if\n", form.call(&name, arguments, "r").repeat(2))),
            ),
            false => ("", String::new()),
        };
        let subroutine = format!("{prefix}subroutine {name}({arguments}, r)\n");
        let head = match form {
            Form::Function => format!("{prefix}function {name}({arguments}) result(r)\n"),
            Form::Subroutine => subroutine,
            Form::External => format!("{EXTERNAL}{subroutine}use {}_model\nimplicit none\n", self.program),
        };
        let end = if form == Form::Function { "function" } else { "subroutine" };
        self.helpers.push(format!("{head}{dummies}real(8) :: r\n{locals}{recursion}{body}end {end}\n"));
        name
    }

    /// Declares the array with an explicit shape, an assumed size or an assumed shape.
    pub(super) fn dummy(&mut self, array: &mut Array, has_interface: bool) -> String {
        let (bounds, choice) = (array.bounds(), self.rng.u8(..if has_interface { 9 } else { 4 }));
        (array.has_assumed_size, array.is_sequence) = (choice < 2, choice < 4);
        let bounds = match choice {
            0 | 1 => format!("{}:*", bounds.rsplit_once(':').map_or("", |(leading, _)| leading)),
            2 | 3 => bounds,
            _ => vec![format!("{}:", array.lower); array.shape.len()].join(", "),
        };
        let contiguous = if choice == 4 { ", contiguous" } else { "" };
        let intent = if array.is_writable { self.pick(&["", ", intent(inout)"]) } else { ", intent(in)" };
        format!("real(8){contiguous}{intent} :: {}({bounds})\n", array.name)
    }

    pub(super) fn callee_scope(&mut self, caller: &Scope, arrays: &[Array]) -> Scope {
        let can_name_globals = caller.can_name_globals && !arrays.iter().any(|array| array.is_global);
        let scope = Scope {
            repeats: caller.repeats,
            exits: vec!["return"],
            can_contain: true,
            can_name_globals,
            ..Scope::default()
        };
        let scope = if can_name_globals && self.chance(25) { scope.with_globals() } else { scope };
        arrays.iter().fold(scope, |scope, array| scope.with_array(array))
    }

    /// A dummy array `b` and its actual argument, which shares no memory with `taken`.
    fn second_argument(&mut self, scope: &Scope, taken: &Array, has_interface: bool) -> (Array, String, String) {
        let shape = if self.chance(20) { self.matrix_shape() } else { self.array_shape(scope) };
        let mut b = Array { lower: self.pick(&[1, 1, 0]), is_writable: false, ..Array::new("b", &shape) };
        let others = |mut arrays: Vec<Array>| {
            arrays.retain(|array| array.name != taken.name);
            arrays
        };
        let holder = self.rng.choice(others(holders(scope, &shape, false)));
        let sequence = self.rng.choice(others(scope.arrays_that(|array| array.is_whole() && array.is_sequence)));
        let (source, actual, is_element) = match (holder, sequence, self.rng.u8(..10)) {
            (_, Some(array), 0..3) => {
                (Some(array.clone()), format!("{}({})", array.name, self.pick(&["1", "2", "m + 1"])), true)
            }
            (Some(array), _, 0..8) => (Some(array.clone()), self.part(scope, &array, &shape), false),
            _ => (None, format!("0.5d0 * {}", self.value(scope, &shape, 1)), false),
        };
        if let Some(source) = source {
            (b.is_writable, b.is_global) = (source.is_writable && self.chance(80), source.is_global);
        }
        let declaration = self.dummy(&mut b, has_interface && !is_element);
        (b, declaration, actual)
    }

    pub(super) fn call(&mut self, scope: &Scope) -> String {
        let form = self.pick(&[Form::Function, Form::Subroutine, Form::Subroutine, Form::External, Form::External]);
        let (whole, has_interface) = (self.any_whole(scope), form != Form::External);
        let mut a = Array { name: "a".to_owned(), ..whole.clone() };
        let (b, declaration, actual) = self.second_argument(scope, &whole, has_interface);
        let dummies = [SCALAR_DUMMIES, &self.dummy(&mut a, has_interface), &declaration].concat();
        let (inner, statements) = (self.callee_scope(scope, &[a, b]), self.rng.usize(1..=2));
        let callee = self.define(form, "a, b, s, n, m, steps", &dummies, |writer| writer.body(&inner, statements));
        let arguments = format!("{}, {actual}, sin({}), n, m, steps", whole.all(), self.leaf(scope, &[]));
        let r = self.real("r");
        form.call(&callee, &arguments, &r) + &self.take_result(scope, &r)
    }

    pub(super) fn take_result(&mut self, scope: &Scope, result: &str) -> String {
        optional(&format!("{0} = {0} + 0.5d0 * sin({result})\n", self.place(scope)))
    }

    /// The callee works on its host's variables.
    pub(super) fn contained_call(&mut self, scope: &Scope) -> String {
        if !scope.can_contain {
            return self.call(scope);
        }
        let (name, z) = (self.fresh("inner"), self.fresh("z"));
        let inner = Scope { exits: vec!["return"], ..scope.in_construct() }.with_scalar(&z);
        let [locals, body] = self.with_own_variables(|writer| writer.compound(&inner) + &writer.block(&inner));
        self.contained +=
            &format!("subroutine {name}({z})\nreal(8) :: {z}\n{locals}{}end subroutine\n", optional(&body));
        let r = self.real("r");
        format!("{r} = {}\ncall {name}({r})\n{}", self.leaf(scope, &[]), self.take_result(scope, &r))
    }

    /// The result is automatic or allocatable.
    pub(super) fn array_function(&mut self, scope: &Scope) -> String {
        let (shape, name) = ([self.extent()], format!("{}_{}_", self.program.clone(), self.fresh("h")));
        let mut a = Array { is_writable: false, ..Array::new("a", &[WHOLE]) };
        let dummy = self.dummy(&mut a, true);
        let result = self.pick(&[format!(" :: r({})", shape[0].name), ", allocatable :: r(:)".to_owned()]);
        let inner = Scope { arrays: vec![a], ..Scope::default() };
        let [locals, body] =
            self.with_own_variables(|writer| format!("r = 0.5d0 * {}\n", writer.value(&inner, &shape, 2)));
        let head = format!("function {name}(a, s, n, m, steps) result(r)\n{SCALAR_DUMMIES}{dummy}real(8){result}\n");
        self.helpers.push(format!("{head}{locals}{body}end function\n"));
        let call = format!("{name}({}, {}, n, m, steps)", self.any_whole(scope).all(), self.leaf(scope, &[]));
        match self.any_part(scope, &shape, true) {
            Some(target) => format!("{target} = sin({call})\n"),
            None => self.take_result(scope, &format!("sum({call})")),
        }
    }
}
