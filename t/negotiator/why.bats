#!/usr/bin/env bats
# A job is blocked in each way that there is, and `allot why` names the cause.
load ../lib/common
load ../lib/cycle
load ../lib/pool

teardown() { pool_stop; }

# blames JOB REASON WORDS [KNOB]...
blames() {
    printf '%s\n' "${@:4}" >config
    contains "$(why "$1" 2>/dev/null)" "$3"
    same "$(why "$1" -json 2>/dev/null | jq -r .reason.name)" "$2"
}

@test "a job that is bad, hidden, or in an empty pool" {
    job 'RequestCpus = -1'
    job
    blames 1.0 bad_job RequestCpus
    blames 2.0 no_slots 'the pool has no slots'
    pool 8
    blames 2.0 constraint NEGOTIATOR_JOB_CONSTRAINT 'NEGOTIATOR_JOB_CONSTRAINT = ClusterId > 5'
    : >config
    contains "$(why 2 2>/dev/null)" 'matched to slot1@wn'
}

@test "the clauses that rule slots out are counted, with what would match" {
    slot a 'OpSys = "LINUX"' 'Memory = 4000'
    slot b 'OpSys = "LINUX"' 'Memory = 3000'
    slot c 'OpSys = "LINUX"' 'Memory = 9000' 'Requirements = START' 'START = TARGET.Owner == "bob"'
    job 'Requirements = TARGET.OpSys == "LINUX" && TARGET.Memory >= 8000'
    blames 1.0 no_match 'TARGET.Memory >= 8000'
    same "$(why 1.0 -json | jq -c '[.clauses[] | [.rejects, .rejects_alone]]')" '[[2,2],[1,1]]'
    contains "$(why 1.0 -json | jq -r '.clauses[0].suggestion')" 4000
    contains "$(why 1.0 -json | jq -r '.clauses[1].clause')" 'TARGET.Owner == "bob"'
}

@test "a drain is blamed only by a job that the draining slot would suit" {
    pool 8 'Draining = true' 'Requirements = false'
    job
    job 'Requirements = TARGET.HasTape'
    blames 1.0 draining 'allot drain -cancel'
    blames 2.0 no_match 'Waiting will not help'
}

@test "slots that are busy, and others who go first" {
    running 1 ann
    running 1 ann
    jobs_of 2 ann
    blames 3.0 pool_full 'matching slots are busy'
    jobs_of 2 bob
    blames 3.0 priority '2 in use of a share of 1'
}

@test "free cores that are scattered, that lack memory, or that are held" {
    for name in a b; do
        machine "slot1@$name" 'Cpus = 5' 'Memory = 5000' 'TotalSlotCpus = 8' 'TotalSlotMemory = 16000'
        running 3 bob "Name = \"slot1_1@$name\"" 'DynamicSlot = true' 'Memory = 11000'
    done
    jobs_of 1 ann 'RequestCpus = 8'
    blames 3.0 fragmented 'needs 8 cores on one slot; 10 are free'
    blames 3.0 awaiting_room '5 of 8 cores are free there' 'NEGOTIATOR_HOLD_ROOM = true'
    jobs_of 1 cat 'RequestMemory = 6000'
    blames 4.0 room_unfit 'Of 2 slots with enough free cores, 2 fail'
    : >jobs.ads
    jobs_of 1 ann 'RequestCpus = 8'
    jobs_of 9 bob 'RequestMemory = 100'
    blames 6.8 room_held 'held for ann@x' 'NEGOTIATOR_HOLD_ROOM = true'
    contains "$(why a)$(why b)" 'held for job 5.0 of ann@x, which needs 8'
}

@test "a quota, closed surplus, a ceiling and a concurrency limit, with their figures" {
    pool 20
    jobs_of 30 a.ann 'ConcurrencyLimits = "db:2"'
    blames 1.29 quota 'quota of a: 4 of 4 in use' 'GROUP_NAMES = a' 'GROUP_QUOTA_a = 4'
    blames 1.29 concurrency_limit 'limit db: 6 of 7 in use, needs 2' 'DB_LIMIT = 7'
    jobs_of 30 b.bob 'RequestCpus = 8'
    blames 1.29 surplus_closed 'a has 2 of 2 in use' 'GROUP_NAMES = a b' 'GROUP_QUOTA_a = 2' \
        'GROUP_QUOTA_b = 8' 'GROUP_ACCEPT_SURPLUS = true' 'GROUP_SURPLUS_TO_WIDEST = true'
    account a.ann 'Ceiling = 3'
    blames 1.29 ceiling 'ceiling of a.ann@x: 3 of 3 in use'
}

@test "a group's pledge, demand, allocation and use, and a machine's free cores" {
    pool 20
    jobs_of 30 a.ann
    jobs_of 3 b.bob 'Requirements = TARGET.HasTape'
    printf '%s\n' 'GROUP_NAMES = a b' 'GROUP_QUOTA_DYNAMIC_a = 0.25' 'GROUP_QUOTA_b = 8' >config
    same "$(why A -json | jq -c '[.pledge, .demand, .allocated, .used, .idle[0].jobs]')" '[3,30,3,3,27]'
    contains "$(why a)" '27 of its demand is not allocated: a does not accept surplus'
    contains "$(why b)" 'It asks for 5 less than its pledge'
    contains "$(why b)" 'It uses 3 less than its allocation'
    same "$(why wn -json | jq -c '[.free_cores, .free_slots[0].reason]')" '[17,"policy"]'
    contains "$(why wn)" 'TARGET.HasTape'
    run -1 why nothing
    contains "$output" nothing
}

@test "in a live pool: a pause, a slot of the wrong protocol and a held job, also in allot q" {
    pool_start
    printf '%s\n' 'MyType = "Machine"' 'Name = "stock"' 'State = "Unclaimed"' 'Requirements = true' \
        'Cpus = 1' | allot advertise -
    printf '%s\n' 'executable = /bin/true' 'queue 2' >job.sub
    allot submit job.sub
    same "$(allot why 1.0 -json | jq -r .reason.name)" protocol
    allot pause
    contains "$(allot why 1.0)" 'matching is paused for the pool'
    contains "$(allot why 1.0)" cycle
    contains "$(allot q -nobatch)" 'matching is paused'
    allot hold 1.1
    contains "$(allot why 1.1)" held
}

@test "an expected start follows the held slot's jobs, or is said to be unknown" {
    machine slot1@a 'Cpus = 4' 'Memory = 100000' 'TotalSlotCpus = 8'
    running 4 bob 'Name = "slot1_1@a"' 'DynamicSlot = true' 'JobStart = 1' 'ExpectedEndTime = 8200'
    jobs_of 2 ann 'RequestCpus = 8'
    jobs_of 1 ann 'Requirements = false'
    echo 'NEGOTIATOR_HOLD_ROOM = true' >config
    same "$(why 2.0 -now 1000 -json | jq -c '.expected_start | [.earliest > 1000, .latest]')" '[true,8200]'
    contains "$(why 2.0 -now 1000)" ' min to 2 h.'
    contains "$(why 2.1 -now 1000)" 'Its expected start is unknown: no job of its submitter has ended yet.'
    same "$(why 3.0 -json | jq .expected_start)" null
}
