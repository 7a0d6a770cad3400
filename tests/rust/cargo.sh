#!/bin/bash
# The one step of set-up, what happens without it, and each command of cargo after it.
. "$(dirname "$0")/../script.bash"
unset CARGO_TARGET_DIR

refuses 'no Cargo.toml here' adrustc --ad-init
mkdir -p 'my package'/{src,benches,.cargo}
cd 'my package'
cat > Cargo.toml <<'END'
[package]
name = "slopes"
edition = "2024"

[lib]
crate-type = ["rlib", "cdylib"]

[[bench]]
name = "speed"
harness = false

[profile.release]
lto = true
END
cat > src/lib.rs <<'END'
/// ```
/// assert_eq!(ad::derivative(|x| slopes::cube_slope(x))(2.0), 12.0);
/// ```
#[unsafe(no_mangle)]
pub extern "C" fn cube_slope(x: f64) -> f64 {
    ad::derivative(|x: f64| x.powi(3))(x)
}
END
echo 'fn main() { println!("{}", slopes::cube_slope(3.0)) }' | tee benches/speed.rs > src/main.rs

printf '[build]\nrustc-wrapper = "sccache"\n' > .cargo/config.toml
refuses 'build.rustc-wrapper. is already set' adrustc --ad-init
printf '# Mine.\r\n[build]\r\njobs = 2\r\n' > .cargo/config.toml
adrustc --ad-init
adrustc --ad-init
contains '# Mine' .cargo/config.toml
contains 'jobs = 2' .cargo/config.toml

mv .cargo/config.toml config.toml
cargo check --quiet
refuses 'must be built through adcc: run .adrustc --ad-init' cargo build
mv config.toml .cargo

prints 27 cargo run --quiet
cargo test --doc > log.txt
contains '1 passed' log.txt
cargo bench --quiet --bench speed > log.txt
contains '^27$' log.txt
RUSTFLAGS=-Cpanic=abort cargo build --quiet --release
prints 27 target/release/slopes
echo 'double cube_slope(double); int main(void) { return cube_slope(2) != 12; }' > client.c
gives '' gcc client.c "$PWD/target/release/libslopes.so"

cat > newer <<'END'
#!/bin/sh
rustc "$@" | sed 's/^LLVM version: .*/LLVM version: 23.1.0/; s/^release: .*/release: 1.99.0/'
END
chmod +x newer
RUSTC=$PWD/newer refuses 'rustc 1.99.0 uses LLVM 23.1.0, .* LLVM 22' cargo build
