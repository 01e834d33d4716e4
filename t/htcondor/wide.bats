#!/usr/bin/env bats
# Held room on full, unchanged startds.
load ../lib/common
load ../lib/pool
load ../lib/htcondor

setup() { needs_htcondor_daemons; }
teardown() { htcondor_stop; }

@test "room fills as jobs end, until a group of wide jobs has its whole share" {
    htcondor_init 'GROUP_NAMES = sc mc' 'GROUP_QUOTA_DYNAMIC_sc = 0.5' 'GROUP_QUOTA_DYNAMIC_mc = 0.5' \
        'GROUP_ACCEPT_SURPLUS = true' 'NEGOTIATOR_HOLD_ROOM = true'
    allotd_start
    schedd_spawn ap1
    CREDENTIAL=holding_a_token schedd_spawn ap2
    startd_spawn wn1 8
    CREDENTIAL=holding_the_key startd_spawn wn2 8
    await_daemons 2 2
    # shellcheck disable=SC2016
    submit_sleepers 400 'accounting_group = sc' 'arguments = $RANDOM_INTEGER(5,12)'
    eventually prints 16 count_ads -constraint DynamicSlot
    SCHEDD=ap2 submit_sleepers 9 'accounting_group = mc' 'request_cpus = 4'
    SCHEDD=ap2 PATIENCE=150 eventually prints 2 count_running
    eventually prints 8 count_ads -constraint 'DynamicSlot && Cpus == 1'
    is_put_back() { ! of_machine AllotNoReuseUntil | grep '^[1-9]'; }
    eventually is_put_back
    same "$(SCHEDD=ap2 count_running)" 2
    same "$(at_schedd condor_q -allusers -constraint 'LastVacateTime > 0 && NumJobStarts > 0' -af ProcId)" ''
    same "$(logged allotd 'cannot set CLAIM_WORKLIFE|does not obey')" 0
}
