# shellcheck shell=bash
# HTCondor's own programs beside a pool from pool.bash. Load common and pool first.
#
# Its tools and Python are in $HTCONDOR_PREFIX/bin, and its daemons in $HTCONDOR_SBIN. They, allot
# and allotd run in a network namespace with only loopback, as the account `daemon` of a user
# namespace, so a test is the same for root and for an ordinary user.

ISOLATED=(unshare --net --map-user=daemon --map-group=daemon --keep-caps)

needs_htcondor_tools() {
    needs "HTCondor's tools in \$HTCONDOR_PREFIX" test -x "${HTCONDOR_PREFIX:-}/bin/condor_status"
    needs "user and network namespaces" "${ISOLATED[@]}" ip link set lo up
}

needs_htcondor_daemons() {
    [ -n "${HTCONDOR_SBIN:-}" ] || skip "needs HTCondor's daemons in \$HTCONDOR_SBIN"
    needs_htcondor_tools
}

# Puts commands of the same names first in the PATH, which run the given ones in the namespace.
htcondor_isolate() {
    local program
    pool_spawn namespace "${ISOLATED[@]}" sh -c 'ip link set lo up && echo up && exec sleep 900'
    eventually has_logged namespace '^up$'
    for program in "$@"; do
        printf '#!/bin/sh\nexec nsenter -t %s -U -n --preserve-credentials "%s" "$@"\n' \
            "$(pool_pid namespace)" "$program" >"$CONDOR/bin/${program##*/}"
    done
    chmod +x "$CONDOR"/bin/*
    PATH=$CONDOR/bin:$PATH
}

# htcondor_config CONFIG_LINE...: adds to the config of HTCondor's programs.
htcondor_config() {
    printf '%s\n' "$@" >>"$CONDOR_CONFIG"
}

# htcondor_init [CONFIG_LINE]...: a pool as get_htcondor secures it, with these lines for allotd.
htcondor_init() {
    pool_init
    export CONDOR=$POOL/condor CONDOR_CONFIG=$POOL/condor/condor_config
    mkdir -p "$CONDOR"/{bin,keys,tokens,none,log,spool,execute,lock,run}
    htcondor_isolate "$(command -v allot)" "$(command -v allotd)" "$HTCONDOR_PREFIX/bin/python" \
        "$HTCONDOR_PREFIX"/bin/condor_{status,q,userprio,submit,rm,ping,drain,token_{create,request}} \
        ${HTCONDOR_SBIN:+"$HTCONDOR_SBIN/condor_master"}
    local common=('CONDOR_HOST = 127.0.0.1' 'NETWORK_INTERFACE = 127.0.0.1' 'UID_DOMAIN = pool.test'
        'use security : get_htcondor_idtokens' "SEC_PASSWORD_DIRECTORY = $CONDOR/keys"
        "SEC_TOKEN_SYSTEM_DIRECTORY = $CONDOR/tokens" "FS_LOCAL_DIR = $CONDOR/run")
    # FS would make everyone here the same account, so by default only tokens count.
    htcondor_config "${common[@]}" "COLLECTOR_HOST = 127.0.0.1:$POOL_PORT" "LOCAL_DIR = $CONDOR" \
        "SEC_TOKEN_DIRECTORY = $CONDOR/tokens" "LOG = $CONDOR/log" \
        'SEC_CLIENT_AUTHENTICATION_METHODS = IDTOKENS, ANONYMOUS'
    # shellcheck disable=SC2016
    pool_config "${common[@]}" 'ALLOW_ADMINISTRATOR = $(ALLOW_ADMINISTRATOR) *@admin' \
        'HTCONDOR_PROTOCOL = true' 'HTCONDOR_FETCH_INTERVAL = 1' "$@"
    (umask 077 && head -c 64 /dev/urandom >"$CONDOR/keys/POOL" &&
        condor_token_create -identity condor@127.0.0.1 >"$CONDOR/tokens/pool")
}

# without_token COMMAND...: with neither a token nor the key to make one.
without_token() {
    _CONDOR_SEC_PASSWORD_DIRECTORY=$CONDOR/none _CONDOR_SEC_TOKEN_DIRECTORY=${TOKENS:-$CONDOR/none} \
        _CONDOR_SEC_TOKEN_SYSTEM_DIRECTORY=$CONDOR/none "$@"
}

as_local_user() {
    _CONDOR_SEC_CLIENT_AUTHENTICATION_METHODS=FS without_token "$@"
}

# with_token 'CONDOR_TOKEN_CREATE OPTIONS' COMMAND...
with_token() {
    local tokens
    tokens=$(mktemp -d "$CONDOR/tokens.XXXXXX")
    # shellcheck disable=SC2086
    (umask 077 && condor_token_create $1 >"$tokens/token")
    TOKENS=$tokens without_token "${@:2}"
}

# htcondor_start [CONFIG_LINE]...: a master, a schedd, and a startd with four cores.
htcondor_start() {
    local daemon
    for daemon in MASTER SCHEDD STARTD STARTER SHADOW PROCD SHARED_PORT COLLECTOR NEGOTIATOR; do
        htcondor_config "$daemon = $HTCONDOR_SBIN/condor_${daemon,,}"
    done
    # A socket's path must be short.
    CONDOR_SOCKETS=$(mktemp -d)
    htcondor_config 'DAEMON_LIST = MASTER SCHEDD STARTD' 'SHARED_PORT_PORT = 9620' \
        "SPOOL = $CONDOR/spool" "EXECUTE = $CONDOR/execute" "LOCK = $CONDOR/lock" \
        "RUN = $CONDOR/lock" "DAEMON_SOCKET_DIR = $CONDOR_SOCKETS" 'USE_PROCD = false' \
        'NUM_CPUS = 4' 'MEMORY = 4096' \
        'RUNBENCHMARKS = false' 'BASE_CGROUP =' 'FILETRANSFER_PLUGINS =' 'STARTD_DETECT_GPUS =' \
        'STARTD_ENFORCE_DISK_LIMITS = false' 'MOUNT_UNDER_SCRATCH =' 'MAIL = /bin/true' \
        'SCHEDD_MIN_INTERVAL = 1' 'SCHEDD_INTERVAL = 5' 'UPDATE_INTERVAL = 5' 'PREEN =' \
        'SHUTDOWN_FAST_TIMEOUT = 20' "$@"
    pool_spawn master condor_master -f
    eventually prints 1 count_ads -schedd
    eventually prints 1 count_ads -constraint 'SlotID == 1 && DynamicSlot =!= true'
}

count_ads() {
    condor_status "$@" -af Name | wc -l
}

# submit_sleepers COUNT [SUBMIT_LINE]...
submit_sleepers() {
    printf '%s\n' 'executable = /bin/sleep' 'arguments = 600' 'request_memory = 128' \
        'request_disk = 1024' 'should_transfer_files = no' "${@:2}" "queue $1" >"$CONDOR/job.sub"
    (cd "$CONDOR" && as_local_user condor_submit job.sub)
}

# count_running [CONSTRAINT]
count_running() {
    condor_q -allusers -constraint "JobStatus == 2 && (${1:-true})" -af ProcId | wc -l
}

htcondor_stop() {
    local status=0
    if [ -e "${POOL:-}/pids/master" ]; then
        pool_end master QUIT || status=1
        tail -n 25 "$CONDOR"/log/{Sched,Start}Log
        rm -r "$CONDOR_SOCKETS"
    fi
    pool_stop && return $status
}
