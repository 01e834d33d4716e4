#!/usr/bin/env bats
# Jobs on a real node: their files, their ends and their Log.
# shellcheck disable=SC2016 # $(...) in single quotes is the submit language's or the job's
load helpers

@test "input goes to the job, and its output and status come back before it leaves the queue" {
    pool_start
    worker wn1
    mkdir -p tree/sub flat moved
    head -c 2500000 /dev/urandom >tree/sub/big
    echo a >flat/a
    echo typed >typed
    script copy 'cat - a; echo oops >&2; mkdir -p made/deep; cp tree/sub/big made/deep/
        : >empty; echo x >away; exit 3'
    submit 'executable = copy' 'input = typed' 'output = out' 'error = err' 'log = job.log' \
        'transfer_input_files = tree, flat/' 'transfer_output_files = made, empty, away' \
        'transfer_output_remaps = "away = moved/here"'
    eventually drained
    same "$(cat out err moved/here empty | xargs)" 'typed a oops x'
    cmp tree/sub/big made/deep/big
    same "$(ended -af JobStatus ExitCode NumJobStarts LastRemoteHost)" '4 3 1 slot1_1@wn1'
    eventually prints '000 001 005' events job.log
    contains "$(cat job.log)" 'Normal termination (return value 3)'
    has_logged allotd 'job 1.0 exited on wn1 with status 3'
}

@test "HTCondor's own reader takes the Log" {
    needs "HTCondor's Python in \$HTCONDOR_PREFIX" test -x "${HTCONDOR_PREFIX:-}/bin/python"
    pool_start
    worker wn1
    script dies 'kill -9 $$'
    submit 'executable = dies' 'log = job.log' 'hold = true' 'on_exit_remove = NumJobCompletions > 1'
    allot release -reason $'two\n...\nlines' 1
    eventually prints '000 013 001 004 001 005' events job.log
    run -0 env CONDOR_CONFIG=ONLY_ENV "$HTCONDOR_PREFIX/bin/python" -c 'import htcondor2
for event in htcondor2.JobEventLog("job.log").events(0): print(event.type.name, event.get("TerminatedBySignal", ""))'
    same "$(xargs <<<"$output")" 'SUBMIT JOB_RELEASED EXECUTE JOB_EVICTED 9 EXECUTE JOB_TERMINATED 9'
}

@test "a running job is stopped by hold and by rm, and starts anew after release" {
    pool_start
    worker wn1 'NUM_CPUS = 1'
    submit 'log = job.log' 'queue 2'
    eventually prints '2 1' queued -af JobStatus
    contains "$(allot q -run)" slot1_1@wn1
    eventually prints 1.0 starts
    allot hold 1.0
    eventually prints '1.0 1.1' starts
    allot release 1.0
    allot rm 1.1
    eventually prints '1.0 1.0 1.1' starts
    finish
    eventually prints '1.1 3 1 1.0 4 2' ended -af:j JobStatus NumJobStarts
    eventually prints '000 000 001 012 001 013 009 001 005' events job.log
}

@test "a job that its node ranks higher evicts another, which runs again afterwards" {
    pool_start 'ALLOW_PSLOT_PREEMPTION = true'
    worker wn1 'NUM_CPUS = 1' 'RANK = TARGET.Urgent =?= true'
    submit 'log = job.log'
    eventually prints 1.0 starts
    submit '+Urgent = true'
    eventually prints '1 2' queued -af JobStatus
    finish
    eventually prints '2.0 1 1.0 2' ended -af:j NumJobStarts
    eventually prints '000 001 004 001 005' events job.log
    has_logged allotd 'job 1.0 was evicted from wn1'
}

@test "usage history counts a background job by the cores that it used" {
    pool_start
    worker wn1 "include : $SOURCE/etc/policies/background.conf" 'BACKGROUND_CORE_LADDER = 900' \
        'NUM_CPUS = 900'
    script naps 'sleep 1'
    submit 'executable = naps' '+BackgroundJob = true'
    eventually prints 900 ended -af 'int(EffectiveCpus)'
    eventually sh -c 'allot usage -json | grep -E "\"core_hours\": (0\.[2-9]|[1-9])"'
}

