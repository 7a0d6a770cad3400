//! Rules: records in the program, which adcc reads when it links.

/// States that the partial derivative of a function along an argument is another function with the same signature.
///
/// The rule wins over the function's body, in every request of the program. Arguments count from 0.
///
/// ```
/// fn softplus(x: f64) -> f64 { x.max(0.0) + (-x.abs()).exp().ln_1p() }
/// fn logistic(x: f64) -> f64 { 1.0 / (1.0 + (-x).exp()) }
/// ad::partial!(softplus, 0, logistic);
///
/// assert_eq!(ad::derivative(softplus)(0.0), 0.5);
/// ```
#[macro_export]
macro_rules! partial {
    ($function:expr, $argument:expr, $partial:expr $(,)?) => {
        $crate::__rule!($function, $partial, $crate::rules::lowered_index(&$function, &$partial, $argument));
    };
}

/// States that no derivative flows through a function.
///
/// ```
/// fn step_size(x: f64) -> f64 { 1.0 / x }
/// ad::inactive!(step_size);
///
/// assert_eq!(ad::derivative(|x: f64| x * step_size(x))(4.0), 0.25);
/// ```
#[macro_export]
macro_rules! inactive {
    ($function:expr $(,)?) => {
        $crate::__rule!($function, $function, -1);
    };
}

/// States that no tie in a function, or in what it calls, stops the program. One whose true slope cannot be found has
/// that of the side taken.
///
/// ```
/// fn inverse(x: f64) -> f64 { if x == 0.0 { 0.0 } else { 1.0 / x } }
/// ad::accept_ties!(inverse);
///
/// assert_eq!(ad::derivative(inverse)(0.0), 0.0);
/// ```
#[macro_export]
macro_rules! accept_ties {
    ($function:expr $(,)?) => {
        $crate::__rule!($function, $function, -2);
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __rule {
    ($function:expr, $partial:expr, $index:expr) => {
        const _: () = {
            #[used]
            static __ADCC_RUST_RULE: $crate::rules::Rule = $crate::rules::Rule {
                function: $function as *const (),
                partial: $partial as *const (),
                position: concat!(file!(), ":", line!(), "\0").as_ptr(),
                index: $index,
            };
        };
    };
}

/// The members lie in this order in the bitcode, each with a constant of its own.
#[repr(C)]
pub struct Rule {
    pub function: *const (),
    pub partial: *const (),
    /// `file:line`, as a C string.
    pub position: *const u8,
    /// Among the parameters in LLVM IR, or -1 for an inactive function, or -2 for one that accepts ties.
    pub index: i64,
}

// SAFETY: nothing reads through the pointers at run time.
#[allow(unsafe_code)]
unsafe impl Sync for Rule {}

/// A type that a function with a partial can take.
#[diagnostic::on_unimplemented(message = "a function with a partial takes numbers and references, and not `{Self}`")]
pub trait Parameter {
    const IS_REAL: bool = false;
    /// How many parameters it becomes in LLVM IR.
    const WIDTH: i64 = 1;
}

macro_rules! parameters {
    ($is_real:literal: $($scalar:ty)*) => {$(
        impl Parameter for $scalar {
            const IS_REAL: bool = $is_real;
        }
    )*};
}
parameters!(true: f32 f64);
parameters!(false: bool char u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

impl<T: ?Sized> Parameter for &T {
    const WIDTH: i64 = (size_of::<Self>() / size_of::<usize>()) as i64;
}

/// A function of the tuple `Parameters` that returns a real.
#[diagnostic::on_unimplemented(message = "a partial and its function are safe, return a real, and have one signature")]
pub trait Function<Parameters, Result> {
    /// Whether each parameter is a real, and its width.
    const PARAMETERS: &[(bool, i64)];
}

macro_rules! functions {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<Body, Result: crate::Real, $first: Parameter, $($rest: Parameter),*> Function<($first, $($rest),*), Result> for Body
        where
            Body: Fn($first, $($rest),*) -> Result,
        {
            const PARAMETERS: &[(bool, i64)] = &[($first::IS_REAL, $first::WIDTH), $(($rest::IS_REAL, $rest::WIDTH)),*];
        }
        functions!($($rest)*);
    };
}
functions!(A B C D E F G H I J K L);

pub const fn lowered_index<P, R, F: Function<P, R>>(_: &F, _: &impl Function<P, R>, mut argument: usize) -> i64 {
    assert!(argument < F::PARAMETERS.len(), "the function has no argument of this number; they count from 0");
    assert!(F::PARAMETERS[argument].0, "this argument is not a real number, so it has no partial");
    let mut index = 0;
    while argument > 0 {
        argument -= 1;
        index += F::PARAMETERS[argument].1;
    }
    index
}
