#!/usr/bin/env bats
load ../lib/common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    CASES=$BATS_TEST_DIRNAME/cases
}

repeated() {
    yes "$1" | head -n "$2" | tr -d '\n'
}

@test "every expression recorded from HTCondor gives its result" {
    cut -f1 "$CASES/cases.tsv" >expressions
    run -1 --separate-stderr allot eval -my "$CASES/my.ad" -target "$CASES/target.ad" -file expressions
    same "$(paste expressions - <<<"$output")" "$(cut -f1,2 "$CASES/cases.tsv")"
}

@test "functions that the recorded cases leave out" {
    run -0 allot eval -now 1767225661 'time()' 'CurrentTime' 'dayTime()' 'getYear(absTime())' \
        'splitTime(relTime(-3700)).Hours' 'formatTime(splitTime(86400), "%F")' \
        'listToArgs(argsToList("a '\''b c'\''"))' 'userMap("m", "u", "g", "none")' \
        'userHome("u", "/home")' 'random(3) < 3' '-(1 + 2)'
    same "${lines[*]}" '1767225661 1767225661 relTime("01:01") 2026 -1 "1970-01-02" "a b'\'' '\''c" "none" "/home" true -3'
}

@test "a syntax error names the file, line and column, and the other lines still run" {
    printf '1 + 1\n\n2 +* 3\n4' >expressions
    run -1 --separate-stderr allot eval -file expressions
    same "${lines[*]}" '2 syntax error 4'
    # shellcheck disable=SC2154 # run sets it
    contains "$stderr" "expressions:3: syntax error at column 4, near '* 3'"
}

@test "an ad saved with a BOM, CRLF, odd spacing and no last newline reads like a clean one" {
    printf '\xef\xbb\xbf\r\n# a note\r\n  CPUS=4 \r\nSite   =  "Z\xc3\xbcrich"\r\nPath = "C:\\dir\\"\r\nWide = cpus > 2' >my.ad
    run -0 allot eval -my my.ad Cpus 'size(Site)' Path Wide
    same "${lines[*]}" '4 7 "C:\\dir\\" true'
}

@test "nesting and length are refused by name, but a long chain of || is not nesting" {
    repeated '(' 100000 >deep
    run -1 allot eval -file deep
    contains "$output" 'nested deeper than the limit of 500'
    { printf 'A = "' && repeated x 5000000; } >long.ad
    run -1 allot eval -my long.ad A
    contains "$output" 'long.ad:1: the line is longer than the limit of 4194304 bytes'
    seq -f 'A%g = 1' 40000 >wide.ad
    run -1 allot eval -my wide.ad A1
    contains "$output" 'wide.ad:30001: the ad has more than the limit of 30000 attributes'
    { repeated 'false || ' 50000 && echo true; } >chain
    prints true allot eval -file chain
}

@test "an evaluation that would take or make too much is an error" {
    {
        echo 'N0 = 1' && echo 'S0 = "xxxxxxxx"' && echo 'L = { L }'
        for i in $(seq 60); do
            echo "N$i = N$((i - 1)) + N$((i - 1))" && echo "S$i = strcat(S$((i - 1)), S$((i - 1)))"
        done
    } >bombs.ad
    run -0 allot eval -my bombs.ad N10 N60 'size(S4)' 'size(S60)' L.x \
        'regexp("(a+)+$", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab")'
    same "${lines[*]}" '1024 error 128 error error error'
}

@test "options take one dash or two and any unique prefix, and wrong usage is status 2" {
    prints 7 allot eval --n 7 'time()'
    prints 7 allot eval 'time()' -now=7
    run -2 allot eval -nonsense
    contains "$output" 'unknown option -nonsense'
    run -2 allot eval -now soon 1
    run -2 allot frobnicate
}

@test "every command has -help and a man page" {
    for command in $(allot -help | awk '/^  [a-z]/ { print $1 }'); do
        run -0 allot "$command" -help
        contains "$output" "Usage: allot $command"
        grep -qx ".Nm allot-$command\( ,\)\?" "$SOURCE"/man/*.1
    done
}
