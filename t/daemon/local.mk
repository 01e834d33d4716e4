unit_tests += t/daemon/access.t t/daemon/link.t t/daemon/message.t
t_daemon_access_t_SOURCES = t/daemon/access.c
t_daemon_access_t_LDADD = $(UNIT_LIBS)
t_daemon_link_t_SOURCES = t/daemon/link.c
t_daemon_link_t_LDADD = $(UNIT_LIBS)
t_daemon_message_t_SOURCES = t/daemon/message.c
t_daemon_message_t_LDADD = $(UNIT_LIBS)

check_PROGRAMS += t/daemon/load
t_daemon_load_SOURCES = t/daemon/load.c

bats_tests += \
	t/daemon/certificates.bats \
	t/daemon/collector.bats \
	t/daemon/faults.bats \
	t/daemon/install.bats \
	t/daemon/negotiation.bats \
	t/daemon/operating.bats \
	t/daemon/trust.bats
EXTRA_DIST += t/daemon/helpers.bash t/daemon/machines-v1.sql t/daemon/stranger.py
