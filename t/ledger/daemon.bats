#!/usr/bin/env bats
# The ledger in a running allotd. Advertised slots that are claimed stand for running jobs.
load ../lib/common
load ../lib/pool

setup() {
    pool_start 'GROUP_NAMES = a, b' 'GROUP_QUOTA_a = 6' 'GROUP_QUOTA_b = 2' \
        'BENCHMARK_ATTRIBUTE = HS06' 'NEGOTIATOR_INTERVAL = 1' 'NEGOTIATOR_RESTART_WAIT = 600'
    # shellcheck disable=SC2016 # macros of the config
    node_config wn1 'TLS_CLIENT_CERT = $(TLS_NODE_CERT)' 'TLS_CLIENT_KEY = $(TLS_NODE_KEY)'
    LEDGER=$(allot config STATE_DIR)/ledger.db
}

teardown() { pool_stop; }

ANN=a.ann@pool.test

# slot STATE: the pool's one slot, of 8 cores, is Claimed by Ann or Unclaimed.
slot() {
    as node wn1 allot advertise - >/dev/null <<ADS
MyType = "Machine"
Name = "slot1@wn1"
Machine = "wn1"
Cpus = 8
Memory = 16000
HS06 = 12.5
Requirements = true
State = "$1"
RemoteUser = "$ANN"
ADS
}

account() { allot userprio "$1" -constraint "Name == \"$1\"" -af "${@:2}"; }

# seconds NAME COLUMN: a column of hours in allot usage, as whole seconds.
seconds() {
    allot usage -csv | awk -F, -v name="$1" -v key="$2" '
        NR == 1 { for (i = 1; i <= NF; i++) if ($i == key) column = i }
        $2 == name { printf "%.0f", $column * 3600 }'
}

use_for_a_while() {
    slot Claimed
    eventually prints true account "$ANN" 'WeightedAccumulatedUsage >= 8'
}

stop_using() {
    slot Unclaimed
    eventually prints 0.0 account "$ANN" WeightedResourcesUsed
}

@test "a claimed slot is charged to its submitter and group, also by its benchmark" {
    use_for_a_while
    same "$(account a WeightedResourcesUsed SubtreeQuota)" '8.0 6.0'
    contains "$(allot userprio)" '  ann@pool.test'
    eventually prints 1 allot status -accounting "$ANN" -af ResourcesUsed
    stop_using
    used=$(account "$ANN" 'int(WeightedAccumulatedUsage)')
    same "$(seconds "$ANN" core_hours) $(seconds a core_hours)" "$used $used"
    same "$(seconds a benchmark_hours)" $((used * 25 / 2))
    contains "$(allot usage -html -)" '<title>a</title>'
}

@test "PRIORITY_HALFLIFE sets how fast a priority follows use, also after a reconfig" {
    use_for_a_while
    same "$(account "$ANN" 'Priority < 600')" true
    pool_config 'PRIORITY_HALFLIFE = 1'
    allot reconfig
    eventually prints true account "$ANN" 'Priority > 3000'
}

@test "after kill -9 the use goes on being charged, with none missing" {
    use_for_a_while
    allot usage >/dev/null
    allotd_kill
    allotd_start
    slot Claimed
    before=$(account "$ANN" LastUsageTime)
    eventually prints true account "$ANN" "LastUsageTime > $before"
    stop_using
    read -r used elapsed < <(account "$ANN" 'int(WeightedAccumulatedUsage)' 'LastUsageTime - BeginUsageTime')
    same "$(seconds "$ANN" core_hours)" "$used"
    same "$used" $((8 * elapsed))
}

@test "changes are logged with who made them, and survive kill -9" {
    allot userprio -setfactor "$ANN" 20
    allot userprio -setprio "$ANN" 1e6
    allot userprio -setceiling "$ANN" 16
    allot userprio -setfloor "$ANN" 2
    allot userprio -setaccum "$ANN" 7200
    allot userprio -setbegin "$ANN" 1000
    allot userprio -setlast "$ANN" 2000
    allot pause b
    has_logged allotd "@admin at .*: set the priority factor of $ANN to 20$"
    has_logged allotd '@admin at .*: pause matching for b$'
    allotd_kill
    allotd_start
    same "$(account "$ANN" PriorityFactor 'Priority > 1e7' Ceiling Floor WeightedAccumulatedUsage \
        BeginUsageTime LastUsageTime)" '20.0 true 16 2 7200.0 1000 2000'
    contains "$(allot userprio 2>&1)" 'matching is paused for b'
    allot resume b
    allot userprio -resetall
    same "$(account b Paused) $(account "$ANN" WeightedAccumulatedUsage)" 'false 0.0'
    allot userprio -delete "$ANN"
    same "$(account "$ANN" Name)$(allot status -accounting "$ANN")" ''
}

