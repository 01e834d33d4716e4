liballot_a_SOURCES += \
	accountant/accountant_log.c accountant/accountant_log.h \
	accountant/accounting_ad.c accountant/accounting_ad.h \
	accountant/buckets.h \
	accountant/change.c accountant/change.h \
	accountant/history.c accountant/history.h \
	accountant/history_ads.c \
	accountant/history_report.c accountant/history_report.h \
	accountant/ledger.c accountant/ledger.h \
	accountant/ledger_file.c accountant/ledger_file.h
