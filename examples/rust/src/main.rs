//! Finds the stiffness and damping of a spring from measurements of its position, by Gauss-Newton steps.

#[derive(Clone, Debug)]
struct Spring {
    stiffness: f64,
    damping: f64,
}
ad::differentiable!(Spring { stiffness, damping });

impl Spring {
    /// Its position every tenth of a second, after it is let go at 1.
    fn positions(&self) -> impl Iterator<Item = f64> {
        let step = |&(x, speed): &(f64, f64)| {
            let speed = speed - 0.001 * (self.stiffness * x + self.damping * speed);
            Some((x + 0.001 * speed, speed))
        };
        std::iter::successors(Some((1.0, 0.0)), step).step_by(100).map(|(x, _)| x)
    }
}

fn main() {
    let measured: Vec<f64> = Spring { stiffness: 4.0, damping: 0.3 }.positions().take(30).collect();
    let errors = |spring: &Spring| measured.iter().zip(spring.positions()).map(|(m, x)| x - m).collect::<Vec<_>>();

    let mut spring = Spring { stiffness: 3.0, damping: 1.0 };
    for _ in 0..8 {
        let (loss, gradient) = ad::gradient(|spring| errors(spring).iter().map(|e| 0.5 * e * e).sum::<f64>(), &spring);
        println!("loss {loss:.3e}");

        let (_, rows) = ad::jacobian(errors, &spring);
        let [a, b, c] = [(0, 0), (0, 1), (1, 1)].map(|(i, j)| rows.iter().map(|row| row[i] * row[j]).sum::<f64>());
        spring.stiffness -= (c * gradient.stiffness - b * gradient.damping) / (a * c - b * b);
        spring.damping -= (a * gradient.damping - b * gradient.stiffness) / (a * c - b * b);
    }
    println!("stiffness {:.4}, damping {:.4}", spring.stiffness, spring.damping);
}
