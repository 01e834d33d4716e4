#!/usr/bin/env bats
# `allot config`, and completion.
# shellcheck disable=SC2016 # $(NAME) is the configuration's
load ../lib/common
load ../lib/pool

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    printf '%s\n' 'PACE = 2 * $(MINUTE)' 'NEGOTIATOR.PACE = 5' 'START = $(START) && x' \
        'BLOCK @=end' 'a' 'b' '@end' 'NUM_CPUS = broken (' >site.conf
    export ALLOT_CONFIG=site.conf
}

teardown() {
    [ -z "${POOL:-}" ] || pool_stop
}

@test "a knob is shown even if the configuration is not valid, and a missing one fails" {
    run -1 --separate-stderr allot config PACE NOPE NUM_CPUS
    same "$output" $'2 * 60\nbroken ('
    # shellcheck disable=SC2154 # run sets it
    same "$stderr" 'Not defined: NOPE'
    prints '2 * $(MINUTE)' allot config -raw PACE
    prints 5 allot config -subsystem negotiator PACE
}

@test "-verbose says where a value was set, and how" {
    prints 'pace = 2 * 60
 # at: site.conf:1
 # raw: pace = 2 * $(MINUTE)
START = True && x
 # at: site.conf:3
 # default: True
HOUR = 3600
 # at: default' allot config -verbose pace START HOUR
}

@test "-dump lists what matches, and a whole dump reads back" {
    prints $'NEGOTIATOR.PACE = 5\nPACE = 2 * 60\n# Read: site.conf' allot config -dump -expanded 'pace$'
    allot config -dump >dump.conf
    prints $'a\nb\nTrue && x' allot config -config dump.conf BLOCK START
}

@test "-json gives the value, its text and its origin" {
    same "$(allot config -json PACE | jq -c .)" \
        '[{"name":"PACE","value":"2 * 60","raw":"2 * $(MINUTE)","origin":"site.conf:1"}]'
}

@test "wrong usage has status 2" {
    run -2 allot config
    run -2 allot config -slots x START
    run -2 allot config -check START
    run -2 allot config -dump '('
}

@test "-negotiator asks the daemon, which has not yet seen a change" {
    pool_start 'NEGOTIATOR.PACE = 1'
    pool_config 'NEGOTIATOR.PACE = 2'
    prints 1 allot config -negotiator PACE
    allot reconfig
    prints 'PACE = 2' allot config -daemon -dump '^pace'
    run -1 allot config -daemon NOPE
}

# completions WORD...: the last is the one being typed.
completions() {
    COMP_WORDS=(allot "$@") COMP_CWORD=$#
    _allot allot "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
}

@test "commands, options and knobs are completed" {
    # shellcheck source=etc/allot.bash
    source "$SOURCE/etc/allot.bash"
    prints config completions conf
    prints '-dump -daemon' completions config -d
    prints -negotiator completions config -ne
    prints PACE completions config pac
    prints '' completions config -config si
}
