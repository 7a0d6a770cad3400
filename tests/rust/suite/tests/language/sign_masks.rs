//! Sign changes and selections of f32 lanes, written with SSE masks as SIMD vector crates write them.
//! They stand for -x, |x| and a branch, so at x = (1, -2, 3, 4) the gradients of the sums of the lanes are
//! (-1, -1, -1, 1), (1, -1, 1, 1) and (1, -4, 1, 1).

use std::arch::x86_64::*;

fn load(x: &[f32; 4]) -> __m128 {
    unsafe { _mm_loadu_ps(x.as_ptr()) }
}

fn total(v: __m128) -> f32 {
    unsafe { std::mem::transmute::<__m128, [f32; 4]>(v) }.iter().sum()
}

fn conjugate(x: &[f32; 4]) -> f32 {
    total(unsafe { _mm_xor_ps(load(x), _mm_setr_ps(-0.0, -0.0, -0.0, 0.0)) })
}

fn magnitude(x: &[f32; 4]) -> f32 {
    total(unsafe { _mm_and_ps(load(x), _mm_castsi128_ps(_mm_set1_epi32(i32::MAX))) })
}

fn square_negatives(x: &[f32; 4]) -> f32 {
    let v = load(x);
    total(unsafe {
        let negative = _mm_cmplt_ps(v, _mm_setzero_ps());
        _mm_or_ps(_mm_and_ps(negative, _mm_mul_ps(v, v)), _mm_andnot_ps(negative, v))
    })
}

#[test]
fn masks_change_signs_and_select() {
    let x = [1.0, -2.0, 3.0, 4.0];
    assert_eq!(ad::gradient(conjugate, &x).1, [-1.0, -1.0, -1.0, 1.0]);
    assert_eq!(ad::gradient(magnitude, &x).1, [1.0, -1.0, 1.0, 1.0]);
    assert_eq!(ad::gradient(square_negatives, &x).1, [1.0, -4.0, 1.0, 1.0]);
}
