//! The slopes of scalar operations. One entry serves every precision, every mode and every order.
//!
//! `name(operands) -> result` is followed by one slope for each operand, `_` where it is zero, and by the points at
//! which the tests compare the entry with finite differences. Operands named `n` are integers.
//!
//! No step of a formula may overflow, underflow or cancel where the slope does not. A slope that can leave the range
//! while the value stays in it is written as factors, which a derivative meets one after the other.

use super::{Factors, Marker, Term};
use crate::ir::FloatTest::{self, Equal, Greater};
use crate::ir::{Builder, Map, Op, Value};
use std::sync::LazyLock;

/// How badly a slope can behave, which decides how products with it are guarded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slope {
    /// A factor or a sign: finite unless an operand is not.
    Plain,
    /// Can be infinite or NaN, or zero at an infinite operand.
    Singular,
    /// Can be infinite where the value is finite, like that of a root at 0.
    Steep,
}

/// What an operation costs, about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Price {
    Addition,
    Division,
    /// A call of libm, one for each lane.
    Call,
}

type Formula = for<'a> fn(&[Term<'a>], Term<'a>) -> Factors<'a>;

pub struct ScalarRule {
    pub name: &'static str,
    pub operands: &'static [&'static str],
    pub points: &'static [&'static [f64]],
    pub(crate) arity: usize,
    pub(crate) slope: Slope,
    pub(super) slopes: &'static [Option<Formula>],
}

macro_rules! formula {
    (($($operand:ident),*) $result:ident $slope:expr) => {
        Some(|operands, $result| {
            let &[$($operand),*] = operands else { unreachable!("the arity was checked") };
            let _ = ($($operand,)* $result);
            Factors::from($slope)
        })
    };
}

macro_rules! rules {
    ($($kind:ident $name:ident $operands:tt -> $result:ident [$($slope:tt)*] at $($point:expr),*;)*) => {
        &[$(ScalarRule {
            name: stringify!($name),
            operands: rules!(@names $operands),
            points: &[$(&$point),*],
            arity: rules!(@names $operands).len(),
            slope: Slope::$kind,
            slopes: rules!(@slopes $operands $result [] $($slope)* ,),
        }),*]
    };
    (@names ($($operand:ident),*)) => { &[$(stringify!($operand)),*] };
    (@slopes $operands:tt $result:ident [$($done:expr,)*]) => { &[$($done),*] };
    (@slopes $operands:tt $result:ident [$($done:expr,)*] _, $($rest:tt)*) => {
        rules!(@slopes $operands $result [$($done,)* None,] $($rest)*)
    };
    (@slopes $operands:tt $result:ident [$($done:expr,)*] $slope:expr, $($rest:tt)*) => {
        rules!(@slopes $operands $result [$($done,)* formula!($operands $result $slope),] $($rest)*)
    };
}

macro_rules! functions {
    ($($name:ident($($operand:ident),*)),*) => {$(
        fn $name<'a>($($operand: Term<'a>),*) -> Term<'a> {
            Term::call(stringify!($name), &[$($operand),*])
        }
    )*};
}
#[rustfmt::skip]
functions!(
    sin(x), cos(x), sinh(x), cosh(x), exp(x), log(x), sqrt(x), round(x), pow(x, y), powi(x, n), ldexp(x, n),
    fabs(x), copysign(x, y), hypot(x, y), j0(x), j1(x), y0(x), y1(x), jn(n, x), yn(n, x), polygamma(n, x)
);

const LN_2: &str = "0.693147180559945309417232121458176568";
const LN_10: &str = "2.302585092994045684017991454684364208";
const LOG2_E: &str = "1.442695040888963407359924681001892137";
const LOG10_E: &str = "0.434294481903251827651128918916605082";
const TWO_OVER_ROOT_PI: &str = "1.128379167095512573896158903121545172";

fn one(x: Term) -> Term {
    x.constant(1.0)
}

fn square(x: Term) -> Term {
    x * x
}

/// 1 where the test holds, else 0.
fn step<'a>(left: Term<'a>, test: FloatTest, right: Term<'a>) -> Term<'a> {
    left.test(test, right).choose(one(left), left.constant(0.0))
}

