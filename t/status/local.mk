unit_tests += t/status/report.t
t_status_report_t_SOURCES = t/status/report.c
t_status_report_t_LDADD = $(UNIT_LIBS)

bats_tests += t/status/dumps.bats t/status/live.bats
EXTRA_DIST += t/status/cases t/status/pool.ads
