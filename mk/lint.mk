# `make lint` runs every linter, and `make tidy/FILE.c` runs clang-tidy on one file. Another
# linter joins as a prerequisite of `linters`.
files_named = $(sort $(shell find $(wildcard client common daemon docs mk proto tests) -name '$(1)'))
C_FILES := $(call files_named,*.c)
PYTHON_FILES := $(call files_named,*.py)
SHELL_FILES := .ci/run $(wildcard scripts/* packaging/*.bash) packaging/postinst packaging/prerm

LINTERS := lint-format lint-structure lint-python lint-shell lint-tidy

.PHONY: format lint linters $(LINTERS) $(C_FILES:%=tidy/%)

lint:
	@scripts/deps build test lint
	$(MAKE) linters

linters: $(LINTERS)

format:
	clang-format -i $(C_FILES) $(call files_named,*.h)

lint-format:
	@clang-format --dry-run --Werror $(C_FILES) $(call files_named,*.h)

lint-structure:
	@$(PYTHON) mk/lint-structure.py

lint-python:
	flake8 --max-line-length=100 $(PYTHON_FILES)
	mypy --strict --cache-dir=$(BUILD)/mypy $(filter-out tests/e2e/%,$(PYTHON_FILES))

lint-shell:
	shellcheck $(SHELL_FILES)

lint-tidy: $(C_FILES:%=tidy/%)

# After `all`, for the sources that the build generates. Examples include <xsched.h>.
$(C_FILES:%=tidy/%): tidy/%: all
	@clang-tidy --quiet $* -- $(CPPFLAGS) -UNDEBUG -Iclient -std=c11 -fno-caret-diagnostics
