liballot_a_SOURCES += negotiator/cycle.h negotiator/policy.h
