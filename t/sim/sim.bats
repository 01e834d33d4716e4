#!/usr/bin/env bats
load ../lib/common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    # Two 8-core nodes, and endless 1-core jobs of exactly an hour.
    printf '%s\n' 'SIM_DURATION = 10h' 'SIM_NODE_TYPES = wn' 'SIM_NODES_wn_COUNT = 2' \
        'SIM_NODES_wn_CPUS = 8' 'SIM_WORKLOADS = a' 'SIM_JOBS_a_RUN_TIME = 1h' \
        'SIM_JOBS_a_RUN_TIME_SIGMA = 0' >base.conf
}

# figure JQ_FILTER [CONFIG_LINE]...: of the base scenario under these lines, to three places.
figure() {
    printf '%s\n' "${@:2}" >policy.conf
    allot sim base.conf -policy policy.conf -json |
        jq -c ".[0] | $1 | walk(if type == \"number\" then (. * 1000 | round) / 1000 else . end)"
}

swf_job() { # SUBMITTED RUN CORES USER GROUP [REQUESTED_TIME]
    echo "1 $1 0 $2 $3 -1 -1 $3 ${6:--1} -1 1 $4 $5 -1 -1 -1 -1 -1"
}

@test "jobs run only on GPUs that suit them, and GPUs are counted" {
    local gpus=('SIM_NODE_TYPES = wn gpu' 'gpu.MACHINE_RESOURCE_GPUs = A B C D'
        'SIM_NODES_gpu_ATTRIBUTES = GPUs_A = [Capability = 8]; GPUs_B = [Capability = 6]')
    local figures='[.gpus_allocated, .capacity_gpu_hours, .jobs_done]'
    prints '[1,40,36]' figure "$figures" "${gpus[@]}" 'SIM_JOBS_a_ATTRIBUTES = RequestGPUs = 1'
    prints '[0.25,40,9]' figure "$figures" "${gpus[@]}" \
        'SIM_JOBS_a_ATTRIBUTES = RequestGPUs = 1; RequireGPUs = Capability > 7'
    contains "$(allot sim base.conf -policy policy.conf)" 'Unused GPU-h'
}

@test "endless demand fills the pool, and each core does a job an hour" {
    prints '[1,1,160,144]' figure '[.allocated, .used, .capacity_core_hours, .jobs_done]'
    prints 80 figure .capacity_core_hours 'SIM_WARMUP = 5h'
    prints 72 figure .jobs_done 'SIM_JOBS_a_CPUS = 2'
    prints 304 figure .jobs_done 'SIM_JOBS_a_MAX_RUN_TIME = 30m'
    prints 64 figure .jobs_done 'NEGOTIATOR_MIN_INTERVAL = 7200' 'SIM_DURATION = 9h'
}

@test "unused cores are put down to their reason" {
    local waste='.unused_core_hours | with_entries(select(.value > 0.01))'
    prints '{"claimed_idle":40}' figure "$waste" 'SIM_JOBS_a_EFFICIENCY = 0.75'
    prints '{"low_memory":80}' figure "$waste" 'SIM_JOBS_a_MEMORY_PER_CPU = 8192'
    prints '{"low_memory":80}' figure "$waste" 'SIM_NODES_wn_MEMORY_PER_CPU = 1024'
    prints '{"low_disk":80}' figure "$waste" 'SIM_JOBS_a_DISK_PER_CPU = 41943040'
    prints '{"low_disk":120}' figure "$waste" 'SIM_NODES_wn_DISK_PER_CPU = 2621440'
    prints '{"no_match":40}' figure "$waste" 'SIM_JOBS_a_CPUS = 3'
    prints '{"no_demand":32}' figure "$waste" 'SIM_JOBS_a_FROM = 2h'
    prints '{"policy":100}' figure "$waste" 'SIM_JOBS_a_ATTRIBUTES = ConcurrencyLimits = "db"' 'DB_LIMIT = 6'
    prints '{"owner":160}' figure "$waste" 'wn.START = false'
}

