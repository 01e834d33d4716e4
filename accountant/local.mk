liballot_a_SOURCES += \
	accountant/accountant_log.c accountant/accountant_log.h \
	accountant/buckets.h \
	accountant/change.c accountant/change.h \
	accountant/ledger.c accountant/ledger.h \
	accountant/ledger_file.c accountant/ledger_file.h \
	accountant/run_time_rows.c accountant/run_time_rows.h \
	accountant/usage_ads.c \
	accountant/usage_history.c accountant/usage_history.h \
	accountant/usage_report.c accountant/usage_report.h
