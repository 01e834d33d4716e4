#!/usr/bin/env bats
# The same job under HTCondor's schedd and startd, and under Allot's queue and node.
# shellcheck disable=SC2016 # $$(NAME) is the submit file's
load ../lib/common
load ../lib/pool
load ../lib/htcondor

setup() { needs_htcondor_daemons && cd "$BATS_TEST_TMPDIR" || return; }
teardown() { htcondor_stop; }

stock() { at_schedd "condor_$1" "${@:2}"; }
own() { allot "$@"; }

slots() {
    local has=isUndefined
    [ "$1" = stock ] || has='!isUndefined'
    condor_status -constraint "$has(AllotVersion) && $2" "${@:3}"
}

# Takes the job through idle, running, held, released and ended, and keeps the ads of each stage.
follow_job() {
    printf '%s\n' 'executable = job.sh' "arguments = $PWD/$1.go" 'request_memory = 128' \
        'request_disk = 10240' 'request_gpus = 1' 'gpus_minimum_capability = 7' \
        'accounting_group = atlas' 'concurrency_limits = x' '+Site = "$$(OpSys)"' \
        'job_machine_attrs = Machine' 'job_machine_attrs_history_length = 2' 'match_list_length = 2' \
        'should_transfer_files = yes' 'output = out' queue >job.sub
    slots "$1" true -long >"$1.slots"
    "$1" submit job.sub
    eventually prints GPU-b2 slots "$1" 'Activity == "Busy"' -af AssignedGPUs
    eventually prints 2 "$1" q -af JobStatus
    [ "$1" = stock ] || eventually prints true slots own DynamicSlot -af 'DiskUsage >= 0'
    slots "$1" true -long >>"$1.slots"
    "$1" q -long >"$1.jobs"
    slots "$1" DynamicSlot -af Remote{Group,NegotiatingGroup} GPUs_Capability 'AvailableGPUs[0].Id' >"$1.values"
    "$1" hold 1
    eventually prints 1 "$1" q -af MachineAttrCpus1
    "$1" q -long >>"$1.jobs"
    touch "$1.go"
    "$1" release 1
    eventually prints 4 "$1" history -af JobStatus
    "$1" history -long >>"$1.jobs"
    "$1" history -af MATCH_{OpSys,EXP_Site} MachineAttr{Cpus,SlotWeight}1 NumHoldsByReason.UserRequest \
        NumJobMatches LastHoldReasonCode CurrentHosts >>"$1.values"
}

# The names that only the first file has. CPU flags vary by version, ServerTime is there only as policy
# is evaluated, and ExitSignal only if the job dies unasked.
lacking() {
    cut -d' ' -f1 "$1" | sort -u | grep -ivxFf <(cut -d' ' -f1 "$2") | grep -vxE 'has_.*|ServerTime|ExitSignal'
}

@test "each attribute of HTCondor's slots and jobs is there in Allot's, or gets a warning" {
    printf '%s\n' '#!/bin/sh' 'until [ -e "$1" ]; do sleep 0.2; done' >job.sh
    chmod +x job.sh
    printf '%s\n' 'DetectedGPUs="GPU-a1, GPU-b2"' 'GPU_a1=[ id="GPU-a1"; Capability=6.1; ]' \
        'GPU_b2=[ id="GPU-b2"; Capability=8.0; ]' >inventory
    local gpus="MACHINE_RESOURCE_INVENTORY_GPUs = /bin/cat $PWD/inventory" names
    htcondor_init 'GROUP_NAMES = atlas' 'GROUP_QUOTA_atlas = 3' \
        'ALLOW_ADVERTISE_STARTD = condor@* *@node' 'ALLOW_WRITE = *@admin'
    allotd_start
    htcondor_start 2 "$gpus" 'STARTD_ATTRS = HasFileTransfer' 'HasFileTransfer = true'
    node_start wn2 "$gpus" 'NODE_CGROUP = none' "EXECUTE = $PWD/execute" 'POLLING_INTERVAL = 1'
    follow_job stock
    follow_job own
    same "$(cat own.values)" "$(cat stock.values)"

    names=$(lacking stock.slots own.slots && lacking stock.jobs own.jobs)
    echo "START = ${names//$'\n'/ || }" >policy.conf
    allot config -config policy.conf -check | sed -n 's/.*it reads \([^,]*\), which.*/\1/p' >warned
    same "$(grep -ivxFf warned <<<"$names" | xargs)" ''
}
