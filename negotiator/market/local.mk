liballot_a_SOURCES += \
	negotiator/market/analysis.h \
	negotiator/market/market.h \
	negotiator/market/policy.h \
	negotiator/market/slot.h \
	pool/resources.h \
	pool/shape.h
