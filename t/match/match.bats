#!/usr/bin/env bats
# `allot match`, and the effect of each knob that chooses a slot.
load ../lib/common
load ../lib/cycle

# under [KNOB]...: the slot and weight of each match, on one line.
under() {
    printf '%s\n' "$@" >config
    match | cut -d' ' -f2,4 | paste -sd,
}

@test "a match is printed as job, slot, submitter and weight" {
    machine slot1@a 'Cpus = 8' 'Memory = 8192'
    job 'RequestCpus = 6'
    job 'RequestCpus = 2'
    job 'JobStatus = 2'
    same "$(match)" $'1.0 slot1@a ann@x 6\n2.0 slot1@a ann@x 2'
    same "$(match -json | jq -c '.[1] | [.job, .slot, .weight, .evicts]')" '["2.0","slot1@a",2,null]'
    same "$(match -stats 2>&1 >/dev/null | jq -c '[.matches, .cores, .cycle_s > 0, .load_s > 0]')" '[2,8,true,true]'
}

@test "ranks apply in turn: before the job's, the job's, after the job's" {
    slot a 'KFlops = 1'
    slot b 'KFlops = 2' 'Nice = true'
    slot c 'KFlops = 3' 'Nice = true'
    slot d 'KFlops = 4'
    slot e 'Memory = 4096'
    job 'Rank = TARGET.Nice'
    same "$(under)" 'c 1'
    same "$(under 'NEGOTIATOR_PRE_JOB_RANK = Memory')" 'e 1'
    same "$(under 'NEGOTIATOR_POST_JOB_RANK = -KFlops')" 'b 1'
    same "$(under 'NEGOTIATOR_IGNORE_JOB_RANKS = true')" 'd 1'
}

@test "rank by future matches keeps room for the standard job" {
    machine exact 'Cpus = 8' 'Memory = 16384'
    machine spare 'Cpus = 9' 'Memory = 18000'
    job
    local policy="include : $SOURCE/etc/policies/future-matches.conf"
    same "$(under)" 'exact 1'
    same "$(under "$policy")" 'spare 1'
    same "$(under "$policy" 'STANDARD_JOB_CPUS = 9')" 'exact 1'
    same "$(under "$policy" 'STANDARD_JOB_MEMORY = 17000')" 'exact 1'
    same "$(under "$policy" 'STANDARD_JOB_DISK = 200000000')" 'exact 1'
}

@test "weights come from the slot, from the knob, or not at all" {
    slot own 'Cpus = 4'
    slot none 'Cpus = 5' 'SlotWeight = undefined'
    job && job
    same "$(under)" 'own 4,none 5'
    same "$(under 'SLOT_WEIGHT = Memory / 1024')" 'own 4,none 2'
    same "$(under 'SLOT_WEIGHT = Memory / 1024' 'FORCE_NEGOTIATOR_SLOT_WEIGHT = true')" 'own 2,none 2'
    same "$(under 'NEGOTIATOR_USE_SLOT_WEIGHTS = false')" 'own 1,none 1'
}

@test "constraints hide slots, or leave them out of the pool's size" {
    slot a && slot b && slot c 'Cloud = true' && slot d 'Cloud = true'
    for _ in 1 2 3 4; do job 'AccountingGroup = "g.ann"'; done
    local half=('GROUP_NAMES = g' 'GROUP_QUOTA_DYNAMIC_g = 0.5')
    same "$(under 'NEGOTIATOR_SLOT_CONSTRAINT = Cloud')" 'c 1,d 1'
    same "$(under "${half[@]}")" 'a 1,b 1'
    same "$(under "${half[@]}" 'NEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT = Cloud')" 'a 1'
}

@test "a slot's Rank preempts, unless preemption is off or its job may retire" {
    busy a 'Rank = TARGET.Owner == "ann"'
    busy b 'Rank = TARGET.Owner == "ann"' 'RetirementTimeRemaining = 60'
    job && job
    same "$(under)" 'a 1'
    same "$(match -json | jq -r '.[0].evicts')" a
    same "$(under 'NEGOTIATOR_CONSIDER_EARLY_PREEMPTION = true')" 'a 1,b 1'
    same "$(under 'NEGOTIATOR_CONSIDER_PREEMPTION = false')" ''
}

