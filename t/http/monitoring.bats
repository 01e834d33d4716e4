#!/usr/bin/env bats
# The alert rules and the Grafana dashboard that are shipped.
load ../lib/common
load ../lib/pool

teardown() { pool_stop; }

FILES=$SOURCE/etc/monitoring

queries() {
    jq -r '.panels[].targets[].expr' "$FILES/grafana.json"
}

@test "promtool accepts the rules and the dashboard's queries, and each alert fires when it should" {
    needs promtool command -v promtool
    contains "$(promtool check rules --lint-fatal "$FILES/alerts.yml")" '12 rules found'
    promtool test rules "$SOURCE/t/http/alerts_test.yml"
    queries | sed 's/[$]__rate_interval/5m/g' |
        jq -Rn '{ groups: [{ name: "panels", rules: [inputs | { record: "panel\(input_line_number)", expr: . }] }] }' \
            >"$BATS_TEST_TMPDIR/panels.yml"
    contains "$(promtool check rules "$BATS_TEST_TMPDIR/panels.yml")" "$(queries | wc -l) rules found"
}

@test "they name only metrics and reasons that allotd has" {
    # shellcheck disable=SC2016 # a macro of the config
    pool_start 'HTTP_PORT = $(COLLECTOR_PORT)' 'HTTP_ADDRESS = 127.0.0.2'
    allot why '<none>' # which waits for a cycle
    metrics=$(curl --silent --noproxy '*' --max-time 60 "http://127.0.0.2:$POOL_PORT/metrics")
    used=$(grep -ohE 'allot_[a-z_]+' "$FILES"/* | sort -u)
    contains "$used" allot_unused_cores
    same "$(comm -23 - <(grep -oE '^allot_[a-z_]+' <<<"$metrics" | sort -u) <<<"$used")" ''
    grep -oP 'reason=~"\K[^"]+' "$FILES/alerts.yml" | tr '|' '\n' | while read -r reason; do
        contains "$metrics" "allot_unused_cores{reason=\"$reason\"}"
    done
}
