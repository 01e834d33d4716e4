#!/usr/bin/env bats
# `./dev soak`: jobs, nodes, names and readers come and go for $ALLOT_SOAK_S seconds.
# shellcheck disable=SC2016 # macros of the config and the submit language
load helpers

# Each round is a node with a new name, a submitter with a new name, and every kind of reader.
round() {
    local node=wn$1
    worker "$node"
    submit 'executable = brief' 'arguments = 1' "accounting_group = g$(($1 % 2))" \
        "accounting_group_user = u$(($1 % 50))" "+Round$1 = $1" 'output = out.$(Process)' 'queue 12'
    submit 'executable = brief' 'arguments = 1' 'request_cpus = 4' 'accounting_group = g0' 'log = job.log'
    allot why g1
    for path in '' metrics api/v1/nodes; do
        curl --silent --fail --noproxy '*' "http://127.0.0.2:$POOL_PORT/$path"
    done
    sleep 2
    if (($1 % 2)); then node_stop "$node"; else node_kill "$node"; fi
    (($1 % 10)) || allot reconfig
    eventually drained
    allot usage
}

# footprint NAME: its resident kilobytes, and its descriptors.
footprint() {
    local proc
    proc=/proc/$(pool_pid "$1")
    echo "$(awk '/^VmRSS/ { print $2 }' "$proc/status") $(find "$proc/fd" -mindepth 1 | wc -l)"
}

@test "memory and descriptors stay flat" {
    local seconds=${ALLOT_SOAK_S:-3600} rounds=0 samples=() middle last
    pool_start 'GROUP_NAMES = g0 g1' 'GROUP_QUOTA_DYNAMIC_g'{0,1}' = 0.5' 'GROUP_ACCEPT_SURPLUS = true' \
        'HTTP_PORT = $(COLLECTOR_PORT)' 'HTTP_ADDRESS = 127.0.0.2' 'JOB_DEFAULT_LEASE_DURATION = 2' \
        'PEER_TIMEOUT = 5' 'CLASSAD_LIFETIME = 20' 'MAX_HISTORY_JOBS = 500' 'SPOOL_LIFETIME = 60'
    worker steady 'UPDATE_INTERVAL = 5' 'NUM_CPUS = 8'
    script brief 'sleep $1; echo done'
    SECONDS=0
    while ((${#samples[@]} < 12)); do
        round $((++rounds)) >/dev/null
        ((SECONDS >= (${#samples[@]} + 1) * seconds / 12)) || continue
        samples+=("$(footprint allotd) $(footprint steady)")
        echo "# $SECONDS s, $((rounds * 13)) jobs: KB and descriptors of allotd and a node: ${samples[-1]}" >&3
    done
    read -ra middle <<<"${samples[5]}"
    read -ra last <<<"${samples[11]}"
    ((last[0] <= middle[0] * 110 / 100 && last[2] <= middle[2] * 110 / 100))
    ((last[1] <= middle[1] + 2 && last[3] <= middle[3] + 2))
}
