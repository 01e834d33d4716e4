# shellcheck shell=bash
# An allotd for scripted peers, who sign their tokens with $POOL_KEY. Load common and pool first.

setup() {
    needs python3 python3 -c ''
    export POOL_KEY=$BATS_TEST_TMPDIR/POOL
    (umask 077 && echo 'the key of the pool' >"$POOL_KEY")
}

teardown() {
    pool_stop
    POOL=${VIEW:-} pool_stop
}

# serve [CONFIG_LINE]...
serve() {
    # shellcheck disable=SC2016
    pool_start 'use security : get_htcondor_idtokens' 'TRUST_DOMAIN = cm' 'HTCONDOR_PROTOCOL = true' \
        'ALLOW_ADMINISTRATOR = $(ALLOW_ADMINISTRATOR) *@admin' 'HTCONDOR_FETCH_INTERVAL = 0' \
        "SEC_TOKEN_POOL_SIGNING_KEY_FILE = $POOL_KEY" "$@"
}
