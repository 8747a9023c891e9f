.PHONY: test-install

# Apart from `make test`, since it builds the whole program twice.
test-install:
	@sh server/scripts/packages.sh build test
	@node tests/install/installation.mjs
