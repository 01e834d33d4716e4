liballot_a_SOURCES += \
	negotiator/cycle.c negotiator/cycle.h \
	negotiator/policy.c negotiator/policy.h \
	negotiator/explain/answer.c negotiator/explain/answer.h \
	negotiator/explain/explain_group.c \
	negotiator/explain/explain_job.c \
	negotiator/explain/explain_machine.c \
	negotiator/explain/explain_submitter.c \
	negotiator/explain/figures.c negotiator/explain/figures.h \
	negotiator/explain/free_room.c negotiator/explain/free_room.h \
	negotiator/explain/idle_reasons.c negotiator/explain/idle_reasons.h \
	negotiator/explain/idle_table.c negotiator/explain/idle_table.h \
	negotiator/explain/offline_matches.c negotiator/explain/offline_matches.h \
	negotiator/explain/question.h \
	negotiator/explain/remedy.c negotiator/explain/remedy.h \
	negotiator/explain/unused_cores.c negotiator/explain/unused_cores.h \
	negotiator/match/analysis.c negotiator/match/analysis.h \
	negotiator/match/attribute_keys.c negotiator/match/attribute_keys.h \
	negotiator/match/availability.c negotiator/match/availability.h \
	negotiator/match/choice.c negotiator/match/choice.h \
	negotiator/match/class_walk.c negotiator/match/class_walk.h \
	negotiator/match/classifier.c negotiator/match/classifier.h \
	negotiator/match/clause.c negotiator/match/clause.h \
	negotiator/match/clause_cache.c negotiator/match/clause_cache.h \
	negotiator/match/clause_rows.c negotiator/match/clause_rows.h \
	negotiator/match/cycle_notes.c negotiator/match/cycle_notes.h \
	negotiator/match/diagnoser.c negotiator/match/diagnoser.h \
	negotiator/match/diagnosis_threads.c negotiator/match/diagnosis_threads.h \
	negotiator/match/eviction.c negotiator/match/eviction.h \
	negotiator/match/eviction_search.c negotiator/match/eviction_search.h \
	negotiator/match/examiner.c negotiator/match/examiner.h \
	negotiator/match/future_matches.c negotiator/match/future_matches.h \
	negotiator/match/job_memo.c negotiator/match/job_memo.h \
	negotiator/match/match_index.c negotiator/match/match_index.h \
	negotiator/match/match_rules.c negotiator/match/match_rules.h \
	negotiator/match/merge.c negotiator/match/merge.h \
	negotiator/match/mismatch.c \
	negotiator/match/ordering.c negotiator/match/ordering.h \
	negotiator/match/ranking.c negotiator/match/ranking.h \
	negotiator/match/search.c \
	negotiator/match/search_cache.c negotiator/match/search_cache.h \
	negotiator/match/shortlist.c negotiator/match/shortlist.h \
	negotiator/match/significant_attributes.c negotiator/match/significant_attributes.h \
	negotiator/match/slot_class.c negotiator/match/slot_class.h \
	negotiator/match/slot_cost.c negotiator/match/slot_cost.h \
	negotiator/match/slot_devices.c negotiator/match/slot_devices.h \
	negotiator/match/slot_record.c negotiator/match/slot_record.h \
	negotiator/policy/defrag.c \
	negotiator/policy/pledge.c \
	negotiator/policy/policy_row.h \
	negotiator/policy/policy_table.c negotiator/policy/policy_table.h \
	negotiator/policy/surplus_switch.c \
	negotiator/shares/autocluster_cache.c negotiator/shares/autocluster_cache.h \
	negotiator/shares/backfill.c negotiator/shares/backfill.h \
	negotiator/shares/claim_reuse.c negotiator/shares/claim_reuse.h \
	negotiator/shares/concurrency_limits.c negotiator/shares/concurrency_limits.h \
	negotiator/shares/cycle_state.h \
	negotiator/shares/demand.c negotiator/shares/demand.h \
	negotiator/shares/fair_division.c negotiator/shares/fair_division.h \
	negotiator/shares/group.h \
	negotiator/shares/group_order.c negotiator/shares/group_order.h \
	negotiator/shares/group_tree.c negotiator/shares/group_tree.h \
	negotiator/shares/head_start.c negotiator/shares/head_start.h \
	negotiator/shares/job_needs.c negotiator/shares/job_needs.h \
	negotiator/shares/overdue.c negotiator/shares/overdue.h \
	negotiator/shares/pie.c negotiator/shares/pie.h \
	negotiator/shares/pool_usage.c negotiator/shares/pool_usage.h \
	negotiator/shares/preempt.c negotiator/shares/preempt.h \
	negotiator/shares/quota.c negotiator/shares/quota.h \
	negotiator/shares/reservation.c negotiator/shares/reservation.h \
	negotiator/shares/room_choice.c negotiator/shares/room_choice.h \
	negotiator/shares/room_wait.c negotiator/shares/room_wait.h \
	negotiator/shares/rounds.c negotiator/shares/rounds.h \
	negotiator/shares/share_rules.c negotiator/shares/share_rules.h \
	negotiator/shares/slot_forecast.c negotiator/shares/slot_forecast.h \
	negotiator/shares/slot_search.c negotiator/shares/slot_search.h \
	negotiator/shares/submitter.h \
	negotiator/shares/turn.c negotiator/shares/turn.h \
	negotiator/shares/weight.h \
	negotiator/shares/work_accounts.c negotiator/shares/work_accounts.h
