# `make dist`, `make deb` and `make rpm`. Each leaves its files in $(DIST).
.PHONY: dist deb rpm

DIST := $(BUILD)/dist
RELEASE := stint-$(VERSION)
TARBALL := $(DIST)/$(RELEASE).tar.gz

# From the release's own files, so that a tarball made from a tarball is the same.
RELEASE_DATE = $(shell sed -n '/^ -- /{s/.*>  //p;q}' packaging/debian/changelog)
list_sources = $(if $(wildcard .git),git ls-files -z,\
	find . -path './build*' -prune -o -path './$(BUILD)' -prune -o ! -type d -printf '%P\0')

$(TARBALL): FORCE
	@grep -qF 'stint ($(VERSION))' packaging/debian/changelog && \
		grep -qx 'Version: *$(VERSION)' packaging/rpm/stint.spec || \
		{ echo 'Put $(VERSION) in packaging/debian/changelog and packaging/rpm/stint.spec' >&2; exit 1; }
	@mkdir -p $(@D)
	$(list_sources) >$@.list
	LC_ALL=C sort -z $@.list | tar -c -f $@ -I 'gzip -9n' --format=ustar --mtime='$(RELEASE_DATE)' \
		--owner=0 --group=0 --numeric-owner --mode=u+w,go=rX --hard-dereference \
		--transform='s|^|$(RELEASE)/|S' --null -T -
	@rm $@.list

dist: $(TARBALL)

# The packages are built from the tarball, and take none of this make's variables.
apart = env -u MAKEFLAGS -u MAKELEVEL -u BUILD -u PREFIX

# DEB_OPTIONS go to dpkg-buildpackage.
deb: export DEB_BUILD_OPTIONS ?= noautodbgsym
deb: $(TARBALL)
	rm -rf $(DIST)/$(RELEASE)
	tar -xf $< -C $(DIST)
	cp -a $(DIST)/$(RELEASE)/packaging/debian $(DIST)/$(RELEASE)
	cd $(DIST)/$(RELEASE) && $(apart) dpkg-buildpackage --no-sign $(DEB_OPTIONS)
	rm -rf $(DIST)/$(RELEASE)

# Debian's rpm knows no installed package, sets no hardening flags, keeps the symbols, and runs a
# script of bash with sh.
RPM_ON_DEBIAN = --nodeps --define 'optflags $(CFLAGS)' --define 'build_ldflags -s' \
	--define '_build_id_links none' --define '__brp_compress bash %{_rpmconfigdir}/brp-compress'

rpm: $(TARBALL)
	$(apart) rpmbuild -ta $< $(if $(wildcard /etc/debian_version),$(RPM_ON_DEBIAN)) \
		--define 'packager The stint developers' --define '_topdir $(abspath $(DIST))/rpmbuild' \
		--define '_rpmdir $(abspath $(DIST))' --define '_srcrpmdir $(abspath $(DIST))' \
		--define '_build_name_fmt %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm'
	rm -rf $(DIST)/rpmbuild
