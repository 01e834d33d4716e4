#!/usr/bin/env bats
load ../lib/common
load ../lib/pool
load site

teardown() { pool_stop; }

metric() {
    get /metrics | awk -v name="allot_$1" '$1 == name { print $2 }'
}

# A node of 8 cores, 6 of them busy for group a, and three jobs that its quota stops.
busy_pool() {
    site_start 'GROUP_NAMES = a b' 'GROUP_QUOTA_a = 6' 'GROUP_QUOTA_b = 2'
    node_start wn1 'NUM_CPUS = 8' 'MEMORY = 16000'
    printf '%s\n' 'executable = /bin/sleep' 'arguments = 600' 'accounting_group = a' 'request_cpus = 2' \
        'queue 6' >job.sub
    allot submit job.sub
    eventually prints '[6,3]' api pool '[.claimed_cores, .idle_jobs]'
}

@test "HTTP is off unless a port is set, and then on loopback" {
    pool_start
    same "$(logged allotd dashboard)" 0
    prints 127.0.0.1 allot config HTTP_ADDRESS
}

@test "it only reads, and only for those who name this machine" {
    site_start
    prints ok get /healthz
    prints 200 status_of / --head
    prints 404 status_of /../etc/passwd --path-as-is
    [[ $(status_of /api/v1/pool --data x) == @(413|501) ]]
    prints 421 status_of / --header 'Host: rebound.example'
    prints 200 status_of / --header 'Host: localhost:8080'
    [[ $(status_of / --header "X: $(printf '%020000d' 0)") == @(000|400|413) ]]
}

@test "an empty pool declares every family, and Prometheus accepts a busy one" {
    site_start
    get /metrics | grep '^# TYPE' >empty
    pool_stop && rm -r "$POOL"
    busy_pool
    get /metrics >busy
    same "$(grep '^# TYPE' busy)" "$(cat empty)"
    prints 3 metric matches_total
    prints 6 metric 'group_used_cores{group="a"}'
    prints 2 metric 'group_pledge_cores{group="b"}'
    prints 3 metric 'idle_jobs{reason="quota"}'
    prints 3 metric 'job_wait_seconds_count{cores="2-7"}'
    eventually prints 2 metric 'unused_cores{reason="policy"}'
    needs promtool command -v promtool
    promtool check metrics <busy
}

@test "GPUs are counted as claimed, free and offline" {
    site_start
    printf '%s\n' 'MyType = "Machine"' 'Name = "slot1@a"' 'Machine = "a"' 'GPUs = 1' 'AssignedGPUs = "A,B,C,D"' \
        'OfflineGPUs = "B"' '' 'MyType = "Machine"' 'Name = "slot1_1@a"' 'Machine = "a"' 'GPUs = 2' \
        'State = "Claimed"' | allot advertise -
    same "$(metric gpus) $(metric claimed_gpus) $(metric offline_gpus)" '3 2 1'
}

@test "the API gives groups, submitters, nodes, idle jobs and why" {
    busy_pool
    prints '[["a",6,6],["b",2,0]]' api groups '[.rows[] | [.name, .pledge, .used]]'
    prints '["a",3]' api submitters '.rows[0] | [.group, .idle_jobs]'
    prints '["wn1",2,3,"partly free"]' api nodes '.rows[0] | [.name, .free_cores, .jobs, .state]'
    prints '["1.3",3]' api idle '.rows[0] | [.job, .count]'
    contains "$(api idle '.rows[0].expected_start')" 'unknown: '
    prints '[2,["b"]]' api 'groups?offset=1&limit=1' '[.total, [.rows[].name]]'
    prints 0 api 'nodes?q=other' .total
    contains "$(get '/api/v1/why?subject=1.3')" quota
    prints 404 status_of '/api/v1/why?subject=nothing'
    node_stop wn1
    eventually prints '[0,0]' api pool '[.nodes, .cores]'
}

@test "why is one click from a group, a job, a submitter and a node" {
    busy_pool
    mapfile -t links < <(get / | grep -o 'href="why?[^"]*' | sed 's/href="//; s/&#38;/\&/')
    same "$(printf '%s\n' "${links[@]}" | sed 's/why?kind=//; s/a\..*%40/a.USER@/' | xargs)" \
        'group&subject=a group&subject=b job&subject=1.3 submitter&subject=a.USER@pool.test machine&subject=wn1'
    for link in "${links[@]}"; do
        [[ $link == *submitter* ]] || contains "$(get "/$link")" '<pre>'
    done
}

@test "hostile names stay text" {
    site_start
    printf '%s\n' 'MyType = "Machine"' 'Name = "s"' 'Machine = "<script>\"&x=1"' 'Cpus = 1' | allot advertise -
    for path in / /nodes '/nodes?q=%22%3E%3Cscript%3E&state=%22%3E%3Cscript%3E' '/idle?q=%3Cscript%3E%231' '/why?subject=%3Cscript%3E'; do
        lacks "$(get "$path" 2>&1)" '<script>'
    done
    contains "$(get /nodes)" 'subject=%3Cscript%3E%22%26x%3D1"'
    prints '"<script>\"&x=1"' api nodes '.rows[0].name'
}

@test "with a certificate it speaks HTTPS, and a reconfig to a bad one is refused" {
    cd "$BATS_TEST_TMPDIR"
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=site -days 2 \
        -addext subjectAltName=IP:127.0.0.2 -keyout key.pem -out cert.pem 2>/dev/null
    site_start "HTTP_TLS_CERT = $PWD/cert.pem" "HTTP_TLS_KEY = $PWD/key.pem"
    prints 000 status_of /healthz
    export SITE=https://127.0.0.2:$POOL_PORT
    prints ok get /healthz --cacert cert.pem
    : >key.pem
    run -1 allot reconfig
    contains "$output" HTTP_TLS_CERT
    prints ok get /healthz --cacert cert.pem
}

@test "clients that stall or flood keep neither other clients nor nodes out" {
    site_start
    pool_spawn crowd python3 -c 'import socket, sys, time
crowd = [socket.create_connection(("127.0.0.2", int(sys.argv[1]))) for _ in range(200)]
for client in crowd: client.send(b"GET / HT")
print("stalled", flush=True); time.sleep(100)' "$POOL_PORT"
    eventually has_logged crowd stalled
    prints ok get /healthz
    node_start wn1
}
