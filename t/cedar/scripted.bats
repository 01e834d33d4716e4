#!/usr/bin/env bats
# allotd against the scripted daemons and clients of scenes.py, which need no HTCondor.
load ../lib/common
load ../lib/pool
load scripted

play() {
    timeout 200 python3 -B "$BATS_TEST_DIRNAME/scenes.py" "$1"
}

@test "a wrong key, and a token that is expired, revoked, too narrow or another's, are refused" {
    serve 'SEC_TOKEN_REVOCATION_EXPR = jti == "stolen"'
    play bad_tokens
}

@test "before 23.9 the pool's password proves condor_pool, until it is changed" {
    serve 'SEC_DAEMON_AUTHENTICATION_METHODS = PASSWORD' "SEC_PASSWORD_FILE = $POOL_KEY" 'UID_DOMAIN = pool.test'
    play old_password
}

@test "the session of a revoked token fetches no other" {
    serve
    play fetch_after_revocation
}

@test "each command on a kept connection is judged, and a bad ad spoils no other" {
    serve 'COLLECTOR_REQUIREMENTS = Cpus =!= 0' 'TCP_FORWARDING_HOST = 127.0.0.2'
    play rights_on_a_kept_connection
}

@test "a session outlasts its token, and condor_pool is condor" {
    serve 'ALLOW_DAEMON = condor@cm'
    play short_lived_token
}

@test "submitters that differ in case, and Grid ads of two owners, are kept apart" {
    serve
    play keys
}

@test "an attribute that does not parse is error, and the rest of its ad counts" {
    serve
    play unparsed_attributes
}

@test "an ad with a huge expression is stored, and what follows it comes after it" {
    serve
    play huge_expressions
}

@test "a ledger of many accounts is listed whole" {
    serve
    play many_accounts
}

@test "a submitter's many slots are listed whole" {
    serve
    play many_claims
}

@test "an update keeps nothing of the ad that it replaces" {
    serve
    play later_updates
}

@test "a schedd that is slow to read gets each match once" {
    serve
    play slow_reader
}

@test "a startd that goes to sleep leaves an offline ad" {
    serve "COLLECTOR_PERSISTENT_AD_LOG = $BATS_TEST_TMPDIR/log" 'OFFLINE_EXPIRE_ADS_AFTER = 5000'
    play going_to_sleep
}

@test "schedds are not asked for the attributes that the site removes" {
    serve
    play removed_attributes
}

@test "a submitter with SkipMatchmaking waits, and is told so" {
    serve
    play skipped_submitter
}

@test "a replayed packet or connection changes nothing" {
    serve
    play replays
}

@test "a session's id is of no use without its key" {
    serve
    play resumption_without_the_key
}

@test "sessions survive a kill, but not a new signing key" {
    serve
    play sessions_begin
    allotd_kill
    allotd_start
    play sessions_go_on
}

@test "a table of sessions of version 1 is taken up" {
    serve
    allotd_stop
    rm "$POOL"/state/sessions.db*
    sqlite3 "$POOL/state/sessions.db" <"$BATS_TEST_DIRNAME/sessions-v1.sql"
    allotd_start
    play session_of_version_1
}

@test "lengths and waits before authentication are bounded" {
    serve 'NEGOTIATOR_TIMEOUT = 2' SEC_READ_{ENCRYPTION,INTEGRITY}' = OPTIONAL'
    play bounds
}

@test "strangers who never finish their handshakes lock nobody out" {
    serve
    allotd_stop
    allotd_start prlimit --nofile=256
    play crowd
}

@test "each level takes its own methods of authentication" {
    serve 'SEC_PASSWORD_DIRECTORY = /no/such' "SEC_PASSWORD_FILE = $POOL_KEY" \
        "SEC_TOKEN_POOL_SIGNING_KEY_FILE = \$(SEC_PASSWORD_FILE)"
    play methods
}

@test "allot why tells the jobs of two schedds apart" {
    serve
    play two_schedds
}

@test "a schedd that hangs up on a stale submitter still has its others served" {
    serve
    play stale_submitter
}

@test "a fence counts the jobs that a match has started, whatever else ends" {
    serve
    play fence
}

@test "the jobs of a slow chain of leftovers are not matched twice" {
    serve
    play slow_chain
}

@test "a schedd that passes a fence is named, and charged" {
    serve
    play disobedient_schedd
}

@test "private attributes go only to those with the right" {
    serve
    play secrets
}

@test "claim id lists give quotas exactly, while another schedd hangs" {
    serve 'GROUP_NAMES = atlas, cms' 'GROUP_QUOTA_atlas = 3' 'GROUP_QUOTA_cms = 1' \
        'NEGOTIATOR_MATCH_EXPRS = Site' 'Site = "north"' 'NEGOTIATOR_TIMEOUT = 600'
    play claim_id_lists
}

@test "a pool without slots rejects jobs, so that they flock at once" {
    serve
    play pool_without_slots
}

@test "a dedicated scheduler that has enough is sent no more" {
    serve
    play dedicated_scheduler
}

@test "a slot with one claim id waits for the schedd's packing" {
    serve 'HTCONDOR_FETCH_INTERVAL = 3600' 'NEGOTIATOR_PRE_JOB_RANK = -Cpus'
    play packing
}

@test "a preemption carries the claim ids of the dynamic slots" {
    serve 'ALLOW_PSLOT_PREEMPTION = true' 'NEGOTIATOR_CONSIDER_PREEMPTION = true' \
        'PREEMPTION_REQUIREMENTS = true'
    play preemption
}

@test "a schedd's jobs match no slot of an Allot node, and are matched from its last list" {
    serve 'HTCONDOR_FETCH_INTERVAL = 3600' 'ALLOW_ADVERTISE_STARTD = condor@cm *@admin'
    play other_protocols
}

@test "a node and a startd on one machine are told apart by their protocols, whatever they say" {
    serve 'ALLOW_DAEMON = condor@cm *@node'
    NODE_CERT=$(dirname "$(config_of node wn1)")/cert.pem play node_beside_a_startd
}

@test "allot drain calls a startd with its capability" {
    serve
    play draining
}

@test "ads are forwarded to a view collector, and never in a loop" {
    mkdir "$BATS_TEST_TMPDIR/view"
    POOL_PARENT=$BATS_TEST_TMPDIR/view serve
    export VIEW=$POOL VIEW_PORT=$POOL_PORT
    serve
    play forwarding
}

@test "shadow mode only reads, follows the pool, and charges nobody for its matches" {
    serve 'HTCONDOR_SHADOW_INTERVAL = 1'
    run -1 allot shadow
    contains "$output" 'not in shadow mode'
    play shadow_mode
    pool_config 'HTCONDOR_PROTOCOL = true'
    run -1 allot reconfig
    contains "$output" 'HTCONDOR_PROTOCOL must be false'
}
