#!/usr/bin/env bats
# allot migrate on configurations alone: its verdicts, and the file that it writes.
# shellcheck disable=SC2016
load ../lib/common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir config.d
    export CONDOR_CONFIG=$PWD/condor_config
    ALLOTD=$(realpath "$(command -v allotd)")
}

# site LINE...: a central manager with these lines too.
site() {
    printf '%s\n' "LOCAL_CONFIG_DIR = $PWD/config.d" "LOCAL_DIR = $PWD" 'CONDOR_HOST = 127.0.0.1' \
        'NETWORK_HOSTNAME = cm.pool.test' 'use ROLE : get_htcondor_central_manager' "$@" >condor_config
}

# verdicts [OPTION]...: for shadow, negotiator and manager.
verdicts() {
    allot migrate "${@:--offline}" | awk 'NR > 1 { print $1, $2 }' | uniq | cut -d ' ' -f 2 | xargs
}

# written OPTION...: the file's settings after that step.
written() {
    allot migrate -offline -yes "$@" >/dev/null && grep -v '^#' config.d/zz-allot.conf
}

@test "each obstacle blocks the steps that it concerns, and is named" {
    local row lines
    for row in \
        'can can can|-short-sessions|' \
        'can can blocked|HAD turns the negotiator on and off|MASTER_NEGOTIATOR_CONTROLLER = HAD' \
        'can can blocked|allotd lacks KERBEROS|SEC_DEFAULT_AUTHENTICATION_METHODS = FS, KERBEROS' \
        'can can can|allotd lacks KERBEROS|SEC_DEFAULT_AUTHENTICATION_METHODS = KERBEROS, IDTOKENS' \
        'can blocked blocked|only with IDTOKENS or PASSWORD|DAEMON_LIST = MASTER NEGOTIATOR;SEC_CLIENT_AUTHENTICATION_METHODS = SSL' \
        'blocked can can|readers must authenticate|SEC_READ_AUTHENTICATION = REQUIRED;SEC_CLIENT_AUTHENTICATION_METHODS = SSL' \
        'can can blocked|condor_config:6: ALLOW_DAEMON|ALLOW_DAEMON = +workers' \
        'can can blocked|condor_config:6: COLLECTOR_REQUIREMENTS|COLLECTOR_REQUIREMENTS = (' \
        'can blocked can|NEGOTIATOR_ARGS has -z|NEGOTIATOR_ARGS = -f -z' \
        'can blocked blocked|condor_config:8: NEGOTIATOR_PRE_JOB_RANK|B = $(NEGOTIATOR);DAEMON_LIST = $(DAEMON_LIST) B;B.NEGOTIATOR_PRE_JOB_RANK = (' \
        'can can blocked|each negotiator here has a local name|NEGOTIATOR_ARGS = -local-name gpu' \
        'can can can|condor_config:6: NEGOTIATOR_CROSS_SLOT_PRIOS|NEGOTIATOR_CROSS_SLOT_PRIOS = true' \
        'can blocked blocked|no central manager|DAEMON_LIST = MASTER STARTD'; do
        IFS='|' read -ra row <<<"$row"
        IFS=';' read -ra lines <<<"${row[2]:-}"
        site "${lines[@]}"
        same "$(verdicts): ${row[2]:-}" "${row[0]}: ${row[2]:-}"
        contains "$(allot migrate -offline -json)" "${row[1]}"
    done
    run -1 allot migrate -offline -to manager -yes
    contains "$output" 'that step is blocked'
    same "$(ls config.d)" ''
}

