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

# first_words SUBJECT: the first sentence of the answer.
first_words() {
    why "$1" -json | jq -r '.explanation[0]'
}

@test "a job that is larger than a whole limit, quota or ceiling is told never, and what to change" {
    pool 96
    jobs_of 1 a.ann 'RequestCpus = 24' 'ConcurrencyLimits = "db,matlab:5"'
    running 4 bob 'ConcurrencyLimits = "db"' 'Requirements = false'
    blames 1.0 concurrency_limit 'can never start: needs 5, and the whole limit matlab is 2' 'MATLAB_LIMIT = 2' 'DB_LIMIT = 1'
    contains "$(why 1.0)" 'ask for at most 2, or have an administrator set '
    same "$(why 1.0 -json | jq -r .change)" 'matlab_LIMIT = 5'
    blames 1.0 quota 'the whole quota of a is 19.2' 'GROUP_NAMES = a' 'GROUP_QUOTA_DYNAMIC_a = 0.192'
    same "$(why 1.0 -json | jq -c '[.never, .change]')" '[true,"GROUP_ACCEPT_SURPLUS_a = true"]'
    contains "$(why a)" 'can never start'
    printf '%s\n' 'PLEDGE_WINDOW = 86400' 'PLEDGE_REPAYMENT_BOUND = 0.5' >>config
    same "$(why 1.0 -json | jq .never)" false
    contains "$(why 1.0)" 'only when the group gets surplus, repayment'
    account a.ann 'Ceiling = 8'
    blames 1.0 ceiling 'allot userprio -setceiling a.ann@x 24'
}

@test "the first sentence names what does not fit" {
    machine slot1@a 'Cpus = 4' 'Memory = 4000' 'Disk = 10' 'GPUs = 0' 'TotalSlotMemory = 9000' 'TotalSlotDisk = 99' \
        'TotalSlotCpus = 8' 'TotalSlotGPUs = 2' 'MachineResources = "Cpus Memory Disk GPUs"' \
        'Requirements = START' 'START = TARGET.Owner != "bob" || Cpus >= 8'
    machine slot1@empty 'Cpus = 64' 'Memory = 99000' 'Requirements = false'
    job 'RequestMemory = 5000'
    job 'RequestDisk = 50'
    job 'RequestGPUs = 1'
    job 'Owner = "bob"'
    job 'RequestMemory = 5000' 'RequestGPUs = 1'
    job 'RequestGPUs = 3' 'Requirements = TARGET.GPUs >= RequestGPUs'
    job 'Requirements = time() < 5'
    id=0
    for cause in memory disk GPUs START 'memory and GPUs'; do
        id=$((id + 1))
        same "$(first_words $id)" "It is idle: slots with free cores refuse it for now, by $cause."
    done
    same "$(first_words 6)" 'It is idle: no slot matches, because of the GPUs that it asks for.'
    same "$(why 7 -json | jq -c '[.reason.name, .never]')" '["no_match",false]'
}

@test "a slot that refuses all jobs says by which clause, and no job is blamed" {
    slot slot1@off 'Requirements = START' 'START = false'
    slot slot1@ill 'Requirements = START' 'START = TARGET.Owner == "ann" && Errors < 3' 'Errors = 7'
    slot slot1@picky 'Requirements = START' 'START = TARGET.Owner == "bob"'
    job
    job 'Owner = "cat"' 'Requirements = TARGET.Name != "slot1@off"'
    same "$(first_words off)" 'It refuses all jobs, by its START: false'
    same "$(first_words ill)" 'It refuses all jobs, by its START: Errors < 3'
    same "$(why off -json | jq -c '[.status, .free_slots[0].reason, .free_slots[0].obstacles]')" '["refusing","refusing",[]]'
    same "$(why picky -json | jq -c '[.status, .free_slots[0].reason]')" '[null,"no_match"]'
    blames 1.0 refusing 'slot1@ill suits it, but refuses all jobs'
    blames 2.0 no_match 'Waiting will not help'
}

@test "a machine counts every kind of idle job, or says at least" {
    pool 8 'Requirements = TARGET.RequestMemory < 0'
    kinds() {
        seq "$1" | awk '{ printf "ClusterId = %d\nProcId = 0\nJobStatus = 1\nUser = \"ann@x\"\nOwner = \"ann\"\n", $1
            printf "RequestMemory = %d\nRequirements = true\n\n", $1 }' >jobs.ads
    }
    kinds 302
    same "$(why wn -json | jq -c '.free_slots[0].obstacles | map([.jobs, .at_least])')" '[[302,false]]'
    kinds 2100
    contains "$(why wn)" 'at least 2000 idle'
    contains "$(why wn)" '100 more, of 2100 idle in all'
}

@test "a submitter and a machine are found by their short names" {
    for name in wn1.a.org wn10.a.org wn2.a.org wn2.b.org; do slot "slot1@$name" "Machine = \"$name\""; done
    echo 'GROUP_NAMES = a' >config
    jobs_of 2 a.ann 'Requirements = false'
    jobs_of 3 ann 'Requirements = false'
    jobs_of 1 anne 'Requirements = false'
    same "$(why ann -json | jq -c '[.kind, [.submitters[].name], .idle[0].jobs]')" '["submitter",["a.ann@x","ann@x"],5]'
    same "$(why a.ann@x -json | jq '.idle[0].jobs')" 2
    same "$(why wn1 -json | jq .cores)" 1
    contains "$(why wn2)" 'such as wn2.a.org or wn2.b.org'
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
