liballot_a_SOURCES += \
	config/assign.h \
	config/condition.c config/condition.h \
	config/config.c config/config.h \
	config/daemon_list.c config/daemon_list.h \
	config/daemon_role.c config/daemon_role.h \
	config/defaults.c config/defaults.h \
	config/host_facts.c config/host_facts.h \
	config/inspect.h \
	config/knob.c config/knob.h \
	config/knob_names.h \
	config/knobs_daemon.c \
	config/knobs_failover.c \
	config/knobs_general.c \
	config/knobs_htcondor.c \
	config/knobs_http.c \
	config/knobs_ledger.c \
	config/knobs_matching.c \
	config/knobs_multicore.c \
	config/knobs_negotiator.c \
	config/knobs_network.c \
	config/knobs_node.c \
	config/knobs_queue.c \
	config/knobs_role.c \
	config/knobs_security.c \
	config/knobs_sim.c \
	config/knobs_submit.c \
	config/load.c \
	config/log_knobs.c config/log_knobs.h \
	config/macro.c config/macro.h \
	config/macro_functions.c config/macro_functions.h \
	config/macro_paths.c \
	config/quoting.c config/quoting.h \
	config/script.c config/script.h \
	config/settings.c config/settings.h \
	config/source.c config/source.h \
	config/template.c config/template.h \
	config/templates.h \
	config/templates_feature.c \
	config/templates_policy.c \
	config/templates_pool.c \
	config/user_map.c config/user_map.h \
	config/values.c
