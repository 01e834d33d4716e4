bats_tests += t/negotiator/groups.bats t/negotiator/holding.bats t/negotiator/long_run.bats \
	t/negotiator/shares.bats t/negotiator/starvation.bats t/negotiator/why.bats

unit_tests += t/negotiator/properties.t
t_negotiator_properties_t_SOURCES = t/negotiator/properties.c
t_negotiator_properties_t_LDADD = $(UNIT_LIBS)

unit_tests += t/negotiator/cycles.t
t_negotiator_cycles_t_SOURCES = t/negotiator/cycles.c
t_negotiator_cycles_t_LDADD = $(UNIT_LIBS)

unit_tests += t/negotiator/remedies.t
t_negotiator_remedies_t_SOURCES = t/negotiator/remedies.c
t_negotiator_remedies_t_LDADD = $(UNIT_LIBS)
