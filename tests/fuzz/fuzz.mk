# `make fuzz`: a short run of each libFuzzer target, under ASan and UBSan.
# For a longer hunt: make fuzz FUZZ_SECONDS=600 FUZZ_SEED=0 FUZZ_TARGETS=policy
.PHONY: fuzz

FUZZ_TARGETS ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 4
# With 0, libFuzzer picks one.
FUZZ_SEED ?= 1
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

$(BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(INTERNAL)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBS)

# Each starts from the seeds alone, so that one run does not depend on the one before.
fuzz:
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=$(CLANG) CFLAGS='$(FUZZ_CFLAGS)' \
		$(addprefix $(FUZZ_BUILD)/fuzz_,$(FUZZ_TARGETS))
	@for target in $(FUZZ_TARGETS); do \
		work=$(FUZZ_BUILD)/$$target; rm -rf $$work && mkdir -p $$work/corpus || exit; \
		[ ! -d tests/fuzz/seeds/$$target ] || cp tests/fuzz/seeds/$$target/* $$work/corpus; \
		[ $$target != policy ] || cp $(POLICIES) $$work/corpus; \
		$(FUZZ_BUILD)/fuzz_$$target -seed=$(FUZZ_SEED) -max_total_time=$(FUZZ_SECONDS) \
			-timeout=60 -close_fd_mask=1 -artifact_prefix=$$work/ $$work/corpus \
			>$$work/log 2>&1 || { tail -n 60 $$work/log; exit 1; }; \
		echo "fuzz $$target: $$(tail -n 1 $$work/log)"; \
	done
