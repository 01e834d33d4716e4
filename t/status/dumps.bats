#!/usr/bin/env bats
# allot status on dumps. What cases/ holds was printed by HTCondor 25.7.2's condor_status.
load ../lib/common

status() {
    allot status -ads "$BATS_TEST_DIRNAME/pool.ads" "$@"
}

@test "every case prints what condor_status did" {
    for case in "$BATS_TEST_DIRNAME"/cases/*.args; do
        mapfile -t args <"$case"
        status "${args[@]}" | diff -u "${case%.args}.out" -
    done
}

@test "a dump may come on standard input, in any form" {
    for form in long new json xml; do
        status "-long:$form" | allot status -ads - | diff "$BATS_TEST_DIRNAME/cases/01.out" -
    done
}

@test "numbers sort by size, also below zero, and ads without the key are left out" {
    same "$(status -sort '0 - Cpus' -af Cpus | head -n 3 | xargs)" '64 19 8'
    same "$(status -sort RemoteUser -af RemoteUser | grep -c undefined)" 0
}

@test "a machine may be named without its domain, and a name is never an expression" {
    same "$(status desk -af SlotID | xargs)" '1 2'
    same "$(status 'x" || true || "' -af Name)" ''
    same "$(status "x\\" -af Name)" ''
}

@test "formats keep all 64 bits, and never reach printf unchecked" {
    same "$(status -limit 1 -format '%d' '5000000000')" 5000000000
    same "$(status -limit 1 -format '%s %s%n%%' '"a"')" 'a %s%n%'
    same "$(status -limit 1 -format '[%T]\x41\101' 93784)" '[  1+02:03:04]AA'
    run -2 status -format '%99999999999d' Cpus
    contains "$output" 'at most 10000'
}

@test "private attributes stay out of whole ads" {
    same "$(printf 'Name = "a"\nClaimId = "secret"\n' | allot status -ads - -long)" 'Name = "a"'
}

@test "on a terminal, columns fit their cells and control characters are shown as text" {
    needs 'script(1)' command -v script
    printf 'Name = "slot1@\033[2Jevil"\nArch = "\033]0;x"\nOpSys = "LINUX"\n' >"$BATS_TEST_TMPDIR/ads"
    run -0 script -qec "allot status -ads '$BATS_TEST_TMPDIR/ads'" /dev/null
    contains "$output" 'slot1@\x1b[2Jevil'
    lacks "$output" $'\033'
    run -0 script -qec "allot status -ads '$BATS_TEST_DIRNAME/pool.ads'" /dev/null
    contains "$output" '512000 120+00:00:00'
    contains "$output" "slot1@desk.example.org                              WINDOWS"
}

@test "held room is listed with its cost" {
    cat >"$BATS_TEST_TMPDIR/ads" <<'ADS'
Name = "slot1@wn1"
Submitter = "mc.ann@pool.test"
AccountingGroup = "mc"
JobId = "12.0"
NeededCpus = 8.0
IdleCpus = 5.0
HeldSince = 1767225600
ADS
    run -0 allot status -ads "$BATS_TEST_TMPDIR/ads" -held
    same "$(xargs <<<"${lines[1]}")" 'slot1@wn1 mc.ann@pool.test 12.0 8 5 1/1 00:00 unknown'
    same "$(xargs <<<"${lines[-1]}")" 'Total 1 8 5'
}

@test "wrong usage and a bad dump are told apart" {
    run -2 status -constraint 'Cpus >'
    run -2 status -af:z Name
    run -2 status -schedd -claimed
    contains "$output" 'contradict'
    run -2 status -master -compact
    printf 'Name = "a"\nCpus = = 1\n' >"$BATS_TEST_TMPDIR/bad.ads"
    run -1 allot status -ads "$BATS_TEST_TMPDIR/bad.ads"
    contains "$output" 'bad.ads:2'
}
