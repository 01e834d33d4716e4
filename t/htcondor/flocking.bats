#!/usr/bin/env bats
# A stock schedd that flocks from one allotd's pool to another's.
load ../lib/common
load ../lib/pool
load ../lib/htcondor

setup() { needs_htcondor_daemons; }

teardown() {
    POOL=${AWAY:-} pool_stop
    htcondor_stop
}

# Starts a second allotd with the first one's config, and sets AWAY and AWAY_HOST.
start_other_pool() {
    local home=$POOL
    local -x POOL POOL_PORT ALLOT_CONFIG
    mkdir "$BATS_TEST_TMPDIR/away"
    POOL_PARENT=$BATS_TEST_TMPDIR/away pool_init "$(cat "$home/conf.d/50-test.conf")" "$@"
    allotd_start
    AWAY=$POOL AWAY_HOST=127.0.0.1:$POOL_PORT
}

away() { ALLOT_CONFIG=$AWAY/allot.conf "$@"; }

@test "jobs flock only once their own pool is full, and the other pool's limits hold" {
    htcondor_init
    start_other_pool 'ACCOUNTANT_LOCAL_DOMAIN = away.test' 'REMOTE_PRIO_FACTOR = 5000'
    allotd_start
    # As a foreign schedd would, it takes no credential of a negotiator's but its own capability.
    schedd_spawn ap1 "FLOCK_TO = $AWAY_HOST" 'SEC_NEGOTIATOR_AUTHENTICATION_METHODS = KERBEROS'
    startd_spawn wn1 1
    startd_spawn wn2 4 "COLLECTOR_HOST = $AWAY_HOST"
    await_daemons 1 1
    eventually prints 1 count_ads -pool "$AWAY_HOST"
    away allot userprio -setceiling daemon@pool.test 2

    submit_sleepers 1
    eventually prints 1 count_running 'RemotePool =?= undefined'
    same "$(count_ads -pool "$AWAY_HOST" -submitters)" 0

    submit_sleepers 4
    eventually prints 2 count_running "RemotePool == \"$AWAY_HOST\""
    eventually prints 'daemon@pool.test 5000.0 2.0' away allot userprio \
        -constraint 'WeightedResourcesUsed > 0 && !IsAccountingGroup' -af Name PriorityFactor WeightedResourcesUsed
    names_ceiling() { away allot why 2.3 | grep ceiling; }
    eventually names_ceiling
    same "$(count_running)" 3
}
