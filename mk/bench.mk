# `make bench` runs each target in BENCHMARKS, one at a time, so that none disturbs another.
BENCHMARKS += bench-workloads bench-collectives bench-scale

.PHONY: bench bench-workloads bench-collectives bench-scale

bench:
	@scripts/deps build bench
	@for target in $(BENCHMARKS); do $(MAKE) -s $$target && echo || exit; done

bench-workloads bench-collectives bench-scale: bench-%: all
	$(PYTHON) tests/bench/workloads.py --build $(BUILD) $* $(BENCH_OPTIONS)
