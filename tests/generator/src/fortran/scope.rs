//! What a statement may name. No two names in a scope share memory that either may change.

use crate::sizes::{Bound, FEW, SIZE, shifted};

pub const WHOLE: Bound = Bound { name: "length", largest: SIZE };

/// A loop's variable, which lies in `1..=bound`.
#[derive(Clone)]
pub struct Counter {
    pub name: String,
    pub bound: Bound,
}

#[derive(Clone)]
pub struct Array {
    pub name: String,
    pub shape: Vec<Bound>,
    /// The lower bound of each dimension. That of a whole array is 1.
    pub lower: i32,
    pub is_writable: bool,
    /// Its name alone is no array expression.
    pub has_assumed_size: bool,
    /// An element may be passed for the array that starts there.
    pub is_sequence: bool,
    /// It lies in the module `shared`, so a procedure that is passed it must not name that module's variables.
    pub is_global: bool,
}

impl Array {
    pub fn new(name: &str, shape: &[Bound]) -> Self {
        let (name, shape) = (name.to_owned(), shape.to_vec());
        Array {
            name,
            shape,
            lower: 1,
            is_writable: true,
            has_assumed_size: false,
            is_sequence: false,
            is_global: false,
        }
    }

    pub fn is_whole(&self) -> bool {
        self.shape == [WHOLE]
    }

    /// The subscript of the element at this position, which counts from 1.
    pub fn subscript(&self, position: &str) -> String {
        shifted(position, self.lower - 1)
    }

    pub fn range(&self, extent: Bound) -> String {
        format!("{}:{}", self.lower, self.subscript(extent.name))
    }

    pub fn bounds(&self) -> String {
        self.shape.iter().map(|&extent| self.range(extent)).collect::<Vec<_>>().join(", ")
    }

    /// The bounds of an allocatable or a pointer, as they are declared.
    pub fn deferred_bounds(&self) -> String {
        vec![":"; self.shape.len()].join(", ")
    }

    pub fn all(&self) -> String {
        if self.has_assumed_size { format!("{}({})", self.name, self.bounds()) } else { self.name.clone() }
    }
}

#[derive(Clone, Default)]
pub struct Scope {
    /// Those that may be assigned. `s` may always be read.
    pub scalars: Vec<String>,
    /// At least one is whole.
    pub arrays: Vec<Array>,
    pub counters: Vec<Counter>,
    /// The statements that may leave from here.
    pub exits: Vec<&'static str>,
    /// The most times that one call of the program can get here.
    pub repeats: usize,
    /// A procedure that is contained in this one would see every name.
    pub can_contain: bool,
    /// No array of a caller's is a global under another name.
    pub can_name_globals: bool,
}

impl Scope {
    pub fn with_scalar(&self, name: &str) -> Self {
        let mut scope = self.clone();
        scope.scalars.push(name.to_owned());
        scope
    }

    pub fn with_array(&self, array: &Array) -> Self {
        let mut scope = self.clone();
        scope.arrays.push(array.clone());
        scope
    }

    pub fn with_globals(&self) -> Self {
        let table = Array { is_global: true, is_sequence: true, ..Array::new("table", &[WHOLE]) };
        self.with_array(&table).with_scalar("total")
    }

    /// For statements that a `deallocate` must follow.
    pub fn without_exits(&self) -> Self {
        Scope { exits: Vec::new(), ..self.clone() }
    }

    /// For a construct whose names are its own.
    pub fn in_construct(&self) -> Self {
        Scope { can_contain: false, ..self.clone() }
    }

    pub fn in_loop(&self, name: &str, bound: Bound) -> Self {
        let mut scope = self.clone();
        scope.exits.extend(["exit", "cycle"]);
        scope.repeats *= bound.largest;
        scope.counters.push(Counter { name: name.to_owned(), bound });
        scope
    }

    pub fn counters_of(&self, bound: Bound) -> Vec<Counter> {
        self.counters.iter().filter(|counter| counter.bound == bound).cloned().collect()
    }

    /// Whether a dimension of this extent is known to have an element here.
    pub fn can_index(&self, extent: Bound) -> bool {
        [WHOLE, FEW].contains(&extent) || !self.counters_of(extent).is_empty()
    }

    pub fn arrays_that(&self, fits: impl Fn(&Array) -> bool) -> Vec<Array> {
        self.arrays.iter().filter(|array| fits(array)).cloned().collect()
    }
}
