# Every folder in cmd/ is a program and every .c file is built, so a new file needs no entry here.

PREFIX ?= /usr/local
CFLAGS ?= -g
BUILD ?= build
JOBS ?= $(shell nproc)

ifdef SANITIZE
BUILD := build/sanitize
override CFLAGS := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
else
TUNING := -O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fstack-protector-strong
endif

ifeq ($(MAKELEVEL)$(filter -j%,$(MAKEFLAGS)),0)
MAKEFLAGS += -j$(JOBS)
endif
MAKEFLAGS += --no-builtin-rules --no-print-directory
say = $(if $(V),,@echo '$1 $2';)

LANGUAGE := -std=gnu17 -D_GNU_SOURCE -iquote lib -iquote $(BUILD)/obj/lib
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-missing-field-initializers $(if $(CI),-Werror)
CODE := -fPIC -fno-plt -fno-semantic-interposition -ffunction-sections -fdata-sections
# A program keeps only the libraries that it calls: loading libcurl alone takes 4 ms.
LINKING := -Wl,--as-needed,--gc-sections,-z,relro,-z,now
LIBRARIES := -lcurl -ljq -lyaml -lmd -lmd4c-html -lmd4c -lvterm -ltermkey -lutf8proc -lm
LIBRARIES += -lmicrohttpd -lwslay

PROGRAMS := $(patsubst cmd/%/main.c,%,$(wildcard cmd/*/main.c))
SOURCES := $(sort $(shell find $(wildcard lib cmd tests/unit tests/fuzz) -name '*.c'))
SHARED := lib/agent/libagent.so
BINARIES := $(PROGRAMS:%=$(BUILD)/bin/%)
UNITS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(filter tests/unit/%,$(SOURCES)))
MANUALS := $(patsubst man/%.scd,$(BUILD)/man/%,$(wildcard man/*.scd))

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(filter $1/%,$(filter-out %.gen.c,$(SOURCES))))
folder = $(word $1,$(subst /, ,$2))
# Sources in cmd/NAME/ and their tests in tests/unit/NAME/ include from the root of cmd/NAME/.
includes = $(if $(filter cmd/%,$1),-iquote cmd/$(call folder,2,$1)) \
	$(if $(filter tests/%,$1),-iquote tests/unit -iquote cmd/$(call folder,3,$1))
# What a source may EMBED: the files in its folder, and in those just below, that are not C.
assets = $(filter-out %.c %.h,$(wildcard $(dir $1)*.* $(dir $1)*/*.*))

.PHONY: all programs objects units ready run demo screenshot test interop bench eval soak lint lint-files format install \
	uninstall deb dist clean
.SECONDEXPANSION:
.SECONDARY:
.DELETE_ON_ERROR:

all: programs $(MANUALS)
programs: $(BINARIES)
objects: $(SOURCES:%.c=$(BUILD)/obj/%.o)
units: $(UNITS)

$(BUILD)/obj/%.o: %.c Makefile $$(call assets,$$*)
	@mkdir -p $(@D)
	$(call say,CC,$<) $(CC) $(LANGUAGE) $(call includes,$<) $(WARNINGS) $(TUNING) $(CODE) $(CPPFLAGS) \
		$(CFLAGS) -MMD -MP -c -o $@ $<

archive = $(call say,AR,$@) $(RM) $@ && $(AR) rcs $@ $^
link = $(call say,LD,$@) mkdir -p $(@D) && \
	$(CC) $(CFLAGS) $(LINKING) $(LDFLAGS) -o $@ $^ $(LIBRARIES) $(LDLIBS)

$(BUILD)/obj/lib.a: $(call objects,lib)
	$(archive)

$(BUILD)/obj/cmd/%.a: $$(call objects,cmd/$$*)
	$(archive)

# The programs share lib/, but for the folders that would make them all load another library.
UNSHARED := http transfer oauth markdown
$(BUILD)/$(SHARED): $(filter-out $(foreach name,$(UNSHARED),$(call objects,lib/$(name))),$(call objects,lib))
	$(link) -shared -Wl,-Bsymbolic,-soname,$(@F)

# The rpath starts from the program, so a tree works wherever it is put.
$(BUILD)/bin/%: $$(call objects,cmd/$$*) $(BUILD)/$(SHARED) $(BUILD)/obj/lib.a
	$(link) -Wl,-rpath,'$$ORIGIN/../$(dir $(SHARED))'

program_archive = $(patsubst %,$(BUILD)/obj/cmd/%.a,$(filter $(PROGRAMS),$(call folder,1,$1)))
$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $$(call program_archive,$$*) $(BUILD)/obj/lib.a
	$(link)

$(BUILD)/man/%: man/%.scd
	@mkdir -p $(@D)
	$(call say,DOC,$@) scdoc <$< >$@

# libseccomp compiles the filter here, so that no program has to. A cross-build sets EMULATOR.
FILTER := $(BUILD)/obj/lib/confine/kernel/filter
$(FILTER).inc: $(FILTER).gen.o
	$(call say,LD,$@) $(CC) $(CFLAGS) $(LINKING) $(LDFLAGS) -o $(FILTER) $< -lseccomp
	@$(EMULATOR) $(FILTER) >$@
$(BUILD)/obj/lib/confine/kernel/syscalls.o: $(FILTER).inc

include tests/fuzz/rules.mk
-include $(SOURCES:%.c=$(BUILD)/obj/%.d)

ready:
	@.ci/packages build
	@$(MAKE) all

