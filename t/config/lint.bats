#!/usr/bin/env bats
# `allot config -check`.
# shellcheck disable=SC2016 # $(NAME) and backquotes are the report's
load ../lib/common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export ALLOT_CONFIG=site.conf
}

site() {
    printf '%s\n' "$@" >site.conf
}

# check STATUS [OPTION]...
check() {
    run "-$1" allot config -check "${@:2}"
}

@test "a sound policy has no findings" {
    site 'GROUP_NAMES = a, a.x, b' 'GROUP_QUOTA_DYNAMIC_a = 0.7' 'GROUP_QUOTA_DYNAMIC_a.x = 1' \
        'GROUP_QUOTA_DYNAMIC_B = 0.3' 'START = MY.Cpus >= 8 || PartitionableSlot =!= true'
    check 0
    same "$output" 'Honoured (5):
  GROUP_NAMES GROUP_QUOTA_DYNAMIC_<group> (3) START

0 errors, 0 warnings'
}

@test "every name gets its standing" {
    site 'NEGOTIATOR.NEGOTIATOR_INTERVAL = 9' 'wn1.NUM_CPUS = 4' 'db.read_LIMIT = 3' \
        'MEMORY_LIMIT = 2 * 1024' 'MEMORY = $(MEMORY_LIMIT)' 'ON = true' 'if $(ON)' 'endif' \
        'Longitude = 3' 'STARTD_ATTRS = Longitude' 'MaxVacateTime = 5' \
        'SHADOW_WORKLIFE = 1' 'MASTER.COLLECTOR_HOST = x' 'NEGOTIATOR_MAX_TIME_PER_CYCLE = 1' \
        'KERBEROS_MAP_FILE = x' 'LEFTOVER = $(LEFTOVER) 1'
    same "$(allot config -check -json | jq -r '.knobs | group_by(.standing)[] |
        .[0].standing + ": " + (map(.name) | join(" "))')" \
        'honoured: NEGOTIATOR.NEGOTIATOR_INTERVAL wn1.NUM_CPUS db.read_LIMIT MEMORY STARTD_ATTRS
macro: MEMORY_LIMIT ON Longitude MaxVacateTime
needless: NEGOTIATOR_MAX_TIME_PER_CYCLE
other-daemon: SHADOW_WORKLIFE MASTER.COLLECTOR_HOST
unknown: LEFTOVER
unsupported: KERBEROS_MAP_FILE'
    check 0 -verbose
    contains "$output" 'site.conf:16: LEFTOVER'
}

@test "policy that only HTCondor's daemons follow is named where they do not read it" {
    local policy=('START = MY.KeyboardIdle > 60 && Mips > 1' 'Mips = 5' 'STARTD_ATTRS = Mips' 'SUSPEND = false'
        'WANT_HOLD = Memory > 1' 'SYSTEM_PERIODIC_HOLD = ExitReason =!= "x"' 'SHADOW_WORKLIFE = 1')
    findings() { allot config -check -json | jq -r '[.findings[] | .severity + ":" + .knob] | sort | join(" ")'; }
    site "${policy[@]}" 'TLS_NODE_CERT = x'
    prints 'warning:SHADOW_WORKLIFE warning:START warning:SYSTEM_PERIODIC_HOLD warning:WANT_HOLD' findings
    check 0
    contains "$output" "it reads KeyboardIdle, which Allot's own slots do not have"
    site "${policy[@]}"
    prints 'note:START note:SYSTEM_PERIODIC_HOLD note:WANT_HOLD' findings
    site "${policy[@]}" 'DAEMON_LIST = MASTER STARTD'
    prints '' findings
}

@test "a typo gets the nearest name" {
    site 'START_ATTRS = $(START_ATTRS) Longitude' 'NEGOTIATOR_INTERVALL = 1' 'GROUP_NAMES = a' \
        'GROUP_ACEPT_SURPLUS_a = true'
    check 0
    contains "$output" 'site.conf:1: warning: START_ATTRS: nothing reads this; did you mean STARTD_ATTRS?'
    contains "$output" 'did you mean NEGOTIATOR_INTERVAL?'
    contains "$output" 'did you mean GROUP_ACCEPT_SURPLUS_a?'
}

