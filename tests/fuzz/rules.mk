# Each tests/fuzz/PROGRAM/NAME.c is linked twice: for 'make test' with a driver that replays its
# seeds, and for 'make fuzz' with libFuzzer, in a build of its own.

FUZZ_SECONDS ?= 600
FUZZ_TARGETS := $(filter-out engine/%,$(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*/*.c)))
fuzz_chosen = $(or $(filter $(addprefix %/,$(or $(TARGETS),$(notdir $(FUZZ_TARGETS)))),$(FUZZ_TARGETS)), \
	$(error TARGETS must be among: $(notdir $(FUZZ_TARGETS))))
fuzz_object = $(BUILD)/obj/tests/fuzz/$1.o
fuzz_parts = $(call fuzz_object,$1) $(call fuzz_object,engine/$2) $(call fuzz_object,engine/reshape) \
	$(call program_archive,$1) $(BUILD)/obj/lib.a

.PHONY: fuzz fuzzers

$(BUILD)/obj/tests/fuzz/%.o $(BUILD)/lint/tests/fuzz/%.tidy: private LANGUAGE += -iquote tests/fuzz

units: $(FUZZ_TARGETS:%=$(BUILD)/replay/%)

$(BUILD)/replay/%: $$(call fuzz_parts,$$*,replay)
	$(link)

$(BUILD)/fuzzer/%: private LDFLAGS += -fsanitize=fuzzer
$(BUILD)/fuzzer/%: $$(call fuzz_parts,$$*,mutate)
	$(link)

fuzzers: $(fuzz_chosen:%=$(BUILD)/fuzzer/%) $(fuzz_chosen:%=$(BUILD)/replay/%)

# TARGETS names the targets to run, as in TARGETS="sse json"; all of them by default.
fuzz:
	@.ci/packages build fuzz
	@$(MAKE) fuzzers BUILD=build/fuzz CC=clang \
		CFLAGS='-O1 -g1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'
	@printf '%s\n' $(fuzz_chosen) | xargs -n 1 -P $(JOBS) tests/fuzz/run build/fuzz $(FUZZ_SECONDS)
