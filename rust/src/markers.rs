//! The calls that adcc replaces, behind safe functions. Nothing defines these symbols.

use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::Deref;

/// The function to differentiate takes its closure first.
type Closure = *mut ();

// A request takes its target, the target's arguments, and the shadows of those that vary.
unsafe extern "C-unwind" {
    fn __adcc_rust_slope(target: *const (), closure: Closure, x: f64, dx: f64) -> f64;
    fn __adcc_rust_reverse(target: *const (), closure: Closure, x: *const f64, count: usize, dx: *mut f64) -> f64;
    fn __adcc_rust_forward(
        target: *const (),
        closure: Closure,
        x: *const f64,
        count: usize,
        y: *mut f64,
        dx: *const f64,
        dy: *mut f64,
    );
}

unsafe extern "C" {
    /// Calls `action(closure)` unseen by the request around the call. Any request further out sees a plain call.
    fn __adcc_aside(action: *const (), closure: Closure);
    safe fn __ad_stop_double(x: f64) -> f64;
}

/// Fails the build only where a request is compiled. So `cargo check`, and libraries that state rules, need no adcc.
#[inline(always)]
fn require_adcc() {
    #[cfg(not(adcc))]
    // SAFETY: this never assembles.
    unsafe {
        std::arch::asm!(concat!(
            r#".error "this program asks for derivatives, so it must be built through adcc: run `adrustc --ad-init` "#,
            r#"in its folder, or set build.rustc-wrapper = 'adrustc' in .cargo/config.toml""#
        ));
    }
}

#[inline]
pub fn stop(x: f64) -> f64 {
    if cfg!(adcc) { __ad_stop_double(x) } else { x }
}

pub fn slope<F: FnMut(f64) -> f64>(mut f: F, x: f64) -> f64 {
    unsafe extern "C-unwind" fn target<F: FnMut(f64) -> f64>(closure: *mut F, x: f64) -> f64 {
        unsafe { (*closure)(x) }
    }
    require_adcc();
    // SAFETY: the request calls the target once, with these arguments.
    unsafe { __adcc_rust_slope(target::<F> as _, (&raw mut f).cast(), x, 1.0) }
}

/// Adds the gradient of `f` at `x` to `dx`.
pub fn reverse<F: FnMut(&[f64]) -> f64>(mut f: F, x: &[f64], dx: &mut [f64]) -> f64 {
    unsafe extern "C-unwind" fn target<F: FnMut(&[f64]) -> f64>(closure: *mut F, x: *const f64, count: usize) -> f64 {
        unsafe { (*closure)(std::slice::from_raw_parts(x, count)) }
    }
    require_adcc();
    assert_eq!(x.len(), dx.len());
    // SAFETY: as above, and the request touches `dx` only where the target reads `x`.
    unsafe { __adcc_rust_reverse(target::<F> as _, (&raw mut f).cast(), x.as_ptr(), x.len(), dx.as_mut_ptr()) }
}

/// Runs `action` unseen by the request that is running, which must never read what it writes.
///
/// This is how results leave a request. After a store that it saw, all captured data would count as varying.
pub fn aside<F: FnOnce()>(action: F) {
    unsafe extern "C" fn run<F: FnOnce()>(action: *mut F) {
        unsafe { action.read()() }
    }
    // SAFETY: the call moves the closure.
    unsafe { __adcc_aside(run::<F> as _, MaybeUninit::new(action).as_mut_ptr().cast()) }
}

/// Takes the results of a forward request, one real at a time.
pub struct Results {
    value: *mut f64,
    tangents: *mut Tangents,
}

struct Tangents {
    /// The shadow of `Results::value`.
    latest: *const f64,
    all: Vec<f64>,
}

impl Results {
    #[inline]
    pub fn push(&mut self, real: f64) {
        let tangents = self.tangents;
        // SAFETY: `forward` lends both for as long as this lives.
        unsafe {
            *self.value = real;
            aside(move || (*tangents).all.push(*(*tangents).latest));
        }
    }
}

/// The derivatives of the reals that `f` pushes, at `x` in the direction `dx`.
pub fn forward<F: FnMut(&[f64], &mut Results)>(f: F, x: &[f64], dx: &[f64]) -> Vec<f64> {
    unsafe extern "C-unwind" fn target<F>(
        closure: *mut (F, *mut Tangents),
        x: *const f64,
        count: usize,
        value: *mut f64,
    ) where
        F: FnMut(&[f64], &mut Results),
    {
        let (f, tangents) = unsafe { &mut *closure };
        f(unsafe { std::slice::from_raw_parts(x, count) }, &mut Results { value, tangents: *tangents });
    }
    require_adcc();
    assert_eq!(x.len(), dx.len());
    let (mut value, mut tangent) = (0.0, 0.0);
    let latest = &raw mut tangent;
    let mut tangents = Tangents { latest, all: Vec::new() };
    let mut closure = (f, &raw mut tangents);
    // SAFETY: as above.
    unsafe {
        __adcc_rust_forward(
            target::<F> as _,
            (&raw mut closure).cast(),
            x.as_ptr(),
            x.len(),
            &mut value,
            dx.as_ptr(),
            latest,
        )
    };
    tangents.all
}

/// A slice that can be read as a `Vec`.
pub struct BorrowedVec<'a>(ManuallyDrop<Vec<f64>>, PhantomData<&'a [f64]>);

impl<'a> BorrowedVec<'a> {
    #[inline]
    pub fn new(reals: &'a [f64]) -> Self {
        // SAFETY: the vector is never changed or dropped, so it never asks the allocator about this memory.
        let vector = unsafe { Vec::from_raw_parts(reals.as_ptr().cast_mut(), reals.len(), reals.len()) };
        Self(ManuallyDrop::new(vector), PhantomData)
    }
}

impl Deref for BorrowedVec<'_> {
    type Target = Vec<f64>;

    #[inline]
    fn deref(&self) -> &Vec<f64> {
        &self.0
    }
}
