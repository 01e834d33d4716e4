liballot_a_SOURCES += \
	manager/accounting_ad.c manager/accounting_ad.h \
	manager/backoffs.c manager/backoffs.h \
	manager/cycle_log.c manager/cycle_log.h \
	manager/ended_runs.c manager/ended_runs.h \
	manager/manager.c manager/manager.h \
	manager/manager_config.c manager/manager_config.h \
	manager/offers.c manager/offers.h \
	manager/offline_marks.c manager/offline_marks.h \
	manager/restart_barrier.c manager/restart_barrier.h \
	manager/slot_watch.c manager/slot_watch.h
