allotd_SOURCES += \
	daemon/http/api.c \
	daemon/http/census.c daemon/http/census.h \
	daemon/http/dashboard.c \
	daemon/http/endpoint.c daemon/http/endpoint.h \
	daemon/http/listings.c \
	daemon/http/metrics.c \
	daemon/http/service.c \
	daemon/http/site.h

liballot_a_SOURCES += config/knobs_http.c