@test "the live pool's old releases, methods and other negotiators are obstacles" {
    pool_has() { printf '#!/bin/sh\ncat <<"END"\n%s\nEND\n' "$(printf '%s\n' "$@")" >condor_status; }
    pool_has 'MyType = "Machine"' 'Name = "slot1@wn1"' 'AuthenticationMethod = "KERBEROS"'
    chmod +x condor_status
    PATH=$PWD:$PATH
    site
    contains "$(allot migrate)" 'sent with a method that allotd lacks: 1, such as slot1@wn1 (KERBEROS)'
    pool_has 'MyType = "Scheduler"' 'Name = "ap1"' 'CondorVersion = "$CondorVersion: 9.0.17 Oct 04 2022 $"'
    same "$(verdicts -config condor_config)" 'blocked blocked blocked'
    pool_has 'MyType = "Negotiator"' 'Name = "other"' 'Machine = "other"'
    site 'DAEMON_LIST = MASTER COLLECTOR'
    contains "$(allot migrate)" 'a negotiator that allotd would not replace'
    echo 'exit 1' >>condor_status
    contains "$(allot migrate 2>&1)" 'judging by the configuration alone'
}

@test "each step is written from the site's own settings, and only with -yes" {
    site 'DAEMON_LIST = $(DAEMON_LIST) defrag, CHILD GPU' 'CHILD = $(COLLECTOR)' 'GPU = $(NEGOTIATOR)'
    run -0 allot migrate -offline -to negotiator
    contains "$output" "MASTER.NEGOTIATOR = $ALLOTD"
    same "$(ls config.d)" ''
    same "$(written -to manager -http-port 9680)" "ALLOTD_ROLE = manager
HTTP_PORT = 9680
MASTER.COLLECTOR = $ALLOTD
ALLOTD_DEFRAG = true
MASTER.GPU = $ALLOTD
GPU.ALLOTD_ROLE = negotiator
GPU.HTTP_PORT = 9681
MASTER.DAEMON_LIST = MASTER COLLECTOR CHILD GPU
MASTER.CHILD = /usr/sbin/condor_collector
MASTER.DC_DAEMON_LIST = + CHILD"
    same "$(verdicts)" 'can can in'
    run -0 allot config -check
    lacks "$output" zz-allot
    written -to shadow
    same "$(written -short-sessions | tail -n 2)" 'MASTER.DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR DEFRAG CHILD GPU ALLOT_SHADOW
SEC_COLLECTOR_DEFAULT_SESSION_DURATION = 60'
    run -0 allot config -check
    lacks "$output" zz-allot
    contains "$(written -to negotiator)" 'SESSION_DURATION = 60'
    allot migrate -offline -undo -yes
    same "$(ls config.d)" ''
}

@test "it overrides nothing that the site has set by hand" {
    site 'ALLOTD_ROLE = negotiator'
    run -1 allot migrate -offline -undo -yes
    contains "$output" 'condor_config:6: ALLOTD_ROLE: it was set by hand'
    site 'MASTER.DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR'
    run -1 allot migrate -offline -to manager -yes
    contains "$output" 'condor_config:6: MASTER.DAEMON_LIST: allot migrate would set this too'
    site 'LOCAL_CONFIG_DIR ='
    run -1 allot migrate -offline -to shadow
    contains "$output" 'LOCAL_CONFIG_DIR is not set'
    run -2 allot migrate -to everything
    run -2 allot migrate -yes
}

@test "condor_defrag's knobs are allotd's only when it is told so" {
    site 'DAEMON_LIST = $(DAEMON_LIST) DEFRAG' 'DEFRAG_DRAINING_MACHINES_PER_HOUR = 1' 'ALLOTD_ROLE = negotiator'
    contains "$(allot config -check)" 'this allotd drains nothing'
    site 'DEFRAG_DRAINING_MACHINES_PER_HOUR = 1' 'ALLOTD_ROLE = negotiator' 'ALLOTD_DEFRAG = true'
    lacks "$(allot config -check)" drain
}

@test "real sites' configurations get their verdicts" {
    local row
    needs_shared
    for row in 'gcp-toolkit-cm:can can can' 'glideinwms-cm:can can can' 'uvic-cloud-cm:can can can' \
        {htcondor-ce,osdf}'-collector:can blocked can' \
        {gridpp-groups,gridpp-defrag,glideinwms-pilot,icecube-pilot,tuwien-worker}':blocked blocked blocked'; do
        same "${row%:*}:$(verdicts -offline -config "$SHARED/samples/site-configs/${row%:*}.conf")" "$row"
    done
}
