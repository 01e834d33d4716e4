#!/usr/bin/env bats
# Absent and offline slots, in the live daemon.
load helpers

absent_names() {
    allot status -absent -af Name | xargs
}

@test "an expired slot is absent until it comes back or expires again" {
    pool_start 'ABSENT_REQUIREMENTS = Keep' 'ABSENT_EXPIRE_ADS_AFTER = 0'
    { slot a m 'Keep = true' 'ClassAdLifetime = 1' 'Cpus = 4'; slot b m 'ClassAdLifetime = 1'; } | allot advertise -
    eventually prints a absent_names
    same "$(slot_names)" ''
    same "$(allot status -constraint 'Name == "a"' -af Name)" ''
    same "$(allot status -constraint 'Name == "a" && Absent' -af Cpus)" 4
    after_a_cycle
    same "$(negotiator PoolCpus)" 0.0

    slot a m 'Keep = true' | allot advertise -
    same "$(slot_names) / $(absent_names)" 'a / '
    slot a m | allot advertise -invalidate -
    same "$(slot_names) / $(absent_names)" ' / '

    pool_config 'EXPIRE_INVALIDATED_ADS = true'
    allot reconfig
    slot a m 'Keep = true' | allot advertise -
    slot a m | allot advertise -invalidate -
    same "$(slot_names) / $(absent_names)" ' / a'
    pool_config 'ABSENT_EXPIRE_ADS_AFTER = 1'
    allot reconfig
    slot b m 'Keep = true' | allot advertise -
    slot b m | allot advertise -invalidate -
    eventually prints a absent_names
}

@test "absent and offline ads are taken over from HTCondor's log, and outlast a restart" {
    pool_init
    printf '%s\n' '107 1 CreationTimestamp 1' '101 <a,1> Machine Job' '103 <a,1> Name "asleep"' \
        '103 <a,1> Offline true' '103 <a,1> ClassAdLifetime 2147483647' '101 <b,1> Machine Job' \
        '103 <b,1> Name "woke"' '103 <b,1> Offline true' '102 <b,1>' '101 <c,1> Machine Job' \
        '103 <c,1> Name "old"' '103 <c,1> Absent true' '103 <c,1> LastHeardFrom 1' >"$POOL/offline.log"
    pool_config 'ABSENT_REQUIREMENTS = true' "COLLECTOR_PERSISTENT_AD_LOG = $POOL/offline.log"
    allotd_start
    same "$(slot_names)" asleep
    { slot gone m 'ClassAdLifetime = 1'; slot awake m; slot woken m 'Offline = true'; slot woken m; } | allot advertise -
    eventually prints gone absent_names
    local heard
    heard=$(allot status -absent -af LastHeardFrom AuthenticatedIdentity)
    allotd_stop
    allotd_start
    same "$(slot_names) / $(absent_names)" 'asleep / gone'
    same "$(allot status -absent -af LastHeardFrom AuthenticatedIdentity)" "$heard"
}

@test "jobs run on nodes that are awake, and mark only as many offline slots as they need" {
    pool_start
    for host in s1 s2 s3; do
        slot "slot1@$host" "$host" 'Offline = true' 'State = "Unclaimed"' 'PartitionableSlot = true' 'SlotID = 1' \
            'Cpus = 2' 'Memory = 100' 'Disk = 100' 'Requirements = true' 'AllotVersion = "1"'
    done | allot advertise -
    node_start wn1 'NUM_CPUS = 4'
    submit 7 'requirements = true' '+Requirements = true'
    marks() { allot status -constraint 'MachineLastMatchTime > 0 && slot1_MachineLastMatchTime > 0' -af Machine MachineMatchCount 'OfflineMatches[0].RequestCount' | xargs; }
    eventually prints 's1 3 3 s2 3 3' marks
    eventually prints 4 allot status -constraint 'Name == "slot1@wn1"' -af NumDynamicSlots
    contains "$(allot why 1.6)" 'slot1@s1 would take it, but is offline'
    same "$(negotiator PoolCpus PoolWeight)" '4.0 10.0'
}
