#!/usr/bin/env bats
# The simulator's model of HTCondor's schedd and startds.
load ../lib/common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    # One 16-core startd, and delays that are easy to add up.
    printf '%s\n' 'SIM_DAEMONS = htcondor' 'SIM_TRACE = work.swf' 'SIM_NODE_TYPES = wn' 'SIM_CLAIM_DELAY = 1' \
        'SIM_UPDATE_DELAY = 2' 'SIM_JOB_OVERHEAD = 0' >base.conf
}

# jobs_of GROUP COUNT CORES SECONDS [SUBMITTED]: adds to the trace.
jobs_of() {
    for _ in $(seq "$2"); do
        echo "1 ${5:-0} 0 $4 $3 -1 -1 $3 -1 -1 1 $1 $1 -1 -1 -1 -1 -1"
    done >>work.swf
}

# starts GROUP [CONFIG_LINE]...: as COUNT@SECOND, in order.
starts() {
    printf '%s\n' "${@:2}" >policy.conf
    allot sim base.conf -policy policy.conf -matches matches >/dev/null
    awk -v group="g$1." 'index($5, group) == 1 { print $2 }' matches | uniq -c | awk '{ print $1 "@" $2 }' | xargs
}

HALVES=('GROUP_NAMES = g1 g2' 'GROUP_QUOTA_g1 = 8' 'GROUP_QUOTA_g2 = 8' 'GROUP_ACCEPT_SURPLUS = true')

@test "a submitter's matches go as one claim, and the next submitter's wait for a new claim id" {
    jobs_of 1 8 1 100 && jobs_of 2 8 1 100
    prints 8@1 starts 1
    prints 8@4 starts 2
    prints 8@12 starts 2 'SIM_CLAIM_DELAY = 5'
    prints 8@9 starts 2 'SIM_UPDATE_DELAY = 7'
}

@test "without leftovers, each job needs a claim id of its own" {
    jobs_of 1 3 1 100
    prints '1@1 1@4 1@7' starts 1 'CLAIM_PARTITIONABLE_LEFTOVERS = false'
    prints '1@1 1@4 1@7' starts 1 'JOB_TRANSFORM_NAMES = db' 'JOB_TRANSFORM_db = SET ConcurrencyLimits "db"'
}

@test "a hard quota holds only behind the fence" {
    jobs_of 1 16 1 100
    local quota=('GROUP_NAMES = g1' 'GROUP_QUOTA_g1 = 4')
    prints '4@1 4@101 4@201 4@301' starts 1 "${quota[@]}"
    prints 16@1 starts 1 "${quota[@]}" 'HTCONDOR_ENFORCE_MATCHES = false'
}

@test "a claim is reused for its worklife, and a job holds it a little longer than it runs" {
    jobs_of 1 4 16 100
    prints '1@1 1@101 1@201 1@301' starts 1
    prints '1@1 1@101 1@204 1@304' starts 1 'CLAIM_WORKLIFE = 150'
    prints '1@1 1@104 1@207 1@310' starts 1 'CLAIM_WORKLIFE = 0'
    prints '1@1 1@106 1@211 1@316' starts 1 'SIM_JOB_OVERHEAD = 5'
}

@test "a claim is not reused for a job that it is too small for, or for another submitter's" {
    jobs_of 1 2 8 100 && jobs_of 1 1 16 100 50 && jobs_of 2 1 8 100 150
    prints '2@1 1@104' starts 1
    prints 1@207 starts 2
}

@test "a group that is owed gets its share as jobs end behind the fence, and else as claims end" {
    jobs_of 1 400 1 100 && jobs_of 2 1 8 100 50
    local fenced free
    fenced=$(starts 2 "${HALVES[@]}" 'NEGOTIATOR_HOLD_ROOM = true')
    free=$(starts 2 "${HALVES[@]}" 'NEGOTIATOR_HOLD_ROOM = true' 'HTCONDOR_ENFORCE_MATCHES = false')
    ((${fenced#1@} < 110 && ${free#1@} > 1200))
}

@test "the manager learns of new jobs when it next may fetch them" {
    jobs_of 1 1 1 100 && jobs_of 2 1 1 100 5
    prints 1@21 starts 2
    prints 1@51 starts 2 'HTCONDOR_FETCH_INTERVAL = 50'
    prints 1@6 starts 2 'HTCONDOR_FETCH_INTERVAL = 0'
}

@test "a draining startd reuses no claim" {
    jobs_of 1 3 16 100
    local leaves=('SIM_NODES_wn_UNTIL = 150s' 'MaxJobRetirementTime = 1000' 'SIM_DURATION = 10m')
    prints '1@1 1@101' starts 1 "${leaves[@]}"
}

@test "a job whose offer times out is matched again" {
    jobs_of 1 8 1 100 && jobs_of 2 8 1 100
    prints 8@12 starts 2 'SIM_UPDATE_DELAY = 10' 'OFFER_TIMEOUT = 8'
}
