#!/usr/bin/env bats
# The same knobs and the same client, before allotd and before condor_collector.
# shellcheck disable=SC2016 # $(NAME) is the config's
load ../lib/common
load ../lib/pool
load ../lib/htcondor

LEVELS=(READ WRITE ADMINISTRATOR DAEMON ADVERTISE_STARTD ADVERTISE_SCHEDD)
STOCK_PORT=9700

setup() {
    needs_htcondor_daemons
    # The templates differ between releases.
    SECURITY='SEC_DEFAULT_AUTHENTICATION = REQUIRED
        SEC_READ_AUTHENTICATION = OPTIONAL
        SEC_CLIENT_AUTHENTICATION = OPTIONAL
        ALLOW_READ = *
        ALLOW_DAEMON = condor@*' htcondor_init
    SITE=$POOL/conf.d/60-site.conf
    touch "$SITE"
    allotd_start
    { cat "$CONDOR_CONFIG" && printf '%s\n' 'USE_SHARED_PORT = false' "LOCK = $CONDOR/log" \
        'SEC_USE_FAMILY_SESSION = false' "COLLECTOR_HOST = 127.0.0.1:$STOCK_PORT" \
        AUTH_SSL_SERVER_{"CERTFILE = $POOL/hostcert.pem","KEYFILE = $POOL/hostkey.pem"} \
        'COLLECTOR_BOOTSTRAP_SSL_CERTIFICATE = false' "include : $SITE"; } >"$CONDOR/collector"
    htcondor_config "AUTH_SSL_CLIENT_CAFILE = $POOL/trust_domain_ca.pem" 'SSL_SKIP_HOST_CHECK = true' \
        "SEC_KNOWN_HOSTS = $CONDOR/known_hosts"
}

teardown() { htcondor_stop; }

# under CONFIG_LINE...: puts these lines, and no earlier ones, in force for both.
under() {
    printf '%s\n' "$@" >"$SITE"
    allot reconfig
    [ ! -e "$POOL/pids/collector" ] || pool_end collector QUIT
    rm -f "$CONDOR/log/.collector_address"
    CONDOR_CONFIG=$CONDOR/collector pool_spawn collector condor_collector -f -p "$STOCK_PORT"
    eventually test -e "$CONDOR/log/.collector_address"
}

# levels PORT [WRAPPER]...
levels() {
    "${@:2}" condor_ping -address "<127.0.0.1:$1>" -table "${LEVELS[@]}" | awk '/ALLOW/ { print $1 }' | xargs
}

# both_give LEVELS [WRAPPER]...
both_give() {
    same "condor_collector: $(levels "$STOCK_PORT" "${@:2}")" "condor_collector: $1"
    same "allotd: $(levels "$POOL_PORT" "${@:2}")" "allotd: $1"
}

@test "ALLOW and DENY give what they give in HTCondor" {
    under 'ALLOW_DAEMON = *' 'ALLOW_ADVERTISE_SCHEDD_COLLECTOR = ap1@pool.test' \
        'NEGOTIATOR.ALLOW_ADVERTISE_STARTD = *' 'COLLECTOR.DENY_ADVERTISE_STARTD = bob@*' \
        'DENY_DEFAULT = eve@*.test' 'ALLOW_ADMINISTRATOR = *@admin *@*.test +staff 127.0.0.1:9618'
    both_give 'READ WRITE DAEMON' with_token '-identity bob@pool.test'
    _CONDOR_SEC_CLIENT_AUTHENTICATION=REQUIRED both_give ADVERTISE_STARTD with_token '-identity eve@a.test.org'

    under 'use SECURITY : HOST_BASED' 'SEC_DEFAULT_AUTHENTICATION =' \
        'ALLOW_ADMINISTRATOR = *@admin' 'ALLOW_WRITE = 127.0.0.*' 'ALLOW_DAEMON =' \
        'SEC_ADVERTISE_SCHEDD_AUTHENTICATION = REQUIRED'
    both_give 'READ WRITE DAEMON ADVERTISE_STARTD' without_token
}

