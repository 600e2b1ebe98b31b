# `make fuzz` runs each libFuzzer target in turn, and `make fuzz-NAME` runs one. Corpora and
# findings stay in $(FUZZ_BUILD).
FUZZ_SECONDS ?= 600
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_TARGETS := $(filter-out seeds,$(basename $(notdir $(wildcard tests/fuzz/*.c))))
FUZZ_MAKE = $(MAKE) BUILD=$(FUZZ_BUILD) CC=clang SANITIZE=address,undefined,fuzzer-no-link

.PHONY: fuzz $(FUZZ_TARGETS:%=fuzz-%)

fuzz:
	@scripts/deps build fuzz
	for target in $(FUZZ_TARGETS); do $(MAKE) fuzz-$$target || exit; done

$(FUZZ_TARGETS:%=fuzz-%): fuzz-%:
	$(FUZZ_MAKE) $(FUZZ_BUILD)/tests/fuzz/seeds $(FUZZ_BUILD)/tests/fuzz/$*
	mkdir -p $(FUZZ_BUILD)/corpus
	cd $(FUZZ_BUILD)/corpus && ../tests/fuzz/seeds && \
	    ../tests/fuzz/$* -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -timeout=60 \
	        $(if $(filter snapshot rows frame,$*),-dict=$(CURDIR)/tests/fuzz/json.dict) $*

$(BUILD)/tests/fuzz/seeds: %: %.o $(CORE)
	$(LINK)

$(FUZZ_TARGETS:%=$(BUILD)/tests/fuzz/%): %: %.o $(CORE)
	$(LINK) -fsanitize=fuzzer
