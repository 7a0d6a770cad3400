//! Dynamic dispatch, enums, panics, formatting and the methods of `f64`.

use crate::X;
use std::fmt::Write;
use std::panic::catch_unwind;
use suite::check;

trait Force {
    fn at(&self, x: f64) -> f64;
}
struct Spring(f64);
struct Series(Vec<f64>);
impl Force for Spring {
    fn at(&self, x: f64) -> f64 {
        -self.0 * x
    }
}
impl Force for Series {
    fn at(&self, x: f64) -> f64 {
        self.0.iter().fold(0.0, |sum, a| sum * x + a)
    }
}

#[test]
fn trait_objects_made_inside_and_outside() {
    let outside: Box<dyn Force> = Box::new(Series(vec![1.0, 2.0, 3.0]));
    check(
        |x| {
            let forces: Vec<Box<dyn Force>> = vec![Box::new(Spring(x[0])), Box::new(Series(x.to_vec()))];
            let shift = x[2];
            let warp: Box<dyn Fn(f64) -> f64> = Box::new(move |a| a * shift);
            forces.iter().map(|force| force.at(warp(x[3]))).product::<f64>() + outside.at(x[1])
        },
        &X,
    );
}

enum Expression {
    Number(f64),
    Count(u64),
    Sum(Vec<Expression>),
    Product(Box<Expression>, Box<Expression>),
}

impl Expression {
    fn value(&self) -> Result<f64, String> {
        Ok(match self {
            Self::Number(number) => *number,
            Self::Count(0) => return Err("nothing to count".into()),
            Self::Count(count) => *count as f64,
            Self::Sum(terms) => terms.iter().map(Self::value).sum::<Result<_, _>>()?,
            Self::Product(left, right) => left.value()? * right.value()?,
        })
    }
}

#[test]
fn enums_that_hold_reals_integers_and_pointers_in_the_same_bytes() {
    use Expression::*;
    check(
        |x| {
            let sum = Sum(x.iter().map(|&a| Number(a * a)).chain([Count(3)]).collect());
            let product = Product(Box::new(sum), Box::new(Number(x[1])));
            let fallback = Count(0).value().unwrap_or_else(|text| text.len() as f64 * x[2]);
            product.value().unwrap() + fallback * x.iter().copied().find(|&a| a > 1.0).unwrap_or(0.0)
        },
        &X,
    );
}

#[test]
fn a_panic_leaves_the_request_and_the_next_one_works() {
    let pick = |index: usize| ad::gradient(|x: &[f64]| x.iter().map(|a| a * a).collect::<Vec<_>>()[index], &X[..2]);
    let panic = catch_unwind(|| pick(2)).unwrap_err();
    assert_eq!(panic.downcast_ref::<String>().unwrap(), "index out of bounds: the len is 2 but the index is 2");
    assert_eq!(pick(1).1, [0.0, -2.6]);
}

#[test]
fn a_panic_can_be_caught_inside() {
    check(
        |x| {
            catch_unwind(|| if x[0] > 0.0 { std::panic::resume_unwind(Box::new(())) } else { x[1] }).unwrap_or(x[2])
                * x[3]
        },
        &X,
    );
}

#[test]
fn formatting_happens_once() {
    #[derive(Debug)]
    struct State(Vec<f64>);
    let mut log = String::new();
    let f = |x: &[f64; 2]| {
        let state = State(vec![x[0] * x[1]]);
        write!(log, "{state:?} {:.1} {}", x[0], x[1].to_string()).unwrap();
        println!("{log}");
        assert!(state.0[0].is_finite(), "{state:?}");
        state.0[0] * "2.5".parse::<f64>().unwrap()
    };
    assert_eq!(ad::gradient(f, &[2.0, 3.0]), (15.0, [7.5, 5.0]));
    assert_eq!(log, "State([6.0]) 2.0 3");
}

#[test]
fn methods_of_reals() {
    check(
        |x| {
            let [a, b, c, d] = *x else { unreachable!() };
            let trigonometric =
                a.sin() + b.cos() + a.tan() + a.asin() + d.acos() + b.atan() + a.atan2(b) + c.sin_cos().0;
            let hyperbolic = a.sinh() + b.cosh() + c.tanh() + b.asinh() + c.acosh() + d.atanh();
            let powers = a.exp() + b.exp2() + d.exp_m1() + c.powf(a) + b.powi(-3) + c.sqrt() + b.cbrt() + a.hypot(b);
            let logarithms = c.ln() + c.log(a) + c.log2() + c.log10() + d.ln_1p();
            let pieces =
                b.abs() + a.max(b) + c.min(d) + c.clamp(a, 3.0) + c.fract() + b.floor() + b.signum() + c.copysign(b);
            let others = a.mul_add(b, c) + b.recip() + c % a.powi(2) + b.rem_euclid(d) + a.to_degrees() + a.midpoint(b);
            trigonometric + hyperbolic + powers + logarithms + pieces + others + f64::from_bits(a.to_bits())
        },
        &X,
    );
}

#[test]
fn threads_make_requests_at_once() {
    let cube = |x: f64| ad::gradient(|&x| vec![x; 3].into_iter().product::<f64>(), &x).1;
    let threads: Vec<_> =
        (0..4).map(|i| std::thread::spawn(move || (0..100).map(|_| cube(f64::from(i))).sum())).collect();
    assert_eq!(
        threads.into_iter().map(|thread| thread.join().unwrap()).collect::<Vec<f64>>(),
        [0.0, 300.0, 1200.0, 2700.0]
    );
}

#[test]
fn a_thread_local_is_the_programs_own() {
    thread_local!(static TOTAL: std::cell::Cell<f64> = const { std::cell::Cell::new(1.0) });
    let f = |&x: &f64| {
        TOTAL.set(TOTAL.get() * x);
        TOTAL.get() * x
    };
    assert_eq!([ad::gradient(f, &3.0), ad::gradient(f, &2.0)], [(9.0, 6.0), (12.0, 12.0)]);
    assert_eq!(TOTAL.get(), 6.0);
}
