# The least version of each library, as docs/install.md lists them. Ubuntu 22.04 has them all.
LEAST_VERSIONS := libuv:1.43 jansson:2.13 lmdb:0.9.24 libxxhash:0.8.0 libzstd:1.4.8 zlib:1.2.11 \
                  libsystemd:249 hiredis:0.14 libcurl:7.80
# A build of the library alone narrows PACKAGES.
WANTED_VERSIONS = $(filter $(addsuffix :%,$(PACKAGES)),$(LEAST_VERSIONS))

.PHONY: deps have-versions

deps:
	@scripts/deps build test

have-packages: have-versions

# A library that is missing altogether is for have-packages to report.
have-versions:
	@$(PKG_CONFIG) --exists '$(subst :, >= ,$(WANTED_VERSIONS))' && exit; \
	status=0; for pair in $(WANTED_VERSIONS); do \
	    name=$${pair%:*} least=$${pair#*:}; \
	    found=$$($(PKG_CONFIG) --modversion $$name 2>/dev/null) || continue; \
	    $(PKG_CONFIG) --atleast-version=$$least $$name && continue; \
	    echo "xsched needs $$name $$least or later, and this system has $$found." >&2; status=1; \
	done; exit $$status