@test "demand comes and goes, and so does capacity" {
    prints 0.2 figure .allocated 'SIM_JOBS_a_ON = 2h'
    prints 0.4 figure .allocated 'SIM_JOBS_a_ON = 2h' 'SIM_JOBS_a_OFF = 3h'
    prints '[208,16]' figure '[.capacity_core_hours, .evictions]' 'SIM_NODE_TYPES = wn cloud' \
        'SIM_NODES_cloud_FROM = 150m' 'SIM_NODES_cloud_UNTIL = 330m' 'SIM_JOBS_a_RUN_TIME = 4h'
}

@test "nodes have attributes, and a type has its own knobs" {
    prints 0.5 figure .allocated 'SIM_NODES_wn_ATTRIBUTES = East = NodeIndex == 0; Rack = "r1"' \
        'START = East && Rack == "r1" && NodeType == "wn"'
    prints 0.5 figure .allocated 'SIM_NODE_TYPES = wn other' 'other.START = false'
}

@test "random arrivals follow their rate and mix, and the seed decides them" {
    local lines=('SIM_DURATION = 20d' 'SIM_JOBS_a_PER_HOUR = 2' 'SIM_JOBS_a_CPUS = 1:3, 4'
        'SIM_JOBS_a_RUN_TIME_SIGMA = 0.5')
    first=$(figure . "${lines[@]}")
    jq -e '(.allocated - 3.5 / 16 | fabs) < 0.03' <<<"$first"
    jq -e '[.waits[].max_cores] == [1, 4] and (.waits[0].started / .waits[1].started | round) == 3' <<<"$first"
    prints "$first" figure . "${lines[@]}"
    [ "$first" != "$(figure . "${lines[@]}" 'SIM_SEED = 2')" ]
}

@test "pledges count only while a group has demand" {
    local groups=('GROUP_NAMES = x y' 'GROUP_QUOTA_x = 8' 'GROUP_QUOTA_y = 8' 'GROUP_ACCEPT_SURPLUS = true'
        'SIM_WORKLOADS = a b' 'SIM_JOBS_a_GROUP = x' 'SIM_JOBS_b_GROUP = y' 'SIM_JOBS_a_RUN_TIME = 6h')
    # y arrives after 2 h to a full pool, and waits 4 of its 8 h.
    prints '[1,0.5]' figure '[.groups[].pledge_met]' "${groups[@]}" 'SIM_JOBS_b_FROM = 2h'
    prints '[1,null]' figure '[.groups[].pledge_met]' "${groups[@]}" 'SIM_WORKLOADS = a'
}

@test "users share a stream, and -matches lists every match" {
    printf 'SIM_JOBS_a_USERS = 2\nSIM_DURATION = 1h\n' >two.conf
    allot sim base.conf -policy two.conf -matches matches >/dev/null
    same "$(awk '{ n[$1 " " $2 " " $5] += $6 } END { for (k in n) print k, n[k] }' matches | sort)" \
        $'two 0 a1@sim 8\ntwo 0 a2@sim 8'
}

@test "a node at the end of its life kills what is left, and is replaced" {
    prints '[160,16,16]' figure '[.capacity_core_hours, .evictions, .badput_core_hours]' \
        'NODE_LIFETIME = 4 * 3600' 'NODE_LIFETIME_DRAIN = 0' 'SIM_JOBS_a_RUN_TIME = 3h' \
        'SIM_NODES_wn_COUNT = 1' 'SIM_NODES_wn_CPUS = 16' 'SIM_WARMUP = 5h' 'SIM_DURATION = 15h' \
        'SIM_JOBS_a_ON = 9h'
}

@test "an SWF trace is replayed, and what is wrong with it is named" {
    {
        printf '\xef\xbb\xbf; a comment\r\n\r\n'
        swf_job 1000 7200 8 1 1
        echo '2 oops'
        swf_job 1000 3600 99 1 1
        swf_job 1000 -1 1 1 1
        swf_job 1060 3600 8 2 2 && swf_job 1060 3600 8 2 2 | tr -d '\n'
    } >work.SWF
    printf 'SIM_WORKLOADS =\nSIM_TRACE = work.SWF\nGROUP_NAMES = g1\nGROUP_QUOTA_g1 = 8\n' >trace.conf
    run -0 --separate-stderr allot sim base.conf -policy trace.conf -json
    same "$(jq -c '.[0] | [.jobs_done, .jobs_too_large, .bad_trace_lines, .waits[0].mean_s, .groups.g1.mean_held]' <<<"$output")" \
        '[3,1,2,1200,1.6]'
    # shellcheck disable=SC2154 # run sets it
    contains "$stderr" 'work.SWF:4: field 2 is not a number'
    contains "$stderr" 'work.SWF:6: the job has no run time'
    contains "$stderr" 'jobs too large for any node: 1'
}

