# The Rust crate and the Python package: their tests and linters. `make` builds neither.
CARGO ?= cargo

# NumPy may be installed for the system's Python alone.
NUMPY_PYTHON ?= $(shell for python in $(PYTHON) /usr/bin/python3; do \
    $$python -c 'import numpy, pip' 2>/dev/null && exec echo $$python; done; echo $(PYTHON))

# Python itself is not instrumented, so a sanitizer's runtime must be loaded before it starts. What
# it holds at exit would count as leaks.
SANITIZER_RUNTIME = $(strip $(if $(findstring address,$(SANITIZE)),libasan.so) \
                            $(if $(findstring thread,$(SANITIZE)),libtsan.so))
SANITIZER_PRELOAD = $(if $(SANITIZER_RUNTIME),ASAN_OPTIONS=detect_leaks=0 \
    LD_PRELOAD=$(shell $(CC) -print-file-name=$(SANITIZER_RUNTIME)))

CARGO_HERE = cd client/rust && MAKEFLAGS= XSCHED_BUILD=$(abspath $(BUILD)) \
    CARGO_TARGET_DIR=$(abspath $(BUILD))/rust $(CARGO)

# Likewise for Rust, by linking. ThreadSanitizer cannot see Rust's own locks, so it is left out.
RUST_SANITIZERS = $(if $(findstring address,$(SANITIZE)),-lasan) \
                  $(if $(findstring undefined,$(SANITIZE)),-lubsan)

.PHONY: test-rust test-python python-package lint-rust

test-e2e: test-python $(if $(findstring thread,$(SANITIZE)),,test-rust)

test-rust: library
	export RUSTFLAGS='$(RUST_SANITIZERS)' RUSTDOCFLAGS='$(RUST_SANITIZERS:%=-Clink-arg=%)' && \
	    $(CARGO_HERE) test --offline --quiet

python-package: library
	$(RM) -r $(BUILD)/python
	XSCHED_BUILD=$(abspath $(BUILD)) PYTHONDONTWRITEBYTECODE=1 PIP_ROOT_USER_ACTION=ignore \
	    $(NUMPY_PYTHON) -m pip install --quiet \
	    --no-index --no-compile --target $(BUILD)/python client/python/

test-python: all python-package
	XSCHED_BUILD=$(abspath $(BUILD)) XSCHED_SANITIZE=$(SANITIZE) \
	    PYTHONPATH=$(abspath $(BUILD))/python $(SANITIZER_PRELOAD) \
	    $(NUMPY_PYTHON) -B -m unittest discover -s tests/e2e -p python_package.py

linters: lint-rust

lint-rust: library
	$(CARGO_HERE) fmt --check
	$(CARGO_HERE) clippy --offline --quiet --all-targets -- -D warnings
	export RUSTDOCFLAGS='-D warnings' && $(CARGO_HERE) doc --offline --quiet
