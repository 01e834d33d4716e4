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
    htcondor_wrap "$HTCONDOR_SBIN"/condor_{on,off,reconfig,advertise} "$(command -v curl)"
    unset ALLOT_CONFIG
    CM=$CONDOR/hosts/cm
}

teardown() {
    tail -n 15 "$CONDOR"/hosts/cm*/log/{Master,Negotiator}Log* 2>/dev/null || true
    htcondor_stop
}

at_cm() { CONDOR_CONFIG=$CM/config "$@"; }
cm_config() { printf '%s\n' "$@" >>"$CM/config"; }
negotiators() { condor_status -negotiator -af Machine 'AllotVersion isnt undefined' | sort | xargs; }
factor_of() { condor_userprio -negotiator -allusers "${@:2}" -af Name PriorityFactor | awk -v name="$1" '$1 == name { print $2 + 0 }'; }
running_by_group() { echo "$(count_running 'AcctGroup == "atlas"') $(count_running 'AcctGroup == "cms"')"; }

@test "allotd takes condor_negotiator's place and gives it back, with the priorities" {
    htcondor_host cm 'COLLECTOR NEGOTIATOR' 'GROUP_NAMES = atlas, cms' 'GROUP_QUOTA_atlas = 3' 'GROUP_QUOTA_cms = 1' \
        'HTCONDOR_FETCH_INTERVAL = 1'
    eventually prints 'cm.pool.test false' negotiators
    CREDENTIAL=holding_a_token htcondor_start 6
    condor_userprio -setfactor ann@pool.test 77
    cm_config "NEGOTIATOR = $ALLOTD" 'ALLOTD_ROLE = negotiator'
    at_cm condor_reconfig
    at_cm condor_off -negotiator
    eventually prints '' negotiators
    at_cm condor_on -negotiator
    eventually prints 'cm.pool.test true' negotiators
    same "$(factor_of ann@pool.test)" 77
    submit_sleepers 5 'accounting_group = atlas'
    submit_sleepers 5 'accounting_group = cms'
    eventually prints '3 1' running_by_group
    contains "$(at_cm allot why 2.4)" 'quota of cms'
    contains "$(at_cm allot usage)" atlas.daemon@pool.test

    condor_userprio -setfactor ann@pool.test 88
    cm_config "NEGOTIATOR = $HTCONDOR_SBIN/condor_negotiator"
    at_cm condor_reconfig
    at_cm condor_off -negotiator
    eventually prints '' negotiators
    at_cm condor_on -negotiator
    eventually prints 'cm.pool.test false' negotiators
    same "$(factor_of ann@pool.test)" 88
}
