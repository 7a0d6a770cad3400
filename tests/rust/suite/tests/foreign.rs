//! C, Fortran and code from a procedural macro, under an allocator of the program's own.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use suite::{assert_close, check};

#[link(name = "foreign", kind = "static")]
unsafe extern "C" {
    fn drag(speeds: *const f64, count: i32, height: f64) -> f64;
    safe fn density_slope(height: f64) -> f64;
    fn smooth(count: i32, x: *const f64, y: *mut f64);
}

#[unsafe(no_mangle)]
extern "C" fn rust_density(height: f64) -> f64 {
    (-squared::squared!(height)).exp()
}

fn model(x: &[f64]) -> f64 {
    let mut smoothed = Vec::new();
    for _ in x {
        smoothed.push(0.0);
    }
    unsafe {
        smooth(x.len() as i32, x.as_ptr(), smoothed.as_mut_ptr());
        drag(smoothed.as_ptr(), x.len() as i32, x[0])
    }
}

struct Counting;
thread_local!(static BYTES_HELD: Cell<isize> = const { Cell::new(0) });

unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        BYTES_HELD.set(BYTES_HELD.get() + layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        BYTES_HELD.set(BYTES_HELD.get() - layout.size() as isize);
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn rust_reaches_fortran_and_c_and_frees_what_it_allocates() {
    let before = BYTES_HELD.get();
    check(model, &[0.7, -1.3, 2.1, 0.4, 1.5]);
    assert_eq!(BYTES_HELD.get(), before);
}

#[test]
fn c_reaches_rust() {
    assert_close(density_slope(1.0), -2.0 / 1f64.exp());
}
