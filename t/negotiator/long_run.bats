#!/usr/bin/env bats
# What takes many cycles to show, in the simulator: fairness, pledges and the multicore policies.
load ../lib/common

# Two groups with equal quotas and endless demand, on eight 16-core nodes, for 1,000 cycles.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    printf '%s\n' 'NEGOTIATOR_INTERVAL = 300' 'SIM_DURATION = 300000s' 'SIM_NODE_TYPES = wn' \
        'SIM_NODES_wn_COUNT = 8' 'GROUP_NAMES = a b' 'GROUP_QUOTA_DYNAMIC_a = 0.5' \
        'GROUP_QUOTA_DYNAMIC_b = 0.5' 'GROUP_ACCEPT_SURPLUS = true' 'SIM_WORKLOADS = a b' \
        'SIM_JOBS_a_GROUP = a' 'SIM_JOBS_b_GROUP = b' 'SIM_JOBS_a_RUN_TIME = 2h' \
        'SIM_JOBS_b_RUN_TIME = 2h' >base.conf
}

# finds JQ_CONDITION [CONFIG_LINE]...: `held(GROUP)` is its mean share of the pool.
finds() {
    printf '%s\n' "${@:2}" >policy.conf
    allot sim base.conf -policy policy.conf -json 2>/dev/null | tee result.json | jq -e \
        'def held($g): .groups[$g].mean_held / 128; def near($x): . - $x | fabs < 0.02; .[0] | '"$1" ||
        { jq -c '.[0] | del(.waits)' result.json && false; }
}

policy() {
    echo "include : $SOURCE/etc/policies/$1.conf"
}

# Group b has 8-core jobs, and comes when a has filled the pool.
WIDE=('SIM_JOBS_b_CPUS = 8' 'SIM_JOBS_b_FROM = 4h' 'SIM_WARMUP = 16h' 'SIM_DURATION = 40h')

@test "splitting a VO into four subgroups gains it nothing" {
    local split=('GROUP_NAMES = a b b.w b.x b.y b.z' 'SIM_WORKLOADS = a w x y z')
    for part in w x y z; do
        split+=("GROUP_QUOTA_DYNAMIC_b.$part = 0.25" "SIM_JOBS_${part}_GROUP = b.$part")
    done
    finds '(held("a") | near(0.5)) and (held("b") | near(0.5))' "${split[@]}"
}

@test "10-minute jobs hold their half against 48-hour jobs" {
    finds '(held("a") | near(0.5)) and (held("b") | near(0.5))' \
        'SIM_JOBS_a_RUN_TIME = 10m' 'SIM_JOBS_b_RUN_TIME = 48h'
}

@test "a group that fell short is repaid, within the bound" {
    # a takes the whole pool with 24-hour jobs an hour before b comes.
    local late=('SIM_JOBS_a_RUN_TIME = 24h' 'SIM_JOBS_a_RUN_TIME_SIGMA = 0' 'SIM_JOBS_b_FROM = 1h'
        'SIM_WARMUP = 25h' 'SIM_DURATION = 47h')
    finds 'held("b") | near(0.5)' "${late[@]}"
    finds 'held("b") | near(0.625)' "${late[@]}" 'PLEDGE_WINDOW = 86400'
    finds 'held("b") | near(0.55)' "${late[@]}" 'PLEDGE_WINDOW = 86400' 'PLEDGE_REPAYMENT_BOUND = 0.1'
}

@test "wide jobs starve with no policy, and each cure has its price" {
    finds '.groups.b.pledge_met == 0 and .allocated == 1' "${WIDE[@]}" "$(policy none)"
    finds '.groups.b.pledge_met > 0.5 and .allocated < 0.75' "${WIDE[@]}" "$(policy eight-core)"
    finds '.groups.b.pledge_met > 0.5 and .drains > 0 and .evictions == 0' "${WIDE[@]}" "$(policy defrag)"
    finds '.groups.b.pledge_met > 0.8' "${WIDE[@]}" "$(policy surplus-switch)"
    finds '.groups.b.pledge_met > 0.9 and .allocated > 0.95' "${WIDE[@]}" "$(policy reserve)"
}

