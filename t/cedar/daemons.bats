#!/usr/bin/env bats
# HTCondor's own master, schedd and startd: with allotd as their central manager, and beside it.
load ../lib/common
load ../lib/pool
load ../lib/htcondor

GROUPS_OF_3_AND_1=('GROUP_NAMES = atlas, cms' 'GROUP_QUOTA_atlas = 3' 'GROUP_QUOTA_cms = 1')
NO_PACKING='CLAIM_PARTITIONABLE_LEFTOVERS = false'

setup() { needs_htcondor_daemons; }
teardown() { htcondor_stop; }

running_by_group() {
    echo "$(count_running 'AcctGroup == "atlas"') $(count_running 'AcctGroup == "cms"')"
}

submit_for_both_groups() {
    submit_sleepers 5 'accounting_group = atlas'
    submit_sleepers 5 'accounting_group = cms'
}

of_machine() {
    condor_status -constraint PartitionableSlot -af "$@"
}

@test "two groups run under their quotas, also after allotd is killed" {
    htcondor_init "${GROUPS_OF_3_AND_1[@]}"
    allotd_start
    htcondor_start 'CONSUMPTION_POLICY = true' "$NO_PACKING" 'CLAIM_WORKLIFE = 0'
    submit_for_both_groups
    eventually prints '3 1' running_by_group
    analysis_names_quota() { condor_q -better-analyze 2.1 | grep 'quota of cms'; }
    eventually analysis_names_quota

    allotd_kill
    allotd_start
    eventually prints 4 count_ads -constraint DynamicSlot
    eventually prints 1 count_ads -schedd
    as_local_user condor_rm -all
    submit_for_both_groups
    eventually prints '3 1' running_by_group
    same "$(count_running 'ClusterId > 2')" 4
    same "$(logged allotd 'session that is unknown')" 0
}

@test "without claim id lists, a slot is matched again as it offers a new id" {
    htcondor_init "${GROUPS_OF_3_AND_1[@]}"
    allotd_start
    htcondor_start "$NO_PACKING"
    submit_for_both_groups
    eventually prints '3 1' running_by_group
}

@test "an unchanged schedd packs the machine, and defrag drains it for a wide job" {
    htcondor_init
    allotd_start
    htcondor_start
    submit_sleepers 4
    eventually prints 4 count_running
    submit_sleepers 1 'request_cpus = 4' 'priority = 5'
    pool_config 'DAEMON_LIST = MASTER DEFRAG' 'DEFRAG_INTERVAL = 1' \
        'DEFRAG_DRAINING_MACHINES_PER_HOUR = 3600' 'DEFRAG_MAX_WHOLE_MACHINES = 1' \
        'DEFRAG_MAX_CONCURRENT_DRAINING = 1' 'DEFRAG_WHOLE_MACHINE_EXPR = Cpus == 4 || NumDynamicSlots == 1'
    allot reconfig
    eventually prints 1 count_running 'RequestCpus == 4'
    grep -i 'drain.*Defrag' "$CONDOR/log/StartLog"
}

@test "room is held for a wide job while small ones wait" {
    htcondor_init 'GROUP_NAMES = atlas, cms' 'GROUP_QUOTA_atlas = 3' 'GROUP_QUOTA_cms = 1' \
        'GROUP_ACCEPT_SURPLUS = true' 'NEGOTIATOR_HOLD_ROOM = true'
    allotd_start
    htcondor_start 'CLAIM_WORKLIFE = 0'
    submit_sleepers 8 'accounting_group = cms'
    eventually prints '0 4' running_by_group
    submit_sleepers 1 'accounting_group = atlas' 'request_cpus = 3'
    is_held() { [ -n "$(allot status -held -af Name)" ]; }
    as_local_user condor_rm 1.0
    eventually is_held
    eventually prints 1 of_machine Cpus
    as_local_user condor_rm 1.1
    eventually prints 2 of_machine Cpus
    as_local_user condor_rm 1.2
    eventually prints '1 1' running_by_group
}

@test "condor_drain and allot drain both drain the startd, and both cancel" {
    local machine
    htcondor_init
    allotd_start
    htcondor_start
    machine=$(of_machine Name)
    condor_drain "$machine"
    eventually prints Drained of_machine State
    allot drain -cancel "$machine"
    eventually prints Unclaimed of_machine State
    allot drain -reason 'new kernel' "$machine"
    eventually prints 'Drained new kernel' of_machine State DrainReason
    run ! allot drain "$machine"
    condor_drain -cancel "$machine"
    eventually prints Unclaimed of_machine State
}

@test "a better submitter preempts two dynamic slots for one job" {
    htcondor_init 'ALLOW_PSLOT_PREEMPTION = true' 'NEGOTIATOR_CONSIDER_PREEMPTION = true' \
        'PREEMPTION_REQUIREMENTS = true'
    allotd_start
    htcondor_start
    condor_userprio -setfactor low@pool.test 1000000
    submit_sleepers 4 'accounting_group_user = low'
    eventually prints 4 count_running
    submit_sleepers 1 'accounting_group_user = high' 'request_cpus = 2'
    eventually prints 1 count_running 'RequestCpus == 2'
    eventually prints 2 count_running 'RequestCpus == 1'
}

@test "shadow mode reports on a stock pool, and sends it only commands that read" {
    local daemon
    htcondor_init 'HTCONDOR_PROTOCOL = false' 'HTCONDOR_SHADOW_POOL = 127.0.0.1:9620' \
        'HTCONDOR_SHADOW_INTERVAL = 1' 'SEC_PASSWORD_DIRECTORY = /no/such' \
        'SEC_TOKEN_SYSTEM_DIRECTORY = /no/such' "${GROUPS_OF_3_AND_1[@]}"
    # Its own negotiator matches nothing, so that there is something to report.
    htcondor_start 'DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD' \
        'COLLECTOR_HOST = 127.0.0.1:9620' 'NEGOTIATOR_SLOT_CONSTRAINT = false' \
        {COLLECTOR,NEGOTIATOR,SCHEDD,STARTD}'_DEBUG = D_COMMAND:2 D_ALWAYS:2' 'MAX_DEFAULT_LOG = 100 Mb'
    submit_for_both_groups
    eventually condor_userprio -setfactor cms.daemon@pool.test 77
    allotd_start
    eventually prints '10 4' allot shadow -constraint 'MyType == "ShadowPool"' -af IdleJobs Matches
    same "$(allot shadow -constraint 'Reason != ""' -af AccountingGroup Matches | xargs)" 'atlas 3 cms 1'
    contains "$(allot shadow)" '4 matches on 4 cores'
    same "$(allot shadow -matches | grep -c slot1@)" 4
    same "$(allot shadow -jobs -af ClusterId | wc -l)" 10
    contains "$(allot why 2.4)" quota
    contains "$(allot userprio -allusers -af Name PriorityFactor)" 'cms.daemon@pool.test 77'
    same "$(count_running)" 0

    # The daemons' own logs, in which allotd is the only peer without a name.
    for daemon in Collector Negotiator Sched Start; do
        sed -n 's/.*Calling HandleReq .* for command \([0-9]*\) (.*) from unauthenticated@.*/\1/p' \
            "$CONDOR/log/${daemon}Log"
    done | sort -nu >"$POOL/commands"
    # The queries for startds, schedds and negotiators, GET_PRIORITY, and QUERY_JOB_ADS.
    same "$(xargs <"$POOL/commands")" '5 6 50 451 516'
    run ! grep -h 'PERMISSION DENIED' "$CONDOR"/log/*Log
}
