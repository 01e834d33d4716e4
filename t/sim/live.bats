#!/usr/bin/env bats
# One workload, in the simulator and in a live pool.
load ../lib/common
load ../lib/pool

teardown() { pool_stop; }

# batch GROUP CORES COUNT SECONDS: the same jobs for the trace and for the queue.
batch() {
    for _ in $(seq "$3"); do
        echo "1 0 0 $4 $2 -1 -1 $2 -1 -1 1 1 $1 -1 -1 -1 -1 -1"
    done >>work.swf
    printf '%s\n' 'executable = /bin/sleep' 'arguments = 600' "accounting_group = g$1" \
        "request_cpus = $2" 'request_memory = 1' 'request_disk = 1' "+Seconds = $4" "queue $3" >>work.sub
}

live_matches() {
    sed -n 's/.*matched job [0-9.]* of \(g[0-9]\).* to \(.*\), weight /\2 \1 /p' "$POOL/allotd.log"
}

# simulated_matches SECONDS: up to that time.
simulated_matches() {
    awk -v until="$1" '$2 <= until { sub(/\..*/, "", $5); print $4, $5, $6 }' matches
}

started() {
    allot q -constraint "JobStatus == 2 && Seconds == $1" -af:j Seconds | cut -d" " -f1 | xargs
}

free_cores() {
    allot status -constraint PartitionableSlot -af Cpus | awk '{ sum += $1 } END { print sum }'
}

@test "they make the same matches, before and after jobs end" {
    cd "$BATS_TEST_TMPDIR"
    local policy=('GROUP_NAMES = g1 g2 g3' 'GROUP_QUOTA_g1 = 8' 'GROUP_QUOTA_g2 = 16' 'GROUP_QUOTA_g3 = 4'
        'GROUP_ACCEPT_SURPLUS_g1 = true' 'NEGOTIATOR_HOLD_ROOM = true' 'NEGOTIATOR_PRE_JOB_RANK = -Cpus'
        'NEGOTIATOR_POST_JOB_RANK = 0')
    batch 1 1 30 600
    batch 2 8 4 9000
    batch 3 2 9 600
    printf '%s\n' "${policy[@]}" 'SIM_TRACE = work.swf' 'SIM_DURATION = 15m' 'SIM_NODE_TYPES = big small' \
        'SIM_NODES_big_CPUS = 20' 'SIM_NODES_small_CPUS = 12' >scenario.conf
    allot sim scenario.conf -matches matches
    (($(simulated_matches 900 | wc -l) > $(simulated_matches 0 | wc -l) + 10))

    pool_start "${policy[@]}"
    node_start "$(grep -om1 'big[^ ]*' matches)" 'NUM_CPUS = 20' 'MEMORY = 100000'
    node_start "$(grep -om1 'small[^ ]*' matches)" 'NUM_CPUS = 12' 'MEMORY = 100000'
    allot pause
    allot submit work.sub
    allot resume
    eventually prints 0 free_cores
    same "$(live_matches)" "$(simulated_matches 0)"

    allot pause
    eventually prints 14 eval 'started 600 | wc -w'
    # shellcheck disable=SC2046 # one argument for each job
    allot rm $(started 600)
    eventually prints 16 free_cores
    allot resume
    eventually prints "$(simulated_matches 900)" live_matches
}
