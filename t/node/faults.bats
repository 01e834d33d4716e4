#!/usr/bin/env bats
# What survives when allotd, the node or the way between them fails.
# shellcheck disable=SC2016 # the jobs' scripts are expanded where they run
load jobs

@test "jobs run on while allotd is away, and report when it returns" {
    wn
    running early 'await; echo over'
    running late await
    allotd_kill
    finish early
    eventually has_logged wn1 'job 1.0 exited'
    allotd_start
    eventually prints over cat early.out
    finish late
    eventually prints $'0 1\n0 1' allot history -af ExitCode NumJobStarts
}

@test "a killed node takes its jobs with it, and its successor cleans up and reports" {
    wn
    running ended 'await; echo kept'
    running cut 'setsid sleep 300 & echo $! >>$MEET/child.pids; await'
    eventually prints 1 starts_of child
    allotd_stop
    finish ended
    eventually compgen -G "$MEET/execute/wn1/*/end"
    node_kill wn1
    eventually is_gone "$(pid_of child)"

    # As if a job's shepherd had been killed too.
    _CONDOR_SCRATCH_DIR=$MEET/execute/wn1/0123456789abcdef/scratch pool_spawn stray sleep 300
    mkdir -p "$MEET/execute/wn1/0123456789abcdef/scratch/locked/deep"
    chmod 0 "$MEET/execute/wn1/0123456789abcdef/scratch/locked"
    allotd_start
    wn
    eventually pool_has_ended stray
    eventually prints kept cat ended.out
    eventually prints 2 starts_of cut
    finish cut
    eventually prints '' ls "$MEET/execute/wn1"
    same "$(starts_of ended)" 1
}

@test "a job whose shepherd is killed runs again, and leaves nothing" {
    wn
    running orphan 'echo $PPID >>$MEET/shepherd.pids; setsid sleep 300 & echo $! >>$MEET/child.pids; await'
    eventually prints 1 starts_of child
    child=$(pid_of child)
    kill -KILL "$(pid_of shepherd)"
    eventually is_gone "$child"
    eventually prints 2 starts_of orphan
}

@test "in a partition, a job is killed when its lease ends and runs again afterwards" {
    wn 'PEER_TIMEOUT = 2'
    running brief await 'job_lease_duration = 1'
    running patient await
    kill -STOP "$(pool_pid allotd)"
    eventually has_logged wn1 'job 1.0 is evicted: its lease ran out'
    is_gone "$(pid_of brief)"
    kill -CONT "$(pool_pid allotd)"
    eventually prints 2 starts_of brief
    finish patient
    eventually prints '0 1' ended patient ExitCode NumJobStarts
}

@test "a node moves to the next host in COLLECTOR_HOST with its jobs running" {
    local first=$POOL_PORT
    pool_pick_port
    node_spawn wn1 "EXECUTE = $MEET/execute" 'NODE_CGROUP = none' \
        "COLLECTOR_HOST = localhost:$first, localhost:$POOL_PORT"
    _CONDOR_COLLECTOR_PORT=$first running steady await
    allotd_kill
    allotd_start
    eventually prints Claimed slot slot1_1 State
    finish steady
    eventually prints '0 1' ended steady ExitCode NumJobStarts
}

@test "a node that is told to stop gives its jobs back and leaves the pool" {
    wn
    running tenant await
    node_stop wn1
    is_gone "$(pid_of tenant)"
    same "$(queued tenant JobStatus)" 1
    same "$(allot status -af Name)" ''
    [ ! -e "$MEET/execute/wn1" ]
}

@test "a job that ends under a stopped node is reported by its successor" {
    wn
    running quiet 'await; echo kept; echo data >result; exit 3'
    running cut await
    kill -STOP "$(pool_pid wn1)"
    finish quiet
    eventually is_gone "$(pid_of quiet)"
    kill -KILL "$(pool_pid wn1)"
    node_kill wn1
    wn
    eventually prints '3 1' ended quiet ExitCode NumJobStarts
    same "$(cat quiet.out result | xargs) $(starts_of quiet)" 'kept data 1'
    eventually prints '2 allot-node has died' queued cut NumJobStarts VacateReason
}

