#!/usr/bin/env bats
# Quotas, surplus, and the order in which groups are served.
load ../lib/common
load ../lib/cycle

@test "static quotas come first, and fractions share what they leave" {
    pool 40
    jobs_of 50 a.u
    jobs_of 50 b.u
    jobs_of 50 c.u
    local tree=('GROUP_NAMES = a b c' 'GROUP_QUOTA_a = 16' 'GROUP_QUOTA_DYNAMIC_b = 0.25')
    prints 'a.u=16 b.u=6 c.u=12' shares "${tree[@]}" 'GROUP_QUOTA_DYNAMIC_c = 0.5'
    prints 'a.u=16 b.u=6 c.u=18' shares "${tree[@]}" 'GROUP_QUOTA_DYNAMIC_c = 0.75'
    prints 'a.u=16 b.u=6' shares "${tree[@]}"
}

@test "surplus goes by quota to those who accept it, siblings before cousins" {
    pool 40
    jobs_of 50 a.x.u
    jobs_of 50 b.u
    local tree=('GROUP_NAMES = a a.x a.y b' 'GROUP_QUOTA_a = 15' 'GROUP_QUOTA_a.x = 5'
        'GROUP_QUOTA_a.y = 10' 'GROUP_QUOTA_b = 5')
    prints 'a.x.u=5 b.u=5' shares "${tree[@]}"
    prints 'a.x.u=15 b.u=5' shares "${tree[@]}" 'GROUP_ACCEPT_SURPLUS_a.x = true'
    prints 'a.x.u=30 b.u=10' shares "${tree[@]}" 'GROUP_ACCEPT_SURPLUS = true'
    prints 'a.x.u=15 b.u=25' shares "${tree[@]}" 'GROUP_ACCEPT_SURPLUS = true' 'GROUP_ACCEPT_SURPLUS_a = false'
}

@test "autoregroup lets a group's submitters have what is left, by their own priorities" {
    pool 20
    jobs_of 50 a.u
    jobs_of 50 b.u
    local tree=('GROUP_NAMES = a b' 'GROUP_QUOTA_a = 2' 'GROUP_QUOTA_b = 6')
    prints 'a.u=14 b.u=6' shares "${tree[@]}" 'GROUP_AUTOREGROUP_a = true'
    prints 'a.u=10 b.u=10' shares "${tree[@]}" 'GROUP_AUTOREGROUP = true'
}

@test "quotas above the parent's shrink only if oversubscription is off, and strictness caps a subtree" {
    pool 40
    jobs_of 50 a.x.u
    local tree=('GROUP_NAMES = a a.x a.y' 'GROUP_QUOTA_a = 12' 'GROUP_QUOTA_a.x = 10' 'GROUP_QUOTA_a.y = 10')
    prints 'a.x.u=10' shares "${tree[@]}"
    prints 'a.x.u=6' shares "${tree[@]}" 'NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION = false'
    running 9 a.y.u
    prints 'a.x.u=3' shares "${tree[@]}"
    prints 'a.x.u=10' shares "${tree[@]}" 'NEGOTIATOR_STRICT_ENFORCE_QUOTA = false'
}

@test "what a group cannot use goes to others, unless the site allows too few rounds" {
    pool 20
    jobs_of 50 a.u 'Requirements = false'
    jobs_of 50 b.u
    local tree=('GROUP_NAMES = a b' 'GROUP_QUOTA_a = 15' 'GROUP_QUOTA_b = 5' 'GROUP_ACCEPT_SURPLUS = true')
    prints 'b.u=20' shares "${tree[@]}"
    prints 'b.u=5' shares "${tree[@]}" 'GROUP_QUOTA_MAX_ALLOCATION_ROUNDS = 1'
}

@test "demand is in weight, by the schedd's expression if there is one, or else in jobs" {
    pool 8
    jobs_of 10 a.u 'RequestCpus = 4'
    demand() {
        printf '%s\n' 'GROUP_NAMES = a' 'GROUP_QUOTA_a = 1' "$@" >config
        why a -json | jq '.demand'
    }
    prints 40 demand
    prints 70 demand 'SCHEDD_SLOT_WEIGHT = RequestCpus + 3'
    prints 10 demand 'NEGOTIATOR_USE_WEIGHTED_DEMAND = false'
}

