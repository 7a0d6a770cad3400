//! Arithmetic on IR values in ordinary notation, for writing slopes.

use super::{Guard, Marker, ScalarRule};
use crate::ir::{Builder, FloatTest, Function, Op, Real, Value};
use crate::runtime;

#[derive(Clone, Copy)]
pub struct Term<'a> {
    pub value: Value,
    builder: &'a Builder,
}

/// A slope, as factors that a derivative meets one after the other.
pub struct Factors<'a>(pub(super) Vec<Term<'a>>);

impl<'a> From<Term<'a>> for Factors<'a> {
    fn from(slope: Term<'a>) -> Factors<'a> {
        Factors(vec![slope])
    }
}

impl<'a> From<(Term<'a>, Term<'a>)> for Factors<'a> {
    fn from((first, second): (Term<'a>, Term<'a>)) -> Factors<'a> {
        Factors(vec![first, second])
    }
}

/// Ends glibc's second name for a function of libm. A program may have a `y1` of its own, but no `y1f64`.
pub fn reserved_suffix(format: Real) -> &'static str {
    match format {
        Real::Single => "f32",
        Real::Extended => "f64x",
        Real::Quad => "f128",
        _ => "f64",
    }
}

const INTRINSICS: [&str; 14] =
    ["sin", "cos", "sinh", "cosh", "exp", "log", "sqrt", "pow", "fabs", "copysign", "round", "powi", "floor", "exp2"];

impl<'a> Term<'a> {
    pub fn new(builder: &'a Builder, value: Value) -> Term<'a> {
        Term { value, builder }
    }

    fn with(self, value: Value) -> Term<'a> {
        Term { value, ..self }
    }

    /// A constant of this term's type.
    pub fn constant(self, number: f64) -> Term<'a> {
        let ty = self.value.ty();
        self.with(if ty.is_real() { ty.number(number) } else { ty.int(number as i64) })
    }

    pub fn decimal(self, digits: &str) -> Term<'a> {
        self.with(self.value.ty().decimal(digits))
    }

    /// This integer as a real like the other.
    pub fn as_real(self, like: Term) -> Term<'a> {
        let (ty, builder) = (like.value.ty(), self.builder);
        let lane = builder.cast(Op::SiToFp, self.value, ty.lane());
        self.with(if ty.is_vector() { builder.assemble(ty, (0..ty.count()).map(|_| lane)) } else { lane })
    }

    pub fn order(self, number: i64) -> Term<'a> {
        self.with(self.builder.module.i32(number))
    }

    pub fn test(self, test: FloatTest, other: Term) -> Term<'a> {
        self.with(Marker::settled(test as u32).build(self.builder, &[self.value, other.value]))
    }

    /// For a condition: `then` where it holds.
    pub fn choose(self, then: Term, otherwise: Term) -> Term<'a> {
        self.with(self.builder.select(self.value, then.value, otherwise.value))
    }

    /// This value, with the derivatives of a formula.
    pub fn like(self, formula: Term) -> Term<'a> {
        self.with(Marker::Like.build(self.builder, &[self.value, formula.value]))
    }

    /// A product that is 0 if either factor is.
    pub fn guarded(self, other: Term<'a>) -> Term<'a> {
        match self.value.as_number() {
            Some(0.0) => self,
            Some(_) => self * other,
            None => self.with(Marker::Scale(Guard::Either).build(self.builder, &[self.value, other.value])),
        }
    }

    /// Calls a function of libm, or of the runtime, in the precision of the reals among the operands.
    pub fn call(name: &str, operands: &[Term<'a>]) -> Term<'a> {
        let (first, builder) = (operands[0], operands[0].builder);
        let arguments: Vec<Value> = operands.iter().map(|operand| operand.value).collect();
        if name == "pow" && arguments[1].as_number() == Some(1.0) {
            return first;
        }
        let ty = arguments.iter().map(|argument| argument.ty()).find(|ty| ty.is_real()).expect("an operand is real");
        let suffix = match ty.real() {
            Some(Real::Single) => "f",
            Some(Real::Extended) => "l",
            Some(Real::Quad) => "f128",
            _ => "",
        };
        first.with(match name {
            "powi" => builder.call(builder.module.intrinsic("llvm.powi", &[ty, arguments[1].ty()]), &arguments),
            "ldexp" => {
                let exponent = builder.resize_int(arguments[1], ty.with_lane(builder.module.int(32)), true);
                builder.call(builder.module.intrinsic("llvm.ldexp", &[ty, exponent.ty()]), &[arguments[0], exponent])
            }
            "polygamma" => runtime::call(builder, &format!("{name}{suffix}"), &arguments).make_pure(),
            _ if INTRINSICS.contains(&name) => {
                builder.call(builder.module.intrinsic(&format!("llvm.{name}"), &[ty]), &arguments)
            }
            _ => {
                let is_own = |known: Function| !known.is_declaration() || known.result_type() != ty;
                let is_taken = builder.module.function(&format!("{name}{suffix}")).is_some_and(is_own);
                let suffix = ty.real().filter(|_| is_taken).map_or(suffix, reserved_suffix);
                builder.call_named(&format!("{name}{suffix}"), ty, &arguments).make_pure()
            }
        })
    }

    fn binary(self, real: Op, integer: Op, other: Term) -> Term<'a> {
        match real {
            Op::FMul if self.value.as_number() == Some(1.0) => self.with(other.value),
            _ => self.with(self.builder.binary(
                if self.value.ty().is_real() { real } else { integer },
                self.value,
                other.value,
            )),
        }
    }
}

impl ScalarRule {
    /// Builds the factors of the slope of `instruction` along one operand. `None` is a known zero.
    pub fn slope_of(&self, builder: &Builder, instruction: Value, operand: usize) -> Option<Vec<Value>> {
        let operands: Vec<Term> = instruction.operands().take(self.arity).map(|at| Term::new(builder, at)).collect();
        let Factors(factors) = self.slopes[operand]?(&operands, Term::new(builder, instruction));
        let factors: Vec<Value> = factors.into_iter().map(|factor| factor.value).collect();
        factors.iter().all(|factor| factor.as_number() != Some(0.0)).then_some(factors)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $real:ident $integer:ident),*) => {$(
        impl<'a> std::ops::$name for Term<'a> {
            type Output = Term<'a>;
            fn $method(self, other: Term<'a>) -> Term<'a> {
                self.binary(Op::$real, Op::$integer, other)
            }
        }
        impl<'a> std::ops::$name<f64> for Term<'a> {
            type Output = Term<'a>;
            fn $method(self, other: f64) -> Term<'a> {
                self.binary(Op::$real, Op::$integer, self.constant(other))
            }
        }
        impl<'a> std::ops::$name<Term<'a>> for f64 {
            type Output = Term<'a>;
            fn $method(self, other: Term<'a>) -> Term<'a> {
                other.constant(self).binary(Op::$real, Op::$integer, other)
            }
        }
    )*};
}
operators!(Add add FAdd Add, Sub sub FSub Sub, Mul mul FMul Mul, Div div FDiv SDiv);

impl<'a> std::ops::Neg for Term<'a> {
    type Output = Term<'a>;

    fn neg(self) -> Term<'a> {
        self.with(self.builder.negate(self.value))
    }
}
