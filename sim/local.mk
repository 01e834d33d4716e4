liballot_a_SOURCES += \
	sim/builtin_source.c \
	sim/comparison.h sim/comparison_html.c sim/comparison_json.c sim/comparison_tables.c \
	sim/job_streams.c \
	sim/node_plans.c sim/node_plans.h \
	sim/scenario.c sim/scenario.h \
	sim/sim_nodes.c sim/sim_nodes.h \
	sim/sim_queue.c sim/sim_queue.h \
	sim/sim_result.c sim/sim_result.h \
	sim/sim_schedd.c \
	sim/sim_sources.h \
	sim/simulation.c sim/simulation.h \
	sim/swf.c sim/swf.h \
	sim/trace.c \
	sim/verdict.c sim/verdict.h \
	sim/virtual_clock.c sim/virtual_clock.h \
	sim/workload.c sim/workload.h
