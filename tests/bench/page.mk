.PHONY: bench-page
# The CPU time of the page's thread on very large results.
bench-page:
	@sh server/scripts/packages.sh build test
	@$(MAKE) $(JOBS) --no-print-directory -s all
	MOST_PAGE_SECONDS=3 tests/web/test_page.mjs 'not freeze'