@test "every bad value is an error, with the macro that is missing" {
    site 'START = $(Idle) && true' 'NEGOTIATOR_INTERVAL = soon' 'STARTD_ATTRS = Rack' 'Rack = row 7' \
        'X = $INT(y)'
    check 1
    contains "$output" 'site.conf:1: error: START: syntax error'
    contains "$output" 'nothing sets $(Idle)'
    contains "$output" 'site.conf:2: error: NEGOTIATOR_INTERVAL: expected a number of seconds'
    contains "$output" 'site.conf:4: error: Rack: syntax error'
    contains "$output" 'site.conf:5: error: X: $INT() needs a number'
    contains "$output" '4 errors, 0 warnings'
}

@test "a line that cannot be read, or a value that a daemon would refuse, is an error" {
    site '' 'oops'
    check 1 -json
    same "$(jq -r '.findings[] | .severity + " " + .origin' <<<"$output")" 'error site.conf:2'
    site 'JOB_TRANSFORM_NAMES = t' 'JOB_TRANSFORM_t = SETT A 1'
    check 1
    contains "$output" 'site.conf:2: error: JOB_TRANSFORM_t: in `SETT A 1`'
    site 'NUM_SLOTS_TYPE_1 = 1' 'SLOT_TYPE_1 = cpus=lots'
    check 1
    contains "$output" 'site.conf:2: error: SLOT_TYPE_1: '
}

@test "faults in the group tree are warnings" {
    site 'GROUP_NAMES = atlas, cms, lhcb, belle.mc' 'GROUP_QUOTA_DYNAMIC_atlas = 0.75' \
        'GROUP_QUOTA_DYNAMIC_cms = 0.5' 'GROUP_QUOTA_atlsa = 9' 'GROUP_PRIO_FACTOR_alice = 1'
    check 0
    contains "$output" 'site.conf:1: warning: GROUP_NAMES: belle.mc has no parent, so it is dropped; add belle'
    contains "$output" 'site.conf:1: warning: GROUP_NAMES: no quota for lhcb,'
    contains "$output" 'site.conf:3: warning: GROUP_QUOTA_DYNAMIC_cms: the fractions at the top level add up to 1.25'
    contains "$output" 'site.conf:4: warning: GROUP_QUOTA_atlsa: there is no group atlsa; did you mean atlas?'
    contains "$output" 'there is no group alice; add it to GROUP_NAMES'
}

@test "subgroups under the flat sort are told of the knob that ends it" {
    site 'GROUP_NAMES = a, a.x' 'GROUP_QUOTA_a = 8' 'GROUP_QUOTA_a.x = 8' 'GROUP_SORT_EXPR = GroupQuota'
    check 0
    contains "$output" 'site.conf:4: warning: GROUP_SORT_EXPR: all groups are sorted in one flat list'
    contains "$output" 'GROUP_SORT_METHOD = tree'
    echo 'GROUP_SORT_METHOD = tree' >>site.conf
    check 0
    contains "$output" '0 warnings'
}

@test "the 8-core rule is told to use =!=, and is tried on real slots" {
    site 'START = $(START) && (My.Cpus >= 8 || PartitionableSlot != True) && Kind != "test"'
    check 0
    contains "$output" 'site.conf:1: warning: START: `PartitionableSlot != true` is undefined'
    contains "$output" 'write `PartitionableSlot =!= true`'
    printf 'Name = "static"\nCpus = 1\n\nName = "whole"\nCpus = 4\nPartitionableSlot = true\n' >slots
    check 0 -slots slots
    contains "$output" 'is undefined on 1 of 2 slots, such as static; provide for a missing PartitionableSlot'
    lacks "$output" Kind
    printf 'Kind = "sim"\n\nOwner = "alice"\n' >idle
    check 0 -slots slots -jobs idle
    contains "$output" '`Kind != "test"` is undefined on 2 of 2 slots with some jobs'
}

@test "attributes that split jobs into shapes are found in rules, slots and jobs" {
    site 'STARTD_ATTRS = Lucky' 'Lucky = size(TARGET.GlobalJobId) > 9' 'START = Lucky' \
        'NEGOTIATOR_PRE_JOB_RANK = TARGET.RequestCpus'
    check 0
    contains "$output" "site.conf:3: warning: START: it reads the job's GlobalJobId, which makes every job its own shape"
    printf 'Name = "slot1@a"\nRequirements = Start\nStart = Seed > 0\n' >slots
    for seed in {1..30}; do printf 'Seed = %d\nRequestCpus = 1\n\n' "$seed"; done >idle
    check 0 -slots slots -jobs idle
    contains "$output" "slots: warning: slot1@a reads the job's Seed, which splits 30 jobs into 30 shapes"
    lacks "$output" RequestCpus
}

