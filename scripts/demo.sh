#!/usr/bin/env bash
# A real pool on loopback: one manager, four nodes that pretend to have 32 cores, and two groups
# with short jobs. With a terminal it runs until Enter is pressed, and otherwise ends by itself.
set -euo pipefail
# shellcheck source=scripts/demo-common.sh
. scripts/demo-common.sh

# has_ads COUNT CONSTRAINT
has_ads() {
    (($(allot status -constraint "$2" -af Name | wc -l) >= $1))
}

has_history() {
    [ -n "$(allot history -constraint 'RequestCpus == 8' -af ProcId)" ]
}

port=$((20000 + SRANDOM % 10000))
allot init "$pool" -port "$port" >/dev/null
cat >"$pool/conf.d/demo.conf" <<END
# Two experiments, pledged 60 and 40 %, who may use what the other leaves.
GROUP_NAMES = atlas atlas.sim atlas.analysis cms
GROUP_QUOTA_DYNAMIC_atlas = 0.6
GROUP_QUOTA_DYNAMIC_atlas.sim = 0.75
GROUP_QUOTA_DYNAMIC_atlas.analysis = 0.25
GROUP_QUOTA_DYNAMIC_cms = 0.4
GROUP_ACCEPT_SURPLUS = true
# Small jobs fill the pool from the east, and wide ones from the west.
NEGOTIATOR_PRE_JOB_RANK = RequestCpus == 1 ? Longitude : -Longitude
HTTP_PORT = $((port + 1))
END

say "Starting a manager and four nodes in $pool"
allotd >"$pool/allotd.log" 2>&1 &
pids+=($!)
wait_for 10 allot status
for n in 1 2 3 4; do
    config=$(allot cert issue node "wn$n")
    cat >>"$config" <<END
NUM_CPUS = 32
MEMORY = 65536
ASSIGN_CPU_AFFINITY = false
Longitude = $n
STARTD_ATTRS = Longitude
# The 8-core rule: a job starts only where 8 cores are free.
START = \$(START) && (My.Cpus >= 8 || PartitionableSlot != True)
END
    allot-node -config "$config" >"$pool/wn$n.log" 2>&1 &
    pids+=($!)
done
wait_for 10 has_ads 4 PartitionableSlot
show allot status

cd "$pool"
# job_file NAME GROUP CORES COUNT SECONDS
job_file() {
    cat >"$1.sub" <<END
executable = /bin/sleep
arguments = $5
accounting_group = $2
request_cpus = $3
request_memory = $(($3 * 500))
queue $4
END
}
job_file analysis atlas.analysis 1 20 12
job_file sim atlas.sim 8 40 10
job_file cms cms 1 300 8

say "A few small jobs go east"
show allot submit analysis.sub
wait_for 10 has_ads 20 DynamicSlot
show allot status -compact

say "Both experiments now want more than there is"
allot pause >/dev/null
show allot submit sim.sub
show allot submit cms.sub
allot resume >/dev/null
wait_for 15 has_ads 4 'PartitionableSlot && Cpus < 8'
show allot status -compact
show allot q
show allot userprio -grouporder -quotas
show allot why 2.39

say "What to type next"
cat <<END
In another terminal:

    export PATH=$(dirname "$(command -v allot)"):\$PATH ALLOT_CONFIG=$ALLOT_CONFIG
    allot status                  # every slot
    allot why cms                 # a group's pledge, and what it got
    allot why wn1                 # why a node's free cores are free
    allot submit $pool/cms.sub

The dashboard is at http://127.0.0.1:$((port + 1))/
END
if [ -t 0 ]; then
    read -rp $'\nPress Enter to stop the pool. '
else
    wait_for 30 has_history
    show allot history -limit 5
    show allot usage
fi
say "Stopping the pool"
