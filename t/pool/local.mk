unit_tests += t/pool/reconciler.t
t_pool_reconciler_t_SOURCES = t/pool/reconciler.c
t_pool_reconciler_t_LDADD = $(UNIT_LIBS)
