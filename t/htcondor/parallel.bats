#!/usr/bin/env bats
# The parallel universe: a stock schedd's dedicated scheduler gathers slots from allotd.
load ../lib/common
load ../lib/pool
load ../lib/htcondor

setup() { needs_htcondor_daemons; }
teardown() { htcondor_stop; }

@test "a parallel job gets its nodes from two startds, and evicts a job that they rank lower" {
    local scheduler=DedicatedScheduler@daemon@ap1.pool.test
    local dedicated=("DedicatedScheduler = \"$scheduler\"" 'STARTD_ATTRS = DedicatedScheduler'
        "RANK = Scheduler =?= \"$scheduler\"")
    htcondor_init 'NEGOTIATOR_CONSIDER_PREEMPTION = true'
    allotd_start
    schedd_spawn ap1
    startd_spawn wn1 1 "${dedicated[@]}" 'use feature : StaticSlots'
    await_daemons 1 1
    submit_sleepers 1 'requirements = Machine == "wn1.pool.test"'
    eventually prints 1 count_running
    startd_spawn wn2 3 "${dedicated[@]}"
    await_daemons 2 1
    allot pause
    submit_sleepers 1 'universe = parallel' 'machine_count = 4'
    says_why() { allot why 2.0 | grep -F "$scheduler"; }
    eventually says_why
    allot resume
    eventually prints 4 count_ads -constraint 'Activity == "Busy" && JobUniverse == 11'
    same "$(count_running 'JobUniverse == 11') $(count_running 'JobUniverse == 5')" '1 0'
    same "$(logged allotd fence)" 0
}