@test "tokens are refused as in HTCondor" {
    local daemon='-identity condor@pool.test' made=$EPOCHSECONDS
    under 'SEC_READ_AUTHENTICATION = REQUIRED' 'SEC_TOKEN_BLACKLIST_EXPR = exp < 5'
    both_give '' with_token "$daemon"
    both_give 'READ WRITE DAEMON' with_token "$daemon -lifetime 900 -authz DAEMON"

    under 'SEC_TOKEN_MAX_AGE = 1'
    is_old() { ((EPOCHSECONDS > made + 1)); }
    eventually is_old
    both_give READ without_token env "_CONDOR_SEC_TOKEN_DIRECTORY=$CONDOR/tokens"
}

@test "certificates are mapped and refused as in HTCondor" {
    local name site=('SEC_READ_AUTHENTICATION = REQUIRED' "AUTH_SSL_SERVER_CAFILE = /no/such,$POOL/clients.crt"
        "CERTIFICATE_MAPFILE = $POOL/map")
    for name in wn1 stranger; do
        openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj "/O=Lab/CN=$name" \
            -keyout "$POOL/$name.key" -out "$POOL/$name.crt" 2>/dev/null
    done
    cat "$POOL"/{wn1,stranger}.crt >"$POOL/clients.crt"
    echo '@include hosts' >"$POOL/map"
    printf '%s\n' 'SSL /O=Lab/CN=wn[0-9] condor' '* .* root' >"$POOL/hosts"
    htcondor_config 'SEC_CLIENT_AUTHENTICATION_METHODS = SSL'
    showing() {
        _CONDOR_AUTH_SSL_CLIENT_CERTFILE=$POOL/$1.crt _CONDOR_AUTH_SSL_CLIENT_KEYFILE=$POOL/$1.key "${@:2}"
    }
    LEVELS=(READ DAEMON)
    under "${site[@]}" 'AUTH_SSL_REQUIRE_CLIENT_CERTIFICATE = true'
    both_give 'READ DAEMON' showing wn1
    both_give READ showing stranger
    both_give ''

    mkdir "$POOL/hashed" && cp "$POOL"/{wn1,stranger}.crt "$POOL/hashed" && openssl rehash "$POOL/hashed"
    under "${site[@]}" 'AUTH_SSL_REQUIRE_CLIENT_MAPPING = true' 'SEC_DAEMON_AUTHENTICATION_METHODS = SSL, TOKEN' \
        'AUTH_SSL_SERVER_CAFILE = /no/such' "AUTH_SSL_SERVER_CADIR = $POOL/hashed"
    has_logged allotd 'AUTH_SSL_SERVER_CAFILE: none of these files can be read'
    both_give 'READ DAEMON' showing wn1
    both_give '' showing stranger
    _CONDOR_SEC_CLIENT_AUTHENTICATION_METHODS=SSL,TOKEN both_give 'READ DAEMON' showing stranger

    echo 'AUTH_SSL_CIPHERLIST = ROT13' >"$SITE"
    run -1 allot reconfig
    contains "$output" 'AUTH_SSL_CIPHERLIST: ROT13: no cipher match'
}

@test "as negotiator alone, allotd reaches the collector by a password, by FS or by its address" {
    local way
    published() { _CONDOR_COLLECTOR_HOST=127.0.0.1:$STOCK_PORT count_ads -negotiator; }
    for way in 'REQUIRED PASSWORD' 'REQUIRED FS' 'OPTIONAL KERBEROS'; do
        under 'ALLOW_NEGOTIATOR = 127.0.0.1' 'ALLOW_DAEMON = 127.0.0.1' 'ALLOW_ADMINISTRATOR = *@admin' \
            "SEC_DEFAULT_AUTHENTICATION = ${way% *}" SEC_{DEFAULT,CLIENT}"_AUTHENTICATION_METHODS = ${way#* }"
        prints 0 published
        _CONDOR_ALLOTD_ROLE=negotiator pool_spawn negotiator allotd -config "$CONDOR/collector"
        eventually prints 1 published
        pool_end negotiator TERM
    done
}