@test "a match that no node takes leaves the job idle, with the reason" {
    pool_start
    printf '%s\n' 'MyType = "Machine"' 'Name = "slot1@ghost"' 'Machine = "ghost"' 'AllotVersion = "1"' \
        'State = "Unclaimed"' 'Requirements = true' 'Cpus = 1' 'Memory = 9999' 'Disk = 99999999' \
        'HasFileTransfer = true' "Arch = \"$(allot config ARCH)\"" 'OpSys = "LINUX"' | allot advertise -
    submit
    eventually prints '1 did not get slot1@ghost: its node is not connected' queued -af JobStatus IdleReason
    allot rm 1
    drained
}

@test "a job's exit policy retries or holds it" {
    pool_start
    worker wn1
    script fails 'echo tried; exit 1'
    submit 'executable = fails' 'max_retries = 2'
    submit 'executable = fails' 'output = out' 'on_exit_hold = ExitCode != 0' \
        'on_exit_hold_reason = "it failed"'
    eventually prints '3 1' ended -af NumJobStarts ExitCode
    eventually prints '5 3 it failed' queued -af JobStatus HoldReasonCode HoldReason
    same "$(cat out)" tried
}

@test "too much output holds the job" {
    pool_start 'MAX_TRANSFER_OUTPUT_MB = 1'
    worker wn1
    script floods 'head -c 2000000 /dev/zero >flood'
    submit 'executable = floods'
    eventually prints 5 queued -af JobStatus
    contains "$(queued -af HoldReason)" output
    [ ! -e flood ]
}

@test "without a local account, output waits in the spool for fetch" {
    pool_start
    worker wn1
    script makes 'echo "out $1"; head -c 1048576 /dev/zero >"made $1"'
    as user ann submit 'executable = makes' 'output = out.$(Process)' 'log = job.log' 'queue 2'
    eventually drained
    [ ! -e out.0 ]
    as user ann allot fetch 1
    as user ann allot fetch 1.0
    same "$(cat out.0 out.1 | xargs)" 'out 1.0 out 1.1'
    same "$(wc -c <'made 1.1')" 1048576
    same "$(events job.log)" '000 001 005 000 001 005'
    run -1 as user ann allot fetch 2
    contains "$output" 'there is no job 2'
    pool_config 'SPOOL_LIFETIME = 0'
    allot reconfig
    run -0 as user ann allot fetch 1.0
    contains "$output" 'nothing is kept'
}

@test "output that cannot be delivered is kept, and the job says why" {
    pool_start
    worker wn1
    mkdir gone
    submit 'output = gone/out'
    rmdir gone
    run -1 allot fetch 1.0
    contains "$output" 'has not ended'
    finish
    eventually drained
    contains "$(ended -af OutputDeliveryError)" 'gone/out: No such file'
    allot fetch -dir saved 1.0
    same "$(cat saved/out)" 'done 1.0'
}

@test "periodic expressions find the counters that HTCondor keeps" {
    pool_start 'PERIODIC_EXPR_INTERVAL = 1' 'SYSTEM_PERIODIC_HOLD = JobRunCount == 1 && NumSystemHolds == 0'
    worker wn1
    submit 'periodic_release = NumSystemHolds == 1' \
        'periodic_remove = NumShadowStarts == 2 && time() - ShadowBday - CumulativeSuspensionTime >= 0'
    eventually prints '3 2 1' ended -af JobStatus JobRunCount MachineAttrCpus0
}

@test "a job too large to be read back is refused" {
    pool_start
    mapfile -t many < <(seq -f '+A%g = 1' 5001)
    run -1 submit "${many[@]}"
    contains "$output" 'at most 5000 attributes'
}

@test "run times are learnt from the jobs that end, and give an expected start after a restart too" {
    pool_start
    worker wn1 'NUM_CPUS = 1'
    submit 'queue 3'
    eventually prints 1.0 starts
    eventually prints 'unknown: no job of its submitter has ended yet' queued 1.2 -af ExpectedStart
    allot rm 1.0
    eventually prints '1.0 1.1' starts
    eventually prints true queued 1.2 -af 'ExpectedStartEarliest < ExpectedStartLatest'
    allotd_stop
    allotd_start
    eventually prints true queued 1.2 -af 'ExpectedStartEarliest < ExpectedStartLatest'
    [[ $(allot q -expected) =~ 1\.2\ .*\ in\ [0-9]+\ min\ to\ [0-9]+ ]]
    contains "$(allot why 1.2)" 'Its expected start is in '
}
