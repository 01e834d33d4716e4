#!/usr/bin/env bats
# allot init, allot cert, and whom allotd believes.
load helpers

@test "init writes a pool whose keys are private, and never overwrites" {
    pool_init
    same "$(cd "$POOL" && stat -c '%a %n' ca ca/ca-key.pem tls/{admin,manager,node}.pem | xargs)" \
        '700 ca 600 ca/ca-key.pem 600 tls/admin.pem 600 tls/manager.pem 600 tls/node.pem'
    same "$(allot config NEGOTIATOR_HOLD_ROOM)" true
    before=$(cat "$POOL"/allot.conf "$POOL"/tls/*)
    run -1 allot init "$POOL"
    contains "$output" 'exists already'
    same "$(cat "$POOL"/allot.conf "$POOL"/tls/*)" "$before"
    run -2 allot init
    run -2 allot init -host 'a b' "$POOL/other"
}

@test "init stays on loopback unless it is given hosts" {
    pool_init
    same "$(allot config NETWORK_INTERFACE)" '127.0.0.1 ::1'
    allot init "$POOL/site" -host cm.test -host 2001:db8::2 -port 9000
    export ALLOT_CONFIG=$POOL/site/allot.conf
    same "$(allot config NETWORK_INTERFACE)" '*'
    same "$(allot config COLLECTOR_HOST)" 'cm.test:9000 [2001:db8::2]:9000'
}

@test "an issued directory works after it is moved, and is not issued twice" {
    pool_start
    config=$(allot cert issue user alice)
    run -1 allot cert issue user alice
    contains "$output" 'allot cert renew'
    mv "${config%/*}" "$POOL/elsewhere"
    allot status -config "$POOL/elsewhere/allot.conf"
    run -2 allot cert issue user ../alice
    run -2 allot cert issue king alice
}

@test "no certificate, another CA's and an old TLS are each told why" {
    pool_start
    contains "$("$STRANGER" none call ping)" 'CERTIFICATE_REQUIRED'
    contains "$(stranger user alice old_tls)" 'PROTOCOL_VERSION'
    allot init "$POOL/other"
    _CONDOR_TLS_CLIENT_CERT=$POOL/other/tls/admin.pem run -1 allot status
    contains "$output" 'it refused our certificate, which is from another CA'
    _CONDOR_TLS_CA_FILE=$POOL/other/tls/ca.pem run -1 allot status
    contains "$output" 'its certificate is from another CA'
    _CONDOR_TLS_CLIENT_CERT=$POOL/tls/manager.pem run -1 allot status
    contains "$output" 'unfit for this use'
    eventually has_logged allotd 'refused a connection from 127.0.0.1: it showed no certificate'
}

@test "a client believes only a manager's certificate for the host that it dialled" {
    pool_start 'NETWORK_INTERFACE = 127.0.0.1 127.0.0.2'
    run -1 allot status -pool "127.0.0.2:$POOL_PORT"
    contains "$output" 'IP address mismatch'
    allot cert renew manager "$(allot cert list | awk '$1 == "manager" { print $2 }')" -host 127.0.0.2
    allot status -pool "127.0.0.2:$POOL_PORT"
    allot status
    cp "$(certificate_of node 127.0.0.1)" "$POOL/tls/manager.pem"
    run -1 allot status
    contains "$output" 'its certificate is bad'
}

@test "revoking drops an open connection with no restart, and renewing lets its holder back" {
    pool_start
    pool_spawn wn1 "$STRANGER" "$(certificate_of node wn1)" mute_node "$(slot wn1 wn1)"
    eventually has_logged wn1 advertised
    allot cert revoke node wn1
    eventually has_logged wn1 'goodbye: the certificate has been revoked'
    run -1 as node wn1 env "_CONDOR_TLS_CLIENT_CERT=$(certificate_of node wn1)" allot status
    contains "$output" 'has been revoked'
    run -1 allot cert revoke node wn1
    allot cert renew node wn1
    contains "$(stranger node wn1 call ping)" reply
    same "$(allot cert list | awk '$2 == "wn1" { print $5 }' | xargs)" 'revoked valid'
    contains "$(allot cert list -json)" '"revoked"'
}

@test "one of a holder's certificates can be revoked alone" {
    pool_start
    cp "$(certificate_of user alice)" "$POOL/old.pem"
    allot cert renew user alice
    allot cert revoke user alice -serial "$(allot cert list | awk '$2 == "alice" { print $3; exit }')"
    contains "$("$STRANGER" "$POOL/old.pem" call ping)" revoked
    as user alice allot status
}

@test "certificates warn before they expire, and are refused after" {
    pool_start
    allot cert issue user soon -days 29
    run -0 as user soon allot status
    contains "$output" 'warning: the certificate in'
    _CONDOR_TLS_EXPIRY_WARNING=3600 run -0 as user soon allot status
    lacks "$output" warning
    contains "$(allot cert list)" expiring
    allot cert issue node wn1 -days 29
    stranger node wn1 call ping
    has_logged allotd 'node wn1: the certificate that it shows expires on'
    allot cert issue user late -days 0
    run -1 as user late allot status
    contains "$output" 'our certificate, which has expired'
}

@test "a damaged certificate file is named, and the old one stays in use" {
    pool_start
    echo damaged >"$POOL/tls/manager.pem"
    allot status
    has_logged allotd 'keeping the old certificates: .*/manager.pem holds no PEM certificate'
    allotd_stop
    run -1 allotd
    contains "$output" 'manager.pem holds no PEM certificate'
}

# site_certificate NAME [OPTION]...: from the site's CA, with its key in a file of its own.
site_certificate() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj "/O=Site/CN=$1" \
        -days 99 -keyout "$POOL/$1.key" -out "$POOL/$1.crt" "${@:2}" 2>/dev/null
}

@test "a site's own CA serves, with roles given by name" {
    needs 'the openssl command' openssl version
    pool_init
    site_certificate ca
    signed=(-CA "$POOL/ca.crt" -CAkey "$POOL/ca.key")
    site_certificate cm "${signed[@]}" -addext subjectAltName=IP:127.0.0.1
    for name in boss alice wn1 passerby; do site_certificate $name "${signed[@]}"; done
    pool_config "TLS_CA_FILE = $POOL/ca.crt" 'TLS_CRL_FILE =' \
        "TLS_MANAGER_CERT = $POOL/cm.crt" "TLS_MANAGER_KEY = $POOL/cm.key" \
        "TLS_NODE_CERT = $POOL/wn1.crt" "TLS_NODE_KEY = $POOL/wn1.key" \
        "TLS_CLIENT_CERT = $POOL/\$ENV(WHO).crt" "TLS_CLIENT_KEY = $POOL/\$ENV(WHO).key" \
        'TLS_ADMIN_NAMES = boss' 'TLS_NODE_NAMES = wn*' 'TLS_USER_NAMES = alice boss'
    export WHO=boss
    allotd_start
    allot reconfig
    pool_spawn node allot-node
    eventually prints slot1@wn1 slot_names
    WHO=alice run -1 allot reconfig
    contains "$output" 'alice@user lacks'
    WHO=passerby run -1 allot status
    contains "$output" 'states no role'
}

@test "a pool may live in a directory with spaces and accents" {
    POOL_PARENT="$BATS_TEST_TMPDIR/Göttingen, site 2" pool_start 'CLASSAD_LIFETIME = 7'
    same "$(as user alice allot config -negotiator CLASSAD_LIFETIME)" 7
}
