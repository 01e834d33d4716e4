unit_tests += t/pool/reconciler.t
t_pool_reconciler_t_SOURCES = t/pool/reconciler.c
t_pool_reconciler_t_LDADD = $(UNIT_LIBS)

unit_tests += t/pool/run_times.t
t_pool_run_times_t_SOURCES = t/pool/run_times.c
t_pool_run_times_t_LDADD = $(UNIT_LIBS)
