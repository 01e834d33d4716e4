#!/usr/bin/env bats
# Unchanged schedds start the jobs that were matched, and no more.
load ../lib/common
load ../lib/pool
load ../lib/htcondor

setup() { needs_htcondor_daemons; }
teardown() { htcondor_stop; }

# running_by GROUP...
running_by() {
    local group
    for group; do count_running "AcctGroup =?= \"$group\""; done | xargs
}

# The startd has reported all that its schedd claimed, and allotd has had time to go on.
await_rest() {
    eventually prints "$1" of_machine NumDynamicSlots
    sleep 4
}

@test "a hard quota, a concurrency limit and a ceiling are each reached, and not passed" {
    htcondor_init 'GROUP_NAMES = lhcb cms atlas' 'GROUP_QUOTA_lhcb = 4' 'GROUP_QUOTA_cms = 6' \
        'GROUP_QUOTA_atlas = 6' 'XROOTD_LIMIT = 2'
    allotd_start
    htcondor_start 16
    condor_userprio -setceiling atlas.daemon@pool.test 3
    submit_sleepers 9 'accounting_group = lhcb'
    submit_sleepers 9 'accounting_group = cms' 'concurrency_limits = xrootd'
    submit_sleepers 9 'accounting_group = atlas'
    eventually prints '4 2 3' running_by lhcb cms atlas
    await_rest 9
    same "$(running_by lhcb cms atlas)" '4 2 3'
    same "$(logged allotd 'matched job')" 9
    same "$(logged allotd 'does not obey')" 0
}

@test "one claim fills a machine up to a share, beside running jobs too, and never with wider jobs" {
    htcondor_init 'GROUP_NAMES = a b' 'GROUP_QUOTA_a = 5' 'GROUP_QUOTA_b = 6' 'NEGOTIATOR_HOLD_ROOM = false'
    allotd_start
    htcondor_start 16 'SCHEDD_DEBUG = D_FULLDEBUG'
    submit_sleepers 9 'accounting_group = a'
    eventually prints 5 of_machine NumDynamicSlots
    submit_sleepers 9 'accounting_group = b'
    eventually prints '5 6' running_by a b
    await_rest 11
    same "$(running_by a b)" '5 6'
    # Each match from the negotiator is one line, and leftovers are none.
    same "$(sed -n 's/.*Negotiation ended: \([0-9]*\) jobs matched/\1/p' \
        "$CONDOR/hosts/ap1/log/SchedLog" | grep -v '^0$' | xargs)" '1 1'

    # The schedd would start these first, and the 5 free cores would hold one.
    submit_sleepers 2 'accounting_group = a' 'request_cpus = 4' 'priority = 9'
    pool_config 'GROUP_QUOTA_a = 8'
    is_listed() { allot why 3.0 | grep 'quota of a'; }
    eventually is_listed
    allot reconfig
    await_rest 14
    same "$(of_machine Cpus)" 2
}

@test "submitters that differ only in case are both served" {
    htcondor_init 'GROUP_NAMES = group_atlas' 'GROUP_QUOTA_group_atlas = 4'
    allotd_start
    htcondor_start 4
    allot pause
    submit_sleepers 4 'accounting_group = group_ATLAS'
    submit_sleepers 4 'accounting_group = group_atlas'
    eventually prints 2 count_ads -submitters -constraint 'IdleJobs == 4'
    is_paused() { allot why "$1" | grep paused; }
    eventually is_paused 2.0
    allot resume
    eventually prints '2 2' running_by group_ATLAS group_atlas
}

@test "a consumption policy, and a schedd that takes no leftovers, get the same quotas" {
    htcondor_init 'GROUP_NAMES = a b' 'GROUP_QUOTA_a = 5' 'GROUP_QUOTA_b = 1'
    allotd_start
    schedd_spawn ap1 'CLAIM_PARTITIONABLE_LEFTOVERS = false'
    startd_spawn wn1 4 'CONSUMPTION_POLICY = true'
    startd_spawn wn2 3
    await_daemons 2 1
    submit_sleepers 9 'accounting_group = a'
    submit_sleepers 9 'accounting_group = b'
    eventually prints '5 1' running_by a b
    eventually prints 6 count_ads -constraint DynamicSlot
    sleep 4
    same "$(running_by a b)" '5 1'
    same "$(logged allotd 'matched job')" 6
}

@test "without HTCONDOR_ENFORCE_MATCHES a schedd fills the machine, and no startd is touched" {
    htcondor_init 'HTCONDOR_ENFORCE_MATCHES = false' 'GROUP_NAMES = a' 'GROUP_QUOTA_a = 2'
    allotd_start
    htcondor_start 4
    submit_sleepers 9 'accounting_group = a'
    await_rest 4
    same "$(of_machine CLAIM_WORKLIFE)" undefined
    same "$(logged allotd 'does not obey')" 0
}
