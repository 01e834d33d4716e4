#!/usr/bin/env bats
# allot status on a pool, where the daemon applies constraints and sends only what a view reads.
load ../lib/common
load ../lib/pool

setup() { pool_start; }
teardown() { pool_stop; }

# The collector stamps each ad, so compare with a dump of what it holds.
same_as_from_a_dump() {
    allot status "$@" | diff -u <(allot status -ads "$POOL/dump" "$@") -
}

@test "every view of slots shows what it shows for a dump of the same ads" {
    allot advertise "$BATS_TEST_DIRNAME/pool.ads"
    allot status -long -sort none >"$POOL/dump"
    same "$(grep -c '^Name = ' "$POOL/dump")" 17
    for case in "$BATS_TEST_DIRNAME"/cases/*.args; do
        mapfile -t args <"$case"
        same_as_from_a_dump "${args[@]}"
    done
    for view in -server -state -claimed -avail -total; do
        same_as_from_a_dump -compact "$view"
    done
    same_as_from_a_dump -af 'eval("Mem" + "ory")' 'eval("Rack")'
}

@test "the views of other types get their own ads, with all that they read" {
    needs_shared
    allot advertise "$SHARED/samples/ospool-2026-daemons-a.ads"
    for view in -startd -master -schedd -run -submitters -collector; do
        allot status "$view" -long -sort none >"$POOL/dump"
        [ -s "$POOL/dump" ]
        same_as_from_a_dump "$view"
    done
    same "$(allot status -subsystem credd -af MyType)" CredD
    same "$(allot status)" ''
}
