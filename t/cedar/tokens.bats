#!/usr/bin/env bats
# HTCondor's tools ask allotd for tokens.
load ../lib/common
load ../lib/pool
load ../lib/htcondor

setup() {
    needs_htcondor_tools
    htcondor_init 'HOST_ALIAS = localhost'
    htcondor_config 'SEC_CLIENT_AUTHENTICATION_METHODS = IDTOKENS, SSL' "COLLECTOR_HOST = localhost:$POOL_PORT" \
        "AUTH_SSL_CLIENT_CAFILE = $POOL/trust_domain_ca.pem" "SEC_KNOWN_HOSTS = $CONDOR/known_hosts"
}

teardown() { htcondor_stop; }

# The subject, scope and lifetime of the token on standard input.
claims() {
    python -c 'import base64, json, sys
claims = json.loads(base64.urlsafe_b64decode(sys.stdin.read().split(".")[-2] + "=="))
life = claims["exp"] - claims["iat"] if "exp" in claims else "for ever"
print(claims["sub"], claims.get("scope", "everything"), life)'
}

# asks NAME OPTION...: leaves a tool with no credentials waiting, and sets ID.
asks() {
    without_token pool_spawn "$1" stdbuf -oL condor_token_request "${@:2}"
    eventually has_logged "$1" 'approve request [0-9]{7}'
    ID=$(grep -oE '[0-9]{7}' "$POOL/$1.log")
}

# approves ID [WRAPPER]...
approves() {
    echo yes | "${@:2}" condor_token_request_approve -reqid "$1"
}

# token_of NAME
token_of() {
    eventually has_logged "$1" '^eyJ'
    grep ^eyJ "$POOL/$1.log"
}

reconfigure() {
    pool_config "$@"
    allot reconfig
}

@test "a request waits for an administrator or its subject, within the site's limits" {
    pool_config 'SEC_TOKEN_REQUEST_LIMITS = READ, WRITE, ADVERTISE_STARTD' 'SEC_ISSUED_TOKEN_EXPIRATION = 900'
    allotd_start
    asks ann -identity ann@pool.test -authz WRITE -authz ADMINISTRATOR
    local anns=$ID
    asks bob -identity bob@pool.test -lifetime 600
    contains "$(condor_token_request_list)" ann@pool.test
    lacks "$(with_token '-identity bob@pool.test' condor_token_request_list)" ann@pool.test
    run ! without_token condor_token_request_list
    run ! approves "$anns" with_token '-identity bob@pool.test'
    run ! approves "$ID" with_token '-identity bob@pool.test -authz READ'
    run ! approves "$ID" with_token '-identity bob@pool.test -lifetime 300'
    approves "$ID" with_token '-identity bob@pool.test'
    approves "$anns"
    same "$(token_of ann | claims)" 'ann@pool.test condor:/WRITE 900'
    same "$(token_of bob | claims)" 'bob@pool.test condor:/READ condor:/WRITE condor:/ADVERTISE_STARTD 600'
    (umask 077 && mkdir "$CONDOR/anns" && token_of ann >"$CONDOR/anns/token")
    contains "$(TOKENS=$CONDOR/anns without_token condor_ping -type collector WRITE)" 'as ann@pool.test'

    run ! without_token condor_token_request -identity ann@pool.test -authz DAEMON
    contains "$output" SEC_TOKEN_REQUEST_LIMITS
    reconfigure 'SEC_ENABLE_TOKEN_REQUEST = false'
    run ! without_token condor_token_request -identity ann@pool.test
    contains "$output" 'SEC_ENABLE_TOKEN_REQUEST is false'
}

@test "a rule approves only daemons' requests to advertise, from its network" {
    pool_config 'SEC_TOKEN_REQUEST_LIFETIME = 0' 'TOKEN_REQUEST_AUTO_APPROVE_MAX_LIFETIME = 500'
    allotd_start
    run ! with_token '-identity bob@pool.test' condor_token_request_auto_approve -netblock 127.0.0.0/8 -lifetime 600
    condor_token_request_auto_approve -netblock 192.0.2.0/24 -lifetime 600
    has_logged allotd '192.0.2.0/24 for 500 s'
    asks far -identity condor@pool.test -authz ADVERTISE_STARTD
    condor_token_request_auto_approve -netblock 127.0.0.0/8 -lifetime 600
    asks user -identity ann@pool.test -authz ADVERTISE_STARTD
    asks wide -identity condor@pool.test -authz ADVERTISE_STARTD -authz DAEMON
    asks unlimited -identity condor@pool.test
    same "$(without_token condor_token_request -identity condor@pool.test -authz ADVERTISE_STARTD | claims)" \
        'condor@pool.test condor:/ADVERTISE_STARTD for ever'
    for name in far user wide unlimited; do
        eventually has_logged "$name" 'unknown, or has expired'
    done
    same "$(logged allotd 'issued a token')" 1
}

@test "a fetched token has no more than the one that was shown" {
    fetch() { with_token "-identity ann@pool.test $1" condor_token_fetch -type collector "${@:2}"; }
    cp -p "$CONDOR"/keys/{POOL,spare}
    allotd_start
    same "$(fetch '' -lifetime 50 | claims)" 'ann@pool.test everything 50'
    [[ $(fetch '-authz READ -lifetime 100' | claims) =~ ^ann@pool.test\ condor:/READ\ (100|[0-9]{2})$ ]]
    run ! fetch '-authz READ' -authz WRITE
    run ! fetch '' -key spare
    run ! without_token condor_token_fetch -type collector
    reconfigure 'SEC_TOKEN_FETCH_ALLOWED_SIGNING_KEYS = sp*' 'SEC_TOKEN_ISSUER_KEY = lost'
    fetch '' -key spare
    run ! fetch ''
    contains "$output" 'no signing key named "lost"'
    reconfigure 'SEC_USE_TOKENS_DATABASE = true'
    run ! fetch '' -key spare
    reconfigure 'SEC_ENABLE_TOKEN_FETCH = false'
    run ! fetch ''
    contains "$output" 'SEC_ENABLE_TOKEN_FETCH is false'
}

@test "the host certificate is made once, where the knobs say, and lets a tool without a token read" {
    local pki=$POOL/pki made
    pool_config 'COLLECTOR_BOOTSTRAP_SSL_CERTIFICATE = false' "TRUST_DOMAIN_CAFILE = $pki/ca" \
        "TRUST_DOMAIN_CAKEY = $pki/ca.key" "AUTH_SSL_AUTOGENERATE_CERTFILE = $pki/host" \
        "AUTH_SSL_AUTOGENERATE_KEYFILE = $pki/host.key"
    htcondor_config 'SEC_CLIENT_AUTHENTICATION = REQUIRED' 'AUTH_SSL_CLIENT_CAFILE =' \
        'BOOTSTRAP_SSL_SERVER_TRUST = true'
    allotd_start
    run ! without_token condor_status -negotiator
    reconfigure 'COLLECTOR_BOOTSTRAP_SSL_CERTIFICATE = true'
    prints 1 without_token count_ads -negotiator
    contains "$(cat "$CONDOR/known_hosts")" 'localhost SSL'
    same "$(stat -c %a "$pki"/{ca,host}.key | xargs)" '600 600'
    made=$(cat "$pki"/ca*)
    rm "$pki/host"
    allot reconfig
    same "$(cat "$pki"/ca*)" "$made"
    openssl verify -CAfile "$pki/ca" -verify_hostname localhost "$pki/host"
    prints 1 without_token count_ads -negotiator
}
