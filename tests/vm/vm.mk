# `make check-vm`: the tests on other kernels and hosts, under QEMU. See tests/vm/run.
.PHONY: check-vm

VM_TESTS := $(patsubst tests/vm/test_%.c,$(BUILD)/tests/vm_%,$(wildcard tests/vm/test_*.c))

$(BUILD)/tests/vm_%: $(BUILD)/obj/tests/vm/test_%.o $(BUILD)/obj/tests/vm/hosts.o \
		$(call objects,tests/support) $(LIBRARIES)
	@mkdir -p $(@D)
	$(LINK) -o $@ $(filter %.o,$^) $(USE_LIBRARY) $(CMOCKA) $(LIBS)

check-vm: tests $(VM_TESTS)
	BUILD='$(BUILD)' tests/vm/run $(GUESTS)
