# What the benchmark's sections on ranking need.
$(BENCH): $(BUILD)/obj/examples/autotune/variants.o | $(BUILD)/tests/work

$(BUILD)/tests/work: tests/tune/work.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O2 -static -o $@ $<
