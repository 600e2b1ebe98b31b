BUILD ?= build
CFLAGS ?= -O2 -g
PACKAGES := libuv jansson yajl lmdb libxxhash libzstd

override CPPFLAGS += -I. -D_GNU_SOURCE $(shell pkg-config --cflags $(PACKAGES))
override CFLAGS += -std=c11 -pthread -Wall -Wextra -Wconversion -MMD -MP
LDLIBS += -Wl,--as-needed $(shell pkg-config --libs $(PACKAGES)) -lm

COMMON := $(patsubst %.c,$(BUILD)/%.o,$(wildcard common/*/*.c))

all: $(BUILD)/libcommon.a

$(BUILD)/libcommon.a: $(COMMON)
	$(RM) $@ && $(AR) rcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

-include $(COMMON:.o=.d)
