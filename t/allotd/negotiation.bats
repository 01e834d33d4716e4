#!/usr/bin/env bats
# Cycles in a live pool, with real nodes and jobs.
load helpers

# big_node NAME CORES [CONFIG_LINE]...
big_node() {
    node_start "$1" "NUM_CPUS = $2" 'MEMORY = 1000000' 'DISK = 100000000' "${@:3}"
}

# cores_by ATTRIBUTE: the claimed cores for each of its values.
cores_by() {
    allot status -constraint 'State == "Claimed"' -af "$1" Cpus |
        awk '{ sub(/\.[a-z]*@.*/, "", $1); cores[$1] += $2 } END { for (key in cores) print key, cores[key] }' |
        sort | xargs
}

running() {
    allot q -constraint 'JobStatus == 2' -af ClusterId | wc -l
}

@test "BNL's tree gives 1600 + 400, and never 1500 + 700" {
    pool_start 'GROUP_NAMES = analysis, analysis.short, analysis.long' 'GROUP_QUOTA_analysis = 2000' \
        'GROUP_QUOTA_analysis.'{short,long}' = 1000' 'GROUP_ACCEPT_SURPLUS_analysis = false' \
        'GROUP_ACCEPT_SURPLUS_analysis.'{short,long}' = true'
    big_node wn1 4000
    submit 4 'request_cpus = 100' 'accounting_group = analysis.long'
    submit 20 'request_cpus = 100' 'accounting_group = analysis.short'
    eventually prints 'analysis.long 400 analysis.short 1600' cores_by AccountingGroup
    submit 3 'request_cpus = 100' 'accounting_group = analysis.long'
    after_a_cycle
    same "$(logged allotd 'matched job')" 20
}

@test "the 8-core rule keeps a 1-core job off a slot with 7 free cores" {
    pool_start
    # shellcheck disable=SC2016
    big_node wn1 15 'START = $(START) && (My.Cpus >= 8 || PartitionableSlot != True)'
    submit 1 'request_cpus = 8'
    eventually prints 1 running
    submit 1
    after_a_cycle
    same "$(logged allotd 'matched job')" 1
    allot rm 1
    eventually prints 'wn1 1' cores_by Machine
}

@test "the Longitude rank fills the pool from both ends" {
    pool_start 'NEGOTIATOR_PRE_JOB_RANK = RequestCpus == 1 ? Longitude : -Longitude'
    for i in 1 2 3; do big_node "wn$i" 16 "Longitude = $i" 'STARTD_ATTRS = Longitude'; done
    submit 3
    submit 2 'request_cpus = 8'
    eventually prints 'wn1 16 wn3 3' cores_by Machine
    has_logged allotd 'matched job 2.1 of .*@pool.test to slot1@wn1, weight 8'
    has_logged allotd 'cycle [0-9]+: matches [1-9]'
}

@test "a pause lasts across a restart, and a reconfig changes a limit" {
    pool_start 'DB_LIMIT = 1' 'GROUP_NAMES = a' 'GROUP_QUOTA_a = 8'
    big_node wn1 8
    run -1 allot pause nobody
    allot pause a
    submit 3 'concurrency_limits = db' 'accounting_group = a'
    allotd_kill
    allotd_start
    after_a_cycle
    same "$(logged allotd 'matched job')" 0
    allot resume a
    eventually prints 1 running
    pool_config 'DB_LIMIT = 2'
    allot reconfig
    eventually prints 2 running
}

@test "after kill -9 no limit is passed while half the nodes are late, and jobs run on" {
    pool_start 'DB_LIMIT = 4' 'NEGOTIATOR_RESTART_WAIT = 600'
    big_node late 4
    submit 8 'concurrency_limits = db'
    eventually prints 4 running
    big_node early 4
    after_a_cycle
    kill -STOP "$(pool_pid late)"
    allotd_kill
    allotd_start
    has_logged allotd 'waiting for 2 of its machines'
    eventually node_has_settled early
    same "$(negotiator NegotiationCycles)" undefined
    pool_config 'NEGOTIATOR_RESTART_WAIT = 0'
    after_a_cycle
    has_logged allotd 'no longer waiting for 1 machines, such as late'
    kill -CONT "$(pool_pid late)"
    eventually prints 'late 4' cores_by Machine
    after_a_cycle
    same "$(logged allotd 'matched job')" 4
}

@test "a restart waits neither for a node that has left nor for ads sent by hand" {
    pool_start 'NEGOTIATOR_RESTART_WAIT = 600'
    slot s1 dumped | allot advertise -
    big_node wn1 1
    node_stop wn1
    eventually prints s1 slot_names
    allotd_stop
    allotd_start
    eventually cycles_exceed 0
}

@test "a list of machines of version 1 is taken up" {
    pool_init 'NEGOTIATOR_RESTART_WAIT = 600'
    mkdir -p "$POOL/state"
    sqlite3 "$POOL/state/machines.db" <"$BATS_TEST_DIRNAME/machines-v1.sql"
    allotd_start
    big_node wn2 1
    submit 1
    run -1 allot why 1.0
    big_node wn1 1
    eventually prints 1 running
}

