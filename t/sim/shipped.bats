#!/usr/bin/env bats
# The policies and scenarios in etc/.
load ../lib/common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

@test "every policy passes the lint, and runs in the simulator" {
    printf '%s\n' 'SIM_DURATION = 1h' 'SIM_NODE_TYPES = wn' 'SIM_WORKLOADS = a' >base.conf
    for policy in "$SOURCE"/etc/policies/*.conf; do
        run -0 allot config -config "$policy" -check
        lacks "$output" 'warning:'
        allot sim base.conf -policy "$policy" -json | jq -e '.[0].capacity_core_hours == 16'
    done
}

@test "every scenario runs under its own policies" {
    for scenario in "$SOURCE"/etc/scenarios/*.conf; do
        policies=$(allot config -config "$scenario" SIM_POLICIES | sed "s|[^ ]\+|${scenario%/*}/&|g")
        printf '%s\n' "include : $scenario" "SIM_POLICIES = $policies" 'SIM_WARMUP = 0s' \
            'SIM_DURATION = 10m' >short.conf
        allot sim short.conf -json | jq -e 'length > 1 and all(.allocated > 0)'
    done
}

@test "GridKa's tags make limits on a VO and on a size of job" {
    printf '%s\n' "include : $SOURCE/etc/policies/concurrency-limits.conf" 'SIM_DURATION = 10m' \
        'SIM_NODE_TYPES = wn' 'SIM_NODES_wn_CPUS = 64' 'SIM_WORKLOADS = a b' \
        'SIM_JOBS_a_GROUP = atlas.prod' 'SIM_JOBS_a_CPUS = 8' 'SIM_JOBS_b_GROUP = cms' \
        'vo.atlas_LIMIT = 30' 'slots.sc_LIMIT = 8' 'SUBMIT_REQUIREMENT_NAMES = never' \
        'SUBMIT_REQUIREMENT_never = false' >tags.conf
    same "$(allot sim tags.conf -json | jq '.[0].allocated')" 0.5
}
