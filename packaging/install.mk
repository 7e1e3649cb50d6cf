# `make install` and `make uninstall`.
.PHONY: install uninstall

# For packaging/install-deps.
deps: export GOALS := $(filter-out deps,$(MAKECMDGOALS))

# Outside /usr the dynamic linker would not find the library by itself.
RPATH := $(if $(filter /usr,$(PREFIX)),,-Wl,-rpath,$${libdir})

# Where distributions differ.
UNITDIR ?= $(PREFIX)/lib/systemd/system
ZSHDIR ?= $(DATADIR)/zsh/site-functions

fill_in = sed $(foreach name,PREFIX BINDIR PRIVATEDIR LIBDIR INCLUDEDIR VERSION SONAME RPATH,\
	-e 's|@$(name)@|$(subst &,\&,$($(name)))|g')

$(BUILD)/lib/pkgconfig/stint.pc: packaging/stint.pc.in FORCE
	@$(fill_in) -e '/^[a-z]*=/s/ /\\ /g' $< | { $(keep_if_same); }

# Runs $(1) with the name of a file in packaging/, and the place that it is installed in.
define each_data_file
$(call $(1),cmake/stint-config.cmake.in,$(LIBDIR)/cmake/stint/stint-config.cmake)
$(call $(1),cmake/stint-config-version.cmake.in,$(LIBDIR)/cmake/stint/stint-config-version.cmake)
$(call $(1),systemd/stintd.service.in,$(UNITDIR)/stintd.service)
$(call $(1),systemd/stintd.socket,$(UNITDIR)/stintd.socket)
$(call $(1),systemd/stint.sysusers,$(PREFIX)/lib/sysusers.d/stint.conf)
$(call $(1),systemd/stint.tmpfiles,$(PREFIX)/lib/tmpfiles.d/stint.conf)
$(call $(1),stintd.conf,$(DATADIR)/stint/stintd.conf)
$(call $(1),apparmor/stint.in,$(DATADIR)/stint/apparmor/stint)
$(call $(1),completion/bash.in,$(DATADIR)/bash-completion/completions/stint)
$(call $(1),completion/bash.in,$(DATADIR)/bash-completion/completions/stintd)
$(call $(1),completion/zsh.in,$(ZSHDIR)/_stint)
$(call $(1),completion/fish.in,$(DATADIR)/fish/vendor_completions.d/stint.fish)
$(call $(1),completion/fish.in,$(DATADIR)/fish/vendor_completions.d/stintd.fish)
endef
install_data = @install -D -m644 packaging/$(1) '$(DESTDIR)$(2)' && $(fill_in) -i '$(DESTDIR)$(2)'
remove_data = @rm -f '$(DESTDIR)$(2)'

# Runs $(1) for each $$name in the NAME section of each $$page, with $$dir its section's folder.
each_page_name = for source in man/*.scd; do \
		page=$$(basename $$source .scd); section=$${page\#\#*.}; \
		dir='$(DESTDIR)$(MANDIR)'/man$$section; \
		for name in $$(sed -n '/^\# NAME/,/ - /p' $$source | tr '\n' ' ' | \
				sed 's/^\# NAME//; s/ - .*//; s/,/ /g; s/\\//g'); do \
			$(1) || exit; \
		done; \
	done

install: all
	install -D -m755 -t '$(DESTDIR)$(BINDIR)' $(BUILD)/bin/stint $(BUILD)/bin/stintd
	install -D -m755 -t '$(DESTDIR)$(PRIVATEDIR)' $(PRIVATE_PROGRAMS) packaging/completion/stint-complete
	install -D -m644 -t '$(DESTDIR)$(LIBDIR)' $(BUILD)/lib/libstint.so.$(VERSION) $(BUILD)/lib/libstint.a
	ln -sf libstint.so.$(VERSION) '$(DESTDIR)$(LIBDIR)/$(SONAME)'
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libstint.so'
	install -D -m644 -t '$(DESTDIR)$(LIBDIR)/pkgconfig' $(BUILD)/lib/pkgconfig/stint.pc
	install -D -m644 -t '$(DESTDIR)$(INCLUDEDIR)' include/stint.h
	install -D -m644 -t '$(DESTDIR)$(INCLUDEDIR)/stint' include/stint/*.h
	install -D -m644 -t '$(DESTDIR)$(DATADIR)/stint/policy' $(POLICIES)
	$(call each_data_file,install_data)
	@$(call each_page_name,install -D -m644 -t "$$dir" $(BUILD)/man/$$page && \
		{ [ $$name.$$section = $$page ] || ln -sf $$page "$$dir/$$name.$$section"; })

uninstall:
	rm -f '$(DESTDIR)$(BINDIR)/stint' '$(DESTDIR)$(BINDIR)/stintd' '$(DESTDIR)$(INCLUDEDIR)/stint.h'
	rm -f $(foreach file,libstint.so.$(VERSION) $(SONAME) libstint.so libstint.a pkgconfig/stint.pc,'$(DESTDIR)$(LIBDIR)/$(file)')
	$(call each_data_file,remove_data)
	rm -rf '$(DESTDIR)$(PRIVATEDIR)' '$(DESTDIR)$(INCLUDEDIR)/stint' '$(DESTDIR)$(DATADIR)/stint' \
		'$(DESTDIR)$(LIBDIR)/cmake/stint'
	@$(call each_page_name,rm -f "$$dir/$$page" "$$dir/$$name.$$section")
