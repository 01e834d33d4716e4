#!/usr/bin/env bats
load ../lib/common
load ../lib/pool
load ../lib/htcondor
load predicts

setup() { needs_htcondor_daemons; }
teardown() { htcondor_stop; }

live_submit() { at_schedd condor_submit -append 'leave_in_queue = true' "$1"; }
live_jobs() { at_schedd condor_q -allusers -af "${JOB_FIELDS[@]}"; }

@test "the simulator predicts a pool of HTCondor's daemons at their defaults" {
    cd "$BATS_TEST_TMPDIR"
    FETCH_INTERVAL=20 htcondor_init "${POLICY[@]}"
    allotd_start
    htcondor_start 16
    run_live
    simulate 'SIM_DAEMONS = htcondor'
    assert_prediction
}
