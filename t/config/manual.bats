#!/usr/bin/env bats
load ../lib/common

@test "allot.conf(5) agrees with the table of knobs; make update-man mends it" {
    "${ALLOT_BUILD:-$SOURCE/build/tree/release}/t/config/manual" "$SOURCE/man/allot.conf.5" >"$BATS_TEST_TMPDIR/page"
    diff -u "$SOURCE/man/allot.conf.5" "$BATS_TEST_TMPDIR/page"
}
