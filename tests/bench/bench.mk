# `make bench`, or `make bench SECTIONS='launch library'`.
BENCH := $(BUILD)/tests/bench
SUBJECTS := spinner load

# The shared library comes first: the archive only reads options and chooses cores.
$(BENCH): $(filter-out $(SUBJECTS:%=\%/%.o),$(call objects,tests/bench)) $(LIBRARIES) $(INTERNAL) \
		| $(SUBJECTS:%=$(BUILD)/tests/%)
	@mkdir -p $(@D)
	$(LINK) -o $@ $(filter %.o,$^) $(USE_LIBRARY) $(INTERNAL) $(LIBS)

# Static, so that they are under way well within a limit of 1 ms.
$(SUBJECTS:%=$(BUILD)/tests/%): $(BUILD)/tests/%: tests/bench/%.c tests/bench/trace.h
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O2 -static -pthread -o $@ $<

bench: all $(BENCH)
	@$(BENCH) $(SECTIONS)
