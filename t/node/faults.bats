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

@test "input that cannot be stored holds that job only" {
    node_config wn1 "EXECUTE = $MEET/execute" 'NODE_CGROUP = none'
    pool_spawn wn1 prlimit --fsize=1000000 allot-node -config "$(config_of node wn1)"
    head -c 2000000 /dev/zero >big
    job large true 'transfer_input_files = big'
    contains "$(held large)" '13 On wn1: cannot store the input file big: File too large'
    job small true
    eventually prints 0 ended small ExitCode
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

@test "a node that never returns has its jobs queued again after their lease" {
    pool_config 'PEER_TIMEOUT = 2'
    allot reconfig
    wn
    running stranded await 'job_lease_duration = 1'
    node_kill wn1
    eventually prints 1 queued stranded JobStatus
}
