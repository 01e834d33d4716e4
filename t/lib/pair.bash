# shellcheck shell=bash
# Two managers, cm1 and cm2, and etcd, in the network namespace of htcondor.bash. Load that first.

needs_etcd() {
    needs "etcd in \$ETCD" test -x "${ETCD:-}"
    needs "user and network namespaces" "${ISOLATED[@]}" ip link set lo up
}

PAIR_HOSTS='127.0.0.1:9701 127.0.0.1:9702'

# etcd_start MEMBERS [OPTION]...: etcd1 and so on. They keep their data if they are started again.
etcd_start() {
    local n peers options=("${@:2}")
    # One member has no peers to wait for.
    (($1 > 1)) || options+=(--heartbeat-interval 20 --election-timeout 100)
    [ -e "$CONDOR/bin/etcd" ] || htcondor_wrap "$ETCD"
    peers=$(for n in $(seq "$1"); do echo "e$n=http://127.0.0.1:238$n"; done | paste -sd,)
    for n in $(seq "$1"); do
        pool_spawn "etcd$n" etcd --name "e$n" --data-dir "$POOL/etcd$n" --initial-cluster "$peers" \
            --logger zap --log-level error --{listen,initial-advertise}-peer-urls="http://127.0.0.1:238$n" \
            --{listen,advertise}-client-urls="${ETCD_SCHEME:-http}://127.0.0.1:237$n" "${options[@]}"
    done
}

# pair_config MEMBERS [CONFIG_LINE]...: no load on the machine lets this lease run out.
pair_config() {
    pool_config "COLLECTOR_HOST = $PAIR_HOSTS" "JOB_SPOOL_DIR = $POOL/spool" 'ETCD_LEASE_DURATION = 60' \
        "ETCD_ENDPOINTS = $(seq -s ' ' -f 'http://127.0.0.1:237%g' "$1")" 'FAILOVER_WAIT = 120' "${@:2}"
}

# pair_init [CONFIG_LINE]...: for one member, and none of HTCondor's programs. It starts nothing.
pair_init() {
    needs_etcd
    pool_init "LOCAL_ACCOUNTS = $(id -un):daemon"
    CONDOR=$POOL/wrappers
    mkdir -p "$CONDOR/bin"
    htcondor_isolate "$(command -v allot)" "$(command -v allotd)" "$(command -v allot-node)" "$(command -v curl)"
    pair_config 1 "$@"
}

# manager_start 1|2 [KNOB=VALUE]...
manager_start() {
    local starts knobs=("COLLECTOR_PORT=970$1" "HTTP_PORT=971$1" "STATE_DIR=$POOL/cm$1" "${@:2}")
    starts=$(logged "cm$1" 'is ready$')
    pool_spawn "cm$1" env "${knobs[@]/#/_CONDOR_}" allotd -name "cm$1@pool.test"
    eventually has_logged "cm$1" 'is ready$' $((starts + 1))
}

# managers [ATTRIBUTE]: of both on one line; by default their states.
managers() {
    allot managers -constraint 'MyType == "HAD"' -af "${1:-State}" | xargs -d '\n'
}

# pair_start: cm1 leads.
pair_start() {
    manager_start 1
    eventually prints leader managers
    manager_start 2
    eventually prints 'leader standby' managers
}

# Fails if one has died unasked. They go before etcd, so that none waits for it.
pair_stop() {
    local name status=0
    for name in cm2 cm1; do
        [ -e "${POOL:-}/pids/$name" ] || continue
        ! pool_has_ended "$name" || { echo "$name has died" && status=1; }
        pool_end "$name" TERM || status=1
    done
    for name in "${POOL:-}"/pids/etcd?; do
        [ ! -e "$name" ] || pool_end "${name##*/}" KILL
    done
    return $status
}
