//! Judges derivatives by extrapolated differences.

#[track_caller]
pub fn assert_close(got: f64, want: f64) {
    assert!((got - want).abs() <= 1e-8 * (1.0 + want.abs()), "got {got}, and wanted {want}");
}

fn difference(f: &dyn Fn(&[f64]) -> f64, x: &[f64], index: usize) -> f64 {
    let central = |step: f64| {
        let at = |step: f64| {
            f(&x.iter().enumerate().map(|(i, x)| if i == index { x + step } else { *x }).collect::<Vec<_>>())
        };
        (at(step) - at(-step)) / (2.0 * step)
    };
    (4.0 * central(5e-4) - central(1e-3)) / 3.0
}

/// Checks the value, two reverse sweeps into one shadow, and a forward sweep along each argument.
#[track_caller]
pub fn check(f: impl Fn(&[f64]) -> f64, x: &[f64]) {
    let mut dx = vec![1.0; x.len()];
    let values = [0; 2].map(|_| ad::reverse(&f, x, &mut dx));
    judge(&f, x, values, &dx, &|direction| ad::forward(&f, x, direction));
}

#[track_caller]
fn judge(f: &dyn Fn(&[f64]) -> f64, x: &[f64], values: [f64; 2], dx: &[f64], forward: &dyn Fn(&[f64]) -> (f64, f64)) {
    for index in 0..x.len() {
        let direction: Vec<f64> = (0..x.len()).map(|at| f64::from(at == index)).collect();
        let ((value, slope), want) = (forward(&direction), difference(f, x, index));
        for value in [value, values[0], values[1]] {
            assert_close(value, f(x));
        }
        assert_close(slope, want);
        assert_close(dx[index], 1.0 + 2.0 * want);
    }
}
