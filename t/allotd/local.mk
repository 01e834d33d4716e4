unit_tests += t/allotd/access.t t/allotd/link.t t/allotd/message.t
t_allotd_access_t_SOURCES = t/allotd/access.c
t_allotd_access_t_LDADD = $(UNIT_LIBS)
t_allotd_link_t_SOURCES = t/allotd/link.c
t_allotd_link_t_LDADD = $(UNIT_LIBS)
t_allotd_message_t_SOURCES = t/allotd/message.c
t_allotd_message_t_LDADD = $(UNIT_LIBS)

check_PROGRAMS += t/allotd/load
t_allotd_load_SOURCES = t/allotd/load.c

bats_tests += \
	t/allotd/certificates.bats \
	t/allotd/collector.bats \
	t/allotd/faults.bats \
	t/allotd/install.bats \
	t/allotd/negotiation.bats \
	t/allotd/offline.bats \
	t/allotd/operating.bats \
	t/allotd/reconfig.bats \
	t/allotd/stalls.bats \
	t/allotd/trust.bats
EXTRA_DIST += t/allotd/helpers.bash t/allotd/machines-v1.sql t/allotd/stranger.py
