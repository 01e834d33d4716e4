unit_tests += t/pair/lead.t
t_pair_lead_t_SOURCES = t/pair/lead.c
t_pair_lead_t_LDADD = $(UNIT_LIBS)
bats_tests += t/pair/pair.bats t/pair/random_faults.bats
EXTRA_DIST += t/bench/failover.py t/bench/pair_faults.py t/bench/pair_history.py t/bench/pair_pool.py
