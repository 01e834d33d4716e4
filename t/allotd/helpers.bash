# shellcheck shell=bash
load ../lib/common
load ../lib/pool

export HELPERS=${ALLOT_BUILD:-$SOURCE/build/tree/release}/t/allotd
STRANGER=$SOURCE/t/allotd/stranger.py

# python3 is often a wrapper that takes longer to start than the stranger takes to run.
setup_file() {
    ln -s "$(python3 -c 'import sys; print(sys.executable)')" "$BATS_FILE_TMPDIR/python3"
    export PATH=$BATS_FILE_TMPDIR:$PATH
}

teardown() {
    pool_stop
}

# certificate_of ROLE NAME
certificate_of() {
    echo "$(dirname "$(config_of "$1" "$2")")/cert.pem"
}

# stranger ROLE NAME ACT [ARGUMENT]...
stranger() {
    "$STRANGER" "$(certificate_of "$1" "$2")" "${@:3}"
}

# slot NAME MACHINE [LINE]...: prints a small ad.
slot() {
    printf '%s\n' 'MyType = "Machine"' "Name = \"$1\"" "Machine = \"$2\"" "${@:3}" ''
}

slot_names() {
    allot status -af Name | sort | xargs
}

# submit COUNT [LINE]...: jobs that outlast the test.
submit() {
    printf '%s\n' 'executable = /bin/sleep' 'arguments = 600' 'transfer_executable = false' \
        'request_memory = 1' 'request_disk = 1' "${@:2}" "queue $1" >"$POOL/job.sub"
    (cd "$POOL" && allot submit job.sub)
}

negotiator() {
    allot status -negotiator -af "$@"
}

cycles_exceed() {
    (($(negotiator 'NegotiationCycles ?: 0') > $1))
}

# Returns after a whole cycle has seen all that was done before.
after_a_cycle() {
    local before
    for _ in 1 2; do
        before=$(negotiator 'NegotiationCycles ?: 0')
        allot reconfig >/dev/null
        eventually cycles_exceed "$before"
    done
}
