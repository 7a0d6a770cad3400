//! benches/gradients/kernels/gmm.c, with slices and iterators.
#![no_main]

include!("entry_points.rs");

#[repr(C)]
struct Input {
    d: u32,
    k: u32,
    n: u32,
    points: *const f64,
}

fn variable_count(&Input { d, k, .. }: &Input) -> usize {
    (k * (1 + 2 * d + d * (d - 1) / 2)) as usize
}

fn objective(input: &Input, x: &[f64]) -> f64 {
    let (d, k) = (input.d as usize, input.k as usize);
    let points = unsafe { std::slice::from_raw_parts(input.points, input.n as usize * d) };
    let (alpha, rest) = x.split_at(k);
    let (means, rest) = rest.split_at(k * d);
    let (log_diagonals, lowers) = rest.split_at(k * d);
    gmm(alpha, means, log_diagonals, lowers, points, d)
}

fn log_sum_exp(terms: &[f64]) -> f64 {
    let top = terms.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    top + terms.iter().map(|term| (term - top).exp()).sum::<f64>().ln()
}

/// The squared length of `centred`, after a triangular matrix has been applied to it.
fn whitened_norm(diagonal: &[f64], lower: &[f64], centred: &[f64]) -> f64 {
    let component = |r: usize| {
        let row = &lower[r * r.saturating_sub(1) / 2..][..r];
        diagonal[r] * centred[r] + row.iter().zip(centred).map(|(a, b)| a * b).sum::<f64>()
    };
    (0..centred.len()).map(|r| component(r).powi(2)).sum()
}

fn gmm(alpha: &[f64], means: &[f64], log_diagonals: &[f64], lowers: &[f64], points: &[f64], d: usize) -> f64 {
    let triangle = d * (d - 1) / 2;
    let diagonals: Vec<f64> = log_diagonals.iter().map(|a| a.exp()).collect();
    let log_determinants: Vec<f64> = log_diagonals.chunks_exact(d).map(|row| row.iter().sum()).collect();
    let (mut terms, mut centred) = (vec![0.0; alpha.len()], vec![0.0; d]);
    let mut total = 0.0;
    for point in points.chunks_exact(d) {
        for (c, term) in terms.iter_mut().enumerate() {
            for ((centred, x), mean) in centred.iter_mut().zip(point).zip(&means[c * d..]) {
                *centred = x - mean;
            }
            let norm = whitened_norm(&diagonals[c * d..][..d], &lowers[c * triangle..][..triangle], &centred);
            *term = alpha[c] + log_determinants[c] - 0.5 * norm;
        }
        total += log_sum_exp(&terms);
    }
    total - (points.len() / d) as f64 * (log_sum_exp(alpha) + 0.5 * d as f64 * std::f64::consts::TAU.ln())
}
