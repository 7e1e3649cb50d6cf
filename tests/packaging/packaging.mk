# `make check-packages`, and the checks that it is made of. See tests/packaging/run.
.PHONY: check-packages check-abi update-abi check-arm64-syntax check-arm64 check-rpm

ABI_BASELINE := src/lib/libstint.abi

# --headers-dir would take a private header for the public one of the same name.
$(GEN)/libstint.abi: $(BUILD)/lib/libstint.so.$(VERSION) tests/packaging/packaging.mk
	abidw $(addprefix --header-file ,$(wildcard include/stint/*.h)) --drop-private-types \
		--exported-interfaces-only --drop-undefined-syms --no-architecture --no-corpus-path \
		--no-comp-dir-path --no-elf-needed --no-show-locs --no-parameter-names \
		--type-id-style hash --out-file $@ $<

# An addition fails too, since what the baseline lacks it could not guard.
check-abi: $(GEN)/libstint.abi
	@abidiff --harmless $(ABI_BASELINE) $< || { echo 'The ABI has changed. If functions were only' \
		'added, or fields appended to a struct that leads with its size, run "make update-abi".' \
		'Anything else needs a new SONAME.' >&2; exit 1; }

update-abi: $(GEN)/libstint.abi
	cp $< $(ABI_BASELINE)

# The host's headers stand in for those of the arm64 libraries, except libc's and the kernel's.
check-arm64-syntax: $(GEN)/watch.skel.h
	$(CLANG) --target=aarch64-linux-gnu -fsyntax-only $(LANGUAGE) $(WARNINGS) -Werror -nostdlibinc \
		-isystem /usr/aarch64-linux-gnu/include -idirafter /usr/include \
		-idirafter /usr/include/$(shell $(CLANG) -print-multiarch) $(wildcard src/*/*.c src/*/*/*.c)

check-packages: $(TARBALL)
	+BUILD='$(BUILD)' tests/packaging/run $<

check-arm64: $(TARBALL)
	tests/packaging/cross $<

check-rpm: rpm
	rpmlint --strict --config packaging/rpm/rpmlint.toml packaging/rpm/stint.spec $(DIST)/*-$(VERSION)-*.rpm