run: ready
	@$(BUILD)/bin/agent config get model >/dev/null 2>&1; \
	if [ $$? != 1 ]; then exec $(BUILD)/bin/agent; fi; \
	echo "No model is set. Run '$(BUILD)/bin/agent init', or set AGENT_MODEL with your vendor's"; \
	echo "key or AGENT_BASE_URL; then 'make run' starts the agent. Meanwhile, here is 'make demo'."; \
	echo; PATH="$(abspath $(BUILD))/bin:$$PATH" examples/demo/play

demo: ready
	@PATH="$(abspath $(BUILD))/bin:$$PATH" examples/demo/play

screenshot: ready
	@.ci/packages screenshot
	@PATH="$(abspath $(BUILD))/bin:$$PATH" examples/demo/screenshot examples/demo/screenshot.png 96 41

# TESTS names the .bats files and unit tests' sources to run; all of them by default.
test:
	@.ci/packages build test
	@$(MAKE) all units
	@tests/run $(BUILD) $(TESTS)

# Against software that is not ours. A test whose software is missing is skipped, and says so.
interop:
	@$(MAKE) test TESTS="$(or $(TESTS),$(wildcard tests/interop/*.bats))"

# BENCHES names the scripts in tests/bench/ to run; all of them by default.
bench:
	@.ci/packages build test bench
	@$(MAKE) all
	@for script in $(or $(BENCHES),$(shell find tests/bench -maxdepth 1 -type f -executable | sort)); do \
		echo "== $$script"; PATH="$(abspath $(BUILD))/bin:$$PATH" $$script || exit; done

# Small tasks for a real model. EVAL holds arguments for tests/eval/run, such as --help.
eval: ready
	@PATH="$(abspath $(BUILD))/bin:$$PATH" tests/eval/run $(value EVAL)

# Every case of the sweeps in tests/hardship/, or of those that SWEEPS names: some ten minutes.
soak:
	@.ci/packages build test
	@$(MAKE) all
	@for name in $(or $(SWEEPS),soak limits disks pipes deaths); do echo "== $$name"; \
		PATH="$(abspath $(BUILD))/bin:$$PATH" python3 -BS tests/hardship/$$name.py || exit; done

C_FILES = $(shell find $(wildcard lib cmd tests examples) -name '*.[ch]')
PAGE_SCRIPTS = $(shell find $(wildcard lib cmd) -name '*.js')
scripts = $(shell grep -rlE '^\#!.*[ /]($1)$$' $(wildcard .ci tests examples completions))

lint:
	@.ci/packages build lint
	@$(MAKE) --keep-going lint-files

lint-files: $(SOURCES:%=$(BUILD)/lint/%.tidy) $(PAGE_SCRIPTS:%=$(BUILD)/lint/%.tsc) \
		$$(patsubst %,$(BUILD)/lint/%.shellcheck,$$(call scripts,sh|bash|bats))
	$(call say,LINT,format) clang-format --dry-run --Werror $(C_FILES)
	$(call say,LINT,assertions) .ci/blind-assertions $(shell find tests -name '*.bats' -o -name '*.bash')
	$(call say,LINT,python) flake8 tests examples $(call scripts,python3)

$(BUILD)/lint/%.c.tidy: $(BUILD)/obj/%.o .clang-tidy
	$(call say,LINT,$*.c) clang-tidy --quiet $*.c -- $(LANGUAGE) $(call includes,$*) 2>/dev/null
	@mkdir -p $(@D) && touch $@

$(BUILD)/lint/%.shellcheck: % .shellcheckrc
	$(call say,LINT,$<) shellcheck $<
	@mkdir -p $(@D) && touch $@

$(BUILD)/lint/%.js.tsc: %.js
	$(call say,LINT,$<) tsc --allowJs --checkJs --noEmit --strict --skipLibCheck --target es2022 \
		--moduleResolution node --lib es2022,dom,dom.iterable $<
	@mkdir -p $(@D) && touch $@

format:
	@clang-format -i $(C_FILES)

root = $(DESTDIR)$(PREFIX)
manual_path = share/man/man$(subst .,,$(suffix $1))/$(notdir $1)
# Pairs of a file and its place under PREFIX.
INSTALLED = $(foreach name,$(PROGRAMS),$(BUILD)/bin/$(name):bin/$(name) \
		completions/agent.bash:share/bash-completion/completions/$(name) \
		completions/agent.fish:share/fish/vendor_completions.d/$(name).fish) \
	$(foreach page,$(MANUALS),$(page):$(call manual_path,$(page))) \
	$(BUILD)/$(SHARED):$(SHARED) \
	completions/_agent:share/zsh/site-functions/_agent

# With DESTDIR it is for a package, whose maker has seen to what the build needs.
install: $(if $(DESTDIR),all,ready)
	@for pair in $(INSTALLED); do \
		case $${pair#*:} in bin/*) mode=755 ;; *) mode=644 ;; esac; \
		install -D -m $$mode "$${pair%:*}" "$(root)/$${pair#*:}" || exit; done
	@echo "Installed in $(root)"

uninstall:
	@for pair in $(INSTALLED); do $(RM) "$(root)/$${pair#*:}"; done
	@rmdir "$(root)/$(dir $(SHARED))" 2>/dev/null || true

deb:
	@.ci/packages build deb
	@$(RM) -r $(BUILD)/deb
	@$(MAKE) install DESTDIR=$(abspath $(BUILD))/deb/root PREFIX=/usr
	@.ci/deb $(BUILD)

dist:
	@.ci/packages build
	+@.ci/dist $(BUILD)

clean:
	$(RM) -r build
