liballot_a_SOURCES += \
	config/knobs_ledger.c \
	negotiator/ledger/accountant_log.c negotiator/ledger/accountant_log.h \
	negotiator/ledger/accounting_ad.c negotiator/ledger/accounting_ad.h \
	negotiator/ledger/buckets.h \
	negotiator/ledger/change.c negotiator/ledger/change.h \
	negotiator/ledger/history.c negotiator/ledger/history.h \
	negotiator/ledger/history_ads.c \
	negotiator/ledger/history_report.c negotiator/ledger/history_report.h \
	negotiator/ledger/ledger.c negotiator/ledger/ledger.h \
	negotiator/ledger/ledger_file.c negotiator/ledger/ledger_file.h
