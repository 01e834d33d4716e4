liballot_a_SOURCES += \
	negotiator/why/answer.c negotiator/why/answer.h \
	negotiator/why/group.c \
	negotiator/why/job.c \
	negotiator/why/machine.c \
	negotiator/why/why.h

liballot_a_SOURCES += proto/why_verb.h
allotd_SOURCES += daemon/why_service.c daemon/why_service.h
allot_SOURCES += cli/why.c
dist_man_MANS += man/allot-why.1
