#!/usr/bin/env bats
# The commands, on a queue whose jobs never run.
# shellcheck disable=SC2016 # $(...) in single quotes is the submit language's
load helpers

@test "a dry run needs no pool, and prints whole ads" {
    printf 'executable = waits\nrequest_cpus = 8\nqueue 2\n' >job.sub
    run -0 allot submit -dry-run - -append 'request_memory = 2G' job.sub
    same "$(grep -cE '^(RequestCpus = 8|RequestMemory = 2048)$' <<<"$output")" 4
    allot submit -dry-run out.ads <job.sub
    same "$(grep ^ProcId out.ads | xargs)" 'ProcId = 0 ProcId = 1'
    run -2 allot submit one.sub two.sub
}

@test "submitted jobs survive a kill, and q shows them in each view" {
    pool_start 'SCHEDD_NAME = hub'
    run -0 submit 'queue 3'
    same "$output" '3 job(s) submitted to cluster 1.'
    echo 'executable = waits' | allot submit -terse -batch-name 'run 7' hold=true -queue 2 >ids
    same "$(cat ids)" '2.0 - 2.1'
    allotd_kill
    allotd_start
    allot rm 1.1
    same "$(queued -af:j JobStatus)" '1.0 1 1.2 1 2.0 5 2.1 5'
    same "$(queued 1.2 2 -af ProcId)" '2 0 1'
    same "$(queued -constraint 'ProcId > 0' -limit 1 -af ProcId)" 2
    [[ $(queued 1.0 -af GlobalJobId) == hub#1.0#* ]]
    eventually prints 2 bash -c 'allot q -af IdleReason | grep -c slots'
    run -0 allot q
    [[ $output =~ ID:\ 1\ .*\ 1\ +_\ +2\ +_\ +3\ 1\.0-2\ .*slots ]]
    [[ $output =~ run\ 7\ .*\ 2\.0-1\ +submitted\ on\ hold ]]
    contains "$output" 'Total for query: 4 jobs; 0 completed, 0 removed, 2 idle, 0 running, 2 held'
    [[ $(allot q -nobatch 1.2) =~ \ 1\.2\ .*0\+00:00:00\ I\ .*waits\ 1\.2 ]]
    [[ $(allot q -hold) =~ \ 2\.1\ .*15/0\ submitted ]]
    same "$(allot q -json | grep -c '"ProcId"')" 4
}

@test "hold, release and rm say what they did, and what they could not" {
    pool_start
    submit 'log = job.log' 'queue 2'
    submit
    same "$(allot hold -reason 'wrong data' -subcode 7 1.0)" 'Job 1.0 held'
    same "$(queued 1.0 -af HoldReasonCode HoldReasonSubCode)" '1 7'
    contains "$(queued 1.0 -af HoldReason)" 'wrong data (by user'
    run -1 allot hold 1.0
    contains "$output" 'job 1.0 is already held'
    run -1 allot release 1.1 1.0
    contains "$output" 'job 1.1 is not held'
    contains "$output" 'Job 1.0 released'
    same "$(queued 1.0 -af JobStatus HoldReason LastHoldReasonCode)" '1 undefined 1'
    run -1 allot rm 9.9
    contains "$output" 'there is no job 9.9'
    run -1 allot rm 0
    run -2 allot rm
    run -2 allot rm 1.2.3
    run -2 allot rm -constraint 'a =='
    same "$(allot rm 1)" 'All jobs in cluster 1 have been marked for removal'
    allot rm -constraint 'ClusterId == 2'
    same "$(ended -af:j JobStatus)" '1.0 3 1.1 3 2.0 3'
    same "$(allot history -match 1 -af ClusterId)" 2
    [[ $(allot history 1.1) =~ \ 1\.1\ .*\ X\  ]]
    eventually prints '000 000 012 013 009 009' events job.log
    has_logged allotd 'removed 2 jobs: 1'
}

@test "a submit with a fault queues nothing" {
    pool_start 'MAX_JOBS_PER_SUBMISSION = 5' 'MAX_JOBS_PER_OWNER = 6' 'MAX_JOBS_SUBMITTED = 8' \
        'MAX_TRANSFER_INPUT_MB = 1' 'SUBMIT_REQUIREMENT_NAMES = small' \
        'SUBMIT_REQUIREMENT_small = RequestCpus < 9' 'SUBMIT_REQUIREMENT_small_REASON = "too wide"'
    head -c 1100000 /dev/zero >big
    mkfifo pipe
    refused() {
        run -1 submit "${@:2}"
        contains "$output" "$1"
    }
    refused 'job.sub:5' 'queue 2' '' 'request_cpus = (' 'queue'
    refused 'work/missing: No such file' 'transfer_input_files = missing'
    refused 'no plain file' 'transfer_input_files = pipe'
    refused 'work/nowhere/out: No such file' 'output = nowhere/out'
    refused MAX_TRANSFER_INPUT_MB 'transfer_input_files = big'
    refused 'too wide' 'queue' 'request_cpus = 9' 'queue'
    long=$(printf '%05000d' 0)
    refused 'AccountingGroup has 5000 bytes' "+AccountingGroup = \"$long\""
    refused 'ConcurrencyLimits has 5001 bytes' queue "concurrency_limits = x$long" queue
    refused 'Cmd has 5001 bytes' "executable = /$long" 'transfer_executable = false'
    printf '+%s = "%01100000d"\n' A 1 B 2 C 3 D 4 >huge.inc
    refused 'passes the limit of 4 MB' 'include : huge.inc'
    refused MAX_JOBS_PER_SUBMISSION 'queue 6'
    drained
    submit 'queue 5'
    refused MAX_JOBS_PER_OWNER 'queue 2'
    as user ann submit 'queue 3'
    as user ann refused MAX_JOBS_SUBMITTED
    same "$(allot q -af ClusterId | uniq -c | xargs)" '5 1 3 2'
}

@test "an owner may use only so many accounting names, and a refused submit uses none" {
    pool_start 'MAX_ACCOUNTING_NAMES_PER_OWNER = 3'
    # shellcheck disable=SC2016
    local names=('accounting_group = g' 'accounting_group_user = $(name)')
    submit "${names[@]}" 'queue name in (a b a)'
    run -1 submit "${names[@]}" 'queue name in (c d)'
    contains "$output" 'may use at most 3 accounting groups and users (MAX_ACCOUNTING_NAMES_PER_OWNER)'
    submit "${names[@]}" 'queue name in (e a)'
    allot rm -all
    run -1 submit "${names[@]}" 'queue name in (c)'
    as user ann submit "${names[@]}" 'queue name in (c d)'
    submit 'queue'
}

@test "a file with two executables makes two clusters, each with its own number" {
    pool_start
    script other true
    submit 'queue 2' 'executable = other' 'queue'
    same "$(queued -af Args)" '1.0 1.1 2.0'
}

@test "periodic expressions hold, release and remove" {
    pool_start 'PERIODIC_EXPR_INTERVAL = 1' 'SYSTEM_PERIODIC_REMOVE = Doomed =?= true' \
        'SYSTEM_PERIODIC_REMOVE_REASON = "it was doomed"'
    submit '+Doomed = true'
    submit 'periodic_hold = NumHolds =?= undefined' 'periodic_hold_reason = "a pause"' \
        'periodic_release = true'
    eventually prints '1 a pause' queued -af JobStatus LastHoldReason
    same "$(ended -af RemoveReason)" 'it was doomed'
}

@test "many jobs go in and out in one piece" {
    pool_start
    submit 'queue 5000'
    contains "$(allot q -totals)" 'Total for query: 5000 jobs'
    allot rm -all
    drained
    same "$(allot history 1 -af ProcId | sed -n '1p;$p;$=' | xargs)" '4999 0 5000'
}
