//! What a statement may name, and what is known of the range of each index.

use crate::sizes::{Bound, FEW, SIZE};

pub const WHOLE: Bound = Bound { name: "SIZE", largest: SIZE };

/// A loop's variable, which is at least `margin` and less than `bound - margin`.
#[derive(Clone)]
pub struct Counter {
    pub name: String,
    pub bound: Bound,
    pub margin: i32,
}

#[derive(Clone)]
pub struct Array {
    pub name: String,
    pub length: Bound,
    pub is_writable: bool,
}

impl Array {
    pub fn new(name: &str, length: Bound) -> Self {
        Array { name: name.to_owned(), length, is_writable: true }
    }

    pub fn whole(name: &str) -> Self {
        Array::new(name, WHOLE)
    }

    pub fn pointer_type(&self) -> &'static str {
        if self.is_writable { "real *" } else { "const real *" }
    }
}

#[derive(Clone, Default)]
pub struct Scope {
    pub scalars: Vec<String>,
    /// At least one is whole.
    pub arrays: Vec<Array>,
    pub counters: Vec<Counter>,
    /// The statements that may leave from here.
    pub exits: Vec<String>,
    /// The most times that one call of the program can get here.
    pub repeats: usize,
    /// How many requests inside the outermost one.
    pub requests: usize,
}

impl Scope {
    pub fn of_function(uses_globals: bool) -> Self {
        let scope = Scope { repeats: 1, exits: vec!["return s".into()], ..Scope::default() };
        if uses_globals { scope.with_array(Array::whole("table")).with_scalar("total") } else { scope }.with_scalar("s")
    }

    pub fn with_scalar(&self, name: &str) -> Self {
        let mut scope = self.clone();
        scope.scalars.push(name.to_owned());
        scope
    }

    pub fn with_array(&self, array: Array) -> Self {
        let mut scope = self.clone();
        scope.arrays.push(array);
        scope
    }

    pub fn with_exit(&self, exit: &str) -> Self {
        let mut scope = self.clone();
        scope.exits.push(exit.to_owned());
        scope
    }

    /// For statements that a `free` must follow.
    pub fn without_exits(&self) -> Self {
        Scope { exits: Vec::new(), ..self.clone() }
    }

    /// With nothing to assign, until a scalar is added.
    pub fn read_only(&self) -> Self {
        let arrays = self.arrays.iter().map(|array| Array { is_writable: false, ..array.clone() }).collect();
        Scope { arrays, scalars: Vec::new(), ..self.clone() }
    }

    pub fn in_loop(&self, counter: Counter) -> Self {
        let mut scope = self.with_exit("break").with_exit("continue");
        scope.repeats *= counter.bound.largest;
        scope.counters.push(counter);
        scope
    }

    pub fn counter(&self) -> &str {
        &self.counters.last().expect("this is a loop's scope").name
    }

    /// The arrays that are known to have an element here.
    pub fn indexable(&self) -> Vec<Array> {
        let has_element = |length| [WHOLE, FEW].contains(&length) || self.counters.iter().any(|it| it.bound == length);
        self.arrays.iter().filter(|array| has_element(array.length)).cloned().collect()
    }

    pub fn at_least(&self, length: Bound) -> Vec<Array> {
        self.arrays.iter().filter(|array| [WHOLE, length].contains(&array.length)).cloned().collect()
    }
}

pub fn writable(mut arrays: Vec<Array>) -> Vec<Array> {
    arrays.retain(|array| array.is_writable);
    arrays
}
