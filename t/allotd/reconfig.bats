#!/usr/bin/env bats
# A reconfig happens in every service or in none.
load helpers

# HTTP takes the same port number on another loopback address.
start_with_https() {
    cd "$BATS_TEST_TMPDIR" || return
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=site -days 2 \
        -addext subjectAltName=IP:127.0.0.2 -keyout key.pem -out cert.pem 2>/dev/null
    # shellcheck disable=SC2016 # a macro of the config
    pool_start 'HTTP_PORT = $(COLLECTOR_PORT)' 'HTTP_ADDRESS = 127.0.0.2' \
        "HTTP_TLS_CERT = $PWD/cert.pem" "HTTP_TLS_KEY = $PWD/key.pem"
}

health() {
    curl --silent --noproxy '*' --max-time 60 --cacert "$1" "https://127.0.0.2:$POOL_PORT/healthz"
}

@test "whichever service objects, no other takes up its part of the new configuration" {
    start_with_https
    pool_config 'GROUP_NAMES = physics' 'GROUP_QUOTA_physics = 1' 'MAX_JOBS_PER_SUBMISSION = 1' \
        'COLLECTOR_REQUIREMENTS = Name =!= "s1"'
    for bad in 'GROUP_NAMES = physics, a@b' 'CLASSAD_USER_MAPFILE_m = /absent' \
        'HTCONDOR_SHADOW_POOL = 127.0.0.1:1|HTCONDOR_PROTOCOL = true' 'HTTP_TLS_CERT = /absent' \
        'ALLOTD_LOG = /absent/log'; do
        tr '|' '\n' <<<"$bad" >"$POOL/conf.d/99-bad.conf"
        contains "$(stranger admin boss call reconfig)" "99-bad.conf:1: ${bad%% *}"
        rm "$POOL/conf.d/99-bad.conf"
        run -1 allot pause physics
        submit 2
        slot s1 m | allot advertise -
        prints ok health cert.pem
    done
    allot reconfig
    allot pause physics
    run -1 submit 2
    run -1 allot advertise - < <(slot s1 m)
}

@test "what a reconfig has checked is what takes effect, though the file can be read only once" {
    start_with_https
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=next -days 2 \
        -addext subjectAltName=IP:127.0.0.2 -keyout next-key.pem -out next.pem 2>/dev/null
    mkfifo once
    pool_config "HTTP_TLS_CERT = $PWD/next.pem" "HTTP_TLS_KEY = $PWD/once"
    # shellcheck disable=SC2016 # for the inner shell
    pool_spawn feeder sh -c 'exec 3>"$1" && rm "$1" && cat "$2" >&3' sh "$PWD/once" "$PWD/next-key.pem"
    allot reconfig
    prints ok health next.pem
}
