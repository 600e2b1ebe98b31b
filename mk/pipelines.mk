BENCHMARKS += bench-pipelines

.PHONY: bench-pipelines

bench-pipelines: all
	$(PYTHON) tests/bench/pipelines.py --build $(BUILD)
