COMMANDS := $(abspath $(or $(CARGO_TARGET_DIR),target))/release

.PHONY: run test lint build packages

run: build
	PATH="$(COMMANDS):$$PATH" examples/first-derivative/run

test: packages
	ci/install-devices
	cargo test --release --locked

lint: packages
	ci/lint

build: packages
	cargo build --release --locked

packages:
	@ci/install-packages
