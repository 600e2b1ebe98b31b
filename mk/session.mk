$(BUILD)/tests/unit/session: $(BUILD)/libclient.a