@test "the job of a stopped node is gone before it starts elsewhere, and a late offer never starts" {
    pool_config 'PEER_TIMEOUT = 3' 'JOB_DEFAULT_LEASE_DURATION = 2'
    allot reconfig
    wn 'NUM_CPUS = 2'
    running twin 'flock -n $MEET/twin.lock sleep 300 || touch $MEET/overlap; await'
    kill -STOP "$(pool_pid wn1)"
    job late true 'executable = /bin/sh' 'transfer_executable = false' "arguments = \"-c 'echo >>$MEET/late'\""
    eventually has_logged allotd 'node wn1 disconnected'
    node_start wn2 "EXECUTE = $MEET/execute" 'NODE_CGROUP = none' 'NUM_CPUS = 2'
    eventually prints 2 starts_of twin
    is_gone "$(head -n 1 "$MEET/twin.pids")"
    eventually prints 0 ended late ExitCode
    kill -CONT "$(pool_pid wn1)"
    eventually has_logged wn1 'job 1.0 is evicted: its lease ran out'
    eventually prints '' ls "$MEET/execute/wn1"
    same "$(wc -l <"$MEET/late")" 1
    [ ! -e "$MEET/overlap" ]
}

@test "a fault of the node holds no job, and the node pauses for that submitter" {
    node_config wn1 "EXECUTE = $MEET/execute" 'NODE_CGROUP = none'
    pool_spawn wn1 prlimit --fsize=1000000:unlimited allot-node -config "$(config_of node wn1)"
    head -c 2000000 /dev/zero >big
    job large true 'transfer_input_files = big'
    eventually has_logged wn1 'is evicted: a fault on wn1: cannot store the input file big: File too large'
    eventually has_logged allotd 'job 1.0 did not get .* the node pauses'
    as user ann job small true
    eventually prints 0 ended small ExitCode
    prlimit --pid "$(pool_pid wn1)" --fsize=unlimited
    eventually prints '0 undefined' ended large ExitCode NumHolds

    as user bob running wiped await
    rm -rf "$MEET"/execute/wn1/*
    finish wiped
    eventually prints '0 2 undefined' ended wiped ExitCode NumJobStarts NumHolds
}

@test "a node takes up a renewed certificate on SIGHUP, with its jobs running" {
    wn
    running steady await
    allot cert revoke node wn1
    eventually has_logged allotd 'node wn1 disconnected'
    allot cert renew node wn1
    kill -HUP "$(pool_pid wn1)"
    finish steady
    eventually prints '0 1' ended steady ExitCode NumJobStarts
}

@test "a step in the clock, either way, costs a node no time" {
    clock_prepare
    node_config wn1 "EXECUTE = $MEET/execute" 'NODE_CGROUP = none' 'NODE_LIFETIME = 3600' \
        'UPDATE_INTERVAL = 1'
    pool_spawn wn1 "${SHIFTED[@]}" allot-node -config "$(config_of node wn1)"
    running steady await
    clock_shift +2d
    eventually has_logged wn1 'clock stepped by \+17'
    clock_shift -1d
    eventually has_logged wn1 'clock stepped by -25'
    eventually prints true slot slot1 'NodeEndTime < time() && NodeEndTime - MyCurrentTime > 3000'
    finish steady
    eventually prints '0 1 true' ended steady ExitCode NumJobStarts 'RemoteWallClockTime < 600'
}

@test "no wrong clock, the node's or allotd's, makes a job overrun" {
    pool_config 'PERIODIC_EXPR_INTERVAL = 1' 'SYSTEM_PERIODIC_HOLD = Name == "witness"' \
        'SYSTEM_PERIODIC_REMOVE = RemoteWallClockTime > 3600 || time() - QDate > 3600'
    clock_prepare
    allotd_stop
    allotd_start "${SHIFTED[@]}"
    echo -2h >"$POOL/node-clock"
    node_config wn1 "EXECUTE = $MEET/execute" 'NODE_CGROUP = none'
    pool_spawn wn1 "${SHIFTED[@]}" FAKETIME_TIMESTAMP_FILE="$POOL/node-clock" \
        allot-node -config "$(config_of node wn1)"
    running steady await 'allowed_job_duration = 600'
    eventually prints 2 queued steady JobStatus
    clock_shift +20d
    job witness true 'requirements = false'
    held witness
    clock_shift +0
    finish steady
    eventually prints '4 undefined true' ended steady JobStatus NumHolds \
        'QDate <= JobStartDate + 1 && JobStartDate <= CompletionDate && CompletionDate < QDate + 600'
}

@test "a node that never returns has its jobs queued again after their lease" {
    pool_config 'PEER_TIMEOUT = 2'
    allot reconfig
    wn
    running stranded await 'job_lease_duration = 1'
    node_kill wn1
    eventually prints 1 queued stranded JobStatus
}
