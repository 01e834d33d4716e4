#!/usr/bin/env bats
# Ads through the live collector.
load helpers

@test "ads are stored, changed in part, replaced and removed" {
    pool_start
    same "$({ slot a m 'X = 1' 'Y = X + 1'; slot b m; } | allot advertise -)" 'Sent 2 ads.'
    slot a m 'X = 5' | allot advertise -merge -
    same "$(allot status -constraint 'Name == "a"' -af Y)" 6
    slot a m | allot advertise -
    same "$(allot status -constraint 'Name == "a"' -af Y)" undefined
    same "$({ slot a m; slot absent m; } | allot advertise -invalidate -)" 'Removed 1 ad.'
    same "$(slot_names)" b
    run -1 allot advertise -merge <(slot absent m)
    contains "$output" 'send it whole'
    echo 'Name = "c"' | allot advertise -type Machine -
    same "$(slot_names)" 'b c'
}

@test "a bad file names its line, and nothing of it is sent" {
    pool_start
    { slot a m; slot b m 'X = (1'; } >"$POOL/bad.ads"
    run -1 allot advertise "$POOL/bad.ads"
    contains "$output" 'bad.ads:8'
    run -1 allot advertise <(slot a m; echo 'MyType = "Machine"')
    contains "$output" 'no Name'
    same "$(slot_names)" ''
}

@test "a query has a type, a constraint, a limit, and a projection that follows references" {
    pool_start
    for i in 1 2 3; do slot "s$i" m "A = B + TARGET.D" "B = C" "C = $i" 'D = 0' 'ClaimId = "secret"'; done | allot advertise -
    same "$(stranger user alice call query 'Type = "Machine";Constraint = C > 1;Limit = 1;Projection = "a, ClaimId"' | xargs)" \
        'reply A = B + TARGET.D B = C C = 2'
    same "$(stranger user alice call query 'Constraint = false')" 'reply '
    same "$(allot status -constraint 'ClaimId == "secret"' -af Name)" ''
    lacks "$(allot status -any -long; cat "$POOL/allotd.log")" secret
}

@test "each type of ad needs the right that it needs over HTCondor's protocol" {
    pool_start 'ALLOW_ADMINISTRATOR = nobody@admin' 'ALLOW_DAEMON = nobody@admin' 'ALLOW_ADVERTISE_STARTD = *@admin' \
        'ALLOW_ADVERTISE_MASTER = *@admin'
    for type in StartD DaemonMaster; do
        echo 'Name = "n"' | allot advertise -type "$type" -
    done
    for pair in Negotiator:NEGOTIATOR Accounting:NEGOTIATOR Submitter:ADVERTISE_SCHEDD Grid:DAEMON Other:DAEMON; do
        run -1 allot advertise -type "${pair%:*}" <(echo 'Name = "n"')
        contains "$output" "needs ${pair#*:}"
    done
}

@test "ads expire, counted from their arrival" {
    pool_start 'CLASSAD_LIFETIME = 1'
    { slot brief m 'LastHeardFrom = 9999999999'; slot lasting m 'ClassAdLifetime = 900' 'LastHeardFrom = 1'; } | allot advertise -
    eventually prints lasting slot_names
}

@test "the collector's limits refuse single ads, and a reconfig changes them" {
    pool_start 'COLLECTOR_REQUIREMENTS = Name != "bad"'
    run -1 allot advertise <(slot bad m; slot good m)
    contains "$output" COLLECTOR_REQUIREMENTS
    same "$(slot_names)" good
    pool_config 'COLLECTOR_MAX_ADS = 1'
    allot reconfig
    run -1 allot advertise <(slot more m)
    contains "$output" 'limit of 1 ads'
}

@test "a complete update drops a node's other slots, and a lost node's slots match nothing" {
    pool_start
    stranger node wn1 call update '' "$(slot slot1@wn1 wn1; slot slot2@wn1 wn1)"
    stranger node wn2 call update '' "$(slot slot1@wn2 wn2)"
    pool_spawn wn1 "$STRANGER" "$(certificate_of node wn1)" mute_node "$(slot slot2@wn1 wn1 'Requirements = true')"
    eventually has_logged wn1 advertised
    same "$(slot_names)" 'slot1@wn2 slot2@wn1'
    same "$(allot status -constraint Requirements -af Name)" slot2@wn1
    pool_end wn1 KILL
    eventually prints 'false true' allot status -constraint 'Machine == "wn1"' -af Requirements Disconnected
}

# Every attribute of every ad as one line, bar those that the collector sets or keeps private.
attributes() {
    allot status -any -long "$@" |
        awk -v RS= -F '\n' '{
            key = ""
            for (i = 1; i <= NF; i++) if ($i ~ /^(MyType|Name|ScheddName) = /) key = key $i
            for (i = 1; i <= NF; i++) print key, "|", $i
        }' | grep -vE '\| (LastHeardFrom|AuthenticatedIdentity|AuthenticationMethod) = ' | sort
}

@test "the OSPool's ads come back with every attribute" {
    needs_shared
    pool_start 'CLASSAD_LIFETIME = 9999'
    for file in "$SHARED"/samples/ospool-2026-*.ads; do cat "$file"; echo; done >"$POOL/all.ads"
    allot advertise "$SHARED"/samples/ospool-2026-*.ads
    attributes -ads "$POOL/all.ads" >"$POOL/sent"
    (($(wc -l <"$POOL/sent") > 10000))
    # allotd adds ads of its own, which must overwrite none of these.
    eventually prints '<none>' allot status -accounting -af Name \
        -constraint 'AuthenticatedIdentity == "allotd@manager" && IsAccountingGroup'
    attributes -constraint 'AuthenticatedIdentity != "allotd@manager"' | diff "$POOL/sent" -
}

@test "IPv6 works, and ALLOW_* tells the address families apart" {
    needs IPv6 grep -q ' lo$' /proc/net/if_inet6
    pool_start 'ALLOW_READ = ::1/128' 'ALLOW_WRITE ='
    as user alice allot status -pool "[::1]:$POOL_PORT"
    run -1 as user alice allot status
    contains "$output" 'needs READ'
}

@test "many nodes update at once beside slow readers, and no update is lost" {
    pool_start
    run -0 timeout 300 "$HELPERS/load" "$ALLOT_CONFIG" "$(pool_pid allotd)" 30 600 0 3 churn
    contains "$output" 'updates_lost none'
}
