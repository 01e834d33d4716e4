NODE_BENCH = t/node/bench.c t/node/bench.h

unit_tests += t/node/slots.t t/node/policies.t t/node/pinning.t
t_node_slots_t_SOURCES = t/node/slots.c $(NODE_BENCH)
t_node_slots_t_LDADD = $(UNIT_LIBS)
t_node_policies_t_SOURCES = t/node/policies.c $(NODE_BENCH)
t_node_policies_t_LDADD = $(UNIT_LIBS)
t_node_pinning_t_SOURCES = t/node/pinning.c $(NODE_BENCH)
t_node_pinning_t_LDADD = $(UNIT_LIBS)

EXTRA_DIST += t/node/jobs.bash t/vm
bats_tests += t/node/jobs.bats t/node/policies.bats t/node/faults.bats