@test "defrag knobs are dormant where DAEMON_LIST starts no defrag daemon" {
    local rate='DEFRAG_DRAINING_MACHINES_PER_HOUR = 1' listing
    for listing in 'DAEMON_LIST = MASTER, COLLECTOR' 'use ROLE : CentralManager' 'MASTER.DAEMON_LIST = MASTER'; do
        site "$rate" "$listing"
        check 0
        contains "$output" 'site.conf:1: warning: DEFRAG_DRAINING_MACHINES_PER_HOUR: nothing is drained'
    done
    for listing in '' 'DAEMON_LIST = $(DAEMON_LIST) defrag' $'DAEMON_LIST = WIDE\nWIDE = $(DEFRAG)' \
        $'DAEMON_LIST = WIDE\nWIDE = /usr/libexec/condor/condor_defrag'; do
        site "$rate" "$listing"
        check 0
        lacks "$output" 'nothing is drained'
    done
}

@test "each feature that Allot lacks gets a finding" {
    site 'SEC_DEFAULT_AUTHENTICATION_METHODS = KERBEROS, SCITOKENS, MUNGE' \
        'KERBEROS_MAP_FILE = /map' 'DAEMON_LIST = MASTER HAD'
    check 0
    same "$(grep -c '^site.conf:[1-3]: warning: [A-Za-z_]*: unsupported: ' <<<"$output")" 3
    contains "$output" 'refuses KERBEROS, SCITOKENS, MUNGE; add TOKEN, PASSWORD or SSL'
}

@test "an HTCondor pool is told what it loses without HTCONDOR_ENFORCE_MATCHES" {
    site 'HTCONDOR_PROTOCOL = true' 'HTCONDOR_ENFORCE_MATCHES = false'
    check 0
    contains "$output" 'past quotas, ranks and held room'
    site 'HTCONDOR_PROTOCOL = true'
    check 0
    lacks "$output" note
}

