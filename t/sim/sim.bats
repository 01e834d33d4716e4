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
    run -0 allot sim site.conf -json -matches matches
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
