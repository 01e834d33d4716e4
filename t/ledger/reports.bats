#!/usr/bin/env bats
# allot userprio on dumps, and allot usage on a ledger's file.
#
# views/ holds what HTCondor 25.7.2's condor_userprio printed for the accounts of accounts.ads.
# ledger-v1.db covers two days from 2026-01-01 in a pool of 100 cores that score 10 each. Group a,
# with a pledge of 40 and work for 50, had 30 and then 50. Group b, pledged 60, had 70 and then 10.
load ../lib/common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    install -m 600 "$BATS_TEST_DIRNAME/ledger-v1.db" ledger.db
}

userprio() { allot userprio -ads "$BATS_TEST_DIRNAME/accounts.ads" "$@"; }
charts_in() { sed -n 's/.*class="chart wide".*aria-label="\(.*\)">/\1/p' "$1"; }
usage() { allot usage -ledger ledger.db "$@"; }

@test "userprio's views are those of condor_userprio" {
    for view in "$BATS_TEST_DIRNAME"/views/*; do
        userprio -allusers "-${view##*/}" | diff -u "$view" -
    done
}

@test "userprio shows who was active in the last day, or since a date, or is named" {
    lacks "$(userprio)" old@
    contains "$(userprio -activefrom 12 20 2025)" old@
    lacks "$(userprio -activefrom 12 31 2025)" old@
    same "$(userprio old cms -af Name | xargs)" 'cms cms.carol@site.example.org old@site.example.org'
}

@test "userprio -grouprollup counts subgroups in" {
    same "$(userprio -usage | awk '$1 == "atlas" { print $2 }')" 14
    same "$(userprio -usage -grouprollup | awk '$1 == "atlas" || $1 == "<none>" { print $2 }' | xargs)" '20 71'
}

@test "userprio reads the single ad that condor_userprio -long prints" {
    printf '%s\n' 'NumSubmittors = 2' 'Name2 = "b@x"' 'Name1 = "a@x"' 'Priority1 = 5.5' >single
    same "$(allot userprio -inputfile single -af Name Priority | xargs)" 'a@x 5.5 b@x undefined'
}

@test "usage gives hours against pledges" {
    same "$(usage -groups | tr -s ' ')" 'Usage from 2026-01-01 00:00 to 2026-01-03 00:00 UTC

Group Core-hours Mean cores Benchmark-hours Pledged hours Of pledge Pledge met
(whole pool) 3840.00 80.0 38400.00 4800.00 80.0 % 100.0 %
a 1920.00 40.0 19200.00 1920.00 100.0 % 87.5 %
a.mc 1920.00 40.0 19200.00 1920.00 100.0 % 87.5 %
b 1920.00 40.0 19200.00 2880.00 66.7 % 100.0 %'
}

@test "usage covers any period, in local time" {
    hours() { usage -csv b.bob "$@" | awk -F, 'NR > 1 { print $6 }'; }
    same "$(hours -since 2026-01-02)" 240
    same "$(hours -since 2026-01 -until '2026-01-01 06:00')" 420
    same "$(hours -since @1767308400 -until 2026-01-02T01:00)" 80
    same "$(TZ=CET-1 hours -since 2026-01-02)" 310
    same "$(hours -since 99999w)" 1920
    same "$(hours -until 2025-06-01)" ''
    run -2 usage -since 2026-02-30
    run -2 usage -since 2026-02-01 -until 2026-01-01
}

@test "a group's name chooses its subtree, and JSON has every figure" {
    same "$(usage -csv A | cut -d, -f1,2 | xargs)" \
        'kind,name group,a group,a.mc submitter,a.mc.ann@lab.example'
    contains "$(usage -json -groups a.mc)" '{"kind": "group", "name": "a.mc", "group": "a", '\
'"since": 1767225600, "until": 1767398400, "core_hours": 1920, "mean_cores": 40, '\
'"weight_hours": 1920, "benchmark_hours": 19200, "pledged_hours": 1920, "use_of_pledge": 1, '\
'"pledge_met": 0.875, "gpu_hours": 0}'
    same "$(usage -json nobody)" '[]'
}

@test "the page has its charts, and refers to nothing outside itself" {
    usage -html page.html
    same "$(charts_in page.html)" $'Cores in use, by group\nUse against pledges\nUse by submitter'
    contains "$(<page.html)" '<td>a.mc.ann@lab.example</td>'
    run -1 grep -E '<script|src=|href=|url\(' page.html
}

@test "the page of submitters, of one group, or of groups at two depths leads with their use" {
    usage -html page.html -submitters
    same "$(charts_in page.html)" 'Use by submitter'
    contains "$(<page.html)" '<dd>3,840</dd>'
    usage -html page.html b
    contains "$(<page.html)" '>1,920 of 2,880<'
    usage -html page.html a.mc b
    for part in '<dd>3,840</dd>' '<title>a.mc, used: 1,920<' '<title>b, used: 1,920<'; do
        contains "$(<page.html)" "$part"
    done
    contains "$(usage -html - nobody)" 'No such usage'
}

@test "a file that is no ledger is named" {
    echo 'not a database, though long enough to be taken for one' >ledger.db
    run -1 usage
    contains "$output" ledger.db
}
