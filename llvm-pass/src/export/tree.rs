//! Structured statements: what `lift` makes of a function, and what C and XAIF are written from.
//!
//! Nothing is implicit. The operands of arithmetic have the type of its result, which for integers has at least 32
//! bits; signed arithmetic never overflows, and unsigned arithmetic wraps. Only calls have effects.

use crate::ir::{Function, Real, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Void,
    Bool,
    /// Of 8, 16, 32, 64 or 128 bits.
    Int {
        bits: u32,
        is_signed: bool,
    },
    Real(Real),
    Pointer,
    /// A struct, array or vector that is held as a value.
    Record(Type),
}

impl Ty {
    pub const BYTE: Ty = Ty::int(8);
    pub const INDEX: Ty = Ty::int(64);

    pub const fn int(bits: u32) -> Ty {
        Ty::Int { bits, is_signed: true }
    }

    /// Integers of odd widths are held in the next larger, with zeros above.
    pub fn of(ty: Type) -> Ty {
        match ty.real() {
            _ if ty.is_aggregate() || ty.is_vector() => Ty::Record(ty),
            Some(format) => Ty::Real(format),
            None if ty.is_pointer() => Ty::Pointer,
            None if !ty.is_int() => Ty::Void,
            None if ty.int_bits() == 1 => Ty::Bool,
            None => Ty::int(ty.int_bits().next_power_of_two().max(8)),
        }
    }

    pub fn with_sign(self, is_signed: bool) -> Ty {
        if let Ty::Int { bits, .. } = self { Ty::Int { bits, is_signed } } else { self }
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Ty::Int { is_signed: false, .. })
    }

    /// The distance between two of these in memory. Records are never in memory.
    pub fn size(self) -> i64 {
        match self {
            Ty::Void | Ty::Bool | Ty::Record(_) => 1,
            Ty::Int { bits, .. } => i64::from(bits / 8),
            Ty::Real(format) => format.size().next_power_of_two() as i64,
            Ty::Pointer => 8,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    /// Of reals, only `Unequal` holds for a NaN.
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    And,
    Or,
}

pub type VariableId = usize;

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub ty: Ty,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// Also a truth value or an address, and with 0 a record of zeros.
    Int(i128),
    /// A constant real.
    Number(Value),
    /// Its value, or for storage its address.
    Variable(VariableId),
    /// The address of a function or of a global variable.
    Global(Value),
    Offset(Box<Address>),
    Load {
        address: Box<Expr>,
        is_volatile: bool,
    },
    Negate(Box<Expr>),
    Not(Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    /// A condition, and the values if it holds and if not.
    Choose(Box<[Expr; 3]>),
    Convert(Box<Expr>),
    /// The same bytes as another type.
    Reinterpret(Box<Expr>),
    Member(Box<Expr>, u64),
    Record(Vec<Expr>),
    /// `site` is the instruction, which knows the callee's type.
    Call {
        callee: Box<Expr>,
        arguments: Vec<Expr>,
        site: Value,
    },
}

/// `base + bytes`, plus each signed index times its scale.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub base: Expr,
    pub terms: Vec<(Expr, i64)>,
    pub bytes: i64,
}

impl Address {
    pub fn of(pointer: &Expr) -> Address {
        match &pointer.kind {
            Kind::Offset(address) => (**address).clone(),
            _ => Address { base: pointer.clone(), terms: Vec::new(), bytes: 0 },
        }
    }

