# Builds in which every cache key's hash collides, as if a forger had made it. The object comes
# before the libraries, and so stands in for their key.o.
COLLIDING_KEYS := $(BUILD)/common/job/key-colliding.o

$(COLLIDING_KEYS): common/job/key.c Makefile | have-packages
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) -DXSCHED_TEST_KEYS_COLLIDE $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/tests/xschedd-colliding: $(BUILD)/daemon/main.o $(COLLIDING_KEYS) $(BUILD)/libdaemon.a $(CORE)
	@mkdir -p $(@D)
	$(LINK)

$(BUILD)/tests/unit/job_trust: $(COLLIDING_KEYS)
e2e-trust: $(BUILD)/tests/xschedd-colliding