@test "a trace's requested times are unknown to the pool unless the scenario says so" {
    swf_job 0 600 1 1 1 900 >work.swf
    local lines=('SIM_WORKLOADS =' 'SIM_TRACE = work.swf' 'START = TARGET.MaxRuntime =?= 900')
    prints 0 figure .jobs_done "${lines[@]}"
    prints 1 figure .jobs_done "${lines[@]}" 'SIM_TRACE_STATES_RUN_TIMES = true'
}

@test "a pool dump and a history dump keep their START and Requirements" {
    for site in here there; do
        printf '%s\n' 'MyType = "Machine"' "Name = \"slot1@$site\"" "Machine = \"$site\"" "Site = \"$site\"" \
            'PartitionableSlot = true' 'Cpus = 0' 'TotalSlotCpus = 4' 'Memory = 8000' 'Disk = 1000000' \
            'MyCurrentTime = 1700000000' 'Start = TARGET.Owner =!= "eve" && time() < 1700009999' ''
    done >pool.ads
    for owner in ann eve; do
        printf '%s\n' "Owner = \"$owner\"" 'ClusterId = 1' 'QDate = 50' 'RequestCpus = 4' 'JobStatus = 4' \
            'RemoteWallClockTime = 3600' 'RemoteUserCpu = 7200' 'Requirements = TARGET.Site == "there"' '***'
    done >history.ads
    printf 'SIM_POOL_ADS = pool.ads\nSIM_TRACE = history.ads\nSIM_DURATION = 2h\n' >site.conf
    run -0 --separate-stderr allot sim site.conf -json -matches matches
    same "$(jq -c '.[0] | [.allocated, .used, .jobs_done]' <<<"$output")" '[0.25,0.125,1]'
    contains "$(cat matches)" 'slot1@there ann@'
}

@test "the page and the table name the scenario's policies, and hostile names stay text" {
    : >'<b>one.conf' && : >two.conf
    printf 'SIM_TITLE = <script>x\nSIM_POLICIES = <b>one.conf two.conf\n' >>base.conf
    run -0 allot sim base.conf -html page.html
    contains "$output" '<b>one'
    grep -q '<h1>&#60;script&#62;x' page.html
    lacks "$(cat page.html)" '<b>one'
    (($(grep -o '<svg' page.html | wc -l) >= 3))
}

@test "a slip in a scenario names its file, line and knob" {
    for slip in 'SIM_DURATON = 1d' 'SIM_WARMUP = soon' 'SIM_JOBS_a_CPUS = 8:x' 'SIM_NODES_wn_COUNT = -1' \
        'SIM_JOBS_a_ATTRIBUTES = A = (' 'SIM_DURATION = 10s'; do
        printf '\n%s\n' "$slip" >bad.conf
        run -1 allot sim base.conf -policy bad.conf
        contains "$output" "bad.conf:2: ${slip%% *}"
    done
    run -1 allot sim /dev/null
    contains "$output" 'the pool has no cores'
}

@test "node knobs size a simulated node, whatever machine runs the simulator" {
    prints '[1,1]' figure '[.allocated, .used]' "include : $SOURCE/etc/policies/static-slots.conf"
    prints 80 figure .capacity_core_hours 'NUM_CPUS = 4'
    prints 0.25 figure .allocated 'RESERVED_MEMORY = 28672'
    prints '[0.25,0.25]' figure '[.allocated, .used]' 'NUM_SLOTS_TYPE_1 = 2' 'SLOT_TYPE_1 = cpus=1' \
        'SLOT_TYPE_1_PARTITIONABLE = false'
    prints 0.25 figure .allocated 'MODIFY_REQUEST_EXPR_REQUESTDISK = 80 * 1024 * 1024'
}

# trace_figure JQ_FILTER [CONFIG_LINE]...: of work.swf on one 8-core node, with no SIM_DURATION.
trace_figure() {
    figure "$1" 'SIM_WORKLOADS =' 'SIM_TRACE = work.swf' 'SIM_DURATION =' 'SIM_NODES_wn_COUNT = 1' "${@:2}"
}

