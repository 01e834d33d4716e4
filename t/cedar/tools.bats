#!/usr/bin/env bats
# HTCondor's own tools and Python bindings, with allotd as their central manager.
load ../lib/common
load ../lib/pool
load ../lib/htcondor

setup() {
    needs_htcondor_tools
    htcondor_init 'GROUP_NAMES = atlas, atlas.prod' 'GROUP_QUOTA_atlas = 8'
    cat >"$POOL/slots" <<'END'
MyType = "Machine"
Name = "slot1@wn1"
Machine = "wn1"
MyAddress = "<127.0.0.1:9>"
Cpus = 8
Memory = 2048 * Cpus
State = "Unclaimed"
Activity = "Idle"
Path = "C:\temp\"
_condor_PrivRemoteAdminCapability = "hush"

MyType = "Machine"
Name = "slot1@wn2"
Machine = "wn2"
MyAddress = "<127.0.0.1:9>"
Cpus = 2
Memory = 1024
State = "Claimed"
Activity = "Busy"
RemoteUser = "ann@pool.test"
END
}

teardown() { htcondor_stop; }

# advertise COMMAND FILE
advertise() {
    python -c 'import sys, classad2, htcondor2
htcondor2.Collector().advertise(list(classad2.parseAds(open(sys.argv[2]))), sys.argv[1])' "$@"
}

# advertise_slots [WRAPPER]...
advertise_slots() {
    "$@" advertise UPDATE_STARTD_AD "$POOL/slots"
}

@test "condor_status sees updates and invalidations, and no secret" {
    allotd_start
    advertise_slots
    eventually prints 2 count_ads
    same "$(without_token condor_status -af Name Memory -constraint 'Cpus > 4')" 'slot1@wn1 16384'
    same "$(condor_status slot1@wn1 -af Path AuthenticatedIdentity)" 'C:\temp\ condor@127.0.0.1'
    contains "$(without_token condor_status)" slot1@wn2
    same "$(count_ads -limit 1)" 1
    types() { condor_status -any -af MyType | sort -u | xargs; }
    eventually prints 'Accounting Collector Machine Negotiator' types
    lacks "$(condor_status -long)" hush
    same "$(allot status -af Name | xargs)" 'slot1@wn1 slot1@wn2'

    printf '%s\n' 'MyType = "Query"' 'TargetType = "Machine"' 'Name = "slot1@wn1"' >"$POOL/which"
    advertise INVALIDATE_STARTD_ADS "$POOL/which"
    eventually prints slot1@wn2 condor_status -af Name
}

@test "condor_userprio shows and sets priorities, and only an administrator sets them" {
    allotd_start
    advertise_slots
    eventually prints 2 count_ads
    condor_userprio -setfactor ann@pool.test 100
    condor_userprio -setprio ann@pool.test 7.5
    condor_userprio -setceiling ann@pool.test 40
    condor_userprio -setfloor ann@pool.test 4
    condor_userprio -setaccum ann@pool.test 360000
    ann() {
        condor_userprio -negotiator -allusers -constraint 'Name == "ann@pool.test"' \
            -af PriorityFactor 'round(Priority / 50)' Ceiling Floor 'int(WeightedAccumulatedUsage / 3600)'
    }
    eventually prints '100.0 15 40 4 100' ann
    is_published() { condor_userprio | grep ann@pool.test; }
    eventually is_published
    contains "$(without_token condor_userprio -allusers -grouprollup -quotas)" atlas
    contains "$(condor_userprio -getreslist ann@pool.test)" slot1@wn2

    run ! with_token '-identity bob@pool.test' condor_userprio -setfactor ann@pool.test 1
    run ! without_token condor_userprio -setfactor ann@pool.test 1
    condor_userprio -resetall
    eventually prints '100.0 15 40 4 0' ann
}

@test "the Python bindings query, advertise and read priorities" {
    allotd_start
    run -0 timeout 60 python - <<'END'
import classad2, htcondor2 as htcondor
collector = htcondor.Collector()
ads = [classad2.ClassAd({"MyType": "Beamline", "Name": f"b{n}", "Energy": n}) for n in range(300)]
collector.advertise(ads, "UPDATE_AD_GENERIC")
wanted = 'MyType == "Beamline" && Energy >= 100'
while len(found := collector.query(constraint=wanted, projection=["Energy"])) < 200:
    pass
print(sum(ad["Energy"] for ad in found))
negotiator = htcondor.Negotiator(collector.locate(htcondor.DaemonType.Negotiator))
negotiator.setFactor("cy@pool.test", 25.0)
print([p["PriorityFactor"] for p in negotiator.getPriorities() if p["Name"] == "cy@pool.test"])
END
    same "$output" $'39900\n[25.0]'
}

@test "condor_ping tells each level, and a token's scope limits them" {
    allotd_start
    levels() {
        "$@" condor_ping -address "<127.0.0.1:$POOL_PORT?sock=collector>" -table READ WRITE \
            ADMINISTRATOR DAEMON ADVERTISE_STARTD | awk '/ALLOW/ { print $1 }' | xargs
    }
    same "$(levels)" 'READ WRITE ADMINISTRATOR DAEMON ADVERTISE_STARTD'
    same "$(levels without_token)" READ
    same "$(levels with_token '-identity bob@pool.test')" 'READ WRITE'
    same "$(levels with_token '-identity condor@x -authz ADVERTISE_STARTD')" 'READ ADVERTISE_STARTD'
}

