# The long runs that `make test` has only a taste of. Each series of kills has a new seed, which it prints.
KILL_ROUNDS ?= 200

.PHONY: soak soak-kill
soak:
	@$(MAKE) --no-print-directory soak-kill
	@$(MAKE) --no-print-directory soak-load

soak-kill:
	@sh server/scripts/packages.sh build test
	@$(MAKE) $(JOBS) --no-print-directory -s $(PROGRAMS) $(BUILD)/tests/http/test_kill
	$(BUILD)/tests/http/test_kill $(KILL_ROUNDS) $(shell date +%s)
