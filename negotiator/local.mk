liballot_a_SOURCES += \
	config/knobs_multicore.c \
	config/knobs_negotiator.c \
	negotiator/allocation.c negotiator/allocation.h \
	negotiator/attributes.c negotiator/attributes.h \
	negotiator/bid.c negotiator/bid.h \
	negotiator/cycle.c negotiator/cycle.h \
	negotiator/defrag.c negotiator/defrag.h \
	negotiator/demand.c negotiator/demand.h \
	negotiator/figures.c negotiator/figures.h \
	negotiator/head_start.c negotiator/head_start.h \
	negotiator/hold.c negotiator/hold.h \
	negotiator/job_kind.c negotiator/job_kind.h \
	negotiator/limits.c negotiator/limits.h \
	negotiator/order.c negotiator/order.h \
	negotiator/pie.c negotiator/pie.h \
	negotiator/pledge.c negotiator/pledge.h \
	negotiator/policy.c negotiator/policy.h \
	negotiator/preempt.c negotiator/preempt.h \
	negotiator/quota.c negotiator/quota.h \
	negotiator/readiness.c negotiator/readiness.h \
	negotiator/rounds.c negotiator/rounds.h \
	negotiator/rules.h \
	negotiator/state.h \
	negotiator/surplus_switch.c negotiator/surplus_switch.h \
	negotiator/tree.c negotiator/tree.h \
	negotiator/turn.c negotiator/turn.h \
	negotiator/unused.c negotiator/unused.h \
	negotiator/usage.c negotiator/usage.h \
	negotiator/verdict.c negotiator/verdict.h \
	negotiator/water.c negotiator/water.h \
	negotiator/weight.h

liballot_a_SOURCES += config/knobs_multicore.c config/knobs_negotiator.c
