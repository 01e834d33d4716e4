#!/usr/bin/env bats
# Values that HTCondor's condor_config_val printed.
load ../lib/common

# gives_expected_values DIRECTORY: each NAME.expected has lines of KNOB, a tab and the value.
gives_expected_values() {
    local expected knobs
    cd "$1" || return
    for expected in *.expected; do
        mapfile -t knobs < <(cut -f 1 "$expected")
        echo "$expected"
        same "$(allot config -config "${expected%.expected}.conf" "${knobs[@]}" 2>/dev/null)" \
            "$(cut -f 2- "$expected" | sed 's/\\n/\n/g')"
    done
}

@test "each rule of the language gives HTCondor's value" {
    gives_expected_values "$BATS_TEST_DIRNAME/cases"
}

@test "real sites' configurations give HTCondor's values" {
    needs_shared
    gives_expected_values "$SHARED/samples/site-configs"
}
