#!/usr/bin/env bats
# What becomes of real nodes is told alike by `allot why`, `allot q`, the API and the metrics.
load ../lib/common
load ../lib/pool

teardown() { pool_stop; }

get() {
    curl --silent --noproxy '*' --max-time 60 "${@:2}" "http://127.0.0.2:$POOL_PORT$1"
}

why() {
    get "/api/v1/why?subject=$1" | jq -c "$2"
}

metric() {
    get /metrics | awk -v name="allot_$1" '$1 == name { print $2 }'
}

# submit_to NODE SECONDS
submit_to() {
    printf '%s\n' 'executable = /bin/sleep' "arguments = $2" "requirements = Machine == \"$1\"" queue >job.sub
    allot submit job.sub
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    # shellcheck disable=SC2016 # a macro of the config
    pool_start 'HTTP_PORT = $(COLLECTOR_PORT)' 'HTTP_ADDRESS = 127.0.0.2' 'NEGOTIATOR_RESTART_WAIT = 600'
}

@test "nodes that refuse all jobs, drain or are lost, and a job that has ended" {
    node_spawn off 'NUM_CPUS = 2' 'START = false'
    node_spawn desk 'NUM_CPUS = 3' 'IS_OWNER = TotalCpus > 1'
    node_start wn1 'NUM_CPUS = 1' 'MAXJOBRETIREMENTTIME = 600'
    eventually prints '"START: false"' why off .refusing_clause
    eventually prints '"IsOwner: TotalCpus > 1"' why desk .refusing_clause
    contains "$(allot why desk)" 'It is in Owner state, and refuses all jobs'
    same "$(metric 'unused_cores{reason="refusing"}') $(metric 'unused_cores{reason="owner"}')" '2 3'

    submit_to wn1 0
    eventually prints '"completed"' why '%201.0%20' .status
    eventually sh -c 'allot why 1.0 | grep "with exit code 0"'

    submit_to wn1 600
    eventually prints 1 metric claimed_cores
    allot drain -reason 'new kernel' wn1
    eventually prints '["draining","new kernel",1]' why wn1 '[.status, .drain_reason, .jobs_left]'
    contains "$(allot why wn1)" 'It is draining, with 1 job left.'
    allot rm 2
    eventually prints '"drained"' why wn1 .status

    allot drain -cancel wn1
    eventually prints null why wn1 .status
    before=$(date +%s)
    node_kill wn1
    eventually prints '["disconnected",true]' why wn1 "[.status, .since >= $before]"
    submit_to wn1 600
    same "$(why 3.0 '[.reason.name, .never]')" '["disconnected",false]'
    contains "$(allot q -nobatch)" 'slot1@wn1 suits it, but has been disconnected since 20'
    prints 1 metric 'unused_cores{reason="disconnected"}'
}

@test "after a restart with a node away, nothing unknown is given as zero or as not found" {
    node_start wn1 'NUM_CPUS = 1'
    submit_to wn1 600
    submit_to wn1 600
    eventually prints 1 metric claimed_cores
    eventually prints '"running"' why 1.0 .status
    kill -STOP "$(pool_pid wn1)"
    allotd_stop
    allotd_start
    for path in /api/v1/why /why; do
        prints 503 get "$path?subject=2.0" --output /dev/null --write-out '%{http_code}'
    done
    prints '' metric 'idle_jobs{reason="no_slots"}'
    pool_config 'NEGOTIATOR_RESTART_WAIT = 0'
    allot reconfig
    eventually prints 1 metric 'idle_jobs{reason="no_slots"}'
    same "$(metric cores) $(metric absent_cores)" '0 1'
    kill -CONT "$(pool_pid wn1)"
    eventually prints 0 metric absent_cores
}
