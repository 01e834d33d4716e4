#!/usr/bin/env bats
# HTCondor's own daemons behind a firewall, over IPv6, and below a collector that forwards.
# shellcheck disable=SC2016 # $(KNOB)
load ../lib/common
load ../lib/pool
load ../lib/htcondor

setup() {
    needs_htcondor_daemons
    export NETWORK_SETUP=$BATS_TEST_DIRNAME/firewall.sh
}

teardown() { htcondor_stop; }

# remotely COMMAND...: the master that it starts is behind the firewall.
remotely() {
    mkdir -p "$CONDOR/remote"
    sed "s/-t [0-9]*/-t $(pool_pid remote)/" "$CONDOR/bin/condor_master" >"$CONDOR/remote/condor_master"
    chmod +x "$CONDOR/remote/condor_master"
    PATH=$CONDOR/remote:$PATH "$@"
}

ccb_id() {
    of_machine MyAddress | grep -o '#[0-9]*'
}

@test "a startd and a schedd that can only dial out are reached through allotd, also after a kill" {
    local id
    htcondor_init 'NETWORK_INTERFACE = *'
    allotd_start
    has_logged allotd "at <10.1.0.1:$POOL_PORT\?addrs=10.1.0.1-$POOL_PORT\+\[fd00--1\]-$POOL_PORT&"
    htcondor_config 'NETWORK_INTERFACE = *' "COLLECTOR_HOST = 10.1.0.1:$POOL_PORT"
    schedd_spawn ap1
    remotely htcondor_host wn1 'STARTD SCHEDD' 'NUM_CPUS = 3' 'MEMORY = 3072' 'ALLOW_WRITE = *' \
        'CCB_ADDRESS = $(COLLECTOR_HOST)' 'CCB_RECONNECT_TIME = 1' 'UPDATE_INTERVAL = 3'
    await_daemons 1 2
    eventually ccb_id
    id=$(ccb_id)
    run ! condor_ping -address '<10.1.0.2:9621>' READ

    submit_sleepers 1
    printf '%s\n' 'executable = /bin/sleep' 'arguments = 600' 'request_memory = 128' queue >"$CONDOR/far.sub"
    (cd "$CONDOR" && SCHEDD=wn1 at_schedd nsenter -t "$(pool_pid remote)" -U -n --preserve-credentials \
        "$HTCONDOR_PREFIX/bin/condor_submit" far.sub)
    eventually prints 2 count_ads -constraint 'Activity == "Busy"'

    allotd_kill
    allotd_start
    eventually prints 2 count_ads -constraint DynamicSlot
    eventually allot drain -fast wn1.pool.test
    eventually prints Drained of_machine State
    same "$(ccb_id)" "$id"
}

@test "over IPv6 alone, a stock collector forwards by UDP and is the broker of its startd" {
    local child=('COLLECTOR_HOST = [fd00::1]:9620' 'UPDATE_INTERVAL = 2')
    IPV6_ONLY=yes htcondor_init 'NETWORK_INTERFACE = *'
    allotd_start
    has_logged allotd "at <\[fd00::1\]:$POOL_PORT\?addrs=\[fd00--1\]-$POOL_PORT&"
    # Without a name, each tool would spend minutes looking for its own.
    htcondor_config 'NETWORK_HOSTNAME = cm.pool.test' 'NETWORK_INTERFACE = *' 'ENABLE_IPV4 = false' \
        "COLLECTOR_HOST = [fd00::1]:$POOL_PORT"
    htcondor_host child COLLECTOR "${child[@]}" "CONDOR_VIEW_HOST = [fd00::1]:$POOL_PORT" 'COLLECTOR_DEBUG = D_SECURITY'
    schedd_spawn ap1
    eventually condor_status -pool '[fd00::1]:9620' -collector
    remotely startd_spawn wn1 2 "${child[@]}" 'CCB_ADDRESS = $(COLLECTOR_HOST)'
    await_daemons 1 1
    grep -q 'UDP: SWITCHING CRYPTO' "$CONDOR/hosts/child/log/CollectorLog"
    eventually ccb_id
    submit_sleepers 1
    eventually prints 1 count_ads -constraint 'Activity == "Busy"'

    # As after a switch from condor_collector, the child has a session that allotd does not know.
    allotd_stop
    rm "$POOL"/state/sessions.db*
    allotd_start
    eventually prints 2 count_ads
    has_logged allotd 'datagram from fd00::1: its session is unknown'
    allot drain -fast wn1.pool.test
    eventually prints Drained condor_status -af State
}

@test "under a master, allotd is the broker behind its shared port and hears its child collector" {
    local allotd
    allotd=$(command -v allotd)
    htcondor_init
    unset ALLOT_CONFIG
    htcondor_config 'NETWORK_INTERFACE = *' 'COLLECTOR_HOST = 10.1.0.1:9620'
    htcondor_host cm COLLECTOR 'use feature : ChildCollector(1)' "COLLECTOR1 = $HTCONDOR_SBIN/condor_collector" \
        'COLLECTOR1.COLLECTOR_DEBUG = D_SECURITY' 'COLLECTOR1.COLLECTOR_LOG = $(LOG)/ChildLog' \
        "COLLECTOR = $allotd" 'ALLOTD_ROLE = manager' 'DC_DAEMON_LIST = +COLLECTOR1'
    eventually condor_status -pool '10.1.0.1:9620?sock=collector1' -collector
    remotely startd_spawn wn1 1 'COLLECTOR_HOST = 10.1.0.1:9620?sock=collector1' 'CCB_ADDRESS = 10.1.0.1:9620' \
        'UPDATE_INTERVAL = 2'
    eventually ccb_id
    grep -q 'UDP: SWITCHING CRYPTO' "$CONDOR/hosts/cm/log/ChildLog"
    CONDOR_CONFIG=$CONDOR/hosts/cm/config allot drain wn1.pool.test
    eventually prints Drained of_machine State
}