@test "a cycle follows each change, as far as the timing knobs allow" {
    { swf_job 0 100 8 1 1 && swf_job 30 100 8 1 1; } >work.swf
    prints 70 trace_figure .all_waits.longest_s
    prints 150 trace_figure .all_waits.longest_s 'NEGOTIATOR_MIN_INTERVAL = 90'
    prints 130 trace_figure .all_waits.longest_s 'NEGOTIATOR_CYCLE_DELAY = 80'
    # Nothing changes when this START comes true, so only the interval finds it.
    local late='START = time() % 86400 >= 10'
    swf_job 0 100 8 1 1 >work.swf
    prints 45 trace_figure .all_waits.longest_s "$late" 'NEGOTIATOR_INTERVAL = 45' 'POLLING_INTERVAL = 1000'
}

@test "a trace runs until its last job has ended, however long they wait" {
    for _ in $(seq 10); do swf_job 0 3600 8 1 1; done >work.swf
    prints '[10,36000,1]' trace_figure '[.jobs_done, .measured_s, .allocated]'
    prints '[16200,32400,5.5,0]' trace_figure '.all_waits | [.mean_s, .longest_s, .slowdown, .never_started]'
    prints '[10,1]' trace_figure '[.jobs_done, .allocated]' 'SIM_NODES_wn_FROM = 20d'
    # Other work goes on for just as long.
    prints 36000 trace_figure .measured_s 'SIM_WORKLOADS = a' 'SIM_JOBS_a_FROM = 11h'
}

@test "jobs that have not started count in every figure of waits" {
    for _ in $(seq 10); do swf_job 0 36000 8 1 1; done >work.swf
    prints '[1,9,9,6480,7200,1.18]' trace_figure \
        '.waits[0] | [.started, .idle_at_end, .never_started, .mean_s, .longest_s, .slowdown]' 'SIM_DURATION = 2h'
    prints true trace_figure '.waits[0] | .median_s > 6840 and .p95_s > 6840' 'SIM_DURATION = 2h'
    # Those that a stream withdraws do too.
    prints '[0,16,7200]' figure '.all_waits | [.idle_at_end, .never_started, .mean_s]' 'START = false' \
        'SIM_JOBS_a_ON = 2h'
}

@test "a trace ends though a job can never start, or never finish" {
    { swf_job 0 3600 8 1 1 && swf_job 0 60 1 2 1; } >work.swf
    run -0 --separate-stderr trace_figure '[.jobs_done, .measured_s, .allocated, .waits[0].never_started,
        .waits[0].mean_s > 7 * 86400]' 'START = TARGET.Owner != "u2"'
    same "$output" '[1,3600,1,1,true]'
    contains "$stderr" 'jobs of the trace that never ran to their end: 1'
    prints '[1,true]' trace_figure '[.jobs_done, .evictions > 100]' 'NODE_LIFETIME = 1800' 'NODE_LIFETIME_DRAIN = 0'
}

@test "a pool that stands empty before a trace's last job starts is measured" {
    swf_job 0 3600 8 1 1 >work.swf
    prints '[14400,0.25]' trace_figure '[.measured_s, .allocated]' 'START = time() % 86400 >= 3 * 3600'
}

@test "several seeds give the mean of their runs, and the spread" {
    printf '%s\n' 'SIM_JOBS_a_PER_HOUR = 12' 'SIM_JOBS_a_RUN_TIME_SIGMA = 0.5' >>base.conf
    for seed in 5 6 7; do
        echo "SIM_SEED = $seed" >"$seed.conf"
    done
    allot sim base.conf -policy 5.conf -policy 6.conf -policy 7.conf -json >each.json
    allot sim base.conf -policy 5.conf -seeds 3 -json -html page.html >all.json
    jq -e --slurpfile each each.json '
        def near($x): . - $x | fabs < 1e-5;
        .[0] as $all | $each[0] | map(.jobs_done) as $done | ($done | add / 3) as $mean |
        $all.seeds == 3 and ($all.jobs_done | near($mean)) and
        (map(.allocated) | add / 3 | near($all.allocated)) and
        (map(.all_waits.longest_s) | max == $all.all_waits.longest_s) and
        ($all.spread.jobs_done | .least == ($done | min) and .most == ($done | max) and .least < .most and
            (.deviation | near($done | map(pow(. - $mean; 2)) | add / 2 | sqrt)))' all.json
    run -0 allot sim base.conf -seeds 3
    for part in 'the mean of 3 seeds' 'Spread over seeds' 'Longest h' 'Slowdown' 'Never started'; do
        contains "$output" "$part"
        contains "$(cat page.html)" "$part"
    done
    run -2 allot sim base.conf -seeds 0
}

