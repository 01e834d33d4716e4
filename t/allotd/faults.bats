#!/usr/bin/env bats
# Clients and machines that misbehave.
load helpers

@test "garbage costs only its own connection, and is told why" {
    pool_start
    "$STRANGER" none plain $'GET / HTTP/1.0\r\n\r\n'
    "$STRANGER" none plain $'\026garbage that starts as TLS does'
    contains "$(stranger user alice raw 'hello;')" "goodbye: this is not Allot's protocol"
    contains "$(stranger user alice raw 'allot/1 request 1 query 0 999999999;')" 'the limit is'
    contains "$(stranger user alice raw 'allot/1 request 1 query 4 0;A =;')" 'the fields of "query"'
    contains "$(stranger user alice raw 'allot/1 reply 7 query 0 0;')" 'no request'
    contains "$(stranger user alice call fly)" 'knows no request "fly"'
    contains "$(stranger node wn1 call update '' 'A = 1;B = (')" 'failure ad 1: line 2'
    allot status
}

@test "half a frame, half a handshake and silence time out, while a node that answers stays" {
    pool_start 'COLLECTOR.PEER_TIMEOUT = 4'
    pool_spawn wn1 "$STRANGER" "$(certificate_of node wn1)" mute_node "$(slot wn1 wn1)"
    alice=$(certificate_of user alice)
    eventually has_logged wn1 advertised
    pool_spawn silent "$STRANGER" none plain ''
    pool_spawn shy "$STRANGER" none plain $'\026'
    contains "$("$STRANGER" "$alice" raw 'allot/1 request 1 query 50 0;Type')" 'silent for longer than PEER_TIMEOUT'
    eventually has_logged allotd 'it sent nothing'
    eventually has_logged allotd 'the handshake timed out'
    eventually has_logged wn1 ping 2
    same "$(logged wn1 goodbye)" 0
}

@test "a command gives up on a daemon that has stopped answering" {
    pool_start
    kill -STOP "$(pool_pid allotd)"
    _CONDOR_PEER_TIMEOUT=1 run -1 allot status
    contains "$output" 'timed out'
}

resident_kb() {
    awk '$1 == "VmRSS:" { print $2 }' "/proc/$(pool_pid allotd)/status"
}

@test "a client that asks for gigabytes and reads nothing holds up nobody, and costs little" {
    pool_start
    for i in {1..20}; do slot "s$i" m "Filler = \"$(printf '%100000s' '')\""; done | allot advertise -
    before=$(resident_kb)
    pool_spawn deaf "$STRANGER" "$(certificate_of user alice)" deaf 2000
    eventually has_logged deaf holding
    same "$(allot status -af Name | wc -l)" 20
    (($(resident_kb) - before < 200000))
}

@test "idle sockets beyond the limit on open files cannot lock the pool out" {
    pool_init
    allotd_start prlimit --nofile=200:200
    pool_spawn idlers "$STRANGER" none idlers 400
    eventually has_logged idlers 'holding 400'
    allot reconfig
    has_logged allotd 'too many connections for the limit on open files'
    (($(logged allotd 'refused a connection') <= 200))
}

@test "out of descriptors, allotd says so, and recovers" {
    pool_start
    prlimit --pid "$(pool_pid allotd)" --nofile=60:
    pool_spawn idlers "$STRANGER" none idlers 80
    eventually has_logged allotd 'cannot accept connections for now: Too many open files'
    pool_end idlers KILL
    eventually allot status
}

@test "a damaged list of machines is named and kept" {
    pool_start
    allotd_stop
    echo 'not a database, but long enough to be taken for one' >"$POOL/state/machines.db"
    run -1 timeout 60 allotd
    contains "$output" machines.db
    contains "$(cat "$POOL/state/machines.db")" 'not a database'
}
