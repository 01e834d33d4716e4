#!/usr/bin/env bats
# Claims are reused until they are due to another, and a startd is always put back.
load ../lib/common
load ../lib/pool
load ../lib/htcondor

setup() { needs_htcondor_daemons; }
teardown() { htcondor_stop; }

running_of() {
    count_running "AcctGroupUser == \"$1\""
}

# What each of the startd's claims would get, each value once.
worklives() {
    condor_status -constraint DynamicSlot -af CLAIM_WORKLIFE | sort -nu | xargs
}

as_written() {
    condor_status -constraint PartitionableSlot -af:r CLAIM_WORKLIFE
}

@test "claims are reused while nobody else is owed, and then change hands as jobs end" {
    htcondor_init
    allotd_start
    htcondor_start 4
    submit_sleepers 200 'accounting_group_user = ann' 'arguments = 2'
    has_run() { (($(grep -c 'switching to job\|Shadow pid.*switching' "$CONDOR/hosts/ap1/log/SchedLog") >= $1)); }
    eventually has_run 8
    same "$(logged allotd 'matched job')" 4
    same "$(of_machine CLAIM_WORKLIFE)" undefined

    submit_sleepers 4 'accounting_group_user = bob'
    eventually prints 2 running_of bob
    eventually prints 1200 as_written
    same "$(running_of bob)" 2
    same "$(at_schedd condor_q -allusers -constraint 'LastVacateTime > 0 && NumJobStarts > 0' -af ProcId)" ''
}

@test "the site's CLAIM_WORKLIFE is put back at a stop, after a crash, and follows a reconfig" {
    htcondor_init
    allotd_start
    htcondor_start 2 'CLAIM_WORKLIFE = 10 * 77' 'UPDATE_INTERVAL = 3' 'SCHEDD_INTERVAL = 3'
    submit_sleepers 2 'accounting_group_user = ann'
    eventually prints 2 running_of ann
    submit_sleepers 1 'accounting_group_user = bob'
    eventually prints 0 worklives

    allotd_stop
    has_logged allotd 'claims on slot1@wn1.pool.test may be reused again'
    pool_config 'HTCONDOR_ENFORCE_MATCHES = false'
    allotd_start
    eventually prints '10 * 77' as_written
    same "$(logged allotd 'may be reused again')" 1

    pool_config 'HTCONDOR_ENFORCE_MATCHES = true'
    allot reconfig
    eventually prints 0 worklives
    # With no allotd at all, it ends by the startd's own clock.
    same "$(condor_status -constraint DynamicSlot -af:r CLAIM_WORKLIFE | grep -c 'time() < AllotNoReuseUntil')" 2
    same "$(of_machine 'AllotNoReuseUntil - time() <= 120')" true
    allotd_kill
    at_schedd condor_rm 2
    allotd_start
    eventually prints '10 * 77' as_written

    printf '%s\n' 'CLAIM_WORKLIFE = 555' "SLOT_TYPE_$(of_machine SlotTypeID)_CLAIM_WORKLIFE = 444" \
        >>"$CONDOR/hosts/wn1/config"
    kill -HUP "$(pool_pid master-wn1)"
    eventually prints 444 worklives
    same "$(running_of ann)" 2
}

@test "claims above a limit that has been lowered end with their jobs" {
    htcondor_init 'DB_LIMIT = 2' 'GROUP_NAMES = a' 'GROUP_QUOTA_a = 2'
    allotd_start
    htcondor_start 4
    submit_sleepers 200 'concurrency_limits = db' 'arguments = 2'
    submit_sleepers 200 'accounting_group = a' 'arguments = 2'
    eventually prints 4 of_machine NumDynamicSlots
    pool_config 'DB_LIMIT = 0' 'GROUP_QUOTA_a = 0'
    allot reconfig
    eventually prints 0 of_machine NumDynamicSlots
}
