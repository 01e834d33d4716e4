#!/usr/bin/env bats
# GPUs of several models under HTCondor's startd.
load ../lib/common
load ../lib/pool
load ../lib/htcondor

setup() { needs_htcondor_daemons; }
teardown() { htcondor_stop; }

# inventory NAME CAPABILITY...: prints the config line for GPUs called NAME1 and so on.
inventory() {
    local i=0 capability ids=()
    for capability in "${@:2}"; do
        ids+=("$1$((++i))")
        echo "$1$i = [ Capability = $capability ]"
    done >"$CONDOR/$1.gpus"
    echo "DetectedGPUs = \"${ids[*]}\"" >>"$CONDOR/$1.gpus"
    echo "MACHINE_RESOURCE_INVENTORY_GPUs = /bin/cat $CONDOR/$1.gpus"
}

holders() {
    condor_status -constraint 'Activity == "Busy"' -af AssignedGPUs 'split(JobId, ".")[0]' | sort | xargs
}

@test "jobs go only where a GPU suits them, and evict only the job that has one" {
    local rank='RANK = TARGET.JobPrio'
    htcondor_init 'ALLOW_PSLOT_PREEMPTION = true'
    allotd_start
    schedd_spawn ap1
    startd_spawn mixed 4 "$(inventory m 6.1 9.0 6.1)" "$rank"
    startd_spawn large 8 "$(inventory l 8.0 8.0)" "$rank"
    await_daemons 2 1
    submit_sleepers 3 'request_gpus = 1' 'gpus_minimum_capability = 8'
    eventually prints 'l1 1 l2 1 m2 1' holders
    same "$(logged allotd 'matched .* to slot1@mixed')" 1
    submit_sleepers 2 'request_gpus = 1'
    eventually prints 'l1 1 l2 1 m1 2 m2 1 m3 2' holders
    submit_sleepers 1 'request_gpus = 1' 'gpus_minimum_capability = 9' 'priority = 1'
    eventually prints 'l1 1 l2 1 m1 2 m2 3 m3 2' holders
    # The startd refuses the job at first, having evicted for it. Its victim must not get back in.
    same "$(logged allotd 'evicting')" 1
    same "$(logged allotd 'matched job')" 6
}
