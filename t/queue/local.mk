unit_tests += t/queue/store.t t/queue/queue.t
t_queue_store_t_SOURCES = t/queue/store.c t/queue/scratch.h
t_queue_store_t_LDADD = $(UNIT_LIBS)
t_queue_queue_t_SOURCES = t/queue/queue.c t/queue/scratch.h
t_queue_queue_t_LDADD = $(UNIT_LIBS)
bats_tests += t/queue/commands.bats t/queue/faults.bats t/queue/running.bats t/queue/trust.bats
EXTRA_DIST += t/queue/helpers.bash t/queue/queue-v1.sql t/queue/soak.bats
