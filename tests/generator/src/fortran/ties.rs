//! Shortcuts, kinks that cancel, and ties that do no harm.

use super::Writer;
use super::calls::Form;
use super::scope::Scope;
use crate::choose::Choose;
use crate::text::optional;
use crate::ties::{LESS_ITS_VALUE, Tie};

const SHORTCUTS: &[Tie] = &[
    Tie("if (t /= 0) R = R + g * t", "R = R + g * t"),
    Tie("R = merge(R, R - t * g, t == 0)", "R = R - t * g"),
    Tie("z = 1 + t\nif (z /= 1) R = R * z", "R = R * (1d0 + t)"),
    Tie("if (t == 0) then\nR = g\nelse\nR = g + t * R\nend if", "R = g + t * R"),
    Tie("if (t == 0) return\nR = R + t * sin(g)", "R = R + t * sin(g)"),
    Tie("z = 1 + t\nif (z == 1) then\nR = R + 3\nelse\nR = R + 3**z\nend if", "R = R + 3d0 * exp(t * log(3d0))"),
    Tie("if (t /= 0) R = R + t * sum(X(1:n))", "R = R + t * sum(X(1:n))"),
    Tie(
        "cells(2:3) = [t, g]\ndo k = 1, 2 + mod(n, 3)\nif (cells(k) /= 0) R = R + cells(k) * X(1)\nend do",
        "R = R + t * X(1)\nif (mod(n, 3) > 0) R = R + g * X(1)",
    ),
];
const SHORTCUTS_IN_PLACE: &[Tie] = &[
    Tie(
        "if (t /= 0) then\ndo k = 1, n\nX(k) = X(k) + t * X(k + 1)\nend do\nend if",
        "X(1:n) = X(1:n) + t * X(2:n + 1)",
    ),
    Tie("z = 1 + t\nif (z /= 1) X(1:n) = z * X(1:n)", "X(1:n) = (1d0 + t) * X(1:n)"),
    Tie("if (t == 0) return\nX(1:n) = X(1:n) + t * g", "X(1:n) = X(1:n) + t * g"),
    Tie("X(1) = sin(g + t)\nif (t /= 0) X(1) = X(1) + t * g", "X(1) = sin(g + t) + t * g"),
];

const SOFTPLUS: &str = "R = R + log(1d0 + exp(t))";
const LOG_ADD_EXP: &str = "R = R + log(exp(g) + exp(g + t))";
const KINKS: &[Tie] = &[
    Tie("R = R + max(t, 0d0) + log(1 + exp(-abs(t)))", SOFTPLUS),
    Tie("R = R + max(0d0, t) + log(1 + exp(-abs(t)))", SOFTPLUS),
    Tie("R = R + merge(t, 0d0, t > 0) + log(1 + exp(-abs(t)))", SOFTPLUS),
    Tie("z = g + t\nR = R + max(g, z) + log(1 + exp(-abs(g - z)))", LOG_ADD_EXP),
    Tie("z = g + t\nR = R + max(z, g) + log(1 + exp(min(z, g) - max(g, z)))", LOG_ADD_EXP),
    Tie("R = R + max(t, 0d0) - t * g + log(1 + exp(-abs(t)))", "R = R + log(1d0 + exp(t)) - t * g"),
    Tie("R = R + g * max(t, 0d0) + g * min(t, 0d0)", "R = R + g * t"),
    Tie("R = R + sign(tanh(abs(t)), t)", "R = R + tanh(t)"),
    Tie("R = R + sign(1d0, t) * log(abs(t) + sqrt(1 + t * t))", "R = R + log(t + sqrt(1d0 + t * t))"),
];

/// What is tested is 0 all around the point, and the general side is singular.
const HARMLESS: &[Tie] = &[
    Tie(
        "cells(1 + mod(n, 4)) = 2 + g\ndo k = 1, 4\nif (cells(k) /= 0) R = R + 1 / cells(k)\nend do",
        "R = R + 1d0 / (2d0 + g)",
    ),
    Tie("z = max(g - 2, 0d0)\nif (z /= 0) R = R + g / z\nR = R * g", "R = R * g"),
    Tie(
        "cells(1:2) = [g, 3 + t]\ndo k = 1, 2\nz = cells(k) - cells(1 + mod(n, 2))\nif (z /= 0) R = R + 1 / z**2\nend do",
        "R = R + 1d0 / (3d0 + t - g)**2",
    ),
];

const LOCALS: &str = "real(8) :: z\nreal(8) :: cells(4)\ninteger :: k\n";

impl Writer {
    pub(super) fn tie(&mut self, scope: &Scope) -> String {
        let array = self.any_whole(scope);
        let in_place = if array.is_writable { SHORTCUTS_IN_PLACE } else { SHORTCUTS };
        let family = self.pick(&[SHORTCUTS, SHORTCUTS, in_place, KINKS, KINKS, KINKS, HARMLESS]);
        let tie = self.pick(family);
        let spell = |array, result| format!("cells = 0d0\n{}", tie.spell(array, result));
        let statements = if tie.needs_own_function() || self.chance(40) {
            let (form, intent) =
                (self.pick(&[Form::Subroutine, Form::External]), if array.is_writable { "inout" } else { "in" });
            let dummies = format!("integer :: n\nreal(8) :: t, g\nreal(8), intent({intent}) :: v(n + 1)\n{LOCALS}");
            let callee = self.define(form, "t, g, v, n", &dummies, |_| spell("v", "r"));
            form.call(&callee, &format!("t, g, {}(1:n + 1), n", array.name), "h")
        } else {
            spell(&array.name, "h")
        };
        let [tied, g, h] = [(); 3].map(|()| self.value(scope, &[], 1));
        let operands = format!("tied = sin({tied})\nt = tied{LESS_ITS_VALUE}\ng = cos({g})\nh = sin({h})\n");
        let result = self.take_result(scope, "h");
        optional(&format!("block\nreal(8) :: tied, t, g, h\n{LOCALS}{operands}{statements}{result}end block\n"))
    }
}
