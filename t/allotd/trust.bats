#!/usr/bin/env bats
# Who may ask for what.
load helpers

# The column of the table in docs/security.md for one role.
documented_rights() {
    awk -F '|' -v role=" $1 " '
        $2 == " Request " { for (i = 3; i <= NF; i++) if ($i == role) column = i }
        $0 == "" { column = 0 }
        column && $2 ~ /`/ {
            count = split($2, verbs, ",")
            for (i = 1; i <= count; i++) print verbs[i], ($column ~ /[a-z]/ ? "yes" : "no")
        }' "$SOURCE/docs/security.md" | sed 's/^ *//; s/`//g; s/  */ /' | LC_ALL=C sort
}

@test "every request of allotd, from every role, goes as the manual's table says" {
    pool_start
    for role in user node admin; do
        same "$(stranger $role somebody rights)" "$(documented_rights $role)"
    done
}

@test "opening every ALLOW knob gives users and nodes nothing more" {
    pool_start 'ALLOW_'{READ,WRITE,ADMINISTRATOR,DAEMON,NEGOTIATOR}' = *'
    for role in user node; do
        same "$(stranger $role somebody rights)" "$(documented_rights $role)"
    done
}

@test "a node can change only its own ads" {
    pool_start
    stranger node wn1 call update '' "$(slot slot1@wn1 wn1 'Cpus = 1')"
    for verb in update merge invalidate; do
        contains "$(stranger node wn2 call $verb '' "$(slot slot1@wn1 wn2 'Cpus = 2')")" 'failure permission denied'
    done
    contains "$(stranger node wn2 call update '' "$(slot slot1@wn2 wn1)")" 'failure permission denied'
    contains "$(stranger node wn2 call update '' 'MyType = "Negotiator";Name = "wn2"')" 'failure permission denied'
    contains "$(stranger node wn2 call invalidate '' 'MyType = "Machine";Requirements = true')" failure
    same "$(allot status -af Name Cpus AuthenticatedIdentity)" 'slot1@wn1 1 wn1@node'
}

@test "a reconfig takes rights from connections that are open" {
    pool_start
    pool_spawn wn1 "$STRANGER" "$(certificate_of node wn1)" mute_node "$(slot wn1 wn1)"
    eventually has_logged wn1 advertised
    pool_config 'DENY_ADVERTISE_STARTD = wn1@node' 'DENY_READ = alice@pool.test'
    allot reconfig
    eventually has_logged wn1 'goodbye: permission denied: wn1@node lacks ADVERTISE_STARTD'
    run -1 as user alice allot status
    contains "$output" 'permission denied: "query" needs READ, which alice@user lacks at 127.0.0.1'
    as user bob allot status
}

@test "a pattern of host names is matched with the name of the address" {
    needs 'localhost as the name of 127.0.0.1' sh -c 'getent hosts 127.0.0.1 | grep -E "^\S+\s+localhost"'
    pool_start 'ALLOW_READ = alice@user/localh* bob@user/*.site.test' 'ALLOW_WRITE ='
    as user alice allot status
    run -1 as user bob allot status
}

@test "a second node with the same name takes the place of the first" {
    pool_start
    pool_spawn first "$STRANGER" "$(certificate_of node wn1)" mute_node "$(slot wn1 wn1)"
    eventually has_logged first advertised
    stranger node wn1 call ping
    eventually has_logged first 'another node has connected with the same name'
}

@test "a hostile name stays on its own line of the log" {
    pool_start
    stranger node wn1 call update '' "$(slot 'x\n2026-01-01T00:00:00Z info: forged' wn1)"
    has_logged allotd 'refused an ad .* forged'
    same "$(logged allotd '^2026-01-01')" 0
}