/// At a kink each side has half of the slope, as in `fabs`. Kinks that cancel then have slopes that do.
fn halved<'a>(slope: Term<'a>, a: Term<'a>, b: Term<'a>) -> Term<'a> {
    a.test(Equal, b).choose(a.constant(0.5), slope)
}

/// The slope of a minimum or maximum `y` along `a`.
fn share<'a>(a: Term<'a>, b: Term<'a>, y: Term<'a>) -> Term<'a> {
    halved(step(y, Equal, a), a, b)
}

fn sign(x: Term) -> Term {
    x.test(FloatTest::Equal, x.constant(0.0)).choose(x.constant(0.0), copysign(one(x), x))
}

/// The smaller of a term and a number, or NaN.
fn at_most(x: Term, most: f64) -> Term {
    x.test(Greater, x.constant(most)).choose(x.constant(most), x)
}

/// `exp(-x)`, or 0 where that would underflow.
fn decay(x: Term) -> Term {
    let limit = x.value.ty().real().map_or(0.0, |format| f64::from(2 - format.least_exponent()) * 2f64.ln());
    let bounded = at_most(x, limit);
    bounded.test(Equal, x.constant(limit)).choose(x.constant(0.0), exp(-bounded))
}

/// No type has room for `exp(-x)` beyond the square of this.
const FAR: f64 = 128.0;

fn gaussian(x: Term) -> Term {
    decay(square(-at_most(-at_most(x, FAR), FAR)))
}

/// `1 - y * y` keeps no digit once `tanh` has rounded to 1, but its own derivatives are accurate.
fn sech_squared<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    (square(1.0 + fabs(y)) * decay(2.0 * at_most(fabs(x), FAR * FAR))).like(1.0 - square(y))
}

/// Splits off the first factor where both lie on one side of 1. Only there can their product leave the range, and
/// there a derivative that meets them in turn moves straight to its result. Returns that, and what is left of it.
fn split_off<'a>(first: Term<'a>, second: Term<'a>) -> (Term<'a>, Term<'a>) {
    let side = |factor: Term<'a>| copysign(one(factor), fabs(factor) - 1.0);
    let are_alike = side(first).test(Equal, side(second));
    (are_alike.choose(first, one(first)), are_alike.choose(one(first), first))
}

/// A product as a pair of factors. It is 0 if either is.
fn in_range<'a>(first: Term<'a>, second: Term<'a>) -> (Term<'a>, Term<'a>) {
    let (apart, rest) = split_off(first, second);
    (apart, second.guarded(rest))
}

/// The same for three. Where the first two lie on one side of 1, so must the product of the last two.
fn three_in_range<'a>(first: Term<'a>, second: Term<'a>, third: Term<'a>) -> Factors<'a> {
    let (apart, rest) = split_off(first, second);
    let (next, last) = in_range(third, rest.guarded(second));
    Factors(vec![apart, next, last])
}

/// `-y / b`. With a moderate constant on top, the quotient is on the same side of 1 as `1 / b`, or near enough.
fn along_divisor<'a>(a: Term<'a>, b: Term<'a>, y: Term<'a>) -> (Term<'a>, Term<'a>) {
    if a.value.as_number().is_some_and(|number| (0.01..=100.0).contains(&number.abs())) {
        return ((1.0 / a) * y, -y);
    }
    let (apart, rest) = split_off(1.0 / b, y);
    (apart, -y * rest)
}

/// `b * pow(a, b - 1)`. That power lies between 1 and either the value or `1 / a`, unless `b` is negative.
fn along_base<'a>(a: Term<'a>, b: Term<'a>, power: impl Fn(Term<'a>, Term<'a>) -> Term<'a>) -> Factors<'a> {
    let times = if b.value.ty().is_real() { b } else { b.as_real(a) };
    match times.value.as_number() {
        Some(number) if number >= 0.0 => times.guarded(power(a, b - 1.0)).into(),
        Some(_) => (power(a, b), times * (1.0 / a)).into(),
        None => {
            // A tiny `b` is lost in `b - 1`, and `powl` overflows on its way to a whole power.
            let least = a.test(Equal, a.constant(0.0)).choose(a.constant(0.0), a.constant(1e-7));
            let is_positive = times.test(Greater, least);
            let raised = power(a, is_positive.choose(b - 1.0, b));
            three_in_range(times, is_positive.choose(raised, 1.0 / a), is_positive.choose(one(a), raised))
        }
    }
}

