//! benches/gradients/kernels/ode.c, with slices and iterators.
#![no_main]

include!("entry_points.rs");

#[repr(C)]
struct Input {
    n: u32,
    steps: u32,
    dt: f64,
}

fn variable_count(input: &Input) -> usize {
    2 * input.n as usize
}

fn lorenz96(y: &[f64], forcing: &[f64], rate: &mut [f64]) {
    let n = y.len();
    rate[0] = (y[1] - y[n - 2]) * y[n - 1] - y[0] + forcing[0];
    rate[1] = (y[2] - y[n - 1]) * y[0] - y[1] + forcing[1];
    for ((rate, near), forcing) in rate[2..].iter_mut().zip(y.windows(4)).zip(&forcing[2..]) {
        *rate = (near[3] - near[0]) * near[1] - near[2] + forcing;
    }
    rate[n - 1] = (y[0] - y[n - 3]) * y[n - 2] - y[n - 1] + forcing[n - 1];
}

fn advance(y: &[f64], step: f64, rate: &[f64], trial: &mut [f64]) {
    for ((trial, y), rate) in trial.iter_mut().zip(y).zip(rate) {
        *trial = y + step * rate;
    }
}

fn objective(&Input { n, steps, dt }: &Input, x: &[f64]) -> f64 {
    let (start, forcing) = x.split_at(n as usize);
    let mut y = start.to_vec();
    let zeros = || vec![0.0; start.len()];
    let (mut trial, mut k1, mut k2, mut k3, mut k4) = (zeros(), zeros(), zeros(), zeros(), zeros());
    for _ in 0..steps {
        lorenz96(&y, forcing, &mut k1);
        advance(&y, dt / 2.0, &k1, &mut trial);
        lorenz96(&trial, forcing, &mut k2);
        advance(&y, dt / 2.0, &k2, &mut trial);
        lorenz96(&trial, forcing, &mut k3);
        advance(&y, dt, &k3, &mut trial);
        lorenz96(&trial, forcing, &mut k4);
        for (i, y) in y.iter_mut().enumerate() {
            *y += dt / 6.0 * (k1[i] + 2.0 * k2[i] + 2.0 * k3[i] + k4[i]);
        }
    }
    y.iter().map(|y| 0.5 * y * y).sum()
}
