market_checkers = \
	t/market/plain.c t/market/plain.h \
	t/market/random_pool.c t/market/random_pool.h

unit_tests += t/market/equality.t
t_market_equality_t_SOURCES = t/market/equality.c $(market_checkers)
t_market_equality_t_LDADD = $(UNIT_LIBS)

unit_tests += t/market/rules.t
t_market_rules_t_SOURCES = t/market/rules.c
t_market_rules_t_LDADD = $(UNIT_LIBS)

unit_tests += t/market/decisions.t
t_market_decisions_t_SOURCES = t/market/decisions.c $(market_checkers)
t_market_decisions_t_LDADD = $(UNIT_LIBS)

bats_tests += t/market/match.bats

# The benchmark.
noinst_PROGRAMS += t/bench/cycle
t_bench_cycle_SOURCES = t/bench/cycle.c t/bench/pool.c t/bench/pool.h cli/match_files.c cli/options.c
EXTRA_DIST += t/bench/daemons.py t/bench/libclassad_pair.cc t/bench/live.py t/bench/run
