# `make` builds build/fpab and installs nothing. The targets that need more packages first install
# those that are missing, and say so. docs/development.md lists the targets.

BUILD ?= build
PREFIX ?= /usr/local
ZSH_COMPLETIONS ?= zsh/site-functions
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
PYTHON ?= /usr/bin/python3
JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 300
TIDY_NODES ?= 225000
GCC_BUILD ?= $(BUILD)/gcc
MUTATIONS ?= 500

VERSION := $(shell sed -n 's/.*FPAB_VERSION "\(.*\)"/\1/p' analysis/study/study.h)
LIBRARIES = gsl libcjson yaml-0.1 libelf libdw nettle zlib libseccomp libutf8proc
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
SIMULATIONS := $(patsubst %.c,$(BUILD)/%,$(shell grep -l wants_simulations $(UNIT_SOURCES) /dev/null))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/*.c))
FUZZED := $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
WRAPPED = $(shell sed -En 's/^(WRAP|DECLARE).([a-z_]+),.*/-Wl,--wrap=\2/p' tests/faults/inject.c)
C_FILES = $(shell find analysis harness suites tests -name '*.[ch]')
SCRIPTS = .ci/run $(SETUP) suites/postgresql/unprivileged $(wildcard harness/*/*.sh suites/*/*.sh docs/examples/*.sh tests/*.sh tests/*/*.sh)

.PHONY: all libraries install uninstall dist deb lint-deb rpm pkg demo test check check-units check-properties check-e2e
.PHONY: test-slow test-simulations test-sanitized test-undefined programs sanitized-programs
.PHONY: unit-tests simulations
.PHONY: faults fuzz fuzz-seeds aarch64 old-kernel distros lint format bench slurm study reports clean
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

# A source file may embed the style sheets and scripts of its folder.
EMBEDDED := $(wildcard $(foreach kind,css js sh,analysis/*/*.$(kind) harness/*/*.$(kind)))
$(foreach file,$(EMBEDDED),$(eval $(filter $(BUILD)/$(dir $(file))%,$(OBJECTS)): $(file)))

$(BUILD)/tests/unit/%_test: $(BUILD)/tests/unit/%_test.o $(UNIT_SUPPORT) $(CORE)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) -lcmocka

