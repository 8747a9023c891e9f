NODE_TOOLS := tests/web/node_modules/.bin
JAVASCRIPT_FILES = $(call find,api tests,-name '*.js' -o -name '*.mjs')
PRETTIER = $(NODE_TOOLS)/prettier --print-width 120 --log-level warn $(JAVASCRIPT_FILES) \
           api/web/*.css api/web/*.html tests/web/*.ts

.PHONY: node-packages lint-web format-web
lint-all: lint-web
format: format-web

node-packages:
	@sh tests/web/packages.sh

lint-web: node-packages
	$(NODE_TOOLS)/tsc --project tests/web
	$(NODE_TOOLS)/eslint --config tests/web/eslint.config.mjs $(JAVASCRIPT_FILES)
	$(PRETTIER) --check

format-web: node-packages
	$(PRETTIER) --write

# The page's tests in a second browser, which `make test` leaves out for the time that they take.
.PHONY: test-firefox
test-firefox:
	@sh server/scripts/packages.sh build test firefox
	@$(MAKE) $(JOBS) --no-print-directory -s all
	BROWSER=firefox tests/web/test_page.mjs
