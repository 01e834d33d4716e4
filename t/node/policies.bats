#!/usr/bin/env bats
# Draining and the shipped policies, with real processes.
# shellcheck disable=SC2016 # the jobs' scripts are expanded where they run
load jobs

@test "a drain with -start admits only such jobs, and -cancel brings the node back" {
    wn "$(policy draining)"
    running old await
    run -0 allot drain -start 'BackfillableJob == true' -reason 'new kernel' wn1
    same "$output" 'Draining wn1.'
    same "$(slot slot1 State Activity DrainReason UnusedCpusDraining)" 'Drained Retiring new kernel 3'
    same "$(slot slot1_1 Activity)" Retiring
    same "$(slot slot1 'ExpectedMachineGracefulDrainingCompletion - time() > 47 * 3600')" true
    job plain true
    passed_over plain '+BackfillableJob = true'
    allot drain -cancel slot1@wn1
    eventually prints 0 ended plain ExitCode
    same "$(slot slot1_1 Activity) $(starts_of old)" 'Busy 1'
    has_logged allotd 'drained wn1: new kernel'
}

@test "each kind of drain returns its jobs to the queue" {
    wn 'MaxJobRetirementTime = TARGET.NumJobStarts < 1 ? 1 : 3600'
    running tenant 'trap "echo >>$MEET/vacated.pids x; exit" TERM; echo x >>$MEET/ready.pids; await'
    eventually prints 1 starts_of ready
    allot drain -graceful -resume-on-completion wn1
    eventually prints 2 starts_of ready
    allot drain -quick -resume-on-completion wn1
    eventually prints 3 starts_of ready
    allot drain -fast wn1
    eventually prints 1 queued tenant JobStatus
    eventually prints 'Drained Idle' slot slot1 State Activity
    same "$(starts_of vacated)" 2
    allot drain -exit-on-completion wn1
    eventually pool_has_ended wn1
    same "$(allot status -af Name)" ''
}

@test "allot drain says what it cannot do" {
    wn
    run -1 allot drain nowhere
    contains "$output" 'no machine named "nowhere"'
    run -1 allot drain -cancel wn1
    contains "$output" 'wn1: the node is not draining'
    run -1 allot drain -check 'Cpus > 4' wn1
    contains "$output" 'Cpus > 4 is not true of every slot'
    run -1 as user ann allot drain wn1
    contains "$output" 'permission denied'
    run -2 allot drain -start '1 +' wn1
    run -2 allot drain -cancel -fast wn1
    run -2 allot drain
    same "$(slot slot1 Draining)" false
}

@test "a node with a lifetime takes what fits, drains, and exits" {
    wn "$(policy lifetime)"
    job long true '+MaxRuntime = 72 * 3600'
    passed_over long '+MaxRuntime = 71 * 3600'
    running unknown await
    node_config wn1 'NODE_LIFETIME_DRAIN = $(NODE_LIFETIME)'
    kill -HUP "$(pool_pid wn1)"
    eventually prints 'Drained end of lifetime true' slot slot1 State DrainReason 'TimeToLive > 0'
    job late true
    passed_over late '+MaxRuntime = 60'
    finish unknown
    eventually pool_has_ended wn1
    same "$(ended unknown ExitCode)" 0
}

@test "a background job runs at the lowest priority during a drain, and gets effective cores" {
    wn "$(policy background)" 'BACKGROUND_CORE_LADDER = 3 4'
    running regular await
    allot drain wn1
    running first 'echo $OMP_NUM_THREADS $(nice) $(cut -d" " -f41 /proc/$$/stat); await' '+BackgroundJob = true'
    same "$(slot slot1_2 RunsInBackground SlotWeight)" 'true 1'
    job second true '+BackgroundJob = true'
    same "$(slot slot1 BackgroundSlots)" 0
    finish first
    eventually prints 3 ended first 'int(EffectiveCpus)'
    eventually prints '4 19 5' cat first.out # 5 is SCHED_IDLE
    eventually prints 0 ended second ExitCode
}

@test "jobs are pinned by NUMA domain, and a wide one moves a narrow one" {
    HWLOC_SYNTHETIC='node:2 core:4 pu:1' wn "$(policy pinning)" 'NUM_CPUS ='
    same "$(slot slot1 Cpus NumaDomains)" '8 2'
    running three await 'request_cpus = 3'
    running two await 'request_cpus = 2'
    running one await
    eventually prints $'0-2\n4-5\n3' allot q -af AssignedCpuList
    finish three
    eventually prints 0 ended three ExitCode
    running four await 'request_cpus = 4'
    eventually prints $'4-5\n6\n0-3' allot q -af AssignedCpuList
}

allowed_cpus() { awk '/^Cpus_allowed_list/ { print $2 }' "/proc/$1/status"; }

@test "without a cgroup, a job that takes more cores than it asked for is bound to its own" {
    needs 'two CPUs' test "$(nproc)" -ge 2
    wn 'NUM_CPUS = 2'
    running greedy 'for i in 1 2; do (echo $BASHPID >>$MEET/worker.pids
        exec nice -n 19 timeout 60 sha1sum /dev/zero) & done; await'
    one_cpu() { [[ $(allowed_cpus "$(pid_of worker)") =~ ^[0-9]+$ ]]; }
    eventually one_cpu
    eventually prints "$(allowed_cpus "$(pid_of worker)")" queued greedy AssignedCpuList
}

@test "idle cores take extra jobs, which an overload evicts and free room makes regular" {
    wn "$(policy oversubscribe)" 'NUM_CPUS = 2' 'OVERSUBSCRIBE_WINDOW = 1' 'NODE_LOW_MEMORY = 1' \
        'NODE_LOW_DISK = 1'
    running regular 'until [ -e $MEET/busy ]; do sleep 0.1; done
        for i in 1 2 3; do nice -n 19 timeout 60 sha1sum /dev/zero & done
        until [ -e $MEET/calm ]; do sleep 0.1; done; kill $(jobs -p); await' 'request_cpus = 2'
    eventually prints '1 MaxFraction' slot slot1 ExtraCpus ExtraCpusLimit
    running extra await
    same "$(slot slot1_2 Oversubscribed)" true
    touch "$MEET/busy"
    eventually has_logged wn1 'job 2.0 is evicted: .* overloaded'
    eventually prints '0 Cpus' slot slot1 ExtraCpus ExtraCpusLimit
    touch "$MEET/calm"
    eventually prints 2 starts_of extra
    finish regular
    eventually prints false slot slot1_2 Oversubscribed
}

@test "the other policies for nodes do what they say" {
    wn "$(policy static-slots)" 'ServedVO = "cms"' "$(policy static-partitions)"
    same "$(allot status -af Cpus Memory | uniq -c | xargs)" '4 1 2048'
    job atlas true 'accounting_group = atlas'
    passed_over atlas 'accounting_group = cms.prod'
    node_stop wn1
    wn 'NUM_SLOTS_TYPE_1 = 0' 'START = true' "$(policy request-scaling)"
    eventually prints 512 ended atlas MemoryProvisioned
    node_config wn1 "$(policy health-check)"
    kill -HUP "$(pool_pid wn1)"
    eventually prints true slot slot1 'isBoolean(NodeIsHealthy)'
}

@test "defrag drains a node, which takes jobs again when it is whole" {
    wn
    running tenant await
    pool_config 'DEFRAG_INTERVAL = 1' 'DEFRAG_DRAINING_MACHINES_PER_HOUR = 3600'
    allot reconfig
    eventually has_logged wn1 'draining: Defrag'
    eventually has_logged wn1 'job 1.0 started' 2
}
