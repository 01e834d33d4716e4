# shellcheck shell=bash
# Jobs run as another user under root, so they meet the test in $MEET, which anyone may write.
load ../lib/common
load ../lib/pool

setup() {
    MEET=$(mktemp -d /tmp/allot-queue-test.XXXXXX)
    chmod 777 "$MEET"
    mkdir "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
    # It notes its start, and runs until `finish`.
    script waits "echo \$1 >>$MEET/starts
        until [ -e $MEET/finish ] || [ ! -d $MEET ]; do sleep 0.1; done; echo done \$1"
}

teardown() {
    local status=0
    touch "$MEET/finish"
    pool_stop || status=1
    rm -rf "$MEET"
    return $status
}

# worker NAME [CONFIG_LINE]...
worker() {
    node_start "$1" "EXECUTE = $MEET/execute-$1" 'NODE_CGROUP = none' 'NUM_CPUS = 4' 'MEMORY = 8192' \
        'DISK = 100000000' "${@:2}"
}

# script NAME TEXT
script() {
    printf '#!/bin/sh\n%s\n' "$2" >"$1"
}

# submit LINE...: by default, one job that waits.
submit() {
    # shellcheck disable=SC2016 # a macro of the submit language
    printf '%s\n' 'executable = waits' 'arguments = $(Cluster).$(Process)' "$@" >job.sub
    grep -q '^queue' job.sub || echo queue >>job.sub
    allot submit job.sub
}

finish() { touch "$MEET/finish"; }
starts() { sort "$MEET/starts" | xargs; }
# queued|ended [ARGUMENT]... -af ATTRIBUTE...: on one line.
queued() { allot q -allusers "$@" | xargs -d '\n' -r; }
ended() { allot history -forwards "$@" | xargs -d '\n' -r; }
# The numbers of the events in a Log.
events() { grep -oE '^[0-9]{3}' "$1" | xargs; }

drained() {
    local left
    left=$(allot q -allusers -limit 1 -af ClusterId) && [ -z "$left" ]
}
