# Sources and tests are found by wildcard. Targets beyond building and testing are in mk/.
#
#   BUILD=dir      where everything goes
#   WERROR=1       warnings are errors
#   ASSERTS=1      keep assertions, as `make test` and SANITIZE do; use a BUILD of its own
#   SANITIZE=list  as for -fsanitize=; give each list a BUILD of its own

VERSION := 0.2.0
BUILD ?= build
CFLAGS ?= -O2 -g
ASSERTS ?= $(SANITIZE)
PYTHON ?= python3
PKG_CONFIG ?= pkg-config

PACKAGES := libuv jansson lmdb libxxhash libzstd zlib libsystemd hiredis libcurl
package_flags = $(shell $(PKG_CONFIG) $(1) 2>/dev/null)

override CPPFLAGS += -I. -I$(BUILD) -D_GNU_SOURCE -DXSCHED_VERSION='"$(VERSION)"'
override CPPFLAGS += $(if $(ASSERTS),,-DNDEBUG)
override CPPFLAGS := $(CPPFLAGS) $(call package_flags,--cflags $(PACKAGES))
# Hidden symbols make position-independent code free, so one set of objects serves the programs
# and the shared library.
override CFLAGS += -std=c11 -pthread -fPIC -fvisibility=hidden -Wall -Wextra -Wconversion
# Rows must not depend on whether the CPU can fuse a multiplication and an addition.
override CFLAGS += -ffp-contract=off
override CFLAGS += $(if $(WERROR),-Werror)
override CFLAGS += $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
                                    -fno-omit-frame-pointer)
override LDFLAGS += -Wl,--as-needed
override LDLIBS := $(LDLIBS) $(call package_flags,--libs $(PACKAGES)) -lm

objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(LDLIBS)

objects_in = $(call objects,$(filter-out %/main.c,$(sort $(shell find $(1) -name '*.c'))))

COMMON_OBJECTS := $(call objects_in,common)
PROTO_OBJECTS := $(call objects_in,proto)
DAEMON_OBJECTS := $(call objects_in,daemon)
CLIENT_OBJECTS := $(call objects_in,client)
SUPPORT_OBJECTS := $(call objects_in,tests/support)
CORE := $(BUILD)/libproto.a $(BUILD)/libcommon.a

PROGRAMS := $(BUILD)/xschedd $(BUILD)/xschedctl
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
UNIT_RUNS := $(patsubst tests/unit/%.c,unit-%,$(wildcard tests/unit/*.c))
E2E_RUNS := $(patsubst tests/e2e/test_%.py,e2e-%,$(wildcard tests/e2e/test_*.py))

.PHONY: all clean have-packages test test-unit test-e2e $(UNIT_RUNS) $(E2E_RUNS)
.DELETE_ON_ERROR:

all: $(PROGRAMS) $(CORE)

have-packages:
	@$(PKG_CONFIG) --print-errors --short-errors --exists $(PACKAGES) || \
	    { echo "Some libraries are missing. 'make deps' installs them." >&2; exit 1; }

$(BUILD)/%.o: %.c Makefile | have-packages
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/libcommon.a: $(COMMON_OBJECTS)
$(BUILD)/libproto.a: $(PROTO_OBJECTS)
$(BUILD)/libdaemon.a: $(DAEMON_OBJECTS)
$(BUILD)/libclient.a: $(CLIENT_OBJECTS)
$(BUILD)/libsupport.a: $(SUPPORT_OBJECTS)
$(CORE) $(BUILD)/libdaemon.a $(BUILD)/libclient.a $(BUILD)/libsupport.a:
	@mkdir -p $(@D)
	$(RM) $@ && $(AR) qcs $@ $^

$(BUILD)/xschedd: $(BUILD)/daemon/main.o $(BUILD)/libdaemon.a $(CORE)
	$(LINK)

$(BUILD)/xschedctl: $(BUILD)/client/commands/main.o $(BUILD)/libclient.a $(CORE)
	$(LINK)

# A suite that tests daemon/ or client/ adds libdaemon.a or libclient.a as a prerequisite.
$(UNIT_TESTS): %: %.o $(BUILD)/libsupport.a $(CORE)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) -Wl,--start-group $(filter %.a,$^) \
	    -Wl,--end-group $(LDLIBS) $(call package_flags,--libs check)

# `make unit-NAME` runs tests/unit/NAME.c, and `make e2e-NAME` runs tests/e2e/test_NAME.py.
$(UNIT_RUNS): unit-%: $(BUILD)/tests/unit/%
	$<

$(E2E_RUNS): e2e-%: all
	XSCHED_BUILD=$(abspath $(BUILD)) XSCHED_SANITIZE=$(SANITIZE) \
	    $(PYTHON) -B -m unittest discover -s tests/e2e -p test_$*.py

test-unit: $(UNIT_RUNS)
test-e2e: $(E2E_RUNS)

# A second make, because this one looked for the libraries before they were installed.
test: deps
	$(MAKE) test-unit test-e2e $(if $(ASSERTS),,ASSERTS=1 BUILD=$(BUILD)/test)

clean:
	$(RM) -r $(BUILD)

include $(wildcard mk/*.mk)
-include $(shell find $(addprefix $(BUILD)/,client common daemon proto tests) -name '*.d' 2>/dev/null)
