bin_PROGRAMS += bin/allotd
bin_allotd_SOURCES = \
	allotd/main.c \
	allotd/htcondor/address_files.c allotd/htcondor/address_files.h \
	allotd/htcondor/command_table.c allotd/htcondor/command_table.h \
	allotd/htcondor/presence.c allotd/htcondor/presence.h \
	allotd/htcondor/service.c \
	allotd/htcondor/accounting/priority_commands.c allotd/htcondor/accounting/priority_commands.h \
	allotd/htcondor/ccb/ccb_client.c allotd/htcondor/ccb/ccb_client.h \
	allotd/htcondor/ccb/ccb_server.c allotd/htcondor/ccb/ccb_server.h \
	allotd/htcondor/ccb/reconnect_records.c allotd/htcondor/ccb/reconnect_records.h \
	allotd/htcondor/collector/ad_commands.c allotd/htcondor/collector/ad_commands.h \
	allotd/htcondor/collector/ad_queries.c allotd/htcondor/collector/ad_queries.h \
	allotd/htcondor/collector/ad_updates.c allotd/htcondor/collector/ad_updates.h \
	allotd/htcondor/collector/collector_dump.c allotd/htcondor/collector/collector_dump.h \
	allotd/htcondor/collector/forwarder.c allotd/htcondor/collector/forwarder.h \
	allotd/htcondor/collector/offline_merge.c allotd/htcondor/collector/offline_merge.h \
	allotd/htcondor/collector/startd_ads.c allotd/htcondor/collector/startd_ads.h \
	allotd/htcondor/command/command.h \
	allotd/htcondor/command/command_server.c allotd/htcondor/command/command_server.h \
	allotd/htcondor/command/config_commands.c allotd/htcondor/command/config_commands.h \
	allotd/htcondor/command/session_store.c allotd/htcondor/command/session_store.h \
	allotd/htcondor/common/family.c allotd/htcondor/common/family.h \
	allotd/htcondor/common/host_lookup.c allotd/htcondor/common/host_lookup.h \
	allotd/htcondor/common/htcondor.h \
	allotd/htcondor/common/rpc.c allotd/htcondor/common/rpc.h \
	allotd/htcondor/mirror/ad_mirror.c allotd/htcondor/mirror/ad_mirror.h \
	allotd/htcondor/mirror/poller.c allotd/htcondor/mirror/poller.h \
	allotd/htcondor/mirror/pool_query.c allotd/htcondor/mirror/pool_query.h \
	allotd/htcondor/schedd/fence.c allotd/htcondor/schedd/fence.h \
	allotd/htcondor/schedd/job_search.c allotd/htcondor/schedd/job_search.h \
	allotd/htcondor/schedd/match_ad.c allotd/htcondor/schedd/match_ad.h \
	allotd/htcondor/schedd/negotiate.c allotd/htcondor/schedd/negotiate.h \
	allotd/htcondor/schedd/pending_claims.c allotd/htcondor/schedd/pending_claims.h \
	allotd/htcondor/schedd/resource_request_list.c allotd/htcondor/schedd/resource_request_list.h \
	allotd/htcondor/schedd/schedd.c allotd/htcondor/schedd/schedd.h \
	allotd/htcondor/schedd/schedds.c allotd/htcondor/schedd/schedds.h \
	allotd/htcondor/shadow/pool_reading.c allotd/htcondor/shadow/pool_reading.h \
	allotd/htcondor/shadow/shadow_pool.c allotd/htcondor/shadow/shadow_pool.h \
	allotd/htcondor/shadow/shadow_report.c allotd/htcondor/shadow/shadow_report.h \
	allotd/htcondor/startd/claim_worklife.c allotd/htcondor/startd/claim_worklife.h \
	allotd/htcondor/startd/drain_jobs.c allotd/htcondor/startd/drain_jobs.h \
	allotd/htcondor/startd/startd_command.c allotd/htcondor/startd/startd_command.h \
	allotd/htcondor/tokens/token_commands.c allotd/htcondor/tokens/token_commands.h \
	allotd/htcondor/tokens/token_requests.c allotd/htcondor/tokens/token_requests.h \
	allotd/htcondor/udp/lost_sessions.c allotd/htcondor/udp/lost_sessions.h \
	allotd/htcondor/udp/sender_names.c allotd/htcondor/udp/sender_names.h \
	allotd/htcondor/udp/udp_server.c allotd/htcondor/udp/udp_server.h \
	allotd/http/api.c \
	allotd/http/attention.c allotd/http/attention.h \
	allotd/http/dashboard.c \
	allotd/http/endpoint.c allotd/http/endpoint.h \
	allotd/http/frame.c allotd/http/frame.h \
	allotd/http/group_standing.c allotd/http/group_standing.h \
	allotd/http/http_service.c \
	allotd/http/idle_listing.c \
	allotd/http/listings.c \
	allotd/http/metrics.c \
	allotd/http/node_states.c allotd/http/node_states.h \
	allotd/http/overview.c \
	allotd/http/pool_totals.c allotd/http/pool_totals.h \
	allotd/http/site.h \
	allotd/server/accept_queue.c allotd/server/accept_queue.h \
	allotd/server/audit.c \
	allotd/server/condor_account.c allotd/server/condor_account.h \
	allotd/server/connections.c allotd/server/connections.h \
	allotd/server/host_cache.c allotd/server/host_cache.h \
	allotd/server/inheritance.c allotd/server/inheritance.h \
	allotd/server/invocation.h \
	allotd/server/listener.c allotd/server/listener.h \
	allotd/server/own_certificates.c allotd/server/own_certificates.h \
	allotd/server/server.c allotd/server/server.h \
	allotd/server/services.c allotd/server/services.h \
	allotd/server/shared_port.c allotd/server/shared_port.h \
	allotd/server/lead_term.c allotd/server/lead_term.h \
	allotd/server/timer.h \
	allotd/services/accountant_log_service.c \
	allotd/services/accountant_service.c allotd/services/accountant_service.h \
	allotd/services/accounting_ads.c allotd/services/accounting_ads.h \
	allotd/services/backup_service.c \
	allotd/services/collection.c allotd/services/collection.h \
	allotd/services/collection_calls.h \
	allotd/services/collection_query.c \
	allotd/services/collection_update.c \
	allotd/services/control_service.c \
	allotd/services/drain_service.c allotd/services/drain_service.h \
	allotd/services/job_service.h \
	allotd/services/known_machines.c allotd/services/known_machines.h \
	allotd/services/negotiation.c allotd/services/negotiation.h \
	allotd/services/negotiator_ad.c allotd/services/negotiator_ad.h \
	allotd/services/pair/pair_ads.c allotd/services/pair/pair_ads.h \
	allotd/services/pair/pair_checks.c allotd/services/pair/pair_checks.h \
	allotd/services/pair/pair_service.c allotd/services/pair/pair_service.h \
	allotd/services/persistent_ads.c \
	allotd/services/reservation_service.c \
	allotd/services/why_service.c allotd/services/why_service.h \
	allotd/services/jobs/changes.c \
	allotd/services/jobs/delivery.c allotd/services/jobs/delivery.h \
	allotd/services/jobs/dispatch.c allotd/services/jobs/dispatch.h \
	allotd/services/jobs/idle_reason.c \
	allotd/services/jobs/job_queries.c \
	allotd/services/jobs/jobs.c allotd/services/jobs/jobs.h \
	allotd/services/jobs/output_fetch.c \
	allotd/services/jobs/periodic.c allotd/services/jobs/periodic.h \
	allotd/services/jobs/reconnect.c \
	allotd/services/jobs/reports.c \
	allotd/services/jobs/selection.c allotd/services/jobs/selection.h \
	allotd/services/jobs/spool_sweep.c allotd/services/jobs/spool_sweep.h \
	allotd/services/jobs/submits.c \
	allotd/services/jobs/sweep.c allotd/services/jobs/sweep.h