@test "seeds move a trace's submits only by its jitter" {
    for second in 0 600 1200 1800; do swf_job "$second" 900 8 1 1; done >work.swf
    printf '%s\n' 'SIM_WORKLOADS =' 'SIM_TRACE = work.swf' 'SIM_NODES_wn_COUNT = 1' >still.conf
    { cat still.conf && echo 'SIM_TRACE_JITTER = 5m'; } >moved.conf
    allot sim base.conf -policy still.conf -policy moved.conf -seeds 4 -json | jq -e '
        map(.spread."all_waits.mean_s") | .[0].deviation == 0 and .[0].mean == 450 and
        (.[1] | .deviation > 0 and .least > 150 and .most < 750)'
}

@test "a job that is evicted as soon as it starts does not stop the clock" {
    prints true figure '.evictions > 0 and .jobs_done == 0' 'PREEMPT = true' 'SIM_DURATION = 1m'
}

@test "expected starts are judged, once there are run times to go by" {
    local lines=('SIM_DURATION = 20d' 'SIM_JOBS_a_PER_HOUR = 15' 'SIM_JOBS_a_RUN_TIME_SIGMA = 0.5')
    prints '[true,1]' figure '.expected_starts | [.in_range > 0.8, .in_range + .earlier + .later]' "${lines[@]}"
    prints '[null,true]' figure '.expected_starts | [.in_range, .jobs_without > 0]' "${lines[@]}" \
        'SIM_JOBS_a_RUN_TIME = 100d' 'SIM_DURATION = 1d'
}

@test "a report opens with who did best, and leaves out no group and no width that starved" {
    local name
    printf '%s\n' 'SIM_DURATION = 12h' 'SIM_NODE_TYPES = wn' 'SIM_NODES_wn_COUNT = 8' \
        "GROUP_NAMES = $(echo g{1..6}) wide" GROUP_QUOTA_g{1..6}' = 16' 'GROUP_QUOTA_wide = 32' \
        'GROUP_ACCEPT_SURPLUS = true' "SIM_WORKLOADS = $(echo g{1..6}) wide" 'SIM_JOBS_wide_CPUS = 8' \
        'SIM_JOBS_wide_FROM = 1h' >starves.conf
    for name in g{1..6} wide; do
        printf '%s\n' "SIM_JOBS_${name}_GROUP = $name" "SIM_JOBS_${name}_RUN_TIME_SIGMA = 0.5"
    done >>starves.conf
    set -- -policy "$SOURCE"/etc/policies/{none,reserve}.conf
    run -0 --separate-stderr allot sim starves.conf "$1" "$2" "$1" "$3" -html page.html
    met=$(allot sim starves.conf "$1" "$3" -json | jq '[.[0].groups[].pledge_met] | min * 100')
    contains "${lines[2]}" "Pledge met of the worst served group: reserve did best, with $(printf %.1f "$met") %"
    contains "${lines[2]}" 'more than none (0.0 %).'
    contains "$output" 'Cores kept busy: none did best'
    contains "$output" 'Mean wait of the widest jobs: reserve did best'
    contains "$output" 'Under none no 8-core job ever started'
    lacks "$output" 'Slowdown of all jobs: none'
    grep -E '^none +8 +0 ' <<<"$output"
    contains "$output" '  Slowdown: Wait plus run time'
    contains "$(<page.html)" "${lines[2]}"
    contains "$(grep -m1 -o 'aria-label="[^"]*"' page.html)" 'worst served group'
    for name in g{1..6} wide; do
        contains "$(sed -n '/aria-label="Pledge met, by group/,/<.svg>/p' page.html)" ">$name<"
    done

    cp "$2" same.conf
    contains "$(allot sim starves.conf "$1" "$2" "$1" same.conf)" 'The policies did alike'
}