@test "a reconfig command applies ALLOW_READ, and FS proves a local account" {
    allotd_start
    pool_config 'ALLOW_READ = daemon@pool.test' 'ALLOW_WRITE = *@admin'
    python -c 'import htcondor2 as h
h.send_command(h.Collector().locate(h.DaemonType.Negotiator), h.DaemonCommands.Reconfig, None)'
    eventually has_logged allotd 'condor@127.0.0.1 at 127.0.0.1 reconfigured'
    run ! without_token condor_status -negotiator
    prints 1 as_local_user count_ads -negotiator
}

@test "a reader may be anonymous, or skip the handshake unless encryption is required" {
    allotd_start
    _CONDOR_SEC_CLIENT_AUTHENTICATION=REQUIRED prints 1 without_token count_ads -negotiator
    htcondor_config SEC_CLIENT_{AUTHENTICATION,ENCRYPTION,INTEGRITY,NEGOTIATION}' = NEVER'
    run ! condor_status -negotiator
    eventually has_logged allotd 'came in the clear, and encryption is required'
    pool_config SEC_READ_{ENCRYPTION,INTEGRITY}' = OPTIONAL'
    allot reconfig
    same "$(count_ads -negotiator)" 1
    pool_config 'SEC_READ_AUTHENTICATION = REQUIRED'
    allot reconfig
    run ! condor_status -negotiator
}

@test "SSL authenticates a client whose certificate is mapped" {
    local name
    for name in localhost wn1 stranger; do
        openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj "/O=Lab/CN=$name" \
            -keyout "$POOL/$name.key" -out "$POOL/$name.crt" 2>/dev/null
    done
    cat "$POOL"/{wn1,stranger}.crt >"$POOL/clients.crt"
    printf '%s\n' 'KERBEROS /.*/ root' 'SSL CN=(wn[0-9]+)$ condor@\1' >"$POOL/map"
    pool_config "AUTH_SSL_SERVER_CERTFILE = /no/such, $POOL/localhost.crt" \
        "AUTH_SSL_SERVER_KEYFILE = /no/such, $POOL/localhost.key" \
        "AUTH_SSL_SERVER_CAFILE = $POOL/clients.crt" "CERTIFICATE_MAPFILE = $POOL/map"
    htcondor_config 'SEC_CLIENT_AUTHENTICATION_METHODS = SSL' 'SEC_CLIENT_AUTHENTICATION = REQUIRED' \
        "AUTH_SSL_CLIENT_CAFILE = $POOL/localhost.crt" 'SSL_SKIP_HOST_CHECK = true'
    showing() {
        _CONDOR_AUTH_SSL_CLIENT_CERTFILE=$POOL/$1.crt _CONDOR_AUTH_SSL_CLIENT_KEYFILE=$POOL/$1.key "${@:2}"
    }
    allotd_start
    same "$(count_ads -negotiator)" 1
    run advertise_slots showing stranger
    eventually has_logged allotd 'UPDATE_STARTD_AD is denied to ssl@unmapped'
    advertise_slots showing wn1
    eventually prints 'condor@wn1 SSL' condor_status slot1@wn2 -af AuthenticatedIdentity AuthenticationMethod
}

@test "what is not supported is refused in so many words" {
    allotd_start
    _CONDOR_SEC_CLIENT_AUTHENTICATION_METHODS=CLAIMTOBE run advertise_slots
    eventually has_logged allotd 'none of its methods \(CLAIMTOBE\) is enabled'
}

@test "the protocol is off unless it is asked for" {
    pool_config 'HTCONDOR_PROTOCOL ='
    allotd_start
    run ! condor_status
    eventually has_logged allotd 'HTCONDOR_PROTOCOL is false'
}

@test "tools find totals, limits in use, knobs, a StartD ad, and an ad's own type" {
    pool_config 'NEGOTIATOR_CLASSAD_USER_MAP_NAMES = PRIORITY_FACTOR_AUTHORIZATION' \
        'CLASSAD_USER_MAPDATA_PRIORITY_FACTOR_AUTHORIZATION = * bob@pool.test cms.,atlas.'
    printf '%s\n' 'SlotID = 1' 'ConcurrencyLimits = "db.read:2"' >>"$POOL/slots"
    printf '%s\n' 'MyType = "glideclient"' 'Name = "frontend"' 'MyAddress = "<127.0.0.1:9>"' >"$POOL/own"
    allotd_start
    advertise_slots
    advertise UPDATE_MASTER_AD "$POOL/own"
    eventually prints 'frontend glideclient' condor_status -any -constraint 'MyType == "glideclient"' -af Name MyType
    same "$(condor_status -master -af Name)" frontend
    eventually prints 'slot1@wn2 undefined' condor_status -startd -constraint 'MyType == "StartD"' -af Name State
    shows_limit() { condor_userprio -negotiator -long | grep -x 'ConcurrencyLimit_db_read = 2.0'; }
    eventually shows_limit
    allot reconfig
    same "$(condor_status -collector -af HostsTotal HostsClaimed HostsUnclaimed IdleJobs)" '2 1 1 0'

    same "$(condor_config_val -negotiator GROUP_QUOTA_atlas)" 8
    contains "$(condor_config_val -negotiator -verbose GROUP_QUOTA_atlas)" '50-test.conf'
    contains "$(condor_config_val -negotiator -dump GROUP_)" 'GROUP_NAMES = atlas, atlas.prod'
    contains "$(condor_config_val -negotiator NO_SUCH_KNOB 2>&1)" 'Not defined'

    with_token '-identity bob@pool.test' condor_userprio -setfactor atlas.ann@pool.test 5
    run ! with_token '-identity bob@pool.test' condor_userprio -setfactor ann@pool.test 5
}
