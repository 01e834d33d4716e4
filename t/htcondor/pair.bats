#!/usr/bin/env bats
# HTCondor's daemons and tools with two managers. ALLOT_KILLS and ALLOT_JOBS make the first a benchmark.
load ../lib/common
load ../lib/pool
load ../lib/htcondor
load ../lib/pair

setup() {
    needs_htcondor_daemons
    needs_etcd
    htcondor_init 'HTCONDOR_FETCH_INTERVAL = 20'
}

teardown() {
    local status=0
    pair_stop || status=1
    htcondor_stop && return $status
}

milliseconds() { echo $((${EPOCHREALTIME//[.,]/} / 1000)); }
# Sets `leader`, once the other is ready. A loaded machine may have made the lead change.
find_leader() {
    case $(managers) in
    'leader standby') leader=1 ;;
    'standby leader') leader=2 ;;
    *) false ;;
    esac
}

condor_status_has_leader() {
    same "$(condor_status "$@" -negotiator -af Name)" "$(allot managers -constraint HadIsActive -af Name | grep .)"
}

@test "after kill -9 of the leader, a stock schedd gets matches from the standby" {
    local round leader matches began
    local members=1 lease_s=3
    [ -z "${ALLOT_KILLS:-}" ] || members=3 lease_s=5
    pair_config "$members" "ETCD_LEASE_DURATION = $lease_s"
    # A manager that restarts has the ads again after these intervals. Each job needs a match.
    htcondor_config "COLLECTOR_HOST = $PAIR_HOSTS" {,MASTER_}'UPDATE_INTERVAL = 5' 'SCHEDD_INTERVAL = 10' \
        'CLAIM_WORKLIFE = 0' 'MAX_JOBS_PER_'{SUBMISSION,OWNER}' = 1000000'
    etcd_start "$members"
    manager_start 1
    manager_start 2
    htcondor_start 4
    submit_sleepers "${ALLOT_JOBS:-100}" 'arguments = 1'
    eventually grep 'matched job' "$POOL"/cm?.log
    eventually find_leader
    has_logged "cm$((3 - leader))" 'manager leads, in' || same "$(logged "cm$((3 - leader))" 'matched job')" 0
    eventually condor_status_has_leader -pool "127.0.0.1:970$((3 - leader))"
    # The standby hangs up on a query of Accounting ads, and the tool goes on to the leader.
    _CONDOR_HAD_USE_PRIMARY=true _CONDOR_COLLECTOR_HOST="127.0.0.1:970$((3 - leader)) 127.0.0.1:970$leader" \
        eventually bash -c 'condor_userprio -allusers | grep @pool.test'
    for ((round = 0; round < ${ALLOT_KILLS:-1}; round++)); do
        ((round == 0)) || manager_start $((3 - leader))
        eventually find_leader
        matches=$(logged "cm$((3 - leader))" 'matched job')
        began=$(milliseconds)
        pool_end "cm$leader" KILL
        leader=$((3 - leader))
        eventually has_logged "cm$leader" 'matched job' $((matches + 1))
        echo "# the next match came after $(($(milliseconds) - began)) ms" >&3
    done
    eventually condor_status_has_leader
    ((${ALLOT_JOBS:-0} == 0)) || echo "# $(condor_status -schedd -af TotalIdleJobs) jobs are idle" >&3
}

@test "two negotiators beside a stock collector share a ledger, and only the leader's ad is there" {
    local n
    etcd_start 1
    htcondor_host cm COLLECTOR
    for n in 1 2; do
        mkdir -p "$POOL/site$n/spool"
        printf '%s\n' "include : $CONDOR_CONFIG" 'ALLOTD_ROLE = negotiator' "NETWORK_HOSTNAME = cm$n.pool.test" \
            "LOCAL_DIR = $POOL/site$n" "ALLOTD_LOG = $POOL/cm$n.log" 'ETCD_ENDPOINTS = http://127.0.0.1:2371' \
            'ETCD_LEASE_DURATION = 60' 'HTCONDOR_POLL_INTERVAL = 1' >"$POOL/site$n/config"
    done
    at() { ALLOT_CONFIG=$POOL/site$1/config "${@:2}"; }
    negotiators() { condor_status -negotiator -af Name | xargs; }
    eventually condor_status -collector
    at 1 pool_spawn cm1 allotd
    eventually prints cm1.pool.test negotiators
    at 2 pool_spawn cm2 allotd
    at 1 allot userprio -setfactor ann@pool.test 77
    eventually prints 'leader standby' at 1 managers
    eventually prints 2 bash -c "condor_status -any -constraint 'MyType == \"HAD\"' -af Name | wc -l"
    same "$(at 1 allot handover)" 'cm2.pool.test leads, in epoch 2.'
    eventually prints cm2.pool.test negotiators
    contains "$(at 2 allot userprio -allusers -af Name PriorityFactor)" 'ann@pool.test 77'
}
