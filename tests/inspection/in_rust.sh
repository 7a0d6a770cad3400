#!/bin/bash
# In Rust, the flag goes to the link, and the lines are the user's.
. "$(dirname "$0")/../script.bash"

cargo init --quiet --vcs none --name inspected package && cd package
adrustc --ad-init
cat > src/main.rs <<'END'
fn model(x: &[f64]) -> f64 {
    let sum: f64 = (0..3_000_000).fold(x[0], |y, _| 1.0 + y.sin() / 2.0);
    sum + x[1].sqrt()
}

fn main() {
    println!("{:?}", ad::gradient(model, &[1.0, 0.0][..]));
}
END
inspect() { CARGO_TARGET_DIR=target cargo rustc --quiet --release -- "-Clink-arg=--ad-inspect=$1" && target/release/inspected; }

refuses '^src/main.rs:3:.* becomes infinite at sqrt\(0\) = 0' inspect nan
for what in profile rounding; do
    inspect $what
    adcc --ad-show adcc.out.* > $what.txt
    rm adcc.out.*
done
contains ' s  src/main.rs:2, in ' profile.txt
contains 'e-1[67] .* src/main.rs:2, in ' rounding.txt
