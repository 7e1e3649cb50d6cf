VERSION := 0.1.0
SONAME := libstint.so.0

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
# The programs find each other by relative paths, so these two always follow PREFIX.
override BINDIR := $(PREFIX)/bin
override PRIVATEDIR := $(PREFIX)/libexec/stint

CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
LDFLAGS ?= -Wl,-z,relro,-z,now
CLANG ?= clang
OBJCOPY ?= objcopy
PKG_CONFIG ?= pkg-config
BPFTOOL ?= PATH="$$PATH:/usr/sbin" bpftool

# The build folder is laid out like an installation, and works as one.
BUILD ?= build
GEN := $(BUILD)/gen

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wstrict-prototypes \
	-Wmissing-prototypes -Wwrite-strings -Wpointer-arith -Wimplicit-fallthrough
LANGUAGE := -std=gnu17 -D_GNU_SOURCE -Iinclude -Isrc -Ibpf -isystem $(GEN)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -fPIC -fvisibility=hidden -ffunction-sections \
	-fdata-sections -pthread $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) -pthread $(CFLAGS) -Wl,--as-needed,--gc-sections $(LDFLAGS)
BPF_LANGUAGE = -target bpf -mcpu=v3 -Ibpf -idirafter /usr/include/$(shell $(CLANG) -print-multiarch)
LIBS = $(shell $(PKG_CONFIG) --libs libcgroup jansson libseccomp hwloc libbpf libsystemd \
	sqlite3 snappy inih libdw libelf nettle) -liberty -lm

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(addsuffix /*.c,$(1))))
POLICIES := $(sort $(wildcard policy/*.json))
INTERNAL := $(BUILD)/obj/internal.a
INTERNAL_DIRS := $(addprefix src/,base model host cgroup sandbox observe policy box judge supervisor)
folders = $(patsubst %/,%,$(sort $(dir $(wildcard $(1)/*/*.c))))
LIBRARY_OBJECTS := $(call objects,src/lib $(call folders,src/lib))
# Each folder in src/cli is a command that has a program of its own.
COMMANDS_APART := $(notdir $(call folders,src/cli))
PRIVATE_PROGRAMS := $(addprefix $(BUILD)/libexec/stint/stint-,supervisor helper worker recorder $(COMMANDS_APART))
PROGRAMS := $(BUILD)/bin/stint $(BUILD)/bin/stintd $(PRIVATE_PROGRAMS)
LIBRARIES := $(addprefix $(BUILD)/lib/,libstint.so.$(VERSION) libstint.a pkgconfig/stint.pc)
PAGES := $(patsubst man/%.scd,$(BUILD)/man/%,$(wildcard man/*.scd))

.PHONY: all clean demo deps FORCE
.DELETE_ON_ERROR:
.SECONDARY:
# One job at a time for `make deps GOAL`, since nothing can start before the packages are there.
ifneq ($(filter deps,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

HEADERS := $(addprefix $(BUILD)/,$(wildcard include/*.h include/stint/*.h))

all: $(PROGRAMS) $(LIBRARIES) $(HEADERS) $(PAGES)

deps:
	packaging/install-deps

demo: all
	STINT=$(abspath $(BUILD))/bin/stint examples/demo

clean:
	rm -rf $(BUILD)

# Rewrites $@ only when the text differs, so that what depends on it is rebuilt only then.
keep_if_same = mkdir -p $(@D) && cat >$@.new && { cmp -s $@.new $@ && rm $@.new || mv $@.new $@; }
hash = $$(cat $(sort $(wildcard $(1))) | sha256sum | cut -c1-16)

$(GEN)/flags: FORCE
	@echo '$(subst ','\'',$(COMPILE) $(LINK))' | { $(keep_if_same); }

$(GEN)/config.c: FORCE
	@{ echo '#include "base/config.h"'; \
	printf 'const char config_%s[] = "%s";\n' version $(VERSION) private_dir '$(PRIVATEDIR)' \
		private_dir_from_library "$$(realpath -sm --relative-to='$(LIBDIR)' '$(PRIVATEDIR)')" \
		source_hash $(call hash,src/*/*.[ch] src/lib/*/*.[ch] $(POLICIES)) \
		bpf_hash $(call hash,bpf/* src/helper/bpf*); \
	} | { $(keep_if_same); }

$(GEN)/builtin.c: $(POLICIES)
	@mkdir -p $(@D)
	{ echo '#include "model/builtin.h"'; \
	echo 'const struct builtin_policy builtin_policies[] = {'; \
	for file in $^; do \
		echo "{\"$$(basename $$file .json)\","; sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' $$file; echo '},'; \
	done; echo '{0}};'; } >$@

$(GEN)/%.bpf.o: bpf/%.bpf.c $(wildcard bpf/*.h)
	@mkdir -p $(@D)
	$(CLANG) $(BPF_LANGUAGE) -O2 -g -fdebug-prefix-map=$(CURDIR)=. -Wall -Werror -c $< -o $@

$(GEN)/%.skel.h: $(GEN)/%.bpf.o
	$(BPFTOOL) gen object $(GEN)/$*_bpf.o $<
	$(BPFTOOL) gen skeleton $(GEN)/$*_bpf.o name $*_bpf >$@

$(BUILD)/obj/src/helper/bpf.o: $(GEN)/watch.skel.h

$(BUILD)/obj/%.o: %.c $(GEN)/flags
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c $< -o $@

$(GEN)/%.o: $(GEN)/%.c $(GEN)/flags
	$(COMPILE) -c $< -o $@

# Each program takes from this archive only what it calls, and so links only the libraries it needs.
$(INTERNAL): $(filter-out %/main.o,$(call objects,src/cli $(call folders,src/cli) src/recorder src/daemon)) $(LIBRARY_OBJECTS) \
		$(call objects,$(INTERNAL_DIRS)) $(GEN)/config.o $(GEN)/builtin.o
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/bin/stint: $(BUILD)/obj/src/cli/main.o $(INTERNAL)
$(BUILD)/bin/stintd: $(BUILD)/obj/src/daemon/main.o $(INTERNAL)
$(COMMANDS_APART:%=$(BUILD)/libexec/stint/stint-%): \
		$(BUILD)/libexec/stint/stint-%: $(BUILD)/obj/src/cli/%/main.o $(INTERNAL)
$(BUILD)/libexec/stint/stint-supervisor: $(call objects,src/private) $(INTERNAL)
$(BUILD)/libexec/stint/stint-helper: $(call objects,src/helper) $(INTERNAL)
$(BUILD)/libexec/stint/stint-recorder: $(BUILD)/obj/src/recorder/main.o $(INTERNAL)
$(BUILD)/libexec/stint/stint-worker: $(call objects,src/worker src/lib/worker) $(INTERNAL)
$(BUILD)/libexec/stint/stint-worker: private EXPORTS := -rdynamic
$(PROGRAMS):
	@mkdir -p $(@D)
	$(LINK) $(EXPORTS) -o $@ $^ $(LIBS)

# One object whose internal names are local, so that the static library adds none to a program.
$(BUILD)/obj/libstint.o: $(LIBRARY_OBJECTS) $(INTERNAL)
	$(CC) -r -nostdlib -o $@ $^
	$(OBJCOPY) --localize-hidden $@

$(BUILD)/lib/libstint.a: $(BUILD)/obj/libstint.o
	@mkdir -p $(@D)
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/lib/libstint.so.$(VERSION): $(BUILD)/obj/libstint.o src/lib/libstint.map
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-soname,$(SONAME),--version-script,src/lib/libstint.map -o $@ $< $(LIBS)
	ln -sf $(@F) $(@D)/$(SONAME)
	ln -sf $(SONAME) $(@D)/libstint.so

$(BUILD)/include/%: include/%
	install -D -m644 $< $@

$(BUILD)/man/%: man/%.scd man/tidy.awk
	@mkdir -p $(@D)
	page=$$(scdoc <$<) && printf '%s\n' "$$page" | awk -v version=$(VERSION) -f man/tidy.awk >$@

include packaging/install.mk packaging/packages.mk tests/tests.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
