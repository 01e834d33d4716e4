#!/usr/bin/env bats
load ../lib/common
load ../lib/pool
load predicts

teardown() { pool_stop; }

live_submit() { allot submit "$1"; }

live_jobs() {
    allot q -af "${JOB_FIELDS[@]}"
    allot history -af "${JOB_FIELDS[@]}"
}

@test "the simulator predicts a pool of Allot's nodes" {
    cd "$BATS_TEST_TMPDIR"
    pool_start "${POLICY[@]}"
    node_start wn1 'NUM_CPUS = 16' 'MEMORY = 100000' 'ASSIGN_CPU_AFFINITY = false'
    run_live
    simulate
    assert_prediction
}
