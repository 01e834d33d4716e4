#!/usr/bin/env bats
# HTCondor's own master, schedd and startd: with allotd as their central manager, and beside it.
load ../lib/common
load ../lib/pool
load ../lib/htcondor

GROUPS_OF_3_AND_1=('GROUP_NAMES = atlas, cms' 'GROUP_QUOTA_atlas = 3' 'GROUP_QUOTA_cms = 1')

setup() { needs_htcondor_daemons; }
teardown() { htcondor_stop; }

running_by_group() {
    echo "$(count_running 'AcctGroup == "atlas"') $(count_running 'AcctGroup == "cms"')"
}

submit_for_both_groups() {
    submit_sleepers 5 'accounting_group = atlas'
    submit_sleepers 5 'accounting_group = cms'
}

@test "two groups run under their quotas, also after allotd is killed" {
    htcondor_init "${GROUPS_OF_3_AND_1[@]}"
    allotd_start
    htcondor_start 4 'UPDATE_INTERVAL = 5' 'SCHEDD_INTERVAL = 5'
    submit_for_both_groups
    eventually prints '3 1' running_by_group
    analysis_names_quota() { at_schedd condor_q -better-analyze 2.1 | grep 'quota of cms'; }
    eventually analysis_names_quota

    allotd_kill
    allotd_start
    eventually prints 4 count_ads -constraint DynamicSlot
    eventually prints 1 count_ads -schedd
    at_schedd condor_rm -all
    submit_for_both_groups
    eventually prints '3 1' running_by_group
    same "$(count_running 'ClusterId > 2')" 4
    same "$(logged allotd 'session that is unknown')" 0
}

@test "defrag drains a machine for a wide job, but only where DAEMON_LIST has it" {
    htcondor_init 'DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR' 'DEFRAG_INTERVAL = 1' \
        'DEFRAG_DRAINING_MACHINES_PER_HOUR = 3600' 'DEFRAG_MAX_WHOLE_MACHINES = 1' \
        'DEFRAG_MAX_CONCURRENT_DRAINING = 1' 'NEGOTIATOR_HOLD_ROOM = false' \
        'DEFRAG_WHOLE_MACHINE_EXPR = Cpus == 4 || NumDynamicSlots == 1'
    allotd_start
    htcondor_start 4
    submit_sleepers 4
    eventually prints 4 count_running
    submit_sleepers 1 'request_cpus = 4' 'priority = 5'
    eventually prints 1 count_ads -submitters -constraint 'IdleJobs == 1'
    eventually prints 4 of_machine NumDynamicSlots
    sleep 3 # three polls of defrag, in which nothing must happen
    same "$(logged allotd 'draining slot')" 0

    pool_config 'DAEMON_LIST = MASTER DEFRAG'
    allot reconfig
    eventually prints 1 count_running 'RequestCpus == 4'
    grep -i 'drain.*Defrag' "$CONDOR/hosts/wn1/log/StartLog"
}

@test "allot why finds any job of a schedd" {
    htcondor_init 'GROUP_NAMES = cms' 'GROUP_QUOTA_cms = 1'
    allotd_start
    htcondor_start 4
    submit_sleepers 3 'accounting_group = cms'
    submit_sleepers 3 'accounting_group = cms'
    submit_sleepers 1 'hold = true'
    eventually prints 1 count_running
    says() { allot why "$1" | grep -F "$2"; }
    eventually says 2.2 'quota of cms'
    says 2.2 'ap1.pool.test#2.2, in cycle'
    says daemon@ap1.pool.test#2 'quota of cms'
    eventually says 1.0 'is running: on slot1_1@wn1'
    says 3.0 'is held: submitted on hold'
    run -1 allot why 2.3
}

@test "condor_drain and allot drain both drain the startd, and both cancel" {
    local machine
    htcondor_init
    allotd_start
    htcondor_start 4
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
    htcondor_start 4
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
        'SEC_TOKEN_SYSTEM_DIRECTORY = /no/such' 'SEC_CLIENT_AUTHENTICATION_METHODS = IDTOKENS, ANONYMOUS' \
        "${GROUPS_OF_3_AND_1[@]}"
    # Its own negotiator matches nothing, so that there is something to report.
    htcondor_config 'COLLECTOR_HOST = 127.0.0.1:9620'
    htcondor_host ap1 'COLLECTOR NEGOTIATOR SCHEDD STARTD' 'NUM_CPUS = 4' 'MEMORY = 4096' 'ALLOW_WRITE = *' \
        'NEGOTIATOR_SLOT_CONSTRAINT = false' 'UPDATE_INTERVAL = 5' 'SCHEDD_INTERVAL = 5' \
        {COLLECTOR,NEGOTIATOR,SCHEDD,STARTD}'_DEBUG = D_COMMAND:2 D_ALWAYS:2' 'MAX_DEFAULT_LOG = 100 Mb'
    await_daemons 1 1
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
        sed -n 's/.*Calling HandleReq .* for command \([0-9]*\) (.*) from \(unauthenticated\|CONDOR_ANONYMOUS\).*/\1/p' \
            "$CONDOR/hosts/ap1/log/${daemon}Log"
    done | sort -nu >"$POOL/commands"
    # The queries for startds, schedds and negotiators, GET_PRIORITY, and QUERY_JOB_ADS.
    same "$(xargs <"$POOL/commands")" '5 6 50 451 516'
    run ! grep -h 'PERMISSION DENIED' "$CONDOR"/hosts/ap1/log/*Log
}
