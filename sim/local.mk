liballot_a_SOURCES += \
	sim/sim_queue.c sim/sim_queue.h \
	sim/comparison.h \
	sim/sim_nodes.c sim/sim_nodes.h \
	sim/comparison_html.c \
	sim/node_plans.c sim/node_plans.h \
	sim/comparison_json.c \
	sim/sim_result.c sim/sim_result.h \
	sim/scenario.c sim/scenario.h \
	sim/simulation.c sim/simulation.h \
	sim/job_streams.c \
	sim/swf.c sim/swf.h \
	sim/comparison_tables.c \
	sim/trace.c \
	sim/workload.c sim/workload.h
