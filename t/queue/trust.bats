#!/usr/bin/env bats
# What users may do to jobs, and what jobs may do through the daemon.
load helpers

# stranger ROLE NAME ACT [ARGUMENT]...: a client that sends what no command would.
stranger() {
    "$SOURCE/t/allotd/stranger.py" "$(dirname "$(config_of "$1" "$2")")/cert.pem" "${@:3}"
}

@test "the owner is the name in the certificate" {
    pool_start
    as user ann submit '+Owner = "bob"' '+User = "bob@pool.test"' '+OsUser = "root"'
    same "$(queued -af Owner User OsUser)" 'ann ann@pool.test undefined'
}

@test "a user cannot change or fetch another's job, and an administrator can" {
    pool_start
    as user ann submit 'log = job.log' 'queue' 'hold = true' 'queue'
    as user bob submit
    for command in 'rm 1.0' 'rm ann' 'hold 1' 'release 1.1' 'fetch 1.0' 'fetch -dir loot 1.0'; do
        # shellcheck disable=SC2086 # a command and its arguments
        run -1 as user bob allot $command
        contains "$output" 'permission denied'
    done
    as user bob allot rm -all
    same "$(queued -af:j JobStatus)" '1.0 1 1.1 5'
    contains "$(stranger admin boss call job-remove)" 'failure give the field'
    allot rm ann
    drained
    run -1 allot fetch 1.0
    contains "$output" 'with -dir'
    allot fetch -dir copy 1.0
    same "$(events copy/job.log)" '000 009'
}

@test "another's arguments and environment are hidden, also from constraints and expressions" {
    pool_start
    as user ann submit 'arguments = hunter2' 'environment = "TOKEN=hunter2"'
    probe='regexp("hunter2", strcat(Args ?: "", Environment ?: "", unparse(Args)))'
    same "$(as user ann allot q -constraint "$probe" -af Args)" hunter2
    same "$(as user bob allot q -af Owner)" ''
    same "$(as user bob allot q -allusers -af Owner)" ann
    same "$(as user bob allot q -allusers -constraint "$probe" -af Owner)" ''
    lacks "$(as user bob allot q -long 1)" hunter2
    same "$(stranger node ann call job-query 'Projection = "Args"')" 'reply Args = undefined'
    run -1 as user bob allot rm -constraint "$probe"
    contains "$output" 'there is no job'
    allot rm 1
    contains "$(allot history -long)" hunter2
    lacks "$(as user bob allot history -long)" hunter2
    lacks "$(cat "$POOL/allotd.log")" hunter2
}

@test "a group takes jobs only from those listed for it and for the groups above it" {
    pool_start 'GROUP_SUBMITTERS_atlas = ann, prod*' 'GROUP_SUBMITTERS_atlas.prod = prod*'
    as user ann submit 'accounting_group = atlas'
    as user prod1 submit 'accounting_group = atlas.prod'
    as user bob submit 'accounting_group = atlases'
    for line in 'accounting_group = ATLAS' 'accounting_group = atlas.other' '+AccountingGroup = "atlas"'; do
        run -1 as user bob submit "$line"
        contains "$output" 'bob may not use the group atlas'
    done
    run -1 as user ann submit 'accounting_group = atlas.prod'
    run -1 as user bob submit '+AccountingGroup = strcat("atlas", ".bob")'
    same "$(queued -af Owner)" 'ann prod1 bob'
}

@test "a node can neither read nor end another node's claim" {
    pool_start
    worker wn1
    submit
    eventually prints 2 queued -af JobStatus
    claim=$(allot status -claimed -af PublicClaimId)
    for verb in claim-input claim-output claim-end; do
        same "$(stranger node wn2 call $verb "Claim = \"$claim\";File = 1;Outcome = \"Exited\"")" \
            "failure permission denied: the claim is another node's"
    done
    contains "$(stranger node wn2 call claim-list '' "Claim = \"$claim\"")" "$claim"
    finish
    eventually prints '4 1' ended -af JobStatus NumJobStarts
}

@test "input is only what the submitter sent, never read by the daemon" {
    pool_start 'JOB_TRANSFORM_NAMES = more' \
        "JOB_TRANSFORM_more = SET TransferInput \"$BATS_TEST_TMPDIR/pool/allot.conf\""
    worker wn1
    as user ann submit
    eventually prints '5 13' queued -af JobStatus HoldReasonCode
    contains "$(queued -af HoldReason)" 'allot.conf was not sent'
}

@test "output and Log are written with the mapped account's rights, not root's" {
    [ "$(id -u)" -eq 0 ] || skip 'needs root'
    pool_start 'LOCAL_ACCOUNTS = ann:nobody'
    worker wn1
    finish
    echo precious >"$MEET/roots"
    chmod 660 "$MEET/roots"
    mkfifo -m 666 "$MEET/pipe"
    as user ann submit "output = $MEET/roots" "log = $MEET/roots" queue \
        "output = $MEET/pipe" "log = $MEET/log" queue "output = $MEET/anns" queue
    eventually drained
    same "$(cat "$MEET/roots")" precious
    contains "$(ended 1.0 -af OutputDeliveryError)" 'Permission denied'
    contains "$(ended 1.1 -af OutputDeliveryError)" "cannot write $MEET/pipe"
    eventually test -s "$MEET/log"
    same "$(stat -c %U "$MEET/anns" "$MEET/log" | xargs)" 'nobody nobody'
}
