#!/bin/bash
# What does not compile, and where the messages point.
. "$(dirname "$0")/../script.bash"

compile() { adrustc rustc --edition 2024 -L . "$@"; }
compile --crate-type rlib --crate-name ad "$tests/../rust/src/lib.rs"

cat > types.rs <<'END'
fn halve(x: f64, _: u8) -> f64 { x / 2.0 }
fn half(_: f64) -> f64 { 0.5 }
ad::partial!(halve, 0, half);
struct Opaque(f64);
fn main() {
    ad::reverse(|x| x[0], &vec![1.0f64], &mut vec![0.0f32]);
    ad::gradient(|x| x.0, &Opaque(1.0));
    ad::gradient(|x| [*x, *x], &1.0);
}
END
refuses 'types.rs:3:' compile --extern ad types.rs
contains 'expected `f64`, found `f32`' errors.txt
contains '`Opaque` cannot be the argument or the result of a request' errors.txt
contains 'is not `f32` or `f64`' errors.txt

echo 'fn f(x: f64, _: u8) -> f64 { x } ad::partial!(f, 1, f); fn main() {}' > argument.rs
if compile --extern ad argument.rs 2> errors.txt; then fail 'an integer has a partial'; fi
contains 'this argument is not a real number' errors.txt

cat > drag.rs <<'END'
unsafe extern "C" {
    safe fn tabulated_drag(speed: f64) -> f64;
}
mod forces {
    pub fn resistance(speed: &f64) -> f64 {
        super::tabulated_drag(*speed)
    }
}
fn total(speeds: &[f64]) -> f64 {
    speeds.iter().map(forces::resistance).sum()
}
fn main() {
    println!("{:?}", ad::gradient(total, &[1.0]));
    println!("{:?}", ad::derivative(|x: f64| std::thread::spawn(move || x * x).join().unwrap())(1.0));
}
END
for level in 0 3; do
    refuses 'drag.rs:6:9: error: `tabulated_drag` has no derivative' compile --extern ad -Copt-level=$level drag.rs
    sed 's,drag\.rs,src/main.rs,' errors.txt > as_in_cargo.txt
    shows rust.md as_in_cargo.txt
    contains 'help: .*ad::inactive!\(tabulated_drag\)' errors.txt
    contains 'drag.rs:14:46: error: ' errors.txt
    [ ! -e drag ] || fail "an output is left"
done

cat > text.rs <<'END'
fn main() {
    ad::derivative(|x: f64| x.to_string().parse::<f64>().unwrap())(1.0);
    ad::derivative(|x: f64| format!("{x:e}").parse::<f64>().unwrap())(1.0);
}
END
refuses 'text.rs:2:.*may read back active values' compile --extern ad text.rs
contains 'text.rs:3:.*may read back active values' errors.txt
