#!/usr/bin/env bats
# Editing jobs, by hand and after too little memory, and waiting for them.
# shellcheck disable=SC2016 # $(...) in single quotes is the submit language's or the job's
load helpers

@test "an edit obeys the submit requirements, and cannot change who owns or pays" {
    pool_start 'SUBMIT_REQUIREMENT_NAMES = small, kind' 'SUBMIT_REQUIREMENT_small = RequestCpus * RequestMemory <= 8192' \
        'SUBMIT_REQUIREMENT_kind = Tag =!= "loud"' 'SUBMIT_REQUIREMENT_kind_IS_WARNING = true' \
        'IMMUTABLE_JOB_ATTRS = Site' 'PROTECTED_JOB_ATTRS = Lane'
    as user ann submit 'request_memory = 100' queue 'request_cpus = 4' queue
    refused() {
        run -1 as user ann allot qedit "${@:2}"
        contains "$output" "$1"
    }
    same "$(as user ann allot qedit 1 request_memory 1.5GB Tag='"a b"')" 'All jobs in cluster 1 have been edited'
    refused '1 of 2 jobs in cluster 1 stay as they were, such as job 1.1: the job does not meet' 1 RequestMemory 4096
    refused 'owner cannot be edited' 1 owner '"bob"'
    refused 'it says who pays' 1.0 Tag 1 AccountingGroup '"rich.ann"'
    refused 'JobStatus cannot be edited' -all JobStatus 4
    refused 'were sent when it was submitted' 1 Cmd '"/bin/sh"'
    refused 'less than nothing' 1 RequestCpus -1
    refused 'at most 4095' 1.0 Out "\"$(printf '%05000d' 0)\""
    refused PROTECTED_JOB_ATTRS 1 lane 1
    allot qedit -constraint 'ProcId == 1' Lane 1
    run -1 allot qedit 1 Site 1
    contains "$output" IMMUTABLE_JOB_ATTRS
    run -1 as user bob allot qedit 1.0 Tag 1
    contains "$output" 'permission denied'
    run -2 allot qedit 1 Tag
    run -2 allot qedit 1 Tag 'a b'
    run -0 allot qedit 1.1 Tag '"loud"'
    contains "$output" 'warning: the job does not meet SUBMIT_REQUIREMENT_kind'
    allotd_kill
    allotd_start
    same "$(queued -af RequestMemory Tag Lane)" '4096 a b undefined 1536 loud 1'
}

@test "prio decides which job starts first, and an edit lets a job match" {
    pool_start
    submit 'queue 3' 'request_cpus = 2' queue
    allot prio -p 5 1.1 1.2 1.3
    allot prio +2 1.2
    allot prio -1 1
    run -2 allot prio 1
    same "$(queued -af JobPrio)" '-1 4 6 4'
    finish
    worker wn1 'NUM_CPUS = 1'
    allot wait 1.0
    allot qedit 1.3 request_cpus 1
    allot wait 1
    same "$(xargs <"$MEET/starts")" '1.2 1.1 1.0 1.3'
}

@test "a job over its memory runs again with more, as far as its list and the site allow" {
    pool_start 'SUBMIT_REQUIREMENT_NAMES = small' 'SUBMIT_REQUIREMENT_small = RequestMemory < 1000'
    worker wn1 'POLLING_INTERVAL = 1' 'MODIFY_REQUEST_EXPR_REQUESTMEMORY = RequestMemory'
    script grows 'grep -q "^RequestMemory = 40" $_CONDOR_JOB_AD || dd if=/dev/zero bs=30M count=1 | sleep 300'
    submit 'executable = grows' 'log = $(Process).log' 'request_memory = 10' \
        'retry_request_memory = 20, 40MB' queue 'retry_request_memory = 20' queue 'retry_request_memory = 1GB' queue
    allot wait 0.log
    same "$(ended -af RequestMemory NumJobStarts NumHolds)" '40 3 undefined'
    grep -q 'Reason: it went over its RequestMemory, which is now 20' 0.log
    eventually prints '5 20 5 10' queued -af JobStatus RequestMemory
    run -3 allot wait -wait 0 1.1
    contains "$output" 'job 1.1 is held'
    allot qedit 1 request_memory 40M
    allot release 1
    allot wait 1
}

@test "wait and history tell which jobs failed" {
    pool_start
    worker wn1
    script ends '[ $1 != 2 ] || kill -USR1 $$; exit $1'
    submit 'executable = ends' 'arguments = $(Process)' 'log = job.log' 'queue 3' 'success_exit_code = 3' queue
    run -1 allot wait job.log
    contains "$output" '3 of 4 jobs failed'
    run -1 allot wait 1
    contains "$output" '2 of 4 jobs failed, such as 1.2: signal 10'
    same "$(allot wait 1.0 1.3) $(allot wait ./job.log 1.0)" 'All jobs done. All jobs done.'
    submit 'log = job.log' 'queue 2'
    run -3 allot wait -wait 0.1 job.log 2
    allot rm 2.1
    run -1 allot wait 2.1
    same "$(allot history -failed -af:j JobStatus | sort | xargs)" '1.1 4 1.2 4 2.1 3'
    [[ $(allot history 1 -results -forwards) =~ \ 1\.0\ .*\ ok\ +slot1_.@wn1.*\ 1\.1\ .*\ exit\ 1\ .*\ signal\ 10\ .*\ ok\  ]]
    lacks "$(allot history 2>&1)" failed

    allot submit -append 'hold = true' -append 'log = other.log' job.sub
    allot wait -wait 120 3.0 2>waiter.err 3>&- &
    waiter=$!
    eventually grep -q 'is held' waiter.err
    allotd_kill
    eventually grep -q 'will keep trying' waiter.err
    run -1 allot wait 1
    run -1 allot wait job.log 1.2
    contains "$output" '1.2: signal 10'
    finish
    allotd_start
    allot release 3
    wait "$waiter"

    run -1 allot wait 9
    contains "$output" 'there is no job 9'
    run -1 allot wait missing.log
    run -1 allot wait job.sub
    contains "$output" 'job.sub:1: this is not the start of an event'
    as user ann submit 'log = remote.log' 'hold = true'
    run -1 as user ann allot wait remote.log
    contains "$output" 'wait for the cluster'
}
