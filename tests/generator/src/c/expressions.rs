//! Indices, conditions and real expressions. None has a side effect or leaves the domain of a function.

use super::Writer;
use super::scope::{Array, Counter, Scope, WHOLE, writable};
use crate::choose::Choose;
use crate::sizes::{FEW, SIZE, shifted};
use crate::text::replaceable;

/// `@` stands for an operand.
const ARITHMETIC: &[&str] = &["(@ + @)", "(@ - @)", "@ * @", "@ * @", "(@ * @ + @)", "(0.5 * @ - @ * @)", "square(@)"];
const FUNCTIONS: &[&str] = &[
    "sin(@)",
    "cos(@)",
    "tanh(@)",
    "atan(@)",
    "(-(@))",
    "exp(-square(@))",
    "log(1.5 + sin(@))",
    "sqrt(0.5 + square(@))",
    "(@ / (1.5 + square(@)))",
    "pow(1.5 + cos(@), sin(@))",
];
const KINKS: &[&str] = &["fabs(@)", "fmax(@, @)", "fmin(@, @)", "0.25 * floor(3 * @)"];
const SINGLE: &[&str] = &["(real)(single)(@)", "(real)(single)((single)(@) * (single)(@))"];

impl Writer {
    pub(super) fn constant(&mut self) -> String {
        if self.chance(10) { self.pick(&["0.0", "1.0"]).to_owned() } else { format!("0.{}", self.rng.u8(11..99)) }
    }

    pub(super) fn neighbour(&mut self, counter: &Counter) -> String {
        shifted(&counter.name, self.rng.i32(-counter.margin..=counter.margin))
    }

    fn index_below_bound(&mut self, counter: &Counter) -> String {
        let (name, bound) = (&counter.name, counter.bound.name);
        match self.rng.u8(..16) {
            0 => format!("{bound} - 1 - {name}"),
            1 => format!("({name} + 1) % {bound}"),
            2 => format!("{name} > 0 ? {name} - 1 : 0"),
            3 => format!("{name} / 2"),
            4 => "0".to_owned(),
            _ => self.neighbour(counter),
        }
    }

    fn index_in_whole(&mut self, scope: &Scope) -> String {
        if scope.counters.is_empty() || self.chance(8) {
            return self.pick(&["0", "1", "2", "3", "n", "m", "n / 2"]).to_owned();
        }
        let (first, second) = (self.pick(&scope.counters), self.pick_recent(&scope.counters));
        let fits = first.name != second.name && first.bound.largest * second.bound.largest <= SIZE;
        match self.rng.u8(..20) {
            0..8 if fits => {
                format!("({}) * {} + {}", self.neighbour(&first), second.bound.name, self.neighbour(&second))
            }
            8 => format!("{} + {}", first.name, second.name),
            9 => format!("2 * {} + {}", second.name, self.rng.u8(..3)),
            10 => format!("order[{}]", second.name),
            11 => shifted(&second.name, self.rng.i32(1..4)),
            12 if self.chance(30) => format!("{} ? {} : n", self.condition(scope), second.name),
            _ => self.index_below_bound(&second),
        }
    }

    pub(super) fn element(&mut self, scope: &Scope, array: &Array) -> String {
        let counters: Vec<_> = scope.counters.iter().filter(|it| it.bound == array.length).cloned().collect();
        let index = match array.length {
            WHOLE => self.index_in_whole(scope),
            FEW if counters.is_empty() && self.chance(50) => format!("({}) % FEW", self.index_in_whole(scope)),
            FEW if counters.is_empty() => self.rng.usize(..FEW.largest).to_string(),
            _ => {
                let counter = self.pick_recent(&counters);
                self.index_below_bound(&counter)
            }
        };
        format!("{}[{index}]", array.name)
    }

    /// A variable or an element that may be assigned.
    pub(super) fn place(&mut self, scope: &Scope) -> String {
        let arrays = writable(scope.indexable());
        if arrays.is_empty() || self.chance(45) {
            return self.pick_recent(&scope.scalars);
        }
        let array = self.pick_recent(&arrays);
        self.element(scope, &array)
    }

    pub(super) fn leaf(&mut self, scope: &Scope) -> String {
        match self.rng.u8(..20) {
            0 => self.constant(),
            1 if !scope.counters.is_empty() => format!("(0.125 * {})", scope.counter()),
            1..8 => self.pick_recent(&scope.scalars),
            _ => {
                let array = self.pick_recent(&scope.indexable());
                self.element(scope, &array)
            }
        }
    }

    pub(super) fn condition(&mut self, scope: &Scope) -> String {
        let integer = if scope.counters.is_empty() { "n".to_owned() } else { self.pick_recent(&scope.counters).name };
        match self.rng.u8(..8) {
            0 => format!("{integer} % {} == 1", self.rng.u8(2..4)),
            1 => format!("{integer} {} m", self.pick(&["<", "==", ">"])),
            2 => format!("order[{integer}] > 3"),
            3 => format!("({} && {})", self.condition(scope), self.condition(scope)),
            4 => format!("{} < {}", self.leaf(scope), self.leaf(scope)),
            _ => format!("{} > {}", self.leaf(scope), self.constant()),
        }
    }

    pub(super) fn expression(&mut self, scope: &Scope, depth: usize) -> String {
        self.formula(scope, depth, &[])
    }

    /// An expression whose leaves are mostly the given ones.
    pub(super) fn formula(&mut self, scope: &Scope, depth: usize, leaves: &[String]) -> String {
        if depth == 0 || self.chance(15) {
            let is_free = leaves.is_empty() || self.chance(self.mischief);
            return if is_free { self.leaf(scope) } else { self.pick(leaves) };
        }
        let pattern = match self.rng.u8(..40) {
            0 => format!("({} ? @ : @)", self.condition(scope)),
            1 | 2 => self.pick(KINKS).to_owned(),
            3 if scope.requests == 0 && self.chance(30) => "ad_stop((real)(@))".to_owned(),
            4..8 if self.uses_single => self.pick(SINGLE).to_owned(),
            4..16 => self.pick(FUNCTIONS).to_owned(),
            _ => self.pick(ARITHMETIC).to_owned(),
        };
        let text = self.fill(&pattern, |writer| writer.formula(scope, depth - 1, leaves));
        replaceable(&text, leaves.first().map_or("s", String::as_str))
    }

    /// An expression that does not grow when a loop feeds it its own results.
    pub(super) fn damped(&mut self, scope: &Scope, leaves: &[String]) -> String {
        let depth = self.rng.usize(1..=2);
        format!("{}({})", self.pick(&["sin", "tanh", "0.3 * ", "0.3 * "]), self.formula(scope, depth, leaves))
    }
}