@test "priority preempts as PREEMPTION_REQUIREMENTS allows, in the order of PREEMPTION_RANK" {
    busy old 'TotalJobRunTime = 900'
    busy young 'TotalJobRunTime = 10'
    job
    same "$(under)" ''
    same "$(under 'PREEMPTION_REQUIREMENTS = true')" 'young 1'
    same "$(under 'PREEMPTION_REQUIREMENTS = true' 'PREEMPTION_RANK = TotalJobRunTime')" 'old 1'
}

@test "ALLOW_PSLOT_PREEMPTION merges dynamic slots for a wide job" {
    machine slot1@a 'Cpus = 1'
    for n in 1 2 3; do busy "slot1_$n@a" 'DynamicSlot = true' 'Rank = 1'; done
    job 'RequestCpus = 3' 'Requirements = TARGET.Cpus >= RequestCpus'
    same "$(under)" ''
    same "$(under 'ALLOW_PSLOT_PREEMPTION = true')" 'slot1@a 3'
    same "$(match -json | jq -r '.[0].evicts')" 'slot1_1@a slot1_2@a'
}

@test "jobs of one cluster are told apart by what only eval() reveals" {
    machine a 'Cpus = 8' 'Memory = 8192' 'Requirements = eval("TARGET.Size") == 2'
    for proc in 0 1 2; do job 'ClusterId = 1' "ProcId = $proc" "Size = $((proc + 1))"; done
    same "$(match)" '1.1 a ann@x 1'
}

@test "a START that reads GlobalJobId is named" {
    slot a 'Requirements = TARGET.GlobalJobId != "x"'
    job 'GlobalJobId = "y"'
    run -0 match
    contains "$output" "matching reads the job's GlobalJobId"
}

@test "a clause that makes each job its own autocluster is named" {
    slot a 'Requirements = TARGET.Ticket == 0'
    job 'Ticket = 1'
    awk -v RS= '{ for (n = 1; n <= 10000; n++) print $0 "\nProcId = " n "\nTicket = " n "\n" }' jobs.ads >many
    mv many jobs.ads
    run -0 match
    contains "$output" "the slot's TARGET.Ticket == 0 told 1000"
}

@test "-now sets the clock, and -userprio the priorities" {
    slot a 'Requirements = time() < 1000'
    job
    job 'Owner = "bob"' 'User = "bob@x"'
    printf 'Name = "ann@x"\nPriority = 90000.0\nPriorityFactor = 1000.0\n' >userprio.ads
    same "$(match)" ''
    same "$(match -now 999 -userprio userprio.ads)" '2.0 a bob@x 1'
}

@test "bad slots and jobs are set aside, and the rest still match" {
    machine negative 'Cpus = -4'
    slot absurd 'SlotWeight = 1e300'
    slot good
    job 'RequestCpus = 0' && job 'RequestMemory = "lots"' && job 'RequestCpus = -1'
    job 'ProcId = undefined'
    job 'Rank = "high"'
    run -0 --separate-stderr match
    same "$output" '5.0 good ann@x 1'
    # shellcheck disable=SC2154 # set by run
    contains "$stderr" 'slot negative is set aside: its Cpus is negative'
    contains "$stderr" 'slot absurd is set aside: its weight'
    contains "$stderr" 'want of a ClusterId, ProcId or JobStatus: 1'
}

@test "the later of two ads for one slot or job counts" {
    slot a && slot a 'Cpus = 2' && slot b 'Cpus = 3'
    job && job 'ClusterId = 1' 'Owner = "bob"'
    same "$(match 2>/dev/null)" '1.0 a bob@x 2'
}

@test "files as people save them give the same matches" {
    slot a && job
    { printf '\xef\xbb\xbf' && sed 's/$/\r/; s/^Cpus/CPUS/' slots.ads | head -c -4; } >saved.ads
    same "$(allot match -config config -slots saved.ads -jobs - <jobs.ads)" '1.0 a ann@x 1'
}

@test "errors name the file and line, and wrong usage has its own status" {
    slot a 'Memory = 1 +'
    run -1 match
    contains "$output" 'slots.ads:11'
    run -1 allot match -config config -slots missing.ads -jobs jobs.ads
    contains "$output" missing.ads
    run -2 allot match -slots slots.ads
    run -2 allot match -slots - -jobs -
}

@test "the benchmark runs on small pools" {
    run -0 "$SOURCE/t/bench/run" -scale 0.005 -runs 1 cycle pair daemon nodes threads worst
    contains "$output" 'grid, merges'
}
