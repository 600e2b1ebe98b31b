# libxsched, shared and static, with its pkg-config file.
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
OBJCOPY ?= objcopy

# The interface only ever grows, so this number stays.
LIBRARY_SONAME := libxsched.so.0
LIBRARY_FILE := libxsched.so.$(VERSION)
LIBRARY_FOLDERS := client/library client/channel
LIBRARY_PACKAGES := jansson libxxhash libzstd
LIBRARY_LIBS = $(strip $(call package_flags,--libs $(LIBRARY_PACKAGES))) -lm -pthread

# The loader searches the folders of /usr by itself. Programs must be told of any other.
LIBRARY_RPATH = $(if $(filter /usr,$(PREFIX)),,-Wl,-rpath,$${libdir} )

.PHONY: library library-libs library-sources bench-library FORCE

all: library
library: $(addprefix $(BUILD)/,libxsched.so libxsched.a xsched.pc)

# The public functions and all that they use, as one object in which every other symbol is local.
# So not even the static library can clash with a name in the program that links it.
$(BUILD)/xsched.o: $(call objects_in,$(LIBRARY_FOLDERS)) $(CORE)
	$(CC) -r -nostdlib -o $@ $^
	$(OBJCOPY) --localize-hidden $@

$(BUILD)/libxsched.a: $(BUILD)/xsched.o
	$(RM) $@ && $(AR) qcs $@ $^

$(BUILD)/$(LIBRARY_FILE): $(BUILD)/xsched.o
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(LIBRARY_SONAME) -o $@ $^ $(LIBRARY_LIBS)

$(BUILD)/libxsched.so: $(BUILD)/$(LIBRARY_FILE)
	ln -sf $(LIBRARY_FILE) $(BUILD)/$(LIBRARY_SONAME)
	ln -sf $(LIBRARY_SONAME) $@

# Made every time, since `make install` may be given another PREFIX than `make` was.
$(BUILD)/xsched.pc: client/library/xsched.pc.in FORCE
	@mkdir -p $(@D) && $(RM) $@
	@sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR)|' -e 's|@INCLUDEDIR@|$(INCLUDEDIR)|' \
	    -e 's|@VERSION@|$(VERSION)|' -e 's|@LIBS@|$(LIBRARY_LIBS)|' \
	    -e 's|@RPATH@|$(LIBRARY_RPATH)|' $< > $@

# For scripts/build-library.
library-libs:
	@echo $(LIBRARY_LIBS)

library-sources:
	@echo Makefile mk scripts/build-library client/xsched.h $(LIBRARY_FOLDERS) \
	    $(patsubst $(BUILD)/lib%.a,%,$(CORE))

$(filter $(BUILD)/tests/unit/library%,$(UNIT_TESTS)): $(BUILD)/libxsched.a | $(BUILD)/xschedd

BENCHMARKS += bench-library

$(BUILD)/tests/bench/round_trip: %: %.o $(BUILD)/libxsched.a $(BUILD)/libsupport.a
	$(LINK)

$(BUILD)/tests/bench/candidates: %: %.o $(BUILD)/libxsched.a $(CORE)
	$(LINK)

# The candidate is phase 1 of the generated mlp, which has 32,000 unicasts.
bench-library: all $(addprefix $(BUILD)/tests/bench/,round_trip candidates) python-package
	@$(BUILD)/tests/bench/round_trip && echo
	@$(BUILD)/xschedctl generate mlp -o $(BUILD)/candidates.json
	@$(BUILD)/tests/bench/candidates $(BUILD)/candidates.json 1
	@PYTHONPATH=$(BUILD)/python $(NUMPY_PYTHON) -B tests/bench/candidates.py $(BUILD)/candidates.json 1
