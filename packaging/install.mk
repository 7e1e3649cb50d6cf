# `make install` and `make uninstall`.
.PHONY: install uninstall

# Outside /usr the dynamic linker would not find the library by itself.
RPATH := $(if $(filter /usr,$(PREFIX)),,-Wl,-rpath,$${libdir})

$(BUILD)/lib/pkgconfig/stint.pc: packaging/stint.pc.in FORCE
	@sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
		-e '/^[a-z]*=/s/ /\\ /g; s|@VERSION@|$(VERSION)|; s|@RPATH@|$(RPATH)|' $< | { $(keep_if_same); }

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
	install -D -m755 -t '$(DESTDIR)$(PRIVATEDIR)' $(PRIVATE_PROGRAMS)
	install -D -m644 -t '$(DESTDIR)$(LIBDIR)' $(BUILD)/lib/libstint.so.$(VERSION) $(BUILD)/lib/libstint.a
	ln -sf libstint.so.$(VERSION) '$(DESTDIR)$(LIBDIR)/$(SONAME)'
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libstint.so'
	install -D -m644 -t '$(DESTDIR)$(LIBDIR)/pkgconfig' $(BUILD)/lib/pkgconfig/stint.pc
	install -D -m644 -t '$(DESTDIR)$(INCLUDEDIR)' include/stint.h
	install -D -m644 -t '$(DESTDIR)$(INCLUDEDIR)/stint' include/stint/*.h
	install -D -m644 -t '$(DESTDIR)$(DATADIR)/stint/policy' $(POLICIES)
	@$(call each_page_name,install -D -m644 -t "$$dir" $(BUILD)/man/$$page && \
		{ [ $$name.$$section = $$page ] || ln -sf $$page "$$dir/$$name.$$section"; })

uninstall:
	rm -f '$(DESTDIR)$(BINDIR)/stint' '$(DESTDIR)$(BINDIR)/stintd' '$(DESTDIR)$(INCLUDEDIR)/stint.h'
	rm -f $(foreach file,libstint.so.$(VERSION) $(SONAME) libstint.so libstint.a pkgconfig/stint.pc,'$(DESTDIR)$(LIBDIR)/$(file)')
	rm -rf '$(DESTDIR)$(PRIVATEDIR)' '$(DESTDIR)$(INCLUDEDIR)/stint' '$(DESTDIR)$(DATADIR)/stint'
	@$(call each_page_name,rm -f "$$dir/$$page" "$$dir/$$name.$$section")
