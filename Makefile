# `make` builds build/fpab and installs nothing. `make demo`, `make test`, `make lint` and
# `make bench` first install the packages that they lack, and say so.

BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
PYTHON ?= /usr/bin/python3
JOBS ?= $(shell nproc)

LIBRARIES = gsl libcjson yaml-0.1 libelf libdw nettle zlib
WARNINGS = -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wmissing-prototypes -Wvla
LANGUAGE = -std=c11 -D_GNU_SOURCE -I. $(shell $(PKG_CONFIG) --cflags $(LIBRARIES) 2>/dev/null)
# libstdc++ is for demangling, and is named so that it needs no development package.
LIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -l:libstdc++.so.6 -lm
SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all
SETUP = harness/packaging/install-packages
SUBMAKE = $(MAKE) --no-print-directory --output-sync=target -j$(JOBS)

SOURCES := $(wildcard analysis/*/*.c harness/*/*.c)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
CORE := $(filter-out $(BUILD)/harness/cli/%,$(OBJECTS))
UNIT_SOURCES := $(wildcard tests/unit/*/*_test.c)
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/*.c))
C_FILES = $(shell find analysis harness suites tests -name '*.[ch]')
SCRIPTS = .ci/run $(SETUP) $(wildcard docs/examples/*.sh tests/*/*.sh)

.PHONY: all libraries install demo test check check-units check-e2e unit-tests lint format bench slurm clean
.SECONDARY:

all: $(BUILD)/fpab

libraries:
	@$(PKG_CONFIG) --exists --print-errors $(LIBRARIES) || \
	    { echo "Libraries are missing. To install them: $(SETUP) build" >&2; exit 1; }

$(BUILD)/fpab: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/%.o: %.c | libraries
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/analysis/report/assets.o: $(wildcard analysis/report/*.css analysis/report/*.js)

$(BUILD)/tests/unit/%_test: $(BUILD)/tests/unit/%_test.o $(UNIT_SUPPORT) $(CORE)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) -lcmocka

# The program finds its suites relative to itself, so PREFIX need not be known when it is built.
SHARE = $(DESTDIR)$(PREFIX)/share
install: $(BUILD)/fpab
	install -D $< '$(DESTDIR)$(PREFIX)/bin/fpab'
	find suites -type f -exec install -D -m 644 {} '$(SHARE)/fpab/{}' \;
	install -d '$(SHARE)/doc/fpab' '$(SHARE)/man/man1' '$(SHARE)/bash-completion/completions' '$(SHARE)/zsh/site-functions'
	cp -R README.md docs '$(SHARE)/doc/fpab'
	$< __manual man >'$(SHARE)/man/man1/fpab.1'
	$< __manual bash >'$(SHARE)/bash-completion/completions/fpab'
	$< __manual zsh >'$(SHARE)/zsh/site-functions/_fpab'

demo:
	@$(SETUP) build
	@$(SUBMAKE) -s all
	$(BUILD)/fpab run suites/demo.yaml --precision 0.4 --time-limit 10

# Every test, on the ordinary build and again under ASan and UBSan.
test:
	@$(SETUP) build test
	@$(SUBMAKE) -s check
	@$(SUBMAKE) -s check BUILD=$(BUILD)/sanitized CFLAGS='-O1 -g $(SANITIZERS)'

unit-tests: $(UNIT_TESTS)

check: check-e2e check-units

check-units: unit-tests
	@set -e; for test in $(UNIT_TESTS); do echo "$$test"; $$test; done

check-e2e: all
	FPAB=$(abspath $(BUILD))/fpab $(PYTHON) -B -m pytest -q -rs -p no:cacheprovider tests/e2e $(PYTEST_FLAGS)

$(BUILD)/planted: $(BUILD)/tests/bench/planted.o $(BUILD)/harness/measure/spin.o
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^

bench:
	@$(SETUP) build bench
	@$(SUBMAKE) -s all $(BUILD)/planted
	$(PYTHON) -B tests/bench/bench.py $(BUILD)/fpab $(BUILD)/planted $(BUILD)/bench --page docs/benchmarks.md $(BENCH_FLAGS)

# Runs docs/examples/slurm.sh on a cluster of one node, in a network namespace of its own.
slurm:
	@$(SETUP) build slurm
	@$(SUBMAKE) -s all
	tests/slurm/cluster.sh $(abspath $(BUILD))/fpab

lint:
	@$(SETUP) build test lint
	@clang-format --dry-run --Werror $(C_FILES)
	shellcheck $(SCRIPTS)
	$(PYTHON) -m mypy --strict --cache-dir $(BUILD)/mypy tests/bench suites/cpython/*.py
	@! grep -rn '#include "harness/' analysis || { echo 'analysis/ must not include harness/' >&2; exit 1; }
	@$(SUBMAKE) -s all BUILD=$(BUILD)/gcc CC=gcc CFLAGS='-O2 -Werror'
	@$(SUBMAKE) -s all BUILD=$(BUILD)/clang CC=clang CFLAGS='-O2 -Werror'
	@printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P $(JOBS) -I{} clang-tidy --quiet {} -- $(LANGUAGE) \
	    $$($(PKG_CONFIG) --cflags gobject-2.0 | sed 's/-I/-isystem /g') -fno-caret-diagnostics

format:
	clang-format -i $(C_FILES)

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(UNIT_TESTS:=.d) $(UNIT_SUPPORT:.o=.d)
