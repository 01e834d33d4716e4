# shellcheck shell=bash
# What the demos share: a folder for the pool, the processes to stop, and ways to show and to wait.

pool=$(mktemp -d -t allot-demo.XXXXXX)
chmod 755 "$pool" # under root, jobs run as nobody and must reach their scratch
export ALLOT_CONFIG=$pool/allot.conf
pids=()

clean_up() {
    local i
    for ((i = ${#pids[@]} - 1; i >= 0; i--)); do
        kill "${pids[i]}" 2>/dev/null || true
        tail --pid "${pids[i]}" -s 0.05 -f /dev/null
    done
    rm -rf "$pool"
}
trap clean_up EXIT
trap 'exit 130' INT TERM

say() {
    printf '\n== %s\n' "$*"
}

show() {
    printf '\n$ %s\n' "${*@Q}" | sed "s/'\([-a-zA-Z0-9._]*\)'/\1/g"
    "$@"
}

# wait_for SECONDS COMMAND...
wait_for() {
    local deadline=$((SECONDS + $1))
    until "${@:2}" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || { echo "Gave up waiting for: ${*:2}" && tail "$pool"/*.log && exit 1; }
        sleep 0.1
    done
}
