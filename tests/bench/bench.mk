# `make bench`, or `make bench SECTIONS='launch library'`.
BENCH := $(BUILD)/tests/bench
SPINNER := $(BUILD)/tests/spinner

$(BENCH): $(filter-out %/spinner.o,$(call objects,tests/bench)) $(LIBRARIES)
	@mkdir -p $(@D)
	$(LINK) -o $@ $(filter %.o,$^) $(USE_LIBRARY) $(LIBS)

# Static, so that it is under way well within a limit of 1 ms.
$(SPINNER): tests/bench/spinner.c tests/bench/trace.h
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O2 -static -pthread -o $@ $<

bench: all $(BENCH) $(SPINNER)
	$(BENCH) $(SECTIONS)
