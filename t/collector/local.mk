unit_tests += t/collector/collector.t
t_collector_collector_t_SOURCES = t/collector/collector.c
t_collector_collector_t_LDADD = $(UNIT_LIBS)
