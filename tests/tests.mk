# `make check`, `make bench` and `make lint`.
.PHONY: check check-sanitized tests bench lint format

# tests/test_*.c use stint from outside. tests/unit/test_*.c call its internal functions.
TESTS := $(filter-out $(EXCEPT),$(patsubst %.c,$(BUILD)/%,$(wildcard tests/test_*.c tests/unit/test_*.c)))
PAYLOAD := $(BUILD)/tests/payload
USE_LIBRARY = -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN/../lib' -lstint
CMOCKA = $(shell $(PKG_CONFIG) --libs cmocka)

$(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.o $(INTERNAL)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(CMOCKA) $(LIBS)

$(BUILD)/tests/test_%: $(BUILD)/obj/tests/test_%.o $(call objects,tests/support) $(LIBRARIES)
	@mkdir -p $(@D)
	$(LINK) -o $@ $(filter %.o,$^) $(USE_LIBRARY) $(CMOCKA) $(LIBS)

# The payload runs in small boxes, so it never takes a sanitizer from CFLAGS.
$(PAYLOAD): $(wildcard tests/payload/*.[ch])
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O2 -g -pthread -o $@ $(filter %.c,$^)

tests: all $(TESTS) $(PAYLOAD)

check: tests
	STINT_TEST_SOURCE='$(CURDIR)' tests/run $(TESTS)

# With fewer repeats, and more patience. What mostly runs other programs is left out.
check-sanitized:
	STINT_TEST_SLOWNESS=5 $(MAKE) BUILD=$(BUILD)/sanitized \
		CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all' \
		EXCEPT='%/test_programs %/test_install %/test_batch_examples %/test_manual_examples' check

include $(wildcard tests/*/*.mk)

C_FILES := $(shell find include src bpf tests examples -name '*.[ch]')
SCRIPTS = $(shell grep -rlE '^#!.*(/| )(ba)?sh$$' .ci examples packaging tests)

lint: $(GEN)/watch.skel.h
	clang-format --dry-run --Werror $(C_FILES)
	shellcheck $(SCRIPTS)
	tests/layers
	$(MAKE) BUILD=$(BUILD)/strict CFLAGS='$(CFLAGS) -Werror' all
	mandoc -Tlint $(PAGES:$(BUILD)/%=$(BUILD)/strict/%)
	printf '%s\n' $(filter-out bpf/%,$(filter %.c,$(C_FILES))) | \
		xargs -P "$$(nproc)" -I{} clang-tidy --quiet {} -- $(LANGUAGE) $(WARNINGS)
	clang-tidy --quiet $(wildcard bpf/*.c) -- $(BPF_LANGUAGE)

format:
	clang-format -i $(C_FILES)
