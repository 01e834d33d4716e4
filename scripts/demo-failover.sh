#!/usr/bin/env bash
# Two managers, three members of etcd and a node on loopback. The leader is killed while jobs run.
set -euo pipefail
# shellcheck source=scripts/demo-common.sh
. scripts/demo-common.sh

port=$((20000 + SRANDOM % 10000))
declare -A pid_of

# start NAME COMMAND...
start() {
    "${@:2}" >>"$pool/$1.log" 2>&1 &
    pid_of[$1]=$!
    pids+=($!)
    disown $!
}

start_manager() {
    start "cm$1" env "_CONDOR_COLLECTOR_PORT=$((port + $1))" "_CONDOR_STATE_DIR=$pool/state$1" \
        allotd -name "cm$1@localhost"
}

# has_state PATTERN: of the managers, in the order of their names.
has_state() {
    [[ $(allot managers -constraint 'MyType == "HAD"' -af State | xargs) =~ ^($1)$ ]]
}

has_running() {
    [ -n "$(allot q -constraint 'JobStatus == 2' -af ProcId)" ]
}

has_ended() {
    (($(allot history -af ProcId | wc -l) >= $1))
}

allot init "$pool" >/dev/null
cat >"$pool/conf.d/demo.conf" <<END
COLLECTOR_HOST = 127.0.0.1:$((port + 1)) 127.0.0.1:$((port + 2))
ETCD_ENDPOINTS = $(printf 'http://127.0.0.1:%d ' $((port + 11)) $((port + 12)) $((port + 13)))
JOB_SPOOL_DIR = $pool/spool
NUM_CPUS = 4
MEMORY = 4096
ASSIGN_CPU_AFFINITY = false
END

say "Starting three members of etcd, two managers and a node in $pool"
peers=$(for n in 1 2 3; do echo "e$n=http://127.0.0.1:$((port + 20 + n))"; done | paste -sd,)
for n in 1 2 3; do
    start "etcd$n" "$ETCD" --name "e$n" --data-dir "$pool/etcd$n" --initial-cluster "$peers" \
        --{listen,initial-advertise}-peer-urls="http://127.0.0.1:$((port + 20 + n))" \
        --{listen,advertise}-client-urls="http://127.0.0.1:$((port + 10 + n))"
done
start_manager 1
wait_for 30 has_state leader
start_manager 2
start node allot-node
wait_for 30 has_state 'leader standby'
show allot managers

cd "$pool"
printf '%s\n' 'executable = /bin/sleep' 'arguments = 4' 'request_memory = 100' 'queue 6' >job.sub
show allot submit job.sub
wait_for 10 has_running
show allot q

say "kill -9 of the leader. The next submit waits for the standby"
kill -KILL "${pid_of[cm1]}"
killed_at=${EPOCHREALTIME//[.,]/}
show allot submit job.sub
echo "That took $(((${EPOCHREALTIME//[.,]/} - killed_at) / 1000)) ms."
show allot managers

say "The first manager comes back as the standby, and gets the lead again"
start_manager 1
wait_for 30 has_state 'standby leader'
show allot handover

say "Each job has run once"
wait_for 60 has_ended 12
show allot history -forwards -af:jh JobStatus NumJobStarts
say "Stopping the pool"