    /// The distance from the base in units of `size` bytes, if it is a whole number of them.
    pub fn index(&self, size: i64) -> Option<Expr> {
        if self.bytes % size != 0 || self.terms.iter().any(|(_, scale)| scale % size != 0) {
            return None;
        }
        let add = |sum: Option<Expr>, (term, is_negative): (Expr, bool)| match (sum, is_negative) {
            (None, false) => Some(term),
            (None, true) => Some(Expr::new(Ty::INDEX, Kind::Negate(term.into()))),
            (Some(sum), _) => {
                Some(Expr::binary(if is_negative { Operator::Subtract } else { Operator::Add }, sum, term))
            }
        };
        let count = |bytes: i64| Expr::int(Ty::INDEX, i128::from(bytes / size).abs());
        let terms = self.terms.iter().map(|(index, scale)| match scale.abs() == size {
            true => (index.clone(), *scale < 0),
            false => (Expr::binary(Operator::Multiply, count(*scale), index.clone()), *scale < 0),
        });
        let constant = (self.bytes != 0).then(|| (count(self.bytes), self.bytes < 0));
        Some(terms.chain(constant).fold(None, add).unwrap_or(count(0)))
    }
}

impl Expr {
    pub fn new(ty: Ty, kind: Kind) -> Expr {
        Expr { ty, kind }
    }

    /// The number, wrapped into the range of the type.
    pub fn int(ty: Ty, number: i128) -> Expr {
        let wrapped = match ty {
            Ty::Bool => number & 1,
            Ty::Int { bits, is_signed: true } => number << (128 - bits) >> (128 - bits),
            Ty::Int { bits, is_signed: false } => ((number as u128) << (128 - bits) >> (128 - bits)) as i128,
            _ => number,
        };
        Expr::new(ty, Kind::Int(wrapped))
    }

    pub fn binary(operator: Operator, left: Expr, right: Expr) -> Expr {
        use Operator::*;
        let is_test = matches!(operator, Equal | Unequal | Less | AtMost | Greater | AtLeast);
        Expr::new(if is_test { Ty::Bool } else { left.ty }, Kind::Binary(operator, Box::new([left, right])))
    }

    pub fn convert(self, ty: Ty) -> Expr {
        let is_integer = |ty: Ty| matches!(ty, Ty::Int { .. });
        match self.kind {
            _ if self.ty == ty => self,
            Kind::Int(number) if is_integer(ty) => Expr::int(ty, number),
            // What an inner conversion adds to an integer, this one removes.
            Kind::Convert(inner)
                if [inner.ty, self.ty, ty].into_iter().all(is_integer) && ty.size() <= self.ty.size() =>
            {
                inner.convert(ty)
            }
            Kind::Convert(inner) if inner.ty == Ty::Bool && is_integer(self.ty) => inner.convert(ty),
            _ => Expr::new(ty, Kind::Convert(self.into())),
        }
    }

    /// The opposite of a condition.
    pub fn negated(self) -> Expr {
        use Operator::*;
        let opposite = |operator, is_real: bool| match operator {
            Equal => Some(Unequal),
            Unequal => Some(Equal),
            _ if is_real => None,
            Less => Some(AtLeast),
            AtLeast => Some(Less),
            Greater => Some(AtMost),
            AtMost => Some(Greater),
            _ => None,
        };
        match self.kind {
            Kind::Not(inner) => *inner,
            Kind::Int(truth) => Expr::int(Ty::Bool, !truth),
            Kind::Binary(operator, both) if let Some(other) = opposite(operator, matches!(both[0].ty, Ty::Real(_))) => {
                Expr::new(Ty::Bool, Kind::Binary(other, both))
            }
            Kind::Binary(joint @ (And | Or), both) if both.iter().any(|part| matches!(part.kind, Kind::Not(_))) => {
                Expr::new(
                    Ty::Bool,
                    Kind::Binary(if joint == And { Or } else { And }, Box::new(both.map(Expr::negated))),
                )
            }
            _ => Expr::new(Ty::Bool, Kind::Not(self.into())),
        }
    }