# The program finds its suites relative to itself, so PREFIX need not be known when it is built.
# AppArmor knows a program by its path, so the profile gets PREFIX.
SHARE = $(DESTDIR)$(PREFIX)/share
MANUAL = README.md CHANGELOG.md docs results/*.md results/forest.svg
install: $(BUILD)/fpab
	install -D $< '$(DESTDIR)$(PREFIX)/bin/fpab'
	find suites -type f -exec install -D -m 644 {} '$(SHARE)/fpab/{}' \;
	install -d '$(SHARE)/man/man1' '$(SHARE)/bash-completion/completions' '$(SHARE)/$(ZSH_COMPLETIONS)'
	find $(MANUAL) -type f -exec install -D -m 644 {} '$(SHARE)/doc/fpab/{}' \;
	install -d '$(SHARE)/fpab/apparmor'
	sed 's|@PROGRAM@|$(PREFIX:%/=%)/bin/fpab|' harness/packaging/apparmor.in >'$(SHARE)/fpab/apparmor/fpab'
	$< __manual man >'$(SHARE)/man/man1/fpab.1'
	$< __manual bash >'$(SHARE)/bash-completion/completions/fpab'
	$< __manual zsh >'$(SHARE)/$(ZSH_COMPLETIONS)/_fpab'

# Removes the files that `install` copies from this source, and then fpab's own folders if they are
# empty. The folders that other programs share stay.
uninstall:
	rm -f '$(DESTDIR)$(PREFIX)/bin/fpab' '$(SHARE)/man/man1/fpab.1' '$(SHARE)/fpab/apparmor/fpab' \
	    '$(SHARE)/bash-completion/completions/fpab' '$(SHARE)/$(ZSH_COMPLETIONS)/_fpab'
	find suites -type f -exec rm -f '$(SHARE)/fpab/{}' \;
	find $(MANUAL) -type f -exec rm -f '$(SHARE)/doc/fpab/{}' \;
	for folder in $$(find suites -depth -type d -printf 'fpab/%p\n') fpab/apparmor fpab \
	    $$(find docs -depth -type d -printf 'doc/fpab/%p\n') doc/fpab/results doc/fpab; do \
	    [ ! -d '$(SHARE)'/"$$folder" ] || [ -L '$(SHARE)'/"$$folder" ] || \
	    rmdir --ignore-fail-on-non-empty '$(SHARE)'/"$$folder" || exit; done

# The tracked files as they are now. A downloaded tarball has no list of those, so there it takes
# the source's own files and folders.
DIST = $(BUILD)/fpab-$(VERSION)
DIST_FILES = .ci .clang-format .clang-tidy .gitignore CHANGELOG.md LICENSE Makefile README.md \
    action.yml analysis docs harness results suites tests
OWN_GIT = test -e .git && git 2>/dev/null
DIST_TIME = $(shell $(OWN_GIT) log -1 --format=%ct || stat -c %Y Makefile)
dist:
	@mkdir -p $(BUILD)
	sed 's/@VERSION@/$(VERSION)/' harness/packaging/fpab.spec.in >$(BUILD)/fpab.spec
	{ $(OWN_GIT) ls-files -z || find $(DIST_FILES) \( -name __pycache__ -o -name '.*_cache' -o \
	    -path 'results/run-*' \) -prune -o ! -type d -print0 | LC_ALL=C sort -z; } >$(DIST).list
	tar --create --gzip --file $(DIST).tar.gz --transform 's,^,fpab-$(VERSION)/,' --owner=0 --group=0 \
	    --mode=go=rX,u+w --mtime=@$(DIST_TIME) --null --files-from $(DIST).list -C $(BUILD) fpab.spec

# Each of these leaves one package in $(BUILD), so that a glob can name it.
deb:
	@$(SETUP) build deb
	@$(MAKE) -s dist
	rm -rf $(DIST) $(BUILD)/fpab_*
	tar -xzf $(DIST).tar.gz -C $(BUILD)
	cp -R harness/packaging/debian $(DIST)
	printf 'fpab (%s) unstable; urgency=medium\n\n  * Version %s.\n\n -- %s  %s\n' $(VERSION) $(VERSION) \
	    "$$(sed -n 's/^Maintainer: //p' $(DIST)/debian/control)" "$$(date -uR -d @$(DIST_TIME))" >$(DIST)/debian/changelog
	cd $(DIST) && env -u MAKEFLAGS -u BUILD DEB_BUILD_OPTIONS="noautodbgsym $$DEB_BUILD_OPTIONS" \
	    dpkg-buildpackage --build=binary --no-sign

# The changelog names a release of Debian, which Ubuntu's profile of lintian would refuse.
lint-deb: deb
	@$(SETUP) lintian
	lintian --profile debian --fail-on error,warning $(BUILD)/fpab_$(VERSION)_*.changes

# rpmbuild cannot work in a path with spaces, so it gets a temporary folder.
rpm:
	@$(SETUP) build rpm
	@$(MAKE) -s dist
	rm -f $(BUILD)/fpab-*.rpm
	top=$$(mktemp -d -p "$${TMPDIR:-/var/tmp}") && trap 'rm -rf "$$top"' EXIT && \
	cp $(DIST).tar.gz "$$top/" && env -u MAKEFLAGS -u BUILD rpmbuild -tb --define "_topdir $$top" \
	    --define "_rpmdir $$top/RPMS" --define 'debug_package %{nil}' $(RPM_FLAGS) "$$top"/*.tar.gz && \
	find "$$top/RPMS" -name 'fpab-$(VERSION)-*.rpm' -exec mv -t $(BUILD) {} +

pkg:
	@$(SETUP) build pkg
	@$(MAKE) -s dist
	rm -rf $(BUILD)/pkg $(BUILD)/fpab-*.pkg.tar*
	mkdir $(BUILD)/pkg
	cp $(DIST).tar.gz $(BUILD)/pkg
	sed "s/@VERSION@/$(VERSION)/; s/@SHA256@/$$(sha256sum <$(DIST).tar.gz | cut -d ' ' -f 1)/" \
	    harness/packaging/PKGBUILD.in >$(BUILD)/pkg/PKGBUILD
	cd $(BUILD)/pkg && env -u MAKEFLAGS -u BUILD PKGEXT=.pkg.tar.zst PKGDEST='$(abspath $(BUILD))' makepkg

demo:
	@$(SETUP) build
	@$(SUBMAKE) -s all
	$(BUILD)/fpab run suites/demo.yaml --precision 0.4 --time-limit 10

# The unit tests, the fuzz targets and the end-to-end tests that are marked so run under ASan and UBSan.
SANITIZED = BUILD=$(BUILD)/sanitized CFLAGS='-Og -g1 $(SANITIZERS)'
test:
	@$(SETUP) build test
	@$(SUBMAKE) -s programs test-sanitized
	@FPAB_SANITIZED=$(abspath $(BUILD))/sanitized/fpab $(MAKE) -s check-e2e

# The end-to-end tests that `test` leaves out. Some of them need the distribution's mirror.
test-slow:
	@$(SETUP) build test slow
	@$(SUBMAKE) -s programs sanitized-programs
	@FPAB_SANITIZED=$(abspath $(BUILD))/sanitized/fpab $(MAKE) -s check-e2e MARKED=slow

# The seeded simulations of intervals, pooling and decisions. They run on the optimised build.
test-simulations:
	@$(SETUP) build test
	@$(SUBMAKE) -s -k $(SIMULATIONS:%=%.simulate)

simulations: $(SIMULATIONS)

%.simulate: %
	@echo "$< --simulations"
	@$< --simulations

sanitized-programs:
	@$(MAKE) -s programs $(SANITIZED)

test-sanitized:
	@$(MAKE) -s programs check-units check-properties $(SANITIZED)

# Clang's UBSan sees more than GCC's.
test-undefined:
	@$(MAKE) -s check-properties BUILD=$(BUILD)/undefined CC=clang CFLAGS='-fsanitize=undefined -fno-sanitize-recover=all'

# What CI leaves out: more mutations, Clang's UBSan, and all end-to-end tests under the sanitizers.
check:
	@$(SETUP) build test slow
	@$(SUBMAKE) -s test-undefined MUTATIONS=1500
	@$(SUBMAKE) -s check-properties check-e2e MUTATIONS=1500 MARKED='not long' $(SANITIZED)

programs: all $(BUILD)/fpab-faulty $(BUILD)/fpab-fake

unit-tests: $(UNIT_TESTS)

check-units: unit-tests
	@set -e; for test in $(UNIT_TESTS); do echo "$$test"; $$test; done

# The fuzz targets, on seeded mutations of their first inputs and on what libFuzzer has found.
check-properties: $(FUZZED:%=$(BUILD)/tests/fuzz/%_properties) fuzz-seeds
	@set -e; for name in $(FUZZED); do $(BUILD)/tests/fuzz/$${name}_properties $(MUTATIONS) \
	    $(BUILD)/seeds/$$name/* $$(find tests/fuzz -path "*/findings/$$name-*"); done

