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

@test "a slot that is about to shut down gets no job" {
    slot soon 'MyCurrentTime = 100' 'DaemonShutdown = CurrentTime > 500'
    slot fast 'MyCurrentTime = 100' 'DaemonShutdownFast = CurrentTime > 700'
    slot lasting
    jobs_of 5 ann
    prints 'ann=3' shares 'NEGOTIATOR_TRIM_SHUTDOWN_THRESHOLD = 400'
    prints 'ann=2' shares 'NEGOTIATOR_TRIM_SHUTDOWN_THRESHOLD = 401'
    prints 'ann=1' shares 'NEGOTIATOR_TRIM_SHUTDOWN_THRESHOLD = 20 * 60'
    contains "$(shares 'NEGOTIATOR_TRIM_SHUTDOWN_THRESHOLD = LastNegotiationCycleDuration0' 2>&1)" 'no slot is trimmed'
}

@test "depth first fills one machine, though the ranks would spread the jobs" {
    machine a 'Cpus = 3' 'Memory = 9999'
    machine b 'Cpus = 3' 'Memory = 9999'
    jobs_of 4 ann
    echo 'NEGOTIATOR_PRE_JOB_RANK = Cpus' >config
    same "$(match | cut -d' ' -f2 | xargs)" 'a b a b'
    echo 'NEGOTIATOR_DEPTH_FIRST = true' >>config
    same "$(match | cut -d' ' -f2 | xargs)" 'a a a b'
}

@test "the negotiator's maps serve userMap, and GROUP_PREFIX puts a domain into a group" {
    pool 8
    jobs_of 10 ann
    jobs_of 10 bob
    local maps=('CLASSAD_USER_MAPDATA_vip = * bob yes' 'CLASSAD_USER_MAPDATA_GROUP_PREFIX = * /^x$/ guests'
        'GROUP_NAMES = guests' 'GROUP_QUOTA_guests = 3'
        'NEGOTIATOR_JOB_CONSTRAINT = userMap("vip", AccountingGroup) =?= "yes"')
    prints '' shares "${maps[@]}"
    prints 'bob=8' shares "${maps[@]}" 'NEGOTIATOR_CLASSAD_USER_MAP_NAMES = vip' 'GROUP_QUOTA_guests = 0'
    prints 'bob=3' shares "${maps[@]}" 'NEGOTIATOR_CLASSAD_USER_MAP_NAMES = vip GROUP_PREFIX'
}

@test "preemption can spare a user who is within their floor" {
    running 1 bob
    running 1 bob
    jobs_of 1 ann
    account bob 'Priority = 5000000.0' 'Floor = 2'
    prints '' shares 'PREEMPTION_REQUIREMENTS = RemoteUserResourcesInUse > RemoteUserFloor'
    prints 'ann=1' shares 'PREEMPTION_REQUIREMENTS = RemoteUserResourcesInUse >= RemoteUserFloor'
}

@test "an offline slot is never matched, and is not woken for a job that its quota stops" {
    machine slot1@asleep 'Cpus = 8' 'Offline = true'
    jobs_of 2 a.ann
    prints '' shares 'GROUP_NAMES = a' 'GROUP_QUOTA_a = 1'
    contains "$(why 1.0)" 'slot1@asleep would take it, but is offline'
    prints '' shares 'GROUP_NAMES = a' 'GROUP_QUOTA_a = 0'
    contains "$(why 1.0)" 'quota of a'
}
