#!/usr/bin/env bats
# allotd as a process: its options, signals, log and configuration.
load helpers

@test "allotd explains wrong usage and a bad config" {
    run -0 allotd -help
    run -2 allotd -nonsense
    pool_init 'NEGOTIATOR_INTERVAL = soon'
    run -1 allotd
    contains "$output" '50-test.conf:2: NEGOTIATOR_INTERVAL'
}

@test "a second daemon on the same state or port is refused" {
    pool_start
    run -1 timeout 60 allotd
    contains "$output" "another daemon is using $POOL/state"
    _CONDOR_STATE_DIR=$POOL/other run -1 timeout 60 allotd
    contains "$output" "cannot listen on 127.0.0.1:$POOL_PORT"
    allot status
}

@test "without COLLECTOR_PORT the port is COLLECTOR_HOST's, on the interfaces named" {
    pool_init
    sed -i '/^COLLECTOR_PORT/d' "$POOL/allot.conf" "$POOL"/conf.d/*
    pool_config "COLLECTOR_HOST = 127.0.0.1:$POOL_PORT" 'NETWORK_INTERFACE = lo'
    allotd_start
    allot status
    _CONDOR_STATE_DIR=$POOL/other _CONDOR_NETWORK_INTERFACE=absent0 run -1 timeout 60 allotd
    contains "$output" 'names no address of this machine'
}

@test "a bad reconfig names the line and changes nothing" {
    pool_start
    for bad in 'NEGOTIATOR_INTERVAL = soon' 'DENY_READ = 10.0.0.0/99' 'TLS_CA_FILE = /absent' \
        'ALLOTD_LOG = /absent/log' 'NEGOTIATOR_PRE_JOB_RANK = (1'; do
        printf '%s\n' 'CLASSAD_LIFETIME = 7' "$bad" | sed -E 's/^(TLS|NEG)/COLLECTOR.\1/' >"$POOL/conf.d/60-bad.conf"
        contains "$(stranger admin boss call reconfig)" 'the old configuration stays'
        rm "$POOL/conf.d/60-bad.conf"
        same "$(allot config -negotiator CLASSAD_LIFETIME)" 900
    done
    has_logged allotd '60-bad.conf:2: .*NEGOTIATOR_INTERVAL'
}

@test "a reconfig is logged with who made it, and SIGHUP does the same" {
    pool_start
    pool_config 'CLASSAD_LIFETIME = 7' "STATE_DIR = $POOL/moved"
    as admin boss allot reconfig
    has_logged allotd 'boss@admin at 127.0.0.1: reconfigured'
    has_logged allotd 'STATE_DIR takes effect at the next start'
    pool_config 'CLASSAD_LIFETIME = 8'
    kill -HUP "$(pool_pid allotd)"
    eventually prints 8 allot config -negotiator CLASSAD_LIFETIME
}

@test "the log goes to a file that can be rotated, at a level that a reconfig changes" {
    pool_start "ALLOTD_LOG = \$(LOCAL_DIR)/own.log"
    has_logged own 'is ready'
    mv "$POOL/own.log" "$POOL/old.log"
    pool_config 'LOG_LEVEL = warning'
    allot reconfig
    run -1 as user alice allot reconfig
    same "$(logged own 'permission denied') $(logged own 'info:')" '1 0'
    pool_config 'LOG_LEVEL = debug'
    allot reconfig
    eventually has_logged own 'debug:'
}

@test "systemd hears of readiness and of stopping" {
    pool_init
    cd "$POOL"
    pool_spawn systemd "$STRANGER" none notify_socket notify
    eventually test -S notify
    allotd_start env NOTIFY_SOCKET=notify
    eventually has_logged systemd READY=1
    allotd_stop
    eventually has_logged systemd STOPPING=1
}

@test "a command tries each host in turn, and names them all when none answers" {
    pool_start
    allot status -pool "127.0.0.2:$POOL_PORT,127.0.0.1:$POOL_PORT"
    allotd_stop
    run -1 allot status -pool "127.0.0.2:$POOL_PORT,127.0.0.1:$POOL_PORT"
    contains "$output" "127.0.0.2:$POOL_PORT: Connection refused; 127.0.0.1:$POOL_PORT: Connection refused"
}
