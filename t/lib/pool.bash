# shellcheck shell=bash
# A real pool for one test, in its own directory and on its own loopback port. Load common first.
#
#   setup() { pool_start 'GROUP_NAMES = a'; node_start wn1 'NUM_CPUS = 8'; }
#   teardown() { pool_stop; }
#
# allotd logs to $POOL/allotd.log and a node to $POOL/NAME.log. Only recorded pids get signals.

# Below the ports that the kernel hands out, so that none is taken while allotd restarts.
pool_pick_port() {
    export POOL_PORT=$((10000 + SRANDOM % 22000))
    echo "COLLECTOR_PORT = $POOL_PORT" >"$POOL/conf.d/00-port.conf"
}

# pool_init [CONFIG_LINE]...: makes the pool, and starts nothing.
pool_init() {
    export POOL=${POOL_PARENT:-${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}}/pool
    export ALLOT_CONFIG=$POOL/allot.conf
    allot init "$POOL" >/dev/null
    mkdir "$POOL/pids"
    pool_pick_port
    pool_config 'UID_DOMAIN = pool.test' "$@"
}

# pool_config CONFIG_LINE...: adds to the manager's config; `allot reconfig` applies it.
pool_config() {
    printf '%s\n' "$@" >>"$POOL/conf.d/50-test.conf"
}

# pool_start [CONFIG_LINE]...
pool_start() {
    pool_init "$@"
    # shellcheck disable=SC2119
    until allotd_start; do
        grep -q 'Address already in use' "$POOL/allotd.log" || return
        rm "$POOL/allotd.log"
        pool_pick_port
    done
}

# pool_spawn NAME COMMAND...: runs it in the background until pool_end or pool_stop.
pool_spawn() {
    "${@:2}" </dev/null >>"$POOL/$1.log" 2>&1 3>&- &
    echo "$! $(start_time_of $!)" >"$POOL/pids/$1"
    disown $!
}

# start_time_of PID: it tells a process from a later one with the same id. Empty if there is none.
start_time_of() {
    local stat fields
    read -r stat 2>/dev/null <"/proc/$1/stat" || return 0
    read -ra fields <<<"${stat##*) }"
    echo "${fields[19]}"
}

pool_pid() {
    cut -d' ' -f1 "$POOL/pids/$1"
}

# pool_has_ended NAME: a zombie has, once its last thread is gone.
pool_has_ended() {
    local pid started
    read -r pid started <"$POOL/pids/$1" || return 0
    [[ -n $started && $(start_time_of "$pid") != "$started" ]] ||
        ! grep -qsE '^State:\s+[^ZX[:space:]]' "/proc/$pid"/task/*/status
}

# pool_end NAME SIGNAL: returns when the process has gone.
pool_end() {
    local pid status=0
    pid=$(pool_pid "$1")
    pool_has_ended "$1" || kill -CONT "$pid" || true
    pool_has_ended "$1" || kill "-$2" "$pid" || true
    eventually pool_has_ended "$1" || { kill -KILL "$pid"; status=1; }
    rm "$POOL/pids/$1"
    return $status
}

# logged NAME PATTERN: how many lines of that log match.
logged() {
    grep -csE -- "$2" "$POOL/$1.log" || true
}

# has_logged NAME PATTERN [COUNT]: for `eventually`.
has_logged() {
    local count
    count=$(logged "$1" "$2")
    ((count >= ${3:-1}))
}

# allotd_has_settled STARTS: whatever a test has done to its log or its certificates.
allotd_has_settled() {
    pool_has_ended allotd || has_logged allotd 'is ready$' "$1" || allot advertise /dev/null
}

# allotd_start [WRAPPER]...: returns when it answers, and fails if it exits.
# shellcheck disable=SC2120
allotd_start() {
    local starts
    starts=$(logged allotd 'is ready$')
    pool_spawn allotd "$@" allotd
    eventually allotd_has_settled $((starts + 1))
    ! pool_has_ended allotd || { rm "$POOL/pids/allotd"; cat "$POOL/allotd.log"; false; }
}

allotd_stop() { pool_end allotd TERM; }
allotd_kill() { pool_end allotd KILL; }

# Sets SHIFTED to a wrapper under which a program's time of day obeys clock_shift.
clock_prepare() {
    local library
    needs faketime command -v faketime
    # It fails if a process that was killed under it had the same id, and left a semaphore.
    # shellcheck disable=SC2317 # eventually calls it
    find_library() { library=$(faketime -m -f +0 printenv LD_PRELOAD); }
    eventually find_library
    clock_shift +0
    # shellcheck disable=SC2034
    SHIFTED=(env LD_PRELOAD="$library" FAKETIME_NO_CACHE=1
        FAKETIME_TIMESTAMP_FILE="$POOL/clock" FAKETIME_DONT_FAKE_MONOTONIC=1 NO_FAKE_STAT=1
        ASAN_OPTIONS="${ASAN_OPTIONS:-}:verify_asan_link_order=0")
}

# clock_shift OFFSET: such as +2d.
clock_shift() {
    echo "$1" >"$POOL/clock.next" && mv "$POOL/clock.next" "$POOL/clock"
}

# config_of ROLE NAME: prints the path of a config with that certificate, which it issues once.
config_of() {
    local config=$POOL/issued/$1-$2/allot.conf
    [ -e "$config" ] || allot cert -config "$POOL/allot.conf" issue "$1" "$2" >/dev/null
    echo "$config"
}

# as ROLE NAME COMMAND...
as() {
    ALLOT_CONFIG=$(config_of "$1" "$2") "${@:3}"
}

# node_config NAME CONFIG_LINE...: adds to the node's config.
node_config() {
    printf '%s\n' "${@:2}" >>"$(config_of node "$1")"
}

node_has_settled() {
    pool_has_ended "$1" ||
        [ -n "$(allot status -constraint "Machine == \"$1\" && Disconnected =!= true" -af Name)" ]
}

# node_spawn NAME [CONFIG_LINE]...: starts it, and does not wait.
node_spawn() {
    node_config "$@"
    pool_spawn "$1" allot-node -config "$(config_of node "$1")"
}

# node_start NAME [CONFIG_LINE]...: returns when the collector has its slots.
node_start() {
    node_spawn "$@"
    eventually node_has_settled "$1"
    ! pool_has_ended "$1" || { cat "$POOL/$1.log"; false; }
}

node_stop() { pool_end "$1" TERM; }
node_kill() { pool_end "$1" KILL; }

# Fails if allotd has died unasked, if anything will not stop, or on a sanitizer's report.
pool_stop() {
    local file status=0
    [ -d "${POOL:-}/pids" ] || return 0
    for file in "$POOL"/pids/*; do
        [[ ! -e $file || $file == */allotd ]] || pool_end "${file##*/}" TERM || status=1
    done
    if [ -e "$POOL/pids/allotd" ]; then
        ! pool_has_ended allotd || { echo 'allotd has died'; status=1; }
        allotd_stop || status=1
    fi
    ! grep -sE -A40 'Sanitizer|runtime error:' "$POOL"/*.log || status=1
    # bats shows this only if the test has failed.
    tail -n 30 "$POOL"/*.log 2>/dev/null || true
    return $status
}