fuzz-seeds:
	@$(PYTHON) -B tests/fuzz/seeds.py $(BUILD)/seeds

$(BUILD)/tests/fuzz/%_properties: $(addprefix $(BUILD)/tests/fuzz/,%_fuzz.o fuzz.o mutate.o) $(CORE)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/tests/fuzz/%_fuzzer: $(addprefix $(BUILD)/tests/fuzz/,%_fuzz.o fuzz.o) $(CORE)
	$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -o $@ $^ $(LIBS)

fuzz:
	@$(SETUP) build test
	@$(SUBMAKE) -s -k $(FUZZED:%=fuzz-%) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g $(SANITIZERS) -fsanitize=fuzzer-no-link'

$(FUZZED:%=fuzz-%): fuzz-%: $(BUILD)/tests/fuzz/%_fuzzer fuzz-seeds
	@mkdir -p $(BUILD)/corpus/$*
	$< $(BUILD)/corpus/$* $(BUILD)/seeds/$* -max_total_time=$(FUZZ_SECONDS) -timeout=10 \
	    -artifact_prefix=$(BUILD)/$*- 2>$(BUILD)/$*.log || { grep -v '^#[0-9]' $(BUILD)/$*.log; exit 1; }
	@echo "$*: $$(tail -n 1 $(BUILD)/$*.log)"

$(BUILD)/fpab-faulty: $(OBJECTS) $(BUILD)/tests/faults/inject.o
	$(CC) $(CFLAGS) $(LDFLAGS) $(WRAPPED) -o $@ $^ $(LIBS)

