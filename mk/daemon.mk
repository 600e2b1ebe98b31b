BENCHMARKS += bench-daemon bench-farm

.PHONY: soak demo-farm bench-daemon bench-farm

$(BUILD)/tests/unit/remote_address: $(BUILD)/libdaemon.a

# Some minutes of crashes, crowds and churn.
soak: all
	XSCHED_BUILD=$(abspath $(BUILD)) $(PYTHON) -B -m unittest discover -v -s tests/e2e -p soak.py

demo-farm:
	@scripts/deps build test
	@$(MAKE) --no-print-directory -s all
	@scripts/demo-farm $(BUILD)

bench-daemon: all
	$(PYTHON) -B tests/bench/daemon.py --build $(BUILD) $(DAEMON_BENCH_OPTIONS)

bench-farm: all
	$(PYTHON) -B tests/bench/farm.py --build $(BUILD) $(FARM_BENCH_OPTIONS)
