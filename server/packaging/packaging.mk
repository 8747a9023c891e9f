PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man
DOCDIR ?= $(PREFIX)/share/doc/alignd
UNITDIR ?= $(PREFIX)/lib/systemd/system
GENERATORDIR ?= $(UNITDIR)-generators

PROGRAM_NAMES := alignd alignctl
DOCUMENTS = $(wildcard README.md docs/*.md docs/images/*) openapi.yaml
RELEASE := alignd-$(VERSION)
RELEASE_FILES = $(wildcard Makefile README.md openapi.yaml api docker docs kernels server tests .ci .clang-* .git?*)

.PHONY: install uninstall dist deb lint-manuals

install: $(PROGRAMS)
	install -d "$(DESTDIR)$(BINDIR)" "$(DESTDIR)$(MANDIR)/man1" "$(DESTDIR)$(UNITDIR)"
	install -m 755 $(PROGRAMS) "$(DESTDIR)$(BINDIR)"
	@set -e; for name in $(PROGRAM_NAMES); do \
	    page=$$(sh server/packaging/manual.sh $(BUILD)/$$name); \
	    printf '%s\n' "$$page" | install -m 644 /dev/stdin "$(DESTDIR)$(MANDIR)/man1/$$name.1"; done
	@set -e; for file in $(DOCUMENTS); do install -D -m 644 $$file "$(DESTDIR)$(DOCDIR)/$$file"; done
	sed 's|@BINDIR@|$(BINDIR)|' server/packaging/alignd.service.in | \
	    install -m 644 /dev/stdin "$(DESTDIR)$(UNITDIR)/alignd.service"
	install -D -m 755 server/packaging/groups-generator.sh "$(DESTDIR)$(GENERATORDIR)/alignd-groups"

# Datasets and jobs stay.
uninstall:
	rm -f $(PROGRAM_NAMES:%="$(DESTDIR)$(BINDIR)/%") $(PROGRAM_NAMES:%="$(DESTDIR)$(MANDIR)/man1/%.1")
	rm -f "$(DESTDIR)$(UNITDIR)/alignd.service" "$(DESTDIR)$(GENERATORDIR)/alignd-groups"
	@rm -f $(DOCUMENTS:%="$(DESTDIR)$(DOCDIR)/%")
	@[ ! -d "$(DESTDIR)$(DOCDIR)" ] || find "$(DESTDIR)$(DOCDIR)" -type d -empty -delete

dist:
	@mkdir -p build
	tar --create --gzip --file build/$(RELEASE).tar.gz --transform 's|^|$(RELEASE)/|S' --sort=name \
	    --owner=0 --group=0 --numeric-owner --exclude=node_modules --exclude=__pycache__ --exclude=.mypy_cache \
	    $(RELEASE_FILES)

deb: $(PROGRAMS)
	rm -rf build/deb
	$(MAKE) --no-print-directory -s install DESTDIR=build/deb/debian/alignd PREFIX=/usr
	sh server/packaging/deb.sh build/deb $(VERSION) build

lint-all: lint-manuals

lint-manuals: $(PROGRAMS)
	set -e; for program in $(PROGRAMS); do sh server/packaging/manual.sh $$program | mandoc -T lint -W warning; done
	shellcheck server/packaging/debian/p*
