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
        y: *mut Block,
        dx: *const f64,
        dy: *mut Block,
    );
}

unsafe extern "C" {
    /// Copies bytes to memory that the request around the call never reads, so it need not follow them.
    fn __adcc_hand_out(to: *mut (), from: *const (), bytes: usize);
    safe fn __ad_stop_double(x: f64) -> f64;
}

/// Fails the build only where a request is compiled, so that `cargo check`, and libraries that state rules, need no adcc.
fn require_adcc<F>() {
    const {
        assert!(
            cfg!(adcc),
            "this program asks for derivatives, so it must be built through adcc: run `adrustc --ad-init` in its \
             folder, or add to .cargo/config.toml: [build] rustc-wrapper = \"adrustc\", rustdoc = \"adrustdoc\""
        );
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
    require_adcc::<F>();
    // SAFETY: the request calls the target once, with these arguments.
    unsafe { __adcc_rust_slope(target::<F> as _, (&raw mut f).cast(), x, 1.0) }
}

/// Adds the gradient of `f` at `x` to `dx`.
pub fn reverse<F: FnMut(&[f64]) -> f64>(mut f: F, x: &[f64], dx: &mut [f64]) -> f64 {
    unsafe extern "C-unwind" fn target<F: FnMut(&[f64]) -> f64>(closure: *mut F, x: *const f64, count: usize) -> f64 {
        unsafe { (*closure)(std::slice::from_raw_parts(x, count)) }
    }
    require_adcc::<F>();
    assert_eq!(x.len(), dx.len());
    // SAFETY: as above, and the request touches `dx` only where the target reads `x`.
    unsafe { __adcc_rust_reverse(target::<F> as _, (&raw mut f).cast(), x.as_ptr(), x.len(), dx.as_mut_ptr()) }
}

/// The parts of a `Box<[f64]>`.
#[repr(C)]
struct Block {
    start: *mut f64,
    count: usize,
}

/// The derivative of `f` at `x` in the direction `dx`.
pub fn forward<F: FnMut(&[f64]) -> Box<[f64]>>(mut f: F, x: &[f64], dx: &[f64]) -> Vec<f64> {
    unsafe extern "C-unwind" fn target<F>(closure: *mut F, x: *const f64, count: usize, y: *mut Block)
    where
        F: FnMut(&[f64]) -> Box<[f64]>,
    {
        let reals = Box::into_raw(unsafe { (*closure)(std::slice::from_raw_parts(x, count)) });
        unsafe { ((*y).start, (*y).count) = (reals.cast(), reals.len()) };
    }
    require_adcc::<F>();
    assert_eq!(x.len(), dx.len());
    let empty = || Block { start: std::ptr::null_mut(), count: 0 };
    let (mut y, mut dy) = (empty(), empty());
    // SAFETY: as above. A block that a forward request leaves in marked memory has a shadow of the same size from the
    // same allocator, or none if it is constant.
    unsafe {
        __adcc_rust_forward(target::<F> as _, (&raw mut f).cast(), x.as_ptr(), x.len(), &mut y, dx.as_ptr(), &mut dy);
        let own = |start: *mut f64| Box::from_raw(std::ptr::slice_from_raw_parts_mut(start, y.count)).into_vec();
        drop(own(y.start));
        if y.count == 0 || dy.start.is_null() { vec![0.0; y.count] } else { own(dy.start) }
    }
}

/// Takes a result out of a request.
///
/// After a plain store to a captured variable, all captured data would count as varying and as overwritten.
pub struct Outlet<Y>(std::cell::UnsafeCell<Option<Y>>);

impl<Y> Outlet<Y> {
    pub fn put(&self, y: Y) {
        let y = MaybeUninit::new(Some(y));
        // SAFETY: this moves `y`, and no reference to the contents exists until the outlet is taken apart.
        unsafe { __adcc_hand_out(self.0.get().cast(), y.as_ptr().cast(), size_of::<Option<Y>>()) }
    }
}

/// What a request that `make_request` makes has put in the outlet, and what `make_request` returns.
pub fn with_outlet<Y, R>(make_request: impl FnOnce(&Outlet<Y>) -> R) -> (Y, R) {
    let outlet = Outlet(None.into());
    let returned = make_request(&outlet);
    (outlet.0.into_inner().expect("a request runs its function"), returned)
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
