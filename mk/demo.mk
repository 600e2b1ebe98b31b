.PHONY: demo

demo:
	@scripts/deps build
	@$(MAKE) --no-print-directory -s all
	@scripts/demo $(BUILD)
