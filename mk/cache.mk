$(BUILD)/tests/unit/released $(BUILD)/tests/unit/store: $(BUILD)/libdaemon.a
