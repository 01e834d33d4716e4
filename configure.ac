AC_INIT([Allot], [1.1.0], [], [allot])
AC_CONFIG_SRCDIR([cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([foreign subdir-objects no-define tar-pax -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_AWK
AM_PROG_AR
AC_PROG_RANLIB

PKG_CHECK_MODULES([DEPS], [libevent_core >= 2.1 libevent_extra libevent_openssl libevent_pthreads
	openssl >= 3.0 sqlite3 >= 3.34 libbsd libpcre2-8 jansson libxxhash expat hwloc >= 2.0
	zlib])
dnl Only the tests need it, so it may be installed after this has run.
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [CMOCKA_LIBS=-lcmocka])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