    pub fn children(&self) -> Vec<&Expr> {
        match &self.kind {
            Kind::Int(_) | Kind::Number(_) | Kind::Variable(_) | Kind::Global(_) => Vec::new(),
            Kind::Offset(address) => {
                [&address.base].into_iter().chain(address.terms.iter().map(|term| &term.0)).collect()
            }
            Kind::Load { address: inner, .. } | Kind::Negate(inner) | Kind::Not(inner) | Kind::Convert(inner) => {
                vec![inner]
            }
            Kind::Reinterpret(inner) | Kind::Member(inner, _) => vec![inner],
            Kind::Binary(_, both) => both.iter().collect(),
            Kind::Choose(all) => all.iter().collect(),
            Kind::Record(members) => members.iter().collect(),
            Kind::Call { callee, arguments, .. } => [&**callee].into_iter().chain(arguments).collect(),
        }
    }

    pub fn visit(&self, visitor: &mut impl FnMut(&Expr)) {
        visitor(self);
        self.children().into_iter().for_each(|child| child.visit(visitor));
    }

    pub fn reads(&self, variable: VariableId) -> bool {
        self.kind == Kind::Variable(variable) || self.children().into_iter().any(|child| child.reads(variable))
    }
}

pub type Label = usize;

#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    /// The place is a variable or a load.
    Assign(Expr, Expr),
    Call(Expr),
    If(Expr, Vec<Statement>, Vec<Statement>),
    Loop(Box<Loop>),
    Break,
    Continue,
    /// Always forwards, and never into a loop.
    Goto(Label),
    Label(Label),
    Return(Option<Expr>),
    Unreachable,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Loop {
    /// Tested before each iteration.
    pub condition: Option<Expr>,
    /// The assignments that start the counter and advance it.
    pub counter: Option<[Statement; 2]>,
    pub body: Vec<Statement>,
    /// No iteration touches memory that another writes.
    pub is_parallel: bool,
}

impl Statement {
    /// Whether the statement after this one is not reached from it.
    pub fn leaves(&self) -> bool {
        use Statement::*;
        match self {
            If(_, then, otherwise) => [then, otherwise].iter().all(|arm| arm.last().is_some_and(Statement::leaves)),
            other => matches!(other, Break | Continue | Goto(_) | Return(_) | Unreachable),
        }
    }

    /// The expressions that are not within the lists that `bodies` gives.
    pub fn expressions(&self) -> Vec<&Expr> {
        match self {
            Statement::Assign(place, value) => vec![place, value],
            Statement::Call(only) | Statement::If(only, ..) | Statement::Return(Some(only)) => vec![only],
            Statement::Loop(each) => {
                each.condition.iter().chain(each.counter.iter().flatten().flat_map(Statement::expressions)).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn bodies(&self) -> Vec<&Vec<Statement>> {
        match self {
            Statement::If(_, then, otherwise) => vec![then, otherwise],
            Statement::Loop(each) => vec![&each.body],
            _ => Vec::new(),
        }
    }

    pub fn bodies_mut(&mut self) -> Vec<&mut Vec<Statement>> {
        match self {
            Statement::If(_, then, otherwise) => vec![then, otherwise],
            Statement::Loop(each) => vec![&mut each.body],
            _ => Vec::new(),
        }
    }
}

/// Calls the visitor with every statement, at any depth.
pub fn visit(statements: &[Statement], visitor: &mut impl FnMut(&Statement)) {
    for statement in statements {
        visitor(statement);
        statement.bodies().into_iter().for_each(|body| visit(body, visitor));
    }
}

/// Calls the visitor with every expression, at any depth.
pub fn visit_expressions(statements: &[Statement], visitor: &mut impl FnMut(&Expr)) {
    visit(statements, &mut |statement| statement.expressions().into_iter().for_each(|root| root.visit(visitor)));
}

pub struct Variable {
    /// The user's name, or one made from it.
    pub label: Option<String>,
    pub ty: Ty,
    /// For a pointer: what it is mostly used to reach, or `Void`.
    pub pointee: Ty,
    /// For memory on the stack: how many of `pointee` it holds, and its alignment.
    pub storage: Option<(u64, u32)>,
    /// The values that it holds.
    pub values: Vec<Value>,
}

pub struct Routine {
    pub function: Function,
    /// The parameters come first.
    pub variables: Vec<Variable>,
    pub body: Vec<Statement>,
}
