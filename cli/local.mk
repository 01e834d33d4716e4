bin_PROGRAMS += bin/allot
bin_allot_SOURCES = \
	cli/cmd_advertise.c \
	cli/cmd_backup.c \
	cli/cmd_cert.c \
	cli/cmd_config.c \
	cli/cmd_control.c \
	cli/cmd_drain.c \
	cli/cmd_eval.c \
	cli/cmd_fetch.c \
	cli/cmd_history.c \
	cli/cmd_init.c \
	cli/cmd_managers.c \
	cli/cmd_match.c \
	cli/cmd_migrate.c \
	cli/cmd_prio.c \
	cli/cmd_q.c \
	cli/cmd_qedit.c \
	cli/cmd_rm.c \
	cli/cmd_shadow.c \
	cli/cmd_sim.c \
	cli/cmd_status.c \
	cli/cmd_submit.c \
	cli/cmd_usage.c \
	cli/cmd_userprio.c \
	cli/cmd_wait.c \
	cli/cmd_why.c \
	cli/main.c \
	cli/match_files.c cli/match_files.h \
	cli/subcommands.h \
	cli/common/ad_sort.c cli/common/ad_sort.h \
	cli/common/connect.c cli/common/connect.h \
	cli/common/diagnostics.c cli/common/diagnostics.h \
	cli/common/listing.c cli/common/listing.h \
	cli/common/options.c cli/common/options.h \
	cli/jobs/batches.c cli/jobs/batches.h \
	cli/jobs/job_change.c cli/jobs/job_change.h \
	cli/jobs/job_result.c cli/jobs/job_result.h \
	cli/jobs/job_views.c cli/jobs/job_views.h \
	cli/jobs/queue_query.c cli/jobs/queue_query.h \
	cli/jobs/upload.c cli/jobs/upload.h \
	cli/lint/autoclusters.c \
	cli/lint/checks.h \
	cli/lint/daemon_checks.c \
	cli/lint/foreign.c cli/lint/foreign.h \
	cli/lint/groups.c \
	cli/lint/htcondor_pool.c \
	cli/lint/lint.c cli/lint/lint.h \
	cli/lint/lint_report.c \
	cli/lint/names.c \
	cli/lint/own_pool.c \
	cli/lint/security_checks.c \
	cli/lint/start_faults.c cli/lint/start_faults.h \
	cli/lint/undefined.c \
	cli/lint/value_checks.c \
	cli/migrate/condor_site.c cli/migrate/condor_site.h \
	cli/migrate/condor_tools.c cli/migrate/condor_tools.h \
	cli/migrate/readiness.c cli/migrate/readiness.h \
	cli/migrate/role_file.c cli/migrate/role_file.h \
	cli/migrate/switchover.c cli/migrate/switchover.h \
	cli/status/compact.c cli/status/compact.h \
	cli/status/status_views.c cli/status/status_views.h \
	cli/status/totals.c cli/status/totals.h \
	cli/userprio/priorities.c cli/userprio/priorities.h \
	cli/userprio/userprio_dump.c cli/userprio/userprio_dump.h \
	cli/wait/log_reader.c cli/wait/log_reader.h \
	cli/wait/wait_in_log.c \
	cli/wait/wait_in_pool.c \
	cli/wait/waiting.c cli/wait/waiting.h