@test "a user may look but not change, and a senseless change is refused" {
    as user ann allot userprio -allusers
    as user ann allot usage -json
    run -1 as user ann allot userprio -setfactor "$ANN" 1
    contains "$output" 'permission denied'
    run -1 as user ann allot pause
    run -1 allot userprio -setfactor ann 1
    contains "$output" 'user@domain'
    run -1 allot pause c
    contains "$output" 'no group c'
}

@test "the accountant's log goes in and comes out again" {
    cd "$BATS_TEST_TMPDIR"
    printf '%s\n' "101 Customer.$ANN * *" "103 Customer.$ANN Priority 40.0" \
        "103 Customer.$ANN PriorityFactor 7.0" >in.log
    allot userprio -import in.log
    same "$(account "$ANN" AccountingGroup PriorityFactor 'Priority > 270')" 'a 7.0 true'
    allot userprio -export out.log
    grep -Fx "103 Customer.$ANN PriorityFactor 7" out.log
    run -1 allot userprio -export out.log
    echo "103 Customer.$ANN Priority much" >>in.log
    run -1 allot userprio -import in.log
    contains "$output" 'in.log:4: Priority is not a number'
}

@test "a ledger of version 1 is taken up" {
    allotd_stop
    rm "$LEDGER"*
    install -m 600 "$BATS_TEST_DIRNAME/ledger-v1.db" "$LEDGER"
    allotd_start
    same "$(account a.mc.ann@lab.example Ceiling PriorityFactor) $(account b Paused)" '64 1000.0 true'
    same "$(seconds b.bob@lab.example core_hours)" $((1920 * 3600))
}

# refuses_ledger CAUSE
refuses_ledger() {
    cp "$LEDGER" "$POOL/before"
    timeout 60 allotd 2>"$POOL/refusal" || same $? 1
    contains "$(<"$POOL/refusal")" "$LEDGER"
    contains "$(<"$POOL/refusal")" "$1"
    cmp "$LEDGER" "$POOL/before"
}

@test "a ledger that is damaged or from a newer release is named and kept" {
    allotd_stop
    rm "$LEDGER"*
    install -m 600 "$BATS_TEST_DIRNAME/ledger-v1.db" "$LEDGER"
    printf '\x63' | dd of="$LEDGER" bs=1 seek=63 conv=notrunc status=none # SQLite's user_version
    refuses_ledger newer
    install -m 600 "$BATS_TEST_DIRNAME/ledger-v1.db" "$LEDGER"
    printf '%09000d' 0 | dd of="$LEDGER" bs=1 seek=8192 conv=notrunc status=none
    refuses_ledger damaged
    : >"$LEDGER"
    refuses_ledger 'it has only 0 bytes'

    rm "$LEDGER"*
    install -m 600 "$BATS_TEST_DIRNAME/ledger-v1.db" "$LEDGER"
    for _ in migrates checks; do
        allotd_start
        allotd_stop
    done
    sqlite3 "$LEDGER" 'UPDATE account SET factor = factor + 1'
    refuses_ledger 'the row of account with is_group = 0 and name = '
}

@test "on a full disk a change says that it is not stored, and is stored when there is room" {
    use_for_a_while
    prlimit --pid "$(pool_pid allotd)" --fsize=4096:unlimited
    run -1 allot userprio -setfactor "$ANN" 20
    contains "$output" 'the change is in effect, but'
    stop_using
    used=$(account "$ANN" 'int(WeightedAccumulatedUsage)')
    prlimit --pid "$(pool_pid allotd)" --fsize=unlimited
    allot usage >/dev/null # finds that the disk works, so that the next report stores all there is
    same "$(seconds "$ANN" core_hours)" "$used"
    allotd_kill
    allotd_start
    same "$(account "$ANN" PriorityFactor 'int(WeightedAccumulatedUsage)')" "20.0 $used"
}

@test "a step of the clock, either way, charges nobody" {
    clock_prepare
    allotd_stop
    allotd_start "${SHIFTED[@]}"
    use_for_a_while
    clock_shift +20d
    eventually has_logged allotd 'clock has stepped by [0-9]'
    clock_shift +0
    eventually has_logged allotd 'clock has stepped by -'
    stop_using
    used=$(account "$ANN" 'int(WeightedAccumulatedUsage)')
    ((used >= 8 && used < 8 * 3600))
    same "$(seconds "$ANN" core_hours)" "$used"
}
