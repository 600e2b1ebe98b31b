# The HTML report's page: its sources are joined into one file, which xschedctl holds as an array.
REPORT_SOURCES := $(wildcard client/report/page/*)

$(BUILD)/report_page.html: $(REPORT_SOURCES) mk/inline-page.awk
	@mkdir -p $(@D)
	awk -v folder=client/report/page -f mk/inline-page.awk client/report/page/page.html >$@

$(BUILD)/report_page_template.c: $(BUILD)/report_page.html
	{ echo 'const unsigned char report_page_template[] = {'; \
	  od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g'; echo '0};'; } >$@

$(BUILD)/report_page_template.o: $(BUILD)/report_page_template.c
	$(CC) $(CFLAGS) -c -o $@ $<

$(BUILD)/libclient.a: $(BUILD)/report_page_template.o
override LDLIBS += -lresolv # for b64_ntop

# Debian's Node.js modules are where only Debian's own Node.js looks by itself.
.PHONY: lint-report
linters: lint-report
lint-report: export NODE_PATH := /usr/share/nodejs
lint-report:
	eslint --report-unused-disable-directives client/report/page mk/lint-css.js
	node mk/lint-css.js client/report/page/*.css
	tidy -quiet -errors --drop-empty-elements no client/report/page/page.html

.PHONY: bench-report
BENCHMARKS += bench-report
bench-report: all
	$(PYTHON) -B tests/bench/report.py --build $(BUILD)

.PHONY: report-picture
report-picture: $(BUILD)/xschedctl
	$(PYTHON) -B mk/report-picture.py $< docs/report.png
