#!/usr/bin/env bats
# Fair share among submitters, and concurrency limits.
load ../lib/common
load ../lib/cycle

@test "HTCondor's recorded cycles come out the same, and its faults do not" {
    needs_shared
    "$SHARED/conformance/check" negotiation
    "$SHARED/conformance/check" faults
}

@test "shares are inverse to priority, count what is held, and leave no crumbs" {
    pool 20
    jobs_of 30 ann
    jobs_of 30 bob
    prints 'ann=10 bob=10' shares
    account bob 'Priority = 1500.0'
    prints 'ann=15 bob=5' shares
    running 12 ann
    prints 'ann=12 bob=8' shares
    prints 'ann=20' shares 'NEGOTIATOR_IGNORE_USER_PRIORITIES = true'
}

@test "a newcomer's factor comes from its name, its group, its domain or the default" {
    pool 20
    jobs_of 30 ann
    account ann
    jobs_of 30 nice-user.bob
    prints 'ann=20' shares
    prints 'ann=10 nice-user.bob=10' shares 'NICE_USER_PRIO_FACTOR = 1000'
    : >jobs.ads
    jobs_of 30 ann
    jobs_of 30 bob
    prints 'ann=15 bob=5' shares 'DEFAULT_PRIO_FACTOR = 3000'
    prints 'ann=20' shares 'ACCOUNTANT_LOCAL_DOMAIN = elsewhere'
    prints 'ann=16 bob=4' shares 'ACCOUNTANT_LOCAL_DOMAIN = elsewhere' 'REMOTE_PRIO_FACTOR = 4000'
    : >jobs.ads
    jobs_of 30 g.ann
    jobs_of 30 g.bob
    account g.ann
    prints 'g.ann=16 g.bob=4' shares 'GROUP_NAMES = g' 'GROUP_QUOTA_g = 20' 'GROUP_PRIO_FACTOR_g = 4000'
}

@test "a floor comes first and a ceiling is never passed, both counting what is held" {
    pool 20
    jobs_of 30 ann 'RequestCpus = 4'
    jobs_of 30 bob
    running 3 ann
    running 3 bob
    account ann 'Ceiling = 10'
    prints 'ann=4 bob=16' shares
    : >userprio.ads
    account bob 'Priority = 1e9' 'Floor = 7'
    prints 'ann=16 bob=4' shares
}

@test "a suspended job is usage, unless it is discounted" {
    pool 8
    running 8 ann 'Activity = "Suspended"'
    jobs_of 10 ann
    jobs_of 10 bob
    prints 'bob=8' shares
    prints 'ann=4 bob=4' shares 'NEGOTIATOR_DISCOUNT_SUSPENDED_RESOURCES = true'
}

@test "constraints hide jobs and submitters" {
    pool 8
    jobs_of 10 ann 'Urgent = true'
    jobs_of 10 bob
    prints 'ann=8' shares 'NEGOTIATOR_JOB_CONSTRAINT = Urgent'
    prints 'bob=8' shares 'NEGOTIATOR_SUBMITTER_CONSTRAINT = Name == "bob@x"'
}

@test "a submitter's jobs go by their priorities, and one that fits nowhere blocks none" {
    pool 3
    job 'RequestCpus = 4' 'PreJobPrio1 = 9'
    job
    job 'PostJobPrio1 = 1'
    job 'JobPrio = 1'
    job 'PreJobPrio2 = 1' 'JobPrio = -5'
    same "$(match | cut -d' ' -f1 | paste -sd' ')" '5.0 4.0 3.0'
}

@test "expressions see the submitter's priority, use and group" {
    pool 8 'Requirements = TARGET.SubmitterUserResourcesInUse < 3 && TARGET.SubmitterUserPrio == 500'
    jobs_of 10 ann
    prints 'ann=3' shares
    : >slots.ads
    pool 8 'Requirements = SubmitterGroup == "g" && SubmitterGroupResourcesInUse < SubmitterGroupQuota - 1'
    jobs_of 10 g.bob
    prints 'g.bob=5' shares 'GROUP_NAMES = g' 'GROUP_QUOTA_g = 6'
    : >slots.ads
    pool 8 'Requirements = ResourcesInUseByUser("ann@x") + ResourcesInUseByUser("g.bob@x") < 2'
    prints 'ann=1 g.bob=1' shares
}

@test "a concurrency limit takes its cap from its own knob, its set's, or the default" {
    pool 20
    jobs_of 30 ann 'ConcurrencyLimits = "DB.read:2, net"'
    running 1 bob 'ConcurrencyLimits = "db.read"'
    prints 'ann=20' shares
    prints 'ann=5' shares 'CONCURRENCY_LIMIT_DEFAULT = 12'
    prints 'ann=3' shares 'CONCURRENCY_LIMIT_DEFAULT = 12' 'CONCURRENCY_LIMIT_DEFAULT_db = 7'
    prints 'ann=1' shares 'CONCURRENCY_LIMIT_DEFAULT_db = 7' 'db.read_LIMIT = 3'
    prints 'ann=4' shares 'NET_LIMIT = 4'
}

@test "a limit that depends on the slot rules out only that slot" {
    machine a 'Cpus = 8' 'Memory = 99999' 'Network = "east"'
    machine b 'Cpus = 8' 'Memory = 99999' 'Network = "west"'
    jobs_of 30 ann 'ConcurrencyLimits = TARGET.Network'
    prints 'ann=10' shares 'EAST_LIMIT = 2'
}
