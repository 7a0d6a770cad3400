//! Shortcuts, kinks that cancel, and ties that do no harm.

use super::Writer;
use super::scope::{Scope, WHOLE};
use crate::choose::Choose;
use crate::text::optional;
use crate::ties::{LESS_ITS_VALUE, Tie};

const SHORTCUTS: &[Tie] = &[
    Tie("if (t != 0) R += g * t;", "R += g * t;"),
    Tie("R = t == 0 ? R : R - t * g;", "R -= t * g;"),
    Tie("z = 1 + t;\nif (z != 1) R *= z;", "R *= 1 + t;"),
    Tie("R = t == 0 ? g : g + t * R;", "R = g + t * R;"),
    Tie("if (t == 0) return R;\nR += t * sin(g);", "R += t * sin(g);"),
    Tie("z = 1 + t;\nR += z == 1 ? 3 : pow(3, z);", "R += pow(3, 1 + t);"),
    Tie("R += t == 0 ? g : g * exp(t);", "R += g * exp(t);"),
    Tie("if (t != 0) for (int k = 0; k < n; k++) R += t * X[k];", "for (int k = 0; k < n; k++) R += t * X[k];"),
    Tie(
        "cells[1] = t, cells[2] = g;\nfor (int k = 0; k < 4; k++) if (cells[k] != 0) R += cells[k] * X[k];",
        "R += t * X[1] + g * X[2];",
    ),
];
const SHORTCUTS_IN_PLACE: &[Tie] = &[
    Tie(
        "if (t != 0) for (int k = 0; k < n; k++) X[k] += t * X[k + 1];",
        "for (int k = 0; k < n; k++) X[k] += t * X[k + 1];",
    ),
    Tie("z = 1 + t;\nif (z != 1) for (int k = 0; k < n; k++) X[k] *= z;", "for (int k = 0; k < n; k++) X[k] *= 1 + t;"),
    Tie(
        "if (t == 0) return R;\nfor (int k = 0; k < n; k++) X[k] += t * g;",
        "for (int k = 0; k < n; k++) X[k] += t * g;",
    ),
    Tie("X[0] = sin(g + t);\nif (t != 0) X[0] += t * g;", "X[0] = sin(g + t) + t * g;"),
    Tie("X[0] = z = g * exp(t);\nif (t != 0) X[0] = z + t * X[1];", "X[0] = g * exp(t) + t * X[1];"),
];

const SOFTPLUS: &str = "R += log(1 + exp(t));";
const LOG_ADD_EXP: &str = "R += log(exp(g) + exp(g + t));";
const KINKS: &[Tie] = &[
    Tie("R += fmax(t, 0) + log(1 + exp(-fabs(t)));", SOFTPLUS),
    Tie("R += fmax(0, t) + log(1 + exp(-fabs(t)));", SOFTPLUS),
    Tie("R += (t > 0 ? t : 0) + log(1 + exp(-fabs(t)));", SOFTPLUS),
    Tie("R += (t < 0 ? 0 : t) + log(1 + exp(-fabs(t)));", SOFTPLUS),
    Tie("z = g + t;\nR += fmax(g, z) + log(1 + exp(-fabs(g - z)));", LOG_ADD_EXP),
    Tie("z = g + t;\nR += (z > g ? z : g) + log(1 + exp(-fabs(g - z)));", LOG_ADD_EXP),
    Tie("z = g + t;\nR += fmax(z, g) + log(1 + exp(fmin(z, g) - fmax(g, z)));", LOG_ADD_EXP),
    Tie("R += fmax(t, 0) - t * g + log(1 + exp(-fabs(t)));", "R += log(1 + exp(t)) - t * g;"),
    Tie("R += g * fmax(t, 0) + g * fmin(t, 0);", "R += g * t;"),
    Tie("R += copysign(tanh(fabs(t)), t);", "R += tanh(t);"),
    Tie("R += copysign(log(fabs(t) + sqrt(1 + t * t)), t);", "R += log(t + sqrt(1 + t * t));"),
    Tie("z = atan(fabs(t));\nR += t < 0 ? -z : z;", "R += atan(t);"),
];

/// What is tested is 0 all around the point, and the general side is singular.
const HARMLESS: &[Tie] = &[
    Tie(
        "cells[n % 4] = 2 + g;\nfor (int k = 0; k < 4; k++) if (cells[k] != 0) R += 1 / cells[k];",
        "R += 1 / (2 + g);",
    ),
    Tie("z = fmax(g - 2, 0);\nR += z == 0 ? g : g / z;", "R += g;"),
    Tie(
        "cells[0] = g, cells[1] = 3 + t;\nfor (int k = 0; k < 2; k++) {\nz = cells[k] - cells[n % 2];\n\
         if (z != 0) R += 1 / (z * z);\n}",
        "R += 1 / ((3 + t - g) * (3 + t - g));",
    ),
];

impl Writer {
    pub(super) fn tie(&mut self, scope: &Scope) -> String {
        let array = self.pick(&scope.at_least(WHOLE));
        let in_place = if array.is_writable { SHORTCUTS_IN_PLACE } else { SHORTCUTS };
        let family = self.pick(&[SHORTCUTS, SHORTCUTS, in_place, KINKS, KINKS, KINKS, HARMLESS]);
        let tie = self.pick(family);
        let spell = |array| format!("real z, cells[4] = {{0, 0, 0, 0}};\n{}", tie.spell(array, "h"));
        let statements = if tie.needs_own_function() || self.chance(40) {
            let parameters = format!("real t, real g, real h, {}v, int n", array.pointer_type());
            let callee = self.define("real", &parameters, &(spell("v") + "return h;\n"));
            format!("h = {callee}(t, g, h, {}, n);\n", array.name)
        } else {
            spell(&array.name)
        };
        let [tied, g, h] = [(); 3].map(|()| self.expression(scope, 1));
        let operands = format!("real tied = sin({tied}), t = tied{LESS_ITS_VALUE}, g = cos({g}), h = sin({h});\n");
        optional(&format!("{{\n{operands}{statements}{} += 0.3 * sin(h);\n}}\n", self.place(scope)))
    }
}
