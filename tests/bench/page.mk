.PHONY: bench-page
# The longest time for which the page does not answer, on very large results.
bench-page:
	@sh server/scripts/packages.sh build test
	@$(MAKE) $(JOBS) --no-print-directory -s all
	MOST_PAUSE_SECONDS=0.5 tests/web/test_page.mjs 'not freeze'