@test "the shipped policies have no errors and no unknown names" {
    for policy in "$SOURCE"/etc/policies/*.conf; do
        check 0 -config "$policy"
        lacks "$output" Unknown
    done
}

@test "a mistyped prefix or function, stray underscores and an unlisted transform are found" {
    printf '%s\n' 'NEGOTAITOR.PRIORITY_HALFLIFE = 5' 'MAX_JOB_RETIREMENT_TIME = 5' \
        'JOB_TRANSFORM_a = SET A 1' 'DEFRAG.DEFRAG_INTERVAL = 5' 'RANK = ifthenels(a, b, c)' >site.conf
    run -0 allot config -config site.conf -check
    contains "$output" 'did you mean NEGOTIATOR.PRIORITY_HALFLIFE?'
    contains "$output" 'did you mean MaxJobRetirementTime?'
    contains "$output" 'no effect until JOB_TRANSFORM_NAMES lists it'
    contains "$output" 'there is no function ifthenels()'
    contains "$output" '4 warnings'
}

@test "macros that explode are reported once" {
    { echo 'A0 = x' && for i in $(seq 60); do echo "A$i = \$(A$((i - 1)))\$(A$((i - 1)))"; done; } >site.conf
    run -1 allot config -config site.conf -check
    (($(grep -c 'limit of' <<<"$output") < 10))
}

@test "whatever stops allotd is an error" {
    local line
    allot init pool >/dev/null
    ALLOT_CONFIG=pool/allot.conf
    check 0
    touch file
    while read -r line; do
        printf '%b\n' "$line" >pool/conf.d/site.conf
        run -1 timeout 60 allotd
        check 1
        same "$(grep -c ': error: ' <<<"$output")" 1
    done <<'END'
ALLOW_READ = $(ALLOW_READ) 192.0.2.0/99
DENY_READ_COLLECTOR = +guests
LOCAL_ACCOUNTS = a:
NEGOTIATOR_INTERVAL = soon\nSTARTD.NEGOTIATOR_INTERVAL = 5
TLS_CA_FILE = /no/such
STATE_DIR = file
ALLOTD_LOG = /no/such/log
NETWORK_INTERFACE = 192.0.2.1
HTTP_PORT = 1\nHTTP_ADDRESS = here
HTTP_PORT = 1\nHTTP_TLS_CERT = /no/such
HTCONDOR_SHADOW_POOL = cm:port
HTCONDOR_PROTOCOL = true\nHTCONDOR_SHADOW_POOL = cm
HTCONDOR_PROTOCOL = true\nSEC_DEFAULT_CRYPTO_METHODS = 3DES
HTCONDOR_PROTOCOL = true\nPRIVATE_NETWORK_INTERFACE = none*
END
}

@test "what HTCondor accepts is no error" {
    site 'use ROLE : Execute' 'use EXPERIMENTAL : HAD' 'SEC_DEFAULT_AUTHENTICATION = True' \
        'CERTIFICATE_MAPFILE = /no/such' 'SEC_DEFAULT_CRYPTO_METHODS = AES' 'ALLOW_READ = +staff' \
        'NETWORK_INTERFACE = 192.0.2.1' 'NUM_SLOTS_TYPE_1 = 1' 'SLOT_TYPE_1 = memory=4G gpus=1:Capability > 7'
    check 0
    contains "$output" 'site.conf:4: warning: CERTIFICATE_MAPFILE: there is no /no/such'
    contains "$output" 'site.conf:6: warning: ALLOW_READ: unsupported: allotd admits nobody by a netgroup'
    contains "$output" 'condor_startd may take it'
    site 'use FEATURE : GPUs' 'NUM_SLOTS_TYPE_1 = 1' 'SLOT_TYPE_1 = cpus=100%,gpus=100%' 'TLS_NODE_CERT = x'
    check 0
    lacks "$output" 'warning:'
    echo 'SLOT_TYPE_1 = memory=4G' >>site.conf
    check 1
}

@test "what would keep a pool's daemons out is a warning" {
    site 'use ROLE : CentralManager' 'ALLOW_DAEMON = 192.0.2.*' 'SEC_ENABLE_RESUME_SERVER_RESPONSE = false'
    check 0
    contains "$output" 'site.conf:2: warning: ALLOW_DAEMON: HTCondor admits its hosts without authentication'
    contains "$output" 'site.conf:3: warning: SEC_ENABLE_RESUME_SERVER_RESPONSE: allotd refuses'
    site 'use SECURITY : HOST_BASED'
    check 0
    contains "$output" 'warning: LEGACY_ALLOW_SEMANTICS: host-based security'
    site 'SEC_DEFAULT_AUTHENTICATION_METHODS = PASSWORD' 'ALLOW_DAEMON = condor_pool@site'
    check 0
    contains "$output" 'they are condor@password'
    echo 'ALLOW_DAEMON = condor_pool@*/192.0.2.*' >>site.conf
    check 0
    contains "$output" '0 warnings'
}

@test "a token issuer that has changed in the move to Allot's config is a warning" {
    allot init pool >/dev/null
    ALLOT_CONFIG=pool/allot.conf
    echo 'TRUST_DOMAIN = $(COLLECTOR_HOST)' >pool/conf.d/site.conf
    check 0
    contains "$output" 'warning: TRUST_DOMAIN: it follows COLLECTOR_HOST'
    mkdir pool/tokens.d
    (umask 077 && printf '%s.%s.%s' "$(printf '{}' | base64)" "$(printf '{"iss":"cm"}' | base64)" \
        "$(head -c 32 /dev/zero | base64)" >pool/tokens.d/pool)
    echo 'TRUST_DOMAIN = cm.site' >pool/conf.d/site.conf
    check 0
    contains "$output" 'tokens were issued by cm;'
    echo 'TRUST_DOMAIN = cm' >pool/conf.d/site.conf
    check 0
    contains "$output" '0 warnings'
}

@test "a knob that Allot's work depends on is not filed as another daemon's" {
    standings() { allot config -check -json | jq -r '[.knobs[].standing] | join(" ")'; }
    site 'DAEMON_LIST = MASTER HAD' 'CLAIM_WORKLIFE = 60' 'IGNORE_INVALIDATE = true' 'HAD_LIST = cm' 'SPOOL = /s'
    same "$(standings)" 'honoured relied-on unsupported unsupported other-daemon'
    printf '%s\n' 'ALLOTD_ROLE = negotiator' 'COLLECTOR_HOST = cm' >>site.conf
    same "$(standings)" 'honoured relied-on other-daemon other-daemon honoured honoured honoured'
    check 0
    lacks "$output" 'does not fail over'
}
