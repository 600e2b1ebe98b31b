.PHONY: deps

deps:
	@scripts/deps build test
