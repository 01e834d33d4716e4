#!/usr/bin/env bats
# Which room is held for a wide job, and who may use it meanwhile.
load ../lib/common
load ../lib/cycle

HOLD='NEGOTIATOR_HOLD_ROOM = true'

# node NAME FREE_CORES [ATTRIBUTE]...: of 8 cores. Bob's job has the rest, and ends at 2000.
node() {
    machine "slot1@$1" "Cpus = $2" 'Memory = 100000' 'TotalSlotCpus = 8' "${@:3}"
    running $((8 - $2)) bob "Name = \"slot1_1@$1\"" 'DynamicSlot = true' "ExpectedEndTime = ${END:-2000}"
}

# The machines that get no job, at the time 1000.
spared() {
    echo "$HOLD" >config
    match -now 1000 | cut -d' ' -f2 | { grep -vxFf - <(grep -o 'slot1@[a-z]*' slots.ads) || true; } | paste -sd' '
}

@test "just enough room is held, where it is ready soonest" {
    END=9000 node a 6
    END=3000 node b 2
    END=5000 node c 4
    END=7000 node d 4
    jobs_of 30 bob
    prints '' spared
    jobs_of 1 ann 'RequestCpus = 8'
    prints slot1@b spared
    jobs_of 9 ann 'RequestCpus = 8'
    prints 'slot1@b slot1@c' spared
}

@test "nothing is held on a slot that drains or would refuse the job, or for one who has their share" {
    node a 7 'Requirements = TARGET.RequestCpus == 1'
    node b 7 'Draining = true'
    END=9000 node c 1
    jobs_of 30 bob
    jobs_of 1 ann 'RequestCpus = 8'
    prints slot1@c spared
    running 24 ann
    prints '' spared
}

@test "held room is open to background jobs, and to those that end before it is ready" {
    node a 6 'IsBackgroundJob = TARGET.Background =?= true'
    jobs_of 1 ann 'RequestCpus = 8'
    account bob 'Priority = 1e6'
    jobs_of 1 bob
    jobs_of 1 bob 'MaxRuntime = 1001'
    jobs_of 1 bob 'MaxRuntime = 999'
    jobs_of 1 bob 'Background = true'
    echo "$HOLD" >config
    same "$(match -now 1000 | cut -d' ' -f1 | paste -sd' ')" '5.0 6.0'
}

@test "no slot is held for a job that its group's hard quota forbids" {
    node a 6
    running 8 g.cat
    jobs_of 1 g.ann 'RequestCpus = 8'
    jobs_of 9 bob
    prints 'bob=6' shares "$HOLD" 'GROUP_NAMES = g' 'GROUP_QUOTA_g = 8'
    same "$(why 3.0 -json | jq -r .reason.name)" quota
}

@test "a full slot is held if it is ready first, and then no core stands idle" {
    END=1500 node a 0
    END=900000 node b 7
    jobs_of 1 ann 'RequestCpus = 8'
    jobs_of 9 bob
    prints bob=7 shares "$HOLD"
    same "$(why 3.0 -now 1000 -json | jq -r .reason.subject)" slot1@a
}

@test "a job that waits only for a GPU leaves others the cores that its GPU will come free with" {
    local gpus='MachineResources = "Cpus Memory Disk GPUs"'
    machine slot1@a 'Cpus = 4' 'Memory = 100000' 'TotalSlotCpus = 8' "$gpus" 'GPUs = 0' 'TotalSlotGPUs = 1'
    running 4 cat 'Name = "slot1_1@a"' 'DynamicSlot = true' 'GPUs = 1'
    jobs_of 1 ann 'RequestCpus = 6' 'RequestGPUs = 1'
    jobs_of 9 bob
    prints bob=2 shares "$HOLD"
}

@test "a submitter's later jobs do not pass its wide one, beyond its share or under its ceiling" {
    node a 3
    jobs_of 1 bob 'RequestCpus = 8'
    jobs_of 9 bob
    jobs_of 99 ann 'Requirements = false'
    prints bob=3 shares
    prints '' shares "$HOLD"
    node b 7
    account bob 'Ceiling = 8'
    prints bob=2 shares
    prints '' shares "$HOLD"
}
