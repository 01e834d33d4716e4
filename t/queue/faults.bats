#!/usr/bin/env bats
# Kills, absent nodes, a full disk, and files that are damaged, newer or older.
# shellcheck disable=SC2016 # $(...) in single quotes is the submit language's or the job's
load helpers

database() { echo "$(allot config STATE_DIR)/queue.db"; }
limit_allotd_files() { prlimit --pid "$(pool_pid allotd)" --fsize="$1:"; }

@test "jobs run on while allotd is dead, and each runs once" {
    pool_start
    worker wn1 'NUM_CPUS = 2'
    submit 'output = out.$(Process)' 'queue 3'
    eventually prints '1.0 1.1' starts
    allotd_kill
    finish
    allotd_start
    eventually drained
    same "$(starts)" '1.0 1.1 1.2'
    same "$(cat out.* | xargs)" 'done 1.0 done 1.1 done 1.2'
    same "$(ended -af NumJobStarts)" '1 1 1'
}

# kill_one NAME: and starts it again.
kill_one() {
    pool_end "$1" KILL
    if [ "$1" = allotd ]; then allotd_start; else node_spawn "$1"; fi
}

submit_four() {
    submit 'executable = brief' 'arguments = $(Cluster).$(Process) $(Process)' 'log = job.log' \
        'output = out.$(Cluster).$(Process)' 'queue 4' >>accepted
}