/// `1 / (1 + x * x)`, from whichever of `x` and `1 / x` is small.
fn arctangent(x: Term) -> (Term, Term) {
    let is_large = fabs(x).test(Greater, one(x));
    let (small, scale) = (is_large.choose(1.0 / x, x), is_large.choose(1.0 / x, one(x)));
    (scale, scale / (1.0 + square(small)))
}

/// `side / length^2`, which has no limit at the origin.
fn turning<'a>(side: Term<'a>, length: Term<'a>) -> Factors<'a> {
    let (is_origin, inverse) = (length.test(Equal, side.constant(0.0)), 1.0 / length);
    three_in_range(is_origin.choose(side.constant(f64::NAN), side), inverse, inverse)
}

pub const SCALAR_RULES: &[ScalarRule] = rules! {
    Plain fneg(x) -> y [-one(x)] at [1.5];
    Plain fadd(a, b) -> y [one(a), one(b)] at [1.5, -0.5];
    Plain fsub(a, b) -> y [one(a), -one(b)] at [1.5, -0.5];
    Plain fmul(a, b) -> y [b, a] at [1.5, -0.5];
    Plain fma(a, b, c) -> y [b, a, one(c)] at [1.5, -0.5, 2.0];
    Singular fdiv(a, b) -> y [1.0 / b, along_divisor(a, b, y)] at [1.5, -0.5];
    Singular fmod(a, b) -> y [one(a), round((y - a) / b)] at [5.3, 1.25], [-5.3, 1.25];
    Singular remainder(a, b) -> y [one(a), round((y - a) / b)] at [5.3, 1.25], [5.3, -0.8];

    Steep sqrt(x) -> y [0.5 / y] at [0.7];
    Steep cbrt(x) -> y [1.0 / (3.0 * y * y)] at [-0.7], [2.0];
    Steep pow(a, b) -> y [along_base(a, b, pow), in_range(log(a), y)] at [1.3, 2.2], [0.4, -1.0];
    Singular powi(x, n) -> y [along_base(x, n, powi), _] at [-1.3, 3.0], [0.4, -2.0], [0.0, 0.0];
    Singular hypot(a, b) -> y [in_range(1.0 / y, a), in_range(1.0 / y, b)] at [0.8, -0.6];
    Singular exp(x) -> y [y] at [-3.0], [0.0], [2.5];
    Singular exp2(x) -> y [y * x.decimal(LN_2)] at [0.7];
    Singular exp10(x) -> y [(y, x.decimal(LN_10))] at [0.7];
    Singular expm1(x) -> y [decay(-x)] at [-2.0], [0.7];
    Singular log(x) -> y [1.0 / x] at [0.7];
    Singular log2(x) -> y [x.decimal(LOG2_E) / x] at [0.7];
    Singular log10(x) -> y [x.decimal(LOG10_E) / x] at [0.7];
    Singular log1p(x) -> y [1.0 / (1.0 + x)] at [-0.4], [0.7];
    Singular ldexp(x, n) -> y [(ldexp(one(x), n / 2.0), ldexp(one(x), n - n / 2.0)), _] at [0.7, -3.0];

    Singular sin(x) -> y [cos(x)] at [0.7], [-4.0];
    Singular cos(x) -> y [-sin(x)] at [0.7], [-4.0];
    Singular tan(x) -> y [1.0 + y * y] at [0.7], [2.5];
    Steep asin(x) -> y [1.0 / sqrt((1.0 - x) * (1.0 + x))] at [-0.4];
    Steep acos(x) -> y [-1.0 / sqrt((1.0 - x) * (1.0 + x))] at [-0.4];
    Singular atan(x) -> y [arctangent(x)] at [1.7], [-0.4], [0.0];
    Singular atan2(a, b) -> y [turning(b, hypot(a, b)), turning(-a, hypot(a, b))] at [1.0, 2.0], [-1.0, -0.5];
    Singular sinh(x) -> y [cosh(x)] at [-0.7];
    Singular cosh(x) -> y [sinh(x)] at [-0.7];
    Singular tanh(x) -> y [sech_squared(x, y)] at [0.0], [-0.7], [3.0];
    Singular asinh(x) -> y [1.0 / hypot(x, one(x))] at [-0.7];
    Steep acosh(x) -> y [1.0 / (sqrt(x - 1.0) * sqrt(x + 1.0))] at [1.7];
    Singular atanh(x) -> y [1.0 / ((1.0 - x) * (1.0 + x))] at [-0.4];

    Singular erf(x) -> y [x.decimal(TWO_OVER_ROOT_PI) * gaussian(x)] at [0.7];
    Singular erfc(x) -> y [-x.decimal(TWO_OVER_ROOT_PI) * gaussian(x)] at [0.7];
    Singular lgamma(x) -> y [polygamma(x.order(0), x)] at [-1.3], [0.4], [31.0];
    Singular tgamma(x) -> y [in_range(polygamma(x.order(0), x), y)] at [-1.4], [2.6];
    Singular j0(x) -> y [-j1(x)] at [1.7];
    Singular y0(x) -> y [-y1(x)] at [1.7];
    Singular j1(x) -> y [0.5 * (j0(x) - jn(x.order(2), x))] at [0.0], [1.7];
    Singular y1(x) -> y [0.5 * (y0(x) - yn(x.order(2), x))] at [1.7];
    Singular jn(n, x) -> y [_, 0.5 * (jn(n - 1.0, x) - jn(n + 1.0, x))] at [3.0, 2.2], [0.0, 2.2];
    Singular yn(n, x) -> y [_, 0.5 * (yn(n - 1.0, x) - yn(n + 1.0, x))] at [2.0, 2.2];

    Singular fabs(x) -> y [sign(x)] at [-2.0], [3.0];
    Singular copysign(a, b) -> y [sign(a) * copysign(one(b), b), _] at [1.5, -0.5], [-1.5, -0.5];
    Singular fmax(a, b) -> y [share(a, b, y), 1.0 - share(a, b, y)] at [1.5, -0.5], [-1.5, 0.5];
    Singular fmin(a, b) -> y [share(a, b, y), 1.0 - share(a, b, y)] at [1.5, -0.5], [-1.5, 0.5];
    Singular fdim(a, b) -> y [halved(step(a, Greater, b), a, b), -halved(step(a, Greater, b), a, b)] at [1.5, -0.5], [-1.5, 0.5];
    Plain nextafter(a, b) -> y [one(a), _] at [1.5, 9.0];
    Plain floor(x) -> y [_] at [1.3];

    // These have no spelling in C. The second derivatives of the rules above test them.
    Singular polygamma(n, x) -> y [_, polygamma(n + 1.0, x)] at;
    Singular product(a, b) -> y [b, a] at;
    Plain like(a, b) -> y [_, one(b)] at;
    Plain same(x) -> y [one(x)] at;
};

