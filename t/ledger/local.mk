unit_tests += t/ledger/ledger.t t/ledger/file.t t/ledger/accountant_log.t
t_ledger_ledger_t_SOURCES = t/ledger/ledger.c t/ledger/decisions.h
t_ledger_ledger_t_LDADD = $(UNIT_LIBS)
t_ledger_file_t_SOURCES = t/ledger/file.c t/ledger/decisions.h
t_ledger_file_t_LDADD = $(UNIT_LIBS)
t_ledger_accountant_log_t_SOURCES = t/ledger/accountant_log.c
t_ledger_accountant_log_t_LDADD = $(UNIT_LIBS)

bats_tests += t/ledger/daemon.bats t/ledger/reports.bats
EXTRA_DIST += t/ledger/accounts.ads t/ledger/ledger-v1.db t/ledger/views
