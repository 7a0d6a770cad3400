COMMANDS := $(abspath $(or $(CARGO_TARGET_DIR),target))/release

.PHONY: run test field lint build packages

run: build
	PATH="$(COMMANDS):$$PATH" examples/first-derivative/run

test: packages
	ci/install-devices
	cargo test --release --locked

# Status 77 means that an entry was skipped, which the table shows.
field: build
	PATH="$(COMMANDS):$$PATH" tests/field/suite || [ $$? = 77 ]

lint: packages
	ci/lint

build: packages
	cargo build --release --locked

packages:
	@ci/install-packages