/// Other names for the same slopes.
const SYNONYMS: &[(&str, &[&str])] = &[
    ("fma", &["fmuladd"]),
    ("fmod", &["frem"]),
    ("remainder", &["drem"]),
    ("exp10", &["pow10"]),
    ("ldexp", &["scalbn", "scalbln"]),
    ("fmax", &["maxnum", "maximum", "maximumnum", "fmaximum", "fmaximum_num", "fmaxmag", "fmaximum_mag"]),
    ("fmin", &["minnum", "minimum", "minimumnum", "fminimum", "fminimum_num", "fminmag", "fminimum_mag"]),
    ("same", &["canonicalize", "arithmetic", "nextup", "nextdown", "nexttoward"]),
    ("floor", &["ceil", "trunc", "round", "roundeven", "rint", "nearbyint", "logb"]),
    ("polygamma", &["__adcc_polygamma"]),
];

/// Names of the table that are not those of a library's functions.
const INTERNAL: [&str; 10] = ["fneg", "fadd", "fsub", "fmul", "fdiv", "powi", "polygamma", "product", "like", "same"];

fn named(name: &str) -> Option<&'static ScalarRule> {
    static INDEX: LazyLock<Map<&str, &ScalarRule>> = LazyLock::new(|| {
        let mut index = Map::from_iter(SCALAR_RULES.iter().map(|rule| (rule.name, rule)));
        for (name, others) in SYNONYMS {
            let rule = index[name];
            index.extend(others.iter().map(|&other| (other, rule)));
        }
        index
    });
    INDEX.get(name).copied()
}

