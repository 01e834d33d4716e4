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
    needs "HTCondor's daemons in \$HTCONDOR_SBIN" test -x "${HTCONDOR_SBIN:-}/condor_startd"
    needs_htcondor_tools
}

# Puts commands of the same names first in the PATH, which run the given ones in the namespace.
# $NETWORK_SETUP may name a script that has the right to add to that namespace.
htcondor_isolate() {
    # shellcheck disable=SC2016
    pool_spawn namespace "${ISOLATED[@]}" sh -c 'ip link set lo up && "$0" && echo up && exec sleep 7200' \
        "${NETWORK_SETUP:-true}"
    eventually has_logged namespace '^up$'
    htcondor_wrap "$@"
}

# Adds more such commands.
htcondor_wrap() {
    local program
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

# htcondor_init [CONFIG_LINE]...: a pool as get_htcondor secures it, or as $SECURITY does, with
# these lines for allotd.
htcondor_init() {
    pool_init
    export CONDOR=$POOL/condor CONDOR_CONFIG=$POOL/condor/condor_config
    mkdir -p "$CONDOR"/{bin,keys,tokens,none,log,run}
    htcondor_isolate "$(command -v allot)" "$(command -v allotd)" "$(command -v allot-node)" \
        "$HTCONDOR_PREFIX/bin/python" \
        "$HTCONDOR_PREFIX"/bin/condor_{status,config_val,q,userprio,submit,rm,hold,release,history,reconfig,ping,drain} \
        "$HTCONDOR_PREFIX"/bin/condor_token_{create,fetch,request{,_{list,approve,auto_approve}}} \
        ${HTCONDOR_SBIN:+"$HTCONDOR_SBIN/condor_master" "$HTCONDOR_SBIN/condor_collector"}
    local common=('CONDOR_HOST = 127.0.0.1' 'NETWORK_INTERFACE = 127.0.0.1' 'UID_DOMAIN = pool.test'
        "${SECURITY:-use security : get_htcondor_idtokens}" "SEC_PASSWORD_DIRECTORY = $CONDOR/keys"
        "SEC_TOKEN_SYSTEM_DIRECTORY = $CONDOR/tokens" "FS_LOCAL_DIR = $CONDOR/run")
    # FS would make everyone here the same account, so by default only tokens count.
    htcondor_config "${common[@]}" "COLLECTOR_HOST = 127.0.0.1:$POOL_PORT" "LOCAL_DIR = $CONDOR" \
        "SEC_TOKEN_DIRECTORY = $CONDOR/tokens" "LOG = $CONDOR/log" \
        'SEC_CLIENT_AUTHENTICATION_METHODS = IDTOKENS, ANONYMOUS'
    # shellcheck disable=SC2016
    pool_config "${common[@]}" 'ALLOW_ADMINISTRATOR = $(ALLOW_ADMINISTRATOR) *@admin' \
        'HTCONDOR_PROTOCOL = true' "HTCONDOR_FETCH_INTERVAL = ${FETCH_INTERVAL:-1}" "$@"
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

# htcondor_host NAME DAEMONS [CONFIG_LINE]...: starts a master, as on a machine of its own. These
# lines only fit it to a test's folder and account; its policy and timers are HTCondor's defaults.
htcondor_host() {
    local home=$CONDOR/hosts/$1 daemon
    mkdir -p "$home"/{log,spool,execute,lock}
    # A socket's path must be short.
    ln -s "$(mktemp -d)" "$home/sockets"
    {
        cat "$CONDOR_CONFIG"
        for daemon in MASTER SCHEDD STARTD STARTER SHADOW PROCD SHARED_PORT COLLECTOR NEGOTIATOR; do
            echo "$daemon = $HTCONDOR_SBIN/condor_${daemon,,}"
        done
        printf '%s\n' "NETWORK_HOSTNAME = $1.pool.test" "DAEMON_LIST = MASTER $2" "LOCAL_DIR = $home" \
            "SHARED_PORT_PORT = $((9619 + $(find "$CONDOR/hosts" -mindepth 1 -maxdepth 1 | wc -l)))" \
            "LOG = $home/log" "SPOOL = $home/spool" "EXECUTE = $home/execute" "LOCK = $home/lock" \
            "RUN = $home/lock" "DAEMON_SOCKET_DIR = $(readlink "$home/sockets")" \
            'FILESYSTEM_DOMAIN = pool.test' 'TRUST_UID_DOMAIN = true' \
            'RUNBENCHMARKS = false' 'BASE_CGROUP =' 'MOUNT_UNDER_SCRATCH =' \
            'FILETRANSFER_PLUGINS =' 'STARTD_DETECT_GPUS =' 'STARTD_ENFORCE_DISK_LIMITS = false' \
            'JAVA =' 'DOCKER =' 'SINGULARITY =' 'PREEN =' 'MAIL = /bin/true' \
            'ENABLE_KERNEL_TUNING = false' 'SHUTDOWN_FAST_TIMEOUT = 20' "${@:3}"
    } >"$home/config"
    CONDOR_CONFIG=$home/config pool_spawn "master-$1" condor_master -f
}

# Each sets HOLDS to the lines that leave a daemon with one kind of credential.
holding_the_key() { HOLDS=("SEC_TOKEN_DIRECTORY = $CONDOR/none" "SEC_TOKEN_SYSTEM_DIRECTORY = $CONDOR/none"); }
holding_nothing() { HOLDS=(SEC_{PASSWORD,TOKEN,TOKEN_SYSTEM}"_DIRECTORY = $CONDOR/none"); }
holding_a_token() { HOLDS=("SEC_PASSWORD_DIRECTORY = $CONDOR/none"); }

# startd_spawn NAME CORES [CONFIG_LINE]...: one partitionable slot. It holds just a token.
startd_spawn() {
    "${CREDENTIAL:-holding_a_token}"
    htcondor_host "$1" STARTD "NUM_CPUS = $2" "MEMORY = $((1024 * $2))" "${HOLDS[@]}" "${@:3}"
}

# schedd_spawn NAME [CONFIG_LINE]...: it holds just the signing key.
schedd_spawn() {
    "${CREDENTIAL:-holding_the_key}"
    # shellcheck disable=SC2016
    htcondor_host "$1" SCHEDD 'ALLOW_WRITE = $(ALLOW_WRITE) *@pool.test' "${HOLDS[@]}" "${@:2}"
}

# await_daemons STARTDS SCHEDDS
await_daemons() {
    eventually prints "$1" count_ads -constraint 'SlotID == 1 && DynamicSlot =!= true'
    eventually prints "$2" count_ads -schedd
}

# htcondor_start CORES [CONFIG_LINE]...: the schedd ap1 and the startd wn1, both with these lines.
htcondor_start() {
    schedd_spawn ap1 "${@:2}"
    startd_spawn wn1 "$1" "${@:2}"
    await_daemons 1 1
}

# at_schedd COMMAND...: as a user on the machine of the schedd $SCHEDD, by default ap1.
at_schedd() {
    CONDOR_CONFIG=$CONDOR/hosts/${SCHEDD:-ap1}/config as_local_user "$@"
}

count_ads() {
    condor_status "$@" -af Name | wc -l
}

# submit_sleepers COUNT [SUBMIT_LINE]...
submit_sleepers() {
    printf '%s\n' 'executable = /bin/sleep' 'arguments = 600' 'request_memory = 128' \
        'request_disk = 1024' 'should_transfer_files = no' "${@:2}" "queue $1" >"$CONDOR/job.sub"
    (cd "$CONDOR" && at_schedd condor_submit job.sub)
}

# count_running [CONSTRAINT]
count_running() {
    at_schedd condor_q -allusers -constraint "JobStatus == 2 && (${1:-true})" -af ProcId | wc -l
}

# of_machine ATTRIBUTE...: of each partitionable slot.
of_machine() {
    condor_status -constraint PartitionableSlot -af "$@"
}

htcondor_stop() {
    local home status=0
    for home in "${CONDOR:-/no/such}"/hosts/*; do
        [ -e "$POOL/pids/master-${home##*/}" ] || continue
        pool_has_ended "master-${home##*/}" || kill -QUIT "$(pool_pid "master-${home##*/}")" || true
    done
    for home in "${CONDOR:-/no/such}"/hosts/*; do
        [ -e "$POOL/pids/master-${home##*/}" ] || continue
        pool_end "master-${home##*/}" QUIT || status=1
        tail -n 25 "$home"/log/{Sched,Start}Log 2>/dev/null || true
        rm -r "$(readlink "$home/sockets")"
    done
    pool_stop && return $status
}
