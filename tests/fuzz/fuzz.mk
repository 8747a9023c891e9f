# `make fuzz` runs every target in tests/fuzz for FUZZ_SECONDS, under ASan and UBSan. FUZZ_TARGETS picks some of them.
FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?=
# Warnings are judged by the main compiler.
FLAGS_fuzz := $(FLAGS_sanitize) -fsanitize=fuzzer-no-link -Wno-error -Wno-missing-field-initializers

.PHONY: fuzz fuzzers

fuzz:
	@sh server/scripts/packages.sh build test
	@FUZZ_SECONDS=$(FUZZ_SECONDS) FUZZ_KEEP=1 tests/fuzz/test_fuzzers.sh $(FUZZ_TARGETS)

ifeq ($(VARIANT),fuzz)
fuzzers: $(patsubst tests/fuzz/%.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))

$(BUILD)/fuzz_%: $(call objects,tests/fuzz/fuzz_%.c tests/fuzz/tasks.c tests/support/reading.c) $(BUILD)/libalignd.a
	$(LINK) -fsanitize=fuzzer $(LIBS)
else
fuzzers:
	@$(MAKE) $(JOBS) --no-print-directory -s fuzzers VARIANT=fuzz CC=clang
endif