$(BUILD)/fpab-fake: $(filter-out %/cli/platform.o,$(OBJECTS)) $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/fake/*.c))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

faults:
	@$(SETUP) build test
	@$(SUBMAKE) -s check-e2e MARKED=long PYTEST_FLAGS='-n 0 -s'

aarch64:
	@$(SETUP) build aarch64
	tests/aarch64/emulate.sh $(BUILD)/aarch64

# The tests of the sandbox and the private home on this system's packaged kernel, under emulation.
old-kernel:
	@$(SETUP) build test kernel
	@$(SUBMAKE) -s all
	tests/kernel/emulate.sh $(BUILD)/kernel $(BUILD)/fpab

# Runs the README's commands on stand-ins for other distributions. DISTROS chooses some of them.
# Making one takes many user IDs, which an ordinary user has in a namespace.
WITH_MANY_IDS = $$([ $$(id -u) = 0 ] || echo unshare --map-auto --map-root-user --mount)
distros:
	@$(SETUP) distros
	$(WITH_MANY_IDS) env STANDINS=$(abspath $(BUILD))/distros \
	    $(PYTHON) -B -m pytest -q $(if $(DISTROS),$(DISTROS:%=tests/distros/test_%.py),tests/distros) $(PYTEST_FLAGS)

# Adds this machine's sitting to the published study, or goes on with that, and rewrites the reports.
study:
	@$(SETUP) build study
	@$(SUBMAKE) -s all
	$(PYTHON) -B results/measure.py $(BUILD)/fpab $(BUILD)/study $(STUDY_FLAGS)
	@$(MAKE) -s reports

reports: all
	$(PYTHON) -B results/publish.py $(BUILD)/fpab

# MARKED chooses tests by the markers of tests/e2e/pytest.ini.
check-e2e: programs
	FPAB=$(abspath $(BUILD))/fpab $(PYTHON) -B -m pytest -q -n $(JOBS) --dist loadgroup \
	    tests/e2e $(if $(MARKED),-m '$(MARKED)') $(PYTEST_FLAGS)

$(BUILD)/planted: $(BUILD)/tests/bench/planted.o
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^

# The release that the benchmarks compare with, and its recipes, from a checkout's history.
RELEASE = 20080d1
$(BUILD)/release/fpab:
	@mkdir -p $(@D)/source
	git archive $(RELEASE) Makefile analysis harness suites | tar -x -C $(@D)/source
	$(MAKE) -s -C $(@D)/source BUILD=..

# The benchmarks' script needs --randomize-section-padding, which Debian 12's lld lacks.
$(BUILD)/lld/bin/ld.lld:
	@command -v micromamba >/dev/null || \
	    { echo "The benchmarks take lld from conda-forge. Install micromamba first." >&2; exit 1; }
	micromamba create -q -y -p '$(abspath $(BUILD))/lld' -c conda-forge lld=22

bench:
	@$(SETUP) build bench
	@$(SUBMAKE) -s all $(addprefix $(BUILD)/,planted release/fpab lld/bin/ld.lld)
	$(PYTHON) -B tests/bench/bench.py $(BUILD) --page docs/benchmarks.md $(BENCH_FLAGS)

# Runs docs/examples/slurm.sh on a cluster of one node, in a network namespace of its own.
slurm:
	@$(SETUP) build slurm
	@$(SUBMAKE) -s all
	tests/slurm/cluster.sh $(abspath $(BUILD))/fpab

lint:
	@$(SETUP) build test lint
	@clang-format --dry-run --Werror $(C_FILES)
	shellcheck $(SCRIPTS)
	$(PYTHON) -m mypy --strict --cache-dir $(BUILD)/mypy results tests/bench tests/fuzz suites/cpython/*.py
	@$(SUBMAKE) -s all BUILD=$(GCC_BUILD) CC=gcc CFLAGS='-O2 -Werror'
	tests/layers.sh $(GCC_BUILD)
	@clang -fsyntax-only -Werror $(LANGUAGE) $(WARNINGS) $(SOURCES)
	@printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P $(JOBS) -I{} clang-tidy --quiet {} -- $(LANGUAGE) \
	    $$($(PKG_CONFIG) --cflags gobject-2.0 | sed 's/-I/-isystem /g') -fno-caret-diagnostics \
	    -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES)

format:
	clang-format -i $(C_FILES)

clean:
	@[ ! -d $(BUILD)/distros ] || $(WITH_MANY_IDS) rm -rf $(BUILD)/distros
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(UNIT_TESTS:=.d) $(UNIT_SUPPORT:.o=.d) $(wildcard $(BUILD)/tests/f*/*.d)
