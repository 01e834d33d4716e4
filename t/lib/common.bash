# shellcheck shell=bash
# What every bats file loads: the programs under test, and ways to assert and to wait.
bats_require_minimum_version 1.5.0

SOURCE=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)
SHARED=${ALLOT_SHARED:-$SOURCE/../shared}
PATH=${ALLOT_BUILD:-$SOURCE/build/tree/release}/bin:$PATH
export SOURCE SHARED TZ=UTC
unset ALLOT_CONFIG CONDOR_CONFIG

# same ACTUAL EXPECTED
same() {
    [ "$1" = "$2" ] || diff -u --label expected <(printf '%s\n' "$2") --label actual <(printf '%s\n' "$1")
}

# contains TEXT PART
contains() {
    [[ $1 == *"$2"* ]] || { printf 'no "%s" in:\n%s\n' "$2" "$1" && false; }
}

# lacks TEXT PART
lacks() {
    [[ $1 != *"$2"* ]] || { printf 'unwanted "%s" in:\n%s\n' "$2" "$1" && false; }
}

# eventually COMMAND...: tries until it succeeds. The deadline is generous, for loaded machines.
eventually() {
    local deadline=$((SECONDS + ${PATIENCE:-60}))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || { "$@" || { echo "never succeeded: $*" && return 1; }; return; }
        sleep 0.05
    done
}

# prints EXPECTED COMMAND...: for `eventually prints 3 count_jobs`. A command that fails prints
# nothing too, so nothing counts only from one that succeeds.
prints() {
    local printed
    printed=$(set -o pipefail && "${@:2}") || [ -n "$1" ] || return
    same "$printed" "$1"
}

# needs WHAT COMMAND...: unless the command succeeds, skips aloud, or fails in CI.
needs() {
    "${@:2}" >/dev/null 2>&1 && return
    [ -z "${CI:-}" ] || { echo "CI must have $1" && return 1; }
    skip "needs $1"
}

needs_shared() {
    needs "the reference files in ../shared" test -d "$SHARED/conformance"
}
