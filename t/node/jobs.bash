# shellcheck shell=bash
# A pool whose jobs a test can talk to. They run as another user under root, so they meet the test
# in $MEET, a folder that anyone may write.
load ../lib/common
load ../lib/pool

meet_open() {
    MEET=$(mktemp -d /tmp/allot-node-test.XXXXXX)
    chmod 777 "$MEET"
    cd "$BATS_TEST_TMPDIR" || return
}

setup() {
    meet_open
    pool_start
}

teardown() {
    local status=0
    pool_stop || status=1
    rm -rf "$MEET"
    return $status
}

# wn [CONFIG_LINE]...: starts the node wn1, which measures often and has no cgroup.
wn() {
    node_start wn1 "EXECUTE = $MEET/execute" 'NODE_CGROUP = none' 'POLLING_INTERVAL = 1' \
        'NUM_CPUS = 4' 'MEMORY = 8192' 'DISK = 100000000' 'MachineMaxVacateTime = 20' "$@"
}

# policy NAME: a config line that reads one of the shipped policies.
policy() {
    echo "include : $SOURCE/etc/policies/$1.conf"
}

# job NAME SCRIPT [SUBMIT_LINE]...: the script may call `await`, which waits for `finish NAME`.
job() {
    cat >"$1.sh" <<SCRIPT
#!/bin/bash
MEET=$MEET
await() { until [ -e $MEET/$1.finish ] || [ ! -d $MEET ]; do sleep 0.1; done; }
echo \$\$ >>$MEET/$1.pids
$2
SCRIPT
    printf '%s\n' "executable = $1.sh" "output = $1.out" "error = $1.err" "+Name = \"$1\"" "${@:3}" \
        queue >"$1.sub"
    allot submit "$1.sub" >/dev/null
}

finish() { touch "$MEET/$1.finish"; }
pid_of() { tail -n 1 "$MEET/$1.pids"; }
starts_of() { grep -cs . "$MEET/$1.pids" || [ -e "$MEET/$1.pids" ] || echo 0; }
is_gone() { ! grep -qsE '^State:\s+[^ZX[:space:]]' "/proc/$1/status"; }

# queued NAME ATTRIBUTE..., ended NAME ATTRIBUTE..., slot SLOT ATTRIBUTE...
queued() { allot q -constraint "Name == \"$1\"" -af "${@:2}"; }
ended() { allot history -constraint "Name == \"$1\"" -af "${@:2}"; }
slot() { allot status -constraint "Name == \"$1@wn1\"" -af "${@:2}"; }

# running NAME SCRIPT [SUBMIT_LINE]...: submits, and returns when its script has begun.
running() {
    job "$@"
    eventually prints 1 starts_of "$1"
}

# held NAME: waits for that, and prints the code and the reason.
held() {
    eventually prints 5 queued "$1" JobStatus >&2
    queued "$1" HoldReasonCode HoldReason
}

# passed_over NAME [SUBMIT_LINE]...: a job submitted after it runs and ends, and it has not begun.
passed_over() {
    job "after-$1" true "${@:2}"
    eventually prints 0 ended "after-$1" ExitCode
    same "$(starts_of "$1")" 0
}
