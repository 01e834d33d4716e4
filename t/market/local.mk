market_checkers = \
	t/market/plain.c t/market/plain.h \
	t/market/random_pool.c t/market/random_pool.h

unit_tests += t/market/equality.t
t_market_equality_t_SOURCES = t/market/equality.c $(market_checkers)
t_market_equality_t_LDADD = $(UNIT_LIBS)

unit_tests += t/market/rules.t
t_market_rules_t_SOURCES = t/market/rules.c
t_market_rules_t_LDADD = $(UNIT_LIBS)
