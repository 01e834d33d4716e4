# shellcheck shell=bash
# One workload for a live pool that is never paused, and for the simulator.
#
# Short 1-core jobs of g1 fill 32 cores. Then come 4-core jobs of g2, which is owed half, and
# 1-core jobs of g3, which has a hard quota. No job is so short that a busy machine matters.

WATCHED_S=60
# shellcheck disable=SC2034
JOB_FIELDS=(AcctGroup RequestCpus Seconds QDate JobStartDate ClusterId ProcId)
POLICY=('GROUP_NAMES = g1 g2 g3' 'GROUP_QUOTA_g1 = 12' 'GROUP_QUOTA_g2 = 16' 'GROUP_QUOTA_g3 = 4'
    'GROUP_ACCEPT_SURPLUS_g1 = true' 'NEGOTIATOR_HOLD_ROOM = true')

# write_jobs GROUP CORES SECONDS...: GROUP.sub, and GROUP.jobs for the trace.
write_jobs() {
    printf '%s\n' "${@:3}" | sed "s/^/$2 /" >"$1.jobs"
    # shellcheck disable=SC2016
    printf '%s\n' 'executable = /bin/sleep' 'transfer_executable = false' 'should_transfer_files = no' \
        "accounting_group = $1" 'request_cpus = $(cores)' 'request_memory = 1' 'request_disk = 1' \
        'arguments = $(seconds)' '+Seconds = $(seconds)' "queue cores, seconds from $1.jobs" >"$1.sub"
}

has_started_a_job() {
    live_jobs | awk '$5 ~ /^[0-9]/ { found = 1 } END { exit !found }'
}

sleep_until() {
    ((EPOCHSECONDS >= $1)) || sleep $(($1 - EPOCHSECONDS))
}

# Runs the workload by the caller's `live_submit FILE`. The caller's `live_jobs` prints
# JOB_FIELDS for each job, ended or not.
run_live() {
    # shellcheck disable=SC2046 # one argument for each job
    write_jobs g1 1 $(seq 0 119 | awk '{ print 12 + $1 * 7 % 24 }')
    write_jobs g2 4 300 300 300 300 300 300
    write_jobs g3 1 25 25 25 25 300 300 300 300 300 300
    live_submit g1.sub
    eventually has_started_a_job
    BEGAN=$(live_jobs | awk '$5 ~ /^[0-9]/ { print $5 }' | sort -n | sed -n 1p)
    sleep_until $((BEGAN + 8))
    live_submit g2.sub
    live_submit g3.sub
    sleep_until $((BEGAN + WATCHED_S + 1))
    live_jobs | sort -u -k 6 >live
}

# simulate [CONFIG_LINE]...: the same jobs, submitted when they were.
simulate() {
    awk -v began="$BEGAN" 'NR == FNR { submitted[$1 ".jobs"] = $4 > began ? $4 - began : 0; next }
        { print 1, submitted[FILENAME], 0, $2, $1, -1, -1, $1, -1, -1, 1, 1, substr(FILENAME, 2, 1), -1, -1, -1, -1, -1 }
    ' live g[123].jobs >work.swf
    printf '%s\n' "${POLICY[@]}" 'SIM_TRACE = work.swf' "SIM_DURATION = $WATCHED_S" 'SIM_NODE_TYPES = wn' \
        'SIM_NODES_wn_CPUS = 32' "$@" >scenario.conf
    allot sim scenario.conf -json | jq '.[0] | {starts: .all_waits.started,
        percent: .groups | map_values(.mean_held / 32 * 100)}' >simulated.json
}

# Each group's part of the cores within 5 points, and the starts within 10 %.
assert_prediction() {
    jq -Rn --argjson ends $((BEGAN + WATCHED_S)) --argjson watched "$WATCHED_S" '
        [inputs / " " | select(.[4] | test("^[0-9]")) | {group: .[0], cores: .[1] | tonumber,
            seconds: .[2] | tonumber, left: ($ends - (.[4] | tonumber))} | select(.left > 0)] |
        {starts: length, percent: group_by(.group) | map({(.[0].group):
            (map(.cores * ([.seconds, .left] | min)) | add / $watched / 32 * 100)}) | add}' live >live.json
    jq -c '{(input_filename): .}' live.json simulated.json
    jq -e --slurpfile live live.json '$live[0] as $live | (.starts / $live.starts - 1 | fabs <= 0.1) and
        all(.percent | to_entries[]; .value > 0 and (.value - ($live.percent[.key] // 0) | fabs <= 5))' simulated.json
}