@test "room is held for memory too, and never when nobody waits" {
    local hungry=('SIM_JOBS_a_MEMORY_PER_CPU = 4096' 'SIM_JOBS_b_MEMORY_PER_CPU = 16000' 'SIM_JOBS_b_CPUS = 1')
    finds '.groups.b.mean_held < 8' "${WIDE[@]}" "${hungry[@]}"
    finds '.groups.b.mean_held > 24' "${WIDE[@]}" "${hungry[@]}" "$(policy reserve)"
    finds '.allocated == 1' 'SIM_DURATION = 10h' "$(policy reserve)"
}

@test "the surplus stays open while the wide queue is nearly empty, or has only just filled" {
    local switch=("${WIDE[@]}" "$(policy surplus-switch)")
    finds '.groups.b.pledge_met == 0' "${switch[@]}" 'GROUP_DEMAND_THRESHOLD = 1000'
    finds '.groups.b.pledge_met == 0' "${switch[@]}" 'GROUP_DEMAND_HALFLIFE = 31536000'
}

@test "defrag drains at its rate, within its bounds, and only what it may" {
    local base=('SIM_DURATION = 10h' 'SIM_WORKLOADS = a' 'MAXJOBRETIREMENTTIME = 864000'
        'SIM_JOBS_a_RUN_TIME = 100h' 'SIM_JOBS_a_RUN_TIME_SIGMA = 0' 'DEFRAG_DRAINING_MACHINES_PER_HOUR = 0.5')
    finds '.drains == 4 or .drains == 5' "${base[@]}"
    finds '.drains == 0' "${base[@]}" 'DEFRAG_INTERVAL = 0'
    finds '.drains == 0' "${base[@]}" 'use ROLE : CentralManager'
    finds '.drains == 2' "${base[@]}" 'DEFRAG_MAX_CONCURRENT_DRAINING = 2'
    finds '.drains == 0' "${base[@]}" 'DEFRAG_MAX_WHOLE_MACHINES = 0'
    finds '.drains == 0' "${base[@]}" 'DEFRAG_WHOLE_MACHINE_EXPR = true'
    finds '.drains == 3' "${base[@]}" 'DEFRAG_REQUIREMENTS = NodeIndex < 3'
    finds '.drains > 3' "${base[@]}" 'DEFRAG_REQUIREMENTS = NodeIndex < 3' 'DEFRAG_CANCEL_REQUIREMENTS = true'
    finds '.evictions == 16 * .drains' "${base[@]}" 'DEFRAG_DRAINING_SCHEDULE = fast'
    finds '.evictions == 16 * .drains' "${base[@]}" 'DEFRAG_SCHEDULE = quick'
}

@test "defrag takes the machine of highest rank, and its START admits backfill" {
    local base=('SIM_DURATION = 4h' 'SIM_WORKLOADS = a' 'SIM_NODE_TYPES = wn big' 'SIM_NODES_big_CPUS = 40'
        'SIM_JOBS_a_RUN_TIME_SIGMA = 0' 'SIM_JOBS_a_RUN_TIME = 100h' 'DEFRAG_DRAINING_MACHINES_PER_HOUR = 0.4')
    finds '.evictions == 16' "${base[@]}"
    finds '.evictions == 40' "${base[@]}" 'DEFRAG_RANK = TotalSlotCpus'
    base+=('MAXJOBRETIREMENTTIME = 864000' 'SIM_JOBS_a_RUN_TIME = 2h' 'SIM_JOBS_a_RUN_TIME_SIGMA = 1' 'SIM_DURATION = 6h')
    finds '.unused_core_hours.draining > 1' "${base[@]}"
    finds '.drains > 0 and .unused_core_hours.draining < 1' "${base[@]}" 'DEFRAG_DRAINING_START_EXPR = true'
}
