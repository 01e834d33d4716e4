# shellcheck shell=bash
# A pool with HTTP, and ways to read it. Load common and pool first.

# site_start [CONFIG_LINE]...: HTTP takes the same port number on another loopback address.
site_start() {
    # shellcheck disable=SC2016 # a macro of the config
    pool_start 'HTTP_PORT = $(COLLECTOR_PORT)' 'HTTP_ADDRESS = 127.0.0.2' "$@"
    SITE=http://127.0.0.2:$POOL_PORT
    cd "$BATS_TEST_TMPDIR" || return
}

get() {
    curl --silent --show-error --noproxy '*' --max-time 60 --fail-with-body "${@:2}" "$SITE$1"
}

status_of() {
    get "$1" --output /dev/null --write-out '%{http_code}' "${@:2}" 2>/dev/null || true
}

api() {
    get "/api/v1/$1" | jq -c "$2"
}

# browse NAME=URL...: see browser.py.
browse() {
    timeout 240 python3 "$BATS_TEST_DIRNAME/browser.py" "$@"
}

# shows FILE PART...
shows() {
    local part
    for part in "${@:2}"; do
        contains "$(<"$1")" "$part" || return
    done
}
