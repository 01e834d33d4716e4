#!/usr/bin/env bats
# allotd's addresses, its broker and its UDP port, against the scripted peers of network_scenes.py.
load ../lib/common
load ../lib/pool
load scripted

play() {
    timeout 200 python3 -B "$BATS_TEST_DIRNAME/network_scenes.py" "$1"
}

@test "a daemon is called at its best address that answers, or at its private one" {
    serve 'PRIVATE_NETWORK_NAME = lab'
    play routes
}

@test "allotd advertises, and listens on, the addresses that the knobs name" {
    needs 'IPv6 on loopback' grep -q '^0*1 ' /proc/net/if_inet6
    serve 'NETWORK_INTERFACE = 127.0.0.1 ::1' 'PRIVATE_NETWORK_INTERFACE = 127.0.0.7' 'PRIVATE_NETWORK_NAME = a lab'
    play own_addresses
    pool_config 'ENABLE_IPV6 = false' 'ENABLE_IPV4 = auto' 'BIND_ALL_INTERFACES = true'
    allotd_stop
    allotd_start
    play bound_to_all_of_ipv4
}

@test "the broker relays sound requests, and answers every caller" {
    serve
    play relaying
}

@test "a target gets its id back only with its cookie, and from its address" {
    printf '127.0.0.1 17 123456\r\n\n127.0.0.1 x\n127.0.0.1 18 777' >"$BATS_TEST_TMPDIR/cm-collector.ccb_reconnect"
    serve "SPOOL = $BATS_TEST_TMPDIR"
    has_logged allotd 'cm-collector.ccb_reconnect:3: expected ADDRESS ID COOKIE'
    rm "$BATS_TEST_TMPDIR/cm-collector.ccb_reconnect"
    play reconnecting
    allotd_kill
    allotd_start
    play reconnecting_after_a_restart
}

@test "allotd tries each broker of a daemon, and takes only the connection that it asked for" {
    serve
    play calling
}

@test "the fragments of datagrams are joined in any order, and malformed ones are named" {
    serve
    play fragments
}

@test "a datagram is judged by its session, its sender's host and the ciphers allowed" {
    serve
    play datagram_rights
}
