$(BUILD)/tests/unit/released: $(BUILD)/libdaemon.a
