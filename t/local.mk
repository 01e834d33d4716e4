# Unit tests are cmocka programs named *.t, and the rest are bats files. Both speak TAP.
TEST_EXTENSIONS = .t .bats
TAP_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
T_LOG_DRIVER = $(TAP_DRIVER)
BATS_LOG_DRIVER = $(TAP_DRIVER)
BATS_LOG_COMPILER = bats --tap --print-output-on-failure
AM_TESTS_ENVIRONMENT = export CMOCKA_MESSAGE_OUTPUT=TAP ALLOT_BUILD='$(abs_builddir)';
UNIT_LIBS = $(LDADD) $(CMOCKA_LIBS)

unit_tests =
check_PROGRAMS += $(unit_tests)
bats_tests =
TESTS = $(bats_tests) $(unit_tests)
EXTRA_DIST += $(bats_tests) t/fuzz t/lib t/package

# The slowest go first, so that the others run beside them.
include t/htcondor/local.mk
include t/pair/local.mk
include t/base/local.mk
include t/classad/local.mk
include t/pool/local.mk
include t/collector/local.mk
include t/config/local.mk
include t/submit/local.mk
include t/queue/local.mk
include t/match/local.mk
include t/negotiator/local.mk
include t/node/local.mk
include t/manager/local.mk
include t/allotd/local.mk
include t/cedar/local.mk
include t/status/local.mk
include t/ledger/local.mk
include t/sim/local.mk
include t/http/local.mk
