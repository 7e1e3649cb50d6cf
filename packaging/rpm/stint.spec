# The scriptlets use no macro of systemd's, so that any rpmbuild gives the same packages.
%global units %{_prefix}/lib/systemd/system
%global settings PREFIX=%{_prefix} LIBDIR=%{_libdir} CFLAGS='%{optflags}' LDFLAGS='-Wl,-z,relro,-z,now %{?build_ldflags}'
%global about stint runs code that cannot be trusted to finish or to behave, in a sandbox\
with limits on time, memory and cores, and says what it cost.
# Link-time optimization would leave libstint.a with no code that objcopy can edit.
%global _lto_cflags %{nil}
%global __brp_strip_static_archive %{nil}

Name:           stint
Version:        0.1.0
Release:        1%{?dist}
Summary:        Run untrusted code under limits, and measure what it cost
License:        MIT AND (MIT OR GPL-2.0-only)
Group:          Development/Tools
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64

BuildRequires:  binutils-devel
BuildRequires:  bpftool
BuildRequires:  clang
BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  scdoc
BuildRequires:  pkgconfig(hwloc)
BuildRequires:  pkgconfig(inih)
BuildRequires:  pkgconfig(jansson)
BuildRequires:  pkgconfig(libbpf)
BuildRequires:  pkgconfig(libcgroup)
BuildRequires:  pkgconfig(libdw)
BuildRequires:  pkgconfig(libelf)
BuildRequires:  pkgconfig(libseccomp)
BuildRequires:  pkgconfig(libsystemd)
BuildRequires:  pkgconfig(nettle)
BuildRequires:  pkgconfig(snappy)
BuildRequires:  pkgconfig(sqlite3)
# The cache loads these when it is first used.
Requires:       libsnappy.so.1()(64bit)
Requires:       libsqlite3.so.0()(64bit)

%description
%{about}

This package has the command, which runs, compares and grades programs.

%package daemon
Summary:        Shared supervisor for stint
Group:          System Environment/Daemons
Requires:       %{name}%{?_isa} = %{version}-%{release}
Requires(post): systemd
Requires(preun): systemd
Requires(postun): systemd

%description daemon
%{about}

This package has the system service that runs the jobs of many users, each
within a quota and on cores of its own.

%package -n libstint0
Summary:        Shared library of stint
Group:          System Environment/Libraries
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description -n libstint0
%{about}

This package has the C library.

%package -n libstint-devel
Summary:        Development files for stint
Group:          Development/Libraries
Requires:       libstint0%{?_isa} = %{version}-%{release}
Provides:       libstint-static = %{version}-%{release}

%description -n libstint-devel
%{about}

This package has the headers, the manual and the static form of the C library.

%prep
%setup -q

%build
%make_build %{settings}

%install
%make_install %{settings}
chmod 755 %{buildroot}%{_libdir}/libstint.so.%{version}
install -d %{buildroot}%{_sysconfdir}/stint
mv %{buildroot}%{_datadir}/stint/stintd.conf %{buildroot}%{_sysconfdir}/stint

%check
# The tests need cgroups and namespaces, which a build system does not give.
%{buildroot}%{_bindir}/stint policy check %{buildroot}%{_datadir}/stint/policy/*.json

%preun
if [ "$1" = 0 ]; then
    stint host --unload >/dev/null || :
fi

%post daemon
systemd-sysusers stint.conf
if [ "$1" = 1 ]; then
    systemctl --no-reload preset stintd.socket || :
fi

%preun daemon
if [ "$1" = 0 ]; then
    systemctl --no-reload disable --now stintd.socket stintd.service || :
fi

%postun daemon
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
    [ "$1" = 0 ] || systemctl try-restart stintd.service || :
fi

%post -n libstint0 -p /sbin/ldconfig

%postun -n libstint0 -p /sbin/ldconfig

%files
%license LICENSE
%doc CHANGELOG.md README.md SECURITY.md docs
%{_bindir}/stint
%{_prefix}/libexec/stint
%{_prefix}/lib/tmpfiles.d/stint.conf
%{_datadir}/stint
%{_datadir}/bash-completion/completions/stint
%{_datadir}/fish/vendor_completions.d/stint.fish
%{_datadir}/zsh/site-functions/_stint
%{_mandir}/man1/*
%{_mandir}/man5/stint-*
%{_mandir}/man7/*

%files daemon
%dir %{_sysconfdir}/stint
%config(noreplace) %{_sysconfdir}/stint/stintd.conf
%{_bindir}/stintd
%{units}/stintd.*
%{_prefix}/lib/sysusers.d/stint.conf
%{_datadir}/bash-completion/completions/stintd
%{_datadir}/fish/vendor_completions.d/stintd.fish
%{_mandir}/man5/stintd.*
%{_mandir}/man8/*

%files -n libstint0
%{_libdir}/libstint.so.*

%files -n libstint-devel
%{_includedir}/stint.h
%{_includedir}/stint
%{_libdir}/cmake/stint
%{_libdir}/libstint.a
%{_libdir}/libstint.so
%{_libdir}/pkgconfig/stint.pc
%{_mandir}/man3/*

%changelog
* Fri Jan 01 2027 The stint developers - 0.1.0-1
- First release.
