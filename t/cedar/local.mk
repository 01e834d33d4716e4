bats_tests += t/cedar/scripted.bats t/cedar/tokens.bats t/cedar/tools.bats
bats_tests += t/cedar/network.bats t/cedar/roles.bats
EXTRA_DIST += t/cedar/network_scenes.py t/cedar/scripted.bash
EXTRA_DIST += t/cedar/cedar.py t/cedar/scenes.py t/cedar/sessions-v1.sql

unit_tests += t/cedar/handshake.t t/cedar/token_requests.t
t_cedar_handshake_t_SOURCES = t/cedar/handshake.c
t_cedar_handshake_t_LDADD = $(UNIT_LIBS)
t_cedar_token_requests_t_SOURCES = t/cedar/token_requests.c allotd/htcondor/tokens/token_requests.c
t_cedar_token_requests_t_LDADD = $(UNIT_LIBS)

# The benchmark of the broker.
check_PROGRAMS += t/bench/ccb_targets
t_bench_ccb_targets_SOURCES = t/bench/ccb_targets.c
EXTRA_DIST += t/bench/broker.py
