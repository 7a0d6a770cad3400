COMMANDS := $(abspath $(or $(CARGO_TARGET_DIR),target))/release
PREFIX ?= /usr/local

.PHONY: run test test-flags test-thorough test-python test-aarch64 test-dist field lint build install dist book packages

run: build
	PATH="$(COMMANDS):$$PATH" examples/first-derivative/run

test: packages
	ci/install-devices
	ci/install-python
	cargo test --release --locked

# The names of cases end in their flags, so the filter leaves out the scripts.
test-flags: packages
	ADCC_TEST_FLAGS=--ad-no-inlining cargo test --release --locked --test files -- ' -O'
	ADCC_TEST_FLAGS=-march=native cargo test --release --locked --test files -- ' -O'

test-thorough: build
	cargo test --release --locked --test files -- --ignored
	ADCC_TEST_THOROUGH=1 cargo test --release --locked --test files -- blas/spellings
	ADCC_TEST_THOROUGH=1 cargo test --release --locked --test files -- projects/mpi
	cd tests/rust/faer && RUSTC_WRAPPER="$(COMMANDS)/adrustc" cargo run --release --locked --target-dir "$(COMMANDS)/../faer"

test-python: build
	ci/install-python jax torch
	ADCC_TEST_THOROUGH=1 cargo test --release --locked --test files -- python

test-aarch64: packages
	for suite in c/ cxx/ nested/ ties/; do \
	    ADCC_TEST_AARCH64=1 ADCC_TEST_LEVELS='-O0 -O2' cargo test --release --locked --test files -- $$suite || exit; \
	done

test-dist: dist
	ci/install-python
	packaging/test target/dist

# Status 77 means that an entry was skipped, which the table shows.
field: build
	PATH="$(COMMANDS):$$PATH" tests/field/suite || [ $$? = 77 ]

lint: packages
	ci/lint

build: packages
	cargo build --release --locked

install: build
	packaging/install "$(COMMANDS)" "$(DESTDIR)$(PREFIX)"

dist: build
	rm -rf target/dist
	packaging/deb "$(COMMANDS)" target/dist
	packaging/conda "$(COMMANDS)" target/dist/conda

book:
	ci/conda-tool mdbook=0.5 build

packages:
	@ci/install-packages
