# Written for Enterprise Linux 9 with EPEL and CRB, but untested there: it has been built only with
# Debian's rpm, by ./dev package.
Name:           allot
Version:        1.1.0
Release:        1%{?dist}
Summary:        Central manager for batch pools
# The source states no licence, so all rights are reserved.
License:        LicenseRef-Proprietary
Source0:        allot-%{version}.tar.gz

BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  systemd-rpm-macros
BuildRequires:  pkgconfig(expat)
BuildRequires:  pkgconfig(hwloc) >= 2.0
BuildRequires:  pkgconfig(jansson)
BuildRequires:  pkgconfig(libbsd)
BuildRequires:  pkgconfig(libevent) >= 2.1
BuildRequires:  pkgconfig(libpcre2-8)
BuildRequires:  pkgconfig(libxxhash)
BuildRequires:  pkgconfig(zlib)
BuildRequires:  pkgconfig(openssl) >= 3.0
BuildRequires:  pkgconfig(sqlite3) >= 3.34
Requires(pre):  shadow-utils

%description
Allot collects the slots that machines advertise, matches jobs to them under
hierarchical quotas and multicore policy, says why a job is idle, and
simulates a policy before it is put to work. It reads HTCondor's
configuration and ClassAds, and can be the central manager of an HTCondor pool.

This package has the manager, the node agent and the command-line tool.

%prep
%setup -q

%build
%configure --docdir=%{_docdir}/allot
%make_build

%install
%make_install systemdunitdir=%{_unitdir}
install -m 644 ChangeLog %{buildroot}%{_docdir}/allot
install -d %{buildroot}%{_sysconfdir}/allot
install -d %{buildroot}%{_sharedstatedir}/allot %{buildroot}%{_sharedstatedir}/allot-node

%pre
getent passwd allot >/dev/null ||
    useradd --system --user-group --home-dir %{_sharedstatedir}/allot --shell /sbin/nologin allot

# A machine is a manager, a node or neither, so the administrator enables the unit.
# An upgrade restarts nothing: restarting a node would evict its jobs.
%post
%systemd_post allotd.service allot-node.service

%preun
%systemd_preun allotd.service allot-node.service

%files
%{_bindir}/allot
%{_bindir}/allot-node
%{_bindir}/allotd
%{_unitdir}/allot-node.service
%{_unitdir}/allotd.service
%{_datadir}/allot
%{_datadir}/bash-completion
%{_mandir}/man[158]/allot*
%doc %{_docdir}/allot
%dir %{_sysconfdir}/allot
%dir %attr(755, allot, allot) %{_sharedstatedir}/allot
%dir %{_sharedstatedir}/allot-node

%changelog
* Thu Dec 31 2026 Allot maintainers <maintainers@example.org> - 1.1.0-1
- ChangeLog lists what each release does.
