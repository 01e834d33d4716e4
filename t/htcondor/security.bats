#!/usr/bin/env bats
# Pools whose daemons start without a token, with HTCondor's own schedd and startd.
load ../lib/common
load ../lib/pool
load ../lib/htcondor

setup() { needs_htcondor_daemons; }
teardown() { htcondor_stop; }

# As between machines, where FS fails. Without capabilities, allotd must authenticate its calls.
APART=('SEC_ENABLE_MATCH_PASSWORD_AUTHENTICATION = false' 'SEC_ENABLE_REMOTE_ADMINISTRATION = false')

runs_a_job_and_drains() {
    allotd_start
    CREDENTIAL=holding_nothing htcondor_start 1 "${APART[@]}" "$@"
    submit_sleepers 1
    eventually prints 1 count_running
    allot drain wn1.pool.test
    eventually prints true of_machine Draining
}

@test "a pool with a password runs jobs, and another password is refused" {
    local password=$BATS_TEST_TMPDIR/password
    (umask 077 && printf 'Tr0ub4dor\0 and padding' >"$password" && echo other >"$password.2")
    SECURITY="SEC_DEFAULT_AUTHENTICATION = REQUIRED
        SEC_DEFAULT_AUTHENTICATION_METHODS = PASSWORD
        SEC_WRITE_AUTHENTICATION_METHODS = FS, PASSWORD
        SEC_READ_AUTHENTICATION = OPTIONAL
        SEC_PASSWORD_FILE = $password
        $(printf 'ALLOW_%s = condor_pool@*/127.0.0.1\n' DAEMON NEGOTIATOR ADMINISTRATOR)
        ALLOW_READ = *" htcondor_init
    htcondor_config 'SEC_CLIENT_AUTHENTICATION_METHODS = PASSWORD'
    runs_a_job_and_drains 'SEC_READ_AUTHENTICATION_METHODS = FS, PASSWORD'
    same "$(of_machine AuthenticationMethod)" PASSWORD
    lacks "$(cat "$POOL/allotd.log")" host-based

    _CONDOR_SEC_PASSWORD_FILE=$password.2 run ! condor_userprio -setfactor ann@pool.test 2
    eventually has_logged allotd 'PASSWORD: it has another pool password'
    condor_userprio -setfactor ann@pool.test 2
}

@test "a host-based pool runs jobs, with a warning, and another host is refused" {
    SECURITY='use SECURITY : HOST_BASED
        SEC_DEFAULT_AUTHENTICATION_METHODS = KERBEROS, SSL
        SEC_WRITE_AUTHENTICATION_METHODS = FS
        ALLOW_DAEMON = 127.0.0.1' htcondor_init
    runs_a_job_and_drains
    same "$(of_machine AuthenticatedIdentity)" unauthenticated@unmapped
    has_logged allotd 'warning: .*host-based security.*ADVERTISE_STARTD'

    condor_userprio -setfactor ann@pool.test 2
    pool_config 'ALLOW_ADMINISTRATOR = 192.0.2.0/24 *@admin'
    allot reconfig
    run ! condor_userprio -setfactor ann@pool.test 3
}

@test "a startd with no credentials asks for a token, and joins when a rule approves it" {
    htcondor_init
    allotd_start
    mkdir -m 700 "$CONDOR/own"
    CREDENTIAL=holding_nothing startd_spawn wn1 1 'SEC_CLIENT_AUTHENTICATION_METHODS = IDTOKENS, SSL' \
        SEC_TOKEN{,_SYSTEM}"_DIRECTORY = $CONDOR/own" "AUTH_SSL_CLIENT_CAFILE = $POOL/trust_domain_ca.pem" \
        'SSL_SKIP_HOST_CHECK = true'
    is_waiting() { condor_token_request_list | grep ADVERTISE_STARTD; }
    eventually is_waiting
    condor_token_request_auto_approve -netblock 127.0.0.0/8 -lifetime 600
    await_daemons 1 0
    same "$(of_machine AuthenticatedIdentity AuthenticationMethod)" 'condor@pool.test TOKEN'
}