impl ScalarRule {
    /// The operation that a symbol stands for in any precision: `exp` for `expf` and for `llvm.exp.v4f64`.
    pub(crate) fn stem(symbol: &str) -> Option<&str> {
        if let Some(intrinsic) = symbol.strip_prefix("llvm.") {
            let operation = intrinsic.strip_prefix("experimental.constrained.").unwrap_or(intrinsic);
            return operation.split('.').next().filter(|stem| named(stem).is_some());
        }
        let stems = ["", "f", "l", "f32", "f32x", "f64", "f64x", "f128"]
            .into_iter()
            .filter_map(|suffix| symbol.strip_suffix(suffix));
        stems.filter(|stem| !INTERNAL.contains(stem) && *stem != "arithmetic").find(|stem| named(stem).is_some())
    }

    /// The rule of an arithmetic instruction, or of a call to a function with no body of the user's.
    pub(crate) fn of(instruction: Value) -> Option<&'static ScalarRule> {
        let rule = match instruction.op() {
            Op::FNeg => named("fneg"),
            Op::FAdd => named("fadd"),
            Op::FSub => named("fsub"),
            Op::FMul => named("fmul"),
            Op::FDiv => named("fdiv"),
            Op::FRem => named("fmod"),
            _ => {
                let callee = instruction.callee().filter(|_| instruction.ty().is_real())?;
                let name = callee.name();
                match Marker::of(callee) {
                    Some(Marker::Stop) => named("floor"),
                    Some(Marker::Like) => named("like"),
                    Some(Marker::Require) => named("same"),
                    Some(Marker::Scale(_)) => named("product"),
                    _ if callee.is_declaration() || name.starts_with("__adcc_") => named(ScalarRule::stem(&name)?),
                    _ => None,
                }
            }
        }?;
        let fits = |(operand, name): (Value, &&str)| match *name {
            "n" => operand.ty().lane().is_int(),
            _ => operand.ty() == instruction.ty(),
        };
        (instruction.operands().zip(rule.operands).filter(|&pair| fits(pair)).count() == rule.arity).then_some(rule)
    }

    pub(crate) fn price(&self) -> Price {
        match self.name {
            "fdiv" | "sqrt" => Price::Division,
            "fneg" | "fadd" | "fsub" | "fmul" | "fma" | "product" | "like" | "same" => Price::Addition,
            "fabs" | "copysign" | "fmax" | "fmin" | "floor" => Price::Addition,
            _ => Price::Call,
        }
    }

    /// Whether the slope can be infinite at a finite value. That of a constant power of at least 1 cannot.
    pub(crate) fn is_steep_at(&self, instruction: Value) -> bool {
        self.slope == Slope::Steep
            && !(self.name == "pow" && instruction.operand(1).as_number().is_some_and(|power| power >= 1.0))
    }

    /// Builds whether a steep slope is infinite for these operands.
    pub(crate) fn is_at_pole(&self, builder: &Builder, instruction: Value) -> Value {
        let (x, distance) =
            (Term::new(builder, instruction.operand(0)), if self.name.starts_with('a') { 1.0 } else { 0.0 });
        let is_there = fabs(x).test(Equal, x.constant(distance)).value;
        let is_root = || Term::new(builder, instruction.operand(1)).test(FloatTest::Less, one(x)).value;
        if self.name == "pow" { builder.binary(Op::And, is_there, is_root()) } else { is_there }
    }

    /// Whether a slope may divide by 0, or leave a function's domain, where the value raises no exception.
    pub(crate) fn has_pole(&self) -> bool {
        self.slope == Slope::Steep || ["powi", "hypot", "atan", "atan2"].contains(&self.name)
    }

    /// The operands of an instruction along which it has a slope.
    pub(crate) fn sloped_operands(&self, instruction: Value) -> impl Iterator<Item = (usize, Value)> {
        let slopes = self.slopes;
        instruction.operands().take(self.arity).enumerate().filter(move |&(index, _)| slopes[index].is_some())
    }
}
