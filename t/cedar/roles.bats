#!/usr/bin/env bats
# allotd as the negotiator alone, with no master, for collectors that are allotd too.
load ../lib/common
load ../lib/pool
load scripted

# site [CONFIG_LINE]...: the negotiator's config, for the collector of `serve`.
site() {
    SITE=$POOL/site
    mkdir -p "$SITE"/{log,spool}
    printf '%s\n' 'use security : get_htcondor_idtokens' 'TRUST_DOMAIN = cm' 'NETWORK_HOSTNAME = neg.test' \
        'SEC_CLIENT_AUTHENTICATION_METHODS = IDTOKENS' \
        "SEC_TOKEN_POOL_SIGNING_KEY_FILE = $POOL_KEY" "LOCAL_DIR = $SITE" "CONDOR_IDS = $(id -u).$(id -g)" \
        "COLLECTOR_HOST = 127.0.0.1:$POOL_PORT" 'NETWORK_INTERFACE = 127.0.0.1' 'BIND_ALL_INTERFACES = false' \
        "ALLOTD_LOG = $POOL/negotiator.log" 'ALLOTD_ROLE = negotiator' 'HTCONDOR_POLL_INTERVAL = 1' "$@" >"$SITE/config"
}

# negotiator_start [OPTION]...
negotiator_start() {
    local starts
    starts=$(logged negotiator 'is ready$')
    pool_spawn negotiator allotd -config "$SITE/config" "$@"
    eventually has_logged negotiator 'is ready$' $((starts + 1))
}

ask() { ALLOT_CONFIG=$SITE/config allot "$@"; }

advertise() {
    printf '%s\n' 'MyType = "Machine"' "Name = \"$1\"" "Machine = \"$1\"" 'MyAddress = "<127.0.0.1:9>"' "${@:2}" |
        allot advertise -
}

@test "it asks the preferred collector, then the next, and signs off at each" {
    POOL_PARENT=$BATS_TEST_TMPDIR/first serve 'ALLOW_ADVERTISE_STARTD = *@admin'
    advertise of-first
    VIEW=$POOL
    local first_port=$POOL_PORT
    serve 'ALLOW_ADVERTISE_STARTD = *@admin'
    advertise of-second 'Mark = 1'
    site "COLLECTOR_HOST = 127.0.0.1:$first_port, localhost:$POOL_PORT" 'COLLECTOR_HOST_FOR_NEGOTIATOR = localhost' \
        'NEGOTIATOR_NAME = mine' 'COLLECTOR_REQUIREMENTS = false' 'LOG_LEVEL = debug'
    negotiator_start
    eventually prints 'of-second 1' ask status -af Name Mark
    eventually has_logged negotiator "0 of the pool's 1 ads have changed" 2
    advertise of-second 'Mark = 2'
    eventually prints 'of-second 2' ask status -af Name Mark
    eventually prints mine@neg.test allot status -negotiator -constraint 'Machine == "neg.test"' -af Name
    allotd_stop
    eventually prints of-first ask status -af Name

    export ALLOT_CONFIG=$VIEW/allot.conf
    eventually prints mine@neg.test allot status -negotiator -constraint 'Machine == "neg.test"' -af Name
    pool_end negotiator QUIT
    eventually prints '' allot status -negotiator -constraint 'Machine == "neg.test"' -af Name
    run -1 ask status
    contains "$output" 'allotd is not running here'
}

@test "the accountant's log is taken over unless it is allotd's own, and a damaged one is kept" {
    factor() { ask userprio -allusers -constraint 'Name == "ann@x"' -af PriorityFactor "$@"; }
    serve
    site
    local log=$SITE/spool/Accountantnew.log
    printf '%s\n' '101 Customer.ann@x * *' '103 Customer.ann@x PriorityFactor 7' >"$log"
    negotiator_start
    same "$(factor)" 7.0
    pool_end negotiator TERM
    negotiator_start
    ask userprio -setfactor ann@x 8
    pool_end negotiator KILL
    negotiator_start
    same "$(factor)" 8.0
    pool_end negotiator TERM
    contains "$(<"$log")" 'ann@x PriorityFactor 8'

    negotiator_start -local-name other
    same "$(factor -local-name other)" ''
    same "$(ask config -local-name other STATE_DIR)" "$SITE/lib/condor-allot/other"
    pool_end negotiator TERM

    echo 'nonsense' >"$log"
    run -1 allotd -config "$SITE/config"
    contains "$output" 'Accountantnew.log:1: expected an operation'
    same "$(<"$log")" nonsense
}

@test "a role needs a restart to change, and a master's sockets must be real" {
    serve
    site
    negotiator_start -name given@here
    same "$(ask status -negotiator -af Name)" given@here
    echo 'ALLOTD_ROLE = manager' >>"$SITE/config"
    run -1 ask reconfig
    contains "$output" 'ALLOTD_ROLE: a change needs a restart'
    pool_end negotiator TERM
    allotd_stop
    negotiator_start
    same "$(ask status -collector -af MyAddress | cut -d '?' -f 1)" "<127.0.0.1:$POOL_PORT"
    same "$(head -n 1 "$SITE/log/.collector_address")" "$(ask status -collector -af MyAddress)"
    run -1 env CONDOR_INHERIT='1 <127.0.0.1:9> 0 1 99*x 0' allotd
    contains "$output" 'CONDOR_INHERIT names a socket that is not open'
    run -2 allotd -local-name ../x
}

@test "started as root, it runs as CONDOR_IDS, and still reads root's keys" {
    ((EUID == 0)) || skip 'needs root'
    serve
    local home
    home=$(mktemp -d /tmp/allot-role.XXXXXX)
    chown 1:1 "$home"
    site "LOCAL_DIR = $home" "SPOOL = $home" "ALLOTD_LOG = $home/log" 'CONDOR_IDS = 1.1'
    ln -s "$home/log" "$POOL/negotiator.log"
    install -o 1 /dev/null "$home/log"
    negotiator_start
    ask reconfig
    eventually has_logged negotiator 'forwarding ads'
    has_logged negotiator 'with the signing keys: POOL' 2
    same "$(stat -c %u "$home"/lib/condor-allot/NEGOTIATOR/*.db | sort -u)" 1
    same "$(awk '$1 == "Uid:" { print $3, $5 }' "/proc/$(pool_pid negotiator)/status")" '1 1'
    pool_end negotiator TERM
    rm -r "$home" "$POOL/negotiator.log"
}
