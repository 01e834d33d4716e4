match_checkers = \
	t/match/plain.c t/match/plain.h \
	t/match/random_pool.c t/match/random_pool.h

unit_tests += t/match/equality.t
t_match_equality_t_SOURCES = t/match/equality.c $(match_checkers)
t_match_equality_t_LDADD = $(UNIT_LIBS)

unit_tests += t/match/rules.t
t_match_rules_t_SOURCES = t/match/rules.c
t_match_rules_t_LDADD = $(UNIT_LIBS)

unit_tests += t/match/decisions.t
t_match_decisions_t_SOURCES = t/match/decisions.c $(match_checkers)
t_match_decisions_t_LDADD = $(UNIT_LIBS)

bats_tests += t/match/match.bats

# The benchmark.
noinst_PROGRAMS += t/bench/cycle
t_bench_cycle_SOURCES = t/bench/cycle.c t/bench/pool.c t/bench/pool.h cli/match_files.c cli/common/options.c
EXTRA_DIST += t/bench/collectors.py t/bench/schedd.py
EXTRA_DIST += t/bench/daemons.py t/bench/libclassad_pair.cc t/bench/live.py t/bench/run
