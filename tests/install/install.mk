.PHONY: test-install test-debian-13

# Apart from `make test`, since it builds the whole program twice.
test-install:
	@sh server/scripts/packages.sh build test install
	@node tests/install/installation.mjs

# The README's two commands in a new Debian 13. It needs root, and about as long as `make test`. RUN is another command
# to run there instead.
DEBIAN_ROOT ?= /var/tmp/alignd-debian-13
test-debian-13:
	@sh server/scripts/packages.sh debootstrap
	@sh tests/install/fresh-debian.sh trixie "$(DEBIAN_ROOT)" $(RUN)