@test "an offer that no ad shows is not made twice, until it times out" {
    pool_start
    ad=$(slot slot1@wn1 wn1 'AllotVersion = "1"' 'State = "Unclaimed"' 'Activity = "Idle"' 'Cpus = 1' \
        'Memory = 999' 'Disk = 999999' 'Requirements = true' 'Start = true')
    pool_spawn wn1 "$STRANGER" "$(certificate_of node wn1)" mute_node "$ad"
    eventually has_logged wn1 advertised
    submit 2 '+Requirements = true'
    eventually has_logged wn1 claim-offer
    after_a_cycle
    same "$(logged allotd 'matched job')" 1
    pool_config 'OFFER_TIMEOUT = 1'
    allot reconfig
    eventually has_logged allotd 'the offer of slot1@wn1 to job 1.0 has timed out'
}

@test "cycles come by the interval, no sooner than the delays allow, and are described" {
    pool_start 'NEGOTIATOR_INTERVAL = 1'
    eventually cycles_exceed 1
    same "$(negotiator LastNegotiationCycleMatches0 'LastNegotiationCycleDuration1 >= 0' HeldCpus)" '0 true 0.0'
    for knob in NEGOTIATOR_MIN_INTERVAL NEGOTIATOR_CYCLE_DELAY; do
        pool_config "$knob = 9999"
        allot reconfig
        before=$(negotiator NegotiationCycles)
        slot "$knob" m | allot advertise -
        allot reconfig
        same "$(negotiator NegotiationCycles)" "$before"
        pool_config "$knob = 0"
        allot reconfig
        eventually cycles_exceed "$before"
    done
}

@test "a backup is restored on a standby, and the node moves there with its job running" {
    pool_start
    big_node wn1 1 "COLLECTOR_HOST = 127.0.0.1:$POOL_PORT 127.0.0.2:$POOL_PORT"
    allot cert renew manager "$(allot cert list | awk '$1 == "manager" { print $2 }')" -host 127.0.0.2
    submit 2
    eventually prints 1 running
    claim=$(allot status -constraint 'State == "Claimed"' -af PublicClaimId)
    allot backup "$POOL/copy"
    same "$(cd "$POOL/copy" && ls -- *.db)" "$(cd "$POOL/state" && ls -- *.db)"
    run -1 allot backup "$POOL/copy"
    allotd_kill
    rm -r "$POOL/state"
    pool_config "STATE_DIR = $POOL/copy" 'NETWORK_INTERFACE = 127.0.0.2' 'CONDOR_HOST = 127.0.0.2'
    allotd_start
    eventually prints "$claim" allot status -constraint 'State == "Claimed"' -af PublicClaimId
    after_a_cycle
    same "$(allot q -af JobStatus NumJobStarts | xargs)" '2 1 1 0'
    allot rm 1.0
    eventually has_logged allotd 'matched job 1.1'
}

@test "a backup that fails leaves nothing behind" {
    pool_start
    echo 'not a database, but long enough to be taken for one' >"$POOL/state/other.db"
    mkdir "$POOL/backups"
    run -1 allot backup "$POOL/backups/copy"
    contains "$output" other.db
    same "$(ls -A "$POOL/backups")" ''
    [ ! -e "$POOL/state/backup.tmp" ]
}

@test "steps of the clock both ways expire no ad and stop no cycle" {
    pool_init
    clock_prepare
    allotd_start "${SHIFTED[@]}"
    big_node wn1 4
    slot s1 dumped | allot advertise -
    jobs=0
    for step in +86400 -86400 +0; do
        clock_shift $step
        submit 1
        eventually prints $((++jobs)) running
        same "$(negotiator "(MyCurrentTime - $(date +%s) - ($step)) / 3600")" 0
    done
    contains "$(slot_names)" s1
    same "$(logged allotd 'matched job')" 3
}

@test "a node that loses its manager for a while comes back with its job" {
    pool_start
    big_node wn1 1 'PEER_TIMEOUT = 2'
    submit 2
    eventually prints 1 running
    kill -STOP "$(pool_pid allotd)"
    eventually has_logged wn1 'cannot connect to .* timed out'
    node_config wn1 'PEER_TIMEOUT = 60'
    kill -HUP "$(pool_pid wn1)"
    kill -CONT "$(pool_pid allotd)"
    eventually has_logged allotd 'node wn1 connected' 2
    eventually node_has_settled wn1
    after_a_cycle
    same "$(allot q -af JobStatus | xargs) $(logged allotd 'matched job')" '2 1 1'
}

@test "a change in a slot that may let a job run starts a cycle" {
    pool_start 'NEGOTIATOR_INTERVAL = 9999'
    slot s1 m 'RetirementTimeRemaining = 9' | allot advertise -
    after_a_cycle
    for change in 'Cpus = 2' 'Start = Healthy' 'PolicyEdition = 2' 'RetirementTimeRemaining = 0'; do
        before=$(negotiator NegotiationCycles)
        slot s1 m "$change" | allot advertise -merge -
        eventually cycles_exceed "$before"
    done
}
