AM_CPPFLAGS = -I$(srcdir) -D_GNU_SOURCE -DPACKAGE_VERSION='"$(PACKAGE_VERSION)"' \
	-DSYSCONFDIR='"$(sysconfdir)"' -DLOCALSTATEDIR='"$(localstatedir)"' \
	-DPKGDATADIR='"$(pkgdatadir)"' $(DEPS_CFLAGS)
AM_CFLAGS = -std=c17 -pthread -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat=2 -Wvla -fPIE -fno-plt -fstack-protector-strong -fstack-clash-protection
AM_LDFLAGS = -pthread -pie -Wl,--as-needed,-z,relro,-z,now
DEFS =

# Every folder adds its files to one archive, from which each program takes what it uses.
noinst_LIBRARIES = liballot.a
liballot_a_SOURCES =
LDADD = liballot.a $(DEPS_LIBS) -lm
ARFLAGS = cr

# They are linked in bin/, since two of them have the names of their folders.
bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
CLEANFILES =
EXTRA_DIST = debian dev rpm scripts
dist_doc_DATA = README.md

include base/local.mk
include classad/local.mk
include config/local.mk
include pool/local.mk
include store/local.mk
include report/local.mk
include proto/local.mk
include collector/local.mk
include negotiator/local.mk
include accountant/local.mk
include submit/local.mk
include node/local.mk
include queue/local.mk
include manager/local.mk
include sim/local.mk
include allotd/local.mk
include allot-node/local.mk
include cli/local.mk
include etc/local.mk
include man/local.mk
include docs/local.mk
include t/local.mk

# For tools that compile outside this file: the linter and the fuzzer.
print-cppflags:
	@echo $(AM_CPPFLAGS)
print-libs:
	@echo $(DEPS_LIBS) -lm -pthread
.PHONY: print-cppflags print-libs
