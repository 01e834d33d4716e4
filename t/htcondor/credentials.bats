#!/usr/bin/env bats
# Daemons with one kind of credential.
load ../lib/common
load ../lib/pool
load ../lib/htcondor

setup() { needs_htcondor_daemons; }
teardown() { htcondor_stop; }

@test "a startd that holds only the signing key is heard after its one-minute token has run out" {
    local first
    htcondor_init
    allotd_start
    CREDENTIAL=holding_the_key startd_spawn wn1 1 'UPDATE_INTERVAL = 2'
    await_daemons 1 0
    first=$(of_machine LastHeardFrom)
    PATIENCE=120 eventually prints true of_machine "LastHeardFrom > $first + 66"
    same "$(logged allotd 'expired|refused')" 0
}
