# Installing and packaging (docs/install.md).
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
SYSCONFDIR ?= $(if $(filter /usr,$(PREFIX)),/etc,$(PREFIX)/etc)

INSTALL_SETTINGS = $(foreach name,BUILD VERSION LIBRARY_FILE LIBRARY_SONAME DESTDIR PREFIX BINDIR \
                                  LIBDIR INCLUDEDIR DATADIR SYSCONFDIR,$(name)='$($(name))')
DEB_ROOT = $(abspath $(BUILD))/deb/debian/xsched

.PHONY: install uninstall dist deb

install: all
install uninstall:
	@$(INSTALL_SETTINGS) scripts/install $@

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=xsched-$(VERSION)/ -o $(BUILD)/xsched-$(VERSION).tar.gz HEAD

deb:
	@scripts/deps build deb
	$(RM) -r $(BUILD)/deb
	$(MAKE) install DESTDIR=$(DEB_ROOT) PREFIX=/usr \
	    LIBDIR=/usr/lib/$$(dpkg-architecture --query DEB_HOST_MULTIARCH)
	scripts/deb $(DEB_ROOT) $(VERSION) $(abspath $(BUILD))