# storm VICTIM...: kills one of them $ALLOT_KILLS times, while jobs come in and run.
storm() {
    local victims=("$@") round pause victim
    RANDOM=${ALLOT_TEST_SEED:-1}
    echo "seed ${ALLOT_TEST_SEED:-1}"
    pool_start
    worker wn1
    worker wn2
    script brief "echo \$1 >>$MEET/starts; sleep 0.\$2; echo \$1; echo \$1 >>$MEET/last-lines"
    began=$SECONDS
    submit_four # a kill may cut off each of the others
    for ((round = 0; round < ${ALLOT_KILLS:-3}; round++)); do
        pause=0.$((RANDOM % 3))$((RANDOM % 100))
        victim=${victims[RANDOM % ${#victims[@]}]}
        submit_four 2>/dev/null &
        sleep "$pause"
        kill_one "$victim"
        wait $! || true
    done
    PATIENCE=$((60 + ${ALLOT_KILLS:-0})) eventually drained
}

# A submit whose answer was cut off may be in, but only whole.
check_each_job_finished_once() {
    local id
    allot history -af:j JobStatus NumJobCompletions | sort >ends
    same "$(cut -d' ' -f2- ends | uniq)" '4 1'
    same "$(cut -d. -f1 ends | uniq -c | awk '{ print $1 }' | uniq)" 4
    while read -r id; do
        grep -q "^$id\.0 " ends
    done < <(sed -n 's/.* to cluster \(.*\)\./\1/p' accepted)
    while read -r id _; do
        same "$(cat "out.$id")" "$id"
    done <ends
    eventually prints "$(wc -l <ends)" grep -c '^005 ' job.log
    same "$(grep '^005 ' job.log | cut -d' ' -f2 | sort | uniq -d)" ''
}

# A kill may fall between a job's last line and its exit, so only its shepherd can tell which came first.
check_only_killed_jobs_started_again() {
    sed -n 's/.* job \([0-9.]*\) ended before this start.*: Evicted$/\1/p' "$POOL"/wn?.log >killed
    cut -d' ' -f1 ends | cat - killed | sort >allowed
    same "$(sort "$MEET/starts" | comm -23 - allowed)" ''
    echo "# $(wc -l <ends) jobs, $(wc -l <"$MEET/starts") starts," \
        "$(sort "$MEET/last-lines" | uniq -d | wc -l) killed after their last line" >&3
}

# The ledger counts whole seconds between cycles, so it is near the jobs' own time, not equal to it.
check_ledger_adds_up() {
    local wall
    wall=$(allot history -af RemoteWallClockTime | awk '{ sum += $1 } END { print sum }')
    allot usage -json | python3 -c 'import json, sys
lines, wall, capacity = json.load(sys.stdin), float(sys.argv[1]), float(sys.argv[2])
pool, people = (3600 * sum(x["core_hours"] for x in lines if x["kind"] == kind) for kind in ("pool", "submitter"))
print(f"# core-seconds: pool {pool:.0f}, submitters {people:.0f}, jobs {wall:.0f}, capacity {capacity:.0f}")
assert abs(pool - people) < 0.1 and wall / 4 - 20 <= pool <= capacity' "$wall" $((8 * (SECONDS - began + 1))) >&3
}

@test "kill -9 of allotd at random moments loses no job and runs none twice" {
    storm allotd
    check_each_job_finished_once
    check_ledger_adds_up
    same "$(starts)" "$(cut -d' ' -f1 ends | sort | xargs)"
}

@test "kill -9 of allotd and nodes at random moments loses no job and finishes none twice" {
    storm allotd wn1 wn2
    check_each_job_finished_once
    check_only_killed_jobs_started_again
    check_ledger_adds_up
}

@test "no quota or limit is passed while half the nodes are late" {
    pool_start 'GROUP_NAMES = a' 'GROUP_QUOTA_a = 2' 'LICENCE_LIMIT = 2' 'NEGOTIATOR_RESTART_WAIT = 0'
    worker late 'NUM_CPUS = 6'
    submit 'accounting_group = a' 'queue 3'
    submit 'concurrency_limits = licence' 'queue 3'
    eventually prints '1.0 1.1 2.0 2.1' starts
    worker prompt 'NUM_CPUS = 6'
    kill -STOP "$(pool_pid late)"
    allotd_kill
    allotd_start
    submit
    eventually prints 2 queued 3.0 -af JobStatus
    contains "$(queued 1.2 -af IdleReason)" quota
    contains "$(queued 2.2 -af IdleReason)" licence
    kill -CONT "$(pool_pid late)"
    eventually node_has_settled late
    submit
    eventually prints '1.0 1.1 2.0 2.1 3.0 4.0' starts
    finish
    eventually drained
    same "$(starts)" '1.0 1.1 1.2 2.0 2.1 2.2 3.0 4.0'
}

@test "the jobs of a dead node are queued again after their lease, or dropped by force" {
    pool_start 'JOB_DEFAULT_LEASE_DURATION = 1'
    worker wn1
    submit 'log = job.log' queue 'job_lease_duration = 3600' queue
    eventually prints '2 2' queued -af JobStatus
    pool_config 'PEER_TIMEOUT = 2'
    allot reconfig
    node_kill wn1
    eventually prints '1 2' queued -af JobStatus
    contains "$(queued 1.0 -af VacateReason)" lease
    eventually grep -q '^004 (001.000' job.log
    allot rm 1.1
    same "$(queued 1.1 -af JobStatus)" 3
    allot rm -forcex 1.1
    same "$(ended -af:j JobStatus)" '1.1 3'
}

@test "a job too large to be offered is held, and its node stays connected" {
    pool_start
    worker wn1
    submit "+Long = \"$(head -c 600000 /dev/zero | tr '\0' x)\"" 'concurrency_limits_expr = strcat(Long, Long)'
    eventually prints 5 queued -af JobStatus
    contains "$(queued -af HoldReason)" 'concurrency limits pass'
    same "$(logged allotd 'wn1 disconnected')" 0
}

@test "a restored backup takes up the jobs that were started after it" {
    pool_start
    submit 'output = out'
    allotd_stop
    cp "$(database)" backup.db
    allotd_start
    worker wn1
    eventually prints 1.0 starts
    allotd_stop
    cp backup.db "$(database)"
    allotd_start
    eventually prints 2 queued -af JobStatus
    finish
    eventually drained
    same "$(starts) $(cat out)" '1.0 done 1.0'
}

packs() { find "$POOL/elsewhere" -name '*.pack' | wc -l; }
packs_once_swept() { allot reconfig >/dev/null && packs; }

@test "spooled files are in JOB_SPOOL_DIR until no job needs them, and in a backup" {
    pool_start 'JOB_SPOOL_DIR = $(LOCAL_DIR)/elsewhere'
    head -c 3000000 /dev/urandom >big
    script copies 'cat big'
    submit 'executable = copies' 'transfer_input_files = big' 'output = out'
    same "$(packs)" 1
    (($(cat "$(database)"* | wc -c) < 1000000))
    allot backup copy
    allotd_stop
    rm -r "$POOL/state" "$POOL/elsewhere"
    mv copy "$POOL/state"
    allotd_start
    touch "$POOL/elsewhere/of-another-queue.pack"
    same "$(packs_once_swept)" 2
    worker wn1
    eventually drained
    cmp big out
    eventually prints 1 packs_once_swept
}

@test "a full disk refuses submits, loses no result, and heals" {
    pool_start
    worker wn1 'NUM_CPUS = 1'
    submit 'output = out.$(Process)' 'queue 3'
    eventually prints '2 1 1' queued -af JobStatus
    limit_allotd_files 1
    run -1 submit
    [[ $output =~ cannot\ write\ .*spool/.*pack ]]
    run -1 allot rm 1.2
    contains "$output" 'a restart would undo it'
    finish
    eventually prints 1 bash -c 'allot q -af IdleReason | grep -c "cannot write"'
    same "$(starts)" 1.0
    limit_allotd_files unlimited
    eventually drained
    allotd_kill
    allotd_start
    same "$(allot history -af:j JobStatus | sort | xargs)" '1.0 4 1.1 4 1.2 3'
    same "$(starts) $(cat out.* | xargs)" '1.0 1.1 done 1.0 done 1.1'
}

@test "a newer or damaged queue is named and left untouched" {
    pool_start
    submit 'queue 2'
    allotd_stop
    refused_after() {
        printf '%s' "$2" | dd of="$(database)" bs=1 seek="$1" conv=notrunc status=none
        cp "$(database)" before.db
        run -1 timeout 60 allotd
        contains "$output" "$(database) $3"
        cmp "$(database)" before.db
    }
    cp "$(database)" good.db
    refused_after 63 x 'is from a newer release'
    cp good.db "$(database)"
    refused_after 8192 'scribbled over' 'is damaged'
    cp good.db "$(database)"
    refused_after "$(grep -abom1 'ProcId = 0' good.db | cut -d: -f1)" Q \
        'is damaged (the row of job with cluster = 1 and proc = 0 does not match its checksum)'
    sqlite3 "$(database)" 'DELETE FROM job WHERE cluster = 1 AND proc = 0'
    allotd_start
    same "$(queued -af ProcId)" 1
    allotd_stop
    : >"$(database)"
    refused_after 0 '' 'is damaged (it has only 0 bytes)'
}

@test "a queue of schema version 1 is read, and its jobs run" {
    pool_init 'SPOOL_LIFETIME = 2000000000'
    mkdir -p "$(dirname "$(database)")"
    python3 -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read())' \
        "$(database)" <"$SOURCE/t/queue/queue-v1.sql"
    allotd_start
    same "$(sqlite3 "$(database)" 'SELECT count(checksum) FROM job UNION ALL SELECT count(checksum) FROM piece
        UNION ALL SELECT count(*) FROM chunk' | xargs)" '2 2 0'
    allotd_stop
    allotd_start
    same "$(queued -af:j Owner JobStatus)" '1.1 ann 2 1.2 ann 5'
    same "$(ended -af:j ExitCode)" '1.0 0'
    worker wn1
    allot release 1.2
    eventually drained
    allot fetch -dir old 1
    same "$(cat old/out.* | xargs)" 'hello 0 hello 1 hello 2'
    same "$(submit)" '1 job(s) submitted to cluster 2.'
}
