#!/usr/bin/env bash
# unchanged_pool.sh stock|allot WORKLOAD SECONDS DIR: runs a workload of unchanged_pool.py on
# HTCondor's daemons at their defaults. It leaves each group's job log in DIR, and the time from
# which the run counts in DIR/began.
set -eu
manager=$1 workload=$2 seconds=$3 out=$4
bats_require_minimum_version() { :; }
skip() { echo "This $*" >&2 && exit 1; }
# shellcheck source=../lib/common.bash
. "${BASH_SOURCE[0]%/*}/../lib/common.bash"
# shellcheck source=../lib/pool.bash
. "$SOURCE/t/lib/pool.bash"
# shellcheck source=../lib/htcondor.bash
. "$SOURCE/t/lib/htcondor.bash"
POOL_PARENT=$out PATIENCE=600 FETCH_INTERVAL=20

# start_pool STARTDS CORES POLICY_LINE...: with the schedds ap1 and ap2.
start_pool() {
    local number
    htcondor_init "${@:3}"
    if [ "$manager" = allot ]; then
        allotd_start
    else
        htcondor_config 'COLLECTOR_HOST = 127.0.0.1:9620'
        # shellcheck disable=SC2016 # 23.9 does not admit a daemon that holds only the key
        htcondor_host cm 'COLLECTOR NEGOTIATOR' 'ALLOW_DAEMON = $(ALLOW_DAEMON) condor@password' \
            ALLOW_ADVERTISE_{MASTER,SCHEDD,STARTD}' = $(ALLOW_DAEMON)' "${@:3}"
        eventually prints 1 count_ads -negotiator
    fi
    for number in 1 2; do schedd_spawn "ap$number"; done
    for number in $(seq "$1"); do startd_spawn "wn$number" "$2"; done
    await_daemons "$1" 2
}

# submit GROUP CORES SHORTEST LONGEST COUNT: run times are spread evenly, the same in every run.
submit() {
    submit_sleepers "$5" "accounting_group = $1" "request_cpus = $2" "log = $out/$1.log" \
        "seconds = $3 + \$(Process) * 67 % ($4 - $3 + 1)" "arguments = \$INT(seconds)" >/dev/null
}

has_running() { (($(count_running true) + $(SCHEDD=ap2 count_running true) >= $1)); }

mixed() {
    start_pool 3 16 'GROUP_NAMES = sc mc capped' 'GROUP_QUOTA_sc = 28' 'GROUP_QUOTA_mc = 16' \
        'GROUP_QUOTA_capped = 4' 'GROUP_ACCEPT_SURPLUS = true' 'GROUP_ACCEPT_SURPLUS_capped = false'
    submit capped 1 60 240 "$seconds"
    submit sc 1 60 240 "$seconds"
    eventually has_running 48
    date +%s >"$out/began"
    SCHEDD=ap2 submit mc 8 60 240 "$((seconds / 10))"
}

short() {
    start_pool 2 16 'GROUP_NAMES = a b' 'GROUP_QUOTA_a = 16' 'GROUP_QUOTA_b = 16' 'GROUP_ACCEPT_SURPLUS = true'
    submit a 1 50 70 "$((seconds + 64))"
    SCHEDD=ap2 submit b 1 50 70 "$((seconds + 64))"
    eventually has_running 32
    date +%s >"$out/began"
}

fill() {
    start_pool 1 64 'GROUP_NAMES = a' 'GROUP_QUOTA_a = 64'
    date +%s >"$out/began"
    submit a 1 900 900 100
}

needs_htcondor_daemons
trap 'htcondor_stop >/dev/null' EXIT
"$workload"
sleep "$seconds"
