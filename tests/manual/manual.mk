# The examples of the manual, each in a file of its own.
MANUAL := $(wildcard man/*.scd docs/*.md README.md)

$(GEN)/manual: tests/manual/split.awk $(MANUAL)
	rm -rf $@ && mkdir -p $@
	awk -v to=$@ -f $< $(MANUAL)

$(BUILD)/obj/tests/test_manual_fragments.o lint: $(GEN)/manual
$(BUILD)/tests/test_manual_examples: $(BUILD)/obj/tests/daemon/tenants.o | $(GEN)/manual
