#!/usr/bin/env bats
# allotd on a stock central manager: from the site's own config, under its condor_master.
# shellcheck disable=SC2016
load ../lib/common
load ../lib/pool
load ../lib/htcondor

setup() {
    needs_htcondor_daemons
    ALLOTD=$(command -v allotd)
    htcondor_init
    # It is in the namespace already when it runs the tools.
    printf '#!/bin/sh\nPATH=%s exec "%s" migrate "$@"\n' "$HTCONDOR_SBIN:$HTCONDOR_PREFIX/bin" "${ALLOTD%d}" >"$POOL/migrate"
    chmod +x "$POOL/migrate"
    htcondor_wrap "$HTCONDOR_SBIN"/condor_{off,reconfig,advertise} "$HTCONDOR_PREFIX/bin/condor_who" "$POOL/migrate"
    unset ALLOT_CONFIG
    export SCHEDD=cm
    mkdir "$CONDOR/config.d"
    htcondor_config 'HTCONDOR_FETCH_INTERVAL = 1' 'HTCONDOR_POLL_INTERVAL = 1'
}

teardown() {
    tail -n 8 "$CONDOR"/hosts/*/log/{Master,Negotiator,AllotShadow}Log* 2>/dev/null || true
    htcondor_stop
}

# at HOST COMMAND...
at() { CONDOR_CONFIG=$CONDOR/hosts/$1/config "${@:2}"; }

# negotiators [CONSTRAINT]: their machines, and whether each is allotd.
negotiators() {
    condor_status -negotiator -constraint "${1:-true}" -af Machine 'AllotVersion isnt undefined' | sort | xargs
}

# factor_of SUBMITTER COMMAND...
factor_of() {
    "${@:2}" -allusers -af Name PriorityFactor | awk -v name="$1" '$1 == name { print $2 + 0 }'
}

running_by_group() {
    echo "$(count_running 'AcctGroup == "atlas"') $(count_running 'AcctGroup == "cms"')"
}

fetch() {
    python -c 'import sys, urllib.request; print(urllib.request.urlopen(sys.argv[1]).read().decode())' "$1"
}

# advertise_slot NAME LINE...
advertise_slot() {
    printf '%s\n' 'MyType = "Machine"' "Name = \"slot1@$1\"" "Machine = \"$1\"" 'SlotID = 1' \
        'MyAddress = "<127.0.0.1:9>"' 'State = "Unclaimed"' 'Cpus = 1' 'Requirements = true' "${@:2}" |
        condor_advertise UPDATE_STARTD_AD -
}

@test "allot migrate takes a central manager through each step and back, with its priorities" {
    local first='Name != "b@cm.pool.test"'
    htcondor_host cm 'COLLECTOR NEGOTIATOR NEGOTIATOR_B DEFRAG SCHEDD' "LOCAL_CONFIG_DIR = $CONDOR/config.d" \
        "DEFRAG = $HTCONDOR_SBIN/../libexec/condor/condor_defrag" 'DEFRAG_DRAINING_MACHINES_PER_HOUR = 0' \
        'ALLOW_WRITE = *' 'SCHEDD_MIN_INTERVAL = 1' 'NEGOTIATOR_NAME = cm.pool.test' \
        'NEGOTIATOR_SUBMITTER_CONSTRAINT = !regexp("^bob", Name)' \
        'GROUP_NAMES = atlas, cms' 'GROUP_QUOTA_atlas = 2' 'GROUP_QUOTA_cms = 1' \
        'NEGOTIATOR_B = $(NEGOTIATOR)' 'NEGOTIATOR_B_ARGS = -local-name b' 'b.GROUP_NAMES =' \
        'b.NEGOTIATOR_SUBMITTER_CONSTRAINT = regexp("^bob", Name)' 'b.NEGOTIATOR_LOG = $(LOG)/NegotiatorLog.b' \
        'b.ACCOUNTANT_DATABASE_FILE = $(SPOOL)/b.log'
    eventually prints 'cm.pool.test false cm.pool.test false' negotiators
    startd_spawn wn1 6 'UPDATE_INTERVAL = 3'
    await_daemons 1 1
    condor_userprio -name cm.pool.test -setfactor ann@pool.test 77
    condor_userprio -name b@cm.pool.test -setfactor ann@pool.test 55
    same "$(at cm migrate | awk 'NR > 1 { print $1, $2, $3 }' | uniq | xargs)" \
        'shadow can run negotiator can run manager can run'

    at cm migrate -to shadow -yes
    eventually prints 1 at cm allot shadow -constraint 'MyType == "ShadowPool"' -af Slots

    at cm migrate -to negotiator -http-port 9680 -short-sessions -yes
    eventually prints 'cm.pool.test true cm.pool.test true' negotiators
    lacks "$(at cm condor_who -quick)" DEFRAG_PID
    eventually eval "at cm condor_who -quick | grep 'NEGOTIATOR_B = \"Alive\"'"
    same "$(factor_of ann@pool.test condor_userprio -negotiator -name cm.pool.test)" 77
    same "$(factor_of ann@pool.test at cm allot userprio -local-name b)" 55
    submit_sleepers 3 'accounting_group = atlas'
    submit_sleepers 3 'accounting_group = cms'
    submit_sleepers 1 'accounting_group_user = bob'
    eventually prints '2 1' running_by_group
    eventually prints 4 count_running
    contains "$(at cm allot why 2.2)" 'quota of cms'
    eventually eval 'at cm allot usage -local-name b | grep bob@'
    lacks "$(at cm allot usage -local-name b)" 'atlas '
    contains "$(at cm allot usage)" 'atlas '
    contains "$(fetch http://127.0.0.1:9680/)" atlas
    contains "$(fetch http://127.0.0.1:9681/metrics)" allot_
    eventually eval 'condor_userprio -collector -name cm.pool.test -af Name | grep cms.daemon@pool.test'

    echo 'GROUP_QUOTA_cms = 2' >"$CONDOR/config.d/50-quota"
    at cm condor_reconfig
    eventually prints '2 2' running_by_group
    condor_userprio -name cm.pool.test -setfactor ann@pool.test 88

    # An ad that is never sent again can only come from the dump.
    advertise_slot quiet 'ClassAdLifetime = 600'
    at cm migrate -to manager -yes
    same "$(condor_status -collector -af 'AllotVersion isnt undefined')" true
    same "$(count_ads -constraint 'Machine == "quiet"')" 1
    eventually prints 'cm.pool.test true cm.pool.test true' negotiators
    same "$(factor_of ann@pool.test at cm allot userprio)" 88
    submit_sleepers 1 'accounting_group_user = bob'
    eventually prints 6 count_running
    eventually prints FAMILY condor_status -schedd -af AuthenticationMethod

    condor_userprio -name cm.pool.test -setfactor ann@pool.test 99
    at cm migrate -undo -yes
    same "$(ls "$CONDOR/config.d")" 50-quota
    at cm condor_reconfig
    eventually prints 'cm.pool.test false' negotiators "$first"
    same "$(factor_of ann@pool.test condor_userprio -negotiator -name cm.pool.test)" 99
    same "$(count_running)" 6
}

@test "HAD keeps its lead through the switch, and then controls allotd, which reads another machine's collector" {
    htcondor_host cm1 COLLECTOR
    htcondor_host cm2 'NEGOTIATOR HAD' "LOCAL_CONFIG_DIR = $CONDOR/config.d" \
        "HAD = $HTCONDOR_SBIN/condor_had" 'HAD_ARGS = -p 51450' 'HAD_LIST = 127.0.0.1:51450' \
        'HAD_CONNECTION_TIMEOUT = 1' 'MASTER_NEGOTIATOR_CONTROLLER = HAD' 'HAD_CONTROLLEE = NEGOTIATOR'
    eventually prints 'cm2.pool.test false' negotiators
    at cm2 migrate -to negotiator -yes
    eventually prints 'cm2.pool.test true' negotiators
    same "$(grep -c 'CHILD_ON command for NEGOTIATOR' "$CONDOR/hosts/cm2/log/MasterLog")" 1
    same "$(condor_status -negotiator -af AuthenticationMethod)" IDTOKENS
    contains "$(at cm2 allot why -machine none 2>&1)" 'no machine'
    at cm2 condor_off -daemon HAD
    eventually prints '' negotiators
}

@test "a negotiator's copy follows the collector, whatever the ads' times, and offline slots are marked" {
    local now=$EPOCHSECONDS
    copy() { at cm allot status -af Machine Mark | sort | xargs; }
    htcondor_host cm 'COLLECTOR NEGOTIATOR SCHEDD' "NEGOTIATOR = $ALLOTD" 'ALLOTD_ROLE = negotiator' \
        'USE_SHARED_PORT = false' 'ALLOW_WRITE = *' 'NEGOTIATOR_SLOT_CONSTRAINT = Machine != "others"' \
        'COLLECTOR_PERSISTENT_AD_LOG = $(SPOOL)/offline' 'MAX_ALLOTD_LOG = 100' \
        'NOT_RESPONDING_TIMEOUT = 777' 'MASTER_DEBUG = D_DAEMONCORE'
    eventually prints 'cm.pool.test true' negotiators
    eventually grep "childalive, pid=$(at cm condor_who -quick | awk '$1 == "NEGOTIATOR_PID" { print $3 }'), secs=777," \
        "$CONDOR/hosts/cm/log/MasterLog"
    advertise_slot others 'Mark = 1'
    advertise_slot a 'Mark = 1'
    advertise_slot late 'Mark = 1' "LastHeardFrom = $((now - 300))"
    advertise_slot early 'Mark = 1' "LastHeardFrom = $((now + 300))"
    eventually prints 'a 1 early 1 late 1' copy
    advertise_slot late 'Mark = 2' "LastHeardFrom = $((now - 299))"
    printf '%s\n' 'MyType = "Query"' 'TargetType = "Machine"' 'Name = "slot1@a"' 'MyAddress = "<127.0.0.1:9>"' |
        condor_advertise INVALIDATE_STARTD_ADS -
    eventually prints 'early 1 late 2' copy

    advertise_slot asleep 'Offline = true' 'Memory = 4096' 'Disk = 1000000'
    eventually prints 1 count_ads -schedd
    submit_sleepers 2 'requirements = Machine == "asleep" && (Arch =!= 0 || OpSys =!= 0 || FileSystemDomain =!= 0)'
    eventually prints 'asleep 2' condor_status -constraint 'MachineLastMatchTime > 0' -af Machine MachineMatchCount
    eventually test -e "$CONDOR/hosts/cm/log/NegotiatorLog.old"

    same "$(condor_status -negotiator -af AuthenticationMethod)" FAMILY
    echo 'NEGOTIATOR.SEC_USE_FAMILY_SESSION = false' >>"$CONDOR/hosts/cm/config"
    at cm condor_reconfig
    eventually eval 'condor_status -negotiator -af AuthenticationMethod | grep IDTOKENS'

    at cm condor_off -collector
    eventually eval "at cm allot why -machine late 2>&1 | grep 'waiting for the collector'"
}

@test "without a master, allotd shares its port with a schedd" {
    export ALLOT_CONFIG=$POOL/allot.conf
    schedd_spawn ap1 "SHARED_PORT_PORT = $POOL_PORT" 'SEC_USE_FAMILY_SESSION = false' \
        'SCHEDD_INTERVAL = 1' 'SCHEDD_MIN_INTERVAL = 1'
    eventually test -e "$CONDOR/hosts/ap1/lock/shared_port_ad"
    pool_config "DAEMON_SOCKET_DIR = $(readlink "$CONDOR/hosts/ap1/sockets")" "LOCK = $CONDOR/hosts/ap1/lock"
    pool_spawn allotd allotd -sock collector
    eventually prints 1 count_ads -schedd
    contains "$(allot status -schedd -af MyAddress)" ":$POOL_PORT?"
    contains "$(condor_status -negotiator -af MyAddress)" 'sock=collector'
    run -1 env _CONDOR_STATE_DIR="$POOL/other" allotd -sock collector
    contains "$output" 'another daemon listens'
}
