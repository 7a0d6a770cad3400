//! What a request carries beside each active value.

use crate::diagnostic::Diagnostic;
use crate::ir::{Builder, Type, Value};

/// Each lane is code of its own wherever memory is touched.
const MOST_LANES: i64 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    Scalar,
    /// This many derivatives. Each shadow, and a returned tangent, is an array of as many ordinary ones.
    ///
    /// A driver lets the engine interleave the marked arrays, by passing the address of an `int` after the shadows.
    /// Unless that is null, the request only stores there whether it does.
    Lanes(u64),
    /// In forward mode, the set of inputs that it depends on. The address of the sets follows the shadows.
    Dependence,
}

impl Width {
    /// The lanes that the user asks for in `what`, if that is a constant.
    pub fn counted(count: Option<i64>, what: &str) -> Result<Width, Diagnostic> {
        let lanes = count.filter(|count| (1..=MOST_LANES).contains(count)).map(|count| Width::Lanes(count as u64));
        lanes.ok_or_else(|| Diagnostic::new(format!("{what} must be a constant from 1 to {MOST_LANES}")))
    }

    pub fn lanes(self) -> u64 {
        if let Width::Lanes(count) = self { count } else { 1 }
    }

    /// The type that holds a shadow or a tangent for every lane.
    pub fn of(self, ty: Type) -> Type {
        if matches!(self, Width::Lanes(_)) && !ty.is_void() { ty.array(self.lanes()) } else { ty }
    }

    /// A value of that type.
    pub fn gather(self, builder: &Builder, lanes: Vec<Value>) -> Value {
        if matches!(self, Width::Lanes(_)) { builder.assemble(self.of(lanes[0].ty()), lanes) } else { lanes[0] }
    }

    pub fn lane(self, builder: &Builder, all: Value, lane: u64) -> Value {
        if matches!(self, Width::Lanes(_)) { builder.extract(all, lane) } else { all }
    }

    /// The address of each lane's memory, where one lies `bytes` after the other.
    pub fn strided(self, builder: &Builder, first: Value, bytes: Value) -> Vec<Value> {
        let distance = |lane: u64| builder.binary(crate::ir::Op::Mul, bytes, builder.module.i64(lane as i64));
        (0..self.lanes()).map(|lane| if lane == 0 { first } else { builder.offset(first, distance(lane)) }).collect()
    }
}
