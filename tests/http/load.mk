.PHONY: soak-load
# 64 clients: a minute of searches, plain and under ASan; a minute of everything under TSan; then ten minutes of it.
soak-load:
	@sh server/scripts/packages.sh build test
	@for variant in '' sanitize thread; do \
	    $(MAKE) $(JOBS) --no-print-directory -s VARIANT=$$variant build$${variant:+/$$variant}/tests/http/test_load || exit; \
	done
	build/sanitize/tests/http/test_load 60 'test_searches*'
	build/thread/tests/http/test_load 60 'test_mixed*'
	build/tests/http/test_load 60 'test_searches*'
	build/tests/http/test_load 600 'test_mixed*'