@test "the last cores go to the group that is behind, whatever subgroups the other has" {
    pool 8
    running 56 a.x.u
    running 32 b.u
    jobs_of 20 a.y.u
    jobs_of 20 b.u
    local tree=('GROUP_NAMES = a a.x a.y b' 'GROUP_QUOTA_a = 48' 'GROUP_QUOTA_a.x = 24'
        'GROUP_QUOTA_a.y = 24' 'GROUP_QUOTA_b = 48' 'GROUP_ACCEPT_SURPLUS = true')
    prints 'b.u=8' shares "${tree[@]}"
    prints 'a.y.u=8' shares "${tree[@]}" 'GROUP_SORT_METHOD = flat'
    prints 'a.y.u=8' shares "${tree[@]}" 'GROUP_SORT_EXPR = GroupResourcesInUse / GroupQuota + 0'
    prints 'b.u=8' shares "${tree[@]}" 'GROUP_SORT_EXPR = GroupResourcesInUse / GroupQuota + 0' \
        'GROUP_SORT_METHOD = tree'
}

@test "a constant sort key is precedence, and round robin shares scarce slots under the flat sort" {
    pool 8
    machine useless 'Cpus = 32' 'Requirements = false'
    jobs_of 30 a.u
    jobs_of 30 b.u
    local tree=('GROUP_NAMES = a b' 'GROUP_QUOTA_a = 20' 'GROUP_QUOTA_b = 20')
    local b_first='GROUP_SORT_EXPR = AccountingGroup == "b" ? 1 : 2'
    prints 'a.u=4 b.u=4' shares "${tree[@]}"
    prints 'b.u=8' shares "${tree[@]}" "$b_first"
    prints 'b.u=8' shares "${tree[@]}" "$b_first" 'GROUP_SORT_METHOD = tree'
    prints 'a.u=4 b.u=4' shares "${tree[@]}" "$b_first" 'GROUP_QUOTA_ROUND_ROBIN_RATE = 2'
}

@test "a group that fits only half the machines gets its share" {
    machine big 'Cpus = 16' 'Memory = 99999'
    machine special 'Cpus = 16' 'Memory = 20000' 'Special = true'
    jobs_of 50 a.u
    jobs_of 50 b.u 'Requirements = TARGET.Special =?= true'
    prints 'a.u=16 b.u=16' shares 'GROUP_NAMES = a b' 'GROUP_QUOTA_a = 16' 'GROUP_QUOTA_b = 16' \
        'GROUP_ACCEPT_SURPLUS = true'
}

@test "BNL's backfill leaves when the pledged group returns, and no further than it is owed" {
    machine slot1@wn 'Cpus = 0' 'Memory = 0' 'TotalSlotCpus = 16'
    for n in $(seq 16); do
        running 1 grid.u "Name = \"slot1_$n@wn\"" 'DynamicSlot = true'
    done
    jobs_of 4 atlas.u 'RequestCpus = 8' 'Requirements = TARGET.Cpus >= RequestCpus'
    local tree=('GROUP_NAMES = atlas grid' 'GROUP_QUOTA_atlas = 8' 'GROUP_QUOTA_grid = 0'
        'GROUP_ACCEPT_SURPLUS_grid = true')
    prints '' shares "${tree[@]}"
    prints 'atlas.u=8' shares "${tree[@]}" "include : $SOURCE/etc/policies/backfill.conf"
    same "$(match -json | jq '.[0].evicts | split(" ") | length')" 8
}

@test "a hard quota binds also where a job does not lower its machine's weight" {
    pool 32 'SlotWeight = max({Cpus, Memory / 1000})' 'Memory = 64000'
    jobs_of 40 a.u 'RequestMemory = 128'
    prints 'a.u=8' shares 'GROUP_NAMES = a' 'GROUP_QUOTA_a = 8'
}

@test "neither an absurd slot nor oversubscribed cores raise a quota, and no slot is free of charge" {
    pool 24 'AllotVersion = "1"' 'ExtraCpus = 4'
    running 4 bob 'AllotVersion = "1"' 'DynamicSlot = true' 'Oversubscribed = true'
    machine absurd 'Cpus = 1e14'
    slot gratis 'SlotWeight = 0'
    jobs_of 40 a.u
    prints 'a.u=5' shares 'GROUP_NAMES = a' 'GROUP_QUOTA_DYNAMIC_a = 0.25'
    same "$(match 2>&1 | grep -c 'gratis\|absurd')" 2
}
