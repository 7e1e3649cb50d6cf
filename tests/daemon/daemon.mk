# What the tests of stintd need.
DAEMON_TESTS := $(filter $(BUILD)/tests/test_daemon%,$(TESTS))

$(DAEMON_TESTS): $(BUILD)/obj/tests/daemon/tenants.o
# It runs these again, as a tenant.
$(BUILD)/tests/test_daemon_features: | $(addprefix $(BUILD)/tests/test_,\
	batch bench grading invoke invoke_data invoke_pool library profile stdio trace)
$(BUILD)/tests/test_daemon_clients: | $(BUILD)/tests/client
$(BUILD)/tests/test_daemon_timeouts: | $(BUILD)/tests/client $(BUILD)/tests/stintd-steered

$(BUILD)/tests/client: $(BUILD)/obj/tests/daemon/client.o $(INTERNAL)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS)

$(BUILD)/tests/stintd-steered: $(addprefix $(BUILD)/obj/,src/daemon/main.o tests/daemon/clocks.o) $(INTERNAL)
	@mkdir -p $(@D)
	$(LINK) -Wl,--wrap=clock_gettime,--defsym=__wrap_clock_gettime=steered_clock_gettime -o $@ $^ $(LIBS)

$(BUILD)/tests/unit/test_arbiter: private LIBS += -Wl,--wrap=booking_launch,--defsym=__wrap_booking_launch=note_launch

# A guest sees only the build folder.
$(BUILD)/tests/vm_stintd: $(BUILD)/obj/tests/daemon/tenants.o | $(BUILD)/tests/systemd

$(BUILD)/tests/systemd: $(wildcard packaging/systemd/*) examples/keep-off-job-cores.conf
	rm -rf $@
	install -D -m644 -t $@ $^
