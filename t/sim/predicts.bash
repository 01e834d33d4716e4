# shellcheck shell=bash
# One workload for a live pool that is never paused, and for the simulator.
#
# Short 1-core jobs of g1 fill 16 cores. Then come 3-core jobs of g2, which is owed 6, and 1-core
# jobs of g3, which has a hard quota of 2. A busy machine delays every start, so none is due near
# the end of the time that is watched.

WATCHED_S=60
# shellcheck disable=SC2034
JOB_FIELDS=(AcctGroup RequestCpus CompletionDate QDate JobStartDate ClusterId ProcId)
POLICY=('GROUP_NAMES = g1 g2 g3' 'GROUP_QUOTA_g1 = 8' 'GROUP_QUOTA_g2 = 6' 'GROUP_QUOTA_g3 = 2'
    'GROUP_ACCEPT_SURPLUS_g1 = true' 'NEGOTIATOR_HOLD_ROOM = true')

# write_jobs GROUP CORES SECONDS...: GROUP.sub, and GROUP.jobs for the trace.
write_jobs() {
    printf '%s\n' "${@:3}" | sed "s/^/$2 /" >"$1.jobs"
    # shellcheck disable=SC2016
    printf '%s\n' 'executable = /bin/sleep' 'transfer_executable = false' 'should_transfer_files = no' \
        "accounting_group = $1" 'request_cpus = $(cores)' 'request_memory = 1' 'request_disk = 1' \
        'arguments = $(seconds)' "queue cores, seconds from $1.jobs" >"$1.sub"
}

has_started_a_job() {
    live_jobs | awk '$5 ~ /^[0-9]/ { found = 1 } END { exit !found }'
}

# Runs the workload by the caller's `live_submit FILE`. The caller's `live_jobs` prints
# JOB_FIELDS for each job, ended or not.
run_live() {
    write_jobs g1 1 {5..10} {24..33} {20..25} 8 8 8 8 {300..329}
    write_jobs g2 3 300 300 300 300
    write_jobs g3 1 10 10 300 300 300 300 300 300
    live_submit g1.sub
    eventually has_started_a_job
    BEGAN=$(live_jobs | awk '$5 ~ /^[0-9]/ { print $5 }' | sort -n | sed -n 1p)
    live_submit g2.sub
    live_submit g3.sub
    sleep $((BEGAN + WATCHED_S + 1 - EPOCHSECONDS))
    live_jobs | sort -u -k 6 >live
}

# simulate [CONFIG_LINE]...: the same jobs, submitted when they were.
simulate() {
    awk -v began="$BEGAN" 'NR == FNR { submitted[$1 ".jobs"] = $1 == "g1" ? 0 : $4 - began + 1; next }
        { print 1, submitted[FILENAME], 0, $2, $1, -1, -1, $1, -1, -1, 1, 1, substr(FILENAME, 2, 1), -1, -1, -1, -1, -1 }
    ' live g[123].jobs >work.swf
    printf '%s\n' "${POLICY[@]}" 'SIM_TRACE = work.swf' "SIM_DURATION = $WATCHED_S" 'SIM_NODE_TYPES = wn' \
        'SIM_NODES_wn_CPUS = 16' "$@" >scenario.conf
    allot sim scenario.conf -matches matches
}

# Reads GROUP CORES START END, in seconds from the first start.
summarize() {
    jq -Rnc --argjson watched "$WATCHED_S" '
        [inputs / " " | {group: .[0]} + (.[1:] | map(tonumber) | {cores: .[0], from: .[1], to: .[2]}) |
            select(.from < $watched) | .percent = .cores * (([.to, $watched] | min) - .from) / $watched / 16 * 100] |
        {starts: length, percent: group_by(.group) | map({(.[0].group): map(.percent) | add}) | add}'
}

# Each group's part of the cores within 5 points, and the starts within 10 %.
assert_prediction() {
    awk -v began="$BEGAN" -v watched="$WATCHED_S" '$5 ~ /^[0-9]/ {
        print $1, $2, $5 - began, ($3 ~ /^[1-9]/ ? $3 - began : watched) }' live | summarize >live.json
    # The simulator makes a cluster of each line of the trace.
    awk 'NR == FNR { run[NR] = $4; next } { print substr($5, 1, 2), $6, $2, $2 + run[int($3)] }' work.swf matches |
        summarize >simulated.json
    jq -c '{(input_filename): .}' live.json simulated.json
    jq -e --slurpfile live live.json '$live[0] as $live | (.starts / $live.starts - 1 | fabs <= 0.1) and
        (.percent | length == 3) and
        all(.percent | to_entries[]; .value - ($live.percent[.key] // 0) | fabs <= 5)' simulated.json
}
