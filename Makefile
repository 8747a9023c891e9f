# `make` builds; `make run`, `make test`, `make lint` and `make bench` first install what they lack.
VERSION := 0.1.0

# VARIANT=sanitize (ASan and UBSan) or VARIANT=thread (TSan) builds into a folder of its own under build/.
VARIANT ?=
BUILD := build$(if $(VARIANT),/$(VARIANT))
FLAGS_sanitize := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
FLAGS_thread := -O1 -fsanitize=thread

CFLAGS ?= -O2 -g
PREPROCESS = -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120 -DALIGND_VERSION='"$(VERSION)"' -Iserver -I. $(CPPFLAGS)
COMPILE = -std=c11 -pthread -Wall -Wextra -Wshadow -Wstrict-prototypes $(if $(CI),-Werror) $(CFLAGS) $(FLAGS_$(VARIANT))
LINK = $(CC) $(COMPILE) $(LDFLAGS) -Wl,--as-needed -o $@ $(filter %.o %.a,$^)
LIBS := -lmicrohttpd -ljansson -lcurl -lz -llzma -lbz2 -lzstd -lnettle -lsqlite3 -lhiredis -lOpenCL -lm $(LDLIBS)

find = $(sort $(shell find $(1) -name node_modules -prune -o -type f \( $(2) \) -print 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(1))

CLIENT_SOURCES := $(wildcard server/cli/alignctl/*.c)
SERVER_SOURCES := $(filter-out server/main.c $(CLIENT_SOURCES),$(call find,server api,-name '*.c'))
EMBEDDED_FILES := $(call find,kernels server/score/matrices api/web openapi.yaml,! -name '.*' ! -name '*.md')
SUPPORT_SOURCES := $(wildcard tests/support/*.c tests/oracle/*.c) \
                   $(filter-out tests/bench/bench_%,$(wildcard tests/bench/*.c))
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c tests/http/test_*.c))
# The concurrent tests, which run under TSan too.
THREAD_TESTS := tests/unit/test_scheduler tests/unit/test_turns \
                tests/unit/test_device_health tests/http/test_load tests/http/test_connections
BENCH_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/bench_*.c))
PROGRAMS := $(BUILD)/alignd $(BUILD)/alignctl

.PHONY: all run test test-programs lint format bench bench-programs clean FORCE
.SECONDARY:
.DELETE_ON_ERROR:

all: $(PROGRAMS)

$(BUILD)/objects/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PREPROCESS) $(COMPILE) -MMD -MP -c -o $@ $<

# Rewritten only when the list changes, so that a removed file leaves the archive too.
$(BUILD)/file-list: FORCE
	@mkdir -p $(@D)
	@echo $(SERVER_SOURCES) $(SUPPORT_SOURCES) $(EMBEDDED_FILES) >$@.new
	@cmp -s $@.new $@ && rm $@.new || mv $@.new $@

$(BUILD)/objects/embedded_files.o: server/scripts/embed.sh $(EMBEDDED_FILES) $(BUILD)/file-list
	@mkdir -p $(@D)
	@sh $< $(EMBEDDED_FILES) >$(@:.o=.c)
	$(CC) $(PREPROCESS) $(COMPILE) -c -o $@ $(@:.o=.c)

$(BUILD)/libalignd.a: $(call objects,$(SERVER_SOURCES)) $(BUILD)/objects/embedded_files.o
$(BUILD)/libsupport.a: $(call objects,$(SUPPORT_SOURCES))
$(BUILD)/libalignd.a $(BUILD)/libsupport.a: $(BUILD)/file-list
	@rm -f $@ && $(AR) qcsT $@ $(filter %.o,$^)

$(BUILD)/alignd: $(call objects,server/main.c) $(BUILD)/libalignd.a
	$(LINK) $(LIBS)

$(BUILD)/alignctl: $(call objects,$(CLIENT_SOURCES)) $(BUILD)/libalignd.a
	$(LINK) $(LIBS)

# A test or benchmark names any further libraries in a .mk file beside it, as `$(BUILD)/tests/...: PEER_LIBS = ...`.
$(BUILD)/tests/%: $(BUILD)/objects/tests/%.o $(BUILD)/libsupport.a $(BUILD)/libalignd.a | $(PROGRAMS)
	@mkdir -p $(@D)
	$(LINK) $(PEER_LIBS) -lcmocka $(LIBS)

JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

run:
	@sh server/scripts/packages.sh build example
	@$(MAKE) $(JOBS) --no-print-directory -s all
	@sh server/scripts/run-example.sh $(BUILD)/alignd

test-programs: $(PROGRAMS) $(TEST_PROGRAMS)
bench-programs: $(PROGRAMS) $(BENCH_PROGRAMS)

test:
	@sh server/scripts/packages.sh build example test
	@$(MAKE) $(JOBS) --no-print-directory -s test-programs
	@$(MAKE) $(JOBS) --no-print-directory -s test-programs VARIANT=sanitize
	@$(MAKE) $(JOBS) --no-print-directory -s $(THREAD_TESTS:%=build/thread/%) VARIANT=thread
	@THREAD_TESTS='$(THREAD_TESTS)' sh tests/run.sh

bench:
	@sh server/scripts/packages.sh build example bench
	@$(MAKE) $(JOBS) --no-print-directory -s bench-programs
	@status=0; for program in $(BENCH_PROGRAMS); do $$program || status=1; done; exit $$status

C_FILES = $(call find,server api kernels tests,-name '*.c' -o -name '*.h' -o -name '*.cl')

lint:
	@sh server/scripts/packages.sh build test bench lint
	@$(MAKE) $(JOBS) --no-print-directory -s -k lint-all

.PHONY: lint-all lint-format lint-layers lint-scripts lint-tidy
lint-all: lint-format lint-layers lint-scripts lint-tidy
lint-tidy: $(patsubst %,build/tidy/%.ok,$(filter %.c,$(C_FILES)))

lint-format:
	clang-format --dry-run --Werror $(C_FILES)

lint-layers:
	sh tests/check-layers.sh

PYTHON_FILES = $(call find,server api tests,-name '*.py')
lint-scripts:
	shellcheck -x .ci/run $(call find,server api tests docker,-name '*.sh')
	$(if $(PYTHON_FILES),/usr/bin/python3 -m flake8 --max-line-length 120 $(PYTHON_FILES))

# The analyzer's own limit of 225,000 steps for each function takes about four times as long.
ANALYZER_LIMIT := -Xclang -analyzer-config -Xclang max-nodes=40000
build/tidy/%.c.ok: %.c .clang-tidy $(filter %.h,$(C_FILES))
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- -std=c11 $(PREPROCESS) $(ANALYZER_LIMIT) 2>$@.log || { cat $@.log; exit 1; }
	@touch $@

format:
	clang-format -i $(C_FILES)

clean:
	rm -rf build

include $(call find,server api tests docker,-name '*.mk')
-include $(call find,$(BUILD)/objects,-name '*.d')
