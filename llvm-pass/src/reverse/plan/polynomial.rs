//! Addresses and trip counts as polynomials in the loop counters, as if nothing ever overflowed or was clamped.
//! Good enough to judge what pays, and never used to judge what is legal.

use crate::ir::{Block, Cfg, GepStep, Op, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Atom {
    Value(Value),
    /// The counter of the loop with this header.
    Counter(Block),
}

/// Each term is a product of atoms, in any order, and a coefficient.
#[derive(Clone, Debug, Default)]
pub struct Polynomial(Vec<(Vec<Atom>, i64)>);

const DEEPEST: usize = 12;

impl Polynomial {
    pub fn constant(number: i64) -> Polynomial {
        Polynomial::default().plus(&Polynomial(vec![(Vec::new(), number)]), 1)
    }

    /// `self + factor * other`
    pub fn plus(mut self, other: &Polynomial, factor: i64) -> Polynomial {
        let count = |atoms: &[Atom], atom: &Atom| atoms.iter().filter(|&other| other == atom).count();
        for (atoms, coefficient) in &other.0 {
            let is_alike = |(held, _): &(Vec<Atom>, i64)| {
                held.len() == atoms.len() && atoms.iter().all(|atom| count(held, atom) == count(atoms, atom))
            };
            match self.0.iter().position(is_alike) {
                Some(index) => self.0[index].1 = self.0[index].1.wrapping_add(coefficient.wrapping_mul(factor)),
                None => self.0.push((atoms.clone(), coefficient.wrapping_mul(factor))),
            }
        }
        self.0.retain(|&(_, coefficient)| coefficient != 0);
        self
    }

    pub fn times(&self, other: &Polynomial) -> Polynomial {
        let products = self.0.iter().flat_map(|(left, a)| {
            other.0.iter().map(move |(right, b)| ([&left[..], right].concat(), a.wrapping_mul(*b)))
        });
        Polynomial::default().plus(&Polynomial(products.take(DEEPEST * DEEPEST).collect()), 1)
    }

    pub fn as_int(&self) -> Option<i64> {
        self.0.iter().try_fold(0, |_, (atoms, coefficient)| atoms.is_empty().then_some(*coefficient))
    }

    pub fn of(cfg: &Cfg, value: Value) -> Polynomial {
        Polynomial::expand(cfg, value, None, DEEPEST)
    }

    /// `open` is the phi whose step is being sought, which stays an atom.
    fn expand(cfg: &Cfg, value: Value, open: Option<Value>, depth: usize) -> Polynomial {
        let atom = Polynomial(vec![(vec![Atom::Value(value)], 1)]);
        if !value.is_instruction() || depth == 0 || open == Some(value) {
            return value.as_int().map_or(atom, Polynomial::constant);
        }
        let of = |value: Value| Polynomial::expand(cfg, value, open, depth - 1);
        let operand = |index: usize| of(value.operand(index));
        let is_clamp = || {
            ["llvm.smax.", "llvm.umax."]
                .iter()
                .any(|name| value.callee().is_some_and(|callee| callee.name().starts_with(name)))
        };
        match value.op() {
            Op::Add | Op::Or => operand(0).plus(&operand(1), 1),
            Op::Sub => operand(0).plus(&operand(1), -1),
            Op::Mul => operand(0).times(&operand(1)),
            Op::Shl if let Some(bits @ 0..32) = value.operand(1).as_int() => {
                Polynomial::default().plus(&operand(0), 1 << bits)
            }
            Op::SExt | Op::ZExt | Op::Trunc => operand(0),
            Op::Call if is_clamp() && value.operand(1).is_constant() => operand(0),
            Op::Select if value.operand(2).is_constant() && value.operand(0).op() == Op::ICmp => operand(1),
            Op::Gep => {
                value.gep_steps(value.function().module()).into_iter().fold(operand(0), |sum, step| match step {
                    GepStep::Bytes(bytes) => sum.plus(&Polynomial::constant(bytes), 1),
                    GepStep::Scaled { index, size } => sum.plus(&of(index), size),
                })
            }
            Op::Phi if let Some(id) = cfg.loop_of(value.block()).filter(|&id| cfg[id].header == value.block()) => {
                let step =
                    Polynomial::expand(cfg, value.incoming_from(cfg.latch(id)), Some(value), depth / 2).plus(&atom, -1);
                let counter = Polynomial(vec![(vec![Atom::Counter(value.block())], 1)]);
                let is_constant = step.stride(cfg, value.block()).is_some_and(|stride| stride.as_int() == Some(0));
                if is_constant {
                    of(value.incoming_from(cfg.preheader(id))).plus(&step.times(&counter), 1)
                } else {
                    atom
                }
            }
            _ => atom,
        }
    }

    /// What an iteration of a loop adds, unless something else in the polynomial changes in that loop.
    pub fn stride(&self, cfg: &Cfg, header: Block) -> Option<Polynomial> {
        let (id, counter) = (cfg.loop_of(header)?, Atom::Counter(header));
        let changes = |atom: &Atom| matches!(*atom, Atom::Value(value) if !cfg.is_invariant(value, id));
        let without_counter = |(atoms, coefficient): &(Vec<Atom>, i64)| {
            let index = atoms.iter().position(|&atom| atom == counter)?;
            Some(([&atoms[..index], &atoms[index + 1..]].concat(), *coefficient))
        };
        (!self.0.iter().flat_map(|(atoms, _)| atoms).any(changes))
            .then(|| Polynomial(self.0.iter().filter_map(without_counter).collect()))
    }
}
